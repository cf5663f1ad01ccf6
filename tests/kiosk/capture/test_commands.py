"""`capture` and `pad`, each run against an emulated pad on a pty."""

import json
import queue
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace

import click
import pytest

from drivers.calibration import PadCalibration, from_corners
from drivers.emulators.live import EmulatedPad
from drivers.emulators.stu import StuDevice
from drivers.emulators.topaz import TopazDevice
from drivers.pen import PadInfo, PenSample
from kiosk.capture.capture import read_recording
from kiosk.capture.pads import SavedPads, pad_calibration
from kiosk.capture.playback import pen_movement
from kiosk.cli import pad as pad_commands
from kiosk.cli.main import run
from kiosk.service.service import Service
from kiosk.store.log.facts import PadCalibratedFacts
from kiosk.store.log.kinds import EventKind
from models.formats.files import read_ink
from tests.drivers.support import assert_same_signature, loops, size_mm

REST = ("--rest", "1")


@pytest.fixture(autouse=True)
def _data_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("SIGKIOSK_DATA", str(tmp_path))


@pytest.fixture
def running(monkeypatch):
    """Runs a command beside the test. Gives its future, and a wait for its next "ready" line."""
    prompts, echo = queue.SimpleQueue(), click.echo

    def noting(message=None, **options):
        echo(message, **options)
        if str(message).startswith("ready") and options["err"]:
            prompts.put(message)

    monkeypatch.setattr(click, "echo", noting)

    @contextmanager
    def start(pad, *arguments):
        with ThreadPoolExecutor() as pool:
            status = pool.submit(run, [*map(str, arguments), "--pad", pad.name])
            try:
                yield status, lambda: prompts.get(timeout=60)
                status.result(timeout=60)
            except BaseException:
                pad.unplug()
                raise

    return start


def tap(pad, x_mm, y_mm):
    pad.play([PenSample(0, x_mm, y_mm, True, 0.5), PenSample(0.02, x_mm, y_mm, True, 0.5)])


def test_capture_saves_a_signature(running, tmp_path):
    with (
        EmulatedPad() as pad,
        running(pad, "capture", tmp_path / "a.csv", *REST) as (status, ready),
    ):
        ready()
        pad.play(pen_movement(loops()), real_time=False)
    assert status.result() == 0
    assert_same_signature(read_ink(tmp_path / "a.csv"), loops())


def test_capture_writes_no_pressure_for_a_pad_without(running, tmp_path):
    out = tmp_path / "a.csv"
    with EmulatedPad(TopazDevice()) as pad, running(pad, "capture", out, *REST) as (_, ready):
        ready()
        pad.play(pen_movement(loops(1)), real_time=False)
    assert out.read_text().startswith("time_ms,x_mm,y_mm,stroke\n")


def test_capture_saves_nothing_when_the_pad_hangs_up(running, tmp_path, capsys):
    with EmulatedPad() as pad, running(pad, "capture", tmp_path / "a.csv") as (status, ready):
        ready()
        pad.set_pen(20, 20, touching=True)
        time.sleep(0.1)
        pad.unplug()
    assert status.result() == 3
    assert "unplugged" in capsys.readouterr().err
    assert not (tmp_path / "a.csv").exists()


@pytest.mark.parametrize(
    ("out", "name", "status", "words"),
    [
        ("a.csv", "wacom4:{}/none", 3, "no pad at"),
        ("a.csv", "quill:{}/none", 2, "KIND:PATH"),
        ("a.csv", "replay:{}/none", 2, "No such file"),
        ("no/a.csv", "wacom4:{}/none", 2, "no folder"),
    ],
)
def test_capture_refuses_before_anyone_signs(tmp_path, capsys, out, name, status, words):
    assert run(["capture", str(tmp_path / out), "--pad", name.format(tmp_path)]) == status
    assert words in capsys.readouterr().err


