"""The work of `score`."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import click

from kiosk.cli.options import EVERY_CORE
from kiosk.errors import RefusedError
from kiosk.kernels import prepare_numba
from kiosk.lines import bounded_lines
from models.evaluation.batch import BatchError, read_batch, score_signer
from models.parallel import as_they_finish
from models.scans.region import Region
from models.verification.calibration import CalibrationError
from models.verification.decision import DEFAULT_PRESET, Preset, VerifierKind
from models.verification.verifier import Verifier

# Below this, starting more processes takes longer than the scoring.
_QUERIES_WORTH_SHARING = 400
# All the trials are checked, and so held in memory, before any is scored.
_MAX_CHARACTERS = 100_000_000


def score(
    trials: BinaryIO,
    adapt: bool,
    region: Region | None,
    verifier: VerifierKind | None,
    preset: Preset | None,
    calibration: Path | None,
    jobs: int,
) -> None:
    """Checks all the trials, then prints each query's result as it comes."""
    prepare_numba()
    try:
        signers = read_batch(_lines_of(trials))
    except BatchError as error:
        raise RefusedError(f"{trials.name}: {error}") from error
    if jobs == EVERY_CORE and sum(len(each.queries) for each in signers) < _QUERIES_WORTH_SHARING:
        jobs = 1
    judge = verifier_from(verifier, preset, calibration)
    work = [(judge, each, adapt, region) for each in signers]
    for results in as_they_finish(score_signer, work, jobs):
        for result in results:
            click.echo(json.dumps(result, allow_nan=False))


def _lines_of(trials: BinaryIO) -> Iterator[str]:
    size = 0
    for line in bounded_lines(trials):
        if (size := size + len(line) + 1) > _MAX_CHARACTERS:
            raise RefusedError(f"{trials.name} has over {_MAX_CHARACTERS:,} characters: split it")
        yield line


def verifier_from(
    kind: VerifierKind | None, preset: Preset | None, calibration: Path | None
) -> Verifier:
    try:
        verifier = Verifier(kind or VerifierKind.FUSED, preset or DEFAULT_PRESET, calibration)
    except CalibrationError as error:
        raise RefusedError(str(error)) from error
    if outdated := ", ".join(verifier.outdated):
        cause = f"{calibration} is for earlier experts"
        click.echo(f"{cause}, so the shipped fit serves for {outdated}.", err=True)
    return verifier
