"""Experts that look for each small patch of the probe near the same place in each reference."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from models.arrays import Floats
from models.encoder.runtime import session
from models.experts.expert import Specimen
from models.experts.matcher import Matcher
from models.image.patches import log_costs, patches_view

ENCODER_WEIGHTS = Path(__file__).parents[1] / "scans" / "weights" / "image-encoder.onnx"


@dataclass(frozen=True)
class LocalPatches(Matcher):
    """Compares the patches as they are or, with `encoded`, as the image encoder sees them."""

    name: str
    usual_spread: float
    encoded: bool = False

    def describe(self, specimen: Specimen) -> Floats:
        patches = specimen.view(patches_view)
        if not self.encoded:
            return patches.rows()
        return patches.rows(session(ENCODER_WEIGHTS).run(None, {"inputs": patches.maps})[0])

    def log_costs(self, probe: Floats, references: Sequence[Floats]) -> Floats:
        return np.array([log_costs(probe, reference) for reference in references])
