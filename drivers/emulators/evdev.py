"""A pen tablet and a touch screen, as the Linux kernel presents them."""

from collections.abc import Iterable

from drivers.emulators.device import Device, units
from drivers.evdev_device import (
    EV_ABS,
    EV_KEY,
    EV_SYN,
    PROPERTY_DIRECT,
    PROPERTY_POINTER,
    RECORD,
    SYN_REPORT,
    Abs,
    Axis,
    InputDevice,
    Key,
    to_evemu,
)
from drivers.pen import PenSample

Event = tuple[int, int, int]  # type, code, value


def frame(time_s: float, events: Iterable[Event]) -> bytes:
    stamp = divmod(round(time_s * 1e6), 1_000_000)
    return b"".join(RECORD.pack(*stamp, *event) for event in (*events, (EV_SYN, SYN_REPORT, 0)))


class _KernelDevice(Device):
    """An emulated input device that sends the kernel's event records."""

    kind = "evdev"
    input_device: InputDevice

    def __init__(self) -> None:
        self._state: dict[tuple[int, int], int] = {(EV_ABS, Abs.TRACKING_ID): -1}

    def describe(self) -> str:
        return to_evemu(self.input_device)

    def _changes(self, time_s: float, events: Iterable[Event]) -> bytes:
        changes = [event for event in events if self._state.get(event[:2], 0) != event[2]]
        self._state.update((event[:2], event[2]) for event in changes)
        return frame(time_s, changes) if changes else b""

    def _at(self, pen: PenSample, x_code: int, y_code: int) -> list[Event]:
        axes = self.input_device.axes
        x, y = self.position(pen, axes[x_code].per_mm, axes[y_code].per_mm)
        return [(EV_ABS, x_code, x or 1), (EV_ABS, y_code, y or 1)]  # zeros mean a pen that left


class EvdevPenDevice(_KernelDevice):
    """An emulated pen tablet. 216 x 135 mm, with unequal axes."""

    period_s = 1 / 200
    nominal_mm = 216, 135
    input_device = InputDevice(
        "Emulated pen tablet",
        (6, 0, 1, 1),
        frozenset({PROPERTY_POINTER}),
        frozenset({Key.PEN, Key.ERASER, Key.TOUCH, Key.STYLUS}),
        {
            Abs.X: Axis(0, 21600, 100),
            Abs.Y: Axis(0, 27000, 200),
            Abs.PRESSURE: Axis(0, 2047),
            Abs.DISTANCE: Axis(0, 63),
        },
    )

    def report(self, time_s: float, pen: PenSample | None) -> bytes:
        if pen is None:
            axes = [(EV_ABS, code, 0) for code in self.input_device.axes]
            return self._changes(time_s, [*axes, (EV_KEY, Key.TOUCH, 0), (EV_KEY, Key.PEN, 0)])
        # Anything lighter is a feather touch, which the driver is meant to ignore.
        pressure = units(pen.pressure or 0, 2047, 2047, least=103) if pen.touching else 0
        return self._changes(
            time_s,
            [
                *self._at(pen, Abs.X, Abs.Y),
                (EV_ABS, Abs.PRESSURE, pressure),
                (EV_ABS, Abs.DISTANCE, 0 if pen.touching else 40),
                (EV_KEY, Key.TOUCH, pen.touching),
                (EV_KEY, Key.PEN, 1),
            ],
        )


class EvdevTouchDevice(_KernelDevice):
    """An emulated touch screen. 800 x 480 pixels on 160 x 96 mm."""

    period_s = 1 / 120
    nominal_mm = 159.8, 95.8
    input_device = InputDevice(
        "Emulated touch screen",
        (6, 0, 2, 1),
        frozenset({PROPERTY_DIRECT}),
        frozenset({Key.TOUCH}),
        {
            Abs.SLOT: Axis(0, 9),
            Abs.TOUCH_SIZE: Axis(0, 255, 5),
            Abs.TOUCH_X: Axis(0, 799, 5),
            Abs.TOUCH_Y: Axis(0, 479, 5),
            Abs.TOUCH_TOOL: Axis(0, 2),
            Abs.TRACKING_ID: Axis(0, 65535),
        },
    )
    _contact = 0

    def report(self, time_s: float, pen: PenSample | None) -> bytes:
        if not (pen and pen.touching):
            self._contact = (self._contact + 1) % 65536
            return self._changes(time_s, [(EV_ABS, Abs.TRACKING_ID, -1), (EV_KEY, Key.TOUCH, 0)])
        position = self._at(pen, Abs.TOUCH_X, Abs.TOUCH_Y)
        contact = EV_ABS, Abs.TRACKING_ID, self._contact
        return self._changes(time_s, [contact, *position, (EV_KEY, Key.TOUCH, 1)])
