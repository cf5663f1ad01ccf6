"""One signature, gathered from a pad's events or from a recording of them."""

from collections import deque
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from drivers.pen import DataLost, Disconnected, PadEvent, PadInfo, PenSample
from drivers.recordings.files import load_recording
from drivers.sample_times import sample_times_s
from kiosk.capture.line_noise import lost_on_the_line, unseen_moves, without_glitches
from models.arrays import Bools, Floats, Ints
from models.ink.ink import MAX_POINTS, Flaw, Ink, UnusableInkError
from models.ink.timing import at_100_hz

# Hovering before the first touch is kept only to help with the timing.
_LEAD_IN_SAMPLES = 50
# A loss this soon before the first touch may have taken the start of the signature.
_LOSS_MATTERS_S = 1.0
_LEAST_PRESSURE_SHARE = 0.9


class DataLostError(UnusableInkError):
    """Part of the signature never arrived. It is asked for again, and never judged."""

    def __init__(self, why: str) -> None:
        super().__init__(f"part of the signature was lost ({why}); please sign again")


class Capture:
    """One signature while it is being written, built up from the pad's events.

    Give it every event, hovering included: the packets between strokes keep the time.
    """

    def __init__(self, pad: PadInfo) -> None:
        self._pad = pad
        self._lead_in: deque[PenSample] = deque(maxlen=_LEAD_IN_SAMPLES)
        self._samples: list[PenSample] = []
        self._early_loss: DataLost | None = None
        self.lost: str | None = None  # why, as soon as a loss is known

    @property
    def has_ink(self) -> bool:
        return bool(self._samples)

    def add(self, event: PadEvent) -> None:
        if isinstance(event, PenSample):
            self._add_sample(event)
        elif isinstance(event, DataLost | Disconnected) and self.has_ink:
            self.lost = self.lost or event.message
        elif isinstance(event, DataLost):
            self._early_loss = event

    def _add_sample(self, sample: PenSample) -> None:
        if sample.assumed or len(self._samples) > MAX_POINTS:
            return
        if sample.was_hand:
            while self._samples and self._samples[-1].touching:
                self._samples.pop()
            if not any(earlier.touching for earlier in self._samples):
                self._samples.clear()
        elif self.has_ink:
            self._samples.append(sample)
        elif sample.touching:
            self._samples = [*self._lead_in, sample]
            if self._early_loss and sample.time_s - self._early_loss.time_s < _LOSS_MATTERS_S:
                self.lost = self._early_loss.message
        else:
            self._lead_in.append(sample)

    def ink(self) -> Ink:
        """What was written so far, at 100 Hz. Raises UnusableInkError, or its DataLostError."""
        if self.lost:
            raise DataLostError(self.lost)
        if len(self._samples) > MAX_POINTS:
            raise UnusableInkError(f"it has more than {MAX_POINTS:,} points", Flaw.TOO_LARGE)
        samples = without_glitches(self._samples)
        touched = [index for index, sample in enumerate(samples) if sample.touching]
        if not touched:
            raise UnusableInkError("it is blank: the pen never touched the pad", Flaw.BLANK)
        times_s = sample_times_s(samples, self._pad.rate_hz)
        unseen = unseen_moves(samples, times_s)
        if why := lost_on_the_line(samples, times_s, unseen):
            raise DataLostError(why)

        written = slice(touched[0], touched[-1] + 1)
        samples, times_s = samples[written], times_s[written]
        x_mm = np.array([sample.x_mm for sample in samples])
        y_mm = np.array([sample.y_mm for sample in samples])
        stroke = _stroke_numbers(samples, unreported_lifts=unseen[touched[0] : touched[-1]])
        time_ms = (times_s - times_s[0]) * 1000
        ink = Ink(x_mm, y_mm, stroke, time_ms, _pressures(samples, time_ms))
        return at_100_hz(ink.select(np.array([sample.in_range for sample in samples])))


def ink_from(events: Iterable[PadEvent], pad: PadInfo) -> Ink:
    capture = Capture(pad)
    for event in events:
        capture.add(event)
    return capture.ink()


def _stroke_numbers(samples: list[PenSample], unreported_lifts: Bools) -> Ints:
    touching = np.array([sample.touching for sample in samples])
    begins = touching & np.append(True, ~touching[:-1] | unreported_lifts)
    return np.where(touching, np.cumsum(begins), 0)


def _pressures(samples: list[PenSample], time_ms: Floats) -> Floats | None:
    """Each point's pressure, or None if too few have one.

    Some pads send pressure in packets of its own, so the first points may come before any.
    """
    pressure = np.array([sample.pressure for sample in samples], dtype=float)
    touching = np.array([sample.touching for sample in samples])
    known = touching & ~np.isnan(pressure)
    if known.sum() < _LEAST_PRESSURE_SHARE * touching.sum():
        return None
    return np.where(touching, np.interp(time_ms, time_ms[known], pressure[known]), 0.0)


def read_recording(path: Path) -> Ink:
    """The ink of a pad's recording, as the kiosk would capture it. Errors name the file."""
    try:
        pad, events = load_recording(path).decode()
    except ValueError as error:
        raise UnusableInkError(str(error)) from error
    try:
        return ink_from(events, pad)
    except UnusableInkError as error:
        raise UnusableInkError(f"{path}: {error}", error.flaw) from error
