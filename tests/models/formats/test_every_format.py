import contextlib
import json
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kiosk.cli.main import run
from models.formats.files import READERS, WRITERS, read_ink, write_ink
from models.ink.ink import MAX_POINTS, Channels, Flaw, Ink, UnusableInkError
from models.synthetic.writer import Writer
from tests.models.formats.samples import samples

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

ALL = Channels.TIMING | Channels.PRESSURE
# Extension: its channels, whether it holds the pen in the air, and its error in millimetres.
HOLDS = {
    ".csv": (ALL, True, 1e-6),
    ".inkml": (ALL, True, 1e-6),
    ".sdi": (ALL, True, 0.008),
    ".json": (ALL, False, 1e-6),
    ".sigstring": (Channels.SHAPE, False, 0.031),
}


def through(extension, ink):
    return READERS[extension](WRITERS[extension](ink))


@st.composite
def inks(draw):
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    count = draw(st.integers(2, 60))
    x, y = random.uniform(0, 150, (2, count))
    stroke = np.append([1, 1], random.integers(0, 3, count - 2))
    steps = draw(st.sampled_from([[10], [7.5], [-3, 0, 8, 16, 400]]))
    time_ms = 1.8e12 + np.cumsum(random.choice(steps, count))
    channels = Channels(draw(st.integers(0, 3)))
    return Ink(x, y, stroke, time_ms, random.random(count)).keeping(channels)


@pytest.mark.parametrize("second", HOLDS)
@pytest.mark.parametrize("first", HOLDS)
@given(ink=inks())
def test_a_round_trip_keeps_all_that_both_formats_hold(first, second, ink):
    again = through(second, through(first, ink))
    lengths = [stroke.stop - stroke.start for stroke in ink.strokes]
    assert [stroke.stop - stroke.start for stroke in again.strokes] == lengths
    channels, air, error_mm = zip(HOLDS[first], HOLDS[second], strict=True)
    ink = ink.keeping(channels[0] & channels[1]).select(ink.down | all(air))
    assert again.channels == ink.channels
    assert again.down.tolist() == ink.down.tolist()
    if second == ".sdi" and not again.true_size:  # stored with no scale, so only the shape holds
        scale = np.ptp(ink.xy_mm) / np.ptp(again.xy_mm)
        assert again.xy_mm * scale == pytest.approx(ink.xy_mm, abs=0.1, rel=0.01)
    elif again.true_size or np.ptp(ink.xy_mm, axis=0).max() > 6:
        assert again.xy_mm == pytest.approx(ink.xy_mm, abs=sum(error_mm))
    if ink.time_ms is not None:
        assert np.diff(again.time_ms) == pytest.approx(np.diff(ink.time_ms), abs=1e-3)
    if ink.pressure is not None:
        assert again.pressure == pytest.approx(ink.pressure, abs=1e-5)


@pytest.mark.parametrize("true_size", [True, False])
@pytest.mark.parametrize("extension", [".csv", ".inkml", ".sdi"])
def test_formats_that_can_say_so_keep_whether_the_size_is_true(extension, true_size):
    ink = replace(Writer(0).genuine(0), true_size=true_size)
    assert through(extension, ink).true_size is true_size


@pytest.mark.parametrize(("extension", "sample"), samples(), ids=lambda value: str(value)[:10])
@given(data=st.data())
def test_damage_gives_ink_that_can_be_written_or_a_refusal(extension, sample, data):
    start = data.draw(st.integers(0, len(sample)))
    stop = data.draw(st.integers(start, start + 9) | st.just(len(sample)))
    noise = data.draw(st.binary(max_size=4) | st.text("019-.eE,'\"* ", max_size=4).map(str.encode))
    ink = READERS[extension](sample)
    with contextlib.suppress(UnusableInkError):
        ink = READERS[extension](sample[:start] + noise + sample[stop:])
    for target in HOLDS:
        assert len(through(target, ink).strokes) == len(ink.strokes)


