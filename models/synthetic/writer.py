"""A made-up signer, and someone who forges them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.random import Generator, default_rng

from models.ink.ink import Ink
from models.synthetic.layout import cursive
from models.synthetic.plan import Plan, perform


@dataclass(frozen=True)
class Writer:
    """Signatures at 100 Hz, with pressure, within 120 x 60 mm. The same arguments, the same ink."""

    seed: int

    def genuine(self, attempt: int, day: int = 0) -> Ink:
        today = _vary(self._plan, default_rng([self.seed, 1, day]), 0.02, 0.02, 0.03)
        return _ink(_vary(today, default_rng([self.seed, 2, day, attempt]), 0.05, 0.05, 0.06))

    def forgery(self, attempt: int) -> Ink:
        rng = default_rng([self.seed, 3, attempt])
        plan = _vary(self._plan, rng, 0.1, 0.3, 0.3)
        return _ink(replace(plan, duration_s=plan.duration_s * rng.uniform(1.6, 2.2)))

    @cached_property
    def _plan(self) -> Plan:
        rng = default_rng([self.seed, 0])
        x, y, turn = cursive(rng, 2, 3, 0.05).T
        target = (x + rng.uniform(0.1, 0.5) * y + 1j * y * 1.2) * np.exp(1j * rng.uniform(0, 0.12))
        target *= min(rng.uniform(65, 85) / np.ptp(target.real), 36 / np.ptp(target.imag))
        down = np.isfinite(turn)
        length = np.abs(np.diff(target, prepend=target[0])) + 1
        duration = rng.uniform(0.075, 0.1) * (length / 6) ** 0.35 * np.where(down, 1, 1.4)
        duration *= np.exp(rng.normal(0, 0.15, len(x)))
        overlap = np.full(len(x), rng.uniform(0.3, 0.38))
        force = rng.normal(-0.6, 0.2, len(x))
        return Plan(target, np.nan_to_num(turn), down, duration, overlap, force, 0.2)


def _vary(plan: Plan, rng: Generator, shape: float, timing: float, force: float) -> Plan:
    a, b, c, d, e = rng.normal(size=(5, len(plan.turn)))
    return replace(
        plan,
        target=(plan.target + 3 * shape * (a + 1j * b)) * (1 + shape * rng.normal(0, 0.4)),
        turn=plan.turn + shape * c,
        duration_s=plan.duration_s * np.exp(timing * d),
        force=plan.force + force * e,
    )


def _ink(plan: Plan) -> Ink:
    trace = perform(plan)
    point, progress = trace.point[::2], trace.progress[::2]
    down = plan.down[np.minimum(progress.astype(int), len(plan.down) - 1)]
    stroke = np.cumsum(np.diff(down.astype(int), prepend=0) > 0)
    pressure = np.exp(np.interp(progress, np.arange(len(plan.down)) + 0.5, plan.force))
    x, y = point.real[down], -point.imag[down]
    time_ms = 10.0 * np.flatnonzero(down)
    return Ink(x - x.min() + 5, y - y.min() + 5, stroke[down], time_ms, pressure[down].clip(0, 1))
