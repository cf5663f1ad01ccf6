"""Wacom STU pads on a serial line: the same reports, in frames of seven-bit bytes."""

from drivers.links.link import SerialLink, no_answer
from drivers.protocols import stu
from drivers.protocols.decoder import Framer, Replies

BAUDS = (115200, 128000)
GET, RESULT = 0x80, 0x81

_HAS_CRC = 0x40
_CRC_BYTES = 2
_LONGEST_REPORT_BYTES = 300


def frame(report: bytes, has_crc: bool = False) -> bytes:
    count = -(-8 * len(report) // 7)
    bits = int.from_bytes(report) << (7 * count - 8 * len(report))
    body = (bits >> 7 * place & 0x7F for place in reversed(range(count)))
    return bytes([0x80 | _HAS_CRC * has_crc | count >> 7, count & 0x7F, *body])


def unframe(packet: bytes) -> bytes:
    """The CRC is dropped unchecked: Wacom does not publish how it is made."""
    bits = 0
    for byte in packet[2:]:
        bits = bits << 7 | byte
    length, padding = divmod(7 * (len(packet) - 2), 8)
    report = (bits >> padding).to_bytes(length)
    return report[:-_CRC_BYTES] if packet[0] & _HAS_CRC else report


def frame_lengths(start: bytes) -> tuple[int, ...]:
    count = (start[0] & 0x3F) << 7 | start[1] if len(start) > 1 else 0
    return (2 + min(count, _LONGEST_REPORT_BYTES),)


class _Features:
    def __init__(self, link: SerialLink) -> None:
        self.path = link.path
        self.timeout_s = 1.0
        self._link = link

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
        self._link.write(frame(report))
        framer = Framer(frame_lengths, skip=lambda _: None)
        deadline_s = self.now_s() + self.timeout_s
        while self.now_s() < deadline_s:
            for reply in map(unframe, framer.packets(self._link.read())):
                if reply and reply[0] in reply_ids:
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
                return stu.greet(features)
    raise no_answer(link.path, "Wacom STU pad")


def clear_screen(link: SerialLink) -> None:
    """Does not wait for the answer, which would swallow the pen's reports."""
    link.write(frame(stu.CLEAR_REPORT))


class StuSerialDecoder(stu.StuDecoder):
    """The decoder for an STU pad's reports on a serial line."""

    kind = "stu-serial"

    def __init__(self, replies: Replies) -> None:
        super().__init__(replies)
        self._framer = Framer(frame_lengths, self._skip)

    def _decode(self, data: bytes, arrival_s: float) -> None:
        for packet in self._framer.packets(data):
            super()._decode(unframe(packet), arrival_s)
