"""What a Linux input device says about itself, and the same as evemu's text."""

import re
import struct
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import IntEnum

# Seconds, microseconds, type, code, value: the kernel's record on a 64-bit system.
RECORD = struct.Struct("<qqHHi")
EV_SYN, EV_KEY, EV_ABS = 0, 1, 3
SYN_REPORT, SYN_DROPPED = 0, 3
PROPERTY_POINTER, PROPERTY_DIRECT = 0, 1

_BUILT_IN_BUSES = frozenset({0x13, 0x18, 0x1C})  # RS-232, I2C, SPI
# Wacom, whose driver knows each model, and makers of panels alone: ELAN, N-trig, Microsoft, eGalax,
# ILITEK and Goodix.
_DIRECT_MEANS_DISPLAY = frozenset({0x056A, 0x04F3, 0x1B96, 0x045E, 0x0EEF, 0x222A, 0x27C6})
# How the displays of Huion, Gaomon and XP-Pen name themselves, after libwacom's database.
_DISPLAY_NAME = re.compile(r"(?i:kamvas|artist|display|monitor)|[ _](G[ST]|PD)-?\d{3}")


class Key(IntEnum):
    """The kernel's codes for the buttons that we read."""

    LEFT = 0x110
    PEN = 0x140
    ERASER = 0x141
    BRUSH = 0x142
    PENCIL = 0x143
    AIRBRUSH = 0x144
    FINGER = 0x145
    MOUSE = 0x146
    LENS = 0x147
    TOUCH = 0x14A
    STYLUS = 0x14B


class Abs(IntEnum):
    """The kernel's codes for the absolute axes that we read."""

    X = 0x00
    Y = 0x01
    Z = 0x02
    RX = 0x03
    PRESSURE = 0x18
    DISTANCE = 0x19
    SLOT = 0x2F
    TOUCH_SIZE = 0x30
    TOUCH_X = 0x35
    TOUCH_Y = 0x36
    TOUCH_TOOL = 0x37
    TRACKING_ID = 0x39


@dataclass(frozen=True)
class Axis:
    """The range and resolution of one absolute axis."""

    minimum: int
    maximum: int
    per_mm: float = 0  # 0 when unknown

    @property
    def span(self) -> int:
        return max(self.maximum - self.minimum, 1)

    def share(self, value: int) -> float:
        """Outside 0 to 1 for a value outside the declared range, which the kernel passes on."""
        return (value - self.minimum) / self.span


@dataclass(frozen=True)
class InputDevice:
    """What a Linux input device says about itself."""

    name: str
    ids: tuple[int, ...]  # bus, vendor, product, version
    properties: frozenset[int]
    keys: frozenset[int]
    axes: Mapping[int, Axis]

    @property
    def has_pen(self) -> bool:
        """Some touch screens, and a tablet's row of buttons, claim a pen but have no pressure."""
        return Abs.PRESSURE in self.axes and (Key.PEN in self.keys or Key.STYLUS in self.keys)

    @property
    def has_slots(self) -> bool:
        return all(axis in self.axes for axis in (Abs.SLOT, Abs.TOUCH_X, Abs.TOUCH_Y))

    @property
    def has_position(self) -> bool:
        return self.has_slots or (Abs.X in self.axes and Abs.Y in self.axes)

    @property
    def is_pen_display(self) -> bool:
        """A best guess, which errs towards a tablet: a display taken for one can still be used.

        Linux marks as direct any pen whose descriptor says "Pen", as those of many plain tablets
        do, and hid-uclogic gives all of its devices a descriptor that does not.
        """
        bus, vendor, *_ = self.ids
        is_trusted = bus in _BUILT_IN_BUSES or vendor in _DIRECT_MEANS_DISPLAY or self.has_slots
        is_direct = is_trusted and PROPERTY_DIRECT in self.properties
        return self.has_pen and (is_direct or bool(_DISPLAY_NAME.search(self.name)))

    @property
    def is_touch_screen(self) -> bool:
        """A laptop's touchpad is not one."""
        if PROPERTY_DIRECT in self.properties:
            return not self.has_pen
        pointer = PROPERTY_POINTER in self.properties or Key.FINGER in self.keys
        return Key.TOUCH in self.keys and not (self.has_pen or pointer)


def set_bits(bitmap: bytes) -> frozenset[int]:
    bits = int.from_bytes(bitmap, "little")
    return frozenset(bit for bit in range(bits.bit_length()) if bits >> bit & 1)


def to_evemu(device: InputDevice) -> str:
    def rows(prefix: str, bits: Iterable[int], byte_count: int) -> list[str]:
        bitmap = sum(1 << bit for bit in bits).to_bytes(byte_count, "little")
        return [f"{prefix} {bitmap[at : at + 8].hex(' ')}" for at in range(0, byte_count, 8)]

    return "\n".join(
        [
            f"N: {device.name}",
            "I: " + " ".join(f"{number:04x}" for number in device.ids),
            *rows("P:", device.properties, 8),
            *rows(f"B: {EV_KEY:02x}", device.keys, 96),
            *rows(f"B: {EV_ABS:02x}", device.axes, 8),
            *(
                f"A: {code:02x} {axis.minimum} {axis.maximum} 0 0 {axis.per_mm:.0f}"
                for code, axis in device.axes.items()
            ),
        ]
    )


def from_evemu(description: str) -> InputDevice:
    """Raises ValueError, naming the line."""
    name, ids, properties, keys, axes = "", (0, 0, 0, 0), b"", b"", {}
    for line in description.splitlines():
        tag, _, rest = line.strip().partition(":")
        fields = rest.partition("#")[0].split()
        try:
            if tag == "N":
                name = "".join(filter(str.isprintable, rest)).strip()
            elif tag == "I":
                bus, vendor, product, version = (int(field, 16) for field in fields)
                ids = bus, vendor, product, version
            elif tag == "P":
                properties = (properties + bytes.fromhex("".join(fields)))[:8]
            elif tag == "B" and int(fields[0], 16) == EV_KEY:
                keys = (keys + bytes.fromhex("".join(fields[1:])))[:96]
            elif tag == "A":
                least, most, _fuzz, _flat, *per_mm = map(int, fields[1:])
                struct.pack("<3i", least, most, *per_mm or [0])
                axes[int(fields[0], 16)] = Axis(least, most, max([0, *per_mm]))
        except (ValueError, IndexError, struct.error):
            raise ValueError(f"this is no line of a device description: {line[:60]!r}") from None
    return InputDevice(name, ids, set_bits(properties), set_bits(keys), axes)
