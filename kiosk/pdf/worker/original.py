"""The document as it was sent: its pages, its signature fields, and what it allows."""

import hashlib
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pyhanko.pdf_utils.generic import IndirectObject
from pyhanko.pdf_utils.reader import PdfFileReader
from pyhanko.sign.fields import MDPPerm, enumerate_sig_fields
from pyhanko.sign.validation import read_certification_data

from kiosk.pdf.errors import UnusablePdfError
from kiosk.pdf.file_view import FileView
from kiosk.pdf.pages import SignatureField, Size
from kiosk.pdf.worker.structure import entry, page_references, read_structure
from kiosk.pdf.worker.viewer import Viewer

# ISO 32000-1, tables 22 and 165.
_MAY_MODIFY, _MAY_ANNOTATE, _MAY_FILL = 1 << 3, 1 << 5, 1 << 8
_HIDDEN, _NO_VIEW = 1 << 1, 1 << 5
_PDFA_NAMESPACE = b"aiim.org/pdfa/ns/id"
_MIN_SIDE_MM, _MAX_SIDE_MM = 10, 5080


@dataclass(frozen=True)
class Allowed:
    """What may be added besides a signature in an existing field.

    `why_no_new_fields` is None if fields may be added.
    """

    why_no_new_fields: str | None
    drawing_on_pages: bool
    attachments: bool


class Original:
    """A file that both pyHanko and PDFium can read."""

    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor
        self.reader = read_structure(FileView(descriptor))
        self.pages = page_references(self.reader)
        self._user_units = [float(entry(page.get_object(), "/UserUnit", 1)) for page in self.pages]
        self.viewer = self.viewer_with(b"")
        self._copy: tuple[FileView, PdfFileReader] | None = None

    def read_copy_ahead(self) -> tuple[FileView, PdfFileReader]:
        """Reads the file and its form once more, for the next seal to change."""
        if not self._copy:
            file = FileView(self.descriptor)
            self._copy = file, read_structure(file)
            list(enumerate_sig_fields(self._copy[1]))
        return self._copy

    def take_copy(self) -> tuple[FileView, PdfFileReader]:
        copy, self._copy = self.read_copy_ahead(), None
        return copy

    def viewer_with(self, update: bytes) -> Viewer:
        return Viewer(FileView(self.descriptor, update), self._user_units)

    def sha256(self) -> str:
        return hashlib.file_digest(FileView(self.descriptor), "sha256").hexdigest()

    def page_sizes(self) -> tuple[Size, ...]:
        sizes = self.viewer.page_sizes()
        for page, size in enumerate(sizes, 1):
            if not all(_MIN_SIDE_MM <= side <= _MAX_SIDE_MM for side in size):
                raise UnusablePdfError(
                    f"page {page} is {size.width:g} by {size.height:g} mm, and a side must be "
                    f"{_MIN_SIDE_MM} to {_MAX_SIDE_MM:,} mm"
                )
        return sizes

    @cached_property
    def annotations(self) -> dict[int, set[int]]:
        """The pages that show each annotation, by the number of its object."""
        pages: dict[int, set[int]] = {}
        for number, page in enumerate(self.pages, 1):
            for annotation in entry(page.get_object(), "/Annots", ()):
                if isinstance(annotation, IndirectObject):
                    pages.setdefault(annotation.idnum, set()).add(number)
        return pages

    @cached_property
    def pages_sharing_annotations(self) -> set[int]:
        """Those whose list of annotations is another page's too. A new field would show on both."""
        lists = (dict.get(page.get_object(), "/Annots") for page in self.pages)
        objects = [one.idnum if isinstance(one, IndirectObject) else None for one in lists]
        counts = Counter(objects)
        return {page for page, one in enumerate(objects, 1) if one and counts[one] > 1}

    @cached_property
    def fields(self) -> tuple[SignatureField, ...]:
        return tuple(self._described(*found) for found in enumerate_sig_fields(self.reader))

    @cached_property
    def top_field_names(self) -> set[str]:
        """The names that a new field cannot have."""
        fields = entry(entry(self.reader.root, "/AcroForm"), "/Fields", ())
        return {entry(field.get_object(), "/T") for field in fields}

    @cached_property
    def locking_fields(self) -> set[str]:
        """The fields that lock others when they are signed."""
        found = enumerate_sig_fields(self.reader)
        return {name for name, _, field in found if "/Lock" in field.get_object()}

    def _described(self, name: str, value: Any, field: Any) -> SignatureField:
        widgets = list(entry(field.get_object(), "/Kids", [field]))
        signed = value is not None
        pages = self.annotations.get(widgets[0].idnum, set()) if len(widgets) == 1 else set()
        if len(pages) == 1:
            (page,), widget = pages, widgets[0].get_object()
            left, bottom, right, top = (float(side.get_object()) for side in widget["/Rect"])
            box = self.viewer.geometry(page).box_of((left, bottom, right, top))
            if box.width and box.height and not entry(widget, "/F", 0) & (_HIDDEN | _NO_VIEW):
                return SignatureField(str(name), page, box, signed)
        return SignatureField(str(name), None, None, signed)

    @cached_property
    def allowed(self) -> Allowed:
        """Refuses a file that allows no signature, or that the terminal cannot show truly."""
        self._require_ordinary_pages()
        rights = int(entry(self.reader.encrypt_dict, "/P", -1))
        if not rights & (_MAY_ANNOTATE | _MAY_FILL):
            raise UnusablePdfError("the PDF's permissions forbid signing it")
        certification = read_certification_data(self.reader)
        if certification and certification.permission == MDPPerm.NO_CHANGES:
            raise UnusablePdfError("the PDF is certified with no changes allowed")
        why_no_new_fields = None
        if certification:
            why_no_new_fields = "the PDF is certified"
        elif not rights & _MAY_ANNOTATE:
            why_no_new_fields = "the PDF's permissions allow only filling in its form"
        # /Perms also holds Adobe Reader's usage rights, which are a signature too.
        sealed = "/Perms" in self.reader.root or any(field.signed for field in self.fields)
        drawing = bool(rights & _MAY_MODIFY) and not sealed and not why_no_new_fields
        return Allowed(why_no_new_fields, drawing, attachments=drawing and not self._is_pdfa())

    def _require_ordinary_pages(self) -> None:
        root = self.reader.root
        form = entry(root, "/AcroForm")
        if entry(root, "/NeedsRendering") or (entry(form, "/XFA") and not entry(form, "/Fields")):
            raise UnusablePdfError(
                "the PDF is a dynamic XFA form, which only Acrobat shows; print it to a PDF first"
            )
        if "/Collection" in root:
            raise UnusablePdfError("the PDF is a portfolio of files; send each file by itself")
        if self.viewer.was_repaired or self._has_more_objects_than_it_says():
            raise UnusablePdfError(
                "the PDF is damaged: its table of objects is wrong; save it again and send that"
            )

    def _has_more_objects_than_it_says(self) -> bool:
        """If so, the seal's objects would take the numbers of some that pages use."""
        table, size = self.reader.xrefs, self.reader.trailer["/Size"]
        revisions = map(table.explicit_refs_in_revision, range(table.total_revisions))
        return any(one.idnum > size for references in revisions for one in references)

    def _is_pdfa(self) -> bool:
        metadata = entry(self.reader.root, "/Metadata")
        return metadata is not None and _PDFA_NAMESPACE in metadata.data
