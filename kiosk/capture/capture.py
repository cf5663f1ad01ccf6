"""Turns a pad's events into ink, allowing for noise and silence on a line without checksums.

Noise forges some packets and breaks others. A few missing points are bridged, which changes a
smooth stroke no more than resampling does. Anything worse is lost data.
"""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from math import hypot, inf
from pathlib import Path

import numpy as np

from drivers.pen import DataLost, Disconnected, PadError, PadEvent, PadInfo, PenSample
from drivers.protocols.topaz import LARGER_MODELS_TOP_MM
from drivers.recordings.files import load_recording
from drivers.sample_times import sample_times_s
from kiosk.capture.spikes import spike_places
from models.arrays import Bools, Floats, Ints
from models.ink.ink import MAX_POINTS, Flaw, Ink, UnusableInkError
from models.ink.timing import at_100_hz

# No hand goes this far and comes back within two packets.
_SPIKE_MM = 5.0
_BRIDGED_S = 0.045
_BRIDGED_SHARE = 0.2
# A lift this short, that ends where it began, was made by noise.
_FALSE_LIFT_S = 0.1
# Junk of this length, where no packets came, may have been a whole stroke.
_STROKE_OF_JUNK_BYTES = 200
# A pen that stood still through a silence is found no farther off than this.
_STILL_MM = 2.0


def without_glitches(samples: list[PenSample]) -> list[PenSample]:
    """Drops lone samples that noise must have made, and counts them as junk."""
    if all(sample.clocked for sample in samples):  # Such a pad's link tells of its own losses.
        return samples
    if not any(sample.junk_bytes for sample in samples):
        xy_mm = np.array([complex(sample.x_mm, sample.y_mm) for sample in samples])
        leaps = np.abs(np.diff(xy_mm)) > _SPIKE_MM
        if not (leaps[:-1] & leaps[1:]).any():  # as nearly always, and a verdict is waiting
            return samples
    kept: list[PenSample] = []
    junk_bytes = 0
    for index, sample in enumerate(samples):
        if junk_bytes:
            sample = replace(sample, junk_bytes=sample.junk_bytes + junk_bytes)
        after = samples[index + 1] if index + 1 < len(samples) else None
        if _is_glitch(kept[-2:], sample, after):
            junk_bytes = sample.junk_bytes + 1
        else:
            junk_bytes = 0
            kept.append(sample)
    return kept


def _is_glitch(earlier: list[PenSample], sample: PenSample, after: PenSample | None) -> bool:
    amid_junk = sample.junk_bytes > 0 or (after is not None and after.junk_bytes > 0)
    before = earlier[-1] if earlier else None
    within_stroke = before and after and before.touching and after.touching
    if not (amid_junk or (within_stroke and sample.touching)):
        return False
    # How far the pen could plausibly be two packets on.
    reach_mm = 1 + 3 * _distance_mm(earlier[0], earlier[-1]) if earlier else 0
    if before and after and within_stroke and not sample.touching:
        away_s = after.time_s - before.time_s
        if away_s < _FALSE_LIFT_S and _distance_mm(before, after) < reach_mm:
            return True
        if not sample.in_range:
            return away_s < _BRIDGED_S

    # A pen that leaves, and one that has yet to come, have no position to compare with.
    placed = [other for other in (before, after) if other and other.in_range]
    if not (placed and sample.in_range):
        return False
    leap_mm = min(_distance_mm(sample, other) for other in placed)
    if len(placed) == 1:
        return leap_mm > _SPIKE_MM + reach_mm
    if any(other.touching for other in placed):
        return leap_mm > _SPIKE_MM + 2 * _distance_mm(*placed)
    return leap_mm > _SPIKE_MM


def _distance_mm(a: PenSample, b: PenSample) -> float:
    return hypot(a.x_mm - b.x_mm, a.y_mm - b.y_mm)


def unseen_moves(samples: list[PenSample], times_s: Floats) -> Bools:
    """For each step: whether the pen touched, fell silent, and then touched somewhere else."""
    touching = np.array([sample.touching and not sample.clocked for sample in samples])
    steps_mm = np.abs(np.diff([complex(sample.x_mm, sample.y_mm) for sample in samples]))
    written, silent = touching[:-1] & touching[1:], np.diff(times_s) > _BRIDGED_S
    # After a mere hold-up, a fast pen is one of its usual steps away.
    usual_mm = np.pad(np.where(written & ~silent, steps_mm, 0), 1)
    reach_mm = _STILL_MM + 2 * np.maximum(usual_mm[:-2], usual_mm[2:])
    moved: Bools = written & silent & (steps_mm > reach_mm)
    return moved


