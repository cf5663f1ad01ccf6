"""ISDV4, or W8001: the serial Wacom digitisers of tablet PCs. A touch on them is a hand."""

import re

from drivers.links.link import SerialLink, no_answer
from drivers.pen import PadInfo
from drivers.protocols.decoder import MOST_REACH, EraserSwitch, FramedDecoder, Replies

BAUDS = (38400, 19200)

_UNITS_PER_MM = 100
_PEN_REPLY = re.compile(rb"\xc0[\x00-\x7f]{10}")


def greet(link: SerialLink) -> Replies:
    # A quick round comes first, so that a replugged pad is back soon at either speed.
    for timeout_s in (0.25, 1.0):
        for baud in BAUDS:
            link.set_baud(baud)
            link.write(b"0")
            link.pause(0.25)
            link.discard_input()
            link.write(b"*")
            if reply := _await_reply(link, timeout_s):
                link.write(b"1")
                return {"pen": reply.hex()}
    raise no_answer(link.path, "ISDV4 digitiser")


def _await_reply(link: SerialLink, timeout_s: float) -> bytes | None:
    heard = b""
    deadline_s = link.now_s() + timeout_s
    while link.now_s() < deadline_s:
        heard = heard[-16:] + link.read()
        if (found := _PEN_REPLY.search(heard)) and _makes_sense(found[0]):
            return found[0]
    return None


def _makes_sense(reply: bytes) -> bool:
    """The wrong speed can give a reply of the right form."""
    x, y, pressure = _x_y_pressure(reply)
    return pressure in (127, 255, 511, 1023) and min(x, y) >= 2000 and max(x, y) <= 3 * min(x, y)


def _x_y_pressure(b: bytes) -> tuple[int, int, int]:
    x = b[1] << 9 | b[2] << 2 | b[6] >> 5 & 3
    y = b[3] << 9 | b[4] << 2 | b[6] >> 3 & 3
    return x, y, (b[6] & 7) << 7 | b[5]


class Isdv4Decoder(FramedDecoder):
    """The decoder for ISDV4 packets."""

    def __init__(self, replies: Replies) -> None:
        reply = bytes.fromhex(replies["pen"])
        if not (_PEN_REPLY.fullmatch(reply) and _makes_sense(reply)):
            raise ValueError(f"{reply.hex()} describes no ISDV4 digitiser")
        self._max_x, self._max_y, self._max_pressure = _x_y_pressure(reply)
        super().__init__(
            PadInfo(
                "isdv4",
                f"ISDV4 {self._max_x} x {self._max_y}",
                self._max_x / _UNITS_PER_MM,
                self._max_y / _UNITS_PER_MM,
                has_pressure=True,
                rate_hz=133,
                overlays_display=True,
            )
        )
        self._eraser = EraserSwitch()

    def _lengths(self, start: bytes) -> tuple[int, ...]:
        if start[0] & 0x40:  # a reply
            return (11,)
        return (5, 7, 13) if start[0] & 0x10 else (9,)

    def _packet(self, b: bytes) -> None:
        if b[0] & 0x50:
            return
        x, y, pressure = _x_y_pressure(b)
        if not b[0] & 0x20:
            self._eraser.leave()
            self._leave()
        elif max(x / self._max_x, y / self._max_y) > MOST_REACH or pressure > self._max_pressure:
            self._skip(len(b))
        elif self._eraser.is_eraser(bool(b[0] & 4), self._time_s):
            self._leave()
        else:
            force = pressure / self._max_pressure
            self._pen(x / _UNITS_PER_MM, y / _UNITS_PER_MM, bool(b[0] & 1), force)
