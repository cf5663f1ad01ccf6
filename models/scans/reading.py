"""From an image file to ink, and from a pad's ink to what a scanner would have made of it."""

import cv2
import numpy as np

from models.arrays import Floats, Pixels
from models.image.patches import unlikeness
from models.image.render import drawn
from models.ink.ink import Ink
from models.scans.contents import SEVERAL, more_than_a_signature
from models.scans.finding import not_a_signature, signature_in
from models.scans.picture import darkness_of, decode, marks_in
from models.scans.ruling import without_ruling
from models.scans.tracing import TRACED_DIAGONAL_PX, centre_lines

# The size given to a scan that does not state its own, or states one that no signature has.
NOMINAL_DIAGONAL_MM = 60.0
_BELIEVABLE_DIAGONAL_MM = (10, 300)
# Several times what an ornate signature has.
_MOST_LINES = 900
_MOST_LENGTH_IN_DIAGONALS = 30
# A ballpoint line, at the size at which signatures are traced.
_PEN_PX = 5
_DECIMALS = 3
_LEAST_POINTS_IN_TWO = 300
_LEAST_GAP = 0.02
_ALIKE = -1.0


def read_scan(data: bytes) -> Ink:
    picture = decode(data)
    darkness = darkness_of(picture.grey)
    ink = _traced(signature_in(_handwriting(darkness), darkness), picture.mm_per_px)
    steps = np.hypot(np.diff(ink.x_mm), np.diff(ink.y_mm))[np.diff(ink.stroke) == 0]
    diagonal_mm = np.hypot(*np.ptp(ink.xy_mm, axis=0))
    if ink.stroke[-1] > _MOST_LINES or steps.sum() > _MOST_LENGTH_IN_DIAGONALS * diagonal_mm:
        raise not_a_signature("it is a tangle of lines, like a photograph or a page of writing")
    if cause := more_than_a_signature(ink):
        raise not_a_signature(cause)
    if _is_written_twice(ink):
        raise not_a_signature(SEVERAL)
    return ink


def _handwriting(darkness: Floats) -> Pixels:
    marks = marks_in(darkness)
    written = without_ruling(marks)
    if np.array_equal(written, marks):
        return marks
    # Black print outshines faint ink beside it, so that is looked for again without the print.
    printed = cv2.dilate(marks - written, np.ones((5, 5), np.uint8))
    bridged = cv2.morphologyEx(np.where(printed, 0, darkness), cv2.MORPH_CLOSE, np.ones((13, 1)))
    return written | marks_in(np.where(printed, bridged, darkness))


def _is_written_twice(ink: Ink) -> bool:
    """Two specimens close together can be told from two words only by being alike."""
    for values in (ink.x_mm, ink.y_mm):
        middle = np.sort(values)[len(ink) * 2 // 5 : len(ink) * 3 // 5 + 2]
        gaps = np.diff(middle)
        if len(ink) > _LEAST_POINTS_IN_TWO and gaps.max() > _LEAST_GAP * np.ptp(ink.xy_mm):
            first = values <= middle[gaps.argmax()]
            if unlikeness(ink.select(first), ink.select(~first)) < _ALIKE:
                return True
    return False


def as_if_scanned(ink: Ink, pen_px: int = _PEN_PX) -> Ink:
    """Lines that run together on paper do so here too, so that pad and paper compare."""
    if ink.scanned:
        return ink
    px_per_mm = TRACED_DIAGONAL_PX / np.hypot(*ink.extent_mm)
    marks = drawn(ink, px_per_mm, pen_px - 1).clip(0, 1)
    return _traced(marks, 1 / px_per_mm if ink.true_size else None)


def _traced(marks: Pixels, mm_per_px: float | None) -> Ink:
    xy_px, stroke = centre_lines(marks)
    diagonal_px = np.hypot(*marks.shape)
    least_mm, most_mm = _BELIEVABLE_DIAGONAL_MM
    if mm_per_px is not None and not least_mm < diagonal_px * mm_per_px < most_mm:
        mm_per_px = None
    xy_mm = (xy_px * (mm_per_px or NOMINAL_DIAGONAL_MM / diagonal_px)).round(_DECIMALS)
    return Ink(xy_mm[:, 0], xy_mm[:, 1], stroke, true_size=mm_per_px is not None, scanned=True)
