"""A picture for people: the original with what was found marked, and what the verifier saw."""

import base64
import io

from PIL import Image, ImageDraw, ImageOps

from models.image.render import to_png
from models.ink.ink import Ink
from models.scans.reading import PictureSearch

_ORIGINAL_PX, _SEEN_PX = (900, 900), (512, 256)
_GAP_PX = 12
# A card's print stays legible, in about 20 kB.
_SMALL_PX, _SMALL_QUALITY = (960, 2400), 40
_SURE, _UNSURE, _GIVEN, _GROUND = "#0a7d33", "#c2410c", "#1d4ed8", "#d4d4d8"


def preview_png(search: PictureSearch) -> bytes:
    file = io.BytesIO()
    _side_by_side(search).save(file, "PNG", compress_level=3)
    return file.getvalue()


def small_preview(found: PictureSearch | Ink) -> str:
    """A data URL that is small enough to keep. Ink from a pen has no original to stand beside."""
    image = _seen(found).reduce(2) if isinstance(found, Ink) else _side_by_side(found)
    image.thumbnail(_SMALL_PX, Image.Resampling.HAMMING)
    file = io.BytesIO()
    image.save(file, "WEBP", quality=_SMALL_QUALITY, method=2)
    return f"data:image/webp;base64,{base64.b64encode(file.getvalue()).decode()}"


def _seen(ink: Ink) -> Image.Image:
    return Image.open(io.BytesIO(to_png(ink))).convert("RGB")


def _side_by_side(search: PictureSearch) -> Image.Image:
    """Each page on the left, with a numbered box for each candidate, and their ink on the right."""
    pages = [
        ImageOps.contain(
            Image.fromarray(page.grey if page.colour is None else page.colour), _ORIGINAL_PX
        ).convert("RGB")
        if min(page.grey.shape) * _ORIGINAL_PX[0] > max(page.grey.shape)
        else Image.new("RGB", (1, 1))
        for page in search.pages
    ]
    for number, page in enumerate(pages, 1):
        if search.region and search.region.page in (None, number):
            rows, columns = search.region.window(page.height, page.width)
            box = (columns.start, rows.start, columns.stop - 1, rows.stop - 1)
            ImageDraw.Draw(page).rectangle(box, outline=_GIVEN, width=2)
    colour = _UNSURE if search.refusal else _SURE
    seen = []
    for number, candidate in enumerate(search.candidates, 1):
        page = pages[(candidate.region.page or 1) - 1]
        rows, columns = candidate.region.window(page.height, page.width)
        _mark(page, (columns.start, rows.start, columns.stop, rows.stop), number, colour)
        seen.append(_seen(candidate.ink))
        _mark(seen[-1], (0, 0, *_SEEN_PX), number, colour)
    height = max(sum(each.height + _GAP_PX for each in column) for column in (pages, seen))
    left = max(page.width for page in pages) + 2 * _GAP_PX
    whole = Image.new("RGB", (left + _SEEN_PX[0] + _GAP_PX, height + _GAP_PX), _GROUND)
    for x, column in ((_GAP_PX, pages), (left, seen)):
        y = _GAP_PX
        for each in column:
            whole.paste(each, (x, y))
            y += each.height + _GAP_PX
    return whole


def _mark(image: Image.Image, box: tuple[int, int, int, int], number: int, colour: str) -> None:
    left, top, right, bottom = box
    draw = ImageDraw.Draw(image)
    draw.rectangle((left, top, right - 1, bottom - 1), outline=colour, width=2)
    draw.rectangle((left, top, left + 23, top + 21), colour)
    draw.text((left + 12, top + 11), str(number), "white", anchor="mm", font_size=16)
