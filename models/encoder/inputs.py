"""The time functions that the encoder reads, free of place, size and the pad's pressure curve."""

import numpy as np

from models.arrays import Floats
from models.experts.expert import Specimen
from models.motion.series import rate_of, smoothed, standardised
from models.motion.track import grip_of, track_of

NAMES = (
    "x", "y", "vx", "vy", "ax", "ay", "jx", "jy", "speed", "push", "swerve", "swerve_change",
    "cos", "sin", "turning", "down", "grip", "grip_change", "has_pressure",
)  # fmt: skip
SAMPLES_PER_FRAME = 2
PRESSURE = slice(NAMES.index("grip"), None)


def time_functions(specimen: Specimen) -> Floats:
    """One float32 row of NAMES every 10 ms. Without pressure, the PRESSURE columns are 0."""
    track, grip = track_of(specimen), grip_of(specimen)
    (ax, ay), (cos, sin) = track.acceleration.T, track.heading.T
    motion = [track.xy_mm, track.velocity, track.acceleration, track.jerk, track.speed]
    motion += [ax * cos + ay * sin, track.swerve, rate_of(track.swerve, 1.0)]
    turning = np.arcsinh(5 * track.swerve / (track.speed + 0.2 * track.usual_speed))

    columns = [np.arcsinh(standardised(np.column_stack(motion)), dtype=np.float32)]
    columns += [1.4 * track.heading, turning, 2.0 * track.down - 1]
    if grip is None or grip.min() == grip.max():
        columns.append(np.zeros((len(turning), len(NAMES[PRESSURE]))))
    else:
        change = rate_of(grip, 1.2)
        columns += [3 * smoothed(grip - 0.5, 1.0)]
        columns += [1.6 * np.tanh(change / (1.5 * np.abs(change).mean() + 1e-9))]
        columns += [np.ones(len(turning))]
    return np.column_stack(columns).astype(np.float32)


def framed(rows: Floats) -> Floats:
    """Neighbouring rows side by side, one frame every 20 ms. An odd last row is repeated."""
    whole = np.concatenate([rows, rows[len(rows) - len(rows) % SAMPLES_PER_FRAME :]])
    return whole.reshape(-1, SAMPLES_PER_FRAME * len(NAMES))
