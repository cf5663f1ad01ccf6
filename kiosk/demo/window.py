"""The demo in a window: the kiosk, with the mouse as its pen, above a strip of things to try."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import count

import pygame
from pygame import Rect, Vector2

from kiosk.demo import emulated_kiosk, sample_signers
from kiosk.demo.emulated_kiosk import KIOSK_PX, EmulatedKiosk
from kiosk.errors import KioskError
from kiosk.flow.states import FlowEvent, Press
from kiosk.flow.view import Button
from kiosk.locale.phrases import Phrase, _
from kiosk.screens.drawing.canvas import Canvas, columns, off_bottom, rows
from kiosk.screens.drawing.page import Page
from kiosk.screens.drawing.theme import STAFF_HEADER, WHITE, theme_for
from kiosk.screens.screen import Screen
from kiosk.screens.window import Window
from kiosk.service.access.staff import Staff

WINDOW_PX = (800, 590)
YOUR_ID = "7"

_PAUSE_S = 0.35
_VERDICT_S = 2.5
_SIGNER = next(iter(sample_signers.SIGNERS))
_WELCOME = _(
    "Demo. The mouse is the pen. Staff sign in as “{operator}” with PIN {pin}.",
    operator=sample_signers.OPERATOR,
    pin=sample_signers.PIN,
)


class MousePen:
    """The mouse as the emulated pad's pen, so that its ink too goes through the real driver."""

    def __init__(self, kiosk: EmulatedKiosk, screen: Screen) -> None:
        self._kiosk = kiosk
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
            self._kiosk.pen_is_mouse = self._in_range = True
            self._kiosk.pad.set_pen(*pad_map.ink_mm(Vector2(inside)), self._touching)
        elif self._in_range:
            self._in_range = False
            self._kiosk.pad.remove_pen()
        return was_touching or self._touching


class DemoWindow:
    """The kiosk's screen above a strip of buttons, each of which runs a script on a thread."""

    def __init__(self, kiosk: EmulatedKiosk, window: Window) -> None:
        self._kiosk = kiosk
        self._window = window
        self.screen = Screen(
            kiosk.terminal, Window(window.unrotated.subsurface(Rect((0, 0), KIOSK_PX)))
        )
        self._mouse = MousePen(kiosk, self.screen)
        self._attempts = count(sample_signers.SAMPLES)
        self._hint = _WELCOME
        self._scripts: dict[Phrase, Callable[[], None]] = {
            _("Genuine signature"): self._genuine,
            _("Forgery"): self._forgery,
            _("Two sign a PDF"): self._agreement,
            _("Enrol yourself"): self._enrol_yourself,
            _("Pay as yourself"): self._pay_as_yourself,
        }
        self._drawn: tuple[Phrase, bool] | None = None
        self._strip = self._draw_strip(running=True)
        kiosk.pump, kiosk.after_each = None, lambda: time.sleep(_PAUSE_S)
        self._script_thread = self._start(lambda: sample_signers.enrol_signers(kiosk.service))

    def run(self) -> None:
        terminal = self._kiosk.terminal
        while not terminal.stopping:
            self.screen.step(self._handle)
            if self._drawn != (self._hint, running := self._script_thread.is_alive()):
                self._strip = self._draw_strip(running)
        self._script_thread.join()

    def _handle(self, event: pygame.Event) -> None:
        if event.type == pygame.QUIT:
            self._kiosk.terminal.stop()
        elif event.type == pygame.WINDOWEXPOSED:
            self._window.show(self._window.surface.get_rect())
        elif self._script_thread.is_alive() or self._mouse.takes(event):
            return
        elif event.type == pygame.MOUSEBUTTONDOWN and (
            target := self._strip.target_at(Vector2(event.pos))
        ):
            chosen = (
                script for label, script in self._scripts.items() if target.action == _press(label)
            )
            self._script_thread = self._start(next(chosen))
        else:
            self.screen.handle(event)

    def _start(self, script: Callable[[], None]) -> threading.Thread:
        def run_script() -> None:
            # The window was closed, or the kiosk is already saying what is wrong.
            with suppress(KioskError):
                emulated_kiosk.go_idle(self._kiosk)
                script()

        thread = threading.Thread(target=run_script, name="demo", daemon=True)
        thread.start()
        return thread

    def _genuine(self) -> None:
        self._hint = _("A synthetic signer, enrolled as {signer}, pays.", signer=_SIGNER)
        self._clear_failed_tries()
        ink = sample_signers.SIGNERS[_SIGNER][1].genuine(next(self._attempts))
        emulated_kiosk.pay(self._kiosk, _SIGNER, ink, real_time=True)

    def _forgery(self) -> None:
        self._hint = _("A forger copies that signature. Then staff sign in and see why.")
        self._clear_failed_tries()
        ink = sample_signers.SIGNERS[_SIGNER][1].forgery(next(self._attempts))
        emulated_kiosk.pay(self._kiosk, _SIGNER, ink, real_time=True)
        time.sleep(_VERDICT_S)
        emulated_kiosk.show_staff(self._kiosk)

    def _agreement(self) -> None:
        self._hint = _("Two synthetic signers read an agreement, and each signs it.")
        self._clear_failed_tries()
        signers, attempt = sample_signers.SIGNERS, next(self._attempts)
        emulated_kiosk.sign_agreement(
            self._kiosk, lambda signer: signers[signer][1].genuine(attempt), real_time=True
        )

    def _enrol_yourself(self) -> None:
        self._hint = _("Agree, then sign five times with the mouse. Your ID is {id}.", id=YOUR_ID)
        emulated_kiosk.begin_enrolment(self._kiosk, YOUR_ID, "You")

    def _pay_as_yourself(self) -> None:
        if not self._kiosk.service.signers.exists(YOUR_ID):
            self._hint = _("Enrol yourself first.")
            return
        self._hint = _("Sign with the mouse, or let someone else try to forge you.")
        emulated_kiosk.ask_to_pay(self._kiosk, YOUR_ID)

    def _clear_failed_tries(self) -> None:
        """Unlocks the sample signer, whom five forgeries in a row would lock out of the demo."""
        self._kiosk.service.signers.unlock(_SIGNER, Staff(sample_signers.OPERATOR))

    def _draw_strip(self, running: bool) -> Page:
        settings = self._kiosk.service.settings.screen
        canvas = Canvas(self._window.surface, theme_for(settings.colour), settings.language)
        page = Page(canvas)
        strip = off_bottom(canvas.box, (WINDOW_PX[1] - KIOSK_PX[1]) / canvas.unit_px)[0]
        canvas.fill(strip, STAFF_HEADER)
        hint, row = rows(strip.inflate(-28, -16), [2, 3], 4)
        canvas.write(self._hint, hint, 16, WHITE)
        for label, place in zip(
            self._scripts, columns(row, [1] * len(self._scripts), 8), strict=True
        ):
            page.button(
                Button(FlowEvent.CHOOSE, label, value=label.english, enabled=not running), place, 16
            )
        self._window.show(canvas.px(strip))
        self._drawn = self._hint, running
        return page


def _press(label: Phrase) -> Press:
    return Press(FlowEvent.CHOOSE, label.english)
