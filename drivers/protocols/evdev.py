"""Pens and touch screens that the Linux kernel drives, from its event records."""

from dataclasses import replace

from drivers.evdev_device import (
    EV_ABS,
    EV_KEY,
    EV_SYN,
    RECORD,
    SYN_DROPPED,
    SYN_REPORT,
    Abs,
    InputDevice,
    Key,
    from_evemu,
)
from drivers.links.link import EvdevLink
from drivers.pen import MM_PER_INCH, Cause, DataLost, PadError, PadInfo
from drivers.protocols.decoder import Decoder, Replies
from drivers.protocols.touch_tracker import TouchContact, TouchTracker

_WRITING_TOOLS = frozenset({Key.PEN, Key.BRUSH, Key.PENCIL, Key.AIRBRUSH})
_OTHER_TOOLS = frozenset({Key.ERASER, Key.MOUSE, Key.LENS})
_CONTACT_KEYS = frozenset({Key.TOUCH, Key.LEFT})
_PEN_AXES = frozenset({Abs.X, Abs.Y, Abs.PRESSURE})
_USUAL_AXES, _SHIFTED_AXES = (Abs.X, Abs.Y), (Abs.Z, Abs.RX)
_LAST_TYPE, _LAST_KEY, _LAST_AXIS = 0x1F, 0x2FF, 0x3F

_DOWN_PRESSURE, _UP_PRESSURE = 0.05, 0.01
_MOST_WEAR = 0.5
_HELD_S = 0.01
_WACOM_SERIAL4 = (0x13, 0x3E)  # its bus and vendor; it gives resolution per inch
_USUAL_SCREEN_MM = (154.0, 86.0)


def greet(link: EvdevLink) -> Replies:
    description = link.describe()
    if not (device := from_evemu(description)).has_position:
        raise PadError(
            Cause.WRONG_KIND,
            f"{link.path} is {device.name}, which is neither a pen tablet nor a touch screen",
            "`sigkiosk pad list` shows the pads",
        )
    return {"description": description}


def _size_mm(device: InputDevice) -> tuple[tuple[float, float], bool]:
    """Width and height, and whether they are a guess."""
    by_touch = device.has_slots and not (device.has_pen and Abs.X in device.axes)
    codes = (Abs.TOUCH_X, Abs.TOUCH_Y) if by_touch else _USUAL_AXES
    x, y = (device.axes[code] for code in codes)
    if x.per_mm and y.per_mm:
        unit_mm = MM_PER_INCH if device.ids[:2] == _WACOM_SERIAL4 else 1
        size_mm = x.span / x.per_mm * unit_mm, y.span / y.per_mm * unit_mm
        if all(10 <= side <= 2000 for side in size_mm):  # cheap panels declare nonsense
            return size_mm, False
    if device.has_pen and x.span != y.span:
        per_mm = 200 if x.span > 30_000 else 100
        return (x.span / per_mm, y.span / per_mm), True
    if abs(x.span / y.span - 1) < 0.05:  # the converter's range, which says nothing of shape
        return _USUAL_SCREEN_MM, True
    mm_per_pixel = _USUAL_SCREEN_MM[0] / max(x.span, y.span)
    return (x.span * mm_per_pixel, y.span * mm_per_pixel), True


class _Nib:
    """Contact and pressure, allowing for feather touches and for a pen that is worn."""

    def __init__(self) -> None:
        self._wear = 0.0
        self._down = False
        self._has_pressed = False

    def enter(self, pressure: float, far_from_pad: bool) -> None:
        self._down = False
        if far_from_pad and pressure <= _MOST_WEAR:
            self._wear = pressure

    def press(self, pressure: float, tip_switch: bool) -> tuple[bool, float]:
        self._has_pressed |= pressure > 0
        if not self._has_pressed:  # Some pens declare pressure, and have only a switch.
            return tip_switch, 0.0
        self._wear = min(self._wear, pressure)
        pressure = (pressure - self._wear) / (1 - self._wear)
        stays_down = pressure > _UP_PRESSURE or (tip_switch and not self._wear)
        self._down = stays_down if self._down else pressure >= _DOWN_PRESSURE
        return self._down, pressure


