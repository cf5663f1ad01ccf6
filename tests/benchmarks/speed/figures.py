"""What a part reports, what is asked of it, and the table."""

import time
from dataclasses import dataclass
from statistics import median

import numpy as np

# Required, then the goal. Lower is better in every one.
AGAINST_DTW = 5, 1.5
DONE_MS = 20, 10
DONE_99TH_MS = 60, 25
LONG_AGAINST_SHORT = 15, 10
ENROLMENT_MS = 600, 150
IDENTIFY_MS = 250, 50
FIRST_SCREEN_MS = 500, 300
READY_MS = 2000, 1000
COMMAND_MS = 300, 150
MEMORY_MIB = 300, 200


@dataclass(frozen=True)
class Figure:
    what: str
    value: float
    unit: str
    target: tuple[float, float] | None = None
    cpu_ms: float | None = None

    def row(self):
        cpu = "" if self.cpu_ms is None else _number(self.cpu_ms)
        limits = [
            f"{limit:,g} {self.unit}: {'met' if self.value <= limit else '**missed**'}"
            for limit in self.target or ()
        ]
        cells = [self.what, f"{_number(self.value)} {self.unit}", cpu, *(limits or ["", ""])]
        return f"| {' | '.join(cells)} |"


class Timings:
    """By the wall clock, and in the CPU time of whichever process does the work."""

    def __init__(self, cpu_s=time.process_time):
        self._cpu_s = cpu_s
        self.wall_ms, self.cpu_ms = [], []

    def add(self, wall_s, cpu_s):
        self.wall_ms.append(1000 * wall_s)
        self.cpu_ms.append(1000 * cpu_s)

    def time(self, work, *arguments):
        cpu_s, start_s = self._cpu_s(), time.perf_counter()
        result = work(*arguments)
        self.add(time.perf_counter() - start_s, self._cpu_s() - cpu_s)
        return result

    def repeat(self, times, work, *arguments):
        for _ in range(times):
            self.time(work, *arguments)
        return self

    def figure(self, what, target=None, percentile=50):
        wall_ms, cpu_ms = np.percentile([self.wall_ms, self.cpu_ms], percentile, axis=1)
        return Figure(what, wall_ms, "ms", target, cpu_ms)

    def against(self, other, what, target=None):
        return Figure(what, median(self.cpu_ms) / median(other.cpu_ms), "times", target)


def table(figures):
    head = ["| What | Measured | CPU, ms | Required | Goal |", "|---|--:|--:|---|---|"]
    return "\n".join(head + [one.row() for one in sorted(figures, key=lambda one: not one.target)])


def _number(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 2 else f"{value:.2f}"
