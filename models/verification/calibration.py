"""The file that holds every fitted number: a fusion and thresholds for each basis."""

from functools import cache
from pathlib import Path
from typing import Literal

import msgspec

from models.verification.fusion import Fitted, Fusion, FusionKind, Thresholds

WEIGHTS = Path(__file__).parents[1] / "weights"
SHIPPED = WEIGHTS / "calibration.json"


class CalibrationError(ValueError):
    """A calibration cannot be read, or cannot be fitted on the data given."""


class CalibratedFusion(Fitted):
    fusion: Fusion
    thresholds: Thresholds


Scales = dict[FusionKind, CalibratedFusion]


class Fold(Fitted):
    """Scales fitted without these writers, who are named by `CorpusWriter.digest`."""

    left_out: list[str]
    scales: Scales


class Calibration(Fitted, kw_only=True):
    """Verdicts use `scales`. The folds let `evaluate` keep every writer out of their own fit."""

    format: Literal[1] = 1
    experts_version: str
    scales: Scales
    folds: list[Fold]

    def __post_init__(self) -> None:
        if missing := set(FusionKind) - set(self.scales):
            raise ValueError(f"no scale for {', '.join(sorted(missing))}")

    def scales_without(self, writer_digest: str) -> Scales:
        folds = (fold.scales for fold in self.folds if writer_digest in fold.left_out)
        return next(folds, self.scales)


def read_calibration(path: Path) -> Calibration:
    try:
        return msgspec.json.decode(path.read_text(encoding="utf-8-sig"), type=Calibration)
    except OSError as error:
        raise CalibrationError(f"cannot read the calibration {path}: {error.strerror}") from error
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise CalibrationError(
            f"{path} is not a calibration ({error}): "
            "run `sigkiosk calibrate` again, or delete it to use the shipped one"
        ) from error


@cache
def shipped_calibration() -> Calibration:
    return read_calibration(SHIPPED)
