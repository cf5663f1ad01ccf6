"""Shows a terminal's flow in a window, and hands it what people do there."""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import pygame
from pygame import Rect, Vector2

from drivers.pen import PadEvent, PenSample
from kiosk.flow.states import FlowEvent, Press
from kiosk.flow.terminal import Terminal
from kiosk.flow.view import Move, ReadingBody, View
from kiosk.screens.drawing.overlays import LiveInk, Marker, cursor_marker, ring_marker
from kiosk.screens.drawing.page import Action, Page, PageState, Target
from kiosk.screens.drawing.painter import Painter
from kiosk.screens.input import (
    DECISIVE_SETTLE_S,
    SETTLE_S,
    FingerTaps,
    PadMap,
    PageDrag,
    PenTaps,
    key_action,
)
from kiosk.screens.sounds import Speaker, Tune, tune_between
from kiosk.screens.window import Window

# The pad and the worker wake the loop at once. SDL cannot, so its events are looked for: each
# pair is how often, and how many looks pass before the flow is asked about its timeouts.
# At rest the bound is a barcode reader's, of whose unread digits the kernel keeps only ten.
_AT_REST = 0.02, 25
_IN_USE = 0.008, 12
_DONE_IS_NEXT = 0.002, 50
# A minute of writing, at the rate of the fastest pads.
_MOST_REDRAWN = 12_000
_MOTIONS = (pygame.FINGERMOTION, pygame.MOUSEMOTION)


