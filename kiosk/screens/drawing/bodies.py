"""Draws the middle of the screen: one function for each kind of body that a view can have.

Sizes, gaps and margins are in the design units of `canvas.py`.
"""

import math
from itertools import pairwise
from typing import TYPE_CHECKING

import pygame
from pygame import FRect

from kiosk.flow.states import FlowEvent, Press
from kiosk.flow.view import (
    AnalysisBody,
    ComparisonBody,
    EntryBody,
    Icon,
    MenuBody,
    NoticeBody,
    OptionsBody,
    SigningBody,
    Tone,
)
from kiosk.locale.phrases import Words, _, written_amount
from kiosk.screens.drawing.canvas import (
    Align,
    Canvas,
    columns,
    off_bottom,
    off_left,
    off_right,
    off_top,
    rows,
    scaled_on_white,
)
from kiosk.screens.drawing.page import Action, Page, PageState
from kiosk.screens.drawing.text import LINE_HEIGHT
from kiosk.screens.drawing.theme import INK, OUTLINE, QUIET_TEXT, RULE, TEXT, WHITE, Colour

if TYPE_CHECKING:  # The first screen is drawn before numpy loads.
    from kiosk.service.visits.explanation import Gauge
    from models.ink.ink import Ink

BASELINE = 0.74
# Above the paper. Shrunk to take two lines, it is still as large as a button's label.
_TERMS = 30.3

_LETTERS = ["q w e r t y u i o p", "a s d f g h j k l -", "⇧ z x c v b n m . ⌫", "123 áñ ␣ ' @"]
_ACCENTS = ["á à ä é è í ì ó ò ö", "ú ù ü ñ ç ã õ â ê ô", "⇧ _ / + # & ( ) , ⌫", "123 abc ␣ : ?"]
_LAYOUTS = {
    "123": ["1 2 3", "4 5 6", "7 8 9", "abc 0 ⌫"],
    "PIN": ["1 2 3", "4 5 6", "7 8 9", "∅ 0 ⌫"],
    "abc": _LETTERS,
    "ABC": [row.upper() for row in _LETTERS],
    "áñ": _ACCENTS,
    "ÁÑ": [row.upper() for row in _ACCENTS],
}

_SMALLEST_BADGE = 60
_FULL_BAR = 1.5
_BADGE_HEIGHT = 19


def draw_warning(canvas: Canvas, warning: Words, box: FRect) -> FRect:
    """Takes a strip off the top of the box, and gives what is left."""
    strip, rest = off_top(box, 56 if canvas.portrait else 34, 4)
    canvas.panel(strip, canvas.theme.strong(Tone.CAUTION), 10)
    canvas.write(warning, strip.inflate(-20, -4), 20, WHITE, bold=True)
    return rest


def draw_notice(page: Page, notice: NoticeBody, box: FRect) -> None:
    canvas = page.canvas
    scale = canvas.text_scale
    box = box.inflate(min(-24, 660 * scale - box.width), 0)
    most_title, most_text = (140, 172) if canvas.portrait else (47, 86)
    heights = [
        min(canvas.height(notice.title, 36 * scale, box.width, bold=True), most_title * scale),
        42 * scale if notice.amount else 0,
        min(canvas.height(notice.text, 22 * scale, box.width), most_text * scale),
    ]
    # The icon gives way to the words, down to its smallest.
    share = min(1, (box.height - 46 - _SMALLEST_BADGE) / sum(heights))
    heights = [height * share for height in heights]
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
    canvas.write(notice.text, text, 22, QUIET_TEXT, may_cut=False)


def draw_paper(page: Page, paper: SigningBody, box: FRect) -> None:
    canvas = page.canvas
    heading, box = off_top(box, (170 if canvas.portrait else 58) * canvas.text_scale, 4)
    _paper_heading(canvas, paper, heading)
    canvas.panel(box, WHITE, 18, edge=RULE)
    page.paper = canvas.px(box.inflate(-8, -8))
    # On a short paper the line rises, to leave two lines of text their size.
    line_top = min(box.top + box.height * BASELINE, box.bottom - 65)
    line = FRect(box.left + 32, line_top, box.width - 64, 1.6)
    canvas.fill(line, OUTLINE)
    canvas.icon(Icon.CROSS, (line.left + 10, line.top - 16), 22, OUTLINE)
    caption = FRect(line.left, line.top + 5, line.width, min(box.bottom - line.top - 10, 64))
    if paper.problem:
        canvas.write(paper.problem, caption, 21, canvas.theme.strong(Tone.CAUTION), bold=True)
    elif paper.call:
        for words, row in zip(paper.call, rows(caption, [1] * len(paper.call), 0), strict=True):
            canvas.write(words, row, 21, bold=True)
    else:
        canvas.write(paper.prompt, caption, 20, QUIET_TEXT)


