"""Which samples make a sound enrolment. Screens import this, so the models load on demand."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from models.ink.ink import Ink, UnusableInkError
from models.ink.usability import usable_at_100_hz

if TYPE_CHECKING:
    from models.verification.verifier import Verifier

SAMPLES_ASKED = 5
SAMPLES_NEEDED = 3

OUTLIER = "outlier"
COPY = "copy"
MIXED = "mixed"

# A dash, tick, cross or ring falls short of one of these.
_LEAST_LENGTH_IN_DIAGONALS = 1.4
_LEAST_HALF_TURNS = 3.0
_TURNING_POINTS = 64
# Tracing ends a line at each fork, where the pen often turned.
_HALF_TURNS_A_LINE = 0.3


@dataclass(frozen=True)
class Dropped:
    """Why a sample was left out. `code` is a Flaw's value, OUTLIER, COPY or MIXED."""

    code: str
    message: str


_A_COPY = Dropped(COPY, "it is a copy of an earlier sample")
_AN_OUTLIER = Dropped(OUTLIER, "it is an outlier, unlike the other samples")
_ONE_OF_MIXED = Dropped(MIXED, "the samples seem to be by different people")


@dataclass(frozen=True)
class EnrolmentReview:
    """Which samples become references, by position, and why the others do not.

    A mark that is `too_simple` enrols, and is always referred. `groups` is empty unless the
    samples seem to be by several people, and then none is kept.
    """

    kept: list[int]
    dropped: dict[int, Dropped]
    too_simple: bool
    scans_kept: int = 0
    groups: Sequence[Sequence[int]] = ()

    @property
    def enough(self) -> bool:
        """One scan will do, since a signature card often holds no more."""
        return self.scans_kept > 0 or len(self.kept) >= SAMPLES_NEEDED

    @property
    def always_refer(self) -> bool:
        """Scans and pen references do not add up: it takes three of one kind to accept."""
        most_of_a_kind = max(self.scans_kept, len(self.kept) - self.scans_kept)
        return self.too_simple or most_of_a_kind < SAMPLES_NEEDED


def review_enrolment(inks: Sequence[Ink], verifier: "Verifier | None" = None) -> EnrolmentReview:
    """By default with the shipped verifier, so that no setting can weaken the check."""
    from models.verification.agreement import agreement_among

    dropped = {}
    usable = {}
    for position, ink in enumerate(inks):
        try:
            usable_at_100_hz(ink)
            usable[position] = ink
        except UnusableInkError as error:
            dropped[position] = Dropped(error.flaw, str(error))
    groups: Sequence[Sequence[int]] = ()
    # One dash is so like another that copies and outliers cannot be told, and nothing hangs on it.
    if usable and not is_too_simple(list(usable.values())):
        dropped |= dict.fromkeys(_copies(usable), _A_COPY)
        agreement = agreement_among(_without(usable, dropped), verifier)
        groups = agreement.groups
        dropped |= dict.fromkeys(agreement.outliers, _AN_OUTLIER)
        dropped |= dict.fromkeys(_without(usable, dropped) if groups else (), _ONE_OF_MIXED)
    kept = _without(usable, dropped)
    too_simple = bool(kept) and is_too_simple(list(kept.values()))
    scans = sum(ink.scanned for ink in kept.values())
    return EnrolmentReview(list(kept), dict(sorted(dropped.items())), too_simple, scans, groups)


def _without(inks: dict[int, Ink], dropped: dict[int, Dropped]) -> dict[int, Ink]:
    return {position: ink for position, ink in inks.items() if position not in dropped}


def is_too_simple(inks: Sequence[Ink]) -> bool:
    lengths = [ink.drawn_length_mm / np.hypot(*ink.extent_mm) for ink in inks]
    return bool(
        np.median(lengths) < _LEAST_LENGTH_IN_DIAGONALS
        or np.median([_half_turns(ink) for ink in inks]) < _LEAST_HALF_TURNS
    )


def _half_turns(ink: Ink) -> float:
    from models.motion.pose import route

    if ink.scanned:
        return _half_turns_on_paper(ink)
    points = route(ink, _TURNING_POINTS) @ [1, 1j]
    chords = points[4::2] - points[:-4:2]  # long enough to pass over a shaky hand
    return float(np.abs(np.angle(chords[1:] * chords[:-1].conj())).sum() / np.pi)


def _half_turns_on_paper(ink: Ink) -> float:
    """Within each line, since the jumps between traced lines were never drawn."""
    stride = max(len(ink) // _TURNING_POINTS, 1)
    chords = (np.diff(ink.xy_mm[line][::stride] @ [1, 1j]) for line in ink.strokes)
    turns = sum(np.abs(np.angle(each[1:] * each[:-1].conj())).sum() for each in chords)
    return float(turns / np.pi + len(ink.strokes) * _HALF_TURNS_A_LINE)


def _copies(inks: dict[int, Ink]) -> list[int]:
    """Copies would make the signer seem steadier than anyone is, and lock them out."""
    from models.copies.earlier import EarlierSignatures

    earlier, copies = EarlierSignatures(), []
    for position, ink in inks.items():
        if earlier.has_original_of(ink):
            copies.append(position)
        earlier.add_ink(ink)
    return copies