class Screen:
    """The link between a terminal and a window: it draws each view, and passes on each press.

    There are three layers: the page, drawn when the view changes; the ink; and the markers that
    move. Only what changed is sent to the display.
    """

    def __init__(self, terminal: Terminal, window: Window) -> None:
        settings = terminal.service.settings
        self.window = window
        self._terminal = terminal
        self._flow = terminal.flow
        self._page_layer = window.surface.copy()
        self._painter = Painter(self._page_layer, settings.name, settings.screen)
        self._ink = LiveInk(self._page_layer.size, self._painter.unit_px)
        # The samples behind the ink, to draw it again if the paper moves or has been covered.
        self._written: deque[PenSample] = deque(maxlen=_MOST_REDRAWN)
        self._speaker = Speaker(settings.screen.sounds)
        self._pen_taps = PenTaps()
        self._finger_taps = FingerTaps()
        self._drag = PageDrag()
        self._flow.page_area_px = self._painter.page_area_px
        self._pen: PenSample | None = None
        self._position = PageState()
        self._focus: Target | None = None
        self._markers: list[Marker] = []
        self._dirty: list[Rect] = []
        self._entries = self._flow.entries
        self._shows_options = False
        self._text_to_read = ""
        self.view: View = self._flow.view()
        self._drawn = self.view, self._position, False
        self.page: Page = self._draw()
        self.show()

    @property
    def pad_map(self) -> PadMap | None:
        return PadMap(self._flow.pad, self.page) if self._flow.pad else None

    def step(self, handle: Callable[[pygame.Event], None] | None = None) -> None:
        """Waits briefly for anything to happen, and shows it."""
        for event in self._wait():
            (handle or self.handle)(event)
        self._terminal.step(0, self._show_unless_about_to_change, self.handle_pad_event)

    def _wait(self) -> list[pygame.Event]:
        capture = self._flow.session.input.capture
        if capture and capture.has_ink and self._flow.takes_ink and not self._writing:
            every_s, looks = _DONE_IS_NEXT
        else:
            every_s, looks = _AT_REST if self._flow.row.at_rest else _IN_USE
        if self._dirty and not self._flow.answers_soon:  # A picture waits for the display.
            every_s, looks = min(every_s, self.window.ready_in_s), 1
        for _ in range(looks):
            woken = self._terminal.take(every_s, self.handle_pad_event)
            if (events := self.window.events()) or woken:
                return events
        return []

    def _show_unless_about_to_change(self) -> None:
        """A frame drawn now would slow the verifier, and its flip would hold up the verdict's."""
        if not self._flow.answers_soon:
            self.show()

    def handle(self, event: pygame.Event) -> None:
        """Acts on a key, a finger or the mouse. Nothing, not even QUIT, leaves the kiosk."""
        self._terminal.guarded(partial(self._handle, event))

    def show(self) -> None:
        self._follow_flow()
        markers = self._current_markers()
        if markers != self._markers:
            self._dirty += [marker.rect for marker in (*self._markers, *markers)]
            self._markers = markers
        # What is not shown yet is kept, so that the pen's input never waits behind the display.
        if not self._dirty or self.window.ready_in_s:
            return
        surface = self.window.surface
        rect = self._dirty[0].unionall(self._dirty).clip(surface.get_rect())
        self._dirty = []
        surface.set_clip(rect)
        surface.blit(self._page_layer)
        if covered := self._ink.covered:
            surface.blit(self._ink.layer, covered, covered)
        surface.blits([(marker.image, marker.rect) for marker in markers])
        surface.set_clip(None)
        if rect:
            self.window.show(rect)

    @property
    def _is_behind_flow(self) -> bool:
        """Another screen has come, or the options have covered or uncovered this one."""
        return (self._flow.entries, self._flow.shows_options) != (
            self._entries,
            self._shows_options,
        )

    def _follow_flow(self) -> None:
        flow = self._flow
        if self._is_behind_flow:
            self._start_screen()
        view, self.view = self.view, flow.view()
        self._speaker.play(tune_between(view, self.view))
        # A text in another language is another text, and is read from its start.
        if isinstance(self.view.body, ReadingBody) and self.view.body.text != self._text_to_read:
            self._text_to_read, self._position = self.view.body.text, PageState()
        # A hand rests below what it writes, left or right, so on a pen display buttons go above.
        on_top = bool(flow.session.input.capture and flow.pad and flow.pad.overlays_display)
        if (self.view, self._position, on_top) != self._drawn:
            self._drawn = self.view, self._position, on_top
            paper, self.page = self.page.paper, self._draw()
            if self.page.paper != paper:
                self._draw_ink_again()
            if self._focus:
                self._focus = self.page.target_at(Vector2(self._focus.rect.center))

    def _start_screen(self) -> None:
        flow = self._flow
        if flow.entries != self._entries:
            self._ink.wipe()
            self._written.clear()
            self._position = PageState()
        self._entries, self._shows_options = flow.entries, flow.shows_options
        self._dirty.append(self._page_layer.get_rect())
        self._focus, self._drag = None, PageDrag()
        settle_s = DECISIVE_SETTLE_S if flow.row.decisive and not flow.shows_options else SETTLE_S
        for taps in (self._pen_taps, self._finger_taps):
            taps.new_screen(self._terminal.clock() + settle_s)

    def _draw_ink_again(self) -> None:
        self._ink.wipe()
        if self.page.paper and (pad_map := self.pad_map):
            for sample in self._written:
                self._draw_ink(sample, pad_map)

    def _draw_ink(self, sample: PenSample, pad_map: PadMap) -> None:
        if sample.touching:
            self._dirty.append(self._ink.extend(pad_map.ink_px(sample), sample.pressure))
        elif sample.was_hand:
            self._dirty.append(self._page_layer.get_rect())
            self._ink.undo_stroke()
        else:
            self._ink.lift()

    def _draw(self) -> Page:
        self._dirty.append(self._page_layer.get_rect())
        return self._painter.draw(*self._drawn)

    def _current_markers(self) -> list[Marker]:
        theme, unit_px = self.page.canvas.theme, self._painter.unit_px
        aimed_at, markers = self._finger_taps.held or self._focus, []
        if self._pen and (pad_map := self.pad_map) and not self._writing:
            point_px = pad_map.pointer_px(self._pen)
            aimed_at = self.page.target_at(point_px) or aimed_at
            if not pad_map.pad.overlays_display:
                markers.append(cursor_marker(point_px, unit_px))
        return [ring_marker(aimed_at.rect, unit_px, theme), *markers] if aimed_at else markers

    @property
    def _writing(self) -> bool:
        return self._flow.takes_ink and self._pen_taps.writing

    def handle_pad_event(self, event: PadEvent) -> None:
        """Draws the pen, and gives the flow its ink or the button that it tapped."""
        if self._is_behind_flow:
            self._follow_flow()
        pad_map = self.pad_map
        if not isinstance(event, PenSample) or pad_map is None:
            self._pen = None
            self._pen_taps.forget()
            self._flow.handle_pad_event(event)
            return
        self._drag_by_pen(event, pad_map.pointer_px(event))
        self._pen = event if event.in_range else None
        if event.touching:
            self._flow.note_activity()
        samples, pressed = self._pen_taps.feed(event, pad_map, self._terminal.clock())
        for sample in samples:
            self._flow.handle_pad_event(sample)
            is_ink = (sample.touching or sample.was_hand) and self._flow.takes_ink
            # Of the samples between strokes, only the first matters: it ends a stroke.
            if is_ink or (self._written and self._written[-1].touching):
                drawn = sample if is_ink else replace(sample, touching=False, was_hand=False)
                self._written.append(drawn)
                self._draw_ink(drawn, pad_map)
        self._act(pressed.action if pressed else None)

    def _drag_by_pen(self, sample: PenSample, point_px: Vector2) -> None:
        if not sample.touching:
            self._drag.up("pen")
        elif self._pen and self._pen.touching:
            self._pull("pen", point_px)
        else:
            self._drag.down("pen", point_px, self.page)

    def _pull(self, name: object, point_px: Vector2) -> None:
        if pull := self._drag.move(name, point_px):
            self._flow.drag_page(*pull)

    def _handle(self, event: pygame.Event) -> None:
        if not (self.page.document and event.type in _MOTIONS):  # A drag is drawn once a frame.
            self._follow_flow()
        match event.type:
            case pygame.TEXTINPUT | pygame.KEYDOWN:
                self._flow.note_activity()
                action, self._focus = key_action(event, self.view, self.page, self._focus)
                self._act(action, is_heard=False)
            case pygame.FINGERDOWN | pygame.FINGERMOTION | pygame.FINGERUP:
                width_px, height_px = self.window.unrotated.size
                point_px = self.window.upright((event.x * width_px, event.y * height_px))
                self._touch(event, (event.touch_id, event.finger_id), point_px)
            case pygame.MOUSEBUTTONDOWN | pygame.MOUSEMOTION | pygame.MOUSEBUTTONUP:
                # SDL repeats each finger as a mouse.
                if not getattr(event, "touch", False) and getattr(event, "button", 1) == 1:
                    self.window.reveal_pointer(event)
                    self._touch(event, "mouse", self.window.upright(event.pos))
            case pygame.MOUSEWHEEL if event.y:
                self._act(
                    Press(FlowEvent.MOVE, Move.UP if event.y > 0 else Move.DOWN), is_heard=False
                )
            case pygame.WINDOWEXPOSED:
                self._dirty.append(self._page_layer.get_rect())

    def _touch(self, event: pygame.Event, name: object, point_px: Vector2) -> None:
        now_s = self._terminal.clock()
        if event.type in (pygame.FINGERDOWN, pygame.MOUSEBUTTONDOWN):
            self._flow.note_activity()
            self._focus = None
            self._finger_taps.down(name, point_px, self.page, now_s)
            self._drag.down(name, point_px, self.page)
        elif event.type in (pygame.FINGERUP, pygame.MOUSEBUTTONUP):
            self._drag.up(name)
            pen_used_s = -math.inf if name == "mouse" else self._pen_taps.touched_s
            if self._pen and self._flow.pad and self._flow.pad.overlays_display:
                pen_used_s = now_s
            pressed = self._finger_taps.up(name, point_px, self.page, now_s, pen_used_s)
            self._act(pressed.action if pressed else None)
        else:
            self._finger_taps.move(name, point_px, self.page)
            self._pull(name, point_px)

    def _act(self, action: Action | None, is_heard: bool = True) -> None:
        if action and is_heard:
            self._speaker.play(Tune.PRESS)
        if isinstance(action, Press):
            self._flow.press(action)
        elif action:
            self._position = action
        if action:
            self._follow_flow()
