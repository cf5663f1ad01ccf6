"""What the commands that run the verifier with no store have in common."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from kiosk.cli.paths import EXISTING_FILE
from kiosk.errors import RefusedError
from models.verification.decision import DEFAULT_PRESET, Preset, VerifierKind

if TYPE_CHECKING:
    from models.verification.verifier import Verifier

EVERY_CORE = -1

calibration_option = click.option(
    "--calibration",
    type=EXISTING_FILE,
    help="A file from `calibrate`. Default: the shipped one.",
)
jobs_option = click.option(
    "--jobs",
    type=click.IntRange(min=1),
    callback=lambda ctx, option, jobs: jobs or EVERY_CORE,
    help="Processes to use. Default: one a core.",
)


def verifier_from(
    kind: VerifierKind | None, preset: Preset | None, calibration: Path | None
) -> "Verifier":
    from models.verification.calibration import CalibrationError
    from models.verification.verifier import Verifier

    try:
        return Verifier(kind or VerifierKind.FUSED, preset or DEFAULT_PRESET, calibration)
    except CalibrationError as error:
        raise RefusedError(str(error)) from error