class EvdevDecoder(Decoder):
    """The decoder for the kernel's event records, from a pen or a touch screen."""

    def __init__(self, replies: Replies) -> None:
        self._device = device = from_evemu(replies["description"])
        if not device.has_position:
            raise ValueError("it describes neither a pen tablet nor a touch screen")
        size_mm, guessed = _size_mm(device)
        super().__init__(
            PadInfo(
                "evdev",
                device.name,
                *size_mm,
                # What a touch screen calls pressure is the finger's area or resistance.
                has_pressure=Abs.PRESSURE in device.axes and not device.is_touch_screen,
                rate_hz=200 if device.has_pen else 100,
                overlays_display=device.is_touch_screen or device.is_pen_display,
                size_is_guessed=guessed,
            )
        )
        self._clocked = True
        self._unread = b""
        self._keys: set[int] = set()
        self._values: dict[int, int] = {}
        self._changed_keys: set[int] = set()
        self._changed_axes: set[int] = set()
        self._position_axes = _USUAL_AXES
        self._dropping = False
        self._nib = _Nib()
        self._touches = TouchTracker(device, size_mm) if device.has_slots else None
        self._finger: TouchContact | None = None

    def _decode(self, data: bytes, arrival_s: float) -> None:
        data, start = self._unread + data, 0
        while start + RECORD.size <= len(data):
            seconds, microseconds, event_type, code, value = RECORD.unpack_from(data, start)
            plausible = 0 <= seconds < 1 << 33 and 0 <= microseconds < 1_000_000
            if plausible and event_type <= _LAST_TYPE and code <= _LAST_KEY:
                self._event(seconds + microseconds / 1e6, event_type, code, value)
                start += RECORD.size
            else:
                self._skip(1)
                start += 1
        self._unread = data[start:]

    def _event(self, time_s: float, event_type: int, code: int, value: int) -> None:
        if event_type == EV_SYN:
            self._time_s = time_s
            if code == SYN_DROPPED:
                self._events.append(DataLost(time_s, "the kernel's queue overflowed"))
                self._leave()
                self._dropping = True
            elif code == SYN_REPORT:
                if not self._dropping:
                    self._frame()
                self._dropping = False
                self._changed_keys.clear()
                self._changed_axes.clear()
        elif self._dropping:
            return
        elif event_type == EV_KEY and bool(value) != (code in self._keys):
            self._keys ^= {code}
            self._changed_keys.add(code)
        elif event_type == EV_ABS and self._touches and Abs.SLOT <= code <= _LAST_AXIS:
            self._touches.set(code, value)
        elif event_type == EV_ABS and code in self._device.axes:
            self._values[code] = value
            self._changed_axes.add(code)

    def _frame(self) -> None:
        if self._touches is None:
            return self._pen_frame() if self._device.has_pen else self._single_touch_frame()
        tools = (self._keys | self._changed_keys) & (_WRITING_TOOLS | _OTHER_TOOLS)
        if not (tools and self._device.has_pen):
            return self._finger_frame(self._touches)
        # With a pen about, whatever touches the screen is the hand that holds it.
        self._touches.ignore_all()
        if self._finger:
            self._finger = None
            self._leave(was_hand=True)
        return self._pen_frame()

    def _pen_frame(self) -> None:
        tool_left = self._changed_keys & (_WRITING_TOOLS | _OTHER_TOOLS) - self._keys
        # Some tablets never say that the pen is in range, but it is if it moves.
        unannounced = not tool_left and (self._last or self._changed_axes & _PEN_AXES)
        if self._keys & _OTHER_TOOLS or not (self._keys & _WRITING_TOOLS or unannounced):
            return self._lift()
        x, y = self._values.get(Abs.X), self._values.get(Abs.Y)
        if x is None or y is None or x == y == 0:  # Wacom's drivers zero both on leaving
            return None if self._keys & _CONTACT_KEYS else self._lift()
        pressure = self._share(Abs.PRESSURE)
        if not self._last:
            self._nib.enter(pressure, far_from_pad=self._share(Abs.DISTANCE) > 0.5)
        return self._move(*self._nib.press(pressure, tip_switch=self._tip_is_down))

    def _single_touch_frame(self) -> None:
        # Some eGalax controllers declare X and Y, and send on the next two axes.
        for axes, others in ((_USUAL_AXES, _SHIFTED_AXES), (_SHIFTED_AXES, _USUAL_AXES)):
            if self._changed_axes >= set(axes) and self._changed_axes.isdisjoint(others):
                self._position_axes = axes
        if self._keys & _OTHER_TOOLS or not self._keys & _CONTACT_KEYS:
            self._lift()
        elif all(axis in self._values for axis in self._position_axes):
            self._move(True, self._share(Abs.PRESSURE) if self.pad.has_pressure else None)

    def _finger_frame(self, touches: TouchTracker) -> None:
        now_s = self._time_s
        if touches.end_frame(now_s):
            self._leave(was_hand=True)
        elif touches.writer is not self._finger:
            self._lift()
        self._finger = touches.writer
        while self._finger and self._finger.points:
            self._time_s, x_mm, y_mm = self._finger.points.popleft()
            self._pen(x_mm, y_mm, True, None)

    @property
    def _tip_is_down(self) -> bool:
        return (Key.TOUCH if Key.TOUCH in self._device.keys else Key.LEFT) in self._keys

    def _share(self, code: int) -> float:
        value = self._values.get(code)
        return 0.0 if value is None else min(max(self._device.axes[code].share(value), 0.0), 1.0)

    def _move(self, touching: bool, pressure: float | None) -> None:
        if not touching:
            self._hold_until_now()
        u, v = (self._device.axes[code].share(self._values[code]) for code in self._position_axes)
        self._pen(u * self.pad.width_mm, v * self.pad.height_mm, touching, pressure)

    def _lift(self) -> None:
        self._hold_until_now()
        self._leave()

    def _hold_until_now(self) -> None:
        """The kernel sends only changes, so a pen that stood still before lifting sent nothing."""
        if self._last and self._last.touching and self._time_s - self._last.time_s > 2.5 * _HELD_S:
            self._events.append(replace(self._last, time_s=self._time_s - _HELD_S, junk_bytes=0))
