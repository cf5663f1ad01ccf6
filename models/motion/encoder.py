"""The motion encoder: a small network that reads the pen's motion as a run of vectors.

Its inputs are free of place, size and the pad's pressure curve.
"""

import os
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from models.arrays import Floats
from models.ink.specimen import Specimen
from models.motion.series import rate_of, smoothed, standardised
from models.motion.track import grip_of, track_of

NAMES = (
    "x", "y", "vx", "vy", "ax", "ay", "jx", "jy", "speed", "push", "swerve", "swerve_change",
    "cos", "sin", "turning", "down", "grip", "grip_change", "has_pressure",
)  # fmt: skip
SAMPLES_PER_FRAME = 2
PRESSURE = slice(NAMES.index("grip"), None)


def encoder_inputs(specimen: Specimen) -> Floats:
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


WEIGHTS = Path(__file__).parents[1] / "weights" / "encoder.onnx"


def embed(specimen: Specimen, weights: Path = WEIGHTS) -> Floats:
    """A (frames, dims) float32 array for ink at 100 Hz, to be warped under Euclidean distance.

    Only embed both sides of a comparison with pressure, or both without.
    """
    inputs = framed(encoder_inputs(specimen))
    frames: Floats = onnx_session(weights).run(None, {"inputs": inputs})[0]
    return frames


@cache
def onnx_session(weights: Path) -> Any:
    # onnxruntime reads this as it loads; its own switch comes too late.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # The caller's own, so there is no pool to spin.
    return onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
