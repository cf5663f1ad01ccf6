"""The fitted numbers for comparisons with paper, in a file apart from the pen's."""

import hashlib
from functools import cache

import msgspec

from models.experts.scans import ENCODER_WEIGHTS
from models.verification.calibration import CalibratedFusion
from models.verification.decision import VerifierKind
from models.verification.enrolment import SAMPLES_NEEDED
from models.verification.findings import Findings
from models.verification.fusion import Fitted

SHIPPED_FOR_SCANS = ENCODER_WEIGHTS.with_name("calibration.json")

# Raise it when templates of scans must be built again though no fitted number has changed.
_TEMPLATE_REVISION = b"2"

ScanScales = dict[str, CalibratedFusion]


class ScanFold(Fitted):
    """Scales fitted without these writers, who are named by `CorpusWriter.digest`."""

    left_out: list[str]
    scales: ScanScales


class ScanCalibration(Fitted):
    scales: ScanScales
    folds: list[ScanFold]

    def scales_without(self, writer_digest: str | None) -> ScanScales:
        folds = (fold.scales for fold in self.folds if writer_digest in fold.left_out)
        return next(folds, self.scales)


def scale_name(kind: VerifierKind, findings: Findings) -> str:
    """One or two references say little of a signer's spread, so they have scales of their own."""
    count = findings.enrolled_count
    return f"{kind} {findings.pairing} {count if count < SAMPLES_NEEDED else 'several'}"


@cache
def scan_calibration() -> ScanCalibration:
    return msgspec.json.decode(SHIPPED_FOR_SCANS.read_bytes(), type=ScanCalibration)


@cache
def scans_version() -> str:
    """Any change to the tracing or the experts calls for a new fit, and so changes this."""
    fitted = SHIPPED_FOR_SCANS.read_bytes() + ENCODER_WEIGHTS.read_bytes()
    return hashlib.sha256(fitted + _TEMPLATE_REVISION).hexdigest()[:8]
