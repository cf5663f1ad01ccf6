from dataclasses import fields, replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.random import default_rng

from models.synthetic.pen import Pad, write
from models.synthetic.plan import STEP_S, Plan, perform
from models.synthetic.population import draw_signer
from models.synthetic.variation import slip, split

seeds = st.integers(0, 2**32)


def one_arc(turn):
    """Ten millimetres to the right, in a third of a second."""
    return replace(
        Plan(**{field.name: np.full(2, 0.2) for field in fields(Plan)}),
        target=np.array([0, 10 + 0j]),
        turn=np.array([0, turn]),
        contact=np.array([-1.0, 1.0]),
        duration_s=np.array([0.1, 0.33]),
        overlap=np.full(2, 0.15),
    )


def test_an_anticlockwise_half_turn_is_the_lower_half_of_a_circle():
    point = perform(one_arc(np.pi)).point
    assert np.abs(point - 5) == pytest.approx(5, abs=0.02)
    assert point.imag.min() == pytest.approx(-5, abs=0.02)
    assert point[-1] == pytest.approx(10, abs=0.02)


def test_speed_is_lognormal():
    trace = perform(one_arc(0.0))
    median_s = 0.15 * 0.33 / 0.2
    age_s = (trace.time_s[1:] - trace.middle_s[1] + median_s).clip(1e-3)
    density = np.exp(-0.5 * (np.log(age_s / median_s) / 0.2) ** 2) / (age_s * 0.2 * 2.5066)
    assert np.diff(trace.point.real) / STEP_S == pytest.approx(10 * density, abs=1)


def test_a_movement_made_in_two_pushes_keeps_to_its_arc():
    plan = split(default_rng(0), one_arc(np.pi), chance=1e9)
    assert len(plan) == 3
    assert abs(plan.target[1] - 5) == pytest.approx(5, abs=0.8)
    assert plan.target[1].imag < -2
    assert plan.turn.sum() == pytest.approx(np.pi)
    assert plan.duration_s[1:].sum() == pytest.approx(0.33)


def test_a_coarse_pad_reports_only_its_own_steps():
    ink = write(default_rng(0), one_arc(2.0), Pad(grid_mm=0.25, pressure_levels=16))
    assert np.ptp(ink.x_mm) > 9
    assert (ink.xy_mm % 0.25 == 0).all()
    assert (ink.pressure * 16 % 1 == 0).all()


@given(seeds)
def test_anyone_in_the_population_signs_whatever_slips_they_make(seed):
    rng = default_rng(seed)
    signer = draw_signer(rng)
    clumsy = replace(signer, plan=slip(rng, signer.plan, chance=0.5))
    for hand in signer.on_a_day(rng), signer.forger(rng), clumsy:
        ink = hand.sign(rng)
        assert (np.diff(ink.time_ms) >= 10).all()
        assert set(np.diff(ink.stroke, prepend=0)) <= {0, 1}
        assert ink.time_ms[-1] < 60_000
