"""The experts for scans, which see only centre lines: local patches and the contour hinge."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from models.arrays import Arrays, Floats
from models.experts.expert import DistanceExpert, Evidence
from models.image.patches import log_costs, patches_view
from models.image.render import drawn
from models.ink.ink import radius_mm
from models.ink.specimen import Specimen
from models.motion.encoder import onnx_session

ENCODER_WEIGHTS = Path(__file__).parents[1] / "scans" / "weights" / "image-encoder.onnx"


class _PaperExpert(DistanceExpert):
    """An expert on scans. It leaves to the fusion how far to believe the references' spread."""

    def compare(self, template: Arrays, probe: Floats) -> Evidence:
        distance = self.distance(template, probe)
        return Evidence(float(template["spread"]) - distance, {"nearness": -distance})


@dataclass(frozen=True)
class LocalPatches(_PaperExpert):
    """Looks for each small patch of the probe near the same place in each reference.

    It compares the patches as they are or, with `encoded`, as the image encoder sees them.
    """

    name: str
    usual_spread: float
    encoded: bool = False

    def describe(self, specimen: Specimen) -> Floats:
        patches = specimen.view(patches_view)
        if not self.encoded:
            return patches.rows()
        return patches.rows(onnx_session(ENCODER_WEIGHTS).run(None, {"inputs": patches.maps})[0])

    def log_costs(self, probe: Floats, references: Sequence[Floats]) -> Floats:
        return np.array([log_costs(probe, reference) for reference in references])


_RADIUS_PX = 85
_MOST_PX = 1_000
_LEGS_PX = (3, 6, 12)
_BINS = 48


@dataclass(frozen=True)
class ContourHinge(_PaperExpert):
    """The texture of a hand: how often the outline bends from each direction into each other.

    This is Bulacu and Schomaker's contour hinge. It ignores where anything lies, so it still speaks
    when a signer has spaced their letters differently.
    """

    name: str = "contour-hinge"
    usual_spread: float = -2.85

    def describe(self, specimen: Specimen) -> Floats:
        ink = specimen.ink
        px_per_mm = min(_RADIUS_PX / radius_mm(ink), _MOST_PX / float(np.ptp(ink.xy_mm)))
        found, _ = cv2.findContours(drawn(ink, px_per_mm), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
        points = np.concatenate(found).reshape(-1, 2) @ [1, 1j]
        sizes = np.array([len(outline) for outline in found])
        first, size = np.repeat(np.cumsum(sizes) - sizes, sizes), np.repeat(sizes, sizes)
        rows = []
        for leg in _LEGS_PX:
            ends = first + (np.arange(len(points)) - first + [[leg], [-leg]]) % size
            turns = np.angle(points[ends] - points) / (2 * np.pi)
            ahead, behind = np.rint(turns * _BINS).astype(int) % _BINS
            counts = np.bincount(ahead * _BINS + behind, minlength=_BINS**2).astype(np.float32)
            around = np.pad(counts.reshape(_BINS, _BINS), 4, "wrap")
            smooth = cv2.GaussianBlur(around, (0, 0), 1.1)[4:-4:2, 4:-4:2]
            rows.append(np.sqrt(smooth / smooth.sum()).ravel())
        return np.array(rows, np.float32)

    def log_costs(self, probe: Floats, references: Sequence[Floats]) -> Floats:
        costs: Floats = np.log(np.square(probe - np.array(references)).sum(axis=2) + 1e-3)
        return costs
