"""A PDF as PDFium shows it: the pages' sizes, their pictures and their text."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

import pypdfium2 as pdfium
import pypdfium2.raw as pdfium_c

from kiosk.pdf.errors import BadPlaceError, UnusablePdfError
from kiosk.pdf.file_view import FileView
from kiosk.pdf.pages import MAX_PIXELS, Box, Picture, Size
from kiosk.pdf.worker import limits
from kiosk.pdf.worker.geometry import MM_PER_POINT, PageGeometry

# PDFium keeps every image that it has read until the document is closed.
_REOPEN_AFTER_BYTES = 16 * 1024 * 1024
_WHITE = (255, 255, 255, 255)
_FLAGS = pdfium_c.FPDF_ANNOT | pdfium_c.FPDF_REVERSE_BYTE_ORDER


class Viewer:
    """An open document. PDFium ignores /UserUnit, so `user_units` gives it for each page."""

    def __init__(self, file: FileView, user_units: Sequence[float]) -> None:
        self._file = file
        self._user_units = user_units
        self._geometries: dict[int, PageGeometry] = {}
        self._open()

    def _open(self) -> None:
        self._document = pdfium.PdfDocument(self._file)
        self._document.init_forms()  # Without it, PDFium draws no fields and no signatures.
        self._file.bytes_read = 0

    def close(self) -> None:
        self._document.close()

    @property
    def was_repaired(self) -> bool:
        """Whether PDFium had to guess where the objects are. Another reader may guess otherwise."""
        return not pdfium_c.FPDF_DocumentHasValidCrossReferenceTable(self._document)

    def page_sizes(self) -> tuple[Size, ...]:
        if len(self._document) != len(self._user_units):
            raise UnusablePdfError("the PDF is damaged: readers disagree on its number of pages")
        points = map(self._document.get_page_size, range(len(self._document)))
        return tuple(
            Size(*(round(side * unit * MM_PER_POINT, 2) for side in sides))
            for sides, unit in zip(points, self._user_units, strict=True)
        )

    def geometry(self, page: int) -> PageGeometry:
        if page not in self._geometries:
            with self._loaded(page):
                pass
        return self._geometries[page]

    def render(self, page: int, pixels_per_mm: float, part: Box | None = None) -> Picture:
        with self._loaded(page) as loaded:
            whole = Box(0, 0, *self.geometry(page).size)
            left, top, width, height = (round(mm * pixels_per_mm) for mm in part or whole)
            width, height = max(width, 1), max(height, 1)
            if width * height > MAX_PIXELS:
                raise UnusablePdfError(f"a picture of a page may have {MAX_PIXELS:,} pixels")
            bitmap = pdfium.PdfBitmap.new_native(width, height, pdfium_c.FPDFBitmap_BGR)
            with closing(bitmap):
                bitmap.fill_rect(_WHITE, 0, 0, width, height)
                sides = (max(round(mm * pixels_per_mm), 1) for mm in whole[2:])
                arguments = bitmap, loaded, -left, -top, *sides, 0, _FLAGS
                pdfium_c.FPDF_RenderPageBitmap(*arguments)
                if self._document.formenv:
                    pdfium_c.FPDF_FFLDraw(self._document.formenv, *arguments)
                return Picture(width, height, memoryview(bytes(bitmap.buffer)))

    def find(self, page: int, texts: Sequence[str]) -> list[tuple[str, Box]]:
        """Each of the texts, with its box, as often as it stands on the page."""
        found = []
        with self._loaded(page) as loaded, closing(loaded.get_textpage()) as letters:
            for text in texts:
                with closing(letters.search(text, match_case=True)) as search:
                    for first, count in iter(search.get_next, None):
                        # If the text runs over two lines, its first part counts.
                        if letters.count_rects(first, count):
                            found.append((text, self.geometry(page).box_of(letters.get_rect(0))))
        return found

    @contextmanager
    def _loaded(self, page: int) -> Iterator[pdfium.PdfPage]:
        if not 1 <= page <= len(self._user_units):
            raise BadPlaceError(f"there is no page {page}: the PDF has {len(self._user_units)}")
        if self._file.bytes_read > _REOPEN_AFTER_BYTES:
            self.close()
            self._open()
        limits.start_page()
        try:
            with closing(self._document[page - 1]) as loaded:
                unit_mm = self._user_units[page - 1] * MM_PER_POINT
                geometry = PageGeometry(loaded.get_bbox(), loaded.get_rotation(), unit_mm)
                self._geometries[page] = geometry
                yield loaded
        finally:
            limits.end_page()
