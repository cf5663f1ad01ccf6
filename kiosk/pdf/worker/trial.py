"""Trial seals, which find out before anyone signs whether a document can be signed soundly.

A trial seals the document with a key that is then thrown away, and with ink that fills its places.
The result must keep every seal valid, show the ink, and look the same everywhere else. The real
seal differs only in what is drawn inside the boxes, which clip it, so it needs no second look.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing

from pyhanko.sign.general import SigningError

from kiosk.errors import RefusedError
from kiosk.pdf import seal_key
from kiosk.pdf.errors import BadPlaceError, UnusablePdfError
from kiosk.pdf.file_view import FileView
from kiosk.pdf.messages import Drawing, Enclosures, Shape
from kiosk.pdf.pages import Box, Picture, Place, Size
from kiosk.pdf.worker.original import Original
from kiosk.pdf.worker.sealing import Method, Sealer, seal
from kiosk.pdf.worker.seals import first_broken_seal
from kiosk.pdf.worker.structure import read_structure
from kiosk.pdf.worker.viewer import Viewer

# Each field needs a seal, and each seal is compared with all later ones.
_MAX_SEALS = 20
_PAGE_PIXELS = 300_000
_OTHER_PAGES_COMPARED = 8
_ENCLOSURES = Enclosures(receipts=("trial",))
# The share of a box's pixels that the ink must change. Some are text, or the box's margin.
_SHOWN_AT_LEAST = 0.3


class TrialSeals:
    """The trials of one document, each of which is made once."""

    def __init__(self, original: Original) -> None:
        self._original = original
        self._methods: dict[frozenset[Place], Method] = {}
        key = seal_key.new_key()
        pair = seal_key.SealKey(key, seal_key.self_signed(key, "Trial"))
        self._sealer = Sealer(pair.chain_der, pair.sign, utc_ms=0)

    def try_any_place(self) -> None:
        """Refuses a document that could not be signed anywhere."""
        why_no_new_fields = self._original.allowed.why_no_new_fields
        self._original.page_sizes()
        if field := first_broken_seal(self._original.reader):
            raise UnusablePdfError(f'the PDF was changed after its field "{field}" was signed')
        choices: list[list[Place]] = [
            [Place(field.page, field.box_mm, field.name)]
            for field in self._original.fields
            if field.page and field.box_mm and not field.signed
        ]
        cause = f"{why_no_new_fields}, and it has no empty signature field"
        for places in choices[:_MAX_SEALS] if why_no_new_fields else [[]]:
            try:
                self.method_for(places)
            except RefusedError as error:
                cause = str(error)
            else:
                return
        raise UnusablePdfError(cause)

    def method_for(self, places: Sequence[Place]) -> Method:
        """The way of signing in these places that passes its trial."""
        wanted = frozenset(places)
        # Fewer may sign than were asked. That needs a trial only if the seal loses its field.
        for tried, method in self._methods.items():
            if wanted <= tried and _seal_count(wanted, method) >= bool(_seal_count(tried, method)):
                return method
        self._methods[wanted] = self._first_sound_method(places)
        return self._methods[wanted]

    def _first_sound_method(self, places: Sequence[Place]) -> Method:
        allowed = self._original.allowed
        has_boxes = any(place.field is None for place in places)
        if has_boxes and allowed.why_no_new_fields:
            raise BadPlaceError(
                f"{allowed.why_no_new_fields}, so it can be signed only in its signature fields"
            )
        if has_boxes and allowed.drawing_on_pages:
            try:
                self._try(places, Method.ON_THE_PAGE)
            except RefusedError:
                pass  # The page leaves its drawing unfinished, or a field lies over the box.
            else:
                return Method.ON_THE_PAGE
        for page in (place.page for place in places if place.field is None):
            if page in self._original.pages_sharing_annotations:
                raise BadPlaceError(f"a signature on page {page} would show on another page too")
        self._try(places, Method.IN_A_NEW_FIELD)
        return Method.IN_A_NEW_FIELD

    def _try(self, places: Sequence[Place], method: Method) -> None:
        original = self._original
        if _seal_count(places, method) > _MAX_SEALS:
            raise BadPlaceError(
                f"in this PDF each place needs a seal of its own, and the limit is {_MAX_SEALS}"
            )
        drawings = [Drawing(_filling(place.box_mm), ("Trial",), (place,)) for place in places]
        try:
            update = seal(original, drawings, _ENCLOSURES, self._sealer, method)
        except (SigningError, NotImplementedError) as error:
            raise UnusablePdfError(f"the PDF does not accept this seal: {error}") from None
        if field := first_broken_seal(read_structure(FileView(original.descriptor, update))):
            raise UnusablePdfError(
                f'the field "{field}" locks the PDF, or signing would break its seal'
            )
        with closing(original.viewer_with(update)) as sealed:
            if sealed.was_repaired or sealed.page_sizes() != original.page_sizes():
                raise UnusablePdfError("the PDF is damaged: a seal would change its pages")
            # What a seal does to a form, it does on all pages, so a few of them are enough.
            others = sorted({1}.union(*original.annotations.values()))[:_OTHER_PAGES_COMPARED]
            for page in sorted({*others, len(original.pages), *(one.page for one in places)}):
                self._compare(sealed, page, [one.box_mm for one in places if one.page == page])

    def _compare(self, sealed: Viewer, page: int, boxes: Sequence[Box]) -> None:
        viewer = self._original.viewer
        scale = math.sqrt(_PAGE_PIXELS / math.prod(viewer.geometry(page).size))
        before, after = viewer.render(page, scale), sealed.render(page, scale)
        outside = bytearray(after.rgb)
        for box in boxes:
            for row in _rows(before, box, scale, spare=2):
                outside[row] = before.rgb[row]
            rows = list(_rows(before, box, scale, spare=0))
            old, new = (b"".join(one.rgb[row] for row in rows) for one in (before, after))
            if sum(map(int.__ne__, old, new)) < _SHOWN_AT_LEAST * len(old):
                raise BadPlaceError(f"a signature on page {page} would be hidden")
        if outside != before.rgb:
            raise UnusablePdfError(f"signing would change page {page} outside the signatures")


def _seal_count(places: Iterable[Place], method: Method) -> int:
    """How many of the places get a seal of their own."""
    return sum(bool(one.field) or method is Method.IN_A_NEW_FIELD for one in places)


def _filling(box: Box) -> Shape:
    """Lines that cover the box and run far past it."""
    lines = b"".join(b"-999 %d m 1999 %d l\n" % (y, y) for y in range(-999, 2000, 3))
    longest = max(box.width, box.height)
    return Shape(lines, Size(1000 * box.width / longest, 1000 * box.height / longest))


def _rows(picture: Picture, box: Box, scale: float, spare: int) -> Iterator[slice]:
    """The bytes of each row of pixels in the box, and in `spare` pixels around it."""
    left, top = (max(round(mm * scale) - spare, 0) for mm in (box.left, box.top))
    right = min(round(box.right * scale) + spare, picture.width)
    for y in range(top, min(round(box.bottom * scale) + spare, picture.height)):
        yield slice(3 * (y * picture.width + left), 3 * (y * picture.width + right))
