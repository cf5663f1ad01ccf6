"""Runs the trained encoder."""

import os
from functools import cache
from pathlib import Path
from typing import Any

from models.arrays import Floats
from models.encoder.inputs import framed, time_functions
from models.experts.expert import Specimen

WEIGHTS = Path(__file__).parents[1] / "weights" / "encoder.onnx"


def embed(specimen: Specimen, weights: Path = WEIGHTS) -> Floats:
    """A (frames, dims) float32 array for ink at 100 Hz, to be warped under Euclidean distance.

    Only embed both sides of a comparison with pressure, or both without.
    """
    inputs = framed(time_functions(specimen))
    frames: Floats = session(weights).run(None, {"inputs": inputs})[0]
    return frames


@cache
def session(weights: Path) -> Any:
    # onnxruntime reads this as it loads; its own switch comes too late.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # The caller's own, so there is no pool to spin.
    return onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
