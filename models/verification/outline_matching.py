"""How closely one pen path lies on another, once it is moved, stretched and turned to fit."""

import math

import numpy as np

from models.arrays import Floats, Ints
from models.compiled import njit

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
# How much of the possible slip to try at a path's head and at its tail.
SLIPS = ((0.0, 0.0), (0.0, 0.4), (0.0, 0.8), (0.5, 0.0), (0.5, 0.5))


def gaps_to_paths(
    moving: Floats, weights: Floats, paths: Floats, bands: Ints, limits: Floats, slips: Floats
) -> Floats:
    """The mean distance from each path of the best affine image of `moving`.

    By iterative closest point, in which a point may slide `bands` points along the path. A search
    stops once it is clear on which side of its limit the answer lies. `moving` may lack up to
    `slips` points at either end of a path.
    """
    points = np.column_stack([moving[::STRIDE], np.ones(len(weights))])
    weighted = points.T * weights
    # Fitting the change, with a slight ridge, leaves a straight path unstretched across itself.
    least_squares = np.linalg.inv(weighted @ points + 1e-7 * np.eye(3)) @ weighted
    gaps: Floats = _gaps(points, least_squares, weights, paths, bands, limits, slips)
    return gaps


@njit(cache=True)
def _fitted(points: Floats, least_squares: Floats, targets: Floats) -> tuple[Floats, float]:
    """The affine image of `points` that is nearest to `targets`, and the ratio of their areas."""
    placing, fitted = np.zeros((3, 2)), np.zeros((len(points), 2))
    for axis in range(2):
        placing[axis, axis] = 1
        for term in range(3):
            for i in range(len(points)):
                placing[term, axis] += least_squares[term, i] * (targets[i, axis] - points[i, axis])
            for i in range(len(points)):
                fitted[i, axis] += points[i, term] * placing[term, axis]
    return fitted, placing[0, 0] * placing[1, 1] - placing[0, 1] * placing[1, 0]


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
def _smoothed_gap(fitted: Floats, targets: Floats, weights: Floats) -> float:
    gap = 0.0
    for start in range(0, len(fitted), NEIGHBOURS):
        x = y = 0.0
        for i in range(start, start + NEIGHBOURS):
            x += weights[i] * (fitted[i, 0] - targets[i, 0])
            y += weights[i] * (fitted[i, 1] - targets[i, 1])
        gap += math.sqrt(x * x + y * y)
    return gap


@njit(cache=True)
def _best_start(
    points: Floats, least_squares: Floats, weights: Floats, path: Floats, slip: float
) -> Floats:
    """The points of `path` that `points` most likely stand for.

    In a quick scrawl, one sample lost at an end puts whole loops out of step.
    """
    least, best = math.inf, path[::STRIDE].copy()
    if slip == 0:
        return best
    last = len(path) - 1
    for head, tail in SLIPS:
        targets = np.empty((len(points), 2))
        for i in range(len(points)):
            at = head * slip + i * STRIDE * (1 - (head + tail) * slip / last)
            j = min(int(at), last - 1)
            for axis in range(2):
                targets[i, axis] = path[j, axis] + (at - j) * (path[j + 1, axis] - path[j, axis])
        fitted, _ = _fitted(points, least_squares, targets)
        gap = _smoothed_gap(fitted, targets, weights)
        if gap < least:
            least, best = gap, targets
    return best


@njit(cache=True)
def _gaps(
    points: Floats,
    least_squares: Floats,
    weights: Floats,
    paths: Floats,
    bands: Ints,
    limits: Floats,
    slips: Floats,
) -> Floats:
    gaps = np.full(len(paths), np.inf)
    for k, path in enumerate(paths):
        targets = _best_start(points, least_squares, weights, path, slips[k])
        fitted, area_ratio = _fitted(points, least_squares, targets)
        if abs(area_ratio) < MIN_AREA_RATIO:
            continue
        gaps[k] = _smoothed_gap(fitted, targets, weights)
        if gaps[k] > HOPELESS:
            continue
        for rounds_left in range(ROUNDS - 1, -1, -1):
            for i in range(len(points)):
                x, y = _nearest_on_path(fitted[i, 0], fitted[i, 1], path, i * STRIDE, bands[k])
                targets[i, 0], targets[i, 1] = x, y
            fitted, _ = _fitted(points, least_squares, targets)
            before, gaps[k] = gaps[k], _smoothed_gap(fitted, targets, weights)
            # Each round gains less than the last, so this is the best that is left to hope for.
            hope = gaps[k] * (gaps[k] / max(before, 1e-12)) ** rounds_left
            if not hope < limits[k] < gaps[k] < PROMISING * limits[k]:
                break
    return gaps
