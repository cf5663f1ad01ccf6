"""A PDF's objects, as pyHanko reads them."""

import io
from collections.abc import Iterator
from typing import Any

from pyhanko.pdf_utils.crypt import AuthStatus, StandardSecurityHandler
from pyhanko.pdf_utils.generic import StreamObject
from pyhanko.pdf_utils.reader import PdfFileReader

from kiosk.pdf.errors import PdfTooLargeError, UnusablePdfError
from kiosk.pdf.file_view import FileView
from kiosk.pdf.pages import MAX_PAGES

_HEADER_WITHIN_BYTES = 1024


def read_structure(file: FileView) -> PdfFileReader:
    """Opens a file that needs no password."""
    stream = io.BufferedRandom(file)
    if (header := stream.read(_HEADER_WITHIN_BYTES).find(b"%PDF-")) < 0:
        raise UnusablePdfError("the file is not a PDF")
    if header:
        raise UnusablePdfError(f'the PDF is damaged: {header} bytes stand before its "%PDF-"')
    # Strict reading refuses the hybrid cross-references that Microsoft Office writes.
    reader = PdfFileReader(stream, strict=False)
    if reader.encrypted and not (
        isinstance(reader.security_handler, StandardSecurityHandler)
        and reader.decrypt("").status != AuthStatus.FAILED
    ):
        raise UnusablePdfError("the PDF needs a password or a key to open; send it without one")
    return reader


def entry(dictionary: Any, key: str, default: Any = None) -> Any:
    """A dictionary's value, fetched and decrypted. pyHanko's own `get` does neither."""
    try:
        return dictionary[key] if isinstance(dictionary, dict) else default
    except KeyError:  # also for a null
        return default


def in_full(value: Any) -> Any:
    """A value with all that it refers to, which can be compared with another revision's."""
    if isinstance(value, list):
        return [in_full(one.get_object()) for one in value]
    if isinstance(value, dict):
        data = value.encoded_data if isinstance(value, StreamObject) else None
        return {key: in_full(entry(value, key)) for key in value}, data
    return value


def page_references(reader: PdfFileReader) -> list[Any]:
    """A reference to each page, in order."""
    root = reader.root.raw_get("/Pages")
    if (count := entry(root.get_object(), "/Count", 0)) > MAX_PAGES:
        raise PdfTooLargeError(f"the PDF has {count:,} pages, and the limit is {MAX_PAGES:,}")
    pages = list(_leaves(root, set()))
    if not pages:
        raise UnusablePdfError("the PDF has no pages")
    if len(pages) != count:
        raise UnusablePdfError(f"the PDF is damaged: it lists {count} pages and has {len(pages)}")
    return pages


def _leaves(node: Any, seen: set[int]) -> Iterator[Any]:
    # Ink on a page that is listed twice would show in both places.
    if node.idnum in seen:
        raise UnusablePdfError("the PDF is damaged: it lists a page twice")
    seen.add(node.idnum)
    if (kids := entry(node.get_object(), "/Kids")) is None:
        yield node
    for kid in kids or ():
        yield from _leaves(kid, seen)
