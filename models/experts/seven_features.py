"""The second paper's expert: distance to the signer's nearest reference, in the genetic basis."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from models.arrays import Arrays, Floats
from models.experts.expert import Evidence, Specimen
from models.papers.basis import Basis
from models.papers.seven_features import features_of
from models.papers.shipped_basis import shipped_basis

# A typical signer has unit variance along each axis, and counts as this many references.
PRIOR_REFERENCES = 2
# Distances well under a typical signer's spread are all the same evidence.
MIN_DISTANCE = 0.1


@dataclass(frozen=True)
class SevenFeatures:
    basis: Basis = field(default_factory=shipped_basis)

    @property
    def name(self) -> str:
        return "seven-features"

    def describe(self, specimen: Specimen) -> Floats:
        return self.basis.project(features_of(specimen.ink))

    def build(self, enrolled: Sequence[Floats], learned: Sequence[Floats]) -> Arrays:
        points = np.array([*enrolled, *learned])
        squares = len(points) * points.var(axis=0).mean()
        variance = (squares + PRIOR_REFERENCES) / (len(points) - 1 + PRIOR_REFERENCES)
        return {"points": points, "spread": np.sqrt(np.array(variance))}

    def compare(self, template: Arrays, probe: Floats) -> Evidence:
        distances = np.sqrt(((template["points"] - probe) ** 2).mean(axis=1))
        # A few references say little of a signer's spread, so only its square root is trusted.
        return Evidence(math.log(template["spread"]) / 2 - math.log(distances.min() + MIN_DISTANCE))
