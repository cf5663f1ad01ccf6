"""Topaz pads, which send only while they are written on."""

from typing import NamedTuple

from drivers.emulators.device import Device
from drivers.pen import MM_PER_INCH, PenSample


class TopazProfile(NamedTuple):
    """What a source says of one model, and the kind that an owner would name for it."""

    kind: str
    reach: tuple[int, int, int, int]  # left, top, right, bottom
    baud: int = 19200
    pen_down: int = 0xC1
    pen_up: int = 0xC0
    lines_per_inch: int = 410


PROFILES = {
    # Measured on these pads for banerjta/e_signature_pad_solution (at 164028db).
    "T-S460-BSB": TopazProfile("topaz", (500, 450, 2280, 975), pen_up=0x80),
    "T-LBK460-BSB": TopazProfile("topaz-lcd", (500, 450, 2280, 975)),
    "T-LBK462-BSB": TopazProfile("topaz-lcd", (500, 450, 2280, 980), 19200, 0xE5, 0xE4),
    "T-LBK755-BBSB": TopazProfile("topaz-4x3", (700, 700, 2470, 1665), 38400, 0xE5, 0xE4),
    "T-LBK755SE-BBSB": TopazProfile("topaz-4x3-se", (700, 700, 2480, 1650), 115200, 0xE5, 0xE4),
    "T-LBK766SE-BBSB": TopazProfile("topaz-4x5-se", (620, 625, 2475, 2000), 115200),
    "T-LBK57GC-BBSB": TopazProfile("topaz-5x7", (400, 480, 2255, 1845), 115200),
    "T-LBK462-HSB": TopazProfile("topaz-hsb", (500, 450, 2305, 1000), 19200, 0xE5, 0xE4),
    "T-LBK755-BHSB": TopazProfile("topaz-hsb-4x3", (700, 700, 2470, 1640), 38400, 0xE5, 0xE4),
    "T-LBK755SE-BHSB": TopazProfile("topaz-hsb-4x3", (700, 710, 2430, 1650), 115200, 0xE5, 0xE4),
    "T-LBK57GC-BHSB": TopazProfile("topaz-hsb-5x7", (400, 490, 2240, 1810), 115200),
    # The SDK's windows, from l1n/topaz-dext.
    "SignatureGem4X5": TopazProfile("topaz-4x5", (500, 700, 2650, 2100), pen_up=0x80),
    "SigLiteLCD4X5": TopazProfile("topaz-lcd-4x5", (500, 500, 2600, 2100), 38400),
    "ClipGem": TopazProfile("topaz-clipgem", (485, 170, 2800, 3200), 9600, lines_per_inch=275),
}


class TopazDevice(Device):
    """An emulated Topaz pad, opened as `kind`: one of PROFILES, by default that kind's first."""

    def __init__(self, kind: str = "topaz", model: str = "") -> None:
        self.kind = kind
        self.clears = 0
        usual = next(name for name, profile in PROFILES.items() if profile.kind == kind)
        self._profile = PROFILES[model or usual]
        left, top, right, bottom = self._profile.reach
        self._per_mm = self._profile.lines_per_inch / MM_PER_INCH
        self.nominal_mm = (right - left) / self._per_mm, (bottom - top) / self._per_mm
        self.baud = self._profile.baud
        self.period_s = max(1 / 377, 5 * 11 / self.baud)
        self._position: bytes | None = None

    def hear(self, data: bytes) -> bytes:
        self.clears += data.count(0x04)
        return b""

    def report(self, time_s: float, pen: PenSample | None) -> bytes:
        if pen and pen.touching:
            x, y = self.position(pen, self._per_mm, self._per_mm)
            x, y = x + self._profile.reach[0], y + self._profile.reach[1]
            self._position = bytes([x & 0x7F, x >> 7, y & 0x7F, y >> 7])
            packet = bytes([self._profile.pen_down]) + self._position
        elif self._position:
            packet, self._position = bytes([self._profile.pen_up]) + self._position, None
        else:
            return b""
        return b"\x05" + packet + b"\x08\x4c" if "hsb" in self.kind else packet
