"""Wacom STU pads, by HID or on a serial line."""

import re
import struct
from collections.abc import Callable, Iterator

from drivers.emulators.device import Device, units
from drivers.pen import PenSample

# From Wacom's STU SDK (Protocol.hpp and SerialProtocol.hpp).
_STATUS, _RESET, _INFORMATION, _CAPABILITY = 0x03, 0x04, 0x08, 0x09
_CLEAR, _INKING, _PEN_MODE = 0x20, 0x21, 0x32
_GET, _RESULT = 0x80, 0x81
_MAX_X, _MAX_Y, _MAX_PRESSURE = 10800, 6480, 1023
_OK, _UNKNOWN_ID, _BAD_PARAMETER = 0, 1, 4


def _crc16_arc(data: bytes) -> int:
    """The likeliest reading of the SDK's "ANSI" CRC."""
    crc = 0
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = (crc >> 1) ^ 0xA001 if crc & 1 else crc >> 1
    return crc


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
        self.crc: Callable[[bytes], int] = _crc16_arc
        self.features = {
            _STATUS: bytes(4),
            _INFORMATION: b"STU-540\0\0\x01\x08".ljust(16, b"\0"),
            _CAPABILITY: struct.pack(
                ">5HBHB2x", _MAX_X, _MAX_Y, _MAX_PRESSURE, 800, 480, 200, 2540, 0
            ),
            _INKING: b"\0",
            _PEN_MODE: b"\0",
        }
        self._pen_modes = pen_modes
        self._heard = b""
        self._sequence = 0xFF00  # soon wraps
        self._in_range = False

    def get_feature(self, report_id: int) -> bytes | None:
        return bytes([report_id]) + self.features[report_id] if report_id in self.features else None

    def set_feature(self, report: bytes) -> bool:
        return self._obey(report) == _OK

    def _obey(self, report: bytes) -> int:
        if report[0] == _PEN_MODE and report[1] not in self._pen_modes:
            return _BAD_PARAMETER
        if report[0] in (_INKING, _PEN_MODE):
            self.features[report[0]] = report[1:]
        elif report[0] == _CLEAR:
            self.clears += 1
        elif report[0] != _RESET:
            return _UNKNOWN_ID
        return _OK

    def hear(self, data: bytes) -> bytes:
        answer = b""
        for report in self._reports_heard(data):
            if len(report) < 2:
                continue
            if report[0] == _GET:
                reply = self.get_feature(report[1]) or bytes([_RESULT, _UNKNOWN_ID])
            else:
                reply = bytes([_RESULT, self._obey(report)])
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
            3: (0x34, tick + sequence),
            2: (0x30, sequence),
        }.get(self.features[_PEN_MODE][0], (0x01, b""))
        return self._wrapped(bytes([report_id]) + data + tail)

    def _wrapped(self, report: bytes) -> bytes:
        if self.kind == "stu":
            return report
        bits = "".join(f"{byte:08b}" for byte in report + self.crc(report).to_bytes(2, "little"))
        body = [int(bits[at : at + 7].ljust(7, "0"), 2) for at in range(0, len(bits), 7)]
        return bytes([0xC0 | len(body) >> 7, len(body) & 0x7F, *body])

    def _reports_heard(self, data: bytes) -> Iterator[bytes]:
        frames, self._heard = re.findall(rb"[\x80-\xff][\0-\x7f]*", self._heard + data), b""
        for frame in frames:
            if len(frame) < 2 or len(frame) < 2 + frame[1]:
                self._heard = frame
            else:
                bits = "".join(f"{byte:07b}" for byte in frame[2:])
                yield bytes(int(bits[at : at + 8], 2) for at in range(0, len(bits) - 7, 8))
