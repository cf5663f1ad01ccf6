from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest

from models.copies import pen
from models.copies.earlier import warm_up
from models.formats.files import read_ink
from models.ink.ink import Ink
from models.synthetic.writer import Writer
from tests.models.copies.disguises import DISGUISES, is_copy, mapped, noised, resampled
from tests.models.image.shapes import ink_of


@pytest.mark.parametrize("disguise", DISGUISES)
def test_a_disguised_copy_is_found_among_the_signers_other_tries(disguise):
    random, found = np.random.default_rng(0), []
    for seed in range(10):
        tries = [Writer(seed).genuine(attempt) for attempt in range(3)]
        copy = DISGUISES[disguise](tries[1], random)
        found.append(is_copy(copy, tries))
    assert sum(found) >= 9


def test_a_quick_scrawl_is_found_though_resampling_cuts_off_its_end():
    for loops in range(7, 12):
        t = np.arange(197) / 200
        turns = 2 * np.pi * loops * t
        scrawl = Ink(8 * np.cos(turns) + 9 * t, 6 * np.sin(turns + t), np.ones(197, int), 1000 * t)
        assert is_copy(resampled(scrawl, 60), [scrawl])


def test_noise_hides_no_small_signature_and_makes_no_new_one_a_copy():
    random = np.random.default_rng(0)
    for seed in range(10):
        first, second = (Writer(seed).genuine(attempt) for attempt in range(2))
        to_6_mm = np.eye(2) * 6 / np.hypot(*first.xy_mm.std(axis=0))
        copy, new = (noised(mapped(ink, to_6_mm), 0.2, random) for ink in (first, second))
        assert is_copy(copy, [first])
        assert not is_copy(new, [first])


def test_a_splice_of_three_signatures_is_a_copy():
    for seed in range(5):
        tries = [Writer(seed).genuine(attempt) for attempt in range(4)]
        thirds = [np.array_split(ink.written_mm, 3)[at] for at, ink in enumerate(tries[:3])]
        for at in (1, 2):
            thirds[at] = thirds[at] - thirds[at][0] + thirds[at - 1][-1]
        assert is_copy(ink_of(np.concatenate(thirds)), tries)


def test_a_shared_flourish_of_few_points_makes_no_copy(shared):
    files = sorted((shared / "corpora/pen/sigcomp2009-nfi").rglob("NFI-003??003.hwr"))
    inks = [read_ink(file) for file in files]
    assert not any(is_copy(ink, inks[:at]) for at, ink in enumerate(inks))


def test_signing_again_is_no_replay():
    for seed in range(20):
        first, *others = (Writer(seed).genuine(attempt) for attempt in range(6))
        assert not is_copy(first, others)


@pytest.mark.parametrize("every", [2, 3, 4])
def test_signing_again_on_a_slow_pad_is_no_replay(every):
    for seed in (3, 4, 5):
        tries = [Writer(seed).genuine(at).select(slice(None, None, every)) for at in range(6)]
        assert not any(is_copy(ink, tries[:at]) for at, ink in enumerate(tries))


def test_long_writing_with_its_words_in_the_same_places_is_no_replay():
    def written(attempt):
        words = [Writer(word).genuine(attempt).written_mm for word in range(8)]
        places = [(150 * (word % 2), 70 * (word // 2)) for word in range(8)]
        return ink_of(*(xy - xy.mean(axis=0) + at for xy, at in zip(words, places, strict=True)))

    tries = [written(attempt) for attempt in range(4)]
    assert not any(is_copy(ink, tries[:at]) for at, ink in enumerate(tries))
    assert is_copy(tries[1], tries)


def test_real_signatures_of_the_steadiest_writers_are_no_replays(shared):
    for writer in (12, 15, 22):
        files = [shared / f"corpora/pen/svc2004-task2/U{writer}S{i}.TXT" for i in range(1, 21)]
        prints = [read_ink(file) for file in files]
        assert not any(is_copy(ink, prints[:at]) for at, ink in enumerate(prints))


def test_a_long_rest_of_the_pen_does_not_make_two_signatures_alike():
    def resting(ink):
        ink = ink.select(np.minimum(np.arange(20 * len(ink)), len(ink) - 1))
        return replace(ink, time_ms=np.arange(len(ink)) * 10.0)

    assert not is_copy(resting(Writer(1).genuine(0)), [resting(Writer(1).genuine(1))])


def test_a_dot_or_a_line_is_no_replay_of_a_signature_nor_the_reverse():
    signature = Writer(1).genuine(0)
    for mark in (ink_of([(1, 1)]), ink_of([(0, 0), (50, 0)])):
        assert not is_copy(mark, [signature])
        assert not is_copy(signature, [mark])


def test_a_dash_drawn_again_is_no_replay_but_its_copy_is():
    along, random = np.linspace(0, 1, 90), np.random.default_rng(0)
    waves = np.sin(np.pi * np.outer(along, np.arange(1, 7)))
    dashes = [
        ink_of(np.column_stack([50 * along, waves @ random.normal(0, 0.2, 6)])) for _ in range(21)
    ]
    assert sum(is_copy(dashes[i], dashes[:i] + dashes[i + 1 :]) for i in range(21)) <= 1
    assert is_copy(dashes[0], dashes)


def test_warming_up_reaches_the_compiled_fit():
    with patch.object(pen, "fitted_gap", wraps=pen.fitted_gap) as fit:
        warm_up()
    assert fit.called


def test_nothing_earlier_means_no_replay():
    assert not is_copy(Writer(1).genuine(0), [])
