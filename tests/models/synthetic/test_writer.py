import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from models.ink.ink import Channels
from models.ink.usability import require_usable
from models.synthetic.writer import Writer
from models.verification.enrolment import review_enrolment
from tests.models.copies.disguises import is_copy

numbers = st.integers(0, 2**40)


def same(a, b):
    return len(a) == len(b) and all(
        np.array_equal(values, b.measured[name]) for name, values in a.measured.items()
    )


@given(numbers, numbers, numbers)
def test_ink_is_usable_at_100_hz_and_fits_the_pad(seed, attempt, day):
    for ink in Writer(seed).genuine(attempt, day), Writer(seed).forgery(attempt):
        require_usable(ink)
        assert ink.channels == Channels.TIMING | Channels.PRESSURE
        assert (ink.xy_mm >= 0).all()
        assert (ink.xy_mm <= [120, 60]).all()
        assert ink.pressure.min() > 0
        assert all((np.diff(ink.time_ms[stroke]) == 10).all() for stroke in ink.strokes)


def test_ink_depends_on_the_arguments_and_nothing_else():
    writer = Writer(3)
    first, forged = writer.genuine(1, day=2), writer.forgery(1)
    others = [writer.genuine(2, day=1), writer.genuine(1), writer.genuine(0, day=2)]
    assert not any(same(first, other) for other in [*others, Writer(4).genuine(1, day=2)])
    assert not same(forged, writer.forgery(2))
    assert same(forged, Writer(3).forgery(1))
    assert same(first, writer.genuine(1, day=2))


@given(numbers)
def test_a_forgery_is_slower_but_about_the_same_size(seed):
    genuine, forgery = Writer(seed).genuine(0), Writer(seed).forgery(0)
    assert forgery.time_ms[-1] > 1.1 * genuine.time_ms[-1]
    assert 0.7 < np.ptp(forgery.x_mm) / np.ptp(genuine.x_mm) < 1.4


@settings(max_examples=15)
@given(numbers)
def test_every_writer_can_enrol_and_no_attempt_looks_replayed(seed):
    inks = [Writer(seed).genuine(attempt) for attempt in range(6)]
    review = review_enrolment(inks[:5])
    assert len(review.kept) == 5
    assert not review.too_simple
    assert not is_copy(inks[5], inks[:5])