def lost_on_the_line(samples: list[PenSample], times_s: Floats, unseen: Bools) -> str | None:
    """Says why, if more of the signature is missing than can be bridged."""
    touching = np.array([sample.touching for sample in samples])
    junk_bytes = np.array([sample.junk_bytes for sample in samples[1:]])
    gaps_s = np.diff(times_s)
    in_stroke = touching[:-1] & (junk_bytes > 0)
    ink_follows = np.cumsum(touching[::-1])[::-1][1:] > 0
    between_ink = (np.cumsum(touching)[:-1] > 0) & ink_follows
    hiding_a_stroke = between_ink & (junk_bytes >= _STROKE_OF_JUNK_BYTES)
    holes_s = gaps_s[(in_stroke | hiding_a_stroke) & (gaps_s > _BRIDGED_S)]
    if len(holes_s):
        return f"noise on the line hid the pen for {holes_s.max() * 1000:.0f} ms"
    # A pad that reports one lift reports them all, so the pen was writing.
    if unseen.any() and (touching[:-1] & ~touching[1:]).any():
        return f"the pad was silent for {gaps_s[unseen].max() * 1000:.0f} ms of a stroke"
    if in_stroke.any():
        written_s = gaps_s[touching[:-1]]
        missing_s = (gaps_s[in_stroke] - np.percentile(written_s, 25)).sum()
        if missing_s > max(_BRIDGED_S, _BRIDGED_SHARE * written_s.sum()):
            return "noise on the line broke too many packets"
    return None


# Hovering before the first touch is kept only to help with the timing.
_LEAD_IN_SAMPLES = 50
# So is hovering after the last, for this long. The reach for "Done" then changes nothing.
_LEAD_OUT_S = 0.05
# A loss this soon before the first touch may have taken the start of the signature.
_LOSS_MATTERS_S = 1.0
_LEAST_PRESSURE_SHARE = 0.9


class DataLostError(UnusableInkError):
    """Part of the signature never arrived. It is asked for again, and never judged."""

    def __init__(self, why: str) -> None:
        super().__init__(f"part of the signature was lost ({why}); please sign again")


class OutsideAreaError(UnusableInkError):
    """The ink lies far outside the pad's known area, so the pad is not what it was taken for."""

    def __init__(self, pad: PadInfo) -> None:
        super().__init__(
            f"the pen went far outside the {pad.width_mm:.0f} x {pad.height_mm:.0f} mm of the "
            f"{pad.model}; name the pad's right kind, or run `sigkiosk pad calibrate`"
        )


class UnsureAreaError(UnusableInkError):
    """The pad may be larger than it was taken for, and then a dot may have pressed a button."""

    def __init__(self) -> None:
        super().__init__("the pad's size is a guess that this ink does not confirm; check the pad")


@dataclass(frozen=True, eq=False, repr=False)
class CapturedSamples:
    """The samples that a signature's ink rests on, at one moment. Any thread may read it."""

    pad: PadInfo
    samples: list[PenSample]
    lost: str | None
    has_buttons: bool

    @cached_property
    def ink(self) -> Ink:
        if self.lost:
            raise DataLostError(self.lost)
        if len(self.samples) > MAX_POINTS:
            raise UnusableInkError(f"it has more than {MAX_POINTS:,} points", Flaw.TOO_LARGE)
        samples = without_glitches(self.samples)
        if not any(sample.touching for sample in samples):
            raise UnusableInkError("it is blank: the pen never touched the pad", Flaw.BLANK)
        times_s = sample_times_s(samples, self.pad.rate_hz)
        unseen = unseen_moves(samples, times_s)
        if why := lost_on_the_line(samples, times_s, unseen):
            raise DataLostError(why)
        # Only now, since a stray took its turn in time. A leap across a silence is no stray.
        if not unseen.any() and (spikes := spike_places(samples)):
            samples = [sample for index, sample in enumerate(samples) if index not in spikes]
            times_s, unseen = np.delete(times_s, list(spikes)), unseen[len(spikes) :]

        touched = [index for index, sample in enumerate(samples) if sample.touching]
        written = slice(touched[0], touched[-1] + 1)
        samples, times_s = samples[written], times_s[written]
        x_mm = np.array([sample.x_mm for sample in samples])
        y_mm = np.array([sample.y_mm for sample in samples])
        if _leaves_area(samples, x_mm, y_mm, self.pad):
            raise OutsideAreaError(self.pad)
        if self.has_buttons and self.pad.area_is_guessed and not _rules_out_larger_pad(samples):
            raise UnsureAreaError
        stroke = _stroke_numbers(samples, unreported_lifts=unseen[touched[0] : touched[-1]])
        time_ms = (times_s - times_s[0]) * 1000
        ink = Ink(x_mm, y_mm, stroke, time_ms, _pressures(samples, time_ms))
        return at_100_hz(ink.select(np.array([sample.in_range for sample in samples])))


