"""The middle of the screen, for the plainer kinds of view."""

from pygame import FRect

from kiosk.flow.view import Icon, Menu, Notice, Paper, Reading, Tone
from kiosk.locale.phrases import Words
from kiosk.screens.canvas import (
    LINE_HEIGHT,
    Align,
    Canvas,
    columns,
    off_bottom,
    off_right,
    off_top,
    rows,
)
from kiosk.screens.controls import Page, Position
from kiosk.screens.theme import OUTLINE, QUIET_TEXT, RULE, TEXT, WHITE

BASELINE = 0.74


def draw_warning(canvas: Canvas, warning: Words, box: FRect) -> FRect:
    """Takes a strip off the top of the box, and gives what is left."""
    strip, rest = off_top(box, 56 if canvas.portrait else 34, 4)
    canvas.panel(strip, canvas.theme.strong(Tone.CAUTION), 10)
    canvas.write(warning, strip.inflate(-20, -4), 20, WHITE, bold=True)
    return rest


def draw_notice(page: Page, notice: Notice, box: FRect) -> None:
    canvas = page.canvas
    box = box.inflate(min(-24, 660 - box.width), 0)
    heights = [
        min(canvas.height(notice.title, 36, box.width, bold=True), 140 if canvas.portrait else 47),
        42 if notice.amount else 0,
        min(canvas.height(notice.text, 22, box.width), 172 if canvas.portrait else 86),
    ]
    diameter = min(148, box.height - sum(heights) - 46)
    box = box.inflate(0, diameter + sum(heights) + 34 - box.height)
    badge, box = off_top(box, diameter, 18)
    strong = canvas.theme.strong(notice.tone)
    canvas.disc(badge.center, diameter, canvas.theme.tint(notice.tone))
    if notice.tone in (Tone.BRAND, Tone.PLAIN):
        canvas.icon(notice.icon, badge.center, diameter * 0.54, strong)
    else:
        canvas.disc(badge.center, diameter * 0.78, strong)
        canvas.icon(notice.icon, badge.center, diameter * 0.48, WHITE)
    title, amount, text = rows(box, heights, 4)
    canvas.write(notice.title, title, 36, bold=True)
    if notice.amount:
        canvas.write_whole(notice.amount, amount, 30)
    canvas.write(notice.text, text, 22, QUIET_TEXT)


def draw_paper(page: Page, paper: Paper, box: FRect) -> None:
    canvas = page.canvas
    heading, box = off_top(box, 170 if canvas.portrait else 50, 8)
    _paper_heading(canvas, paper, heading)
    canvas.panel(box, WHITE, 18, edge=RULE)
    page.paper = canvas.px(box.inflate(-8, -8))
    line = FRect(box.left + 32, box.top + box.height * BASELINE, box.width - 64, 1.6)
    canvas.fill(line, OUTLINE)
    canvas.icon(Icon.CROSS, (line.left + 10, line.top - 16), 22, OUTLINE)
    caption = FRect(line.left, line.top + 5, line.width, min(box.bottom - line.top - 10, 64))
    if paper.problem:
        canvas.write(paper.problem, caption, 21, canvas.theme.strong(Tone.CAUTION), bold=True)
    else:
        canvas.write(paper.prompt, caption, 21, QUIET_TEXT)


def _paper_heading(canvas: Canvas, paper: Paper, box: FRect) -> None:
    box = box.inflate(-8, 0)
    if not (paper.amount or paper.progress):
        canvas.write(paper.heading, box, 27, bold=True)
        return
    if canvas.portrait:
        figure, words = rows(box, [1, 1], 0)
    else:
        width = min(canvas.width(paper.amount, 42, bold=True) + 2, 320) if paper.amount else 200
        figure, words = off_right(box, width, 24)
    if paper.progress:
        _progress(canvas, *paper.progress, figure)
    else:
        canvas.write_whole(paper.amount, figure, 56 if canvas.portrait else 42)
    side = Align.CENTRE if canvas.portrait else Align.START
    canvas.write(paper.heading, words, 25, bold=bool(paper.progress), align=side)


def _progress(canvas: Canvas, done: int, asked: int, box: FRect) -> None:
    pitch = 40
    for index in range(asked):
        centre = (box.centerx + (index - (asked - 1) / 2) * pitch, box.centery)
        canvas.disc(centre, 30, canvas.theme.brand if index <= done else OUTLINE)
        if index < done:
            canvas.icon(Icon.TICK, centre, 20, WHITE)
        else:
            canvas.disc(centre, 22 if index == done else 26, WHITE)


def draw_reading(page: Page, reading: Reading, box: FRect) -> None:
    canvas = page.canvas
    title, box = off_top(box, 54, 8)
    if reading.amount:
        width = canvas.width(reading.amount, 42, bold=True) + 8
        if canvas.portrait or width > box.width / 2:
            amount, box = off_top(box, 50, 8)
        else:
            amount, title = off_right(title, width, 16)
        canvas.write_whole(reading.amount, amount, 42)
    side = Align.CENTRE if canvas.portrait else Align.START
    canvas.write(reading.title, title.inflate(-8, 0), 29, bold=True, align=side)
    size = 21
    room = int((box.height - 28) / (size * LINE_HEIGHT))
    lines = canvas.lines(reading.text, size, box.width - 44)
    first = 0
    if len(lines) > room:
        arrows, box = off_right(box, 64, 8)
        lines = canvas.lines(reading.text, size, box.width - 44)
        last = len(lines) - room
        first = min(page.position.first_line, last)
        has_seen_end = page.position.has_seen_end or first == last
        page.has_unread_text = not has_seen_end
        up, rest = off_top(arrows, 72, 10)
        down, track = off_bottom(rest, 72, 10)
        for icon, place, step in ((Icon.UP, up, 1 - room), (Icon.DOWN, down, room - 1)):
            page.scroll[icon] = Position(None, min(max(first + step, 0), last), has_seen_end)
            page.key(icon, page.scroll[icon], place, 0, plain=False)
        if page.has_unread_text:
            canvas.panel(down, canvas.theme.brand, 10)
            canvas.icon(Icon.DOWN, down.center, 30, WHITE)
        track = track.inflate(8 - track.width, 0)
        canvas.panel(track, RULE, 4)
        length = max(12, track.height * room / len(lines))
        thumb = FRect(track.left, track.top + (track.height - length) * first / last, 8, length)
        canvas.panel(thumb, canvas.theme.brand, 4)
    canvas.panel(box, WHITE, 18, edge=RULE)
    canvas.write_lines(lines[first : first + room], box.inflate(-44, -28), size, TEXT)


def draw_menu(page: Page, menu: Menu, box: FRect) -> None:
    canvas = page.canvas
    across = 1 if canvas.portrait else 3 if len(menu.choices) == 3 else 2
    down = -(-len(menu.choices) // across)
    heading = 50 + (min(canvas.height(menu.text, 21, box.width), 84) if menu.text else 0)
    box = box.inflate(0, min(0, heading + 20 + down * 100 - box.height))
    heading_box, grid = off_top(box, heading, 20)
    title, text = off_top(heading_box, 48)
    canvas.write(menu.title, title, 29, bold=True)
    canvas.write(menu.text, text, 21, QUIET_TEXT)
    places = [
        place for row in rows(grid, [1] * down, 12) for place in columns(row, [1] * across, 12)
    ]
    for choice, place in zip(menu.choices, places, strict=False):
        page.button(choice, place, 22)
