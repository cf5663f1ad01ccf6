"""The blobs of a binary image: ink, the holes in it, the ink in those, and so on down."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

import cv2
import numpy as np

from models.arrays import Ints, Pixels

# A blob this much smaller than a line's height, such as an accent, never starts a line.
MARK_SIZE = 0.5


class Order(StrEnum):
    NAT = "nat"  # as read: lines from the top, and left to right within a line
    LEN = "len"  # the longest perimeter first


@dataclass(frozen=True, eq=False)
class Blob:
    """`perimeter` holds (x, y) pixels, clockwise on the screen from the top-right point."""

    perimeter: Ints
    is_hole: bool
    children: tuple["Blob", ...]

    @cached_property
    def box(self) -> Sequence[int]:
        """Left, top, width and height."""
        return cv2.boundingRect(self.perimeter)


def blob_tree(pixels: Pixels) -> tuple[Blob, ...]:
    """The blobs whose parent is the background."""
    contours, hierarchy = cv2.findContours(pixels, cv2.RETR_TREE, cv2.CHAIN_APPROX_NONE)
    children_of: dict[int, list[int]] = {}
    for index, parent in enumerate(hierarchy[0, :, 3].tolist() if contours else ()):
        children_of.setdefault(parent, []).append(index)

    def blobs_in(parent: int, are_holes: bool) -> tuple[Blob, ...]:
        return tuple(
            Blob(
                # OpenCV goes clockwise around holes, and the other way around ink.
                _from_top_right(np.asarray(contours[i], np.int32)[:: 1 if are_holes else -1, 0]),
                are_holes,
                blobs_in(i, not are_holes),
            )
            for i in children_of.get(parent, ())
        )

    return blobs_in(-1, are_holes=False)


def numbered(blobs: Sequence[Blob], order: Order, prefix: str = "") -> Iterator[tuple[str, Blob]]:
    """Every blob with the paper's number, each followed by its children: 1, 1.1, 1.2, 2."""
    if order is Order.NAT:
        siblings = _as_read(blobs)
    else:
        siblings = sorted(blobs, key=lambda blob: (-len(blob.perimeter), blob.box[0], blob.box[1]))
    for rank, blob in enumerate(siblings, start=1):
        yield f"{prefix}{rank}", blob
        if blob.children:
            yield from numbered(blob.children, order, f"{prefix}{rank}.")


def _from_top_right(perimeter: Ints) -> Ints:
    start = (perimeter[:, 0] - perimeter[:, 1]).argmax()
    return np.concatenate([perimeter[start:], perimeter[:start]])


@dataclass
class _Line:
    top: int
    bottom: int
    blobs: list[Blob]

    def gap_to(self, y: float) -> float:
        return max(self.top - y, y - self.bottom, 0)


def _as_read(blobs: Sequence[Blob]) -> list[Blob]:
    """The tallest blobs found the lines, and the others join the line that their middle is on."""
    if len(blobs) < 2:
        return list(blobs)
    lines: list[_Line] = []
    for blob in sorted(blobs, key=lambda blob: -blob.box[3]):
        _, top, width, height = blob.box
        middle = top + height / 2
        line = min(lines, key=lambda line: line.gap_to(middle), default=None)
        if line and (
            line.gap_to(middle) == 0 or max(width, height) < MARK_SIZE * (line.bottom - line.top)
        ):
            line.blobs.append(blob)
        else:
            lines.append(_Line(top, top + height, [blob]))
    return [
        blob
        for line in sorted(lines, key=lambda line: line.top + line.bottom)
        for blob in sorted(line.blobs, key=lambda blob: (blob.box[0], blob.box[1]))
    ]
