"""The demo in a window: the kiosk, and under it a strip of things to try."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import count

import pygame
from pygame import Rect, Vector2

from kiosk.demo import cast, scenes
from kiosk.demo.mouse_pen import MousePen
from kiosk.demo.stage import KIOSK_PX, Stage
from kiosk.errors import KioskError
from kiosk.flow.states import Event, Press
from kiosk.flow.view import Button
from kiosk.locale.phrases import Phrase, _
from kiosk.screens.canvas import Canvas, columns, off_bottom, rows
from kiosk.screens.controls import Page
from kiosk.screens.screen import Screen
from kiosk.screens.theme import STAFF_HEADER, WHITE, theme_for
from kiosk.screens.window import Window
from kiosk.service.access.staff import Staff

WINDOW_PX = (800, 590)
YOUR_ID = "7"

_BEAT_S = 0.35
_VERDICT_S = 2.5
_SIGNER = next(iter(cast.SIGNERS))
_WELCOME = _(
    "Demo. The mouse is the pen. Staff sign in as “{operator}” with PIN {pin}.",
    operator=cast.OPERATOR,
    pin=cast.PIN,
)


class Showroom:
    def __init__(self, stage: Stage, window: Window) -> None:
        self._stage = stage
        self._window = window
        self.screen = Screen(
            stage.terminal, Window(window.glass.subsurface(Rect((0, 0), KIOSK_PX)))
        )
        self._mouse = MousePen(stage, self.screen)
        self._attempts = count(cast.SAMPLES)
        self._hint = _WELCOME
        self._acts: dict[Phrase, Callable[[], None]] = {
            _("Genuine signature"): self._genuine,
            _("Forgery"): self._forgery,
            _("Enrol yourself"): self._enrol_yourself,
            _("Pay as yourself"): self._pay_as_yourself,
        }
        self._drawn: tuple[Phrase, bool] | None = None
        self._strip = self._draw_strip(acting=True)
        stage.pump, stage.after_each = None, lambda: time.sleep(_BEAT_S)
        self._actor = self._start(lambda: cast.enrol_signers(stage.service))

    def run(self) -> None:
        terminal = self._stage.terminal
        while not terminal.stopping:
            self.screen.step(self._handle)
            if self._drawn != (self._hint, acting := self._actor.is_alive()):
                self._strip = self._draw_strip(acting)
        self._actor.join()

    def _handle(self, event: pygame.Event) -> None:
        if event.type == pygame.QUIT:
            self._stage.terminal.stop()
        elif event.type == pygame.WINDOWEXPOSED:
            self._window.show(self._window.surface.get_rect())
        elif self._actor.is_alive() or self._mouse.takes(event):
            return
        elif event.type == pygame.MOUSEBUTTONDOWN and (
            target := self._strip.target_at(Vector2(event.pos))
        ):
            chosen = (act for label, act in self._acts.items() if target.action == _press(label))
            self._actor = self._start(next(chosen))
        else:
            self.screen.handle(event)

    def _start(self, act: Callable[[], None]) -> threading.Thread:
        def perform() -> None:
            # The window was closed, or the kiosk is already saying what is wrong.
            with suppress(KioskError):
                scenes.go_idle(self._stage)
                act()

        actor = threading.Thread(target=perform, name="demo", daemon=True)
        actor.start()
        return actor

    def _genuine(self) -> None:
        self._hint = _("A synthetic signer, enrolled as {signer}, pays.", signer=_SIGNER)
        self._forgive()
        ink = cast.SIGNERS[_SIGNER][1].genuine(next(self._attempts))
        scenes.pay(self._stage, _SIGNER, ink, real_time=True)

    def _forgery(self) -> None:
        self._hint = _("A forger copies that signature. Then staff sign in and see why.")
        self._forgive()
        ink = cast.SIGNERS[_SIGNER][1].forgery(next(self._attempts))
        scenes.pay(self._stage, _SIGNER, ink, real_time=True)
        time.sleep(_VERDICT_S)
        scenes.show_staff(self._stage)

    def _enrol_yourself(self) -> None:
        self._hint = _("Agree, then sign five times with the mouse. Your ID is {id}.", id=YOUR_ID)
        scenes.begin_enrolment(self._stage, YOUR_ID, "You")

    def _pay_as_yourself(self) -> None:
        if not self._stage.service.signers.exists(YOUR_ID):
            self._hint = _("Enrol yourself first.")
            return
        self._hint = _("Sign with the mouse, or let someone else try to forge you.")
        scenes.ask_to_pay(self._stage, YOUR_ID)

    def _forgive(self) -> None:
        """Five forgeries in a row would lock the sample signer out of the rest of the demo."""
        self._stage.service.signers.unlock(_SIGNER, Staff(cast.OPERATOR))

    def _draw_strip(self, acting: bool) -> Page:
        settings = self._stage.service.settings.screen
        canvas = Canvas(self._window.surface, theme_for(settings.colour), settings.language)
        page = Page(canvas)
        strip = off_bottom(canvas.box, (WINDOW_PX[1] - KIOSK_PX[1]) / canvas.unit_px)[0]
        canvas.fill(strip, STAFF_HEADER)
        hint, row = rows(strip.inflate(-28, -16), [2, 3], 4)
        canvas.write(self._hint, hint, 16, WHITE)
        for label, place in zip(self._acts, columns(row, [1] * len(self._acts), 8), strict=True):
            page.button(
                Button(Event.CHOOSE, label, value=label.english, enabled=not acting), place, 16
            )
        self._window.show(canvas.px(strip))
        self._drawn = self._hint, acting
        return page


def _press(label: Phrase) -> Press:
    return Press(Event.CHOOSE, label.english)
