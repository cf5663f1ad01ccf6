"""Takes a form's printed lines and box away, and leaves the strokes that cross them.

Print is told from an underline, or from the headline of Devanagari, by being straighter than a
hand can draw.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from models.arrays import Bools, Floats, Ints, Pixels

_MAX_SKEW = np.radians(6)
_MOST_LINES = 12
# With more, the picture is no signature, and searching it for lines would only delay saying so.
_MOST_RUNS = 100_000
# Shares of the width of all that is marked. A signature may overrun its baseline, and the gaps
# allow for dots and dashes.
_LEAST_BASELINE, _LEAST_LINE = 0.6, 0.85
_THICKEST = 0.02
_LONGEST_GAP = 0.04
# The share of a line that no stroke covers.
_LEAST_BARE = 0.25
_STRAIGHT_PX = 0.8
_LEAST_STRAIGHT_SHARE = 0.95
_NARROWEST_PX = 100


@dataclass(frozen=True)
class _Runs:
    """Every unbroken upright run of marks."""

    column: Ints
    top: Ints
    length: Ints


def without_ruling(marks: Pixels) -> Pixels:
    marks = marks.copy()
    _, _, width, _ = cv2.boundingRect(marks)
    rows = _erase_level_lines(marks, width)
    # A tall letter can be as straight as print, so upright lines go only as the sides of a box.
    if len(rows) > 1:
        _erase_level_lines(marks.T, float(np.ptp(rows)))
    return marks


def _erase_level_lines(marks: Pixels, width_px: float) -> list[float]:
    """Returns the row of each line that was erased."""
    width_px = max(width_px, _NARROWEST_PX)
    column, row = np.nonzero(np.diff(marks.T, axis=1, prepend=np.uint8(0), append=np.uint8(0)))
    runs = _Runs(column[::2], row[::2], row[1::2] - row[::2])
    middle = runs.top + (runs.length - 1) / 2
    thin = runs.length <= max(_THICKEST * width_px, 6)
    if thin.sum() > _MOST_RUNS:
        return []
    middles = np.zeros(marks.shape, np.uint8)
    middles[middle[thin].astype(int), runs.column[thin]] = 1
    rows: list[float] = []
    for _ in range(_MOST_LINES):
        found = cv2.HoughLines(
            middles,
            rho=1,
            theta=1 / len(marks.T),
            threshold=int(width_px * _LEAST_BARE / 3),
            min_theta=np.pi / 2 - _MAX_SKEW,
            max_theta=np.pi / 2 + _MAX_SKEW,
        )
        if found is None or not np.size(found):
            break
        distance, angle = np.ravel(found)[:2]
        off = middle - (distance - runs.column * np.cos(angle)) / np.sin(angle)
        for reach_px in (2.0, 1.2):
            near = thin & (np.abs(off) < reach_px)
            if len(np.unique(runs.column[near])) < 2:
                return rows
            off = middle - np.polyval(np.polyfit(runs.column[near], middle[near], 1), runs.column)
        middles[middle[near].astype(int), runs.column[near]] = 0
        is_baseline = middle[near].mean() > np.average(middle, weights=runs.length)
        least_length = _LEAST_BASELINE if is_baseline else _LEAST_LINE
        bare = _printed(runs, np.abs(off), thin, width_px, least_length)
        if bare is not None:
            for x, top, length in zip(*(each[bare] for each in vars(runs).values()), strict=True):
                marks[top : top + length, x] = 0
            rows.append(float(middle[bare].mean()))
            thin &= ~bare
    return rows


def _printed(
    runs: _Runs, off_px: Floats, thin: Bools, width_px: float, least_length: float
) -> Bools | None:
    """The runs that hold only this line, if it is a printed one."""
    touching = off_px <= runs.length / 2 + 1
    columns = runs.column[touching]
    breaks = np.flatnonzero(np.diff(columns) > _LONGEST_GAP * width_px) + 1
    longest = max(np.split(columns, breaks), key=len)
    if not len(longest) or np.ptp(longest) < least_length * width_px:
        return None
    touching &= (runs.column >= longest[0]) & (runs.column <= longest[-1])
    straight = touching & thin & (off_px < _STRAIGHT_PX)
    if straight.sum() < _LEAST_BARE * np.ptp(longest):
        return None
    bare: Bools = touching & (runs.length <= np.median(runs.length[straight]) + 1)
    return bare if straight[bare].mean() >= _LEAST_STRAIGHT_SHARE else None
