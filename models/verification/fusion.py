"""The fusion: it weighs the experts' findings into one score, and holds that score's thresholds.

Theory of operation

Each expert gives a score, and some give further measures. They share no scale, but higher always
means more like the signer. A fusion is a logistic regression over those inputs:

    score = bias + sum(weight * min(input, ceiling)) + terms for the numbers of references

It is fitted with genuine signatures and skilled forgeries weighing the same in all, so the score is
the natural log of a likelihood ratio: at 0 the signer and a skilled forger are equally likely.
Three constraints keep a fit on a few dozen writers honest. No weight is negative, so a worse match
never helps. Each input has a ceiling, so one freak value cannot outvote the rest. And all that
adapts a fusion to a signer comes from their references, which a forger cannot choose: motion gives
away a brisk signer's forger and shape a slow one's, so each weight slides between two ends with the
references' pace. One input, their intricacy, is the same for every probe, and so it shifts the
signer's threshold.

What the experts can see depends on the channels that probe and references share, so there is one
fusion for each set of them (`FusionKind`), and more for paper (calibration.py).

A score becomes a verdict through `Thresholds`. They are not derived from the likelihood ratio, but
measured, on writers who were left out of the fit (models/calibrating):

    reject <  refer  < accept, by preset  <  learn

They were measured on some range of paces, and say less the further a signer lies outside it.
"""

import math
from enum import StrEnum

import msgspec
from msgspec import structs

from models.ink.ink import Channels
from models.verification.decision import Preset
from models.verification.ensemble import Findings

# Radii a second, from a fluent hand to characters drawn stroke by stroke.
_BRISK_PACE, _SLOW_PACE = 5.0, 1.0
_FEWEST_FITTED = 3


class FusionKind(StrEnum):
    """The fusions for the pen, named by what each may draw on."""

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
    """Fitted numbers, as they stand in a calibration's file."""

    def to_json(self) -> bytes:
        return msgspec.json.encode(self, enc_hook=float) + b"\n"  # a fit gives NumPy's floats


class Weight(Fitted):
    """A weight for the briskest signers and for the slowest. Others' lie between."""

    brisk: float
    slow: float

    def at(self, slowness: float) -> float:
        return self.brisk + slowness * (self.slow - self.brisk)


class Term(Weight):
    """The weight of one input, which counts up to `ceiling`."""

    ceiling: float


class Fusion(Fitted):
    """The weights that turn findings into a score. `terms` go by the names of the inputs."""

    bias: Weight
    per_log_enrolled: float
    per_learned: float
    terms: dict[str, Term]

    @property
    def experts_used(self) -> set[str]:
        return {
            name.partition(".")[0] for name, term in self.terms.items() if term.brisk or term.slow
        }

    def score(self, findings: Findings) -> float:
        inputs, slowness = findings.inputs, slowness_of(findings)
        evidence = sum(
            term.at(slowness) * min(inputs[name], term.ceiling)
            for name, term in self.terms.items()
            if term.brisk or term.slow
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
        """The score to accept from. Several chances share the preset's rate among them."""
        alone = {
            Preset.FAR_5: self.accept_far_5,
            Preset.FAR_2: self.accept_far_2,
            Preset.FAR_HALF: self.accept_far_half,
        }[preset]
        per_tenfold = max(self.accept_far_half - self.accept_far_5, math.log(10))
        return alone + per_tenfold * math.log10(chances)

    def no_laxer(self, other: "Thresholds") -> "Thresholds":
        """These thresholds, raised to the other's where those accept or learn less readily."""
        stricter = Thresholds(*map(max, structs.astuple(self), structs.astuple(other)))
        return structs.replace(stricter, reject=self.reject)


class CalibratedFusion(Fitted):
    """A fusion, with the thresholds that were measured for it and the `paces` that they saw."""

    fusion: Fusion
    thresholds: Thresholds
    paces: tuple[float, float] | None = None

    def unfamiliarity(self, findings: Findings) -> float:
        """The log of how many times slower or brisker the signer is than all who were fitted."""
        if not (self.paces and findings.pace):
            return 0.0
        slowest, briskest = self.paces
        return math.log(max(slowest / findings.pace, findings.pace / briskest, 1))


def slowness_of(findings: Findings) -> float:
    """How slow the signer is, from 0 to 1. It comes from the references alone."""
    if findings.pace is None or Channels.TIMING not in findings.shared:
        return 0.5
    position = math.log(_BRISK_PACE / max(findings.pace, _SLOW_PACE))
    return max(position / math.log(_BRISK_PACE / _SLOW_PACE), 0)


def counts_of(findings: Findings) -> tuple[float, float]:
    """The numbers of references as inputs: more of them bring any probe nearer to one."""
    log_enrolled = math.log(max(findings.enrolled_count, _FEWEST_FITTED) / 5)
    return log_enrolled, max(findings.learned_count - 1, 0)  # the nearest one is set aside
