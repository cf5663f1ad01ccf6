"""Blob perimeters as one sequence of feature vectors (Igarza et al., sections 2.3 and 3).

A point's features include the longest line or arc that starts there (sections 3.2 to 3.4).
"""

import math
from collections.abc import Sequence
from enum import StrEnum
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np

from models.arrays import Floats, Ints
from models.compiled import njit, within_kernels
from models.image.blobs import Blob, Order, in_order
from models.image.render import InkSpread

# The paper names these two and gives neither. An arc as flat as this, across a whole letter,
# is within a few pixels of its chord; and a drawn curve strays up to a pixel from the true one.
R_MAX_PX = 512.0
TOLERANCE_PX = 1.0


@njit(cache=True, error_model="numpy")
def longest_segments(points: Ints, ends: Ints, starts: Ints) -> Floats:
    """Radius R, length L in points and tangent angle, for each of the rising `starts`.

    `points` holds closed perimeters, each from one of `ends` to the next. A line has the radius
    `R_MAX_PX`. Angles grow clockwise on the screen from the x axis.
    """
    # Each perimeter twice over, so that a segment can run past the point where it closes.
    x, y = np.empty(2 * len(points)), np.empty(2 * len(points))
    for blob in range(len(ends) - 1):
        for point in range(ends[blob], ends[blob + 1]):
            for at in (point + ends[blob], point + ends[blob + 1]):
                x[at], y[at] = points[point, 0], points[point, 1]
    segments = np.empty((len(starts), 3))
    blob = 0
    for row in range(len(starts)):
        while starts[row] >= ends[blob + 1]:
            blob += 1
        start, count = starts[row] + ends[blob], ends[blob + 1] - ends[blob]
        length = min(1, count - 1)
        while length + 1 < count and _is_one_segment(x, y, start, start + length + 1):
            length += 1
        end = start + length
        centre_x, centre_y, radius, turn = _circle(x, y, start, end)
        along_x, along_y = turn * centre_y, -turn * centre_x
        if radius >= R_MAX_PX:
            along_x, along_y, radius = x[end] - x[start], y[end] - y[start], R_MAX_PX
        segments[row, 0], segments[row, 1] = radius, length
        segments[row, 2] = math.atan2(along_y, along_x)
    return segments


@within_kernels
def _circle(x: Floats, y: Floats, start: int, end: int) -> tuple[float, float, float, float]:
    """Through the first, middle and last point: the centre as seen from the first, the radius,
    and the sense of the turn, which is 1 for clockwise."""
    middle = (start + end) // 2
    mx, my = x[middle] - x[start], y[middle] - y[start]
    fx, fy = x[end] - x[start], y[end] - y[start]
    denominator = 2 * (mx * fy - my * fx)
    if denominator == 0:
        return 0.0, 0.0, math.inf, 0.0
    centre_x = ((mx * mx + my * my) * fy - (fx * fx + fy * fy) * my) / denominator
    centre_y = ((fx * fx + fy * fy) * mx - (mx * mx + my * my) * fx) / denominator
    radius = math.sqrt(centre_x * centre_x + centre_y * centre_y)
    return centre_x, centre_y, radius, math.copysign(1.0, denominator)


@within_kernels
def _is_one_segment(x: Floats, y: Floats, start: int, end: int) -> bool:
    centre_x, centre_y, radius, _ = _circle(x, y, start, end)
    # Counting strays rather than stopping at the first lets the loops run as vector code.
    strays, points = 0, range(np.uint64(start), np.uint64(end + 1))
    if radius >= R_MAX_PX:
        fx, fy = x[end] - x[start], y[end] - y[start]
        limit = TOLERANCE_PX * math.sqrt(fx * fx + fy * fy)
        for i in points:
            strays += abs((x[i] - x[start]) * fy - (y[i] - y[start]) * fx) > limit
        return strays == 0 and limit > 0
    centre_x, centre_y = centre_x + x[start], centre_y + y[start]
    inner, outer = max(radius - TOLERANCE_PX, 0.0), radius + TOLERANCE_PX
    for i in points:
        dx, dy = x[i] - centre_x, y[i] - centre_y
        squared = dx * dx + dy * dy
        strays += (squared < inner * inner) | (squared > outer * outer)
    return strays == 0


