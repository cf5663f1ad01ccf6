"""Turn a plan into ink: the hand's tremor, the pen's pressure and a pad's faults."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from models.arrays import Floats, Ints
from models.ink.ink import Ink
from models.synthetic.plan import Plan, Points, Trace, perform

_SAMPLE_S = 0.01
_LEAST_STROKE_S = 0.03
_FLUENT_S = 0.14  # a movement much longer than this is steered by eye, and surges

# Filters that give white noise its colour and keep its spread: about 7.5 Hz, and under 4 Hz.
_TREMOR = np.hanning(21) * np.cos(2 * np.pi * 7.5 * _SAMPLE_S * np.arange(-10, 11))
_TREMOR /= np.linalg.norm(_TREMOR)
_SWAY = np.hanning(25) / 3
_EASING = np.hanning(7) / 3


@dataclass(frozen=True)
class Pad:
    """A pad's faults, as they remain once its samples are brought to 100 Hz."""

    rate_hz: float = 100
    jitter_s: float = 0
    noise_mm: float = 0
    grid_mm: float = 0.01
    pressure_levels: int = 1024
    stale_s: float = 0  # some pads start each stroke with where the pen last hovered


def write(rng: Generator, plan: Plan, pad: Pad) -> Ink:
    trace = perform(plan)
    time_s = np.arange(rng.uniform(0, _SAMPLE_S), trace.time_s[-1], _SAMPLE_S)
    changes = np.flatnonzero(np.diff(plan.down, append=False))
    edges_s = trace.end_s[changes] + plan.lag_s[changes].clip(-0.06, 0.06)
    spacing_s = _LEAST_STROKE_S * np.arange(len(edges_s))
    edges_s = np.maximum.accumulate(edges_s - spacing_s) + spacing_s
    passed = np.searchsorted(edges_s, time_s)  # landings and lifts so far: odd while down
    down = passed % 2 == 1

    point = _positions(rng, plan, trace, time_s, passed, pad)[down]
    force = _force(rng, plan, trace, time_s)[down]
    time_s, passed, ramp_s = time_s[down], passed[down], plan.ramp_s[changes]
    force *= 1 - 0.6 * np.exp((edges_s[passed - 1] - time_s) / (1.7 * ramp_s[passed - 1]))
    force *= 1 - 0.95 * np.exp((time_s - edges_s[passed]) / ramp_s[passed])
    pressure = force / (1 + force**6) ** (1 / 6)  # the sensor saturates
    return Ink(
        x_mm=point.real - point.real.min(),
        y_mm=point.imag.max() - point.imag,
        stroke=(passed + 1) // 2,
        time_ms=np.rint((time_s - time_s[0]) * 1000),
        pressure=np.ceil(pressure * pad.pressure_levels) / pad.pressure_levels,
    )


def _positions(
    rng: Generator, plan: Plan, trace: Trace, time_s: Floats, passed: Ints, pad: Pad
) -> Points:
    count = len(time_s)
    effort = np.interp(time_s, trace.middle_s, np.minimum(plan.duration_s / _FLUENT_S, 2.5) ** 2)
    stale_s = pad.stale_s * (np.diff(passed, prepend=0) > 0)
    moment_s = (
        time_s
        + 0.001 * effort * _coloured(rng, count, _TREMOR).real
        + 0.0026 * _coloured(rng, count, _SWAY).real
        + rng.normal(0, pad.jitter_s, count)
        - stale_s * rng.uniform(0.3, 1.7, count)
    )
    reports_s = np.arange(0, trace.time_s[-1], 1 / pad.rate_hz)
    if pad.rate_hz < 1 / _SAMPLE_S:
        point = np.interp(moment_s, reports_s, np.interp(reports_s, trace.time_s, trace.point))
    else:
        point = np.interp(moment_s, trace.time_s, trace.point)
    point += 0.04 * _coloured(rng, count, _TREMOR) + 0.09 * _coloured(rng, count, _SWAY)
    point += (pad.noise_mm + 20 * stale_s) * _white(rng, count)
    reported: Points = np.round(point / pad.grid_mm) * pad.grid_mm
    return reported


def _force(rng: Generator, plan: Plan, trace: Trace, time_s: Floats) -> Floats:
    at_ends = np.interp(trace.end_s, trace.middle_s, plan.force) + plan.end_force
    knots_s = np.column_stack([trace.middle_s, trace.end_s]).ravel()
    log_force = np.interp(time_s, knots_s, np.column_stack([plan.force, at_ends]).ravel())
    flutter = 0.007 * _coloured(rng, len(time_s), _TREMOR).real
    force: Floats = np.exp(np.convolve(log_force, _EASING, "same") + flutter)
    return force


def _white(rng: Generator, count: int) -> Points:
    return rng.normal(size=2 * count).view(np.complex128)


def _coloured(rng: Generator, count: int, kernel: Floats) -> Points:
    return np.convolve(_white(rng, count + len(kernel) - 1), kernel, "valid")
