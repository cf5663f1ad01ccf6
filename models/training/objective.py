"""What training minimises: errors at one threshold for all writers. Needs PyTorch."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from models.arrays import Floats, Ints
from models.motion.warping import warping_path
from models.training.network import DIMS, Network, end_to_end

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
