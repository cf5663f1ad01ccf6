"""What is drawn over a page and moves: the ink, the pen's cursor and the focus ring."""

import math
from dataclasses import dataclass
from functools import lru_cache
from io import BytesIO

import numpy as np
import pygame
from pygame import Rect, Vector2

from kiosk.screens.drawing.page import RADIUS
from kiosk.screens.drawing.theme import INK, TEXT, Colour, Theme

_PIECE_PX = 6
_MOST_PIECES = 6


class LiveInk:
    """The ink as it is written, on a transparent layer: smooth, and wider under pressure.

    A sample costs the same however much has been written before it.
    """

    def __init__(self, size_px: tuple[int, int], unit_px: float) -> None:
        self.layer = pygame.Surface(size_px, pygame.SRCALPHA)
        self.layer.fill((*INK, 0))
        self.covered: Rect | None = None
        self._unit_px = unit_px
        self._last: tuple[Vector2, float] | None = None
        self._heading = Vector2()
        self._before_stroke: tuple[pygame.Surface, Rect] | None = None

    def wipe(self) -> None:
        if self.covered:
            self.layer.fill((*INK, 0), self.covered)
        self.covered = self._last = self._before_stroke = None

    def undo_stroke(self) -> None:
        earlier = self._before_stroke
        self.wipe()
        if earlier:
            self.covered = self.layer.blit(*earlier, special_flags=pygame.BLEND_RGBA_MAX)

    def lift(self) -> None:
        self._last = None

    def extend(self, point_px: Vector2, pressure: float | None) -> Rect:
        """Draws right up to the point, and gives the part of the layer that changed."""
        radius = self._unit_px * (1.5 if pressure is None else 0.6 + 1.9 * pressure)
        if self._last is None:
            self._last, self._heading = (point_px, radius), Vector2()
            if self.covered:
                self._before_stroke = self.layer.subsurface(self.covered).copy(), self.covered
        start, start_radius = self._last
        radius = max((radius + start_radius) / 2, 0.6)
        # A curve that leaves the way the last one arrived: smooth, with no wait for the next point.
        chord = point_px - start
        bend = start + self._heading * (0.35 * max(self._heading.dot(chord), 0))
        pieces = min(max(math.ceil(chord.length() / _PIECE_PX), 1), _MOST_PIECES)
        shares = [index / pieces for index in range(pieces + 1)]
        points = [
            start.lerp(bend, share).lerp(bend.lerp(point_px, share), share) for share in shares
        ]
        changed = [
            self._dab(
                points[i], points[i + 1], start_radius + (radius - start_radius) * shares[i + 1]
            )
            for i in range(pieces)
        ]
        if (point_px - bend).length() > 0.01:
            self._heading = (point_px - bend).normalize()
        self._last = point_px, radius
        rect = changed[0].unionall(changed[1:])
        if rect:
            self.covered = rect.union(self.covered or rect).clip(self.layer.get_rect())
        return rect

    def _dab(self, start: Vector2, end: Vector2, radius: float) -> Rect:
        """A line with round ends. Each pixel is as dark as the share of it that is covered."""
        step, reach = end - start, 2 * math.ceil(radius + 2)
        rect = Rect(min(start.x, end.x), min(start.y, end.y), abs(step.x), abs(step.y))
        rect = rect.inflate(reach, reach).clip(self.layer.get_rect())
        x = np.arange(rect.left, rect.right, dtype=np.float32)[:, None] + (0.5 - start.x)
        y = np.arange(rect.top, rect.bottom, dtype=np.float32) + (0.5 - start.y)
        along = ((x * step.x + y * step.y) / (step.length_squared() or 1)).clip(0, 1)
        distance = np.hypot(x - along * step.x, y - along * step.y)
        darkness = ((radius + 0.5 - distance).clip(0, 1) * 255).astype(np.uint8)
        alpha = pygame.surfarray.pixels_alpha(self.layer)
        under = alpha[rect.left : rect.right, rect.top : rect.bottom]
        np.maximum(under, darkness, out=under)
        return rect


@dataclass(frozen=True)
class Marker:
    """A small image laid over the page, and its place."""

    image: pygame.Surface
    rect: Rect


def cursor_marker(point_px: Vector2, unit_px: float) -> Marker:
    side_px = round(22 * unit_px)
    image = _ring((side_px, side_px), side_px / 2, 3 * unit_px, TEXT)
    return Marker(image, image.get_rect(center=point_px))


def ring_marker(rect: Rect, unit_px: float, theme: Theme) -> Marker:
    around = rect.inflate(2 * round(4 * unit_px), 2 * round(4 * unit_px))
    return Marker(_ring(around.size, (RADIUS + 2) * unit_px, 3 * unit_px, theme.brand), around)


@lru_cache(maxsize=32)
def _ring(
    size_px: tuple[int, int], radius_px: float, line_px: float, colour: Colour
) -> pygame.Surface:
    """A rounded outline, lined in white so that it shows on dark and on light."""
    width, height = size_px
    outlines = "".join(
        f'<rect x="{inset}" y="{inset}" width="{width - 2 * inset}" height="{height - 2 * inset}"'
        f' rx="{radius_px - inset}" fill="none" stroke="#{shade}" stroke-width="{line_px}"/>'
        for inset, shade in ((line_px * 1.1, "ffffff"), (line_px / 2, bytes(colour).hex()))
    )
    svg = f'<svg width="{width}" height="{height}">{outlines}</svg>'
    return pygame.image.load(BytesIO(svg.encode()), "ring.svg")
