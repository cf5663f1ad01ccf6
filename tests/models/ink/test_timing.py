import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.ink.ink import Ink
from models.ink.timing import at_100_hz


def circling(instants_ms, stamps_ms=None):
    """A 10 mm circle, twice a second."""
    angles = instants_ms * 4 * np.pi / 1000
    stamps_ms = instants_ms if stamps_ms is None else stamps_ms
    return Ink(10 * np.cos(angles), 10 * np.sin(angles), np.ones(len(angles), int), stamps_ms)


def speed_error(ink):
    steps_mm = np.hypot(*np.diff(at_100_hz(ink).xy_mm, axis=0).T)[8:-8]
    return np.abs(steps_mm / (0.4 * np.pi) - 1).max()


@pytest.mark.parametrize("rate_hz", [60, 100, 133, 200, 400])
def test_any_rate_comes_out_at_100_hz_with_its_speed(rate_hz):
    ink = circling(np.arange(0, 2000, 1000 / rate_hz) + 5_000)
    resampled = at_100_hz(ink)
    assert resampled.time_ms.tolist() == list(range(0, 10 * len(resampled), 10))
    assert resampled.xy_mm[[0, -1]] == pytest.approx(ink.xy_mm[[0, -1]])
    assert speed_error(ink) < 0.02


def test_stamps_that_come_in_bursts_do_not_distort_speed():
    instants = np.arange(0, 2000, 5.0)
    assert speed_error(circling(instants, np.ceil(instants / 16) * 16)) < 0.03


def test_a_stamp_that_steps_back_is_repaired():
    instants = np.arange(0, 2000, 10.0)
    stamps = instants.copy()
    stamps[100] -= 18
    assert speed_error(circling(instants, stamps)) < 0.05


def test_true_stamps_of_uneven_samples_are_believed():
    instants = np.cumsum(np.random.default_rng(0).uniform(3, 17, 200))
    assert speed_error(circling(instants)) < 0.03


def test_a_resting_pen_keeps_its_rest():
    times = np.array([0, 10, 20, 30, 530, 540, 550.0])
    ink = at_100_hz(Ink(np.array([0, 1, 2, 3, 3, 4, 5.0]), np.zeros(7), np.ones(7, int), times))
    assert ink.x_mm.tolist() == [0, 1, 2] + [3] * 51 + [4, 5]


def test_ink_with_no_clock_is_left_alone():
    ink = Ink(np.arange(3.0), np.zeros(3), np.ones(3, int))
    assert at_100_hz(ink) is ink


@given(st.lists(st.tuples(st.integers(-5, 120), st.sampled_from("llluu")), min_size=1, max_size=60))
def test_no_stroke_is_lost_whatever_the_stamps(steps):
    down = np.array([True] + [state == "l" for _, state in steps])
    stroke = np.cumsum(np.diff(down.astype(int), prepend=0) == 1) * down
    times = np.cumsum([0] + [step for step, _ in steps]).astype(float)
    ink = Ink(np.arange(len(down), dtype=float), np.zeros(len(down)), stroke, times)
    resampled = at_100_hz(ink)
    starts = [ink.x_mm[each.start] for each in ink.strokes]
    assert [resampled.x_mm[each.start] for each in resampled.strokes] == pytest.approx(starts)
    assert (np.diff(resampled.time_ms) >= 10).all()
    assert at_100_hz(resampled).xy_mm[0] == pytest.approx(resampled.xy_mm[0])