def test_a_recording_converts_and_replays(running, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(pad_commands, "DEFAULT_REST_S", 1)
    out, sent = tmp_path / "bug.json", loops(1)
    with (
        EmulatedPad(StuDevice(serial=True)) as pad,
        running(pad, "pad", "record", out) as (_, ready),
    ):
        assert "NOT your signature" in ready()
        pad.play(pen_movement(sent), real_time=False)
    assert_same_signature(read_recording(out), sent)

    (tmp_path / "settings.toml").write_text(f"[pad]\ndevice = 'replay:{out}'\n")
    assert run(["capture", str(tmp_path / "again.csv"), *REST]) == 0
    assert_same_signature(read_ink(tmp_path / "again.csv"), sent)


def test_pad_test_measures_a_pad(tmp_path, capsys):
    times = [f"{n * 0.0075:.4f}" for n in range(80)]
    packets = [f"e80310080310{0x50 + n % 16:02x}" if n != 40 else "e803" for n in range(80)]
    document = {"format": "sigkiosk-pad-recording", "version": 1, "kind": "wacom4"}
    document |= {"replies": {"model": "~#UD-0608-R00 V1.1"}}
    document |= {"received": [*map(" ".join, zip(times, packets, strict=True))]}
    (tmp_path / "r.json").write_text(json.dumps(document))
    arguments = ["--pad", f"replay:{tmp_path}/r.json", "--seconds", "2", "--no-window", "--json"]
    assert run(["pad", "test", *arguments]) == 0
    figures = json.loads(capsys.readouterr().out)
    assert (figures["strokes"], figures["samples"], figures["lost_packets"]) == (1, 79, 1)
    assert figures["rate_hz"] == pytest.approx(133, abs=3)
    assert figures["pressure_range"] == pytest.approx([16 / 127, 31 / 127])


def test_three_taps_calibrate_a_turned_pad_for_capture(running, tmp_path):
    with EmulatedPad(TopazDevice("topaz-4x5")) as pad:
        with running(pad, "pad", "calibrate") as (status, ready):
            for corner in ((2, 42), (2, 2), (82, 2)):  # the pad lies turned by 90 degrees
                ready()
                tap(pad, *corner)
        assert status.result() == 0
        with running(pad, "capture", tmp_path / "a.csv", *REST) as (_, ready):
            ready()
            pad.play(pen_movement(loops()), real_time=False)
    ink = read_ink(tmp_path / "a.csv")
    assert size_mm(ink) == pytest.approx(size_mm(loops())[::-1], abs=0.3)
    assert ink.xy_mm[0] == pytest.approx([42 - 15, 25 - 2], abs=0.2)


def test_calibration_by_options_and_its_reset(tmp_path, capsys):
    topaz = PadInfo("topaz", "Topaz 1x5", 124, 37, False, 349)
    with EmulatedPad(TopazDevice()) as pad:

        def calibrate(options):
            return run(["pad", "calibrate", "--pad", pad.name, *options.split()])

        assert calibrate("--area 10 0 110 30 --rotation 180 --size 50 15") == 0
        assert calibrate("--area 10 0 5 30") == 2
        moved = pad_calibration(tmp_path)(topaz).sample(PenSample(0, 30, 0, True))
        assert (moved.x_mm, moved.y_mm) == pytest.approx((40, 15))
        assert calibrate("--reset") == 0
        assert pad_calibration(tmp_path)(topaz) is None
        (tmp_path / "pad-calibration.json").write_text("{")
        assert calibrate("--reset") == 3
    assert "pad-calibration.json is damaged" in capsys.readouterr().err


@pytest.mark.parametrize(
    "area",
    [
        *("500 0 900 50", "0 100 50 150", "-300 0 -200 50", "0 -50 50 0"),
        *("133 0 200 50", "132 0 150 60", "-100 -50 0.5 0.5", "0 0 1330 870", "0 0 133 102"),
    ],
)
def test_an_area_off_the_pad_is_refused_and_the_earlier_one_stays(area, tmp_path, capsys):
    with EmulatedPad(TopazDevice("topaz-4x5")) as pad:
        calibrate = ["pad", "calibrate", "--pad", pad.name, "--area"]
        assert run([*calibrate, "-5", "0", "140", "90"]) == 0  # A table may be a little out.
        assert run([*calibrate, *area.split()]) == 2
    assert "off the pad, which is 133 x 87 mm" in capsys.readouterr().err
    [kept] = SavedPads(tmp_path).calibrations.values()
    assert kept.area_mm == (-5, 0, 140, 90)


def test_an_area_may_lie_beyond_a_size_that_is_a_guess():
    pad = PadInfo("topaz-hsb", "Topaz HSB", 110, 30, False, 349, area_is_guessed=True)
    assert not PadCalibration((0, 35, 100, 55)).misses(pad)
    for area in ((-100, 35, 1, 55), (0, 0, 1100, 330), (500, 500, 600, 530)):
        assert PadCalibration(area).misses(pad)


def test_an_area_may_reach_a_tenth_further_than_the_table_says():
    pad = PadInfo("topaz-4x5", "Topaz 4x5", 133, 87, False, 349)
    assert not PadCalibration((0, 0, 133, 87)).widened(0.05).misses(pad)


def test_a_calibration_and_its_reset_are_logged(tmp_path):
    with Service.open(tmp_path, create=True) as service, EmulatedPad(TopazDevice()) as pad:
        for options in ("--rotation 180 --size 50 15", "--area 10 0 5 30", "--reset"):
            run(["pad", "calibrate", "--pad", pad.name, *options.split()])
        with service.store.reading() as tx:
            entries = (event.entry for event in tx.log.page_after([]))
            ids = [entry.id for entry in entries if entry.kind == EventKind.PAD_CALIBRATED]
            turned, reset = (tx.log.payload(one).facts(PadCalibratedFacts) for one in ids)
    assert (turned.rotation, turned.size_mm, reset.area_mm) == (180, (50, 15), None)
    assert turned.by.endswith("(command line)")


def test_corners_of_a_mirrored_panel_and_of_nothing():
    def taps(*points):
        return [PenSample(0, x_mm, y_mm, True) for x_mm, y_mm in points]

    mirrored = from_corners(taps((90, 10), (10, 10), (10, 50)))
    assert mirrored.sample(*taps((70, 10))).x_mm == pytest.approx(20)
    with pytest.raises(ValueError, match="rectangle"):
        from_corners(taps((10, 10), (50, 30), (90, 50)))


def test_a_touch_screen_turns_with_the_display(tmp_path):
    (tmp_path / "settings.toml").write_text("[screen]\nrotation = 90\n")
    panel = PadInfo("evdev", "Panel", 160, 96, False, 100, overlays_display=True)
    # The picture is turned clockwise, so its top left corner is at the glass's top right.
    corner = pad_calibration(tmp_path)(panel).sample(PenSample(0, 160, 0, True))
    assert (corner.x_mm, corner.y_mm) == (0, 0)
    assert pad_calibration(tmp_path)(replace(panel, overlays_display=False)) is None
