import textwrap

import numpy as np
import pytest

from models.formats.files import read_ink
from models.formats.sigstring import UNITS_PER_MM, read_sigstring, to_sigstring
from models.ink.ink import Channels, Ink, UnusableInkError

PLAIN = "320D0A310D0A31302032300D0A33302034300D0A300D0A" + "00" * 34
COMPRESSED = "010002000A0014001414" + "00" * 34


def lines(*values):
    return "".join(f"{value}\r\n" for value in values).encode().hex()


@pytest.mark.parametrize("name", ["a.sigstring", "a.txt"])
@pytest.mark.parametrize(
    "text", [PLAIN, COMPRESSED, PLAIN.lower() + "\r\n", textwrap.fill(PLAIN, 65), f'"{PLAIN}"']
)
def test_both_modes_give_the_same_stroke(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    ink = read_ink(tmp_path / name)
    assert ink.xy_mm * UNITS_PER_MM == pytest.approx(np.array([[10, 20], [30, 40]]))
    assert (ink.channels, ink.true_size) == (Channels.SHAPE, False)
    assert to_sigstring(ink) == PLAIN


@pytest.mark.parametrize(
    "text",
    [
        lines(3, 2, "10 20", "9 18", "5 5", 0, 2),
        lines(3, 2, "10 20", "9 18", "5 5", 2, 3),
        "0200 0200 0A00 1400 FFFE 0100 0500 0500",
    ],
)
def test_strokes_are_told_apart(text):
    ink = read_sigstring(text.encode())
    assert np.rint(ink.xy_mm * UNITS_PER_MM).tolist() == [[10, 20], [9, 18], [5, 5]]
    assert ink.stroke.tolist() == [1, 1, 2]


@pytest.mark.parametrize("left_mm", [-3, 1e10])
def test_ink_outside_any_pads_window_is_moved_into_it(left_mm):
    ink = Ink(left_mm + np.array([0, 25.4]), np.full(2, 25.4), np.ones(2, int))
    assert bytes.fromhex(to_sigstring(ink)).split(b"\r\n")[2:4] == [b"0 410", b"410 410"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("300D0A300D0A", "blank"),
        (PLAIN[:31], "cut off"),
        (PLAIN[:32], "cut off or damaged at point 2 of 2"),
        (COMPRESSED[:18], "cut off"),
        (np.random.default_rng(0).bytes(800).hex(), "encrypted"),
        ("Dear Sir", "not a SigString"),
        (lines(1, 2, "1 1", 0, 7), "do not fit"),
    ],
)
def test_a_bad_string_is_refused_with_its_cause(text, cause):
    with pytest.raises(UnusableInkError, match=cause):
        read_sigstring(text.encode())
