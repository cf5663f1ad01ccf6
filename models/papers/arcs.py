"""The longest line or arc that starts at a perimeter point (Igarza et al., sections 3.2 to 3.4)."""

import math

import numpy as np

from models.arrays import Floats, Ints
from models.compiled import njit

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
    segments = np.zeros((len(starts), 3))
    blob = 0
    for row in range(len(starts)):
        while starts[row] >= ends[blob + 1]:
            blob += 1
        start, count = starts[row] + ends[blob], ends[blob + 1] - ends[blob]
        length = min(1, count - 1)
        while length + 1 < count and _is_one_segment(
            x[start : start + length + 2], y[start : start + length + 2]
        ):
            length += 1
        xs, ys = x[start : start + length + 1], y[start : start + length + 1]
        centre_x, centre_y, radius, turn = _circle(xs, ys)
        if radius >= R_MAX_PX:
            tangent = math.atan2(ys[-1] - ys[0], xs[-1] - xs[0])
        else:
            tangent = math.atan2(-turn * centre_x, turn * centre_y)
        segments[row, 0], segments[row, 1] = min(radius, R_MAX_PX), length
        segments[row, 2] = tangent
    return segments


@njit(cache=True, inline="always")
def _circle(x: Floats, y: Floats) -> tuple[float, float, float, float]:
    """Through the first, middle and last point: the centre as seen from the first, the radius,
    and the sense of the turn, which is 1 for clockwise."""
    middle = (len(x) - 1) // 2
    mx, my = x[middle] - x[0], y[middle] - y[0]
    fx, fy = x[-1] - x[0], y[-1] - y[0]
    denominator = 2 * (mx * fy - my * fx)
    if denominator == 0:
        return 0.0, 0.0, math.inf, 0.0
    centre_x = ((mx * mx + my * my) * fy - (fx * fx + fy * fy) * my) / denominator
    centre_y = ((fx * fx + fy * fy) * mx - (mx * mx + my * my) * fx) / denominator
    radius = math.sqrt(centre_x * centre_x + centre_y * centre_y)
    return centre_x, centre_y, radius, math.copysign(1.0, denominator)


@njit(cache=True, inline="always")
def _is_one_segment(x: Floats, y: Floats) -> bool:
    centre_x, centre_y, radius, _ = _circle(x, y)
    # Counting strays rather than stopping at the first lets the loops run as vector code.
    strays = 0
    if radius >= R_MAX_PX:
        fx, fy = x[-1] - x[0], y[-1] - y[0]
        limit = TOLERANCE_PX * math.sqrt(fx * fx + fy * fy)
        if limit == 0:
            return False
        for i in range(len(x)):
            strays += abs((x[i] - x[0]) * fy - (y[i] - y[0]) * fx) > limit
    else:
        centre_x, centre_y = centre_x + x[0], centre_y + y[0]
        inner, outer = max(radius - TOLERANCE_PX, 0.0) ** 2, (radius + TOLERANCE_PX) ** 2
        for i in range(len(x)):
            squared = (x[i] - centre_x) ** 2 + (y[i] - centre_y) ** 2
            strays += (squared < inner) | (squared > outer)
    return strays == 0
