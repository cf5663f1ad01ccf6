"""Wacom STU pads on a serial line: the same reports, in frames of seven-bit bytes."""

from collections import Counter
from functools import cache

from drivers.links.link import SerialLink, no_answer, only_noise
from drivers.pen import DataLost
from drivers.protocols import stu
from drivers.protocols.decoder import Framer, Replies

BAUDS = (115200, 128000)
GET, RESULT = 0x80, 0x81

_HAS_CRC = 0x40
_CRC_BYTES = 2
_LONGEST_REPORT_BYTES = 300
# Junk that came longer than this before a report took none of that visit of the pen.
_JUNK_MATTERS_S = 1.0

# Wacom's SDK says only that its CRC is "ANSI", which fixes the polynomial. The pad's answers to
# the greeting show the rest. By name: whether it is reflected, its start, and its final mask.
_CRCS = {
    "ARC": (True, 0, 0),
    "MODBUS": (True, 0xFFFF, 0),
    "MAXIM": (True, 0, 0xFFFF),
    "USB": (True, 0xFFFF, 0xFFFF),
    "UMTS": (False, 0, 0),
    "CMS": (False, 0xFFFF, 0),
    "DDS-110": (False, 0x800D, 0),
}
# Any CRC whose polynomial has the factor x + 1, as this one and CCITT's do, gives every frame the
# same parity, whatever its start, mask and order of bits. That alone shows one flipped bit.
_PARITIES = ("even", "odd")


@cache
def _remainder(byte: int, reflected: bool) -> int:
    crc = byte if reflected else byte << 8
    for _ in range(8):
        if reflected:
            crc = crc >> 1 ^ 0xA001 * (crc & 1)
        else:
            crc = (crc << 1 ^ 0x8005 * (crc >> 15)) & 0xFFFF
    return crc


def crc16(data: bytes, name: str) -> int:
    reflected, crc, final_mask = _CRCS[name]
    for byte in data:
        if reflected:
            crc = crc >> 8 ^ _remainder(crc & 0xFF ^ byte, True)
        else:
            crc = crc << 8 & 0xFFFF ^ _remainder(crc >> 8 ^ byte, False)
    return crc ^ final_mask


def _fits(report: bytes, crc: int | None, name: str) -> bool:
    if name in _CRCS:
        return crc == crc16(report, name)
    return crc is not None and name == _PARITIES[(int.from_bytes(report) ^ crc).bit_count() % 2]


