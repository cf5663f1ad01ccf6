"""Tell a recording played again from a signature written again.

No hand draws the same path twice. So the test is on the path alone, in the order drawn, and
changing a recording's place, size, slant, rate, speed, pressure or timing does not hide it.
"""

from collections.abc import Sequence

import numpy as np

from models.arrays import Floats
from models.ink.ink import Ink

FINGERPRINT_VERSION = 1
POINTS = 128
# In steps of the fingerprint, so a long and intricate path is allowed more than a short one.
MAX_GAP_STEPS = 0.08

_SAMPLES_PER_POINT = 8
# In standard deviations of the ink.
_DEAD_BAND = 0.03
# Keeps the wobble across a nearly straight path from counting as much as its length.
_MIN_VARIANCE_SHARE = 0.02


def fingerprint(ink: Ink) -> Floats:
    """The path as evenly spaced points, one step apart on average, flattened to float32.

    It shows the signature's shape, so it is as private as the ink.
    """
    from models.verification.outline_matching import distance_along  # numba is slow to load

    xy = ink.xy_mm[ink.down].astype(float)
    xy -= xy.mean(axis=0)
    variances, directions = np.linalg.eigh(xy.T @ xy / len(xy))
    # Measured on the whitened path, the points fall in the same places however it is stretched.
    deviations = np.sqrt(variances + _MIN_VARIANCE_SHARE * variances.sum() + 1e-12)
    along = distance_along(xy @ directions / deviations, _DEAD_BAND)
    places = np.linspace(0, along[-1], POINTS * _SAMPLES_PER_POINT)
    samples = np.array([np.interp(places, along, values) for values in xy.T])
    points = samples.reshape(2, POINTS, _SAMPLES_PER_POINT).mean(axis=2).T
    step = np.hypot(*np.diff(samples)).mean() * _SAMPLES_PER_POINT
    return np.asarray(points / max(step, 1e-9), np.float32).ravel()


def gaps(probe: Floats, earlier: Sequence[Floats], limit: float = MAX_GAP_STEPS) -> Floats:
    """How far the probe's path lies from each earlier one, in steps; exact only near `limit`."""
    from models.verification.outline_matching import gap_to_path  # numba is slow to load

    points = np.column_stack([probe.reshape(POINTS, 2), np.ones(POINTS)])
    inverse = np.ascontiguousarray(np.linalg.pinv(points))
    paths = np.array(earlier, float).reshape(len(earlier), POINTS, 2)
    return np.array([gap_to_path(points, inverse, path, limit) for path in paths])


def is_replay(probe: Floats, earlier: Sequence[Floats]) -> bool:
    """Whether the fingerprint `probe` is a copy of any of the `earlier` ones."""
    return bool((gaps(probe, earlier) < MAX_GAP_STEPS).any())
