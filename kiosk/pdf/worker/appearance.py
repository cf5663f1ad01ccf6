"""What a signature looks like in its box: the ink in proportion, and a caption under it."""

import zlib
from collections.abc import Sequence
from typing import Any

from pyhanko.pdf_utils import generic
from pyhanko.pdf_utils.writer import BasePdfFileWriter

from kiosk.pdf.messages import Drawing, Shape
from kiosk.pdf.pages import Box
from kiosk.pdf.worker.caption import lettering
from kiosk.pdf.worker.geometry import PageGeometry

_INK_COLOUR, _CAPTION_COLOUR = b"0.05 0.1 0.4", b"0.25 0.25 0.25"
# PDF/A allows DeviceRGB only in some files, and a calibrated space in all. This one is near sRGB.
_COLOURS = {
    "/WhitePoint": [0.9505, 1, 1.089],
    "/Gamma": [2.2, 2.2, 2.2],
    "/Matrix": [0.4124, 0.2126, 0.0193, 0.3576, 0.7152, 0.1192, 0.1805, 0.0722, 0.9505],
}
_MARGIN_MM = 0.4
_THINNEST_MM, _THICKEST_MM, _THICKNESS_PER_WIDTH = 0.15, 0.45, 1 / 120
_LINE_MM, _SMALLEST_LINE_MM = 2.6, 1.7
_INK_NEEDS_MM = 7
_GAP_MM = 2


class Appearances:
    """Adds the pictures of signatures to an update. Ink that has many places is added once."""

    def __init__(self, writer: BasePdfFileWriter) -> None:
        self._writer = writer
        self._shapes: dict[Shape, generic.IndirectObject] = {}

    def add(self, drawing: Drawing, box: Box, geometry: PageGeometry) -> generic.IndirectObject:
        """A form XObject in the page's own coordinates. It cannot draw outside the box."""
        margin = _MARGIN_MM
        inner = Box(box.left + margin, box.top + margin, *(side - 2 * margin for side in box[2:]))
        ink_box, placed = _layout(drawing.ink, drawing.caption, inner)
        thickness = min(max(ink_box.width * _THICKNESS_PER_WIDTH, _THINNEST_MM), _THICKEST_MM)
        pen = b"%.3f w" % (thickness / _scale_into(drawing.ink, ink_box))
        shapes = {"/Ink": self._added(drawing.ink, b"S")}
        content = [
            b"%.6f %.6f %.6f %.6f %.4f %.4f cm" % geometry.from_mm.get(),
            b"/Colours CS %s SC /Colours cs %s sc" % (_INK_COLOUR, _CAPTION_COLOUR),
            b"1 J 1 j [] 0 d q %s %s /Ink Do Q" % (_moved_into(drawing.ink, ink_box), pen),
        ]
        for number, (line, line_box) in enumerate(placed):
            shapes[f"/Line{number}"] = self._added(line, b"f")
            content.append(b"q %s /Line%d Do Q" % (_moved_into(line, line_box), number))
        resources = {"/XObject": shapes, "/ColorSpace": {"/Colours": ["/CalRGB", _COLOURS]}}
        return self._form(b"\n".join(content), geometry.rectangle_of(box), resources)

    def add_blank(self) -> generic.IndirectObject:
        return self._form(b"", (0, 0, 0, 0), {})

    def _added(self, shape: Shape, paint: bytes) -> generic.IndirectObject:
        if shape not in self._shapes:
            reach = max(shape.size)
            bounds = -reach, -reach, 2 * reach, 2 * reach
            self._shapes[shape] = self._form(shape.path + paint, bounds, {})
        return self._shapes[shape]

    def _form(
        self, content: bytes, bounds: Sequence[float], resources: dict[str, Any]
    ) -> generic.IndirectObject:
        entries = {
            "/Type": "/XObject",
            "/Subtype": "/Form",
            "/BBox": bounds,
            "/Resources": resources,
            "/Filter": "/FlateDecode",
        }
        stream = generic.StreamObject(as_pdf(entries), encoded_data=zlib.compress(content, 1))
        return self._writer.add_object(stream)


def as_pdf(value: Any) -> Any:
    """Plain Python values as pyHanko's objects. A string is a name."""
    match value:
        case generic.PdfObject():
            return value
        case dict():
            return generic.DictionaryObject({as_pdf(key): as_pdf(value[key]) for key in value})
        case list() | tuple():
            return generic.ArrayObject(map(as_pdf, value))
        case str():
            return generic.NameObject(value)
        case bytes():
            return generic.ByteStringObject(value)
        case int():
            return generic.NumberObject(value)
    return generic.FloatObject(f"{value:.4f}")


def _layout(ink: Shape, caption: Sequence[str], box: Box) -> tuple[Box, list[tuple[Shape, Box]]]:
    """The boxes of the ink and of as much of the caption as has room.

    The first lines go first, since a name without its "on behalf of" would mislead.
    """
    for first in range(len(caption)):
        for texts in (caption[first:], [", ".join(caption[first:])]):
            lines = [line for line in map(lettering, texts) if line]
            if len(lines) == len(texts) and (layout := _under_or_beside(ink, lines, box)):
                return layout
    return _fitted(ink, box), []


def _under_or_beside(
    ink: Shape, lines: list[Shape], box: Box
) -> tuple[Box, list[tuple[Shape, Box]]] | None:
    longest = max(line.size.width / line.size.height for line in lines)
    line_mm = min(_LINE_MM, box.width / longest, (box.height - _INK_NEEDS_MM) / len(lines))
    if line_mm >= _SMALLEST_LINE_MM:
        above = box._replace(height=box.height - line_mm * len(lines))
        return _fitted(ink, above), _stacked(lines, box.left, above.bottom, line_mm)
    left = _fitted(ink, box).right + _GAP_MM
    line_mm = min(_LINE_MM, (box.right - left) / longest, box.height / len(lines))
    if line_mm >= _SMALLEST_LINE_MM:
        return _fitted(ink, box), _stacked(lines, left, box.bottom - line_mm * len(lines), line_mm)
    return None


def _stacked(lines: list[Shape], left: float, top: float, mm: float) -> list[tuple[Shape, Box]]:
    return [
        (line, Box(left, top + number * mm, mm * line.size.width / line.size.height, mm))
        for number, line in enumerate(lines)
    ]


def _fitted(shape: Shape, box: Box) -> Box:
    """The largest box of the shape's proportions, in the bottom left corner of `box`."""
    width, height = (side * _scale_into(shape, box) for side in shape.size)
    return Box(box.left, box.bottom - height, width, height)


def _scale_into(shape: Shape, box: Box) -> float:
    return min(box.width / shape.size.width, box.height / shape.size.height)


def _moved_into(shape: Shape, box: Box) -> bytes:
    scale = _scale_into(shape, box)
    return b"%.8f 0 0 %.8f %.3f %.3f cm" % (scale, scale, box.left, box.top)
