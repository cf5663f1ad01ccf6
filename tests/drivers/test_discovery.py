"""Discovery in a folder laid out as the kernel lays out /sys and /dev."""

import os
import shutil
from fnmatch import fnmatch
from pathlib import Path
from re import findall

import pytest

from drivers import sources
from drivers.discovery import HID_PADS, find_pads
from drivers.emulators.evdev import EvdevTouchDevice
from drivers.emulators.simulated import SimulatedPad
from drivers.pen import Cause, PadError
from drivers.sources import Finder

TOUCH_KEY, PEN_KEYS, TOUCHPAD_KEYS = "400 0 0 0 0 0", "1c03 0 0 0 0 0", "e520 10000 0 0 0 0"


class Machine:
    def __init__(self, root):
        self.root = root
        self.changes = 0

    def write(self, folder, **files):
        for name, text in files.items():
            (path := self.root / folder / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"{text}\n")

    def link(self, name, target):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).symlink_to(self.root / target)

    def node(self, name):
        self.write("dev", **{name: ""})
        self.changes += 1
        os.utime(self.root / "dev", (self.changes, self.changes))

    def hid(self, usb_id, node=None):
        self.write(f"sys/bus/hid/devices/0003:{usb_id}.0001", uevent="")
        if node:
            self.write(f"sys/bus/hid/devices/0003:{usb_id}.0001/hidraw/{node}", dev="")
        self.node(node or "other")

    def serial(self, node, vendor, product, serial):
        self.write(f"sys/devices/{serial}", idVendor=vendor, idProduct=product, serial=serial)
        self.write(f"sys/devices/{serial}/1-1:1.0/{node}", uevent="")
        self.link(f"sys/class/tty/{node}/device", f"sys/devices/{serial}/1-1:1.0/{node}")
        self.node(node)

    def input(self, node, name, properties, keys, axes):
        self.write(f"sys/class/input/{node}/device", name=name, properties=properties)
        self.write(f"sys/class/input/{node}/device/capabilities", key=keys, abs=axes)
        self.node(f"input/{node}")

    def found(self):
        return [pad.name.replace(str(self.root), "") for pad in find_pads(self.root)]


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


@pytest.fixture
def opened(monkeypatch):
    paths = []

    def connect(kind, path):
        paths.append(Path(path).name)
        return SimulatedPad(EvdevTouchDevice()).connection

    monkeypatch.setattr(sources, "connect", connect)
    return paths


def test_known_pads_come_best_first_under_their_stable_names(machine):
    machine.input("event0", "Keyboard", "0", "fffffffe", "0")
    machine.input("event1", "Panel", "2", TOUCH_KEY, "260800000000003")
    machine.input("event2", "Touchpad", "5", TOUCHPAD_KEYS, "660800011000003")
    machine.input("event3", "Tablet Pen", "1", PEN_KEYS, "3000003")
    machine.input("event4", "Tablet Pad", "0", "800 0 0 0 0 0", "103")
    machine.hid("056A:00A8", "hidraw1")
    machine.hid("046D:C077", "hidraw0")
    machine.serial("ttyUSB0", "0403", "6001", "A50285BI")
    machine.serial("ttyUSB1", "0403", "6001", "TOPAZBSB")
    machine.serial("ttyACM0", "056a", "00a6", "4GZQ")
    machine.link("dev/serial/by-id/usb-Topaz", "dev/ttyUSB1")
    assert machine.found() == [
        "topaz-lcd:/dev/serial/by-id/usb-Topaz",
        "stu-serial:/dev/ttyACM0",
        "stu:/dev/hidraw1",
        "evdev:/dev/input/event3",
        "evdev:/dev/input/event1",
        "KIND:/dev/ttyUSB0",
    ]


def test_the_later_models_are_found(machine):
    machine.hid("056A:00A7", "hidraw0")
    machine.hid("06A8:0057", "hidraw1")
    assert machine.found() == ["topaz-hsb-5x7:/dev/hidraw1", "stu:/dev/hidraw0"]


def test_an_unrecognised_serial_port_is_never_opened(machine, opened):
    machine.serial("ttyUSB0", "0403", "6001", "A50285BI")
    with pytest.raises(PadError, match="no known pad"):
        Finder(machine.root)()
    assert opened == []


def test_an_stu_that_the_kernel_left_without_a_node_names_the_rule(machine):
    machine.hid("056A:00A5")
    with pytest.raises(PadError, match=r"STU-530.*85-sigkiosk-pads\.rules") as raised:
        Finder(machine.root)()
    assert raised.value.event.cause is Cause.CLAIMED


def test_the_touch_screen_gives_way_to_a_pad_and_does_not_stand_in_for_it(machine, opened):
    machine.input("event1", "Panel", "2", TOUCH_KEY, "3")
    finder = Finder(machine.root)
    touch_screen = finder()
    machine.hid("04DF:0012", "hidraw0")
    touch_screen.link.pause(1)
    with pytest.raises(PadError, match="changing to the ePadLink"):
        touch_screen.poll()
    finder()
    shutil.rmtree(machine.root / "sys/bus/hid")
    machine.node("other")
    with pytest.raises(PadError, match="no known pad"):
        finder()
    assert opened == ["event1", "hidraw0"]


def test_the_udev_rules_cover_every_hid_pad():
    rules = (Path(__file__).parents[2] / "systemd/85-sigkiosk-pads.rules").read_text()
    patterns = findall(r'"hidraw", KERNELS=="([^"]+)"', rules)
    for vendor, product in HID_PADS:
        assert any(fnmatch(f"0003:{vendor:04X}:{product:04X}.0001", rule) for rule in patterns)
