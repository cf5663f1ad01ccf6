"""Measures of the signature as a whole: how long, how fluent, how proportioned."""

from dataclasses import dataclass

import numpy as np

from models.arrays import Arrays, Floats
from models.experts.expert import Evidence, Specimen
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
        # Touch-down and lift-off are left out, where the bridging of lifts would be measured.
        gliding = smoothed(track.down * 1.0, 2.0) > 0.95
        gliding = gliding if gliding.any() else track.down
        force, travel = (
            np.hypot(*each[gliding].T).mean() for each in (rate_of(velocity, 1.0), velocity)
        )
        velocity = velocity[track.down]
        speed = np.hypot(*velocity.T) + 1e-6
        width, height = track.xy_mm[track.down].std(axis=0) + 0.1
        ratios = [
            force / (travel + 1e-6) + 1e-3,  # briskness, which `compare` expects first
            len(track.down),  # duration
            len(speed),  # time on the pad
            np.sqrt(len(specimen.ink.strokes) + 2),
            width / height,
            speed.sum() / np.hypot(width, height),  # length of line
            speed.mean() / np.hypot(width, height),
            (np.abs(velocity[:, 0]).sum() + 1) / (np.abs(velocity[:, 1]).sum() + 1),
        ]
        turns = np.arctan2(velocity[:, 1], velocity[:, 0]) / (2 * np.pi) % 1
        lengths = np.bincount((turns * 64).astype(int) % 64, speed, 64) / speed.sum()
        directions = smoothed(np.tile(lengths, 3), 2.0)[64:128].reshape(_DIRECTIONS, -1).sum(axis=1)
        return np.append(np.log(ratios), 3 * np.sqrt(directions)).astype(np.float32)

    def compare(self, template: Arrays, probe: Floats) -> Evidence:
        """Forgers are more sluggish than the signer far more often than they are brisker."""
        evidence = super().compare(template, probe)
        usual = template["rows"][:: len(probe)].mean(dtype=float)
        return Evidence(evidence.score, {**evidence.measures, "briskness": float(probe[0] - usual)})

    def log_costs(self, probe: Floats, reference: Floats) -> Floats:
        return np.array([np.log(np.sqrt(np.square(probe - reference).mean()) + 0.01)])
