"""A picture's separate marks, and boxes around things."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import cv2
import numpy as np

from models.arrays import Bools, Ints, Pixels


class PixelBox(NamedTuple):
    """In pixels. The right and the foot are just outside it."""

    left: int
    top: int
    right: int
    foot: int

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.foot - self.top

    @property
    def middle(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, (self.top + self.foot) / 2

    @property
    def window(self) -> tuple[slice, slice]:
        return slice(max(self.top, 0), self.foot), slice(max(self.left, 0), self.right)

    def grown(self, across: float, down: float) -> "PixelBox":
        x, y = round(across), round(down)
        return PixelBox(self.left - x, self.top - y, self.right + x, self.foot + y)

    def columns_shared(self, other: "PixelBox") -> int:
        return min(self.right, other.right) - max(self.left, other.left)

    def rows_shared(self, other: "PixelBox") -> int:
        return min(self.foot, other.foot) - max(self.top, other.top)


@dataclass(frozen=True, eq=False)
class Pieces:
    """Each unbroken mark has a place in every array. In `labels`, piece n is n + 1."""

    labels: Ints
    left: Ints
    top: Ints
    width: Ints
    height: Ints
    area: Ints

    @classmethod
    def of(cls, marks: Pixels) -> Self:
        _, labels, boxes, _ = cv2.connectedComponentsWithStats(marks)
        return cls(np.asarray(labels), *np.asarray(boxes[1:], np.int64).T)

    def __len__(self) -> int:
        return len(self.area)

    @property
    def right(self) -> Ints:
        return self.left + self.width

    @property
    def foot(self) -> Ints:
        return self.top + self.height

    @property
    def extent(self) -> Ints:
        return np.maximum(self.width, self.height)

    def box(self, which: Bools | Ints) -> PixelBox:
        left, top, right, foot = (x[which] for x in (self.left, self.top, self.right, self.foot))
        return PixelBox(int(left.min()), int(top.min()), int(right.max()), int(foot.max()))

    def within(self, box: PixelBox) -> Bools:
        across = (self.left >= box.left) & (self.right <= box.right)
        return across & (self.top >= box.top) & (self.foot <= box.foot)

    def centred_in(self, box: PixelBox) -> Bools:
        x, y = self.left + self.width / 2, self.top + self.height / 2
        return (box.left <= x) & (x <= box.right) & (box.top <= y) & (y <= box.foot)

    def marks(self, which: Bools | Ints, box: PixelBox | None = None) -> Pixels:
        """A picture of those pieces alone, or that part of it."""
        shown = np.zeros(len(self) + 1, np.uint8)
        shown[1:][which] = 1
        marks: Pixels = shown.take(self.labels if box is None else self.labels[box.window])
        return marks
