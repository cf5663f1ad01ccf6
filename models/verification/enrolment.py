"""Which samples make a sound enrolment."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from models.ink.ink import Ink, UnusableInkError
from models.ink.usability import drawn_length_mm, require_usable

SAMPLES_ASKED = 5
SAMPLES_NEEDED = 3

OUTLIER = "outlier"


@dataclass(frozen=True)
class Dropped:
    """`code` is a Flaw's value or OUTLIER."""

    code: str
    message: str


@dataclass(frozen=True)
class EnrolmentReview:
    kept: list[int]
    dropped: dict[int, Dropped]
    too_simple: bool

    @property
    def enough(self) -> bool:
        return len(self.kept) >= SAMPLES_NEEDED


def review_enrolment(inks: Sequence[Ink]) -> EnrolmentReview:
    dropped = {}
    for index, ink in enumerate(inks):
        try:
            require_usable(ink)
        except UnusableInkError as error:
            dropped[index] = Dropped(error.flaw, str(error))
    kept = [index for index in range(len(inks)) if index not in dropped]
    return EnrolmentReview(kept, dropped, bool(kept) and is_too_simple([inks[i] for i in kept]))


def is_too_simple(inks: Sequence[Ink]) -> bool:
    ratios = [drawn_length_mm(ink) / np.hypot(*np.ptp(ink.xy_mm, axis=0)) for ink in inks]
    return bool(np.median(ratios) < 1.3)
