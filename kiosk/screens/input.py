"""Turns what the pen, fingers, the mouse and keys do into presses of a page's buttons."""

import math
from collections import deque
from dataclasses import dataclass, field, replace
from enum import Enum, auto

import pygame
from pygame import FRect, Vector2

from drivers.pen import PadInfo, PenSample
from kiosk.flow.states import FlowEvent, Press
from kiosk.flow.view import Move, View
from kiosk.screens.drawing.page import Action, Page, Target

# The dot of an i follows its word at once; a reach for a button takes longer.
AFTER_INK_S = 0.35
# What lands this soon on a new screen was meant for the one before. It is the usual limit of a
# double click. Where a press consents or decides, it also covers a slow double tap or a third tap.
SETTLE_S = 0.5
DECISIVE_SETTLE_S = 1.0
_TAP_MM = 2.5
_FINGER_TAP_MM = 5.0
_TAP_UNITS = 30
_DWELL_S = 0.4
# Anything longer is a hand at rest. Away from the paper, slow and unsteady fingers get more time.
_LONGEST_ON_PAPER_S, _LONGEST_S = 1.5, 4.0
# Of a pen that rests in the strip, only the latest samples can be the start of a stroke.
_MOST_HELD = 600

_PRESSES = {
    pygame.K_ESCAPE: FlowEvent.CANCEL,
    pygame.K_BACKSPACE: FlowEvent.RUBBED_OUT,
    pygame.K_DELETE: FlowEvent.RUBBED_OUT,
    pygame.K_F1: FlowEvent.OPTIONS,
    pygame.K_F2: FlowEvent.STAFF,
}
_SCROLLS = {
    pygame.K_UP: Move.UP,
    pygame.K_PAGEUP: Move.UP,
    pygame.K_DOWN: Move.DOWN,
    pygame.K_PAGEDOWN: Move.DOWN,
}
_DOCUMENT_KEYS = {
    pygame.K_UP: Move.UP,
    pygame.K_DOWN: Move.DOWN,
    pygame.K_LEFT: Move.LEFT,
    pygame.K_RIGHT: Move.RIGHT,
    pygame.K_PAGEUP: Move.PREVIOUS_PAGE,
    pygame.K_PAGEDOWN: Move.NEXT_PAGE,
    pygame.K_HOME: Move.FIRST_PAGE,
    pygame.K_END: Move.LAST_PAGE,
}
_DOCUMENT_LETTERS = {"+": Move.ZOOM_IN, "=": Move.ZOOM_IN, "-": Move.ZOOM_OUT, " ": Move.DOWN}
_MOVES = {pygame.K_LEFT: -1, pygame.K_UP: -1, pygame.K_RIGHT: 1, pygame.K_DOWN: 1, pygame.K_TAB: 1}


@dataclass(frozen=True)
class PadMap:
    """Where a point of the pad is on the screen, for one pad and one page."""

    pad: PadInfo
    page: Page

    def ink_px(self, sample: PenSample) -> Vector2:
        area = self._area()
        return Vector2(
            area.left + area.width * sample.x_mm / self.pad.width_mm,
            area.top + area.height * sample.y_mm / self.pad.height_mm,
        )

    def pointer_px(self, sample: PenSample) -> Vector2:
        row = self.page.button_row
        if self.page.paper and row and self.in_strip(sample):
            return Vector2(row.left + row.width * sample.x_mm / self.pad.width_mm, row.centery)
        return self.ink_px(sample)

    def ink_mm(self, point_px: Vector2) -> tuple[float, float]:
        area = self._area()
        return (
            (point_px.x - area.left) / area.width * self.pad.width_mm,
            (point_px.y - area.top) / area.height * self.pad.height_mm,
        )

    def in_strip(self, sample: PenSample) -> bool:
        pad = self.pad
        return not pad.overlays_display and sample.y_mm > pad.writing_share * pad.height_mm

    def _area(self) -> FRect:
        """The whole pad: stretched over the screen to point, but in proportion to write."""
        if self.pad.overlays_display or self.page.paper is None:
            return FRect(self.page.canvas.surface.get_rect())
        writing = FRect(0, 0, self.pad.width_mm, self.pad.height_mm * self.pad.writing_share)
        area = writing.fit(self.page.paper)
        area.height /= self.pad.writing_share
        return area


