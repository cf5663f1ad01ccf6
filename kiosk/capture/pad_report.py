"""The report of a pad's check: what the pad sent, and what was made of it.

It is for sending in, so it holds four taps and one straight line, and never a signature. One
that is put in tests/kiosk/capture/pad_reports is replayed as a test.
"""

from typing import Literal

import msgspec

from drivers.calibration import PadCalibration
from drivers.pen import PadInfo


class PadFindings(msgspec.Struct, frozen=True):
    """What a check measured. `pressure_range` is None if the pad sent none."""

    calibration: PadCalibration
    rate_hz: int
    pressure_range: tuple[float, float] | None
    lost_packets: int


class PadReport(msgspec.Struct, frozen=True, kw_only=True):
    """One check. `pad` is what the driver's tables say, and `earlier` what was in force before.

    Positions are the driver's own millimetres. A row of `line` is one sample: seconds, x, y, bytes
    of junk before it, and then its pressure if it has one.
    """

    format: Literal["sigkiosk-pad-check"] = "sigkiosk-pad-check"
    version: Literal[1] = 1
    pad: PadInfo
    earlier: PadCalibration | None
    found: PadFindings
    is_display: bool
    is_clocked: bool
    corners_mm: tuple[tuple[float, float], ...]
    line: tuple[str, ...]

    def to_json(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self)) + b"\n"
