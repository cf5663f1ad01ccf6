from dataclasses import replace
from functools import cached_property

import numpy as np
import pytest

from models.ink.ink import Channels, Flaw, Ink, UnusableInkError
from models.ink.usability import require_usable
from tests.models.marks import dot, drawn

LINE = drawn((0, 0), (40, 10))


@pytest.mark.parametrize(
    ("change", "cause", "flaw"),
    [
        ({"stroke": np.zeros(100, int)}, "blank", Flaw.BLANK),
        ({"y_mm": np.append(np.zeros(99), np.nan)}, "y_mm is NaN .* point 100", Flaw.DAMAGED),
        ({"time_ms": np.full(100, np.inf)}, "time_ms is NaN or infinite", Flaw.DAMAGED),
        ({"x_mm": np.zeros(7)}, "7 values for 100 points", Flaw.DAMAGED),
        ({"pressure": np.full(100, 512.0)}, "from 0 to 1", Flaw.DAMAGED),
        ({"time_ms": np.arange(100) * 1e4}, "lasts more than", Flaw.TOO_LARGE),
        ({"x_mm": np.arange(100) * 100.0}, "spans more than", Flaw.TOO_LARGE),
    ],
)
def test_bad_ink_cannot_be_made(change, cause, flaw):
    with pytest.raises(UnusableInkError, match=cause) as raised:
        replace(LINE, **change)
    assert raised.value.flaw is flaw


@pytest.mark.parametrize(
    ("ink", "cause"),
    [
        (dot(), "only a dot"),
        (replace(LINE, stroke=np.arange(1, 101)), "only dots"),
        (LINE.select(slice(0, 100, 25)), "4 points"),
        (replace(LINE, time_ms=np.arange(100) / 100), "span 1 ms"),
    ],
)
def test_too_little_ink_is_refused_by_name(ink, cause):
    with pytest.raises(UnusableInkError, match=cause):
        require_usable(ink)


def test_strokes_leave_out_the_air():
    ink = Ink(np.arange(7.0), np.zeros(7), np.array([0, 1, 1, 0, 2, 3, 3]))
    assert ink.strokes == [slice(1, 3), slice(4, 5), slice(5, 7)]
    assert ink.channels is Channels.SHAPE


def test_moved_ink_has_the_measures_of_new_ink_in_that_place():
    rng = np.random.default_rng(0)
    ink = Ink(*rng.normal(size=(2, 30)), np.repeat([1, 0, 2], 10), np.arange(30.0))
    cached = [name for name, each in vars(Ink).items() if isinstance(each, cached_property)]
    for name in cached:
        getattr(ink, name)
    moved = ink.moved_to(ink.xy_mm @ [[0.6, 0.8], [-0.8, 0.6]] + 7)
    for name in cached:
        assert getattr(moved, name) == pytest.approx(getattr(replace(moved), name))
