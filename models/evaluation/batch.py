"""Lists of reference and query files, scored as given."""

from collections.abc import Iterable
from typing import Annotated

from pydantic import BaseModel, Field, ValidationError

from models.formats.files import read_signature
from models.formats.picking import SignaturePicker
from models.ink.ink import UnusableInkError
from models.scans.region import Region
from models.verification.verifier import AdaptiveTemplate, Verifier

# The references are compared in pairs, so the time grows with the square of this.
MAX_REFERENCES = 100


class BatchError(ValueError):
    """The list itself is at fault, rather than a file that it names."""


class SignerFiles(BaseModel):
    """One line of a batch: a signer's reference files, and the files to score."""

    references: Annotated[list[str], Field(max_length=MAX_REFERENCES)]
    queries: list[str]


def read_batch(lines: Iterable[str]) -> list[SignerFiles]:
    signers = []
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                signers.append(SignerFiles.model_validate_json(line))
        except ValidationError as error:
            first = error.errors()[0]
            place = "".join(f", {part}" for part in first["loc"])
            raise BatchError(f"line {number}{place}: {first['msg']}") from error
    return signers


def score_signer(
    verifier: Verifier, files: SignerFiles, adapt: bool, region: Region | None = None
) -> list[dict[str, object]]:
    try:
        adaptive = AdaptiveTemplate(verifier, [read_signature(path) for path in files.references])
    except UnusableInkError as error:
        return [{"query": query, "error": f"references: {error}"} for query in files.queries]
    results: list[dict[str, object]] = []
    for query in files.queries:
        try:
            ink = read_signature(query, region, picker=SignaturePicker(or_unclear=True))
            decision = verifier.verify(adaptive.template, ink)
        except UnusableInkError as error:
            results.append({"query": query, "error": str(error)})
            continue
        if adapt:
            adaptive.learn_from(ink, decision)
        results.append(
            {
                "query": query,
                "verdict": decision.verdict,
                "score": decision.score,
                "experts": decision.experts,
            }
        )
    return results
