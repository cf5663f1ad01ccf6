import numpy as np
import pytest

from models.corpora.corpus import load_corpus
from models.ink.ink import Ink
from models.scans.reading import as_if_scanned
from models.synthetic.writer import Writer
from models.verification.enrolment import COPY, MIXED, OUTLIER, review_enrolment
from tests.models.marks import dot, drawn, samples, zigzag

RING = [(20 * np.cos(angle), 20 * np.sin(angle)) for angle in np.linspace(0, 2 * np.pi, 30)]


def codes(review):
    return {position: dropped.code for position, dropped in review.dropped.items()}


@pytest.mark.parametrize("seed", range(5))
def test_five_good_samples_are_all_kept(seed):
    review = review_enrolment(samples(seed))
    assert (review.kept, review.too_simple) == ([0, 1, 2, 3, 4], False)


def test_two_odd_samples_are_dropped_with_a_reason():
    own, another = samples(1, 3), Writer(1).genuine(9)
    half_written = another.select(slice(len(another) // 3))
    review = review_enrolment([Writer(2).genuine(0), *own, half_written])
    assert codes(review) == {0: OUTLIER, 4: OUTLIER}
    assert review.enough
    assert "unlike the other" in review.dropped[0].message


def test_a_dot_and_a_copy_do_not_count():
    first, second = samples(1, 2)
    review = review_enrolment([first, dot(), second, first])
    assert codes(review) == {1: "too-small", 3: COPY}
    assert not review.enough


def test_five_different_signatures_are_no_enrolment():
    assert not review_enrolment([Writer(seed).genuine(0) for seed in range(5)]).enough


def test_nothing_is_not_enough():
    assert not review_enrolment([]).enough


@pytest.mark.parametrize(
    "corners",
    [
        [(0, 0), (50, 2)],
        [(0, 10), (8, 20), (30, 0)],
        [(0, 0), (20, 20), (20, 0), (0, 20)],
        RING,
    ],
    ids=["dash", "tick", "cross", "ring"],
)
def test_a_simple_mark_enrols_as_too_simple(corners):
    review = review_enrolment([drawn(*corners, seed=seed, shake_mm=0.1) for seed in range(5)])
    assert review.enough
    assert review.too_simple


@pytest.mark.parametrize(("swings", "fading"), [(20, 0), (40, 0), (9, 0.9)])
def test_one_swing_made_again_and_again_is_too_simple(swings, fading):
    along = np.linspace(0, 1, 400)
    heights = 10 * (1 - fading * along) * np.sin(2 * np.pi * swings * along)
    wave = Ink(55 * along, heights, np.ones(400, int), 4000 * along)
    assert review_enrolment([wave] * 3).too_simple


def test_a_zigzag_on_paper_is_too_simple():
    assert review_enrolment([as_if_scanned(zigzag(seed, 12)) for seed in range(3)]).too_simple


def test_real_writers_enrol(shared):
    writers = load_corpus(shared / "corpora/pen/svc2004-sample").writers
    reviews = [review_enrolment(writer.genuine[:5]) for writer in writers]
    assert len(reviews) == 5
    assert not any(review.too_simple or not review.enough for review in reviews)


@pytest.mark.parametrize("counts", [(2, 2), (3, 3), (3, 2)])
def test_two_peoples_samples_are_refused_as_two_groups(counts):
    review = review_enrolment([*samples(1, counts[0]), *samples(2, counts[1])])
    assert not review.enough
    assert review.groups == [list(range(counts[0])), list(range(counts[0], sum(counts)))]
    assert set(codes(review).values()) == {MIXED}


@pytest.mark.parametrize("seed", range(4))
def test_an_imitation_among_five_is_dropped(seed):
    review = review_enrolment([*samples(seed, 4), Writer(seed).forgery(0)])
    assert codes(review) == {4: OUTLIER}


def test_scans_by_three_people_are_refused_and_one_persons_are_not():
    def cards(*writers):
        return [as_if_scanned(Writer(seed).genuine(at)) for at, seed in enumerate(writers)]

    assert review_enrolment(cards(1, 1, 1)).kept == [0, 1, 2]
    assert not review_enrolment(cards(1, 2, 3)).enough
    assert review_enrolment(cards(1, 1, 2, 2)).groups == [[0, 1], [2, 3]]
    assert review_enrolment([*cards(1, 1, 1), *samples(4, 2)]).groups == [[3, 4], [0, 1, 2]]