class Capture:
    """One signature while it is being written, built up from the pad's events.

    Give it every event, hovering included: the packets between strokes keep the time.
    `has_buttons` says that taps in the pad's lower strip are presses, and never arrive as ink.
    """

    def __init__(self, pad: PadInfo, has_buttons: bool = False) -> None:
        self._pad = pad
        self._has_buttons = has_buttons
        self._lead_in: deque[PenSample] = deque(maxlen=_LEAD_IN_SAMPLES)
        self._samples: list[PenSample] = []
        # How many of the samples the ink rests on, and until when hovering adds to those.
        self._used = 0
        self._lead_out_ends_s = 0.0
        self._so_far: CapturedSamples | None = None
        self._early_loss: DataLost | None = None
        self.lost: str | None = None  # why, as soon as a loss is known

    @property
    def has_ink(self) -> bool:
        return bool(self._samples)

    def add(self, event: PadEvent) -> None:
        if isinstance(event, PenSample):
            self._add_sample(event)
        elif isinstance(event, DataLost | Disconnected) and self.has_ink:
            self.lost, self._so_far = self.lost or event.message, None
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
            self._use_all()
        elif self.has_ink:
            self._append(sample)
        elif sample.touching:
            self._samples = [*self._lead_in]
            self._append(sample)
            if self._early_loss and sample.time_s - self._early_loss.time_s < _LOSS_MATTERS_S:
                self.lost = self._early_loss.message
        else:
            self._lead_in.append(sample)

    def _append(self, sample: PenSample) -> None:
        self._samples.append(sample)
        # Amid junk, only what follows tells a lift from a hole in a stroke.
        if any(one.touching or one.junk_bytes for one in self._samples[-2:]):
            self._lead_out_ends_s = sample.time_s + _LEAD_OUT_S
        if sample.time_s <= self._lead_out_ends_s or len(self._samples) > MAX_POINTS:
            self._use_all()

    def _use_all(self) -> None:
        self._used, self._so_far = len(self._samples), None

    def so_far(self) -> CapturedSamples:
        """The same object, with the same `Ink`, until an event changes what was written."""
        self._so_far = self._so_far or CapturedSamples(
            self._pad, self._samples[: self._used], self.lost, self._has_buttons
        )
        return self._so_far

    def ink(self) -> Ink:
        """What was written so far, at 100 Hz. Raises UnusableInkError, or its DataLostError."""
        return self.so_far().ink


def ink_from(events: Iterable[PadEvent], pad: PadInfo) -> Ink:
    capture = Capture(pad)
    for event in events:
        capture.add(event)
    return capture.ink()


def _leaves_area(samples: list[PenSample], x_mm: Floats, y_mm: Floats, pad: PadInfo) -> bool:
    outside = (x_mm < 0) | (y_mm < 0) | (x_mm > pad.width_mm) | (y_mm > pad.height_mm)
    strays = (samples[index] for index in np.flatnonzero(outside))
    return any(sample.touching and pad.is_far_outside(sample) for sample in strays)


def _rules_out_larger_pad(samples: list[PenSample]) -> bool:
    return any(sample.touching and sample.y_mm < LARGER_MODELS_TOP_MM for sample in samples)


def _stroke_numbers(samples: list[PenSample], unreported_lifts: Bools) -> Ints:
    touching = np.array([sample.touching for sample in samples])
    begins = touching & np.append(True, ~touching[:-1] | unreported_lifts)
    return np.where(touching, np.cumsum(begins), 0)


def _pressures(samples: list[PenSample], time_ms: Floats) -> Floats | None:
    """Each point's pressure, or None if too few have one, or it is always zero.

    Some pads send pressure in packets of its own, so the first points may come before any.
    """
    pressure = np.array([sample.pressure for sample in samples], dtype=float)
    touching = np.array([sample.touching for sample in samples])
    known = touching & ~np.isnan(pressure)
    if known.sum() < _LEAST_PRESSURE_SHARE * touching.sum() or not pressure[known].any():
        return None
    return np.where(touching, np.interp(time_ms, time_ms[known], pressure[known]), 0.0)


def read_recording(path: Path) -> Ink:
    """The ink of a pad's recording, as the kiosk would capture it. Errors name the file."""
    try:
        pad, events = load_recording(path).decode()
    except PadError as error:
        raise UnusableInkError(f"{path}: {error}") from error
    except ValueError as error:
        raise UnusableInkError(str(error)) from error
    if pad.area_is_guessed:  # A file cannot be calibrated, and larger models have this scale too.
        pad = replace(pad, width_mm=inf, height_mm=inf)
    try:
        return ink_from(events, pad)
    except UnusableInkError as error:
        raise UnusableInkError(f"{path}: {error}", error.flaw) from error
