"""Takes a form's printed lines and box away, and leaves the strokes that cross them.

Print is told from an underline, or from the headline of Devanagari, by being straighter than a
hand can draw.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from scipy.ndimage import maximum_filter1d

from models.arrays import Bools, Floats, Ints, Pixels
from models.scans.pieces import PixelBox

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
# On a level sheet: the thickest rule and the widest gap in a dashed one, as shares of its longer
# side, and how far from level a rule may still be.
_THICKEST_RULE, _WIDEST_GAP, _LEVEL = 1 / 220, 1 / 55, 0.008
_MOST_HANGING = 0.08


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
# Turning a sheet level roughens its lines. A line of writing may cover most of its rule.
_FIELD = _Proof(length=1, gap=1, bare=0.2, straight=0.8)


@dataclass(frozen=True)
class _Runs:
    """Every unbroken upright run of marks."""

    column: Ints
    top: Ints
    length: Ints

    @classmethod
    def of(cls, marks: Pixels) -> Self:
        edges = np.diff(marks.T, axis=1, prepend=np.uint8(0), append=np.uint8(0))
        column, row = np.divmod(np.flatnonzero(edges != 0), len(marks) + 1)
        return cls(column[::2], row[::2], row[1::2] - row[::2])

    @property
    def middle(self) -> Floats:
        return self.top + (self.length - 1) / 2

    def erase(self, marks: Pixels, which: Bools | Ints) -> None:
        for x, top, length in zip(*(each[which] for each in vars(self).values()), strict=True):
            marks[top : top + length, x] = 0


def without_ruling(printed: Pixels) -> Pixels:
    marks = printed.copy()
    _, _, width, _ = cv2.boundingRect(marks)
    rows = _erase_level_lines(marks, width)
    # A tall letter can be as straight as print, so upright lines go only as the sides of a box.
    if len(rows) > 1:
        _erase_level_lines(marks.T, float(np.ptp(rows)))
        _erase_rest_of_box(marks, printed)
    return marks


def erase_rules(
    marks: Pixels,
    shortest_px: float,
    is_wanted: Callable[[PixelBox], bool] = lambda _: True,
    *,
    dashed: bool = True,
) -> list[PixelBox]:
    """Erases every rule on a sheet that is already level, and returns where they were."""
    runs = _Runs.of(marks)
    middle, side_px = runs.middle, max(marks.shape)
    thin = runs.length <= max(_THICKEST_RULE * side_px, 6)
    votes = np.convolve(np.bincount(middle[thin].astype(int), minlength=3), np.ones(3), "same")
    peaks = np.flatnonzero((votes > shortest_px / 3) & (votes == maximum_filter1d(votes, 5)))
    # Most of a solid line shows, which spares trying every upright stroke.
    least_bare = shortest_px / (3 if dashed else 1.2)
    rules: list[PixelBox] = []
    left = np.ones(len(middle), bool)
    for row in peaks[np.argsort(-votes[peaks])][: 2 * _MOST_LINES]:
        band = np.flatnonzero(np.abs(middle - row - 0.25) <= runs.length / 2 + 3)
        gaps = np.diff(runs.column[band]) > _WIDEST_GAP * side_px / (1 if dashed else 4)
        for part in np.split(band, np.flatnonzero(gaps) + 1):
            if len(part) < least_bare or _most_in_line(middle[part[thin[part]]]) < least_bare:
                continue
            near = _Runs(runs.column[part], runs.top[part], runs.length[part])
            found = _rule_along(near, thin[part] & left[part], shortest_px)
            if found and is_wanted(found[0]) and not _is_underline(found[0], rules, shortest_px):
                rules.append(found[0])
                near.erase(marks, found[1])
                left[part[found[1]]] = False
    return rules


def _is_underline(line: PixelBox, rules: list[PixelBox], shortest_px: float) -> bool:
    """A hand that follows a longer rule closely can be as straight."""
    return any(
        abs(rule.top - line.top) < shortest_px / 6
        and line.width / 2 < rule.columns_shared(line) < 0.7 * rule.width
        for rule in rules
    )


def _most_in_line(rows: Floats) -> int:
    return int(np.convolve(np.bincount(rows.astype(int), minlength=1), [1, 1]).max())


def _rule_along(runs: _Runs, thin: Bools, shortest_px: float) -> tuple[PixelBox, Bools] | None:
    """Its box, and the runs that hold only the rule."""
    if not thin.any():
        return None
    off = runs.middle - np.median(runs.middle[thin])
    for reach_px in (2.0, 1.0):
        near = thin & (np.abs(off) < reach_px)
        if near.sum() < shortest_px / 3 or not np.ptp(runs.column[near]):
            return None
        slope, start = np.polyfit(runs.column[near], runs.middle[near], 1)
        off = runs.middle - start - slope * runs.column
    if abs(slope) > _LEVEL + 1 / np.ptp(runs.column[near]):
        return None
    bare = _printed(runs, np.abs(off), thin, shortest_px, _FIELD)
    if bare is None:
        return None
    columns, top = runs.column[bare], round(float(np.median(runs.top[bare])))
    foot = top + int(np.median(runs.length[bare]))
    box = PixelBox(int(columns[0]), top, int(columns[-1]) + 1, foot)
    # Devanagari hangs from a line that may be as straight, where writing on a rule stands on it.
    hanging = (np.abs(runs.top - top) <= 1) & (runs.length > 3 * box.height)
    is_headline = box.width < 2 * shortest_px and hanging.sum() > _MOST_HANGING * box.width
    return (box, bare) if box.width >= shortest_px and not is_headline else None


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
    runs = _Runs.of(marks)
    middle = runs.middle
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
            runs.erase(marks, bare)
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
