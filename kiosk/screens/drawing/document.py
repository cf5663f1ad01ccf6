"""Draws a page of a document, with the keys that move about in it.

It takes the whole screen, header included, since a small one has no room to spare.
"""

from dataclasses import dataclass

import pygame
from pygame import FRect, Rect

from kiosk.flow.states import FlowEvent, Press
from kiosk.flow.view import DocumentBody, Move, Tone, View
from kiosk.locale.phrases import _
from kiosk.screens.drawing.canvas import (
    Align,
    Canvas,
    columns,
    off_bottom,
    off_right,
    off_top,
    rows,
)
from kiosk.screens.drawing.page import Page
from kiosk.screens.drawing.theme import DESK, GROUND, OUTLINE, QUIET_TEXT, RULE, WHITE

_TITLE = 44
_BUTTON = 61
_GAP = 5
# Pictures of a page take most of the memory that a document needs, and this is wide enough to read.
_WIDEST_PAGE_PX = 1200
_KEYS = (
    (Move.FIRST_PAGE, Move.LAST_PAGE),
    (Move.PREVIOUS_PAGE, Move.NEXT_PAGE),
    (Move.ZOOM_OUT, Move.ZOOM_IN),
    (Move.LEFT, Move.RIGHT),
    (Move.UP, Move.DOWN),
)
# Multiplied into the page, as a highlighter would be, so that it hides nothing.
HIGHLIGHT = (255, 240, 160)


@dataclass(frozen=True)
class _Parts:
    """Where everything stands on one screen. `keys` has a box for each pair of `_KEYS`."""

    title: FRect
    area: FRect
    keys: list[FRect]
    buttons: list[FRect]

    @classmethod
    def of(cls, canvas: Canvas) -> "_Parts":
        if canvas.portrait:
            controls, rest = off_bottom(canvas.box, 52 + _BUTTON + 3 * _GAP)
            row, keys = off_bottom(controls.inflate(-2 * _GAP, -2 * _GAP), _BUTTON, _GAP)
            pairs, buttons = columns(keys, [1] * len(_KEYS), _GAP), columns(row, [1] * 3, _GAP)
        else:
            controls, rest = off_right(canvas.box, 136)
            inside = controls.inflate(-2 * _GAP, -2 * _GAP)
            # Cancel stands far from the keys that are pressed most.
            cancel, inside = off_top(inside, _BUTTON, _GAP)
            column, keys = off_bottom(inside, 2 * _BUTTON + _GAP, _GAP)
            pairs = rows(keys, [1] * len(_KEYS), _GAP)
            buttons = [cancel, *rows(column, [1, 1], _GAP)]
        title, area = off_top(rest, _TITLE)
        return cls(title, area, pairs, buttons)


def page_area_px(canvas: Canvas) -> tuple[int, int]:
    """The size of the part of this screen that shows the page."""
    width_px, height_px = canvas.px(_Parts.of(canvas).area).size
    return min(width_px, _WIDEST_PAGE_PX), height_px


def draw_document(page: Page, view: View, document: DocumentBody) -> None:
    canvas, parts = page.canvas, _Parts.of(page.canvas)
    canvas.fill(canvas.box, GROUND)
    page.document = canvas.px(parts.area)
    _sheet(canvas, document, parts.area)
    _title(page, view, document, parts.title)
    for pair, box in zip(_KEYS, parts.keys, strict=True):
        for move, place in zip(pair, columns(box, [1, 1], _GAP), strict=True):
            if move in document.moves:
                page.key(move, Press(FlowEvent.MOVE, move), place, 0, plain=False)
            else:
                canvas.panel(place, GROUND, 10, edge=RULE)
                canvas.icon(move, place.center, 30, RULE)
    for button, place in zip(view.buttons, parts.buttons, strict=True):
        page.button(button, place, 20)


def _title(page: Page, view: View, document: DocumentBody, box: FRect) -> None:
    canvas, inside = page.canvas, box.inflate(-20, -2)
    if view.closing_in_s is not None:
        canvas.fill(box, canvas.theme.strong(Tone.CAUTION))
        canvas.write(view.countdown, inside, 20, WHITE, bold=True)
        return
    if view.has_options:
        place, inside = off_right(inside, 84, 12)
        page.options_button(place.inflate(0, -4), FRect(place.left, 0, 84, _TITLE), key=True)
    number = _("Page {number} of {count}", number=document.page, count=document.page_count)
    counter, title = off_right(inside, canvas.width(number, 19 * canvas.text_scale, True) + 2, 12)
    canvas.write(number, counter, 19, bold=True)
    canvas.write(document.title, title, 19, QUIET_TEXT, align=Align.START)


def _sheet(canvas: Canvas, document: DocumentBody, box: FRect) -> None:
    surface, area = canvas.surface, canvas.px(box)
    sheet = Rect((0, 0), document.size_px)
    sheet.center = area.center
    surface.fill(DESK, area)
    surface.fill(WHITE, sheet)
    if document.picture is None:
        canvas.write(_("One moment…"), box, 22, QUIET_TEXT)
    else:
        surface.set_clip(sheet)
        picture = pygame.image.frombuffer(document.picture.pixels, document.picture.size_px, "RGB")
        surface.blit(picture, sheet.move(document.picture_at_px))
        line_px = canvas.length_px(1.6)
        for mark in document.marks_px:
            rect = Rect(mark).move(sheet.topleft)
            surface.fill(HIGHLIGHT, rect.clip(sheet), pygame.BLEND_RGB_MULT)
            around = rect.inflate(2 * line_px, 2 * line_px)
            pygame.draw.rect(surface, canvas.theme.brand, around, line_px)
        surface.set_clip(None)
    pygame.draw.rect(surface, OUTLINE, area, 1)
