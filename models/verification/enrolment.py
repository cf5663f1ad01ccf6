"""Which samples make a sound enrolment. Screens import this, so the models load on demand."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from models.ink.ink import Ink, UnusableInkError
from models.ink.usability import usable_at_100_hz

SAMPLES_ASKED = 5
SAMPLES_NEEDED = 3

OUTLIER = "outlier"
COPY = "copy"

# Log distances between sketches. One signer's lie near -1.2, and two strangers' near -0.1.
_NEVER_ODD = -0.7
_ALWAYS_ODD = -0.45
_ODD_MARGIN = 0.45
# The like for scans, where one signer's lie near -1 and two strangers' near -0.1.
_NEVER_ODD_ON_PAPER = -0.6

# A dash, tick, cross or ring falls short of one of these.
_LEAST_LENGTH_IN_DIAGONALS = 1.4
_LEAST_HALF_TURNS = 3.0
_TURNING_POINTS = 64
# Tracing ends a line at each fork, where the pen often turned.
_HALF_TURNS_A_LINE = 0.3


@dataclass(frozen=True)
class Dropped:
    """`code` is a Flaw's value, OUTLIER or COPY."""

    code: str
    message: str


@dataclass(frozen=True)
class EnrolmentReview:
    """Samples by position. A mark that is `too_simple` enrols, and is always referred."""

    kept: list[int]
    dropped: dict[int, Dropped]
    too_simple: bool
    scans_kept: int = 0

    @property
    def enough(self) -> bool:
        """One scan will do, since a signature card often holds no more."""
        return self.scans_kept > 0 or len(self.kept) >= SAMPLES_NEEDED

    @property
    def always_refer(self) -> bool:
        """Scans and pen references do not add up: it takes three of one kind to accept."""
        most_of_a_kind = max(self.scans_kept, len(self.kept) - self.scans_kept)
        return self.too_simple or most_of_a_kind < SAMPLES_NEEDED


def review_enrolment(inks: Sequence[Ink]) -> EnrolmentReview:
    dropped = {}
    usable = {}
    for position, ink in enumerate(inks):
        try:
            usable_at_100_hz(ink)
            usable[position] = ink
        except UnusableInkError as error:
            dropped[position] = Dropped(error.flaw, str(error))
    # One dash is so like another that copies and outliers cannot be told, and nothing hangs on it.
    if usable and not is_too_simple(list(usable.values())):
        for position in _copies(usable):
            dropped[position] = Dropped(COPY, "it is a copy of an earlier sample")
            del usable[position]
        scans = {position: ink for position, ink in usable.items() if ink.scanned}
        pens = {position: ink for position, ink in usable.items() if not ink.scanned}
        for position in _outliers(pens) + _odd_scans(scans):
            dropped[position] = Dropped(OUTLIER, "it is an outlier, unlike the other samples")
            del usable[position]
    too_simple = bool(usable) and is_too_simple(list(usable.values()))
    scans_kept = sum(ink.scanned for ink in usable.values())
    return EnrolmentReview(list(usable), dict(sorted(dropped.items())), too_simple, scans_kept)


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
    from models.verification.copies import Imprint, is_copy

    prints = [Imprint(ink) for ink in inks.values()]
    return [position for at, position in enumerate(inks) if is_copy(prints[at], prints[:at])]


def _outliers(inks: dict[int, Ink]) -> list[int]:
    """Samples that are far from the nearer half of the others, so that two odd ones both show."""
    from models.motion.pose import sketch
    from models.motion.warping import costs_along

    if len(inks) < SAMPLES_NEEDED:
        return []
    sketches = [sketch(ink).astype(np.float32) for ink in inks.values()]
    distances = [
        [np.log(costs_along(one, other, 0.1) + 0.05).mean() for other in sketches]
        for one in sketches
    ]
    oddness = np.sort(distances, axis=1)[:, (len(inks) - 1) // 2]
    limit = np.clip(np.median(oddness) + _ODD_MARGIN, _NEVER_ODD, _ALWAYS_ODD)
    return [position for position, odd in zip(inks, oddness, strict=True) if odd > limit]


def _odd_scans(scans: dict[int, Ink]) -> list[int]:
    """Such as a joint holder's signature, filed with the wrong name."""
    if len(scans) < SAMPLES_NEEDED:
        return []
    from models.image.patches import log_costs, patches_of

    rows = [patches_of(ink).rows() for ink in scans.values()]
    distances = [[log_costs(one, other).mean() for other in rows] for one in rows]
    oddness = np.sort(distances, axis=1)[:, (len(scans) - 1) // 2]
    limit = max(np.median(oddness) + _ODD_MARGIN, _NEVER_ODD_ON_PAPER)
    return [position for position, odd in zip(scans, oddness, strict=True) if odd > limit]