class _Role(Enum):
    """What a touch of the pen is taken for."""

    INK = auto()
    POINTER = auto()
    # In the strip of a pad that stands for the buttons: ink if it moves, else a tap.
    UNDECIDED = auto()


@dataclass
class _PenContact:
    """One touch of the pen, from landing to lift. `anchor` is where it last came to rest."""

    role: _Role
    may_press: bool
    anchor: PenSample
    anchored_s: float
    moved: bool = False
    held: deque[PenSample] = field(default_factory=lambda: deque(maxlen=_MOST_HELD))


class PenTaps:
    """Tells the pen's presses from its strokes, a resting hand and half of a double tap.

    On paper only a tap presses. Elsewhere so does a slide that rests on a button and lifts, which
    is how one aims on a pad that cannot sense a hovering pen.
    """

    def __init__(self) -> None:
        self.touched_s = -math.inf
        self._inked_s = -math.inf
        self._settled_s = -math.inf
        self._contact: _PenContact | None = None

    @property
    def writing(self) -> bool:
        return self._contact is not None and self._contact.role is _Role.INK

    def new_screen(self, settled_s: float) -> None:
        self._settled_s, self._inked_s = settled_s, -math.inf
        if self._contact:
            self._contact.role, self._contact.may_press = _Role.POINTER, False

    def forget(self) -> None:
        """The pad has gone or lost data, so the pen's next lift may not be this touch's."""
        self._contact = None

    def feed(
        self, sample: PenSample, pad_map: PadMap, now_s: float
    ) -> tuple[list[PenSample], Target | None]:
        """Gives the samples to record, with no touch in those of a press, and what was pressed."""
        contact = self._contact
        if not sample.touching:
            self._contact = None
            if contact is None or contact.role is _Role.INK:
                return [sample], None
            lifted = [*map(_hovering, contact.held), replace(sample, was_hand=False)]
            deliberate = contact.may_press and not (sample.assumed or sample.was_hand)
            return lifted, _pressed(contact, pad_map, now_s) if deliberate else None
        self.touched_s = now_s
        contact = self._contact = contact or self._land(sample, pad_map, now_s)
        slid_mm = math.hypot(sample.x_mm - contact.anchor.x_mm, sample.y_mm - contact.anchor.y_mm)
        if slid_mm > (_FINGER_TAP_MM if pad_map.pad.overlays_display else _TAP_MM):
            contact.anchor, contact.anchored_s, contact.moved = sample, now_s, True
        if contact.role is _Role.POINTER:
            return [_hovering(sample)], None
        if contact.role is _Role.UNDECIDED and not contact.moved:
            contact.held.append(sample)
            return [], None
        self._inked_s = now_s
        ink, contact.role = [*contact.held, sample], _Role.INK
        contact.held.clear()
        return ink, None

    def _land(self, sample: PenSample, pad_map: PadMap, now_s: float) -> _PenContact:
        paper, after_ink = pad_map.page.paper, now_s < self._inked_s + AFTER_INK_S
        if paper is None:
            role = _Role.POINTER
        elif pad_map.pad.overlays_display:
            role = _Role.INK if paper.collidepoint(pad_map.ink_px(sample)) else _Role.POINTER
        else:
            role = _Role.UNDECIDED if pad_map.in_strip(sample) and not after_ink else _Role.INK
        return _PenContact(role, now_s >= self._settled_s and not after_ink, sample, now_s)


def _pressed(contact: _PenContact, pad_map: PadMap, now_s: float) -> Target | None:
    page, still_s = pad_map.page, now_s - contact.anchored_s
    if still_s > _longest_s(page) or (contact.moved and (page.paper or still_s < _DWELL_S)):
        return None
    if pad_map.pad.is_far_outside(contact.anchor):
        return None
    return page.target_at(pad_map.pointer_px(contact.anchor))


def _longest_s(page: Page) -> float:
    return _LONGEST_ON_PAPER_S if page.paper else _LONGEST_S


