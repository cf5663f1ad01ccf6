"""Finds known pads from what the kernel lists in sysfs. It opens no device."""

import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

from drivers.evdev_device import Abs, Axis, InputDevice

_WACOM = 0x056A
_STU_MODELS = {
    0xA1: "500",
    0xA2: "300",
    0xA3: "520",
    0xA4: "430",
    0xA5: "530",
    0xA6: "430V",
    0xA7: "530V",  # Inferred: it is the one gap in Wacom's series.
    0xA8: "540",
}
# USB vendor and product: kind and name.
HID_PADS = {
    **{(_WACOM, product): ("stu", f"Wacom STU-{name}") for product, name in _STU_MODELS.items()},
    (0x06A8, 0x0043): ("topaz-hsb", "Topaz HSB, 1x5 or 4x3"),
    (0x06A8, 0x0057): ("topaz-hsb-5x7", "Topaz HSB 5x7"),
    (0x04DF, 0x0012): ("epad", "ePadLink ePad"),
}
# Topaz's BSB pads have the id of every FTDI cable, so only their strings tell them apart.
_FTDI = (0x0403, 0x6001)
_HID_NAME = re.compile(r"[0-9A-F]{4}:([0-9A-F]{4}):([0-9A-F]{4})\.[0-9A-F]+")


class Rank(IntEnum):
    """The kinds of device, in order of preference. Lower is better to sign on."""

    SIGNATURE_PAD = 0
    PEN_TABLET = 1
    TOUCH_SCREEN = 2
    UNKNOWN_PORT = 3


@dataclass(frozen=True, order=True)
class FoundPad:
    """A pad that the kernel lists, not yet opened."""

    rank: Rank
    description: str
    kind: str = ""  # none for a serial port that could hold anything
    path: str = ""  # none for a pad that the kernel gave no device node

    @property
    def name(self) -> str:
        return f"{self.kind or 'KIND'}:{self.path}"


def find_pads(root: Path = Path("/")) -> list[FoundPad]:
    """The best first. Each path is the node's stable name, where udev made one."""
    stable = {
        link.resolve(): link
        for folder in ("input/by-path", "input/by-id", "serial/by-id", "sigkiosk")
        for link in sorted((root / "dev" / folder).glob("*"))
    }

    def node(name: str) -> str:
        path = root / "dev" / name
        return str(stable.get(path.resolve(), path))

    found = []
    for pattern, identify in (
        ("bus/hid/devices/*", _hid),
        ("class/tty/tty[UA][SC][BM]*", _serial),
        ("class/input/event*", _input),
    ):
        for entry in (root / "sys").glob(pattern):
            with suppress(OSError, ValueError):  # unplugged while we looked
                for rank, description, kind, name in identify(entry):
                    found.append(FoundPad(rank, description, kind, name and node(name)))
    # A pad with several interfaces needs a node for only one.
    with_node = {pad.description for pad in found if pad.path}
    return sorted({pad for pad in found if pad.path or pad.description not in with_node})


_Identified = Iterator[tuple[Rank, str, str, str]]


def _hid(entry: Path) -> _Identified:
    ids = _HID_NAME.fullmatch(entry.name)
    if ids and (known := HID_PADS.get((int(ids[1], 16), int(ids[2], 16)))):
        kind, description = known
        nodes = sorted(node.name for node in entry.glob("hidraw/hidraw*"))
        yield Rank.SIGNATURE_PAD, description, kind, nodes[0] if nodes else ""


def _serial(entry: Path) -> _Identified:
    for usb in (entry / "device").resolve().parents:
        if (usb / "idVendor").exists():
            vendor, product = (int(_text(usb / name), 16) for name in ("idVendor", "idProduct"))
            strings = [usb / name for name in ("manufacturer", "product", "serial")]
            description = " ".join(_text(path) for path in strings if path.exists())
            if (vendor, product) == _FTDI and "TOPAZ" in description.upper():
                yield Rank.SIGNATURE_PAD, "Topaz BSB, of any size", "topaz-lcd", entry.name
            elif vendor == _WACOM and product in _STU_MODELS:
                yield Rank.SIGNATURE_PAD, HID_PADS[vendor, product][1], "stu-serial", entry.name
            else:
                yield Rank.UNKNOWN_PORT, description or "USB serial port", "", entry.name
            return


def _input(entry: Path) -> _Identified:
    folder = entry / "device"
    axes = _bits(folder / "capabilities/abs")
    if Abs.X not in axes and Abs.TOUCH_X not in axes:
        return
    properties, keys = _bits(folder / "properties"), _bits(folder / "capabilities/key")
    device = InputDevice(
        _text(folder / "name"), (), properties, keys, dict.fromkeys(axes, Axis(0, 0))
    )
    if device.has_position and device.has_pen:
        yield Rank.PEN_TABLET, device.name, "evdev", f"input/{entry.name}"
    elif device.has_position and device.is_touch_screen:
        yield Rank.TOUCH_SCREEN, device.name, "evdev", f"input/{entry.name}"


def _text(path: Path) -> str:
    return "".join(filter(str.isprintable, path.read_text(errors="replace"))).strip()


def _bits(path: Path) -> frozenset[int]:
    """A bitmap written as native words in hex, the highest first."""
    word_bits = 8 * struct.calcsize("l")
    words = [int(word, 16) for word in reversed(_text(path).split())]
    return frozenset(
        place * word_bits + bit
        for place, word in enumerate(words)
        for bit in range(word.bit_length())
        if word >> bit & 1
    )
