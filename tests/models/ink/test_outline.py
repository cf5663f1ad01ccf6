import numpy as np
import pytest

from models.formats.svg import to_svg
from models.ink.ink import Ink
from models.ink.outline import outline_of
from models.synthetic.writer import Writer
from models.verification.verifier import Verifier
from tests.models.copies.disguises import played_from_svg
from tests.models.marks import samples


def loop(angles):
    return Ink(20 * np.cos(angles), 10 * np.sin(angles), np.ones(len(angles), int))


def test_one_line_at_two_paces_and_in_either_direction_gives_one_outline():
    steady = np.linspace(0, 5, 300)
    hurried = 5 * np.linspace(0, 1, 30) ** 1.7
    slow, quick, backwards = (outline_of(loop(each)) for each in (steady, hurried, steady[::-1]))
    assert np.allclose(backwards.xy_mm, slow.xy_mm)
    # A polygon through the hurried samples lies up to 0.2 mm inside the curve.
    off_mm = abs(np.hypot(quick.x_mm / 20, quick.y_mm / 10) - 1) * 10
    assert np.quantile(off_mm, 0.9) < 0.01
    assert np.ptp(np.hypot(*np.diff(quick.xy_mm, axis=0).T)) < 0.002


@pytest.mark.parametrize("seed", range(4))
def test_a_signature_played_from_its_svg_is_not_accepted(seed):
    verifier, ink = Verifier(), Writer(seed).genuine(7)
    played = played_from_svg(to_svg(ink))
    assert played.extent_mm == pytest.approx(ink.extent_mm, abs=0.4)
    assert verifier.verify(verifier.build_template(samples(seed)), played).verdict == "reject"


def test_dots_and_long_straight_sides_stay_as_they_are():
    ink = Ink(
        np.array([0.0, 50, 50, 0, 70]), np.array([0.0, 0, 50, 50, 9]), np.array([1] * 4 + [2])
    )
    outline = outline_of(ink)
    assert outline.extent_mm == pytest.approx([70, 50])
    assert outline.xy_mm[outline.strokes[1]].tolist() == [[70, 9]]
