"""Wacom STU pads, by HID or on a serial line."""

import struct

from drivers.emulators.device import Device, units
from drivers.pen import PenSample
from drivers.protocols import stu, stu_serial
from drivers.protocols.decoder import Framer

_MAX_X, _MAX_Y, _MAX_PRESSURE = 10800, 6480, 1023
_OK, _UNKNOWN_ID, _BAD_PARAMETER = 0, 1, 4


class StuDevice(Device):
    """An emulated Wacom STU pad.

    By default an STU-540, of 108 x 65 mm. Older models know fewer pen modes.
    """

    period_s = 1 / 200
    nominal_mm = _MAX_X / 100, _MAX_Y / 100

    def __init__(
        self, serial: bool = False, pen_modes: tuple[int, ...] = (0, 3), baud: int = 115200
    ) -> None:
        self.kind = "stu-serial" if serial else "stu"
        self.baud = baud
        self.clears = 0
        self.features = {
            stu.STATUS: bytes(4),
            stu.INFORMATION: b"STU-540\0\0\x01\x08".ljust(16, b"\0"),
            stu.CAPABILITY: struct.pack(
                ">5HBHB2x", _MAX_X, _MAX_Y, _MAX_PRESSURE, 800, 480, 200, 2540, 0
            ),
            stu.INKING: b"\0",
            stu.PEN_MODE: b"\0",
        }
        self._pen_modes = pen_modes
        self._framer = Framer(stu_serial.frame_lengths, skip=lambda _: None)
        self._sequence = 0xFF00  # soon wraps
        self._in_range = False

    def get_feature(self, report_id: int) -> bytes | None:
        return bytes([report_id]) + self.features[report_id] if report_id in self.features else None

    def set_feature(self, report: bytes) -> bool:
        return self._obey(report) == _OK

    def _obey(self, report: bytes) -> int:
        if report[0] == stu.PEN_MODE and report[1] not in self._pen_modes:
            return _BAD_PARAMETER
        if report[0] in (stu.INKING, stu.PEN_MODE):
            self.features[report[0]] = report[1:]
        elif report[0] == stu.CLEAR:
            self.clears += 1
        elif report[0] != stu.RESET:
            return _UNKNOWN_ID
        return _OK

    def hear(self, data: bytes) -> bytes:
        answer = b""
        for report in map(stu_serial.unframe, self._framer.packets(data)):
            if len(report) < 2:
                continue
            if report[0] == stu_serial.GET:
                reply = self.get_feature(report[1]) or bytes([stu_serial.RESULT, _UNKNOWN_ID])
            else:
                reply = bytes([stu_serial.RESULT, self._obey(report)])
            answer += self._wrapped(reply)
        return answer

    def report(self, time_s: float, pen: PenSample | None) -> bytes:
        was_in_range, self._in_range = self._in_range, pen is not None
        if not (pen or was_in_range):
            return b""
        data = bytes(6)
        if pen:
            pressure = units(pen.pressure or 0, _MAX_PRESSURE, _MAX_PRESSURE)
            x, y = self.position(pen, 100, 100)
            data = struct.pack(">3H", 0x8000 | pen.touching << 12 | pressure, x, y)
        self._sequence = (self._sequence + 1) % 0x10000
        tick, sequence = (round(time_s * 1000) % 0x10000).to_bytes(2), self._sequence.to_bytes(2)
        report_id, tail = {
            stu.MODE_TIMED: (stu.PEN_TIMED, tick + sequence),
            stu.MODE_COUNTED: (stu.PEN_COUNTED, sequence),
        }.get(self.features[stu.PEN_MODE][0], (stu.PEN, b""))
        return self._wrapped(bytes([report_id]) + data + tail)

    def _wrapped(self, report: bytes) -> bytes:
        if self.kind == "stu":
            return report
        return stu_serial.frame(report + b"\xab\xcd", has_crc=True)  # the real sum is unpublished
