import pytest

from drivers.emulators.simulated import SimulatedPad
from drivers.emulators.stu import StuDevice
from drivers.emulators.topaz import TopazDevice
from drivers.families import FAMILIES
from drivers.pen import DataLost
from drivers.protocols import stu
from drivers.protocols.stu_serial import frame, unframe
from kiosk.capture.capture import DataLostError, ink_from
from kiosk.capture.playback import pen_movement
from tests.drivers.support import assert_same_signature, loops, speeds_mm_s, through, touches


@pytest.mark.parametrize(
    ("report", "framed"),
    [
        ("80 09", "80 03 40 02 20"),
        ("20 00", "80 03 10 00 00"),
        ("81 00", "80 03 40 40 00"),
        ("01 91 2C 13 88 0B B8", "80 08 00 64 25 41 1C 20 17 38"),
    ],
)
def test_stu_serial_frames(report, framed):
    assert frame(bytes.fromhex(report)) == bytes.fromhex(framed)
    assert unframe(bytes.fromhex(framed)) == (bytes.fromhex(report), None)


def test_stu_pen_report():
    decoder = FAMILIES["stu-serial"].decoder({})
    [sample] = decoder.feed(bytes.fromhex("80 08 00 64 25 41 1C 20 17 38"), 0)
    assert (sample.x_mm, sample.y_mm, sample.pressure) == pytest.approx((50, 30, 300 / 1023))
    assert sample.touching


@pytest.mark.parametrize("options", [{}, {"serial": True}, {"serial": True, "baud": 128000}])
def test_stu_is_measured_inks_and_is_cleared(options):
    device = StuDevice(**options)
    simulated = SimulatedPad(device)
    pad = simulated.pad
    assert (pad.model, pad.width_mm, pad.height_mm) == (
        "STU-540",
        pytest.approx(108),
        pytest.approx(64.8),
    )
    assert (device.features[stu.INKING], device.clears) == (b"\1", 1)
    simulated.connection.clear_screen()
    assert device.clears == 2


@pytest.mark.parametrize(("modes", "clocked"), [((0,), False), ((0, 1, 2), False), ((0, 3), True)])
def test_stu_uses_the_best_report_that_the_model_has(modes, clocked):
    simulated = SimulatedPad(StuDevice(pen_modes=modes))
    events = simulated.play(pen_movement(loops()), 0.016)
    assert {sample.clocked for sample in touches(events)} == {clocked}
    assert_same_signature(ink_from(events, simulated.pad), loops())


@pytest.mark.parametrize("kept_bytes", [10, 0])
def test_stu_that_tells_little_of_itself(kept_bytes):
    device = StuDevice()
    if told := device.features.pop(stu.CAPABILITY)[:kept_bytes]:
        device.features[stu.CAPABILITY] = told
    simulated = SimulatedPad(device)
    assert simulated.pad.size_is_guessed == (not told)
    assert_same_signature(through(simulated, loops()), loops())


def test_stu_clock_survives_wrapping_and_any_delay():
    simulated = SimulatedPad(StuDevice())
    simulated.link.pause(65.536 - simulated.link.now_s() % 65.536 - 0.3)
    ink = through(simulated, loops(), burst_s=3)
    assert speeds_mm_s(ink) == pytest.approx(94, rel=0.03)
    assert_same_signature(ink, loops())


def test_stu_clock_is_set_again_after_a_long_absence():
    simulated = SimulatedPad(StuDevice())
    simulated.play(pen_movement(loops(1)))
    simulated.link.pause(200)
    assert simulated.play(pen_movement(loops(1)))[-1].time_s == pytest.approx(
        simulated.link.now_s(), abs=0.01
    )


@pytest.mark.parametrize("modes", [(0, 2), (0, 3)])
def test_stu_gap_in_the_sequence_is_lost_data(modes):
    simulated = SimulatedPad(StuDevice(pen_modes=modes))
    reports = simulated.reports(pen_movement(loops()))
    events = simulated.deliver(reports[:50] + reports[52:])
    [lost] = [event for event in events if isinstance(event, DataLost)]
    assert "skipped 2" in lost.message
    with pytest.raises(DataLostError):
        ink_from(events, simulated.pad)


@pytest.mark.parametrize(("kind", "clears"), [("topaz", 0), ("topaz-lcd", 1)])
def test_only_a_topaz_with_a_screen_is_written_to(kind, clears):
    device = TopazDevice(kind)
    SimulatedPad(device).connection.clear_screen()
    assert device.clears == clears


def test_epad_stale_position_before_a_stroke_is_not_used():
    reports = bytes.fromhex("00 7f03 9400 00  20 2c01 5802 7f  00 2c01 5802 00")
    samples = FAMILIES["epad"].decoder({}).feed(reports, 0)
    assert [(s.x_mm, s.y_mm, s.pressure) for s in samples] == [
        pytest.approx((25.4, 50.8, 1)),
        pytest.approx((25.4, 50.8, 0)),
    ]