def _paper_heading(canvas: Canvas, paper: SigningBody, box: FRect) -> None:
    box = box.inflate(-8, 0)
    if not (paper.amount or paper.progress):
        canvas.write(paper.heading, box, _TERMS, bold=True, may_cut=paper.may_cut)
        return
    if canvas.portrait:
        figure, words = rows(box, [1, 1], 0)
    else:
        width = canvas.width(paper.amount, 42 * canvas.text_scale, bold=True) + 2
        # The terms come first, and the amount keeps what they leave, or else its least.
        spare = box.width - 16 - canvas.width(paper.heading, 24 * canvas.text_scale) * 0.6
        width = min(width, 320, max(spare, 220)) if paper.amount else 200
        figure, words = off_right(box, width, 16)
    if paper.progress:
        _progress(canvas, *paper.progress, figure)
    else:
        canvas.write_whole(paper.amount, figure, 56 if canvas.portrait else 42)
    side = Align.CENTRE if canvas.portrait else Align.START
    canvas.write(
        paper.heading, words, _TERMS, bold=bool(paper.progress), align=side, may_cut=paper.may_cut
    )


def _progress(canvas: Canvas, done: int, asked: int, box: FRect) -> None:
    pitch = 40
    for index in range(asked):
        centre = (box.centerx + (index - (asked - 1) / 2) * pitch, box.centery)
        canvas.disc(centre, 30, canvas.theme.brand if index <= done else OUTLINE)
        if index < done:
            canvas.icon(Icon.TICK, centre, 20, WHITE)
        else:
            canvas.disc(centre, 22 if index == done else 26, WHITE)


def draw_options(page: Page, options: OptionsBody, box: FRect) -> None:
    """Nothing here moves with what is chosen, so a second press undoes a switch."""
    across = 2 if page.canvas.portrait else 3
    down = math.ceil(len(options.languages) / across)
    if page.canvas.portrait:
        languages, switches = rows(box, [3, 3], 24)
        places = rows(switches, [1] * len(options.switches), 10)
    else:
        languages, switches = rows(box, [2, 1.3], 24)
        places = columns(switches, [1] * len(options.switches), 10)
    grid = [
        cell for row in rows(languages, [1] * down, 10) for cell in columns(row, [1] * across, 10)
    ]
    for button, place in zip(options.languages, grid, strict=False):
        page.choice(button, place, button.value in options.chosen, is_switch=False)
    for button, place in zip(options.switches, places, strict=True):
        page.choice(button, place, button.value in options.chosen, is_switch=True)


