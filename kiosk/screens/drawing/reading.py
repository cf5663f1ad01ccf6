"""Draws a text that must be read to its end: a request's terms, or the consent text."""

from bisect import bisect_right
from itertools import accumulate

from pygame import FRect

from kiosk.flow.view import Move, ReadingBody
from kiosk.screens.drawing.canvas import Align, Canvas, off_bottom, off_right, off_top
from kiosk.screens.drawing.page import Page, PageState
from kiosk.screens.drawing.text import LINE_HEIGHT, Line
from kiosk.screens.drawing.theme import KEY, RULE, TEXT, WHITE

# It takes the first that shows it whole, and scrolls at the last, which no button's label exceeds.
_SIZES = (34, 30, 27, 24)
_PADDING = (-40, -20)


def draw_reading(page: Page, reading: ReadingBody, box: FRect) -> None:
    canvas = page.canvas
    box = _heading(canvas, reading, box)
    inside = box.inflate(_PADDING)
    for size in (one * canvas.text_scale for one in _SIZES):
        room = int(inside.height / (size * LINE_HEIGHT))
        # No letter is narrower than a fifth of its size, so a long text need not be set each time.
        may_fit = len(reading.text) * size / 5 < room * inside.width
        if may_fit and len(lines := canvas.lines(reading.text, size, inside.width)) <= room:
            break
    else:
        arrows, box = off_right(box, 64, 8)
        inside = box.inflate(_PADDING)
        lines = _scrolled(
            page, reading, canvas.lines(reading.text, size, inside.width), room, arrows
        )
    canvas.panel(box, WHITE, 18, edge=RULE)
    canvas.write_lines(lines, inside, size, TEXT)


def _heading(canvas: Canvas, reading: ReadingBody, box: FRect) -> FRect:
    """Draws the title and the amount, and gives what is left of the box."""
    title, box = off_top(box, 76 if canvas.portrait else 50, 6)
    if reading.amount:
        width = canvas.width(reading.amount, 38, bold=True) + 8
        if canvas.portrait or width > box.width / 2:
            amount, box = off_top(box, 50, 8)
        else:
            amount, title = off_right(title, width, 16)
        canvas.write_whole(reading.amount, amount, 38)
    side = Align.CENTRE if canvas.portrait else Align.START
    canvas.write(reading.title, title.inflate(-8, 0), 29, bold=True, align=side)
    return box


def _scrolled(
    page: Page, reading: ReadingBody, lines: tuple[Line, ...], room: int, box: FRect
) -> tuple[Line, ...]:
    """Draws the arrows and their track in the box, and gives the lines that are in view."""
    canvas, last = page.canvas, max(len(lines) - room, 0)
    # Spaces are left out of the count, since wrapping drops some.
    starts = [0, *accumulate(len(line.text.replace(" ", "")) or 1 for line in lines)]
    first = min(bisect_right(starts, page.position.scrolled_by) - 1, last)
    has_seen_end = reading.was_read or page.position.has_seen_end or first == last
    page.has_unread_text = not has_seen_end
    up, rest = off_top(box, 72, 10)
    down, track = off_bottom(rest, 72, 10)
    for move, place, step in ((Move.UP, up, 1 - room), (Move.DOWN, down, room - 1)):
        page.scroll[move] = PageState(None, starts[min(max(first + step, 0), last)], has_seen_end)
        page.key(move, page.scroll[move], place, 0, plain=False)
    if page.has_unread_text:
        canvas.panel(down, canvas.theme.brand, 10)
        canvas.icon(Move.DOWN, down.center, 30, WHITE)
    track = track.inflate(8 - track.width, 0)
    canvas.panel(track, KEY, 4)
    length = max(12, track.height * min(room / len(lines), 1))
    top = track.top + (track.height - length) * first / max(last, 1)
    canvas.panel(FRect(track.left, top, 8, length), canvas.theme.brand, 4)
    return lines[first : first + room]
