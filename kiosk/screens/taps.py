"""Tells a press from a stroke, a resting hand or the second half of a double tap."""

import math
from dataclasses import dataclass, field, replace

from pygame import Vector2

from drivers.pen import PenSample
from kiosk.screens.controls import Page, Target
from kiosk.screens.pad_map import PadMap

# The dot of an i follows its word at once; a reach for a button takes longer.
AFTER_INK_S = 0.35
# What lands this soon on a new screen was meant for the one before.
SETTLE_S = 0.25
_TAP_MM = 2.5
_TAP_UNITS = 30
_LONGEST_TAP_S = 1.5
_DWELL_S = 0.4


@dataclass
class _PenContact:
    target: Target | None
    since_s: float
    anchor: PenSample
    anchored_s: float
    moved: bool = False
    stale: bool = False
    held: list[PenSample] = field(default_factory=list)


class PenTaps:
    """On paper only a tap presses. Elsewhere so does a slide that rests on a button and lifts,
    which is how one aims on a pad that cannot sense a hovering pen."""

    def __init__(self) -> None:
        self.touched_s = -math.inf
        self._inked_s = -math.inf
        self._settled_s = -math.inf
        self._contact: _PenContact | None = None

    @property
    def writing(self) -> bool:
        return self._contact is not None and self._contact.target is None

    def new_screen(self, now_s: float) -> None:
        self._settled_s = now_s + SETTLE_S
        if self._contact:
            self._contact.stale = True

    def forget(self) -> None:
        """The pad has gone or lost data, so the pen's next lift may not be this touch's."""
        self._contact = None

    def feed(
        self, sample: PenSample, pad_map: PadMap, now_s: float
    ) -> tuple[list[PenSample], Target | None]:
        """Gives the samples to record, with no touch in those of a press, and what was pressed."""
        page, contact = pad_map.page, self._contact
        if not sample.touching:
            self._contact = None
            return self._lift(contact, sample, pad_map, now_s) if contact else ([sample], None)
        self.touched_s = now_s
        if contact is None:
            target = page.target_at(pad_map.pointer_px(sample))
            if now_s < max(self._settled_s, self._inked_s + AFTER_INK_S if page.paper else 0):
                target = None
            contact = self._contact = _PenContact(target, now_s, sample, now_s)
        if (
            math.hypot(sample.x_mm - contact.anchor.x_mm, sample.y_mm - contact.anchor.y_mm)
            > _TAP_MM
        ):
            contact.anchor, contact.anchored_s, contact.moved = sample, now_s, True
        if contact.stale or not page.paper:
            return [_hovering(sample)], None
        contact.held.append(sample)
        if contact.target and not contact.moved:
            return [], None
        self._inked_s = now_s
        ink, contact.held, contact.target = contact.held, [], None
        return ink, None

    def _lift(
        self, contact: _PenContact, sample: PenSample, pad_map: PadMap, now_s: float
    ) -> tuple[list[PenSample], Target | None]:
        pressed = contact.target
        if contact.stale or sample.assumed or sample.was_hand:
            pressed = None
        elif pad_map.page.paper:
            pressed = pressed if now_s - contact.since_s < _LONGEST_TAP_S else None
        elif contact.moved:
            rested = now_s - contact.anchored_s > _DWELL_S
            pressed = pad_map.page.target_at(pad_map.pointer_px(contact.anchor)) if rested else None
        # Of a hand that left no ink there is nothing to take back.
        inked = contact.target is None and not contact.stale
        lift = sample if inked else replace(sample, was_hand=False)
        return [*map(_hovering, contact.held), lift], pressed


def _hovering(sample: PenSample) -> PenSample:
    return replace(sample, touching=False)


@dataclass
class _Touch:
    target: Target | None
    origin_px: Vector2
    since_s: float
    strayed: bool = False


class Touches:
    """Fingers and the mouse. A press starts and ends on one button, and lands alone."""

    def __init__(self) -> None:
        self._touches: dict[object, _Touch] = {}
        self._settled_s = -math.inf

    @property
    def held(self) -> Target | None:
        return next((touch.target for touch in self._touches.values()), None)

    def new_screen(self, now_s: float) -> None:
        self._settled_s = now_s + SETTLE_S
        self._touches.clear()

    def down(self, name: object, point_px: Vector2, page: Page, now_s: float) -> None:
        target = page.target_at(point_px) if now_s >= self._settled_s else None
        self._touches.pop(name, None)
        for other in self._touches.values():
            # A palm lands as several fingers at once. So, on keys, does a quick typist.
            typing = target and target.key and other.target and other.target.key
            if now_s - other.since_s < _LONGEST_TAP_S and not typing:
                other.target = target = None
        self._touches[name] = _Touch(target, point_px, now_s)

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
        if page.paper and (touch.strayed or now_s - touch.since_s > _LONGEST_TAP_S):
            return None
        return touch.target if page.target_at(point_px) == touch.target else None
