"""What staff see of an attempt."""

import math
from typing import TYPE_CHECKING

import pygame
from pygame import FRect

from kiosk.flow.view import Analysis, Comparison, Tone
from kiosk.locale.phrases import Words, _
from kiosk.screens.canvas import (
    LINE_HEIGHT,
    Align,
    Canvas,
    columns,
    off_left,
    off_right,
    off_top,
    rows,
    scaled_on_white,
)
from kiosk.screens.controls import Page
from kiosk.screens.theme import INK, OUTLINE, QUIET_TEXT, RULE, TEXT, WHITE, Colour

if TYPE_CHECKING:
    from models.ink.ink import Ink

_FULL_BAR = 1.5
_BADGE_HEIGHT = 19


def draw_comparison(page: Page, comparison: Comparison, box: FRect) -> None:
    canvas = page.canvas
    title, box = off_top(box, 64 if canvas.portrait else 32)
    reason, box = off_top(box, 80 if canvas.portrait else 44, 4)
    canvas.write(comparison.title, title, 24, bold=True)
    canvas.write(comparison.reason, reason, 20, QUIET_TEXT)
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


def draw_analysis(page: Page, analysis: Analysis, box: FRect) -> None:
    canvas = page.canvas
    title, box = off_top(box, 64 if canvas.portrait else 32, 10)
    canvas.write(analysis.title, title, 24, bold=True)
    picture, scores = rows(box, [1, 1.2], 10) if canvas.portrait else columns(box, [1.1, 1], 10)
    _blobs(canvas, analysis, _card(canvas, _("Image and its blobs"), picture))
    table = _card(canvas, _("Score: {score}", score=f"{analysis.score:+z.1f}"), scores)
    table.height = min(table.height, 40 * len(analysis.experts))
    places = rows(table, [1] * len(analysis.experts), 0) if analysis.experts else []
    for (name, score), row in zip(analysis.experts.items(), places, strict=True):
        label, row = off_left(row, 142, 4)
        figure, track = off_right(row, 52, 4)
        size = min(17, row.height / LINE_HEIGHT)
        canvas.write(name, label, size, align=Align.START)
        canvas.write(f"{score:+z.1f}", figure, size, bold=True, align=Align.END)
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


def _blobs(canvas: Canvas, analysis: Analysis, box: FRect) -> None:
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
