"""Gives the same bytes from our emulators to the kernel's serial Wacom drivers and to ours."""

import json
import math
import os
import select
import subprocess
import threading
import time
from contextlib import suppress
from itertools import groupby
from pathlib import Path

from drivers.emulators.isdv4 import Isdv4Device
from drivers.emulators.simulated import SimulatedPad
from drivers.emulators.wacom import Wacom4Device
from drivers.evdev_device import EV_ABS, EV_KEY, EV_SYN, RECORD, Abs, Key
from drivers.pen import PenSample
from tests.rig.guest.pads import PATIENCE_S, points

# It passes through every level of pressure.
MOVEMENT = [
    PenSample(n / 100, 5 + n * 0.6, 70 + 60 * math.sin(n / 20), not 20 < n < 30, min(n / 290, 1))
    for n in range(300)
]
# The device, inputattach's options, and its lines to a millimetre.
TABLETS = {
    "wacom_serial4": (Wacom4Device, ["--wacom_iv"], 50),
    "wacom_w8001": (Isdv4Device, ["--baud", "38400", "--w8001"], 100),
}


def _answer(wire, device):
    with suppress(OSError):
        while True:
            os.write(wire, device.hear(os.read(wire, 256)))


def _event_node():
    deadline_s = time.monotonic() + PATIENCE_S
    while time.monotonic() < deadline_s:
        for name in Path("/sys/class/input").glob("event*/device/name"):
            if "Wacom" in name.read_text():
                return f"/dev/input/{name.parents[1].name}"
        time.sleep(1)
    raise AssertionError("the kernel did not take the tablet")


def _kernel_points(device, options, reports):
    wire, port = os.openpty()
    threading.Thread(target=_answer, args=(wire, device), daemon=True).start()
    with subprocess.Popen(["inputattach", *options, os.ttyname(port)]) as attached:
        try:
            node, heard = os.open(_event_node(), os.O_RDONLY), b""
            subprocess.run(["udevadm", "settle"], check=True)
            for _, packet in reports:
                os.write(wire, packet)
                while select.select([node], [], [], 0.03)[0]:
                    heard += os.read(node, RECORD.size * 256)
            os.close(node)
        finally:
            attached.terminate()
    state = {}
    for _, _, kind, code, value in RECORD.iter_unpack(heard):
        state[kind, code] = value
        if kind == EV_SYN and state.get((EV_KEY, Key.TOUCH)):
            yield tuple(state.get((EV_ABS, axis), 0) for axis in (Abs.X, Abs.Y, Abs.PRESSURE))


def compare(make_device, options, per_mm):
    pad = SimulatedPad(make_device())
    reports = pad.reports(MOVEMENT)
    raw = [
        (round(x * per_mm), round(y * per_mm), round(p * 255))
        for x, y, p in points(pad.deliver(reports))
    ]
    ours = [point for point, _ in groupby(raw)]  # the kernel passes on only changes
    theirs = list(_kernel_points(make_device(), options, reports))
    assert len(ours) > 250
    assert ours == theirs, (
        len(ours),
        len(theirs),
        [x for x in zip(ours, theirs, strict=False) if x[0] != x[1]][:9],
    )
    return len(ours)


if __name__ == "__main__":
    print(json.dumps({driver: compare(*tablet) for driver, tablet in TABLETS.items()}))
