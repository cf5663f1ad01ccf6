"""Stray samples from a panel itself: a resistive one reads far off while the pressure dips."""

from itertools import groupby
from statistics import median

import numpy as np

from drivers.pen import PenSample

# A step is a leap if it is this much longer than so many of the usual steps about it.
_LEAP_MM, _LEAP_IN_STEPS = 3.0, 3.0
_STEPS_ABOUT = 5
_MOST_STRAYS, _MOST_AT_AN_END = 5, 3


def spike_places(samples: list[PenSample]) -> set[int]:
    """The few samples that leap away from a stroke: within it, or as it lands or lifts."""
    points = np.array([complex(sample.x_mm, sample.y_mm) for sample in samples])
    touching = np.array([sample.touching for sample in samples], dtype=bool)
    if not (touching[:-1] & touching[1:] & (np.abs(np.diff(points)) > _LEAP_MM)).any():
        return set()
    places: set[int] = set()
    for is_stroke, group in groupby(range(len(samples)), lambda index: samples[index].touching):
        run = list(group)
        if is_stroke:
            places.update(run[place] for place in _strays(points[run].tolist()))
    return places


def _strays(points: list[complex]) -> set[int]:
    strays: set[int] = set()
    # A stroke's start is its end, read backwards.
    for order in (range(len(points)), range(len(points) - 1, -1, -1)):
        left = [index for index in order if index not in strays]
        strays.update(left[place] for place in _leaps_away([points[index] for index in left]))
    return strays


def _leaps_away(points: list[complex]) -> list[int]:
    """The points after a leap, until the stroke comes back or very soon ends."""
    steps_mm: list[float] = np.abs(np.diff(points)).tolist()
    strays: list[int] = []
    for at, leap_mm in enumerate(steps_mm):
        if leap_mm <= _LEAP_MM or (strays and at <= strays[-1]):
            continue
        before_mm = steps_mm[max(at - _STEPS_ABOUT, 0) : at]
        about_mm = before_mm + steps_mm[at + 1 : at + 1 + _STEPS_ABOUT]
        if not about_mm or leap_mm <= _LEAP_MM + _LEAP_IN_STEPS * median(about_mm):
            continue
        # A hand gathers speed, so the step before its longest is long too.
        if at and at - 1 not in strays[-1:] and leap_mm <= _LEAP_MM + 2 * before_mm[-1]:
            continue
        later = range(at + 2, min(at + 2 + _MOST_STRAYS, len(points)))
        if returns := [end for end in later if _comes_back(points[at : end + 1])]:
            strays += range(at + 1, returns[0])
        elif len(points) - 1 - at <= min(_MOST_AT_AN_END, at) and (
            # With no return to confirm it, the leap must be plainer still.
            leap_mm > _LEAP_MM + _LEAP_IN_STEPS * before_mm[-1]
        ):
            strays += range(at + 1, len(points))
    return strays


def _comes_back(points: list[complex]) -> bool:
    """Whether the points leap out and as far back, to near where they began.

    One leap alone is a lift that was too brief to be seen, and the points about it are real.
    """
    leaps_mm = abs(points[1] - points[0]), abs(points[-1] - points[-2])
    is_alike = min(leaps_mm) > max(leaps_mm) / 2
    return is_alike and abs(points[-1] - points[0]) < 0.75 * min(leaps_mm)