OVERSIZED = [
    (".csv", b"x_mm,y_mm,stroke\n", b"1,1,1\n", b"", "lines"),
    (".txt", b"", b"1 1 1 1\r", b"", "lines"),
    (".inkml", b"<ink><trace>", b"1 1,", b"1 1</trace></ink>", "points"),
    (".inkml", b"<ink><trace>", b"1 ", b"</trace></ink>", "characters"),
    (".inkml", b"<ink>", b"<a/>", b"</ink>", "tags"),
    (".inkml", b"<ink ", b'a="" ', b"/>", "attributes"),
    (".inkml", b"<ink>" * 33, b" ", b"", "nesting"),
    (".sdi", b"SDI\0 10\0\xc0\0\0\0\0\0" + (MAX_POINTS + 1).to_bytes(3), b"\0", b"", "points"),
    (".json", b"[[", b'{"x":1,"y":1},', b"]]", "points"),
    (".json", b"[", b"0,", b"0]", "values"),
    (".json", b"", b"[", b"", "arrays"),
    (".json", b"[" * 33, b" ", b"", "nesting"),
    (".sigstring", b"999999999\r\n1\r\n".hex().encode(), b"00", b"", "points"),
    (".sigstring", b"", b"FF", b"", "points"),
]


@pytest.mark.parametrize(("extension", "head", "unit", "tail", "things"), OVERSIZED)
def test_past_a_limit_a_file_is_refused_in_bounded_memory(extension, head, unit, tail, things):
    data = head + unit * (4_000_000 // len(unit)) + tail
    tracemalloc.start()
    try:
        with pytest.raises(UnusableInkError, match=f"more than .*{things}") as refusal:
            READERS[extension](data)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert refusal.value.flaw is Flaw.TOO_LARGE
    assert peak < 4 * len(data)


@pytest.fixture
def sigkiosk(capsys):
    def succeed(*arguments):
        assert run(list(map(str, arguments))) == 0
        return capsys.readouterr().out

    return succeed


def test_a_signature_is_scored_from_any_format(sigkiosk, tmp_path):
    writer = Writer(3)
    references = [tmp_path / f"{n}{kind}" for n, kind in enumerate([".csv", ".inkml", ".sdi"])]
    for attempt, path in enumerate(references):
        write_ink(writer.genuine(attempt), path)
    queries = [tmp_path / f"probe{extension}" for extension in HOLDS]
    write_ink(writer.genuine(7), queries[0])
    for path in queries[1:]:
        sigkiosk("convert", queries[0], path)
    trial = {"references": references, "queries": queries}
    (tmp_path / "trials").write_text(json.dumps(trial, default=str))
    csv, inkml, iso, pad, topaz = map(
        json.loads, sigkiosk("score", tmp_path / "trials").splitlines()
    )
    assert inkml["score"] == pytest.approx(csv["score"])
    assert iso["score"] == pytest.approx(csv["score"], abs=1)
    assert pad["experts"].keys() == csv["experts"].keys() > topaz["experts"].keys()
    assert topaz["verdict"] != "accept"


def test_convert_can_turn_the_y_axis_round(sigkiosk, tmp_path):
    (tmp_path / "a.csv").write_text("E: a title, not an event\nx_mm,y_mm,stroke\n0,1,1\n5,9,1\n")
    sigkiosk("convert", "--flip-y", tmp_path / "a.csv", tmp_path / "a.sdi")
    assert read_ink(tmp_path / "a.sdi").xy_mm.tolist() == [[0, 9], [5, 1]]


@pytest.mark.parametrize(
    "file", ["recordings/epad/sample_capture.json", "formats/signature_pad/face.v5.json"]
)
def test_convert_tells_a_json_recording_from_json_strokes(sigkiosk, shared, tmp_path, file):
    printed = sigkiosk("convert", "--json", shared / file, tmp_path / "a.inkml")
    assert json.loads(printed)["strokes"] == (2 if "epad" in file else 3)
