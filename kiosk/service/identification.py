"""Who signed? The signers' cached vectors feed the shortlist, and their templates the verifier."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from kiosk.service import history
from kiosk.service.events import Kind
from kiosk.service.judge import Judge, SignerGoneError
from kiosk.service.records import Records
from kiosk.service.shortlist import all_vectors
from kiosk.service.signer import Signature, Signer, is_barred
from kiosk.service.staff import Staff
from models.ink.ink import Ink
from models.ink.usability import require_usable
from models.verification.identification import identify, signer_vector

if TYPE_CHECKING:
    from models.verification.template import Template


@dataclass(frozen=True)
class Identified:
    """Signers' ids with their scores, best first, and the match with its signature's label."""

    candidates: list[tuple[str, float]]
    match: str | None
    signature: str | None


def identify_signer(records: Records, judge: Judge, ink: Ink, by: Staff) -> Identified:
    while True:
        with suppress(SignerGoneError):
            return _identify(records, judge, ink, by)


def _identify(records: Records, judge: Judge, ink: Ink, by: Staff) -> Identified:
    require_usable(ink)
    width = len(signer_vector([ink], judge.verifier.kind))
    cached = all_vectors(records, judge.verifier.kind)
    # A signer has one vector for each signature, in the order of their signatures.
    keys = [
        (subject, n) for subject, data in cached.items() for n in range(len(data) // 4 // width)
    ]
    vectors = np.frombuffer(b"".join(cached.values()), np.float32).reshape(-1, width)

    @cache
    def listed(key: tuple[str, int]) -> tuple[Signer, Signature]:
        with records.reading() as tx:
            signer = history.current(tx, Signer, key[0])
        if key[1] >= len(signer.signatures):
            with records.writing() as tx:  # or stale vectors would lead here again for ever
                tx.derived.clear(key[0])
            raise SignerGoneError
        return signer, signer.signatures[key[1]]

    def template_of(key: tuple[str, int]) -> "Template":
        return judge.template(key[0], listed(key)[1])

    found = identify(judge.verifier, ink, keys, vectors, template_of)
    scores: dict[str, float] = {}
    for key, score in found.candidates:
        scores.setdefault(listed(key)[0].id, float(score))
    with records.writing() as tx:
        match = label = None
        if found.match is not None:
            signer, signature = listed(found.match)
            if not is_barred(tx, signer) and signature in signer.valid_signatures(tx.now):
                match, label = signer, signature.label
        tx.note(Kind.IDENTIFIED, {"match": match and match.subject, "by": by.checked(tx)})
    return Identified(list(scores.items()), match.id if match else None, label)
