"""Which of the contacts on a multi-touch screen is the finger that writes."""

from collections import deque
from dataclasses import dataclass, field
from math import dist, inf

from drivers.evdev_device import Abs, InputDevice

_MAX_SLOTS = 64
_PALM_TOOL = 2
# Many screens give widths in units of their own, so a palm is known mainly by being far wider than
# a finger on the same screen. With no finger to compare, it must be wider still, and never move.
_PALM_MM, _LONE_PALM_MM, _PALM_IN_FINGERS = 25.0, 35.0, 1.8
_SAME_HAND_S = 3.0
# A contact that stays this near where it landed is a resting hand, if another goes much further.
_RESTING_MM, _WRITING_MM = 5.0, 3.0


@dataclass(eq=False)
class TouchContact:
    """One finger or palm on a touch screen."""

    is_palm: bool = False
    reach_mm: float = 0.0
    width_mm: float = 0.0  # the most so far
    landed_mm: tuple[float, float] | None = None
    # Time, x and y, not yet reported. Kept in case this turns out to be the writing finger.
    points: deque[tuple[float, float, float]] = field(default_factory=lambda: deque(maxlen=256))

    def dwarfs(self, other: "TouchContact", least_mm: float) -> bool:
        return self.width_mm > max(least_mm, _PALM_IN_FINGERS * other.width_mm)


class TouchTracker:
    """Everything that lies on a touch screen, and which of it is writing."""

    def __init__(self, device: InputDevice, size_mm: tuple[float, float]) -> None:
        self._axes = device.axes
        self._size_mm = size_mm
        self._slot = 0
        self._values: dict[int, dict[int, int]] = {}  # a slot keeps them between contacts
        self._contacts: dict[int, TouchContact] = {}
        self._changed: set[int] = set()
        self._landed: list[TouchContact] = []
        self._last_to_write = TouchContact()
        self._written_s = -inf
        self.writer: TouchContact | None = None

    def set(self, code: int, value: int) -> None:
        if code == Abs.SLOT:
            self._slot = value % _MAX_SLOTS
            return
        values = self._values.setdefault(self._slot, {})
        if code == Abs.TRACKING_ID and value != values.get(code):
            self._contacts.pop(self._slot, None)
            if value >= 0:
                self._contacts[self._slot] = TouchContact()
                self._landed = [*self._landed[-_MAX_SLOTS:], self._contacts[self._slot]]
        values[code] = value
        self._changed.add(self._slot)

    def ignore_all(self) -> None:
        """For as long as they stay down."""
        self._contacts.clear()
        self.writer = None

    def end_frame(self, time_s: float) -> bool:
        """Chooses the writer. True if the one until now proves to have been a hand."""
        for slot in self._changed & self._contacts.keys():
            self._update(self._contacts[slot], self._values[slot], time_s)
        self._mark_wide_palms(time_s)
        fingers = [contact for contact in self._contacts.values() if not contact.is_palm]
        landed = [contact for contact in self._landed if contact in fingers]
        self._changed.clear()
        self._landed = []

        writer, was_hand = self.writer, False
        if writer and writer not in fingers:
            was_hand = writer.is_palm or (
                writer.reach_mm < _RESTING_MM and writer.dwarfs(self._last_to_write, _LONE_PALM_MM)
            )
            if not was_hand and writer.reach_mm >= _RESTING_MM:
                self._last_to_write, self._written_s = writer, time_s
            writer = None
            for contact in fingers:
                # What stays down when the writer lifts was resting there.
                contact.is_palm = not was_hand and contact not in landed
            landed = fingers if was_hand else landed
        elif writer and writer.reach_mm < _RESTING_MM:
            mover = max(fingers, key=lambda contact: contact.reach_mm)
            if mover.reach_mm > _WRITING_MM + 2 * writer.reach_mm:
                writer.is_palm = was_hand = True
                writer = mover
        self.writer = writer or next(iter(landed), None)
        return was_hand

    def _mark_wide_palms(self, time_s: float) -> None:
        down = self._contacts.values()
        for contact in down:
            if contact.width_mm <= _PALM_MM:
                continue
            rests = contact.reach_mm < _RESTING_MM
            contact.is_palm |= any(
                contact.dwarfs(other, _PALM_MM) and (rests or other.reach_mm > _WRITING_MM)
                for other in down
                if not other.is_palm
            )
            if rests and time_s - self._written_s < _SAME_HAND_S:
                contact.is_palm |= contact.dwarfs(self._last_to_write, _LONE_PALM_MM)

    def _update(self, contact: TouchContact, values: dict[int, int], time_s: float) -> None:
        size = self._axes.get(Abs.TOUCH_SIZE)
        contact.is_palm |= values.get(Abs.TOUCH_TOOL) == _PALM_TOOL
        if size and size.per_mm:
            # The kernel's documentation gives widths the units of positions, whatever they declare.
            per_mm = max(size.per_mm, self._axes[Abs.TOUCH_X].per_mm)
            contact.width_mm = max(contact.width_mm, values.get(Abs.TOUCH_SIZE, 0) / per_mm)
        if Abs.TOUCH_X in values and Abs.TOUCH_Y in values:
            x_mm = self._axes[Abs.TOUCH_X].share(values[Abs.TOUCH_X]) * self._size_mm[0]
            y_mm = self._axes[Abs.TOUCH_Y].share(values[Abs.TOUCH_Y]) * self._size_mm[1]
            contact.landed_mm = contact.landed_mm or (x_mm, y_mm)
            contact.reach_mm = max(contact.reach_mm, dist(contact.landed_mm, (x_mm, y_mm)))
            contact.points.append((time_s, x_mm, y_mm))
