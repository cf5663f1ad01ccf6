"""Plugs in, writes on and unplugs each evdev and hidraw pad, twice, in the guest."""

import json
import math
import queue
import subprocess
import sys
import time
from contextlib import closing

from drivers.emulators.device import ticks
from drivers.emulators.epad import EpadDevice
from drivers.emulators.evdev import EvdevPenDevice, EvdevTouchDevice
from drivers.emulators.simulated import SimulatedPad
from drivers.emulators.stu import StuDevice
from drivers.emulators.topaz import TopazDevice
from drivers.pen import Connected, Disconnected, PenSample
from drivers.protocols.epad import REPORT
from drivers.protocols.topaz import HSB_REPORT_BYTES
from drivers.reader import PadReader
from drivers.sources import source
from tests.rig.guest.kernel_devices import Uhid, Uinput

PATIENCE_S = 300
MOVEMENT = [
    PenSample(n / 100, 20 + n / 2, 15 + 10 * math.sin(n / 8), not 25 < n < 31, 0.1 + n / 70)
    for n in range(60)
]
# The worst first, since the kiosk never moves down to a worse pad.
PADS = {
    "touch screen": (EvdevTouchDevice, Uinput),
    "pen tablet": (EvdevPenDevice, Uinput),
    "stu": (StuDevice, lambda device: Uhid(device, 0x056A, 0x00A8, 11)),
    "epad": (EpadDevice, lambda device: Uhid(device, 0x04DF, 0x0012, REPORT.size)),
    "topaz-hsb": (
        lambda: TopazDevice("topaz-hsb"),
        lambda device: Uhid(device, 0x06A8, 0x0043, HSB_REPORT_BYTES),
    ),
}


def points(events):
    return [
        (one.x_mm, one.y_mm, one.pressure)
        for one in events
        if isinstance(one, PenSample) and one.touching
    ]


def _until(events, kind):
    while not isinstance(events.get(timeout=PATIENCE_S), kind):
        pass


def _write_on(pad):
    was_touching = False
    for tick, pen in enumerate(ticks(MOVEMENT, pad.device.period_s)):
        is_touching = bool(pen and pen.touching)
        # A lift that comes 25 ms late is a pen that stood still, for which evdev repeats a point.
        if is_touching or not was_touching:
            time.sleep(0.02)
        pad.send(pad.device.report(tick * pad.device.period_s, pen))
        was_touching = is_touching


def through_the_kernel(make_device, plug_in):
    """The points must be those that the driver gives with no kernel in between."""
    expected, events = points(SimulatedPad(make_device()).play(MOVEMENT)), queue.SimpleQueue()
    with PadReader(source(None), events.put):
        for _ in range(2):
            with closing(plug_in(make_device())) as pad:
                _until(events, Connected)
                subprocess.run(["udevadm", "settle"], check=True)
                _write_on(pad)
                heard = []
                while len(heard) < len(expected):
                    heard += points([events.get(timeout=60)])
                assert heard == expected, (heard, expected)
            _until(events, Disconnected)
    return len(expected)


def _kiosk_status(start):
    command = ["systemctl", "show", "--value", "--property=StatusText", "sigkiosk"]
    deadline_s = time.monotonic() + PATIENCE_S
    while not (text := subprocess.check_output(command, text=True).strip()).startswith(start):
        assert time.monotonic() < deadline_s, text
        time.sleep(2)
    return text


def under_the_kiosk(make_device, plug_in):
    for _ in range(2):
        with closing(plug_in(make_device())) as pad:
            yield _kiosk_status(f"Pad: {pad.device.kind}")
        _kiosk_status("No pad")


if __name__ == "__main__":
    if sys.argv[1:]:
        print(json.dumps([text for pad in PADS.values() for text in under_the_kiosk(*pad)]))
    else:
        print(json.dumps({name: through_the_kernel(*pad) for name, pad in PADS.items()}))
