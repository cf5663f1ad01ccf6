"""The motion encoder's network, the loss that trains it, and its export to ONNX. Needs PyTorch."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from models.arrays import Floats, Ints
from models.motion.encoder import NAMES, SAMPLES_PER_FRAME
from models.motion.warping import warping_path

INPUTS = SAMPLES_PER_FRAME * len(NAMES)
WIDTH = 64
DILATIONS = (1, 2)
DIMS = 32


class Network(nn.Module):  # type: ignore[misc]
    """The motion encoder, for training.

    Residual convolutions of three taps. A frame's vector has a mean square length of 1.
    """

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


# Each writer's signatures in a batch, in this order.
REFERENCES, GENUINE, FORGED = 3, 3, 4

# A sharp loss ignores easy forgeries. A soft one learns little but tempo, which real writers vary.
SHARPNESS = 40
# Left alone, the network keeps only the few cues that best tell synthetic forgers apart.
REDUNDANCY_WEIGHT = 0.4


def loss(network: Network, writers: Sequence[Sequence[Floats]]) -> Tensor:
    signatures = [frames for writer in writers for frames in writer]
    inputs, owner, starts = end_to_end(signatures)
    frames = network(inputs, owner)

    # Each reference meets the next reference, and then every probe.
    size = REFERENCES + GENUINE + FORGED
    pairs = [
        (first + reference, first + other)
        for first in range(0, len(signatures), size)
        for reference in range(REFERENCES)
        for other in ((reference + 1) % REFERENCES, *range(REFERENCES, size))
    ]
    lengths = np.array([len(signature) for signature in signatures])
    distances = _distances(frames, starts, lengths, np.array(pairs))
    distances = distances.view(len(writers), REFERENCES, -1)
    spread, probes = distances[..., :1].mean(dim=1), distances[..., 1:]
    scores = ((probes.mean(dim=1) + probes.amin(dim=1)) / spread.sqrt()).log()
    margins = scores[:, :GENUINE].reshape(-1, 1) - scores[:, GENUINE:].reshape(1, -1)

    written = frames * (owner > 0)[:, None]
    correlation = written.T @ written * DIMS / lengths.sum()
    redundancy = correlation.square().sum() / DIMS - 1
    return functional.softplus(SHARPNESS * margins).mean() + REDUNDANCY_WEIGHT * redundancy


def _distances(frames: Tensor, starts: Ints, lengths: Ints, pairs: Ints) -> Tensor:
    """Warping distances. The paths are found outside PyTorch; gradients flow along them only."""
    values = frames.detach().numpy()
    each = [values[start : start + length] for start, length in zip(starts, lengths, strict=True)]
    paths = [warping_path(each[a], each[b]) + starts[[a, b]] for a, b in pairs]
    ours, theirs = torch.from_numpy(np.concatenate(paths).T.copy())
    costs = (frames.index_select(0, ours) - frames.index_select(0, theirs)).norm(dim=1)
    pair = torch.from_numpy(np.repeat(np.arange(len(paths)), [len(path) for path in paths]))
    totals = torch.zeros(len(paths)).index_add(0, pair, costs)
    return totals / torch.from_numpy(lengths[pairs].sum(axis=1))
