"""How well a pad is working, measured from its events."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from drivers.pen import DataLost, PadInfo, PenEvent, PenSample
from drivers.sample_times import sample_times_s

_RECENT_SAMPLES = 1000
# The rate is measured over at least this much writing, leaving out steps that are pauses.
_LEAST_STEPS, _LEAST_S = 20, 0.3
_PAUSE_IN_STEPS = 2.5


@dataclass(frozen=True)
class PadFigures:
    """What `sigkiosk pad test` shows of a pad."""

    samples: int
    strokes: int
    rate_hz: float | None
    pressure_range: tuple[float, float] | None
    # A place where the bytes made no sense, or where the pad or the kernel skipped.
    lost_packets: int
    position_mm: tuple[float, float] | None

    def __str__(self) -> str:
        return ", ".join(
            [
                f"{self.strokes} strokes",
                f"{self.rate_hz:.0f} samples/s" if self.rate_hz else "rate unknown",
                "pressure {:.2f}-{:.2f}".format(*self.pressure_range)
                if self.pressure_range
                else "no pressure seen",
                f"{self.lost_packets} lost",
                "at {:.1f} x {:.1f} mm".format(*self.position_mm) if self.position_mm else "no pen",
            ]
        )


class PadMeter:
    """Counts a pad's samples, strokes and losses, and measures its rate."""

    def __init__(self, pad: PadInfo) -> None:
        self._pad = pad
        self._recent: deque[PenSample] = deque(maxlen=_RECENT_SAMPLES)
        self._last: PenSample | None = None
        self._samples = self._strokes = self._lost = 0
        self._pressure_range: tuple[float, float] | None = None
        self._rate_hz: float | None = None

    def add(self, event: PenEvent) -> None:
        if isinstance(event, DataLost):
            self._lost += 1
            return
        self._strokes += event.touching and not (self._last and self._last.touching)
        self._strokes -= event.was_hand
        self._last = event
        if event.assumed:
            return
        self._recent.append(event)
        self._samples += 1
        self._lost += event.junk_bytes > 0
        if event.touching and event.pressure is not None:
            seen = (event.pressure, *(self._pressure_range or ()))
            self._pressure_range = min(seen), max(seen)

    def reading(self) -> PadFigures:
        self._rate_hz = self._recent_rate_hz() or self._rate_hz
        last = self._last
        position_mm = (last.x_mm, last.y_mm) if last and last.in_range else None
        return PadFigures(
            self._samples,
            self._strokes,
            self._rate_hz,
            self._pressure_range,
            self._lost,
            position_mm,
        )

    def _recent_rate_hz(self) -> float | None:
        """Within strokes, and only once they have lasted long enough to be measured."""
        samples = list(self._recent)
        touching = np.array([sample.touching for sample in samples], dtype=bool)
        within = touching[:-1] & touching[1:]
        if within.sum() < _LEAST_STEPS or samples[-1].time_s - samples[0].time_s < _LEAST_S:
            return None
        steps_s = np.diff(sample_times_s(samples, self._pad.rate_hz))[within]
        mean_s = float(steps_s[steps_s <= _PAUSE_IN_STEPS * np.median(steps_s)].mean())
        return 1 / mean_s if mean_s else None
