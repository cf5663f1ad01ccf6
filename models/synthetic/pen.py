"""Turn a plan into the ink that a perfect 100 Hz pad would report."""

import numpy as np
from numpy.random import Generator

from models.arrays import Floats
from models.ink.ink import Ink
from models.synthetic.plan import Plan, perform

_SAMPLE_S = 0.01
_LEAST_STROKE_S = 0.03
_FLUENT_S = 0.14  # a movement much longer than this is steered by eye, in several pushes
_TREMOR = np.hanning(21) * np.cos(2 * np.pi * 7.5 * _SAMPLE_S * np.arange(-10, 11))
_TREMOR /= np.linalg.norm(_TREMOR)
_EASING = np.hanning(9) / 4


def write(rng: Generator, plan: Plan) -> Ink:
    trace = perform(plan)
    time_s = np.arange(rng.uniform(0, _SAMPLE_S), trace.time_s[-1], _SAMPLE_S)
    surge, shake_x, shake_y, flutter = (_tremor(rng, len(time_s)) for _ in range(4))
    effort = np.interp(time_s, trace.middle_s, np.minimum(plan.duration_s / _FLUENT_S, 2.5) ** 2)
    point = np.interp(time_s + 0.0012 * effort * surge, trace.time_s, trace.point)
    point += 0.02 * (shake_x + 1j * shake_y)

    changes = np.flatnonzero(np.diff(plan.down, append=False))
    edges_s = trace.end_s[changes] + plan.lag_s[changes].clip(-0.06, 0.06)
    spacing_s = _LEAST_STROKE_S * np.arange(len(edges_s))
    edges_s = np.maximum.accumulate(edges_s - spacing_s) + spacing_s
    passed = np.searchsorted(edges_s, time_s)
    down = passed % 2 == 1
    time_s, point, passed = time_s[down], point[down], passed[down]

    force = np.convolve(np.interp(time_s, trace.middle_s, plan.force) + 0.5, _EASING)[4:-4] - 0.5
    ramp_s = plan.ramp_s[changes]
    landing = 1 - 0.6 * np.exp((edges_s[passed - 1] - time_s) / ramp_s[passed - 1])
    lifting = 1 - 0.85 * np.exp((time_s - edges_s[passed]) / ramp_s[passed])
    pressure = np.exp(force + 0.01 * flutter[down]) * landing * lifting
    return Ink(
        x_mm=point.real - point.real.min(),
        y_mm=point.imag.max() - point.imag,
        stroke=(passed + 1) // 2,
        time_ms=np.rint((time_s - time_s[0]) * 1000),
        pressure=pressure / (1 + pressure**6) ** (1 / 6),
    )


def _tremor(rng: Generator, count: int) -> Floats:
    return np.convolve(rng.normal(size=count + len(_TREMOR) - 1), _TREMOR, "valid")
