"""Kinds of file that other programs write, each rebuilt from one synthetic signature."""

from pathlib import Path

import numpy as np
import pytest

from models.formats.files import read_ink
from models.ink.ink import Channels, UnusableInkError
from models.synthetic.writer import Writer
from models.verification.verifier import Verifier

CASES = Path(__file__).with_name("cases")


def summary(ink):
    return len(ink.strokes), round(float(np.ptp(ink.time_ms[ink.down])) / 1000, 2), ink.true_size


@pytest.mark.parametrize("name", ["time-dev-alex.inkml", "double-steps-alex.inkml"])
def test_inkml_that_misstates_its_units_gives_the_true_ink(name):
    ink = read_ink(CASES / "inkml" / name)
    assert summary(ink) == (4, 3.64, True)
    assert ink.extent_mm == pytest.approx([59.6, 31.6], abs=0.1)


@pytest.mark.parametrize(
    ("resolution", "points", "width_mm"),
    [(40, "0 0, 2400 800", 60), (4, "0 0, 240 80", 60), (40, "0 0.5, 60.25 20", 60.25)],
)
def test_declared_decimals_are_steps_only_where_they_cannot_be_millimetres(
    resolution, points, width_mm
):
    channels = "".join(f'<channel name="{axis}" type="decimal" units="mm"/>' for axis in "XY")
    properties = "".join(
        f'<channelProperty channel="{axis}" name="resolution" value="{resolution}" units="1/mm"/>'
        for axis in "XY"
    )
    source = f"<inkSource><traceFormat>{channels}</traceFormat>{properties}</inkSource>"
    data = f"<ink><definitions>{source}</definitions><trace>{points}</trace></ink>".encode()
    assert read_ink("a.inkml", data=data).extent_mm[0] == pytest.approx(width_mm)


def test_a_wacom_export_is_read_at_a_nominal_size():
    assert summary(read_ink(CASES / "csv/own-headings-alex.csv")) == (4, 3.64, False)


@pytest.mark.parametrize("first_stroke", [0, 1])
@pytest.mark.parametrize(
    ("header", "per_ms", "full_pressure"),
    [
        ("stroke,x,y,t,pressure", 1, 1),
        ("Stroke ID;X (px);Y (px);Time (s);Force", 0.001, 1023),
        ("idx\tpos_x\tpos_y\ttimestamp\tp", 1000, 1),
    ],
)
def test_other_programs_headings_give_the_same_ink(header, per_ms, full_pressure, first_stroke):
    true = (whole := Writer(3).genuine(0)).select(whole.down)
    columns = (
        true.stroke - 1 + first_stroke,
        *(4 * true.xy_mm.T),
        true.time_ms * per_ms,
        true.pressure / true.pressure.max() * full_pressure,
    )
    delimiter = next(mark for mark in ",;\t" if mark in header)
    rows = (delimiter.join(f"{cell:.4f}" for cell in row) for row in zip(*columns, strict=True))
    ink = read_ink("a.csv", data="\n".join([header, *rows, ""]).encode())
    assert (ink.stroke.tolist(), ink.true_size) == (true.stroke.tolist(), False)
    assert ink.time_ms == pytest.approx(true.time_ms, abs=0.1)
    assert ink.pressure == pytest.approx(true.pressure / true.pressure.max(), abs=1e-3)
    assert ink.xy_mm / np.ptp(ink.x_mm) == pytest.approx(true.xy_mm / np.ptp(true.x_mm), abs=1e-3)


@pytest.mark.parametrize(
    ("text", "strokes"),
    [
        ("x,y,stroke\n1,1,0\n9,1,1\n20,5,1\n30,9,0\n40,9,1\n50,1,1\n", [0, 1, 1, 0, 2, 2]),
        ("x,y,p,stroke\n1,1,0,0\n9,1,.5,1\n20,5,.6,1\n", [0, 1, 1]),
        ("x,y,pressure\n1,1,9\n9,1,0\n20,5,7\n30,5,7\n", [1, 0, 2, 2]),
    ],
)
def test_the_pen_in_the_air_is_found_under_other_headings(text, strokes):
    assert read_ink("a.csv", data=text.encode()).stroke.tolist() == strokes


@pytest.mark.parametrize("header", ["x_mm,y_mm,pressure,stroke", "x_px,y_px,pressure,stroke"])
def test_a_pressed_stroke_0_is_not_lost_under_our_headings(header):
    rows = [f"{at},{at % 3},0.5,{at // 10}" for at in range(20)]
    ink = read_ink("a.csv", data="\n".join([header, *rows, ""]).encode())
    assert ink.stroke.tolist() == [1] * 10 + [2] * 10


@pytest.mark.parametrize(
    ("last", "cell", "hovering"), [("pendown", "1", 0), ("stroke,p", "{stroke},{pressure}", 4)]
)
def test_a_lift_is_never_drawn_as_a_line(last, cell, hovering):
    rows = [f"x,y,t,{last}"]
    for stroke in (1, 2):
        for at in range(20 + hovering):
            end = cell.format(stroke=stroke, pressure=0.5 * (at < 20))
            rows.append(f"{100 * stroke + at},{at % 2},{400 * stroke + 10 * at},{end}")
    ink = read_ink("a.csv", data="\n".join([*rows, ""]).encode())
    assert [each.stop - each.start for each in ink.strokes] == [20, 20]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("idx,x,y\n0,1,1\n1,9,1\n2,20,5\n", "numbers the rows"),
        ("stroke,x,y,t\n1,1,1,0\n1,9,1,1\n1,20,5,2\n", "unit is ambiguous"),
        ("x,y\n1,1\n9,1\n", "no stroke column"),
    ],
)
def test_other_headings_that_leave_a_doubt_are_refused(text, cause):
    with pytest.raises(UnusableInkError, match=cause):
        read_ink("a.csv", data=text.encode())


def test_signature_pads_repeated_point_is_dropped():
    ink = read_ink(CASES / "sigpad2/stale-end-alex-1.json")
    assert (np.diff(ink.time_ms) >= 0).all()
    verifier = Verifier()
    template = verifier.build_template(list(map(read_ink, sorted(CASES.glob("refs/*.csv")))))
    assert verifier.verify(template, ink).verdict == "accept"


def test_time_in_one_stroke_is_no_clock():
    ink = read_ink(CASES / "sigpad2/time-in-last-stroke-alex.json")
    assert (len(ink.strokes), ink.channels) == (4, Channels.SHAPE)


@pytest.mark.parametrize("name", ["as-saved", "blob", "a.txt", "a.json"])
@pytest.mark.parametrize("widget", ["segments-alex.json", "lines-alex.json", "jsignature-*"])
def test_another_widgets_data_is_refused_with_what_is_read(widget, name):
    (path,) = CASES.glob(f"widgets/{widget}")
    with pytest.raises(UnusableInkError, match=r"toData\(\).*toDataURL\(\)"):
        read_ink(path if name == "as-saved" else name, data=path.read_bytes())


def test_a_file_with_no_telling_name_is_read_by_its_content():
    url = (CASES / "widgets/data-url-alex.txt").read_bytes()
    assert all(read_ink(name, data=url).scanned for name in ("a.txt", "blob", "a.json", "a.b64"))
    for path in (CASES / "sigpad2/stale-end-alex-1.json", CASES / "inkml/time-dev-alex.inkml"):
        assert summary(read_ink("blob", data=path.read_bytes())) == summary(read_ink(path))
