import numpy as np

from drivers.emulators.epad import EpadDevice
from drivers.emulators.evdev import EvdevPenDevice, EvdevTouchDevice
from drivers.emulators.isdv4 import Isdv4Device
from drivers.emulators.stu import StuDevice
from drivers.emulators.topaz import TopazDevice
from drivers.emulators.wacom import Wacom4Device, Wacom5Device
from drivers.pen import PenSample
from kiosk.capture.capture import ink_from
from kiosk.capture.playback import pen_movement
from models.ink.ink import Ink

SERIAL_DEVICES = {
    "wacom4": Wacom4Device,
    "wacom5": Wacom5Device,
    "isdv4": Isdv4Device,
    "topaz": TopazDevice,
    "stu-serial": lambda: StuDevice(serial=True),
}
HID_DEVICES = {
    "topaz-hsb": lambda: TopazDevice("topaz-hsb"),
    "stu": StuDevice,
    "epad": EpadDevice,
}
EVDEV_DEVICES = {"evdev pen": EvdevPenDevice, "evdev touch": EvdevTouchDevice}
DEVICES = SERIAL_DEVICES | HID_DEVICES | EVDEV_DEVICES

USB_BURST_S = 0.016


def through(simulated, ink, burst_s=USB_BURST_S):
    """The ink as the kiosk gets it from that pad."""
    return ink_from(simulated.play(pen_movement(ink), burst_s), simulated.pad)


def loops(strokes=3, stroke_ms=600, gap_ms=150):
    """Loops that move at an even 94 mm/s, so that any unevenness is the driver's."""
    step = np.tile(np.arange(stroke_ms // 10 + 1), strokes)
    stroke = np.repeat(np.arange(strokes), stroke_ms // 10 + 1)
    angle = step * 0.01 * 2 * np.pi * 1.5
    return Ink(
        x_mm=15 + 22 * stroke + 10 * np.cos(angle),
        y_mm=15 + 10 * np.sin(angle),
        stroke=stroke + 1,
        time_ms=step * 10.0 + stroke * (stroke_ms + gap_ms),
        pressure=0.5 + 0.3 * np.sin(angle),
    )


def size_mm(ink):
    return np.ptp(ink.xy_mm[ink.down], axis=0)


def duration_ms(ink):
    return np.ptp(ink.time_ms[ink.down])


def speeds_mm_s(ink):
    """Within strokes, but for each one's end, where the emulator waits for its next tick."""
    steps = [np.hypot(*np.diff(ink.xy_mm[stroke], axis=0).T)[:-2] for stroke in ink.strokes]
    return np.concatenate(steps) * 100


def assert_same_signature(got, sent):
    assert len(got.strokes) == len(sent.strokes)
    np.testing.assert_allclose(size_mm(got), size_mm(sent), rtol=0.02)
    np.testing.assert_allclose(duration_ms(got), duration_ms(sent), rtol=0.02)


def touches(events):
    return [event for event in events if isinstance(event, PenSample) and event.touching]
