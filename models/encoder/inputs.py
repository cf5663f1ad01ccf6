"""The time functions that the encoder reads, free of place, size and the pad's pressure curve."""

import numpy as np

from models.arrays import Floats
from models.ink.ink import Ink
from models.motion.track import rate_of, smoothed, standardised, track_of

NAMES = (
    "x", "y", "vx", "vy", "ax", "ay", "jx", "jy", "speed", "push", "swerve", "swerve_change",
    "cos", "sin", "turning", "down", "grip", "grip_change", "has_pressure",
)  # fmt: skip
SAMPLES_PER_FRAME = 2
PRESSURE = slice(NAMES.index("grip"), None)


def time_functions(ink: Ink) -> Floats:
    """One float32 row of NAMES every 10 ms. Without pressure, the PRESSURE columns are 0."""
    if ink.time_ms is None:
        raise ValueError("the encoder needs ink with timing")
    track = track_of(ink)
    velocity = rate_of(track.xy_mm, 1.0)
    speed = np.hypot(*velocity.T)
    usual_speed = speed[track.down].mean() + 1e-6
    # The direction fades out as the pen stops, where it would be only the pad's noise.
    cos, sin = velocity.T / (speed + 0.1 * usual_speed)
    acceleration = rate_of(velocity, 0.8)
    ax, ay = acceleration.T
    push, swerve = ax * cos + ay * sin, ay * cos - ax * sin
    motion = [track.xy_mm, velocity, acceleration, rate_of(acceleration, 1.2)]
    motion += [speed, push, swerve, rate_of(swerve, 1.0)]

    columns = [np.arcsinh(standardised(np.column_stack(motion))), 1.4 * cos, 1.4 * sin]
    columns += [np.arcsinh(5 * swerve / (speed + 0.2 * usual_speed)), 2.0 * track.down - 1]
    if track.grip is None or np.ptp(track.grip) == 0:
        columns.append(np.zeros((len(speed), len(NAMES[PRESSURE]))))
    else:
        change = rate_of(track.grip, 1.2)
        columns += [3 * smoothed(track.grip - 0.5, 1.0)]
        columns += [1.6 * np.tanh(change / (1.5 * np.abs(change).mean() + 1e-9))]
        columns += [np.ones(len(speed))]
    return np.column_stack(columns).astype(np.float32)


def framed(rows: Floats) -> Floats:
    """Neighbouring rows side by side, one frame every 20 ms. An odd last row is repeated."""
    whole = np.concatenate([rows, rows[len(rows) - len(rows) % SAMPLES_PER_FRAME :]])
    return whole.reshape(-1, SAMPLES_PER_FRAME * len(NAMES))
