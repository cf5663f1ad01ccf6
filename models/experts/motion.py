"""The experts on the pen's motion: frames warped onto a reference's, and whole measures."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from models.arrays import Arrays, Floats
from models.experts.expert import DistanceExpert, Evidence, references_in
from models.ink.specimen import Specimen
from models.motion.series import smoothed
from models.motion.track import track_of
from models.motion.warping import costs_along

# The pen's way through the air is a guess, and changes whenever two strokes are joined.
_WEIGHT_IN_AIR = 0.3


@dataclass(frozen=True)
class Alignment(DistanceExpert):
    """`frames` gives rows of about unit length. Costs are pooled over `pooling` frames each way.

    A description is those rows, with each one's weight in a last column.
    """

    name: str
    frames: Callable[[Specimen], Floats]
    stretch_cost: float
    pooling: float
    usual_spread: float

    def describe(self, specimen: Specimen) -> Floats:
        frames = self.frames(specimen)
        weights: Floats = np.ones(len(frames))
        if specimen.ink.time_ms is not None:
            on_pad = smoothed(track_of(specimen).down * 1.0, 1.0) ** 2
            weights = on_pad[:: round(len(on_pad) / len(frames))]
            weights = _WEIGHT_IN_AIR + (1 - _WEIGHT_IN_AIR) * weights
        return np.column_stack([frames, weights / weights.mean()]).astype(np.float32)

    def log_costs(self, probe: Floats, references: Sequence[Floats]) -> Floats:
        """The reference's side counts as much as the probe's, so that a part left out shows."""
        frames, weights = np.ascontiguousarray(probe[:, :-1]), probe[:, -1]
        ours, theirs = [], []
        for each in references:
            own, other = costs_along(frames, np.ascontiguousarray(each[:, :-1]), self.stretch_cost)
            ours.append(own)
            theirs.append(self.pooled_logs(other) @ each[:, -1] / len(each))
        logs = self.pooled_logs(np.array(ours).T).T
        shifts = (theirs - logs @ weights / len(weights)) / 2
        costs: Floats = (logs + shifts[:, None]) * weights
        return costs

    def pooled_logs(self, costs: Floats) -> Floats:
        # The floor keeps a resting pen, which matches any other exactly, from proving anything.
        logs: Floats = np.log(smoothed(costs, self.pooling) + 0.03)
        return logs


class EncodedAlignment(Alignment):
    """An alignment that also tells the fusion the `intricacy` of the signer's motion.

    That is how much the enrolment's frames change from one to the next. Plain, sweeping motion is
    matched closely by signer and forger alike, and intricate motion by neither.
    """

    def build(self, enrolled: Sequence[Floats], learned: Sequence[Floats]) -> Arrays:
        changes = (np.linalg.norm(np.diff(each[:, :-1], axis=0), axis=1) for each in enrolled)
        intricacy = np.mean([self.pooled_logs(each).mean() for each in changes])
        return {**super().build(enrolled, learned), "intricacy": np.array(intricacy)}

    def compare(self, template: Arrays, probe: Floats) -> Evidence:
        score = super().compare(template, probe).score
        return Evidence(score, {"intricacy": float(template["intricacy"])})


# Logs of a probe's measure over the references'. Being brisker than the first earns no more.
_BRISK_ENOUGH, _TOO_BRISK, _TOO_EVEN = 0.1, 0.2, -0.25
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
        jerk = np.hypot(*track.jerk.T)[gliding].mean()
        travel = track.speed[gliding].mean()
        vx, vy = (axis[track.down] for axis in track.velocity.T)
        speed = track.speed[track.down] + 1e-6
        width, height = specimen.ink.deviation_mm + 0.1
        length = speed.sum() / np.hypot(width, height)
        slow, fast = np.sort(speed)[[len(speed) // 5, len(speed) * 4 // 5]]
        ratios = [
            jerk / (travel + 1e-6) + 1e-3,  # briskness, which `compare` expects first
            (fast - slow) / (fast + slow) + 0.05,  # and then the swing of the speed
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
        """Most forgers are sluggish, one who hurries overdoes it, and a tracing is too even."""
        briskness, swing = (probe - np.mean(references_in(template), axis=0))[:2].tolist()
        measures = {
            "briskness": min(briskness, _BRISK_ENOUGH),
            "calm": min(_TOO_BRISK - briskness, 0.0),
            "swing": min(swing - _TOO_EVEN, 0.0),
        }
        return Evidence(super().compare(template, probe).score, measures)

    def log_costs(self, probe: Floats, references: Sequence[Floats]) -> Floats:
        squares = np.square(probe - np.array(references)).sum(axis=1, keepdims=True)
        costs: Floats = np.log(np.sqrt(squares / len(probe)) + 0.01)
        return costs
