"""What an emulated pad is, apart from any wire, and how it samples a moving pen."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace

from drivers.pen import PenSample

_HOVER_TICKS = 3


class Device(ABC):
    """An emulated pad: its answers to commands, and its packets for a pen.

    Its facts come from the sources and never from its driver, so that a wrong table fails a test.
    A pen's millimetres count from the corner of `reach`.
    """

    kind: str
    period_s: float
    baud: int = 0  # serial pads only
    nominal_mm: tuple[float, float]
    # What a pen can truly reach: left, top, right and bottom, as shares of the nominal size.
    reach: tuple[float, float, float, float] = (0, 0, 1, 1)

    @property
    def size_mm(self) -> tuple[float, float]:
        (width_mm, height_mm), (left, top, right, bottom) = self.nominal_mm, self.reach
        return (right - left) * width_mm, (bottom - top) * height_mm

    def position(self, pen: PenSample, per_mm_x: float, per_mm_y: float) -> tuple[int, int]:
        """In the pad's own units, from the nominal corner."""
        (width_mm, height_mm), (left, top, _, _) = self.size_mm, self.reach
        x_mm = left * self.nominal_mm[0] + min(max(pen.x_mm, 0), width_mm)
        y_mm = top * self.nominal_mm[1] + min(max(pen.y_mm, 0), height_mm)
        return round(x_mm * per_mm_x), round(y_mm * per_mm_y)

    @abstractmethod
    def report(self, time_s: float, pen: PenSample | None) -> bytes:
        """What the pad sends at one tick of its clock. None is a pen out of range."""

    def hear(self, data: bytes) -> bytes:
        """Takes bytes from the host, and gives the answer."""
        return b""

    def get_feature(self, report_id: int) -> bytes | None:
        return None

    def set_feature(self, report: bytes) -> bool:
        return False

    def describe(self) -> str:
        return ""


def units(value: float, per_unit: float, most: int, least: int = 0) -> int:
    return max(least, min(round(value * per_unit), most))


def ticks(movement: Sequence[PenSample], period_s: float) -> list[PenSample | None]:
    """The pen at each tick of a pad's clock: it comes into range, moves and leaves.

    Every touch and every lift lasts at least one tick, and a stroke lasts until a tick has seen
    its last point.
    """
    seen: list[PenSample | None] = [_lifted(movement[0])] * _HOVER_TICKS
    index, last = 0, len(movement) - 1
    time_s, touched = movement[0].time_s, False

    def ends_stroke() -> bool:
        return movement[index].touching and (index == last or not movement[index + 1].touching)

    while index < last or movement[last].touching:
        while index < last and movement[index + 1].time_s <= time_s + 1e-9 and not ends_stroke():
            index += 1
        if touched and ends_stroke() and time_s - period_s > movement[index].time_s - 1e-9:
            pen = _lifted(movement[index])
            if index == last:
                break
            index += 1
        else:
            pen = _between(movement[index], movement[min(index + 1, last)], time_s)
        seen.append(pen)
        time_s, touched = time_s + period_s, pen.touching
    return [*seen, *[_lifted(movement[last])] * _HOVER_TICKS, None]


def _lifted(pen: PenSample) -> PenSample:
    return replace(pen, touching=False, pressure=0.0)


def _between(before: PenSample, after: PenSample, time_s: float) -> PenSample:
    span_s = after.time_s - before.time_s
    if span_s <= 0 or (before.touching and not after.touching):
        return before
    share = min(max((time_s - before.time_s) / span_s, 0), 1)
    pressure = before.pressure or 0.0
    if before.touching:
        pressure += share * ((after.pressure or 0.0) - pressure)
    return PenSample(
        time_s,
        before.x_mm + share * (after.x_mm - before.x_mm),
        before.y_mm + share * (after.y_mm - before.y_mm),
        before.touching,
        pressure,
    )
