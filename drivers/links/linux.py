"""Linux device nodes, read without blocking: hidraw, where one read is one report, and evdev."""

import errno
import os
import select
import stat
import struct
import time

from drivers.evdev_device import (
    EV_ABS,
    EV_KEY,
    EV_SYN,
    RECORD,
    SYN_DROPPED,
    SYN_REPORT,
    Abs,
    Axis,
    InputDevice,
    Key,
    set_bits,
    to_evemu,
)
from drivers.links.link import (
    READ_WAIT_S,
    EvdevLink,
    HidLink,
    Link,
    cannot_open,
    group_remedy,
    unplugged,
)

_READ_BYTES = 24 * 512  # whole evdev records


class DeviceNode(Link):
    """A Linux device node, read without blocking."""

    def __init__(self, path: str, access_remedy: str, writable: bool = False) -> None:
        self.path = path
        try:
            self._fd = os.open(path, (os.O_RDWR if writable else os.O_RDONLY) | os.O_NONBLOCK)
        except OSError as error:
            raise cannot_open(path, error.errno, access_remedy) from error
        if stat.S_IFMT(os.fstat(self._fd).st_mode) in (stat.S_IFREG, stat.S_IFDIR):
            self.close()
            raise cannot_open(path, None, access_remedy)
        self._poll = select.poll()
        self._poll.register(self._fd, select.POLLIN)

    def read(self) -> bytes:
        return self._read_within(READ_WAIT_S)

    def doze(self, seconds: float) -> None:
        self._poll.poll(seconds * 1000)

    def close(self) -> None:
        os.close(self._fd)

    def _read_within(self, wait_s: float) -> bytes:
        if not self._poll.poll(wait_s * 1000):
            return b""
        try:
            data = os.read(self._fd, _READ_BYTES)
        except BlockingIOError:
            return b""
        except OSError as error:
            raise unplugged(self.path) from error
        if not data:
            raise unplugged(self.path)
        return data

    def _ioctl(self, request: int, buffer: bytearray | int) -> int:
        import fcntl

        return fcntl.ioctl(self._fd, request, buffer)


RULES_REMEDY = (
    "Copy sigkiosk's systemd/85-sigkiosk-pads.rules to /etc/udev/rules.d, "
    "join the group input, and plug the pad in again"
)

_SET_FEATURE, _GET_FEATURE = 0xC0004806, 0xC0004807


class Hidraw(DeviceNode, HidLink):
    """A HID device through Linux's hidraw."""

    def __init__(self, path: str, writable: bool = False) -> None:
        super().__init__(path, RULES_REMEDY, writable)

    def get_feature(self, report_id: int, length: int) -> bytes | None:
        report = bytearray([report_id]).ljust(length, b"\0")
        return bytes(report[: self._feature(_GET_FEATURE, report)]) or None

    def set_feature(self, report: bytes) -> bool:
        return self._feature(_SET_FEATURE, bytearray(report)) > 0

    def _feature(self, request: int, report: bytearray) -> int:
        """How many bytes went or came: none if the pad refused."""
        try:
            return self._ioctl(request | len(report) << 16, report)
        except OSError as error:
            if error.errno == errno.ENODEV:
                raise unplugged(self.path) from error
            return 0


_GET_ID, _GET_NAME, _GET_PROPERTIES = 0x02, 0x06, 0x09
_GET_SLOTS, _GET_KEYS, _GET_BITS, _GET_AXIS = 0x0A, 0x18, 0x20, 0x40
_GRAB, _SET_CLOCK = 0x40044590, 0x400445A0
_MONOTONIC = 1
_KEY_BYTES = 96

_NATIVE_RECORD = struct.Struct("llHHi")
_AXIS = struct.Struct("6i")  # value, minimum, maximum, fuzz, flat, resolution

_Record = tuple[int, int, int, int, int]


class EventNode(DeviceNode, EvdevLink):
    """The kernel sends only changes. So at the start, and after it has dropped events, this link
    adds a frame that holds the device's whole state."""

    def __init__(self, path: str) -> None:
        super().__init__(path, group_remedy(path, usual_group="input"))
        try:
            self._ioctl(_SET_CLOCK, bytearray(struct.pack("i", _MONOTONIC)))
            self._device = self._read_device()
            # Or the display would take every stroke for a mouse or a finger too.
            self._ioctl(_GRAB, 1)
        except OSError as error:
            self.close()
            raise cannot_open(path, error.errno, "") from error
        self._started = False

    def describe(self) -> str:
        return to_evemu(self._device)

    def read(self) -> bytes:
        records: list[_Record] = []
        if self._started:
            for record in _NATIVE_RECORD.iter_unpack(super().read()):
                records.append(record)
                if record[2:4] == (EV_SYN, SYN_DROPPED):
                    records += [(record[0], record[1], EV_SYN, SYN_REPORT, 0), *self._state_frame()]
                    break
        else:
            records, self._started = self._state_frame(), True
        return b"".join(RECORD.pack(*record) for record in records)

    def _get(self, number: int, length: int, start: bytes = b"") -> bytes:
        buffer = bytearray(start.ljust(length, b"\0"))
        self._ioctl(0x80004500 | length << 16 | number, buffer)
        return bytes(buffer)

    def _axis(self, code: int) -> tuple[int, ...]:
        return _AXIS.unpack(self._get(_GET_AXIS + code, _AXIS.size))

    def _read_device(self) -> InputDevice:
        axes = {code: self._axis(code) for code in set_bits(self._get(_GET_BITS + EV_ABS, 8))}
        return InputDevice(
            self._get(_GET_NAME, 256).split(b"\0")[0].decode(errors="replace"),
            struct.unpack("4H", self._get(_GET_ID, 8)),
            set_bits(self._get(_GET_PROPERTIES, 8)),
            set_bits(self._get(_GET_BITS + EV_KEY, _KEY_BYTES)),
            {code: Axis(axis[1], axis[2], axis[5]) for code, axis in sorted(axes.items())},
        )

    def _state_frame(self) -> list[_Record]:
        while self._read_within(0):
            pass  # older than the state that we are about to read
        stamp = divmod(time.monotonic_ns() // 1000, 1_000_000)
        try:
            events = self._state()
        except OSError as error:
            raise unplugged(self.path) from error
        return [(*stamp, *event) for event in (*events, (EV_SYN, SYN_REPORT, 0))]

    def _state(self) -> list[tuple[int, int, int]]:
        axes = self._device.axes
        down = set_bits(self._get(_GET_KEYS, _KEY_BYTES))
        events = [(EV_KEY, int(key), int(key in down)) for key in Key if key in self._device.keys]
        events += [(EV_ABS, code, self._axis(code)[0]) for code in axes if code < Abs.SLOT]
        if self._device.has_slots:
            slots = struct.Struct(f"4x{axes[Abs.SLOT].maximum + 1}i")
            for code in (code for code in axes if code > Abs.SLOT):
                values = slots.unpack(self._get(_GET_SLOTS, slots.size, struct.pack("I", code)))
                for slot, value in enumerate(values):
                    events += [(EV_ABS, Abs.SLOT, slot), (EV_ABS, code, value)]
            events.append((EV_ABS, Abs.SLOT, self._axis(Abs.SLOT)[0]))
        return events
