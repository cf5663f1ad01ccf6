"""Tell a copy from a new signature, whether it comes from a pad or on paper.

A picture has no pace to go by, so with paper on either side the lines themselves are laid over
each other. No hand repeats them as closely as a second scan, a photocopy or a print does.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from models.arrays import Floats
from models.ink.ink import Ink
from models.verification.replay import THIN, fingerprint, is_replay

# A copy's lines lie within this share of the signature's radius, on average.
MAX_GAP = 0.008

_POINTS = 2_400
_STRIDE = 16
_ROUNDS = 10
_HOPELESS = 0.05


class Imprint:
    """What is compared of one signature. It is as private as the ink."""

    def __init__(self, ink: Ink) -> None:
        self.ink = ink
        self.path = fingerprint(ink)

    @cached_property
    def points(self) -> Floats:
        """Evenly spread on the lines, centred, of radius one, with the long axis level."""
        xy = self.ink.written_mm @ [1, 1j]
        steps = np.abs(np.diff(xy)) * (np.diff(self.ink.stroke[self.ink.down]) == 0)
        along = np.append(0, np.cumsum(steps))
        points = np.interp((np.arange(_POINTS) + 0.5) / _POINTS * along[-1], along, xy)
        points = (points - points.mean()) / (points.std() + 1e-9)
        points *= np.exp(-0.5j * np.angle(np.square(points).mean()))
        return np.column_stack([points.real, points.imag])

    @cached_property
    def tree(self) -> Any:
        from scipy.spatial import KDTree  # only paper needs it

        return KDTree(self.points)


def is_copy(probe: Imprint, earlier: Sequence[Imprint]) -> bool:
    on_paper = [each for each in earlier if probe.ink.scanned or each.ink.scanned]
    paths = [each.path for each in earlier if each not in on_paper]
    return bool(paths and is_replay(probe.path, paths)) or any(
        gap(probe, each) < MAX_GAP for each in on_paper
    )


def gap(probe: Imprint, earlier: Imprint) -> float:
    """The mean distance between the lines, both ways, once the probe is stretched to fit."""
    ours = np.column_stack([probe.points[::_STRIDE], np.ones(_POINTS // _STRIDE)])
    fitting = np.linalg.pinv(ours)
    # The long axis can be level either way up.
    placings = [np.eye(3, 2) * sign for sign in (1, -1)]
    placing = min(placings, key=lambda each: earlier.tree.query(ours @ each)[0].mean())
    for _ in range(_ROUNDS):
        distances, nearest = earlier.tree.query(ours @ placing)
        if distances.mean() > _HOPELESS:
            return float(distances.mean())
        placing = fitting @ earlier.points[nearest]
    theirs = (earlier.points[::_STRIDE] - placing[2]) @ np.linalg.pinv(placing[:2])
    both_ways = max(distances.mean(), probe.tree.query(theirs)[0].mean())
    # Dashes are all much alike, so thin marks must agree more closely.
    return float(both_ways / np.clip(probe.points[:, 1].std() / THIN, 0.05, 1))
