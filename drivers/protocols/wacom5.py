"""Wacom protocol V: the serial Intuos and Intuos2."""

from drivers.links.link import SerialLink
from drivers.pen import PadInfo
from drivers.protocols import wacom_commands as commands
from drivers.protocols.decoder import MOST_REACH, FramedDecoder, Replies

_LINES_PER_MM = 100
_LARGEST_SIZE = (45720, 31680)
_MAX_PRESSURE = 1023
_TOUCH_PRESSURE = 10  # there is no tip switch
_ERASERS = {0x82A, 0x85A, 0x91A, 0xD1A, 0x0FA}
_PACKET_BYTES = 9


def greet(link: SerialLink) -> Replies:
    replies = {"model": commands.reset_and_identify(link, "wacom5")}
    replies["size"] = commands.ask_size(link)
    # One tool, tool ids, as fast as the line allows, start.
    commands.send(link, "MT0", "ID1", "IT0", "ST")
    return replies


class Wacom5Decoder(FramedDecoder):
    """The decoder for Wacom's protocol V."""

    def __init__(self, replies: Replies) -> None:
        size = commands.parse_size(replies.get("size", ""))
        self._max_x, self._max_y = size or _LARGEST_SIZE
        super().__init__(
            PadInfo(
                "wacom5",
                commands.parse_model(replies["model"]).name,
                self._max_x / _LINES_PER_MM,
                self._max_y / _LINES_PER_MM,
                has_pressure=True,
                rate_hz=commands.BAUD / 10 / _PACKET_BYTES,
                size_is_guessed=size is None,
            )
        )
        self._erasing = [False, False]  # by tool channel

    def _lengths(self, start: bytes) -> tuple[int, ...]:
        return (_PACKET_BYTES,)

    def _packet(self, b: bytes) -> None:
        channel = b[0] & 1
        if b[0] & 0xFC == 0xC0:
            self._erasing[channel] = b[1] << 5 | b[2] >> 2 in _ERASERS
            self._leave()
        elif b[0] & 0xFE == 0x80:
            self._erasing[channel] = False
            self._leave()
        elif b[0] & 0xB8 == 0xA0 and not self._erasing[channel]:
            self._pen_packet(b)

    def _pen_packet(self, b: bytes) -> None:
        x = b[1] << 9 | b[2] << 2 | b[3] >> 5
        y = (b[3] & 0x1F) << 11 | b[4] << 4 | b[5] >> 3
        pressure = (b[5] & 7) << 7 | b[6]
        if not b[0] & 0x40:
            self._leave()
        elif x > MOST_REACH * self._max_x or y > MOST_REACH * self._max_y:
            self._skip(len(b))
        else:
            touching = pressure > _TOUCH_PRESSURE
            self._pen(x / _LINES_PER_MM, y / _LINES_PER_MM, touching, pressure / _MAX_PRESSURE)
