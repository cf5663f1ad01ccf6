"""Blob perimeters joined into one sequence of feature vectors (Igarza et al., sections 2.3, 3)."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

import cv2
import numpy as np

from models.arrays import Floats, Ints, Pixels
from models.image.blobs import Blob, Order, numbered
from models.papers.arcs import longest_segments

# Every feature is scaled to a spread near one, so that one variance floor suits them all.
PX_PER_UNIT = 100
# A straight line has no spread across it.
MIN_SPREAD_PX = 4.0


class Feature(StrEnum):
    X = "x"
    Y = "y"
    RHO = "rho"
    THETA = "theta"
    RADIUS = "R"
    LENGTH = "L"
    TANGENT = "tg"
    # The rest are the paper's features in forms that suit a Gaussian better.
    CENTRED_X = "centred x"
    CENTRED_Y = "centred y"
    LOG_LENGTH = "log L"
    AXIS = "cos 2tg, sin 2tg"


@dataclass(frozen=True)
class InkSpread:
    """The centre of ink and the standard deviation about it, each as (x, y) in pixels."""

    centre: Floats
    deviation: Floats


def ink_spread(pixels: Pixels) -> InkSpread:
    moments = cv2.moments(pixels, binaryImage=True)
    centre = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
    variance = np.array([moments["mu20"], moments["mu02"]]) / moments["m00"]
    return InkSpread(centre, np.sqrt(np.maximum(variance, MIN_SPREAD_PX**2)))


class Perimeters:
    """`length` evenly spaced perimeter points, or all of them, ready to be joined in any order.

    Both orders use the same points, so the costly search for arcs runs once.
    """

    def __init__(self, blobs: Sequence[Blob], spread: InkSpread, length: int | None) -> None:
        self._tree = blobs
        self._spread = spread
        self._blobs = [blob for _, blob in numbered(blobs, Order.LEN)]
        self._ends = np.cumsum([0] + [len(blob.perimeter) for blob in self._blobs])
        total = int(self._ends[-1])
        self._chosen = np.arange(total) if length is None else np.arange(length) * total // length
        bounds = np.searchsorted(self._chosen, self._ends)
        self._rows: Mapping[Blob, Ints] = {
            blob: np.arange(bounds[i], bounds[i + 1]) for i, blob in enumerate(self._blobs)
        }
        self._xy = np.concatenate([blob.perimeter for blob in self._blobs])[self._chosen]

    def chain(self, order: Order, features: Sequence[Feature]) -> Floats:
        """One row for each point, with the features in the order asked."""
        rows = np.concatenate([self._rows[blob] for _, blob in numbered(self._tree, order)])
        values: Floats = np.column_stack([self._values(feature) for feature in features])[rows]
        return values

    @cached_property
    def _segments(self) -> Floats:
        return np.concatenate(
            [
                longest_segments(blob.perimeter, self._chosen[self._rows[blob]] - start)
                for blob, start in zip(self._blobs, self._ends, strict=False)
            ]
        )

    def _values(self, feature: Feature) -> Floats:
        offset = self._xy - self._spread.centre
        match feature:
            case Feature.X:
                values = self._xy[:, 0] / PX_PER_UNIT
            case Feature.Y:
                values = self._xy[:, 1] / PX_PER_UNIT
            case Feature.RHO:
                values = np.hypot(offset[:, 0], offset[:, 1]) / PX_PER_UNIT
            case Feature.THETA:
                values = np.arctan2(offset[:, 1], offset[:, 0]) / (math.pi / 2)
            case Feature.RADIUS:
                values = self._segments[:, 0] / PX_PER_UNIT
            case Feature.LENGTH:
                values = self._segments[:, 1] / PX_PER_UNIT
            case Feature.TANGENT:
                values = self._segments[:, 2] / (math.pi / 2)
            case Feature.CENTRED_X:
                values = offset[:, 0] / self._spread.deviation[0]
            case Feature.CENTRED_Y:
                # Signatures are about half as tall as wide.
                values = 0.6 * offset[:, 1] / self._spread.deviation[1]
            case Feature.LOG_LENGTH:
                values = np.log1p(self._segments[:, 1]) / 2
            case Feature.AXIS:
                # Doubling the angle makes the two sides of a pen line agree.
                doubled = 2 * self._segments[:, 2]
                values = np.column_stack([np.cos(doubled), np.sin(doubled)]) / 2
        return values
