import contextlib
import os
from xml.etree import ElementTree

import numpy as np
import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.formats.corpus_files import read_hwr, read_svc2004
from models.formats.files import MAX_FILE_BYTES, read_ink, write_ink
from models.ink.ink import Flaw, Ink, UnusableInkError

SVC = "3\n100 500 7010 0 0 0 1023\n200 300 7010 1 0 0 0\n300 100 7000 2 0 0 341\n"
SIGCOMP = (
    "LABEL 5\n\t100 500 0 1 1\n\t200 400 1100 1 1\n\t0 0 -4 0 0\n\t300 200 341 1 1\n"
    "\t400 100 -1 1 1\n"
)
JAPANESE = "500 1000 100\n1000 1500 56\n1500 1500 46\n2000 1500 100\n2500 2000 100\n"
LINE_AND_DOT = Ink(np.array([0.0, 50, 9, 25]), np.array([0.0, 0, 99, 10]), np.array([1, 1, 0, 2]))


def read(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    return read_ink(tmp_path / name)


def test_svc2004_is_turned_upright_and_keeps_its_stamps(tmp_path):
    ink = read(tmp_path, "U1S1.TXT", SVC)
    assert ink.xy_mm.tolist() == [[1, 1], [2, 3], [3, 5]]
    assert ink.stroke.tolist() == [1, 1, 2]
    assert ink.time_ms.tolist() == [7010, 7010, 7000]
    assert ink.pressure == pytest.approx([1, 0, 1 / 3])


def test_svc2004_task_1_has_no_pressure(tmp_path):
    ink = read(tmp_path, "U1S1.TXT", "2\r\n100 500 10 0\r\n200 300 20 1\r\n")
    assert ink.pressure is None
    assert ink.xy_mm.tolist() == [[1, 3], [2, 5]]


def test_a_sigcomp_marker_is_no_position_but_takes_time_and_lifts_the_pen(tmp_path):
    ink = read(tmp_path, "a.hwr", SIGCOMP)
    assert ink.xy_mm.tolist() == [[1, 1], [2, 2], [3, 4], [4, 5]]
    assert ink.stroke.tolist() == [0, 1, 2, 0]
    assert ink.time_ms.tolist() == [0, 5, 15, 20]
    assert ink.pressure == pytest.approx([0, 1, 1 / 3, 0])


def test_the_japanese_pen_is_down_for_the_upper_half_of_its_ramp(tmp_path):
    ink = read(tmp_path, "a.HWR", JAPANESE)
    assert ink.stroke.tolist() == [1, 1, 0, 2, 2]
    assert ink.xy_mm[[0, -1]].tolist() == [[1, 2], [5, 4]]
    assert ink.pressure is None


def test_a_spreadsheets_text_file_is_a_csv(tmp_path):
    assert read(tmp_path, "a.txt", "x_mm\ty_mm\tstroke\n1\t2\t1\n").xy_mm.tolist() == [[1, 2]]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.txt", "\n", "blank"),
        ("a.txt", "0\n", "blank"),
        ("a.txt", "Dear Sir,\n", "count of points"),
        ("a.txt", SVC.replace("3\n", "4\n", 1), "cut off: it announces 4 points and holds 3"),
        ("a.txt", SVC.replace("3\n", "2\n", 1), "rows to spare"),
        ("a.txt", SVC[:-9], "cut off: line 4 has 4 values, not 7"),
        ("a.txt", SVC.replace("200", "nan"), "value 1 on line 3 is NaN"),
        ("a.hwr", SIGCOMP[:-6], "cut off"),
        ("a.hwr", "LABEL 1\n0 0 -4 0 0\n", "blank"),
        ("a.hwr", JAPANESE[:-6], "cut off: line 5"),
        ("a.hwr", JAPANESE[:-2], "cut off inside the last number"),
        ("a.csv", "x_mm,y_mm,stroke\n9e14,1,1\n", "far too large"),
        ("a.txt", "80\n" + "".join(f"1 1 {i % 40}0 1\n" for i in range(80)), "runs backward"),
        ("a.doc", "", "cannot read .doc files"),
    ],
)
def test_a_refusal_names_the_file_and_the_cause(tmp_path, name, text, cause):
    with pytest.raises(UnusableInkError, match=f"{name}: .*{cause}"):
        read(tmp_path, name, text)


def test_a_missing_file_is_bad_input(tmp_path):
    with pytest.raises(UnusableInkError, match=r"gone\.csv: No such file"):
        read_ink(tmp_path / "gone.csv")


def test_an_oversized_file_is_refused(tmp_path):
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(UnusableInkError, match="over 24 MB") as refusal:
        read_ink(tmp_path / "big.csv")
    assert refusal.value.flaw is Flaw.TOO_LARGE


@given(
    st.sampled_from([(read_svc2004, SVC), (read_hwr, SIGCOMP), (read_hwr, JAPANESE)]),
    st.integers(0, 70),
    st.integers(0, 30),
    st.binary(max_size=6),
)
def test_damage_gives_ink_or_a_refusal_and_nothing_else(format_, start, lost, noise):
    reader, text = format_
    with contextlib.suppress(UnusableInkError):
        ink = reader(text.encode()[:start] + noise + text.encode()[start + lost :])
        assert np.isfinite(ink.xy_mm).all()


def test_a_png_is_black_on_white_and_carries_its_scale(tmp_path):
    write_ink(LINE_AND_DOT, tmp_path / "a.png")
    with PIL.Image.open(tmp_path / "a.png") as picture:
        assert picture.size == (512, 256)
        inked_columns = np.flatnonzero((np.array(picture) == 0).any(axis=0))
        assert np.ptp(inked_columns) / picture.info["dpi"][0] * 25.4 == pytest.approx(50, abs=0.5)


def test_an_svg_has_the_strokes_at_true_size_and_nothing_of_the_air(tmp_path):
    write_ink(LINE_AND_DOT, tmp_path / "a.svg")
    svg = ElementTree.parse(tmp_path / "a.svg").getroot()
    assert (svg.get("width"), svg.get("height")) == ("54.00mm", "14.00mm")
    along = " ".join(f"{2 + step / 4:.2f},2.00" for step in range(1, 201))
    assert [path.get("d") for path in svg] == [
        f"M2.00,2.00 L{along}",
        "M27.00,12.00 L27.00,12.00",
    ]


def test_a_failed_write_loses_nothing_and_leaves_nothing(tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    (tmp_path / "a.csv").write_text("precious")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match=r"No space.*a\.csv"):
        write_ink(LINE_AND_DOT, tmp_path / "a.csv")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a.csv": "precious"}


def test_a_private_file_stays_private_when_replaced(tmp_path):
    (tmp_path / "a.csv").touch(mode=0o600)
    write_ink(LINE_AND_DOT, tmp_path / "a.csv")
    assert (tmp_path / "a.csv").stat().st_mode & 0o777 == 0o600
    assert len(read_ink(tmp_path / "a.csv")) == 4


@pytest.mark.parametrize(
    ("file", "strokes", "width_mm"),
    [
        ("svc2004-task2/U1S1.TXT", 6, 53.3),
        ("sigcomp2009-nfi/forgeries/NFI-00301035.hwr", 4, 43.4),
        ("sigwicomp2013-japanese/Forged/000/01_000_000.HWR", 36, 76.7),
    ],
)
def test_the_corpora_are_read_as_they_are(shared, file, strokes, width_mm):
    ink = read_ink(shared / "corpora" / "pen" / file)
    assert len(ink.strokes) == strokes
    assert np.ptp(ink.x_mm) == pytest.approx(width_mm, abs=0.1)
