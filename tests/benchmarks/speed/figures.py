"""What a part reports, and the table."""

import time
from dataclasses import dataclass
from statistics import median

import numpy as np


@dataclass(frozen=True)
class Figure:
    what: str
    value: float
    unit: str
    cpu_ms: float | None = None

    def row(self):
        cpu = "" if self.cpu_ms is None else _number(self.cpu_ms)
        return f"| {self.what} | {_number(self.value)} {self.unit} | {cpu} |"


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

    def figure(self, what, percentile=50):
        wall_ms, cpu_ms = np.percentile([self.wall_ms, self.cpu_ms], percentile, axis=1)
        return Figure(what, wall_ms, "ms", cpu_ms)

    def against(self, other, what):
        return Figure(what, median(self.cpu_ms) / median(other.cpu_ms), "times")


def table(figures):
    head = ["| What | Measured | CPU, ms |", "|---|--:|--:|"]
    return "\n".join(head + [one.row() for one in figures])


def _number(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 2 else f"{value:.2f}"
