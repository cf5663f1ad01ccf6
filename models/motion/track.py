"""The pen's unbroken movement at 100 Hz, and the smoothing that every measure of it shares."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from scipy.interpolate import CubicSpline

from models.arrays import Bools, Floats
from models.ink.ink import Ink
from models.ink.timing import STEP_MS

# How long a signer hovers says little, so longer lifts are cut to this many frames.
_LONGEST_LIFT = 20


@dataclass(frozen=True)
class Track:
    """One row a frame. `grip` is pressure by rank, which no pad's pressure curve can change."""

    xy_mm: Floats
    down: Bools
    grip: Floats | None


def track_of(ink: Ink) -> Track:
    """Lifts are bridged by a spline, since few pads see the pen in the air and none see it far."""
    assert ink.time_ms is not None
    steps = np.rint(np.diff(ink.time_ms[ink.down]) / STEP_MS).astype(int)
    touching = np.append(0, np.cumsum(np.minimum(steps, _LONGEST_LIFT)))
    frames = np.arange(touching[-1] + 1)
    down = np.zeros(len(frames), bool)
    down[touching] = True
    grip = None
    if ink.pressure is not None:
        pressure = np.interp(frames, touching, ink.pressure[ink.down])
        ordered = np.sort(pressure)
        ranks = ordered.searchsorted(pressure, "left") + ordered.searchsorted(pressure, "right")
        grip = ranks / (2 * len(frames))
    return Track(CubicSpline(touching, ink.xy_mm[ink.down])(frames), down, grip)


def smoothed(values: Floats, sigma: float) -> Floats:
    return _filtered(values, _gaussian(sigma, derivative=False))


def rate_of(values: Floats, sigma: float) -> Floats:
    """Change per frame, smoothed by a Gaussian of `sigma` frames."""
    return _filtered(values, _gaussian(sigma, derivative=True))


def standardised(values: Floats) -> Floats:
    centred = values - values.mean(axis=0)
    result: Floats = centred / (np.sqrt(np.square(centred).mean(axis=0)) + 1e-6)
    return result


@cache
def _gaussian(sigma: float, derivative: bool) -> Floats:
    offsets = np.arange(-round(4 * sigma), round(4 * sigma) + 1)
    bell = np.exp(-0.5 * (offsets / sigma) ** 2)
    kernel: Floats = bell / bell.sum() * (offsets / sigma**2 if derivative else 1.0)
    return kernel


def _filtered(values: Floats, kernel: Floats) -> Floats:
    columns = values.reshape(len(values), -1)  # OpenCV takes a 1-D array for a row
    filtered = cv2.filter2D(columns, -1, kernel[:, None], borderType=cv2.BORDER_REPLICATE)
    return np.asarray(filtered, float).reshape(values.shape)
