"""The mouse as the emulated pad's pen, so that its ink too goes through the real driver."""

import pygame
from pygame import Vector2

from kiosk.demo.stage import Stage
from kiosk.screens.screen import Screen


class MousePen:
    def __init__(self, stage: Stage, screen: Screen) -> None:
        self._stage = stage
        self._screen = screen
        self._touching = False
        self._in_range = False

    def takes(self, event: pygame.Event) -> bool:
        """True if the event was a part of a stroke."""
        if event.type not in (pygame.MOUSEBUTTONDOWN, pygame.MOUSEMOTION, pygame.MOUSEBUTTONUP):
            return False
        paper, pad_map = self._screen.page.paper, self._screen.pad_map
        over_paper = bool(paper and paper.collidepoint(event.pos))
        was_touching = self._touching
        if getattr(event, "button", None) == pygame.BUTTON_LEFT:
            self._touching = event.type == pygame.MOUSEBUTTONDOWN and over_paper
        # It hovers between strokes, as a pen does, and leaves when it goes for a button.
        if paper and pad_map and (self._touching or (over_paper and self._in_range)):
            inside = pygame.Rect(event.pos, (1, 1)).clamp(paper).topleft
            self._stage.pen_is_mouse = self._in_range = True
            self._stage.pad.set_pen(*pad_map.ink_mm(Vector2(inside)), self._touching)
        elif self._in_range:
            self._in_range = False
            self._stage.pad.remove_pen()
        return was_touching or self._touching
