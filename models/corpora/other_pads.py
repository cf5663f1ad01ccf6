"""A signature as a different pad would have recorded it. A simulation, not a measurement."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import CubicSpline

from models.ink.ink import Ink
from models.ink.timing import at_100_hz
from models.motion.pose import turned


@dataclass(frozen=True)
class OtherPad:
    """A simulated pad that records a signature again.

    `jitter_ms` disturbs the stamps only. Pressure is raised to `pressure_power`.
    """

    rate_hz: float = 100
    jitter_ms: float = 0
    resolution_mm: float = 0.01
    pressure_power: float = 1
    pressure_levels: int = 1024
    tilt_degrees: float = 0
    shift_mm: float = 0

    @staticmethod
    def any(rng: np.random.Generator) -> "OtherPad":
        return OtherPad(
            rate_hz=rng.choice([60, 89, 133, 200, 400]),
            jitter_ms=rng.uniform(0, 2),
            resolution_mm=rng.choice([0.02, 0.06, 0.1, 0.2]),
            pressure_power=2 ** rng.uniform(-1, 1),
            pressure_levels=rng.choice([128, 256, 1024]),
            tilt_degrees=rng.uniform(-10, 10),
            shift_mm=rng.uniform(0, 50),
        )

    def record(self, ink: Ink, rng: np.random.Generator) -> Ink:
        ink = turned(at_100_hz(ink), np.radians(self.tilt_degrees))
        if ink.time_ms is None:
            return ink
        pressure = np.zeros(len(ink)) if ink.pressure is None else ink.pressure
        columns = np.column_stack([ink.xy_mm + self.shift_mm, pressure])
        step_ms = 1000 / self.rate_hz
        rows = []
        for number, stroke in enumerate(ink.strokes, 1):
            known, values = ink.time_ms[stroke], columns[stroke]
            instants = np.arange(known[0], known[-1] + 1e-6, step_ms)
            if len(known) > 1:
                values = CubicSpline(known, values)(instants)
            stamps = instants + rng.uniform(-self.jitter_ms, self.jitter_ms, len(instants))
            rows.append(np.column_stack([values, stamps, np.full(len(instants), number)]))
        x_mm, y_mm, pressure, time_ms, numbers = np.concatenate(rows).T
        top = self.pressure_levels - 1
        return Ink(
            x_mm=np.round(x_mm / self.resolution_mm) * self.resolution_mm,
            y_mm=np.round(y_mm / self.resolution_mm) * self.resolution_mm,
            stroke=numbers.astype(int),
            time_ms=time_ms,
            pressure=np.round(pressure.clip(0, 1) ** self.pressure_power * top) / top,
        ).keeping(ink.channels)
