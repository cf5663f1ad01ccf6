"""Aligns the time functions of a probe with each reference's."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from models.arrays import Arrays, Floats
from models.experts.expert import Evidence, Specimen
from models.motion.warping import warping_path


def _distance(a: Floats, b: Floats) -> float:
    pairs = warping_path(a, b, 0.5)
    return float(np.linalg.norm(a[pairs[:, 0]] - b[pairs[:, 1]], axis=1).mean() + 1e-3)


@dataclass(frozen=True)
class AlignmentExpert:
    name: str = "alignment"

    def describe(self, specimen: Specimen) -> Floats:
        xy = specimen.ink.xy_mm[specimen.ink.down][::2]
        velocity = np.gradient(xy, axis=0)
        frames = np.column_stack([xy, velocity, np.hypot(*velocity.T)])
        return (frames - frames.mean(axis=0)) / (frames.std(axis=0) + 1e-9)

    def build(self, enrolled: Sequence[Floats], learned: Sequence[Floats]) -> Arrays:
        references = [*enrolled, *learned]
        spread = [_distance(a, b) for a in references for b in references if a is not b]
        return {
            "frames": np.concatenate(references),
            "ends": np.cumsum([len(frames) for frames in references]),
            "spread": np.array(np.mean(spread or [0.7])),
        }

    def compare(self, template: Arrays, probe: Floats) -> Evidence:
        references = np.split(template["frames"], template["ends"][:-1])
        distance = np.mean([_distance(probe, reference) for reference in references])
        return Evidence(float(-np.log(distance / template["spread"])))
