"""Experts that warp a sequence of frames onto each reference's and read the cost on the path."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from models.arrays import Floats
from models.experts.expert import Specimen
from models.experts.matcher import Matcher
from models.motion.series import smoothed
from models.motion.warping import costs_along


@dataclass(frozen=True)
class Alignment(Matcher):
    """`frames` gives rows of about unit length. Costs are pooled over `pooling` frames each way."""

    name: str
    frames: Callable[[Specimen], Floats]
    stretch_cost: float
    pooling: float
    usual_spread: float

    def describe(self, specimen: Specimen) -> Floats:
        return np.ascontiguousarray(self.frames(specimen), dtype=np.float32)

    def log_costs(self, probe: Floats, references: Sequence[Floats]) -> Floats:
        costs = np.array([costs_along(probe, each, self.stretch_cost) for each in references])
        # The floor keeps a resting pen, which matches any other exactly, from proving anything.
        logs: Floats = np.log(smoothed(costs.T, self.pooling).T + 0.03)
        return logs
