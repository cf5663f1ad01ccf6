"""Takes a form's printed lines and box away, and leaves the strokes that cross them.

Print is told from an underline, or from the headline of Devanagari, by being straighter than a
hand can draw.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from models.arrays import Bools, Floats, Ints, Pixels

_MAX_SKEW = np.radians(6)
# The search ends after this many lines that proved to be handwriting, or this many in all.
_MOST_MISSES, _MOST_LINES = 12, 80
# With more, the picture is no signature, and searching it for lines would only delay saying so.
_MOST_RUNS = 100_000
# A share of the width of all that is marked.
_THICKEST = 0.02
_LEAST_VOTES = 1 / 12
_STRAIGHT_PX = 0.8
_NARROWEST_PX = 100
# With this many lines the paper is ruled. Slopes this close are parallel.
_RULED_FROM, _PARALLEL = 3, 0.004


@dataclass(frozen=True)
class _Proof:
    """What a line must show to be taken for print.

    Its length and its longest gap, which allows for dots and dashes, are shares of the width of
    all that is marked. `bare` is the share of it that no stroke covers, and `straight` the share
    of that which keeps to the line.
    """

    length: float
    gap: float = 0.04
    bare: float = 0.25
    straight: float = 0.95


_ANY_LINE = _Proof(length=0.85)
# A signature may overrun its baseline.
_BASELINE = _Proof(length=0.6)
# Pale ruling fades beside a dark stroke, and a skewed sheet's edge cuts it short.
_ONE_MORE_RULE = _Proof(length=0.2, gap=1, straight=0.7)


@dataclass(frozen=True)
class _Runs:
    """Every unbroken upright run of marks."""

    column: Ints
    top: Ints
    length: Ints


def without_ruling(printed: Pixels) -> Pixels:
    marks = printed.copy()
    _, _, width, _ = cv2.boundingRect(marks)
    rows = _erase_level_lines(marks, width)
    # A tall letter can be as straight as print, so upright lines go only as the sides of a box.
    if len(rows) > 1:
        _erase_level_lines(marks.T, float(np.ptp(rows)))
        _erase_rest_of_box(marks, printed)
    return marks


def _erase_rest_of_box(marks: Pixels, printed: Pixels) -> None:
    """Such as round corners: pieces that keep to the outline of what the erased lines were in."""
    _, wholes = cv2.connectedComponents(printed)
    box = np.isin(wholes, np.unique(wholes[printed > marks])).view(np.uint8)
    outline = np.zeros_like(marks)
    hull = cv2.convexHull(cv2.findNonZero(box))
    cv2.polylines(outline, [hull], True, 1, max(int(_THICKEST * max(marks.shape)), 6))
    count, pieces = cv2.connectedComponents(marks)
    strays = np.bincount(np.asarray(pieces[marks > outline * box], np.intp), minlength=count)
    marks[strays[np.asarray(pieces, np.int32)] == 0] = 0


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
    slopes: list[float] = []
    for tried in range(_MOST_LINES):
        if tried - len(rows) == _MOST_MISSES:
            break
        found = cv2.HoughLines(
            middles,
            rho=1,
            theta=1 / len(marks.T),
            threshold=int(width_px * _LEAST_VOTES),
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
            slope, start = np.polyfit(runs.column[near], middle[near], 1)
            off = middle - start - slope * runs.column
        middles[middle[near].astype(int), runs.column[near]] = 0
        is_baseline = middle[near].mean() > np.average(middle, weights=runs.length)
        proof = _BASELINE if is_baseline else _ANY_LINE
        if len(rows) >= _RULED_FROM and abs(slope - np.median(slopes)) < _PARALLEL:
            proof = _ONE_MORE_RULE
        bare = _printed(runs, np.abs(off), thin, width_px, proof)
        if bare is not None:
            for x, top, length in zip(*(each[bare] for each in vars(runs).values()), strict=True):
                marks[top : top + length, x] = 0
            rows.append(float(middle[bare].mean()))
            slopes.append(slope)
            thin &= ~bare
    return rows


def _printed(
    runs: _Runs, off_px: Floats, thin: Bools, width_px: float, proof: _Proof
) -> Bools | None:
    """The runs that hold only this line, if it is a printed one."""
    touching = off_px <= runs.length / 2 + 1
    columns = runs.column[touching]
    breaks = np.flatnonzero(np.diff(columns) > proof.gap * width_px) + 1
    longest = max(np.split(columns, breaks), key=len)
    if not len(longest) or np.ptp(longest) < proof.length * width_px:
        return None
    touching &= (runs.column >= longest[0]) & (runs.column <= longest[-1])
    straight = touching & thin & (off_px < _STRAIGHT_PX)
    if straight.sum() < proof.bare * np.ptp(longest):
        return None
    bare: Bools = touching & (runs.length <= np.median(runs.length[straight]) + 1)
    return bare if straight[bare].mean() >= proof.straight else None
