"""The experts on the pen's motion: frames warped onto a reference's, and whole measures."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from models.arrays import Arrays, Floats
from models.experts.expert import DistanceExpert, Evidence, references_in
from models.ink.specimen import Specimen
from models.motion.series import rate_of, smoothed
from models.motion.track import track_of
from models.motion.warping import costs_along


@dataclass(frozen=True)
class Alignment(DistanceExpert):
    """An expert that warps a sequence of frames onto each reference's.

    `frames` gives rows of about unit length. Costs are pooled over `pooling` frames each way.
    """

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


_DIRECTIONS = 16


@dataclass(frozen=True)
class WholeSignature(DistanceExpert):
    """The expert on a signature's duration, fluency and proportions.

    Size in millimetres is left out, since people sign to fit the pad in front of them.
    """

    name: str = "whole-signature"
    usual_spread: float = -2.5

    def describe(self, specimen: Specimen) -> Floats:
        track = track_of(specimen)
        # Touch-down and lift-off are left out, where the bridging of lifts would be measured.
        gliding = smoothed(track.down * 1.0, 2.0) > 0.95
        gliding = gliding if gliding.any() else track.down
        force = np.hypot(*rate_of(track.velocity, 1.0).T)[gliding].mean()
        travel = track.speed[gliding].mean()
        vx, vy = (axis[track.down] for axis in track.velocity.T)
        speed = track.speed[track.down] + 1e-6
        width, height = specimen.ink.deviation_mm + 0.1
        length = speed.sum() / np.hypot(width, height)
        ratios = [
            force / (travel + 1e-6) + 1e-3,  # briskness, which `compare` expects first
            len(track.down),  # duration
            len(speed),  # time on the pad
            np.sqrt(len(specimen.ink.strokes) + 2),
            width / height,
            length,
            length / len(speed),
            (np.abs(vx).sum() + 1) / (np.abs(vy).sum() + 1),
        ]
        turns = np.arctan2(vy, vx) / (2 * np.pi) % 1
        lengths = np.bincount((turns * 64).astype(int) % 64, speed, 64) / speed.sum()
        directions = smoothed(np.tile(lengths, 3), 2.0)[64:128].reshape(_DIRECTIONS, -1).sum(axis=1)
        return np.append(np.log(ratios), 3 * np.sqrt(directions)).astype(np.float32)

    def compare(self, template: Arrays, probe: Floats) -> Evidence:
        """Forgers are more sluggish than the signer far more often than they are brisker."""
        evidence = super().compare(template, probe)
        usual = fmean(reference[0] for reference in references_in(template))
        return Evidence(evidence.score, {**evidence.measures, "briskness": float(probe[0] - usual)})

    def log_costs(self, probe: Floats, references: Sequence[Floats]) -> Floats:
        squares = np.square(probe - np.array(references)).sum(axis=1, keepdims=True)
        costs: Floats = np.log(np.sqrt(squares / len(probe)) + 0.01)
        return costs
