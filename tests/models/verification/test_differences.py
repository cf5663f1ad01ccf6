"""A change that is planted in a signature is named, and the desk's drawings give no accept."""

from dataclasses import replace

import numpy as np
import pytest

from models.ink.drawings import laid_together
from models.ink.ink import Channels, Ink
from models.synthetic.writer import Writer
from models.verification.decision import Verdict
from models.verification.differences import Measure, differences
from models.verification.verifier import Verifier
from tests.kiosk.records_support import scribble
from tests.models.copies.disguises import averaged, is_copy, mapped, played_from_drawing

REFERENCES = [scribble(1, attempt) for attempt in range(5)]
INK = scribble(1, 5)
IN_FIVE = replace(INK, stroke=np.arange(len(INK)) // 40 + 1)


def found_in(ink, references=REFERENCES):
    return {one.measure: one for one in differences(ink, references)}


def test_nothing_stands_out_in_a_usual_signature_and_two_references_tell_nothing():
    assert differences(INK, REFERENCES) == []
    assert differences(INK, REFERENCES[:2]) is None


@pytest.mark.parametrize(
    ("measure", "ink", "is_more"),
    [
        (Measure.DURATION, replace(INK, time_ms=INK.time_ms * 2), True),
        (Measure.DURATION, replace(INK, time_ms=INK.time_ms / 2), False),
        (Measure.PAUSES, replace(INK, time_ms=INK.time_ms + 900 * (INK.stroke - 1)), True),
        (Measure.STROKES, IN_FIVE, True),
        (Measure.WIDTH, mapped(INK, [[0.5, 0], [0, 0.5]]), False),
        (Measure.PROPORTION, mapped(INK, [[1, 0], [0, 2]]), True),
        # y grows downward, so this moves the top to the right.
        (Measure.SLANT, mapped(INK, [[1, -0.7], [0, 1]]), True),
        (Measure.SLANT, mapped(INK, [[1, 0.7], [0, 1]]), False),
        (Measure.PRESSURE, replace(INK, pressure=INK.pressure / 2), False),
        (Measure.SHAPE, scribble(2, 0), True),
    ],
)
def test_a_planted_change_is_found(measure, ink, is_more):
    assert found_in(ink)[measure].is_more == is_more


def test_a_change_within_the_signers_own_variation_is_not():
    uneven = [replace(ink, time_ms=ink.time_ms * (1 + at / 3)) for at, ink in enumerate(REFERENCES)]
    assert not found_in(replace(INK, time_ms=INK.time_ms * 3), uneven)


def test_only_what_both_sides_recorded_is_compared():
    scan = replace(mapped(IN_FIVE, [[3, 0], [0, 6]]).keeping(Channels.SHAPE), scanned=True)
    assert Measure.PROPORTION in found_in(scan)
    assert found_in(scan).keys() <= {Measure.PROPORTION, Measure.SLANT, Measure.SHAPE}
    assert not found_in(replace(INK, pressure=np.ones(len(INK))))
    upright = Ink(np.zeros(2), np.array([0.0, 20]), np.ones(2, int), np.array([0.0, 500]))
    assert Measure.SHAPE in found_in(upright)


def test_a_drawing_keeps_the_whole_time_and_hides_the_pauses():
    late, slow = INK.time_ms + 2090 * (INK.stroke - 1), INK.time_ms * 2
    one, other = laid_together([replace(INK, time_ms=times) for times in (late, slow)])
    assert one[-1].start_ms + one[-1].duration_ms == 4180
    for ours, theirs in zip(one, other, strict=True):
        assert (ours.start_ms, ours.duration_ms) == pytest.approx(
            (theirs.start_ms, theirs.duration_ms), abs=15
        )


@pytest.mark.parametrize("seed", range(3))
def test_no_signature_that_is_rebuilt_from_drawings_is_accepted(seed):
    verifier, references = Verifier(), [Writer(seed).genuine(at) for at in range(5)]
    template = verifier.build_template(references)
    one, other = map(played_from_drawing, laid_together(references[:2]))
    assert is_copy(one, references)
    assert verifier.verify(template, averaged(one, other)).verdict is not Verdict.ACCEPT
