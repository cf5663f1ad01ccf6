"""How closely one pen path lies on another, once it is moved, stretched and turned to fit."""

import math

import numpy as np
from numba import njit

from models.arrays import Floats, Ints

ROUNDS = 8
# One point in this many of the moving path is matched.
STRIDE = 4
# Added noise cancels over this many neighbours, while a hand's variation is smooth and stays.
NEIGHBOURS = 4
# Paths this far apart before any sliding, as a share of their radius, are not worth the search.
HOPELESS = 0.2
# Further rounds bring in only paths within this many times the limit.
PROMISING = 6
# Any path fits a dot, and many fit a line, if it may be squashed flat.
MIN_AREA_RATIO = 0.25


@njit(cache=True, error_model="numpy", inline="always")
def _nearest_on_path(x: float, y: float, path: Floats, twin: int, band: int) -> tuple[float, float]:
    least, nearest = math.inf, (x, y)
    for j in range(max(twin - band, 0), min(twin + band, len(path) - 1)):
        dx, dy = path[j + 1, 0] - path[j, 0], path[j + 1, 1] - path[j, 1]
        along = ((x - path[j, 0]) * dx + (y - path[j, 1]) * dy) / (dx * dx + dy * dy + 1e-12)
        along = min(max(along, 0.0), 1.0)
        foot = path[j, 0] + along * dx, path[j, 1] + along * dy
        squared = (x - foot[0]) ** 2 + (y - foot[1]) ** 2
        if squared < least:
            least, nearest = squared, foot
    return nearest


@njit(cache=True)
def _smoothed_gap(offsets: Floats, weights: Floats) -> float:
    gap = 0.0
    for start in range(0, len(offsets), NEIGHBOURS):
        x = y = 0.0
        for i in range(start, start + NEIGHBOURS):
            x, y = x + weights[i] * offsets[i, 0], y + weights[i] * offsets[i, 1]
        gap += math.sqrt(x * x + y * y)
    return gap


@njit(cache=True)
def gaps_to_paths(
    moving: Floats, weights: Floats, paths: Floats, bands: Ints, limits: Floats
) -> Floats:
    """The mean distance from each path of the best affine image of `moving`.

    By iterative closest point, in which a point may slide `bands` points along the path. A search
    stops once it is clear on which side of its limit the answer lies.
    """
    start = moving[::STRIDE].copy()
    points = np.ones((len(start), 3))
    points[:, :2] = start
    weighted = np.ascontiguousarray(points.T * weights)
    # Fitting the change, with a slight ridge, leaves a straight path unstretched across itself.
    least_squares = np.linalg.inv(weighted @ points + 1e-7 * np.eye(3)) @ weighted
    gaps = np.full(len(paths), np.inf)
    for k, path in enumerate(paths):
        targets = path[::STRIDE].copy()
        change = least_squares @ (targets - start)
        area_ratio = (1 + change[0, 0]) * (1 + change[1, 1]) - change[0, 1] * change[1, 0]
        if abs(area_ratio) < MIN_AREA_RATIO:
            continue
        fitted = start + points @ change
        gaps[k] = _smoothed_gap(fitted - targets, weights)
        if gaps[k] > HOPELESS:
            continue
        for rounds_left in range(ROUNDS - 1, -1, -1):
            for i in range(len(points)):
                x, y = _nearest_on_path(fitted[i, 0], fitted[i, 1], path, i * STRIDE, bands[k])
                targets[i, 0], targets[i, 1] = x, y
            fitted = start + points @ (least_squares @ (targets - start))
            before, gaps[k] = gaps[k], _smoothed_gap(fitted - targets, weights)
            # Each round gains less than the last, so this is the best that is left to hope for.
            hope = gaps[k] * (gaps[k] / max(before, 1e-12)) ** rounds_left
            if not hope < limits[k] < gaps[k] < PROMISING * limits[k]:
                break
    return gaps
