"""Finding the places that a till names, and refusing those that cannot be used."""

import math
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import combinations

from kiosk.pdf.errors import BadPlaceError
from kiosk.pdf.pages import MAX_PLACES, AskedPlace, Box, Place, Size
from kiosk.pdf.worker.original import Original

_AT_A_TAG_MM = Size(55, 16)
_SMALLEST_MM = Size(5, 2.5)
# The fields of real forms overlap each other, and the page's edge, by a hair.
_TOLERANCE_MM = 0.5
_NAMES_LISTED = 10


def resolve(original: Original, asked: Sequence[AskedPlace]) -> tuple[Place, ...]:
    if not 1 <= len(asked) <= MAX_PLACES:
        raise BadPlaceError(f"a document takes 1 to {MAX_PLACES} places, not {len(asked)}")
    # PDFium would end a text at a NUL, and find any blank one everywhere.
    if any(one.text is not None and (not one.text.strip() or "\0" in one.text) for one in asked):
        raise BadPlaceError("a place's text is blank, or has a NUL in it")
    tags = _find_tags(original, asked)
    places = []
    for index, one in enumerate(asked):
        with _blaming(index):
            places.append(_found(original, one, tags))
    signed = [
        Place(field.page, field.box_mm, field.name)
        for field in original.fields
        if field.signed and field.page and field.box_mm
    ]
    for index, one in enumerate(asked):
        if one.text is not None:
            places[index] = _clear_of(places[index], [*places, *signed])
        with _blaming(index):
            _require_usable(original, one, places[index], signed)
    for (index, one), (later, other) in combinations(enumerate(asked), 2):
        if _overlap(places[index], places[later]):
            fault = "is asked for twice" if one == other else f"overlaps {_named(other)}"
            with _blaming(later):
                raise BadPlaceError(f"{_named(one)} {fault}")
    return tuple(places)


@contextmanager
def _blaming(index: int) -> Iterator[None]:
    try:
        yield
    except BadPlaceError as error:
        error.place = index
        raise


def _found(original: Original, asked: AskedPlace, tags: dict[str, list[Place]]) -> Place:
    match asked:
        case AskedPlace(field=str(name), text=None, box_mm=None):
            place = _in_field(original, name)
            if asked.page not in (None, place.page):
                raise BadPlaceError(f"{_named(asked)} is on page {place.page}, not {asked.page}")
            return place
        case AskedPlace(field=None, text=str(text), box_mm=None):
            return _at_tag(original, asked, tags[text])
        case AskedPlace(field=None, text=None, page=int(page), box_mm=tuple(box)):
            return Place(page, Box(*box))
    raise BadPlaceError("a place needs a field, or a text, or a page with a box_mm")


def _in_field(original: Original, name: str) -> Place:
    wanted = unicodedata.normalize("NFC", name)
    found = [one for one in original.fields if unicodedata.normalize("NFC", one.name) == wanted]
    if not found:
        names = ", ".join(f'"{one.name}"' for one in original.fields[:_NAMES_LISTED])
        raise BadPlaceError(f'the PDF has no signature field "{name}"; it has {names or "none"}')
    if len(found) > 1:
        raise BadPlaceError(f'the PDF has {len(found)} signature fields called "{name}"')
    field = found[0]
    if field.signed:
        raise BadPlaceError(f'the field "{name}" is already signed')
    if not (field.page and field.box_mm):
        raise BadPlaceError(f'the field "{name}" is hidden, or is not in one place on one page')
    return Place(field.page, field.box_mm, field.name)


def _find_tags(original: Original, asked: Sequence[AskedPlace]) -> dict[str, list[Place]]:
    """Everywhere that each tag stands. Each page is read once, for all the tags."""
    tags = [one for one in asked if one.text]
    found: dict[str, list[Place]] = {one.text: [] for one in tags if one.text}
    pages = {one.page for one in tags if one.page is not None}
    if any(one.page is None for one in tags):
        pages.update(range(1, len(original.pages) + 1))
    for page in sorted(pages):
        for text, box in original.viewer.find(page, list(found)):
            found[text].append(Place(page, box))
    return found


def _at_tag(original: Original, asked: AskedPlace, tags: list[Place]) -> Place:
    """A box whose bottom left corner is the tag's, moved onto the page if it would stick out."""
    tags = [tag for tag in tags if asked.page in (None, tag.page)]
    if not tags:
        where = f"on page {asked.page}" if asked.page else "in the PDF"
        raise BadPlaceError(f"{_named(asked)} is not {where}")
    if len(tags) > 1:
        pages = ", ".join(map(str, sorted({tag.page for tag in tags})[:_NAMES_LISTED]))
        raise BadPlaceError(f"{_named(asked)} stands {len(tags)} times in the PDF (page {pages})")
    page, tag = tags[0].page, tags[0].box_mm
    whole = Box(0, 0, *original.viewer.geometry(page).size)
    if not all(tag.shared_with(whole)[2:]):
        raise BadPlaceError(f"{_named(asked)} is outside the visible part of page {page}")
    width, height = _AT_A_TAG_MM
    box = Box(min(tag.left, whole.width - width), max(tag.bottom - height, 0), width, height)
    return Place(page, box.shared_with(whole))


def _clear_of(place: Place, others: Sequence[Place]) -> Place:
    """A tag's box, made narrower or lower where that keeps it out of a neighbour's."""
    for other in others:
        if _overlap(place, other):
            box, neighbour = place.box_mm, other.box_mm
            narrower = box._replace(width=neighbour.left - box.left)
            lower = box._replace(top=neighbour.bottom, height=box.bottom - neighbour.bottom)
            if usable := list(filter(_is_large_enough, (narrower, lower))):
                place = Place(place.page, max(usable, key=lambda one: one.width * one.height))
    return Place(place.page, Box(*(round(mm, 2) for mm in place.box_mm)))


def _require_usable(
    original: Original, asked: AskedPlace, place: Place, signed: Sequence[Place]
) -> None:
    box, size = place.box_mm, original.viewer.geometry(place.page).size
    beyond = -box.left, -box.top, box.right - size.width, box.bottom - size.height
    if not all(map(math.isfinite, box)) or max(beyond) > _TOLERANCE_MM:
        raise BadPlaceError(
            f"{_named(asked)} is off the page, which is {size.width:.0f} by {size.height:.0f} mm"
        )
    if not _is_large_enough(box):
        raise BadPlaceError(
            f"{_named(asked)} is too small: a place needs {_SMALLEST_MM.width} by "
            f"{_SMALLEST_MM.height} mm"
        )
    for earlier in signed:
        if _overlap(place, earlier):
            raise BadPlaceError(f'{_named(asked)} overlaps the signed field "{earlier.field}"')


def _is_large_enough(box: Box) -> bool:
    return box.width >= _SMALLEST_MM.width and box.height >= _SMALLEST_MM.height


def _overlap(one: Place, other: Place) -> bool:
    shared = one.box_mm.shared_with(other.box_mm)
    return one.page == other.page and min(shared.width, shared.height) > _TOLERANCE_MM


def _named(asked: AskedPlace) -> str:
    if asked.field is not None:
        return f'the field "{asked.field}"'
    if asked.text is not None:
        return f'the text "{asked.text}"'
    return f"the box [{', '.join(f'{mm:g}' for mm in asked.box_mm or ())}] on page {asked.page}"
