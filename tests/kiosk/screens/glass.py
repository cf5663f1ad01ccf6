"""A counter with a screen that is drawn in memory, and hands to use it with."""

from contextlib import contextmanager

import pygame
from pygame import Vector2

from drivers.pen import PenSample
from kiosk.flow.states import Press
from kiosk.screens.drawing.fonts import load_fonts
from kiosk.screens.drawing.theme import INK
from kiosk.screens.screen import Screen
from kiosk.screens.window import Window
from tests.kiosk.flow.counter import open_counter


class Glass:
    def __init__(self, counter, size_px, rotation):
        self.counter = counter
        self.rotation = rotation
        self.window = Window(pygame.Surface(size_px), rotation)
        self.screen = Screen(counter.terminal, self.window)
        on_pad = self.screen.handle_pad_event
        counter.pump = lambda: (counter.terminal.step(0.01, on_pad=on_pad), self.screen.show())
        self.screen.show()

    @property
    def state(self):
        self.counter.until_quiet()
        return self.counter.state

    @property
    def ink_px(self):
        self.screen.show()
        return pygame.mask.from_threshold(self.window.unrotated, INK, (3, 3, 3)).count()

    def ready(self):
        """As long as a person takes to see a new screen."""
        self.counter.until_quiet()
        self.counter.pass_time(1.1)

    def button(self, event, value=""):
        found = [t.rect for t in self.screen.page.targets if t.action == Press(event, value)]
        assert found, f"no {event.name} in {self.screen.view}"
        return found[0]

    def send(self, kind, **fields):
        self.screen.handle(pygame.Event(kind, fields))

    def finger(self, kind, point_px, finger=0):
        """Finds the point on the glass from how a marked picture is turned onto it."""
        marked = pygame.Surface(self.window.surface.size)
        marked.set_at(point_px, "white")
        turned = pygame.transform.rotate(marked, -self.rotation)
        x, y = pygame.mask.from_threshold(turned, "white", (1, 1, 1)).centroid()
        self.send(kind, x=x / turned.width, y=y / turned.height, touch_id=1, finger_id=finger)

    def touch(self, event, value=""):
        self.ready()
        self.touch_at(self.button(event, value).center)

    def touch_at(self, point_px):
        self.finger(pygame.FINGERDOWN, point_px)
        self.finger(pygame.FINGERUP, point_px)

    def keys(self, *keys):
        for key in keys:
            self.counter.until_quiet()
            if isinstance(key, str):
                self.send(pygame.TEXTINPUT, text=key)
            else:
                self.send(pygame.KEYDOWN, key=key, mod=0)

    def on_pad(self, event, value=""):
        """Where on a pad with no screen that button is, in millimetres."""
        pad_map, centre = self.screen.pad_map, self.button(event, value).center
        if not pad_map.page.paper or pad_map.pad.overlays_display:
            return pad_map.ink_mm(Vector2(centre))
        row, pad = pad_map.page.button_row, pad_map.pad
        across = (centre[0] - row.left) / row.width
        return across * pad.width_mm, (1 + pad.writing_share) / 2 * pad.height_mm

    def draw(self, *points_mm):
        self.counter.move_pen([PenSample(i / 20, *at, True, 0.5) for i, at in enumerate(points_mm)])

    def tap(self, event, value=""):
        self.ready()
        self.draw(*[self.on_pad(event, value)] * 2)

    def pen(self, point_mm, touching=True, **details):
        """One sample, as the reader would hand it over."""
        sample = PenSample(self.counter.now_s, *point_mm, touching, 0.5, **details)
        self.screen.handle_pad_event(sample)


@contextmanager
def open_glass(data, size_px=(800, 480), rotation=0, **settings):
    with open_counter(data, load_fonts=load_fonts, **settings) as counter:
        yield Glass(counter, size_px, rotation)
