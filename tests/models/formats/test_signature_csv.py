import contextlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.formats.signature_csv import read_csv, to_csv
from models.ink.ink import MAX_POINTS, Channels, Flaw, Ink, UnusableInkError

CLEAN = """time_ms,x_mm,y_mm,pressure,stroke
990,12.31,20.02,0.31,1
1000,12.52,-19.805,0.44,1
1010.5,13,19.5,0,0
1020,14.125,19,1,2
"""
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
HEADER = "time_ms,x_mm,y_mm,pressure,stroke\n"


def each_row(text, change):
    return "".join(",".join(change(line.split(","))) + "\n" for line in text.splitlines())


SAVED_AS = {
    "clean": CLEAN.encode(),
    "semicolons and decimal commas": EUROPEAN.encode(),
    "tabs": CLEAN.replace(",", "\t").encode(),
    "tabs and decimal commas": EUROPEAN.replace(";", "\t").encode(),
    "quoted decimal commas": each_row(
        CLEAN, lambda row: [f'"{cell.replace(".", ",")}"' for cell in row]
    ).encode(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "CRLF": CLEAN.replace("\n", "\r\n").encode(),
    "CR": CLEAN.replace("\n", "\r").encode(),
    "no last line end": CLEAN.rstrip().encode(),
    "capitals": CLEAN.upper().encode(),
    "units in brackets": CLEAN.replace("_mm", " (mm)").encode(),
    "spaces": CLEAN.replace(",", " , ").encode(),
    "column order": each_row(CLEAN, reversed).encode(),
    "empty columns": each_row(CLEAN, lambda row: ["", *row, ""]).encode(),
    "a column of notes": each_row(CLEAN, lambda row: [*row, "note"]).encode(),
    "title in a Windows code page": ("Unterschrift Müller;;\n\n" + EUROPEAN).encode("cp1252"),
    "empty rows": CLEAN.replace("\n", "\n\n,,,,\n").encode(),
    "a Markdown fence": f"```csv\n{CLEAN}```".encode(),
    "thousands": EUROPEAN.replace("\n10", "\n1.0").encode(),
    "percentages": CLEAN.replace("0.31", "31%").encode(),
    "true minus signs": CLEAN.replace("-", "\N{MINUS SIGN}").encode(),
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_a_file_gives_the_same_ink_however_it_was_saved(way):
    ink = read_csv(SAVED_AS[way])
    assert ink.time_ms.tolist() == [990, 1000, 1010.5, 1020]
    assert ink.x_mm.tolist() == [12.31, 12.52, 13, 14.125]
    assert ink.y_mm.tolist() == [20.02, -19.805, 19.5, 19]
    assert ink.pressure.tolist() == [0.31, 0.44, 0, 1]
    assert ink.stroke.tolist() == [1, 1, 0, 2]


@pytest.mark.parametrize(
    "text",
    ["x_mm,y_mm,stroke\n1,2,1\n", HEADER + ",1,2,,1\n", "x_mm,y_mm,stroke,time_ms\n1,2,1,\n"],
)
def test_a_channel_left_out_or_empty_is_none(text):
    assert read_csv(text.encode()).channels == Channels.SHAPE


FIXED_DECIMALS = "stroke,x_mm,y_mm\n" + "1,2.00,3.25\n" * 30


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "blank"),
        (HEADER, "blank"),
        (HEADER + "0,1,1,0,0\n", "blank"),
        ("0,1,1,0.5,1\n", "no header row"),
        ("time_ms,x_mm,y_mm,press", "no stroke column"),
        (CLEAN.replace("12.52", "NaN"), "x_mm on line 3 is NaN"),
        (CLEAN.replace("12.52", "1e999"), "x_mm on line 3 is infinite"),
        (CLEAN.replace("12.52", ""), "x_mm on line 3 is empty"),
        (CLEAN.replace("12.52", "#REF!"), "x_mm on line 3 is '#REF!', not a number"),
        (CLEAN.replace("1000,", "#N/A,"), "time_ms on line 3 is '#N/A', not a number"),
        (CLEAN + "1030,14.", "cut off: line 6"),
        (CLEAN + "1030,14,19,1,", "cut off: line 6 has no stroke"),
        (CLEAN + "1030,14,19,1,12\n1040,14,19,1,1", "cut off inside the last number of line 7"),
        (FIXED_DECIMALS[:-2], "cut off inside the last number"),
        (CLEAN.replace(".", ","), "separate the columns by semicolons"),
        (EUROPEAN.replace("12,52", "12.52"), "mixes decimal points"),
        ("time_ms;x_mm;y_mm;stroke\n1,230;1;2;1\n", "fraction or thousands"),
        (CLEAN.replace("time_ms", "time"), "'time' is ambiguous: name it time_ms"),
        (CLEAN.replace("pressure", "x_mm"), "two x_mm columns"),
        (CLEAN.replace("0.44", "450"), "pressure on line 3 is 450"),
        (CLEAN.replace("1,2\n", "1,-2\n"), "stroke on line 5 is -2"),
        (CLEAN.replace("12.52", "1e300"), "far too large"),
        (CLEAN.replace("0.44", "4" + "%" * 2000), "pressure on line 3 .* not a number"),
        (CLEAN + CLEAN, "line 6 is 'time_ms'"),
        (HEADER + "".join(f"{900 - 10 * i},{i},0,1,1\n" for i in range(50)), "order written"),
        (HEADER + "".join(f"{i % 100}0,{i},0,1,1\n" for i in range(200)), "backward at point 101"),
        (CLEAN + "End of export\n", "line 6 is 'End of export', not a point"),
        (HEADER + "1" * 20_000, "line 2 is longer"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(text, cause):
    with pytest.raises(UnusableInkError, match=cause):
        read_csv(text.encode())


def test_a_wall_clocks_milliseconds_are_written_whole():
    text = "time_ms,x_mm,y_mm,stroke\n1523730548690,0,-1.5,1\n"
    assert to_csv(read_csv(text.encode())) == text


def test_too_many_points_are_refused():
    with pytest.raises(UnusableInkError, match="more than 200,000 points") as refusal:
        read_csv(b"x_mm,y_mm,stroke\n" + b"1,1,1\n" * (MAX_POINTS + 1))
    assert refusal.value.flaw is Flaw.TOO_LARGE


@given(st.integers(0, 2**32), st.integers(1, 60), st.sampled_from([Channels(i) for i in range(4)]))
def test_a_round_trip_keeps_everything(seed, count, channels):
    random = np.random.default_rng(seed)
    x, y = random.normal(0, 100, (2, count))
    stroke = np.append(1, random.integers(0, 3, count - 1))
    time_ms = 1.8e12 + np.cumsum(random.uniform(0, 20, count))
    ink = Ink(x, y, stroke, time_ms, random.random(count)).keeping(channels)
    again = read_csv(to_csv(ink).encode())
    assert again.stroke.tolist() == stroke.tolist()
    assert again.measured.keys() == ink.measured.keys()
    for name, values in ink.measured.items():
        np.testing.assert_allclose(again.measured[name], values, atol=1e-6, rtol=1e-15)


@given(st.integers(0, len(CLEAN)), st.integers(0, 9), st.binary(max_size=6))
def test_damage_gives_ink_or_a_refusal_and_nothing_else(start, lost, noise):
    with contextlib.suppress(UnusableInkError):
        ink = read_csv(CLEAN.encode()[:start] + noise + CLEAN.encode()[start + lost :])
        assert np.isfinite(ink.xy_mm).all()
