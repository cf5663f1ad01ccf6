"""What readers make of channels whose range, unit or clock a file leaves open."""

import math

import numpy as np

from models.arrays import Floats
from models.ink.ink import UnusableInkError

MM_PER_INCH = 25.4
MM_PER_CSS_PIXEL = MM_PER_INCH / 96
NOMINAL_EXTENT_MM = (5, 500)
FEWEST_PRESSURE_BITS = 7
# Stamps further behind than this are no jitter, and a few of them are no more than a glitch.
MAX_STEP_BACK_MS = 250
MAX_LATE_STAMPS = 10


def nominal_mm(xy: Floats) -> Floats:
    """Coordinates in no known unit, taken as pixels or whichever power of ten of them fits."""
    extent_mm = float(np.ptp(xy, axis=0).max()) * MM_PER_CSS_PIXEL
    least, most = NOMINAL_EXTENT_MM
    if extent_mm < 1e-9 or least <= extent_mm <= most:
        return xy * MM_PER_CSS_PIXEL
    return np.asarray(xy * MM_PER_CSS_PIXEL / 10.0 ** math.ceil(math.log10(extent_mm / 200)))


def pressure_share(force: Floats, least: float | None, most: float | None) -> Floats:
    """0 to 1. With no stated maximum, the range is that of the fewest bits that hold the force."""
    least = least or 0
    if most is None or most <= least:
        peak = float(force.max()) - least
        most = least + (
            1 if peak <= 1 else 2 ** max(int(peak).bit_length(), FEWEST_PRESSURE_BITS) - 1
        )
    return (np.clip(force, least, most) - least) / max(most - least, 1e-9)


def mirrored(values: Floats) -> Floats:
    """The axis turned round, over the same span."""
    return np.asarray(values.max() + values.min() - values)


def require_forward(time_ms: Floats, name: str) -> None:
    """Repairing a clock that was sorted, reset or set back would squeeze strokes into no time."""
    behind_ms = np.maximum.accumulate(time_ms) - time_ms
    late = behind_ms > MAX_STEP_BACK_MS
    # A real pad's clock steps back now and then; a sorted sheet's does so all the time.
    if len(time_ms) > 20 and np.mean(time_ms[10:] < time_ms[:-10]) > 0.25:
        late = behind_ms > 0
    if late.sum() > MAX_LATE_STAMPS:
        raise UnusableInkError(
            f"{name} runs backward at point {np.argmax(late) + 1}: "
            "the points must be in the order written, on one clock"
        )
