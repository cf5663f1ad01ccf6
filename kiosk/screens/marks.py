"""What moves over a page: the pen's cursor, and the ring around the button aimed at."""

from dataclasses import dataclass
from functools import lru_cache
from io import BytesIO

import pygame
from pygame import Rect, Vector2

from kiosk.screens.controls import RADIUS
from kiosk.screens.theme import TEXT, Colour, Theme


@dataclass(frozen=True)
class Mark:
    image: pygame.Surface
    rect: Rect


def cursor_mark(point_px: Vector2, unit_px: float) -> Mark:
    side_px = round(22 * unit_px)
    image = _ring((side_px, side_px), side_px / 2, 3 * unit_px, TEXT)
    return Mark(image, image.get_rect(center=point_px))


def ring_mark(rect: Rect, unit_px: float, theme: Theme) -> Mark:
    around = rect.inflate(2 * round(4 * unit_px), 2 * round(4 * unit_px))
    return Mark(_ring(around.size, (RADIUS + 2) * unit_px, 3 * unit_px, theme.brand), around)


@lru_cache(maxsize=32)
def _ring(
    size_px: tuple[int, int], radius_px: float, line_px: float, colour: Colour
) -> pygame.Surface:
    """It has a white lining, so that it shows on a dark button as on a light one."""
    width, height = size_px
    outlines = "".join(
        f'<rect x="{inset}" y="{inset}" width="{width - 2 * inset}" height="{height - 2 * inset}"'
        f' rx="{radius_px - inset}" fill="none" stroke="#{shade}" stroke-width="{line_px}"/>'
        for inset, shade in ((line_px * 1.1, "ffffff"), (line_px / 2, bytes(colour).hex()))
    )
    svg = f'<svg width="{width}" height="{height}">{outlines}</svg>'
    return pygame.image.load(BytesIO(svg.encode()), "ring.svg")
