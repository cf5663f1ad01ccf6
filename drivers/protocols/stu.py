"""Wacom STU signature pads, by their HID reports."""

import struct
from typing import Protocol

from drivers.links.link import no_answer
from drivers.pen import MM_PER_INCH, DataLost, PadInfo
from drivers.protocols.decoder import MOST_REACH, Decoder, Replies

STATUS, RESET, INFORMATION, CAPABILITY = 0x03, 0x04, 0x08, 0x09
CLEAR, INKING, PEN_MODE = 0x20, 0x21, 0x32
PEN, PEN_COUNTED, PEN_TIMED = 0x01, 0x30, 0x34
MODE_COUNTED, MODE_TIMED = 2, 3
CLEAR_REPORT = bytes([CLEAR, 0])

PEN_REPORT_BYTES = {PEN: 7, PEN_COUNTED: 9, PEN_TIMED: 11}
_PEN = struct.Struct(">xHHHHH")
_CAPABILITY = struct.Struct(">xHHH4xBH")
# One source says that the STU-430 gives no capabilities. These are that model's.
_UNTOLD_CAPABILITY = _CAPABILITY.pack(9600, 6000, 1023, 200, 2540)
_READY_TIMEOUT_S = 1.0
_CLOCK_SLACK_S = 5.0


class Features(Protocol):
    """Feature reports, by hidraw or wrapped for a serial line."""

    path: str

    def get_feature(self, report_id: int, length: int) -> bytes | None: ...
    def set_feature(self, report: bytes) -> bool: ...
    def now_s(self) -> float: ...
    def pause(self, seconds: float) -> None: ...


def greet(pad: Features) -> Replies:
    if not (information := pad.get_feature(INFORMATION, 17)):
        raise no_answer(pad.path, "Wacom STU pad")
    # Another program may have left it encrypting, or in the middle of an image.
    pad.set_feature(bytes([RESET, 0]))
    _await_ready(pad)
    capability = pad.get_feature(CAPABILITY, 17) or b""
    for mode in (MODE_TIMED, MODE_COUNTED):
        wanted = bytes([PEN_MODE, mode])
        if pad.set_feature(wanted) and pad.get_feature(PEN_MODE, 2) in (wanted, None):
            break
    pad.set_feature(bytes([INKING, 1]))
    clear_screen(pad)
    _await_ready(pad)
    return {"information": information.hex(), "capability": capability.hex()}


def clear_screen(pad: Features) -> None:
    pad.set_feature(CLEAR_REPORT)


def _await_ready(pad: Features) -> None:
    deadline_s = pad.now_s() + _READY_TIMEOUT_S
    while pad.now_s() < deadline_s and any((pad.get_feature(STATUS, 5) or b"")[1:2]):
        pad.pause(0.02)


class StuDecoder(Decoder):
    """The decoder for an STU pad's HID reports."""

    kind = "stu"

    def __init__(self, replies: Replies) -> None:
        name = bytes.fromhex(replies.get("information", ""))[1:10].split(b"\0")[0]
        # The oldest models stop short of the rate and the resolution.
        capability = bytes.fromhex(replies.get("capability", "")).ljust(_CAPABILITY.size, b"\0")
        told = all(_CAPABILITY.unpack_from(capability)[:3])
        self._max_x, self._max_y, self._max_pressure, rate_hz, per_inch = _CAPABILITY.unpack_from(
            capability if told else _UNTOLD_CAPABILITY
        )
        self._mm_per_unit = MM_PER_INCH / (per_inch or 2540)
        super().__init__(
            PadInfo(
                self.kind,
                "".join(chr(byte) for byte in name if 0x20 <= byte < 0x7F).strip() or "STU",
                self._max_x * self._mm_per_unit,
                self._max_y * self._mm_per_unit,
                has_pressure=True,
                rate_hz=rate_hz or 200,
                has_screen=True,
                size_is_guessed=not told,
            )
        )
        self._tick_ms = self._sequence = 0
        self._arrival_s = 0.0

    def _decode(self, data: bytes, arrival_s: float) -> None:
        start = 0
        while start < len(data) and (length := PEN_REPORT_BYTES.get(data[start])):
            report, start = data[start : start + length], start + length
            if len(report) < length:
                self._skip(len(report))
            else:
                self._pen_report(report, arrival_s)

    def _pen_report(self, report: bytes, arrival_s: float) -> None:
        state, x, y, first, second = _PEN.unpack(report.ljust(_PEN.size, b"\0"))
        in_range = state & 0x8000
        if in_range and (x > MOST_REACH * self._max_x or y > MOST_REACH * self._max_y):
            self._skip(len(report))
            return
        self._keep_time(first if report[0] == PEN_TIMED else None, arrival_s)
        if report[0] != PEN:
            self._count(second if report[0] == PEN_TIMED else first)
        if in_range:
            pressure = min((state & 0xFFF) / self._max_pressure, 1)
            self._pen(x * self._mm_per_unit, y * self._mm_per_unit, bool(state & 0x1000), pressure)
        else:
            self._leave()

    def _keep_time(self, tick_ms: int | None, arrival_s: float) -> None:
        """Follows the pad's 16-bit clock, and sets it by ours when it may have gone round."""
        waited_s, self._arrival_s = arrival_s - self._arrival_s, arrival_s
        if tick_ms is None:
            self._time_s, self._clocked = arrival_s, False
            return
        passed_s = (tick_ms - self._tick_ms) % 0x10000 / 1000
        was_away = not (self._last and self._last.touching)
        if self._clocked and self._last and passed_s - waited_s > _CLOCK_SLACK_S:
            # A tick that goes back looks like a whole turn of the clock.
            self._events.append(DataLost(self._time_s, "the pad's clock jumped"))
        elif not self._clocked or (was_away and abs(passed_s - waited_s) > _CLOCK_SLACK_S):
            self._time_s = max(self._time_s, arrival_s)
        else:
            self._time_s += passed_s
        self._tick_ms, self._clocked = tick_ms, True

    def _missing_before(self, sequence: int) -> int:
        return (sequence - self._sequence - 1) % 0x10000

    def _count(self, sequence: int) -> None:
        missing, self._sequence = self._missing_before(sequence), sequence
        if missing and self._last:
            self._events.append(DataLost(self._time_s, f"the pad skipped {missing} report(s)"))
