"""Weighs the experts' findings into one log-likelihood ratio, and holds its thresholds."""

import math
from enum import StrEnum

import msgspec

from models.ink.ink import Channels
from models.verification.decision import Preset
from models.verification.findings import Findings

# Radii a second, from a dashed-off scrawl to characters drawn stroke by stroke.
_BRISK_PACE, _SLOW_PACE = 20.0, 1.0
_FEWEST_FITTED = 3


class FusionKind(StrEnum):
    """What a fusion may draw on."""

    PRESSURE = "pressure"
    TIMING = "timing"
    SHAPE = "shape"
    PAPERS = "papers"

    @staticmethod
    def of(shared: Channels) -> "FusionKind":
        if Channels.TIMING not in shared:
            return FusionKind.SHAPE
        return FusionKind.PRESSURE if Channels.PRESSURE in shared else FusionKind.TIMING


class Fitted(msgspec.Struct, forbid_unknown_fields=True):
    def to_json(self) -> bytes:
        return msgspec.json.encode(self, enc_hook=float) + b"\n"  # a fit gives NumPy's floats


class Weight(Fitted):
    """Motion gives a brisk signer away and shape a slow one, so a weight follows the pace."""

    brisk: float
    slow: float

    def at(self, slowness: float) -> float:
        return self.brisk + slowness * (self.slow - self.brisk)


class Term(Weight):
    """An input counts up to `ceiling`, so that one freak value cannot outvote the others."""

    ceiling: float


class Fusion(Fitted):
    bias: Weight
    per_log_enrolled: float
    per_learned: float
    terms: dict[str, Term]

    def score(self, findings: Findings) -> float:
        inputs, slowness = findings.inputs, slowness_of(findings)
        evidence = sum(
            term.at(slowness) * min(inputs[name], term.ceiling) for name, term in self.terms.items()
        )
        log_enrolled, learned = counts_of(findings)
        for_counts = self.per_log_enrolled * log_enrolled + self.per_learned * learned
        return evidence + self.bias.at(slowness) + for_counts


class Thresholds(Fitted):
    """Scores from which to accept, below which to reject, and from which to learn."""

    accept_far_5: float
    accept_far_2: float
    accept_far_half: float
    reject: float
    learn: float

    def accept(self, preset: Preset, chances: int = 1) -> float:
        """A forger with several chances must meet a threshold that holds that share of the rate."""
        alone = {
            Preset.FAR_5: self.accept_far_5,
            Preset.FAR_2: self.accept_far_2,
            Preset.FAR_HALF: self.accept_far_half,
        }[preset]
        per_tenfold = max(self.accept_far_half - self.accept_far_5, math.log(10))
        return alone + per_tenfold * math.log10(chances)


def slowness_of(findings: Findings) -> float:
    """From 0 to 1. It comes from the references alone, so a forger cannot choose it."""
    if findings.pace is None or Channels.TIMING not in findings.shared:
        return 0.5
    position = math.log(_BRISK_PACE / max(findings.pace, _SLOW_PACE))
    return max(position / math.log(_BRISK_PACE / _SLOW_PACE), 0)


def counts_of(findings: Findings) -> tuple[float, float]:
    """More references bring every probe nearer to one of them, a forger's too."""
    log_enrolled = math.log(max(findings.enrolled_count, _FEWEST_FITTED) / 5)
    return log_enrolled, max(findings.learned_count - 1, 0)  # the nearest one is set aside
