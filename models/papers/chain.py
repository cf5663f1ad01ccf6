"""Blob perimeters joined into one sequence of feature vectors (Igarza et al., sections 2.3, 3)."""

import math
from collections.abc import Sequence
from enum import StrEnum
from functools import cached_property
from itertools import pairwise

import numpy as np

from models.arrays import Floats
from models.image.blobs import Blob, Order, numbered
from models.image.spread import Spread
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


class Perimeters:
    """`length` evenly spaced perimeter points, or all of them, ready to be joined in any order.

    Both orders use the same points, so the costly search for arcs runs once.
    """

    def __init__(self, blobs: Sequence[Blob], spread: Spread, length: int | None) -> None:
        self._tree = blobs
        self._spread = spread
        longest_first = [blob for _, blob in numbered(blobs, Order.LEN)]
        self._points = np.concatenate([blob.perimeter for blob in longest_first])
        self._ends = np.cumsum([0] + [len(blob.perimeter) for blob in longest_first])
        total = len(self._points)
        self._chosen = np.arange(total) if length is None else np.arange(length) * total // length
        bounds = pairwise(self._chosen.searchsorted(self._ends).tolist())
        self._rows = {blob: slice(*rows) for blob, rows in zip(longest_first, bounds, strict=True)}
        self._xy = self._points[self._chosen]
        self._tables: dict[tuple[Feature, ...], Floats] = {}

    def chain(self, order: Order, features: tuple[Feature, ...]) -> Floats:
        """One row for each point, with the features in the order asked."""
        if features not in self._tables:
            self._tables[features] = np.column_stack([self._values(each) for each in features])
        table = self._tables[features]
        if order is Order.LEN:
            return table
        return np.concatenate([table[self._rows[blob]] for _, blob in numbered(self._tree, order)])

    @cached_property
    def _segments(self) -> Floats:
        return longest_segments(self._points, self._ends, self._chosen)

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
                values = offset[:, 0] / max(self._spread.deviation[0], MIN_SPREAD_PX)
            case Feature.CENTRED_Y:
                # Signatures are about half as tall as wide.
                values = 0.6 * offset[:, 1] / max(self._spread.deviation[1], MIN_SPREAD_PX)
            case Feature.LOG_LENGTH:
                values = np.log1p(self._segments[:, 1]) / 2
            case Feature.AXIS:
                # Doubling the angle makes the two sides of a pen line agree.
                doubled = 2 * self._segments[:, 2]
                values = np.column_stack([np.cos(doubled), np.sin(doubled)]) / 2
        return values
