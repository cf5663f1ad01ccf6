"""Measures of the signature as a whole: how long, how fluent, how proportioned."""

from dataclasses import dataclass

import numpy as np

from models.arrays import Floats
from models.experts.expert import Specimen
from models.experts.matcher import Matcher
from models.motion.frames import track_view
from models.motion.track import rate_of, smoothed

_DIRECTIONS = 16


@dataclass(frozen=True)
class WholeSignature(Matcher):
    """Size in millimetres is left out, since people sign to fit the pad in front of them."""

    name: str = "whole-signature"
    usual_spread: float = -2.5

    def describe(self, specimen: Specimen) -> Floats:
        track = specimen.view(track_view)
        velocity = rate_of(track.xy_mm, 1.0)
        acceleration = rate_of(velocity, 1.0)[track.down]
        velocity = velocity[track.down]
        speed = np.hypot(*velocity.T) + 1e-6
        width, height = track.xy_mm[track.down].std(axis=0) + 0.1
        ratios = [
            len(track.down),  # duration
            len(speed),  # time on the pad
            np.sqrt(len(specimen.ink.strokes) + 2),
            width / height,
            speed.sum() / np.hypot(width, height),  # length of line
            speed.mean() / np.hypot(width, height),
            np.hypot(*acceleration.T).mean() / speed.mean() + 1e-3,  # briskness
            (np.abs(velocity[:, 0]).sum() + 1) / (np.abs(velocity[:, 1]).sum() + 1),
        ]
        turns = np.arctan2(velocity[:, 1], velocity[:, 0]) / (2 * np.pi) % 1
        lengths = np.bincount((turns * 64).astype(int) % 64, speed, 64) / speed.sum()
        directions = smoothed(np.tile(lengths, 3), 2.0)[64:128].reshape(_DIRECTIONS, -1).sum(axis=1)
        return np.append(np.log(ratios), 3 * np.sqrt(directions)).astype(np.float32)

    def log_costs(self, probe: Floats, reference: Floats) -> Floats:
        return np.log(np.sqrt(np.square(probe - reference).mean(keepdims=True)) + 0.01)
