"""An emulated pad on a simulated clock: any delivery can be tried, with no waiting."""

import math
from collections import deque
from collections.abc import Sequence

from drivers.emulators.device import Device, ticks
from drivers.families import FAMILIES, Connection
from drivers.links.link import READ_WAIT_S, EvdevLink, HidLink, SerialLink
from drivers.pen import PenEvent, PenSample


class SimulatedLink(SerialLink, HidLink, EvdevLink):
    """A link to an emulated pad, on a simulated clock."""

    path = "a simulated link"

    def __init__(self, device: Device) -> None:
        self.device = device
        self.arrivals: deque[tuple[float, bytes]] = deque()
        self._now_s = 1000.0
        self._baud = device.baud

    def read(self) -> bytes:
        if not self.arrivals or self.arrivals[0][0] > self._now_s + READ_WAIT_S:
            self._now_s += READ_WAIT_S
            return b""
        arrival_s, data = self.arrivals.popleft()
        self._now_s = max(self._now_s, arrival_s)
        return data

    def write(self, data: bytes) -> None:
        if self._baud == self.device.baud and (answer := self.device.hear(data)):
            self.arrivals.append((self._now_s + 0.02, answer))

    def set_baud(self, baud: int) -> None:
        self._baud = baud

    def discard_input(self) -> None:
        self.arrivals.clear()

    def get_feature(self, report_id: int, length: int) -> bytes | None:
        return self.device.get_feature(report_id)

    def set_feature(self, report: bytes) -> bool:
        return self.device.set_feature(report)

    def describe(self) -> str:
        return self.device.describe()

    def now_s(self) -> float:
        return self._now_s

    def pause(self, seconds: float) -> None:
        self._now_s += seconds

    def close(self) -> None:
        self.arrivals.clear()


class SimulatedPad:
    """A device, greeted by its real driver."""

    def __init__(self, device: Device) -> None:
        self.link = SimulatedLink(device)
        self.connection = Connection(FAMILIES[device.kind], self.link)
        self.pad = self.connection.pad

    def reports(self, movement: Sequence[PenSample]) -> list[tuple[float, bytes]]:
        """What the pad sends for a movement, and when."""
        device, start_s = self.link.device, self.link.now_s()
        times_and_pens = (
            (start_s + tick * device.period_s, pen)
            for tick, pen in enumerate(ticks(movement, device.period_s), 1)
        )
        reports = ((time_s, device.report(time_s, pen)) for time_s, pen in times_and_pens)
        return [(time_s, data) for time_s, data in reports if data]

    def deliver(self, reports: Sequence[tuple[float, bytes]], burst_s: float = 0) -> list[PenEvent]:
        """What the driver makes of reports that arrive only at multiples of `burst_s`."""
        for time_s, data in reports:
            arrival_s = math.ceil(time_s / burst_s) * burst_s if burst_s else time_s
            self.link.arrivals.append((arrival_s, data))
        events: list[PenEvent] = []
        while self.link.arrivals:
            events += self.connection.poll()
        return events

    def play(self, movement: Sequence[PenSample], burst_s: float = 0) -> list[PenEvent]:
        return self.deliver(self.reports(movement), burst_s)
