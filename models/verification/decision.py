"""The words that a verdict is given in. Importing this loads no model."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum


class VerifierKind(StrEnum):
    """Which experts decide: all of them, or the two papers' alone."""

    FUSED = "fused"
    PAPERS = "papers"


class Preset(StrEnum):
    """Thresholds, named by the share of skilled forgeries that they let through."""

    FAR_5 = "far-5"
    FAR_2 = "far-2"
    FAR_HALF = "far-0.5"

    @property
    def false_accept_rate(self) -> float:
        return float(self.removeprefix("far-")) / 100


DEFAULT_PRESET = Preset.FAR_2


class Verdict(StrEnum):
    """What the verifier says of one signature. A refer is for staff to decide."""

    ACCEPT = "accept"
    REFER = "refer"
    REJECT = "reject"


class Reason(StrEnum):
    """Why a verdict was given."""

    MATCH = "match"
    CLOSE_CALL = "close-call"
    SHAPE_DIFFERS = "shape-differs"
    MOTION_DIFFERS = "motion-differs"
    NO_TIMING = "no-timing"
    FEW_REFERENCES = "few-references"
    PAPER_REFERENCES = "paper-references"
    UNUSABLE_REFERENCES = "unusable-references"
    SIMPLE_MARK = "simple-mark"
    REPLAY = "replay"
    ADDED_SIGNATURE = "added-signature"
    REMOTE_REFERENCES = "remote-references"
    UNCLEAR_SCAN = "unclear-scan"
    UNCLEAR_REPEAT = "unclear-repeat"

    @property
    def is_unclear(self) -> bool:
        """Whether the scan was too unclear to be compared with the references."""
        return self in (Reason.UNCLEAR_SCAN, Reason.UNCLEAR_REPEAT)

    @property
    def explanation(self) -> str:
        """In plain words, for staff."""
        return _EXPLANATIONS[self]


_EXPLANATIONS = {
    Reason.MATCH: "The signature matches the references.",
    Reason.CLOSE_CALL: "The signature is like the references, but not enough to be sure.",
    Reason.SHAPE_DIFFERS: "The shape differs from the references.",
    Reason.MOTION_DIFFERS: "The pen's speed, rhythm or pressure differs from the references.",
    Reason.NO_TIMING: "The shape matches, but with no pen timing it could have been copied.",
    Reason.ADDED_SIGNATURE: (
        "It matches an added signature, which may be someone else's."
        " This request needs the named person themselves."
    ),
    Reason.REMOTE_REFERENCES: (
        "It matches, but the references were sent from elsewhere, and no staff saw who made them."
    ),
    Reason.FEW_REFERENCES: "There are too few references to be sure.",
    Reason.PAPER_REFERENCES: (
        "The shape matches, but only scans are on file, and a scan can be traced."
    ),
    Reason.UNUSABLE_REFERENCES: (
        "A scan on file holds more than a signature. Enrol this signer again."
    ),
    Reason.UNCLEAR_SCAN: (
        "The signature could not be picked out for sure, so it was not compared. See the original."
    ),
    Reason.UNCLEAR_REPEAT: (
        "Too unclear to compare, and it repeats an earlier sheet or its stamp. Was it sent twice?"
    ),
    Reason.SIMPLE_MARK: "The enrolled mark is too simple to prove who made it.",
    Reason.REPLAY: "This is a copy of an earlier signature, not a new one.",
}


@dataclass(frozen=True)
class Decision:
    """A verdict with its score and its reason.

    `score` is a log-likelihood ratio. It and the experts' scores are always finite.

    `confident` marks an accept that is sure enough for the template to learn from.
    `reject_below` and `accept_from` are the thresholds that the score was held against.
    """

    verdict: Verdict
    score: float
    reason: Reason
    experts: Mapping[str, float]
    confident: bool = False
    reject_below: float | None = None
    accept_from: float | None = None
