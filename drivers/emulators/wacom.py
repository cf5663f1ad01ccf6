"""Serial Wacom tablets of protocols IV and V."""

from drivers.emulators.device import Device, units
from drivers.pen import MM_PER_INCH, PenSample

_BAUD = 9600  # at power-up and after a reset, by Wacom's manual


class _Tablet(Device):
    """An emulated serial Wacom tablet.

    Obeys the ASCII commands, and ignores those that it does not know.
    """

    packet_bytes: int

    def __init__(self, replies: dict[str, str], baud: int) -> None:
        self.baud = baud
        self.commands: list[str] = []
        self.obeys_interval = True
        self._replies = replies
        self._line = ""
        self._sending = True
        self._in_range = False
        self._set_interval(0)

    def hear(self, data: bytes) -> bytes:
        answer = ""
        for character in data.decode("latin-1"):
            self._line += character.strip("\r")
            if self._line and (character == "\r" or self._line in ("#", "$", "~#")):
                command, self._line = self._line, ""
                self._obey(command)
                answer += self._replies.get(command, "")
        return answer.encode()

    def _obey(self, command: str) -> None:
        self.commands.append(command)
        if command in ("#", "$"):
            self.baud, self._sending = _BAUD, True
            self._set_interval(0)
        elif command in ("ST", "SP"):
            self._sending = command == "ST"
        elif command.startswith("IT") and command[2:].isdecimal() and self.obeys_interval:
            self._set_interval(int(command[2:]))

    def _set_interval(self, interval: int) -> None:
        self.period_s = max(interval * 0.005, self.packet_bytes * 10 / self.baud)


class Wacom4Device(_Tablet):
    """An emulated tablet of protocol IV. By default an ArtZ II, of 203 x 152 mm."""

    kind = "wacom4"

    def __init__(
        self,
        model_reply: str = "~#UD-0608-R00 V1.4-4\r",
        lines_per_inch: int = 1270,
        size: tuple[int, int] = (10160, 7620),
        pressure_bits: int = 8,
        tilt: bool = False,
        baud: int = _BAUD,
    ) -> None:
        """`size` is in the pad's own lines."""
        self.packet_bytes = 9 if tilt else 7
        told_x, told_y = (round(side * 1270 / lines_per_inch) for side in size)
        replies = {
            "~#": model_reply,
            "~R": f"~RE202C100,000,02,{lines_per_inch:04},{lines_per_inch:04}\r",
            "~C": f"~C{told_x:05},{told_y:05}\r",
        }
        super().__init__(replies, baud)
        self._per_mm = lines_per_inch / MM_PER_INCH
        self.nominal_mm = size[0] / self._per_mm, size[1] / self._per_mm
        self._pressure_bits = pressure_bits

    def report(self, time_s: float, pen: PenSample | None) -> bytes:
        was_in_range, self._in_range = self._in_range, pen is not None
        if not self._sending or not (pen or was_in_range):
            return b""
        if pen is None:
            return bytes([0xA0, 0, 0, 0, 0, 0, 0x40, 0, 0])[: self.packet_bytes]
        x, y = self.position(pen, self._per_mm, self._per_mm)
        most = (1 << self._pressure_bits) - 1
        p = units(pen.pressure or 0, most, most) << (9 - self._pressure_bits)
        tip = 0x08 * pen.touching
        return bytes(
            [
                *(0xE0 | tip | (p & 1) << 2 | x >> 14, x >> 7 & 0x7F, x & 0x7F),
                *(tip | (p & 2) << 1 | y >> 14, y >> 7 & 0x7F, y & 0x7F),
                *(p >> 2 ^ 0x40, 20, 110),
            ]
        )[: self.packet_bytes]


class Wacom5Device(_Tablet):
    """An Intuos of 203 x 162 mm."""

    kind = "wacom5"
    packet_bytes = 9
    nominal_mm = 203.2, 162.4

    def __init__(self, tool: int = 0x822) -> None:
        super().__init__({"~#": "~#GD-0608-R00,V1.2-7\r", "~C": "~C20320,16240\r"}, _BAUD)
        self._tool = tool

    def report(self, time_s: float, pen: PenSample | None) -> bytes:
        was_in_range, self._in_range = self._in_range, pen is not None and self._sending
        if not self._sending or not (pen or was_in_range):
            return b""
        if pen is None:
            return bytes([0x80, *[0] * 8])
        x, y = self.position(pen, 100, 100)
        # With no tip switch, a touch is whatever presses harder than 10.
        p = units(pen.pressure or 0, 1023, 1023, least=11) if pen.touching else 3
        entry = [0xC2, self._tool >> 5, (self._tool & 0x1F) << 2, 0, 0, 0, 1, 0, 0]
        return bytes(
            [
                *([] if was_in_range else entry),
                *(0xE0, x >> 9, x >> 2 & 0x7F, (x & 3) << 5 | y >> 11, y >> 4 & 0x7F),
                *((y & 0xF) << 3 | p >> 7, p & 0x7F, 7, 7),
            ]
        )