def frame(report: bytes) -> bytes:
    """With no CRC, which the host may leave out."""
    count = -(-8 * len(report) // 7)
    bits = int.from_bytes(report) << (7 * count - 8 * len(report))
    body = (bits >> 7 * place & 0x7F for place in reversed(range(count)))
    return bytes([0x80 | count >> 7, count & 0x7F, *body])


def unframe(packet: bytes) -> tuple[bytes, int | None]:
    """The report, and its CRC if it has one."""
    bits = 0
    for byte in packet[2:]:
        bits = bits << 7 | byte
    length, padding = divmod(7 * (len(packet) - 2), 8)
    report = (bits >> padding).to_bytes(length)
    if packet[0] & _HAS_CRC:
        return report[:-_CRC_BYTES], int.from_bytes(report[-_CRC_BYTES:], "little")
    return report, None


def frame_lengths(start: bytes) -> tuple[int, ...]:
    count = (start[0] & 0x3F) << 7 | start[1] if len(start) > 1 else 0
    return (2 + min(count, _LONGEST_REPORT_BYTES),)


class _Features:
    def __init__(self, link: SerialLink) -> None:
        self.path = link.path
        self.timeout_s = 1.0
        self._link = link
        self._answers: list[tuple[bytes, int | None]] = []

    def crc_name(self) -> str:
        """The answers' CRC, or else their parity, or else "". Raises if one was broken."""
        fits = Counter(
            name for name in _CRCS for report, crc in self._answers if _fits(report, crc, name)
        )
        name, count = (fits.most_common(1) or [("", 0)])[0]
        if 2 * count < len(self._answers):
            shared = (one for one in _PARITIES if all(_fits(*got, one) for got in self._answers))
            return next(shared, "")
        if count < len(self._answers):
            raise only_noise(self.path)
        return name

    def now_s(self) -> float:
        return self._link.now_s()

    def pause(self, seconds: float) -> None:
        self._link.pause(seconds)

    def get_feature(self, report_id: int, length: int) -> bytes | None:
        reply = self._exchange(bytes([GET, report_id]), (report_id, RESULT))
        return reply if reply and reply[0] == report_id else None

    def set_feature(self, report: bytes) -> bool:
        return self._exchange(report, (RESULT,)) == bytes([RESULT, 0])

    def _exchange(self, report: bytes, reply_ids: tuple[int, ...]) -> bytes | None:
        """A pad that is there answers even what it refuses, so silence means a broken frame."""
        reply = self._ask(report, reply_ids)
        return self._ask(report, reply_ids) if self._answers and not reply else reply

    def _ask(self, report: bytes, reply_ids: tuple[int, ...]) -> bytes | None:
        self._link.write(frame(report))
        framer = Framer(frame_lengths, skip=lambda _: None)
        deadline_s = self.now_s() + self.timeout_s
        while self.now_s() < deadline_s:
            for reply, crc in map(unframe, framer.packets(self._link.read())):
                if reply and reply[0] in reply_ids:
                    self._answers.append((reply, crc))
                    return reply
        return None


def greet(link: SerialLink) -> Replies:
    features = _Features(link)
    # A quick round comes first, so that a replugged pad is back soon at either speed.
    for features.timeout_s in (0.25, 1.0):
        for baud in BAUDS:
            link.set_baud(baud)
            link.discard_input()
            if features.get_feature(stu.STATUS, 5):
                features.timeout_s = 3.0
                return {**stu.greet(features), "crc": features.crc_name()}
    raise no_answer(link.path, "Wacom STU pad")


def clear_screen(link: SerialLink) -> None:
    """Does not wait for the answer, which would swallow the pen's reports."""
    link.write(frame(stu.CLEAR_REPORT))


class StuSerialDecoder(stu.StuDecoder):
    """The decoder for an STU pad's reports on a serial line. A broken frame is lost data."""

    kind = "stu-serial"

    def __init__(self, replies: Replies) -> None:
        super().__init__(replies)
        self._crc_name = replies.get("crc", "")
        if self._crc_name and self._crc_name not in (*_CRCS, *_PARITIES):
            raise ValueError(f"it names an unknown CRC, {self._crc_name!r}")
        self._framer = Framer(frame_lengths, self._skip)
        self._read_s = self._junk_s = 0.0

    def _decode(self, data: bytes, arrival_s: float) -> None:
        self._read_s = arrival_s
        for packet in self._framer.packets(data):
            report, crc = unframe(packet)
            length = stu.PEN_REPORT_BYTES.get(report[0]) if report else 0
            is_checked = self._crc_name and crc is not None
            is_wrong = is_checked and not _fits(report, crc, self._crc_name)
            # The length also gives away a frame whose header no longer says that it has a CRC.
            if not report or is_wrong or length not in (None, len(report)):
                self._skip(len(packet))
            elif length:
                if report[0] != stu.PEN and not self._missing_before(int.from_bytes(report[-2:])):
                    self._junk_bytes = 0  # The pad's count shows that the junk hid no report.
                self._pen_report(report, arrival_s)

    def _skip(self, byte_count: int) -> None:
        super()._skip(byte_count)
        self._junk_s = self._read_s

    def _keep_time(self, tick_ms: int | None, arrival_s: float) -> None:
        super()._keep_time(tick_ms, arrival_s)
        # Told with the next good report, so that the loss has its time on the pad's clock.
        if self._junk_bytes and (self._last or arrival_s - self._junk_s < _JUNK_MATTERS_S):
            self._events.append(DataLost(self._time_s, "noise on the line broke a report"))
        self._junk_bytes = 0
