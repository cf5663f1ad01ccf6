"""The drivers' tables against what the sources say that a pen reaches."""

import json

import pytest

from drivers.emulators.simulated import SimulatedPad
from drivers.emulators.topaz import PROFILES, TopazDevice
from drivers.families import FAMILIES
from drivers.pen import PenSample
from drivers.protocols.topaz import MODELS
from kiosk.capture.capture import OutsideAreaError, ink_from
from kiosk.capture.pads import SavedPads
from kiosk.capture.playback import pen_movement
from tests.drivers.support import DEVICES, loops, touches


def corners_mm(simulated):
    """Where the driver puts the pen when it is pushed into two opposite corners."""
    first, last = (touches(simulated.play([PenSample(0, at, at, True, 0.5)]))[0] for at in (0, 999))
    return first.x_mm, first.y_mm, last.x_mm, last.y_mm


@pytest.mark.parametrize("model", PROFILES)
def test_a_topaz_pen_reaches_the_whole_area_and_tall_buttons(model):
    simulated = SimulatedPad(device := TopazDevice(PROFILES[model].kind, model))
    pad, (left, top, right, bottom) = simulated.pad, corners_mm(simulated)
    for beyond_mm in (-left, -top, right - pad.width_mm, bottom - pad.height_mm):
        assert -0.01 < beyond_mm < 3.5
    assert bottom - pad.writing_share * pad.height_mm > 6.99
    if "hsb" not in pad.kind:
        assert MODELS[pad.kind].baud == device.baud
        simulated.connection.clear_screen()
        assert device.clears == ("LBK" in model or "LCD" in model)


@pytest.mark.parametrize("name", DEVICES)
def test_a_reach_that_differs_from_the_table_is_reported_as_it_is(name):
    device = DEVICES[name]()
    device.reach = 0.1, 0.1, 1.1, 1.1
    simulated = SimulatedPad(device)
    size_mm = simulated.pad.width_mm, simulated.pad.height_mm
    expected = [share * side for share in (0.1, 1.1) for side in size_mm]
    assert corners_mm(simulated) == pytest.approx(expected, rel=0.06)


def test_a_4x3_is_not_silently_taken_for_the_1x5_that_has_its_usb_id():
    simulated = SimulatedPad(device := TopazDevice("topaz-hsb", "T-LBK755-BHSB"))
    assert simulated.pad.area_is_guessed
    named = SimulatedPad(TopazDevice("topaz-hsb-4x3"))
    movement = pen_movement(loops(), centred_on=named.pad)
    assert len(ink_from(named.play(movement), named.pad).strokes) == 3
    with pytest.raises(OutsideAreaError, match=r"110 x 33 mm.*pad calibrate"):
        ink_from(simulated.play(movement), simulated.pad)
    assert device.size_mm[1] > 58


def test_a_flourish_a_little_outside_the_area_is_kept():
    device = TopazDevice()
    device.reach = -0.1, -0.25, 1, 1
    simulated = SimulatedPad(device)
    assert ink_from(simulated.play(pen_movement(loops())), simulated.pad).y_mm.min() < -3


@pytest.mark.parametrize("kind", ["topaz", "topaz-lcd", "topaz-5x7", "topaz-4x5"])
def test_a_calibration_from_the_first_release_covers_the_same_glass(kind, tmp_path):
    left, top = {"topaz-5x7": (300, 350), "topaz-4x5": (500, 700)}.get(kind, (400, 350))
    decoder = FAMILIES[kind].decoder({})
    pads = {decoder.pad.identity: {"area_mm": [10, 10, 110, 35]}}
    (tmp_path / "pad-calibration.json").write_text(json.dumps({"version": 1, "pads": pads}))
    SavedPads(tmp_path).put(FAMILIES["epad"].decoder({}).pad, None)  # rewrites the file
    [sample] = decoder.feed(bytes([0xC1, 0, 8, 0, 6]), 0)  # at 1024, 768
    got = SavedPads(tmp_path).calibration(decoder.pad).sample(sample)
    expected = [lines * 25.4 / 410 - 10 for lines in (1024 - left, 768 - top)]
    assert [got.x_mm, got.y_mm] == pytest.approx(expected, abs=0.02)
