"""How a page's own coordinates relate to the millimetres that a reader sees."""

from dataclasses import dataclass
from itertools import product

from pypdfium2 import PdfMatrix

from kiosk.pdf.pages import Box, Size

MM_PER_POINT = 25.4 / 72

Rectangle = tuple[float, float, float, float]


@dataclass(frozen=True)
class PageGeometry:
    """A page's visible rectangle (left, bottom, right, top), its clockwise turn, and its unit."""

    visible: Rectangle
    rotation: int
    mm_per_unit: float

    @property
    def size(self) -> Size:
        left, bottom, right, top = self.visible
        sides = (right - left) * self.mm_per_unit, (top - bottom) * self.mm_per_unit
        return Size(*(sides[::-1] if self.rotation % 180 else sides))

    @property
    def from_mm(self) -> PdfMatrix:
        left, bottom, right, top = self.visible
        unit = 1 / self.mm_per_unit
        return {
            0: PdfMatrix(unit, 0, 0, -unit, left, top),
            90: PdfMatrix(0, unit, unit, 0, left, bottom),
            180: PdfMatrix(-unit, 0, 0, unit, right, bottom),
            270: PdfMatrix(0, -unit, -unit, 0, right, top),
        }[self.rotation]

    def rectangle_of(self, box: Box) -> Rectangle:
        rectangle: Rectangle = self.from_mm.on_rect(box.left, box.top, box.right, box.bottom)
        return rectangle

    def box_of(self, rectangle: Rectangle) -> Box:
        # The matrix only turns, mirrors and scales, so its inverse is its transpose, scaled.
        a, b, c, d, e, f = self.from_mm.get()
        corners = [(x - e, y - f) for x, y in product(rectangle[::2], rectangle[1::2])]
        across = [(a * x + b * y) * self.mm_per_unit**2 for x, y in corners]
        down = [(c * x + d * y) * self.mm_per_unit**2 for x, y in corners]
        left, top = min(across), min(down)
        return Box(*(round(mm, 2) for mm in (left, top, max(across) - left, max(down) - top)))