def _hovering(sample: PenSample) -> PenSample:
    return replace(sample, touching=False)


@dataclass
class _FingerContact:
    """One finger on the display, and the button that it landed on."""

    target: Target | None
    origin_px: Vector2
    since_s: float
    strayed: bool = False


class FingerTaps:
    """Finds the presses of fingers and the mouse: each lands alone, and stays on one button."""

    def __init__(self) -> None:
        self._touches: dict[object, _FingerContact] = {}
        self._settled_s = -math.inf

    @property
    def held(self) -> Target | None:
        return next((touch.target for touch in self._touches.values()), None)

    def new_screen(self, settled_s: float) -> None:
        self._settled_s = settled_s
        self._touches.clear()

    def down(self, name: object, point_px: Vector2, page: Page, now_s: float) -> None:
        target = page.target_at(point_px) if now_s >= self._settled_s else None
        self._touches.pop(name, None)
        for other in self._touches.values():
            # A palm lands as several fingers at once. So, on keys, does a quick typist.
            typing = target and target.key and other.target and other.target.key
            if now_s - other.since_s < _LONGEST_ON_PAPER_S and not typing:
                other.target = target = None
        self._touches[name] = _FingerContact(target, point_px, now_s)

    def move(self, name: object, point_px: Vector2, page: Page) -> None:
        touch = self._touches.get(name)
        if touch and point_px.distance_to(touch.origin_px) > _TAP_UNITS * page.canvas.unit_px:
            touch.strayed = True

    def up(
        self, name: object, point_px: Vector2, page: Page, now_s: float, pen_used_s: float
    ) -> Target | None:
        self.move(name, point_px, page)
        touch = self._touches.pop(name, None)
        # While the pen is at work, what touches the glass is the hand that holds it.
        if touch is None or pen_used_s > touch.since_s - AFTER_INK_S:
            return None
        if (page.paper and touch.strayed) or now_s - touch.since_s > _longest_s(page):
            return None
        return touch.target if page.target_at(point_px) == touch.target else None


class PageDrag:
    """Follows the one finger, pen or mouse that has landed on a document's page."""

    def __init__(self) -> None:
        self._holder: object = None
        self._at_px = Vector2()

    def down(self, name: object, point_px: Vector2, page: Page) -> None:
        if page.document and page.document.collidepoint(point_px):
            self._holder, self._at_px = name, point_px

    def move(self, name: object, point_px: Vector2) -> Vector2:
        """How far it has pulled the page since the last call, in whole pixels."""
        if name != self._holder:
            return Vector2()
        pull = round(point_px - self._at_px)
        self._at_px = self._at_px + pull
        return pull

    def up(self, name: object) -> None:
        if name == self._holder:
            self._holder = None


def _move_in_document(event: pygame.Event) -> Move | None:
    if event.type == pygame.TEXTINPUT:
        return _DOCUMENT_LETTERS.get(event.text)
    return _DOCUMENT_KEYS.get(event.key)


def key_action(
    event: pygame.Event, view: View, page: Page, focus: Target | None
) -> tuple[Action | None, Target | None]:
    """What a key does, and the button that has the focus afterwards. Card readers type too."""
    if page.document and (way := _move_in_document(event)):
        return Press(FlowEvent.MOVE, way), focus
    if event.type == pygame.TEXTINPUT:
        return Press(FlowEvent.TYPED, event.text), None
    if event.key in (pygame.K_RETURN, pygame.K_KP_ENTER):
        default = next((Press(one.event) for one in view.buttons if one.default), None)
        return focus.action if focus else default, focus
    if event.key in _PRESSES:
        return Press(_PRESSES[event.key]), focus
    if event.key in _SCROLLS and page.scroll:
        return page.scroll[_SCROLLS[event.key]], focus
    stops = [target for target in page.targets if not target.key]
    if event.key not in _MOVES or not stops:
        return None, focus
    move = -1 if event.mod & pygame.KMOD_SHIFT else _MOVES[event.key]
    here = stops.index(focus) if focus in stops else -1 if move > 0 else 0
    return None, stops[(here + move) % len(stops)]