def draw_menu(page: Page, menu: MenuBody, box: FRect) -> None:
    canvas = page.canvas
    across = 1 if canvas.portrait else len(menu.choices) if len(menu.choices) in (1, 3) else 2
    down = -(-len(menu.choices) // across)
    scale = canvas.text_scale
    is_one_line = len(canvas.lines(menu.title, 29 * scale, box.width, bold=True)) == 1
    title_height = (48 if is_one_line else 78) * scale
    text_height = min(canvas.height(menu.text, 21 * scale, box.width), 84) if menu.text else 0
    heading = title_height + 2 + text_height
    box = box.inflate(0, min(0, heading + 20 + down * 100 - box.height))
    heading_box, grid = off_top(box, heading, 20)
    title, text = off_top(heading_box, title_height)
    canvas.write(menu.title, title, 29, bold=True)
    canvas.write(menu.text, text, 21, QUIET_TEXT)
    places = [
        place for row in rows(grid, [1] * down, 12) for place in columns(row, [1] * across, 12)
    ]
    for choice, place in zip(menu.choices, places, strict=False):
        page.button(choice, place, 22)


def draw_entry(page: Page, entry: EntryBody, box: FRect) -> None:
    canvas = page.canvas
    layout = page.position.keys or entry.keys
    digits = layout in ("123", "PIN")
    if canvas.portrait:
        keys, form = off_bottom(box, min(box.height - 200, 340 if digits else 290), 12)
    elif digits:
        form, keys = columns(box, [1, 1], 12)
    else:
        form, keys = off_top(box, 60, 10)
    if form.height < 100:
        label, field = columns(form, [1, 1.15], 16)
        colour = canvas.theme.strong(Tone.BAD) if entry.problem else TEXT
        canvas.write(entry.problem or entry.prompt, label, 23, colour, bold=True, align=Align.START)
    else:
        form = form.inflate(0, min(0, 88 + 152 * canvas.text_scale - form.height))
        beside = (form.height - 80) / 2
        label, field, problem = rows(form, [beside, 64, beside], 8)
        canvas.write(entry.prompt, label.inflate(-24, 0), 28, bold=True)
        canvas.write(entry.problem, problem, 20, canvas.theme.strong(Tone.BAD), bold=True)
    _field(canvas, entry.typed, field)
    gap = 8 if digits else 5
    for names, row in zip(_LAYOUTS[layout], rows(keys, [1] * 4, gap), strict=True):
        weights = [4.5 if name == "␣" else 1.5 if len(name) > 1 else 1 for name in names.split()]
        places = columns(row, [1] * 3 if digits else weights, gap)
        for name, place in zip(names.split(), places, strict=True):
            if name == "∅":
                continue
            face, action = _key(name, layout)
            plain = isinstance(action, Press) and action.event is FlowEvent.TYPED
            size = 20 if name == "␣" or not plain else 32 if digits else 25
            page.key(face, action, place, size, plain)


def _key(name: str, layout: str) -> tuple[Words | Icon, Action]:
    if name in _LAYOUTS:
        return name, PageState(keys=name)
    if name == "⇧":
        return Icon.SHIFT, PageState(keys=layout.swapcase())
    if name == "⌫":
        return Icon.BACKSPACE, Press(FlowEvent.RUBBED_OUT)
    if name == "␣":
        return _("space"), Press(FlowEvent.TYPED, " ")
    return name, Press(FlowEvent.TYPED, name)


def _field(canvas: Canvas, typed: str, box: FRect) -> None:
    canvas.panel(box, WHITE, 12, edge=canvas.theme.brand, edge_width=2)
    inside, size = box.inflate(-36, 0), 28 * canvas.text_scale
    shown = typed
    while canvas.width(shown, size, bold=True) > inside.width:
        typed = typed[1:]
        shown = "…" + typed
    canvas.write_whole(shown, inside, 28)
    caret_x = inside.centerx + canvas.width(shown, size, bold=True) / 2 + 3
    canvas.fill(FRect(caret_x, box.centery - 16, 2, 32), canvas.theme.brand)


def draw_comparison(page: Page, comparison: ComparisonBody, box: FRect) -> None:
    canvas = page.canvas
    title, box = off_top(box, 64 if canvas.portrait else 32)
    canvas.write(comparison.title, title, 24, bold=True)
    said = [(comparison.reason, 18, TEXT), *((one, 16, QUIET_TEXT) for one in comparison.sentences)]
    for words, size, colour in said:
        line, box = off_top(box, canvas.height(words, size, box.width))
        canvas.write(words, line, size, colour)
    scale, box = off_top(box, 26 if comparison.gauge else 0, 4)
    if comparison.gauge:
        _gauge(canvas, comparison.gauge, scale)
    attempt, references = (rows if canvas.portrait else columns)(box, [1, 1.25], 10)
    _signature(canvas, comparison.attempt, _card(canvas, _("This attempt"), attempt), INK)
    grid = _card(canvas, comparison.references_label, references)
    if comparison.origin:
        origin, grid = off_top(grid, 22, 2)
        canvas.write(comparison.origin, origin, 16, QUIET_TEXT, align=Align.START)
    count = len(comparison.references) or 1
    # The grid that best suits signatures about twice as wide as they are tall.
    across = max(
        range(1, count + 1),
        key=lambda n: min(grid.width / n, 2 * grid.height / math.ceil(count / n)),
    )
    down = math.ceil(count / across)
    places = [cell for row in rows(grid, [1] * down, 4) for cell in columns(row, [1] * across, 10)]
    for ink, place in zip(comparison.references, places, strict=False):
        _signature(canvas, ink, place, TEXT)


def _gauge(canvas: Canvas, gauge: "Gauge", box: FRect) -> None:
    """A mark for the score, on the three stretches that the thresholds make."""
    low, box = off_left(box, canvas.width(_("Reject"), 16) + 4, 8)
    high, track = off_right(box, canvas.width(_("Accept"), 16) + 4, 8)
    canvas.write(_("Reject"), low, 16, QUIET_TEXT)
    canvas.write(_("Accept"), high, 16, QUIET_TEXT)
    ends = map(gauge.share, (gauge.low, gauge.reject_below, gauge.accept_from, gauge.high))
    for tone, (start, end) in zip((Tone.BAD, Tone.CAUTION, Tone.GOOD), pairwise(ends), strict=True):
        left, width = track.left + start * track.width, (end - start) * track.width
        canvas.fill(FRect(left, track.centery - 4, max(width - 2, 0), 8), canvas.theme.strong(tone))
    at = track.left + gauge.share(gauge.score) * track.width
    canvas.panel(FRect(at - 3, track.top + 2, 6, track.height - 4), TEXT, 3)


def draw_analysis(page: Page, analysis: AnalysisBody, box: FRect) -> None:
    def signed(score: float) -> str:
        return written_amount(f"{score:+z.1f}", "", canvas.language)

    canvas = page.canvas
    title, box = off_top(box, 64 if canvas.portrait else 32, 10)
    canvas.write(analysis.title, title, 24, bold=True)
    picture, scores = rows(box, [1, 1.2], 10) if canvas.portrait else columns(box, [1.1, 1], 10)
    _blobs(canvas, analysis, _card(canvas, _("Image and its blobs"), picture))
    table = _card(canvas, _("Score: {score}", score=signed(analysis.score)), scores)
    table.height = min(table.height, 40 * len(analysis.experts))
    places = rows(table, [1] * len(analysis.experts), 0) if analysis.experts else []
    for (name, score), row in zip(analysis.experts.items(), places, strict=True):
        label, row = off_left(row, 142, 4)
        figure, track = off_right(row, 52, 4)
        size = min(17, row.height / LINE_HEIGHT)
        canvas.write(name, label, size, align=Align.START)
        canvas.write(signed(score), figure, size, bold=True, align=Align.END)
        track = track.inflate(0, 10 - track.height)
        canvas.panel(track, RULE, 5)
        length = track.width / 2 * min(abs(score) / _FULL_BAR, 1)
        bar = FRect(track.centerx - (length if score < 0 else 0), track.top, length, track.height)
        canvas.fill(bar, canvas.theme.strong(Tone.BAD if score < 0 else Tone.GOOD))
        canvas.fill(FRect(track.centerx - 0.7, track.top - 3, 1.4, track.height + 6), OUTLINE)


def _card(canvas: Canvas, label: Words, box: FRect) -> FRect:
    canvas.panel(box, WHITE, 14, edge=RULE)
    heading, inside = off_top(box.inflate(-28, -18), 24, 2)
    canvas.write(label, heading, 17, QUIET_TEXT, bold=True, align=Align.START)
    return inside


def _signature(canvas: Canvas, ink: "Ink", box: FRect, colour: Colour) -> None:
    # Drawn at twice the size and shrunk: ten of these must fit in one frame.
    rect = canvas.px(box)
    low, extent = ink.corner_mm, ink.extent_mm.clip(min=1)
    width_px = 2 * canvas.length_px(2 if box.height > 120 else 1.5)
    scale = float(min((2 * rect.width - 4 * width_px, 2 * rect.height - 4 * width_px) / extent))
    large = pygame.Surface((extent * scale + 4 * width_px).tolist(), pygame.SRCALPHA)
    large.fill((*colour, 0))
    points_px = ((ink.xy_mm - low) * scale + 2 * width_px).tolist()
    for stroke in ink.strokes:
        line = points_px[stroke]
        pygame.draw.circle(large, colour, line[0], width_px / 2)
        pygame.draw.lines(large, colour, False, [line[0], *line], width_px)
    image = pygame.transform.smoothscale_by(large, 0.5)
    canvas.surface.blit(image, image.get_rect(center=rect.center))


def _blobs(canvas: Canvas, analysis: AnalysisBody, box: FRect) -> None:
    """The largest blobs' numbers stand above and below the image, and hide none of it."""
    source = pygame.image.frombuffer(analysis.picture.pixels, analysis.picture.size_px, "RGB")
    frame = FRect(source.get_rect()).fit(box.inflate(0, -2 * (_BADGE_HEIGHT + 6)))
    rect = canvas.px(frame)
    canvas.surface.blit(scaled_on_white(source, rect.size), rect)
    scale = frame.width / source.width
    width = max((canvas.width(blob.number, 14, bold=True) for blob in analysis.blobs), default=0)
    room = min(int(box.width / (width + 12)), 6)
    largest = sorted(analysis.blobs, key=lambda blob: -blob.area_px)[: 2 * room]
    downward = sorted(largest, key=lambda blob: blob.y_px)
    half = (len(downward) + 1) // 2
    for blobs, y in (
        (downward[:half], frame.top - 4 - _BADGE_HEIGHT / 2),
        (downward[half:], frame.bottom + 4 + _BADGE_HEIGHT / 2),
    ):
        for index, blob in enumerate(sorted(blobs, key=lambda blob: blob.x_px)):
            badge = FRect(0, 0, width + 10, _BADGE_HEIGHT)
            badge.center = box.left + box.width * (index + 0.5) / len(blobs), y
            spot = frame.left + blob.x_px * scale, frame.top + blob.y_px * scale
            ends_px = [pygame.Vector2(end) * canvas.unit_px for end in (badge.center, spot)]
            pygame.draw.aaline(canvas.surface, canvas.theme.brand, ends_px[0], ends_px[1])
            canvas.disc(spot, 6, canvas.theme.brand)
            canvas.panel(badge, canvas.theme.brand, 9)
            canvas.write(blob.number, badge, 14, WHITE, bold=True)
