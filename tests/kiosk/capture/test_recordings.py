import json

import numpy as np
import pytest

from drivers.emulators.evdev import EvdevPenDevice
from drivers.emulators.simulated import SimulatedPad
from drivers.evdev_device import RECORD
from drivers.recordings.files import is_recording
from drivers.recordings.recording import Recording, to_json
from kiosk.capture.capture import read_recording
from kiosk.capture.playback import pen_movement
from models.ink.ink import Flaw, UnusableInkError
from tests.drivers.support import DEVICES, assert_same_signature, loops, size_mm


def own_recording(name="wacom4"):
    simulated = SimulatedPad(DEVICES[name]())
    reports = simulated.reports(pen_movement(loops()))
    return to_json(Recording(simulated.pad.kind, simulated.connection.replies, reports))


def evemu_parts():
    device = EvdevPenDevice()
    data = b"".join(data for _, data in SimulatedPad(device).reports(pen_movement(loops())))
    events = "".join(
        "E: {}.{:06} {:04x} {:04x} {:04}\n".format(*e) for e in RECORD.iter_unpack(data)
    )
    return device.describe() + "\n", events


@pytest.mark.parametrize(
    ("name", "strokes", "expected_mm", "has_pressure"),
    [
        ("evemu/cintiq-12wx.evemu", 1, (120, 72), True),  # the other diagonal is the eraser's
        ("evemu/cintiq-22hdt-pen.evemu", 29, (291, 76), True),  # 5 more erase, 4 are feathers
        ("evemu/dell-canvas-pen.evemu", 1, (8, 22), True),
        ("evemu/dell-canvas-touch.evemu", 4, (287, 167), False),
        ("evemu/uclogic-wp5540u.evemu", 1, (0.4, 12), True),
        ("evemu/intuos4-drag.events", 1, (116, 89), True),
        ("evemu/intuos4-tap.events", 1, (1, 1), True),
        ("evemu/egalax.events", 2, (126, 68), False),
        ("evemu/ep0430m09-1finger.evemu", 1, (8, 60), False),
        ("evemu/ep0430m09-2fingers.evemu", 1, (0.4, 0.2), False),
        ("evemu/ep0430m09-4fingers.evemu", 1, (1, 21), False),
        ("evemu/atmel-taps.evemu", 9, (6, 7), False),
        ("evemu/atmel-drag.evemu", 1, (5, 59), False),
        ("hid/pen.pen-three-vertical-strokes.hid", 3, (185, 63), True),
        ("hid/pen.pen-light-horizontal.hid", 1, (192, 6), True),
        ("hid/pen.pen-strong-vertical.hid", 1, (6, 102), True),
        ("hid/pen.pen-ccw-circle.hid", 1, (71, 60), True),
        ("epad/sample_capture.json", 2, (58, 35), True),
    ],
)
def test_real_recordings(shared, name, strokes, expected_mm, has_pressure):
    path = shared / "recordings" / name
    assert is_recording(path)
    ink = read_recording(path)
    assert (len(ink.strokes), ink.pressure is not None) == (strokes, has_pressure)
    assert size_mm(ink) == pytest.approx(expected_mm, abs=1)
    assert all(np.abs(np.diff(ink.xy_mm[s], axis=0)).max(initial=0) < 7 for s in ink.strokes)


@pytest.mark.parametrize("name", ["evemu/genius-i405x.events", "hid/pen.eraser-ccw-circle.hid"])
def test_real_recordings_with_no_ink(shared, name):
    with pytest.raises(UnusableInkError) as raised:
        read_recording(shared / "recordings" / name)
    assert raised.value.flaw is Flaw.BLANK


@pytest.mark.parametrize("name", DEVICES)
def test_our_own_recording_under_any_name(name, tmp_path):
    (path := tmp_path / "bug.txt").write_text(own_recording(name))
    assert is_recording(path)
    assert_same_signature(read_recording(path), loops())


def test_the_first_version_of_the_format_stays_readable(tmp_path):
    received = ["0.00 e8031008031000", "0.01 e8034208031000", "0.02 a0000000000040"]
    document = {"format": "sigkiosk-pad-recording", "version": 1, "kind": "wacom4"}
    document |= {"replies": {"model": "~#UD-0608-R00 V1.4-4"}, "received": received}
    (path := tmp_path / "old.json").write_text(json.dumps(document))
    assert read_recording(path).x_mm == pytest.approx([8, 9])


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_evemu_events_find_their_description(tmp_path, encoding, newline):
    description, events = evemu_parts()
    (tmp_path / "pen.stroke.events").write_text(events, encoding, newline=newline)
    with pytest.raises(UnusableInkError, match=r"put pen\.stroke\.desc beside it"):
        read_recording(tmp_path / "pen.stroke.events")
    (tmp_path / "pen.desc").write_text(description, encoding, newline=newline)
    assert_same_signature(read_recording(tmp_path / "pen.stroke.events"), loops())


def dropped_in_the_middle():
    description, events = evemu_parts()
    lines = events.splitlines(keepends=True)
    lines.insert(200, f"E: {lines[200].split()[1]} 0000 0003 0000\n")
    return description + "".join(lines)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (lambda: "", "no events"),
        (lambda: own_recording()[:-40], "cut off"),
        (lambda: own_recording().replace('"version": 1', '"version": 2'), "version 2"),
        (lambda: own_recording().replace("wacom4", "quill"), "unknown kind"),
        (lambda: own_recording().replace('"model"', '"other"'), "lacks"),
        (lambda: own_recording().replace("0.010000", "nan"), "NaN"),
        (lambda: own_recording().replace('"received": [', '"received": [7,'), "wrong kind"),
        (lambda: "".join(evemu_parts())[:-8], "cut off"),
        (lambda: "".join(evemu_parts()).rsplit("E:", 1)[0], "cut off"),
        (lambda: "".join(evemu_parts()).replace("A: 00 0", "A: 00 x"), "device description"),
        (dropped_in_the_middle, "was lost"),
        (lambda: "R: 1 00\nI: 3 046d c077\nE: 0.1 1 00\n", "046d:c077"),
    ],
)
def test_a_bad_recording_names_itself_and_the_cause(tmp_path, text, cause):
    (path := tmp_path / "bad.evemu").write_text(text())
    with pytest.raises(UnusableInkError, match=rf"bad\.evemu: .*{cause}"):
        read_recording(path)


def test_a_signature_file_is_no_recording(tmp_path):
    (path := tmp_path / "ink.csv").write_text("time_ms,x_mm,y_mm,stroke\n0,1,1,1\n")
    assert not is_recording(path)
