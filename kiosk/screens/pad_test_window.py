"""A window that shows a pad's ink as it comes, for trying the pad out."""

import pygame

from drivers.pen import PadInfo, PenSample
from kiosk.screens.window import open_window

_SIZE_PX = (800, 480)
_TEXT_PX = 56
_DESK, _PAPER, _INK, _HOVER = "#e4e7ec", "#ffffff", "#16264a", "#c2410c"


class PadTestWindow:
    """The window of `sigkiosk pad test`. It raises NoDisplayError if there is no display."""

    def __init__(self, pad: PadInfo) -> None:
        self._surface = open_window(_SIZE_PX).surface
        pygame.font.init()
        self._font = pygame.font.Font(size=22)
        self._pad = pad
        room = self._surface.get_rect().inflate(-24, -24)
        room.height -= _TEXT_PX
        self._area = pygame.Rect(pygame.FRect(0, 0, pad.width_mm, pad.height_mm).fit(room))
        self._paper = pygame.Surface(self._area.size)
        self._paper.fill(_PAPER)
        self._last: PenSample | None = None

    def add(self, sample: PenSample) -> None:
        if sample.touching:
            start = self._last if self._last and self._last.touching else sample
            width = 2 if sample.pressure is None else 1 + round(4 * sample.pressure)
            pygame.draw.line(self._paper, _INK, self._px(start), self._px(sample), width)
        self._last = sample

    def show(self, figures: str) -> bool:
        """False once it has been closed."""
        for event in pygame.event.get():
            key = event.key if event.type == pygame.KEYDOWN else None
            if event.type == pygame.QUIT or key == pygame.K_ESCAPE:
                return False
            if key == pygame.K_SPACE:
                self._paper.fill(_PAPER)
        self._surface.fill(_DESK)
        self._surface.blit(self._paper, self._area)
        if self._last and self._last.in_range:
            pygame.draw.circle(
                self._surface, _HOVER, self._px(self._last) + self._area.topleft, 6, 2
            )
        lines = f"{figures}\n{self._pad.model}. Space wipes the ink; Escape ends."
        text = self._font.render(lines, True, _INK)
        self._surface.blit(text, (12, self._surface.height - _TEXT_PX + 6))
        pygame.display.flip()
        return True

    def close(self) -> None:
        pygame.display.quit()

    def _px(self, sample: PenSample) -> pygame.Vector2:
        return pygame.Vector2(sample.x_mm, sample.y_mm) * self._area.width / self._pad.width_mm
