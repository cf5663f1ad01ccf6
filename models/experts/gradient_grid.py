"""The image expert: which way the ink runs in each region of the 512 x 256 image."""

from dataclasses import dataclass

import cv2
import numpy as np

from models.arrays import Floats, Pixels
from models.experts.expert import Specimen
from models.experts.matcher import Matcher
from models.image.views import image_of

_SIZE = (112, 56)
_CELLS = (14, 7)
_DIRECTIONS = 8
# The frame spans this many standard deviations of the ink, so a long tail cannot shift the rest.
_SPAN = 4.4


@dataclass(frozen=True)
class GradientGrid(Matcher):
    name: str = "gradient-grid"
    usual_spread: float = -0.85

    def describe(self, specimen: Specimen) -> Floats:
        picture = _centred(specimen.view(image_of).pixels)
        across, down = (cv2.Sobel(picture, -1, *axis) for axis in ((1, 0), (0, 1)))
        strength, angle = cv2.cartToPolar(across, down)
        position = angle * (_DIRECTIONS / np.pi)
        lower = position.astype(np.intp)
        upper_share = strength * (position - lower)
        planes = np.zeros((strength.size, _DIRECTIONS), np.float32)
        pixels = np.arange(strength.size)
        planes[pixels, lower.ravel() % _DIRECTIONS] = (strength - upper_share).ravel()
        planes[pixels, (lower.ravel() + 1) % _DIRECTIONS] = upper_share.ravel()
        columns, rows = (_pooling(*axis) for axis in zip(_SIZE, _CELLS, strict=True))
        cells = columns @ (rows @ planes.reshape(_SIZE[1], -1)).reshape(_CELLS[1], _SIZE[0], -1)
        grid: Floats = np.sqrt(cells / (cells.sum() + 1e-9))
        # A part is an upright strip, about a letter wide.
        return grid.transpose(1, 0, 2).reshape(_CELLS[0] // 2, -1).astype(np.float32)

    def log_costs(self, probe: Floats, reference: Floats) -> Floats:
        squares = np.square(probe - reference).sum(axis=1) * len(probe)
        costs: Floats = np.log(squares + squares.mean() + 1e-3) / 2
        return costs


def _centred(pixels: Pixels) -> Floats:
    small = cv2.pyrDown(pixels).astype(np.float32)
    moments = cv2.moments(small)
    centre = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
    deviation = np.sqrt(np.array([moments["mu20"], moments["mu02"]]) / moments["m00"])
    scale = np.array(_SIZE) / (_SPAN * (deviation + 0.5))
    placing = np.column_stack([np.diag(scale), np.array(_SIZE) / 2 - scale * centre])
    placed = cv2.warpAffine(cv2.GaussianBlur(small, (0, 0), 1.0), placing, _SIZE)
    return np.asarray(cv2.GaussianBlur(placed, (0, 0), 0.7), np.float32)


def _pooling(length: int, cells: int) -> Floats:
    """Each row holds one cell's soft window over an axis."""
    width = length / cells
    offsets = (np.arange(length) + 0.5) / width - (np.arange(cells)[:, None] + 0.5)
    return np.asarray(np.exp(-2 * offsets**2), np.float32)
