"""A process that turns the PDF or HEIC file on its input into plain pictures on its output.

PDFium may not be used by two threads at once, and a small PDF can keep it busy for ever. Here a
crash or an endless page costs one refusal. The output is MessagePack: a TIFF for each page, or the
text of a refusal.
"""

import io
import math
import resource
import sys
from contextlib import suppress
from typing import Any

import msgspec
from PIL import Image

from models.scans.limits import MAX_PAGES, TOO_LARGE, TOO_MANY_PAGES, WORKING_SIDE_PX, is_too_large

_LIMITS = {
    resource.RLIMIT_AS: 1536 * 1024 * 1024,
    resource.RLIMIT_CPU: 30,
    resource.RLIMIT_CORE: 0,
    resource.RLIMIT_FSIZE: 0,
}
_POINTS_PER_INCH = 72
_DPI = 300


def _pdf_pages(data: bytes) -> list[bytes] | str:
    import pypdfium2

    try:
        document = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code != pypdfium2.raw.FPDF_ERR_PASSWORD:
            raise
        return "the PDF needs a password: save it without one"
    if len(document) > MAX_PAGES:
        return TOO_MANY_PAGES
    return [_drawn(page) for page in document]


def _drawn(page: Any) -> bytes:
    scale = min(_DPI / _POINTS_PER_INCH, (WORKING_SIDE_PX - 1) / max(page.get_size()))
    return _tiff(page.render(scale).to_pil(), dpi=(scale * _POINTS_PER_INCH,) * 2)


def _heic_pages(data: bytes) -> list[bytes] | str:
    import pi_heif

    pi_heif.register_heif_opener(thumbnails=False, depth_images=False, decode_threads=1)
    image = Image.open(io.BytesIO(data), formats=["HEIF"])
    if is_too_large(*image.size):
        return TOO_LARGE
    return [_tiff(image.reduce(math.ceil(max(image.size) / WORKING_SIDE_PX)))]


def _tiff(image: Image.Image, **options: Any) -> bytes:
    file = io.BytesIO()
    # A copy of the pixels alone: they are upright, whatever the file's own tags still say.
    Image.frombytes(image.mode, image.size, image.tobytes()).save(file, "TIFF", **options)
    return file.getvalue()


if __name__ == "__main__":
    for kind, limit in _LIMITS.items():
        with suppress(ValueError):  # It is lower already.
            resource.setrlimit(kind, (limit, limit))
    read = {"PDF": _pdf_pages, "HEIC": _heic_pages}[sys.argv[1]]
    sys.stdout.buffer.write(msgspec.msgpack.encode(read(sys.stdin.buffer.read())))
