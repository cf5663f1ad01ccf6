"""The encoder's network, and its export to ONNX. Needs PyTorch."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from models.arrays import Floats, Ints
from models.encoder.inputs import NAMES, SAMPLES_PER_FRAME

INPUTS = SAMPLES_PER_FRAME * len(NAMES)
WIDTH = 64
DILATIONS = (1, 2)
DIMS = 32


class Network(nn.Module):  # type: ignore[misc]
    """Residual convolutions of three taps. A frame's vector has a mean square length of 1."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Linear(3 * INPUTS, WIDTH)
        self.blocks = nn.ModuleList(nn.Linear(3 * WIDTH, WIDTH) for _ in DILATIONS)
        self.head = nn.Linear(WIDTH, DIMS, bias=False)

    def forward(self, inputs: Tensor, owner: Tensor | None = None) -> Tensor:
        """Takes one signature's frames or, with `owner`, several as laid out by `end_to_end`."""
        present = 1 if owner is None else (owner > 0)[:, None].float()
        hidden = functional.silu(self.stem(_taps(inputs, 1))) * present
        for block, dilation in zip(self.blocks, DILATIONS, strict=True):
            hidden = hidden + functional.silu(block(_taps(hidden, dilation))) * present
        frames = self.head(hidden)
        frames = frames - _mean(frames, owner)
        return frames / (DIMS * (_mean(frames * frames, owner) + 1e-5)).sqrt()


def end_to_end(signatures: Sequence[Floats]) -> tuple[Tensor, Tensor, Ints]:
    """One long run of frames, with silence between signatures: no time is spent on padding.

    Returns it with each frame's signature (from 1; 0 is silence) and each signature's first frame.
    """
    spans = np.array([len(frames) + max(DILATIONS) for frames in signatures])
    starts = np.cumsum(spans) - spans
    inputs = np.zeros((spans.sum(), INPUTS), np.float32)
    owner = np.zeros(spans.sum(), np.int64)
    for number, (start, frames) in enumerate(zip(starts, signatures, strict=True), 1):
        inputs[start : start + len(frames)] = frames
        owner[start : start + len(frames)] = number
    return torch.from_numpy(inputs), torch.from_numpy(owner), starts


def export(network: Network, path: Path) -> None:
    # The newer exporter needs another package, and writes source paths into the file.
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network,
            (torch.zeros(50, INPUTS),),
            path,
            input_names=["inputs"],
            output_names=["frames"],
            dynamic_axes={"inputs": {0: "time"}, "frames": {0: "time"}},
            opset_version=17,
            dynamo=False,
        )


def _taps(frames: Tensor, dilation: int) -> Tensor:
    padded = functional.pad(frames, (0, 0, dilation, dilation))
    return torch.cat([padded[: -2 * dilation], frames, padded[2 * dilation :]], dim=1)


def _mean(frames: Tensor, owner: Tensor | None) -> Tensor:
    """For each frame, the mean over its signature."""
    if owner is None:
        return frames.mean(dim=0)
    counts = torch.bincount(owner)
    sums = torch.zeros(len(counts), DIMS).index_add(0, owner, frames)
    return (sums / counts[:, None]).index_select(0, owner)
