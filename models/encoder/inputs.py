"""The time functions that the encoder reads, free of place, size and the pad's pressure scale."""

import numpy as np

from models.arrays import Floats
from models.ink.ink import Ink

STEP_MS = 10
MAX_GAP_MS = 400
NAMES = (
    "x", "y", "vx", "vy", "speed", "cos", "sin", "push", "swerve", "turning", "down",
    "pressure", "pressure_change", "has_pressure",
)  # fmt: skip
PRESSURE = slice(NAMES.index("pressure"), None)

_BELL = np.exp(-0.5 * np.arange(-3, 4) ** 2)
_BELL /= _BELL.sum()
_SLOPE = -np.arange(-3, 4) * _BELL


def time_functions(ink: Ink) -> Floats:
    """One row of NAMES every 10 ms. The pen crosses each gap in a straight line, in real time."""
    if ink.time_ms is None:
        raise ValueError("the encoder needs ink with timing")
    touching = ink.down
    steps_ms = np.diff(ink.time_ms[touching]).clip(0, MAX_GAP_MS)
    known_ms = np.concatenate([[0], np.cumsum(steps_ms)])
    time_ms = np.arange(0, known_ms[-1] + STEP_MS / 2, STEP_MS)
    stroke = np.interp(time_ms, known_ms, ink.stroke[touching])
    down = stroke == np.rint(stroke)

    point = np.interp(time_ms, known_ms, (ink.x_mm + 1j * ink.y_mm)[touching])
    velocity = _filter(point, _SLOPE)
    velocity /= np.abs(velocity[down]).mean() + 1e-6
    speed = np.abs(velocity)
    # The direction fades out as the pen stops, where it would be only the pad's noise.
    direction = velocity / (speed + 0.1)
    acceleration = _filter(velocity, _SLOPE) * direction.conj()
    point -= point[down].mean()
    point /= np.sqrt(np.mean(np.abs(point[down]) ** 2)) + 1e-6

    rows = np.zeros((len(NAMES), len(time_ms)), np.float32)
    rows[: PRESSURE.start] = [
        point.real,
        2 * point.imag,
        np.arcsinh(velocity.real),
        np.arcsinh(velocity.imag),
        1.5 * np.log(speed + 0.2),
        1.5 * direction.real,
        1.5 * direction.imag,
        np.arcsinh(4 * acceleration.real),
        np.arcsinh(4 * acceleration.imag),
        np.arcsinh(4 * acceleration.imag / (speed + 0.1)),
        2.0 * down - 1,
    ]
    if ink.pressure is not None and np.ptp(ink.pressure[touching]) > 0:
        pressure = np.interp(time_ms, known_ms, ink.pressure[touching])
        pressure = (pressure - pressure[down].mean()) / (pressure[down].std() + 1e-6)
        rows[PRESSURE] = [
            np.arcsinh(pressure) * down,
            np.arcsinh(4 * _filter(pressure, _SLOPE)) * down,
            np.ones(len(down)),
        ]
    return rows.T


def _filter(values: np.ndarray, kernel: Floats) -> np.ndarray:
    padded = np.concatenate([values[[0, 0, 0]], values, values[[-1, -1, -1]]])
    return np.convolve(padded, kernel, "valid")