# Every feature is scaled to a spread near one, so that one variance floor suits them all.
PX_PER_UNIT = 100
# A straight line has no spread across it.
MIN_SPREAD_PX = 4.0


class Feature(StrEnum):
    """What can be measured at a perimeter point."""

    X = "x"
    Y = "y"
    RHO = "rho"
    THETA = "theta"
    RADIUS = "R"
    LENGTH = "L"
    TANGENT = "tg"
    # The rest are the paper's features in forms that suit a Gaussian better.
    CENTRED_X = "centred x"
    CENTRED_Y = "centred y"
    LOG_LENGTH = "log L"
    AXIS = "cos 2tg, sin 2tg"


class Perimeters:
    """The outlines of an image's blobs.

    `length` evenly spaced perimeter points, or all of them, ready to be joined in any order.

    Both orders use the same points, so the costly search for arcs runs once.
    """

    def __init__(self, blobs: Sequence[Blob], spread: InkSpread, length: int | None) -> None:
        self._tree = blobs
        self._spread = spread
        longest_first = in_order(blobs, Order.LEN)
        self._points = np.concatenate([blob.perimeter for blob in longest_first])
        self._ends = np.array([0, *accumulate(len(blob.perimeter) for blob in longest_first)])
        total = len(self._points)
        self._chosen = np.arange(total) if length is None else np.arange(length) * total // length
        bounds = pairwise(self._chosen.searchsorted(self._ends).tolist())
        self._rows = {blob: slice(*rows) for blob, rows in zip(longest_first, bounds, strict=True)}
        self._xy = self._points.take(self._chosen, axis=0)
        self._offset = self._xy - spread.centre
        self._tables: dict[tuple[Feature, ...], Floats] = {}

    def chain(self, order: Order, features: tuple[Feature, ...]) -> Floats:
        """One row for each point, with the features in the order asked."""
        if features not in self._tables:
            self._tables[features] = np.column_stack([self._values(each) for each in features])
        table = self._tables[features]
        if order is Order.LEN:
            return table
        return np.concatenate([table[self._rows[blob]] for blob in in_order(self._tree, order)])

    @cached_property
    def _segments(self) -> Floats:
        return longest_segments(self._points, self._ends, self._chosen)

    def _values(self, feature: Feature) -> Floats:
        offset = self._offset
        match feature:
            case Feature.X:
                values = self._xy[:, 0] / PX_PER_UNIT
            case Feature.Y:
                values = self._xy[:, 1] / PX_PER_UNIT
            case Feature.RHO:
                values = np.hypot(offset[:, 0], offset[:, 1]) / PX_PER_UNIT
            case Feature.THETA:
                values = np.arctan2(offset[:, 1], offset[:, 0]) / (math.pi / 2)
            case Feature.RADIUS:
                values = self._segments[:, 0] / PX_PER_UNIT
            case Feature.LENGTH:
                values = self._segments[:, 1] / PX_PER_UNIT
            case Feature.TANGENT:
                values = self._segments[:, 2] / (math.pi / 2)
            case Feature.CENTRED_X:
                values = offset[:, 0] / max(self._spread.deviation[0], MIN_SPREAD_PX)
            case Feature.CENTRED_Y:
                # Signatures are about half as tall as wide.
                values = 0.6 * offset[:, 1] / max(self._spread.deviation[1], MIN_SPREAD_PX)
            case Feature.LOG_LENGTH:
                values = np.log1p(self._segments[:, 1]) / 2
            case Feature.AXIS:
                # Doubling the angle makes the two sides of a pen line agree.
                doubled = np.multiply(2, self._segments[:, 2], dtype=np.float32)
                values = np.array([np.cos(doubled), np.sin(doubled)]).T / 2
        return values
