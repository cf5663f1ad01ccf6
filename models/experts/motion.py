"""The experts on the pen's motion: frames warped onto a reference's, and whole measures."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from models.arrays import Arrays, Floats, lengths_of, mean_of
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
        rows = np.ones((len(frames), frames.shape[1] + 1), np.float32)
        rows[:, :-1] = frames
        if specimen.ink.time_ms is not None:
            on_pad = track_of(specimen).on_pad
            weights = on_pad[:: round(len(on_pad) / len(frames))]
            weights = _WEIGHT_IN_AIR + (1 - _WEIGHT_IN_AIR) * weights
            rows[:, -1] = weights / mean_of(weights)
        return rows

    def log_costs(self, probe: Floats, references: Sequence[Floats]) -> Floats:
        """The reference's side counts as much as the probe's, so that a part left out shows."""
        weights = probe[:, -1]
        logs, others = (
            self.pooled_logs(side).T.astype(np.float32, order="C")
            for side in costs_along(probe[:, :-1], references, self.stretch_cost)
        )
        theirs = [
            other[: len(each)] @ each[:, -1] / len(each)
            for other, each in zip(others, references, strict=True)
        ]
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
        gliding = smoothed(track.down, 2.0) > 0.95
        gliding = gliding if gliding.any() else track.down
        jerk = mean_of(lengths_of(track.jerk)[gliding])
        travel = mean_of(track.speed[gliding])
        vx, vy = track.velocity.compress(track.down, axis=0).T
        speed = track.speed[track.down] + 1e-6
        width, height = specimen.ink.deviation_mm + 0.1
        length = speed.sum() / math.hypot(width, height)
        slow, fast = np.sort(speed)[[len(speed) // 5, len(speed) * 4 // 5]]
        ratios = [
            jerk / (travel + 1e-6) + 1e-3,  # briskness, which `compare` expects first
            (fast - slow) / (fast + slow) + 0.05,  # and then the swing of the speed
            len(track.down),  # duration
            len(speed),  # time on the pad
            math.sqrt(len(specimen.ink.strokes) + 2),
            width / height,
            length,
            length / len(speed),
            (np.abs(vx).sum() + 1) / (np.abs(vy).sum() + 1),
        ]
        turns = np.arctan2(vy, vx) / (2 * np.pi) % 1
        lengths = np.bincount((turns * 64).astype(int) % 64, speed, 64) / speed.sum()
        around = smoothed(np.concatenate([lengths] * 3), 2.0)[64:128]
        directions = around.reshape(_DIRECTIONS, -1).sum(axis=1)
        return np.concatenate([np.log(ratios), 3 * np.sqrt(directions)], dtype=np.float32)

    def compare(self, template: Arrays, probe: Floats) -> Evidence:
        """Most forgers are sluggish, one who hurries overdoes it, and a tracing is too even."""
        briskness, swing = (probe - mean_of(np.array(references_in(template))))[:2].tolist()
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
