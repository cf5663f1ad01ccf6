"""How closely one pen path lies on another, once it is moved, stretched and turned to fit."""

import math

import numpy as np
from numba import njit

from models.arrays import Floats

# How many points ahead or behind its twin a point may lie.
BAND = 6
ROUNDS = 6
# After one round, a path this many times too far away never gets close enough.
HOPELESS = 4.0


@njit("float64[:](float64[:, :], float64)", cache=True)
def distance_along(xy: Floats, dead_band: float) -> Floats:
    """Distance travelled at each point, to which jitter within `dead_band` adds nothing."""
    distance = np.zeros(len(xy))
    x, y = xy[0]
    for i in range(1, len(xy)):
        # A follower on a slack string, which moves only when the pen pulls it.
        away = math.hypot(xy[i, 0] - x, xy[i, 1] - y)
        pull = max(away - dead_band, 0.0)
        if pull > 0:
            x, y = x + (xy[i, 0] - x) * pull / away, y + (xy[i, 1] - y) * pull / away
        distance[i] = distance[i - 1] + pull
    return distance


@njit(cache=True)
def _nearest_on_path(x: float, y: float, path: Floats, twin: int) -> tuple[float, float]:
    least, nearest = math.inf, (x, y)
    for j in range(max(twin - BAND, 0), min(twin + BAND, len(path) - 1)):
        dx, dy = path[j + 1, 0] - path[j, 0], path[j + 1, 1] - path[j, 1]
        along = ((x - path[j, 0]) * dx + (y - path[j, 1]) * dy) / (dx * dx + dy * dy + 1e-12)
        along = min(max(along, 0.0), 1.0)
        foot = path[j, 0] + along * dx, path[j, 1] + along * dy
        squared = (x - foot[0]) ** 2 + (y - foot[1]) ** 2
        if squared < least:
            least, nearest = squared, foot
    return nearest


@njit("float64(float64[:, ::1], float64[:, ::1], float64[:, ::1], float64)", cache=True)
def gap_to_path(points: Floats, inverse: Floats, path: Floats, limit: float) -> float:
    """Mean distance from `path` of the best affine image of `points` (iterative closest point).

    `points` has the columns x, y and 1, and `inverse` is its pseudo-inverse. The search stops
    as soon as it is clear on which side of `limit` the answer lies.
    """
    targets = path.copy()
    gap = math.inf
    for _ in range(ROUNDS):
        fitted = points @ (inverse @ targets)
        gap = 0.0
        for i in range(len(path)):
            x, y = _nearest_on_path(fitted[i, 0], fitted[i, 1], path, i)
            targets[i, 0], targets[i, 1] = x, y
            gap += math.sqrt((x - fitted[i, 0]) ** 2 + (y - fitted[i, 1]) ** 2) / len(path)
        if gap < limit or gap > HOPELESS * limit:
            break
    return gap
