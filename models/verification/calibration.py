"""Calibrations: the files that hold every fitted weight and threshold.

Two ship, one for the pen and one for paper, and an owner can fit their own for the pen. Each names
the version of every expert that it was fitted with, so that it outlives a change to the others.
"""

from functools import cache
from pathlib import Path
from typing import Literal

import msgspec
import webencodings
from msgspec import structs

from models.experts.table import expert_versions
from models.verification.decision import VerifierKind
from models.verification.ensemble import Findings
from models.verification.fusion import CalibratedFusion, Fitted, FusionKind
from models.verification.references import SAMPLES_NEEDED

SHIPPED = Path(__file__).parents[1] / "weights" / "calibration.json"
SHIPPED_FOR_SCANS = Path(__file__).parents[1] / "scans" / "weights" / "calibration.json"

Fusions = dict[str, CalibratedFusion]


class CalibrationError(ValueError):
    """A calibration cannot be read, or cannot be fitted on the data given."""


class Fold(Fitted):
    """The fusions fitted without some writers, who are named by `CorpusWriter.digest`."""

    left_out: list[str]
    fusions: Fusions = msgspec.field(name="scales")


class Calibration(Fitted, kw_only=True, omit_defaults=True):
    """The fusions that verdicts use, by `fusion_name`, and what they were fitted with.

    The folds let `evaluate` keep every writer out of their own fit. A file of format 1 has
    `experts_version` in place of `experts`, so all of it counts as outdated. Its `papers`
    thresholds let ten times a preset's rate through.
    """

    format: Literal[1, 2]
    experts: dict[str, str] = {}  # noqa: RUF012
    experts_version: str = ""
    fusions: Fusions = msgspec.field(name="scales")
    folds: list[Fold]

    def fusions_without(self, writer_digest: str | None) -> Fusions:
        folds = (fold.fusions for fold in self.folds if writer_digest in fold.left_out)
        return next(folds, self.fusions)

    def outdated_fusions(self) -> list[str]:
        """Those that give weight to an expert that has changed since the fit."""
        today = expert_versions()
        same = {name for name, version in self.experts.items() if today.get(name) == version}
        return [name for name, each in self.fusions.items() if each.fusion.experts_used - same]

    def with_shipped_for(self, names: list[str]) -> "Calibration":
        """This calibration with the shipped fusions of those names, and no threshold lowered.

        Scores are likelihood ratios in every fit, so the owner's thresholds still mean something.
        """

        def mended(own: Fusions, shipped: Fusions) -> Fusions:
            return own | {
                name: structs.replace(
                    shipped[name],
                    thresholds=shipped[name].thresholds.no_laxer(own[name].thresholds),
                )
                for name in names
            }

        if not names:
            return self
        fusions = mended(self.fusions, shipped_calibration().fusions)
        return structs.replace(self, fusions=fusions, folds=[])


def fusion_name(kind: VerifierKind, findings: Findings) -> str:
    """Which of a calibration's fusions weighs those findings."""
    if findings.pairing is None:
        return FusionKind.PAPERS if kind is VerifierKind.PAPERS else FusionKind.of(findings.shared)
    # One or two references say little of a signer's spread, so they have fusions of their own.
    count = findings.enrolled_count
    return f"{kind} {findings.pairing} {count if count < SAMPLES_NEEDED else 'several'}"


def read_calibration(path: Path) -> Calibration:
    """A calibration for the pen."""
    try:
        found = msgspec.json.decode(
            webencodings.decode(path.read_bytes(), "utf-8")[0], type=Calibration
        )
        if set(found.fusions) != set(FusionKind):
            raise ValueError(f"its scales must be {', '.join(FusionKind)}")
    except OSError as error:
        raise CalibrationError(f"cannot read the calibration {path}: {error.strerror}") from error
    except (msgspec.DecodeError, ValueError) as error:
        raise CalibrationError(
            f"{path} is not a calibration ({error}): "
            "run `sigkiosk calibrate` again, or delete it to use the shipped one"
        ) from error
    return found


@cache
def shipped_calibration() -> Calibration:
    return read_calibration(SHIPPED)


@cache
def scan_calibration() -> Calibration:
    return msgspec.json.decode(SHIPPED_FOR_SCANS.read_bytes(), type=Calibration)
