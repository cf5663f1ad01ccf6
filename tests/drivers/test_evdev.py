"""The quirks of pens and touch screens, each as the kernel would report it."""

from dataclasses import replace

import pytest

from drivers.emulators.evdev import EvdevPenDevice, EvdevTouchDevice, frame
from drivers.emulators.simulated import SimulatedPad
from drivers.evdev_device import EV_ABS, EV_KEY, EV_SYN, SYN_DROPPED, Abs, Axis, Key, to_evemu
from drivers.pen import DataLost, PenSample
from drivers.protocols.evdev import EvdevDecoder
from kiosk.capture.capture import ink_from
from tests.drivers.support import duration_ms, size_mm, touches

PEN, SCREEN = EvdevPenDevice.input_device, EvdevTouchDevice.input_device
DROPPED = [(EV_SYN, SYN_DROPPED, 0)]


def changes(**values):
    """Capitals name a key, and small letters an axis."""
    return [
        (EV_KEY, Key[name], value) if name.isupper() else (EV_ABS, Abs[name.upper()], value)
        for name, value in values.items()
    ]


def finger(slot, x, y=100, **more):
    return changes(slot=slot, **more, touch_x=x, touch_y=y)


def lift(slot):
    return changes(slot=slot, tracking_id=-1)


def decoder_of(device):
    return EvdevDecoder({"description": to_evemu(device)})


def decode(device, *frames):
    data = b"".join(frame(1 + n * 0.01, events) for n, events in enumerate(frames))
    return decoder_of(device).feed(data, 0)


def ink_of(device, *frames):
    return ink_from(decode(device, *frames), decoder_of(device).pad)


def with_axes(device, **axes):
    return replace(device, axes={**device.axes, **{Abs[k.upper()]: v for k, v in axes.items()}})


ENTER = changes(PEN=1, x=1000, y=1000, distance=50)


def test_worn_pen_does_not_ink_while_it_hovers():
    pressures = [changes(pressure=level) for level in (410, 1228, 400, 300, 500)]
    events = decode(PEN, ENTER + changes(pressure=400, TOUCH=1), *pressures)
    assert [sample.touching for sample in events] == [False, False, True, False, False, True]
    assert events[2].pressure == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize("entry", [changes(pressure=400, distance=5), changes(pressure=1200)])
def test_pressure_near_the_pad_or_over_half_is_not_wear(entry):
    assert touches(decode(PEN, ENTER + entry))


def test_feather_touch_goes_down_at_five_percent_and_up_at_one():
    events = decode(PEN, ENTER, *(changes(pressure=level) for level in (90, 110, 30, 15, 90)))
    assert [sample.touching for sample in events] == [False, False, True, True, False, False]


def test_pen_that_never_says_it_is_in_range():
    [sample] = decode(PEN, changes(x=1000, y=1000, pressure=500))
    assert (sample.x_mm, sample.y_mm, sample.touching) == pytest.approx((10, 5, True))


@pytest.mark.parametrize("tool", [{"ERASER": 1}, {"ERASER": 1, "PEN": 1}, {"MOUSE": 1}])
def test_other_tools_give_no_ink(tool):
    assert decode(PEN, changes(**tool, x=900, y=900), changes(x=950, pressure=500, TOUCH=1)) == []


@pytest.mark.parametrize(
    "leaving", [[changes(x=0, y=0, PEN=0)], [changes(x=0, y=0), changes(PEN=0)]]
)
def test_zeros_on_leaving_are_not_a_position(leaving):
    events = decode(PEN, ENTER + changes(pressure=500), *leaving)
    assert [(s.x_mm, s.y_mm, s.in_range) for s in events] == [(10, 5, True), (10, 5, False)]


def test_minimum_is_taken_off_and_only_excess_pressure_is_clamped():
    device = with_axes(PEN, x=Axis(500, 10500, 100), pressure=Axis(100, 1100))
    inside, beyond = decode(device, ENTER + changes(pressure=700), changes(x=20000, pressure=5000))
    assert (inside.x_mm, inside.pressure, beyond.x_mm, beyond.pressure) == pytest.approx(
        (5, 0.6, 195, 1)
    )


def test_wacom_serial4_gives_resolution_per_inch():
    device = with_axes(PEN, x=Axis(0, 12700, 1270), y=Axis(0, 6350, 1270), pressure=Axis(-1, 255))
    pad = decoder_of(replace(device, ids=(0x13, 0x3E, 0, 0x100))).pad
    assert (pad.width_mm, pad.height_mm, pad.size_is_guessed) == (254, 127, False)


@pytest.mark.parametrize("per_mm", [0, 1])
def test_absent_or_absurd_resolution_is_called_a_guess(per_mm):
    device = with_axes(SCREEN, touch_x=Axis(0, 4095, per_mm), touch_y=Axis(0, 4095, per_mm))
    pad = decoder_of(device).pad
    assert (pad.width_mm, pad.height_mm, pad.size_is_guessed) == (154, 86, True)


def test_dropped_events_end_the_stroke_and_the_rest_of_their_frame_is_ignored():
    events = decode(PEN, ENTER + changes(pressure=500), DROPPED + changes(x=9000), changes(y=1200))
    assert [type(event) for event in events] == [PenSample, DataLost, PenSample, PenSample]
    assert (events[2].in_range, events[3].x_mm) == (False, 10)


def test_silence_ends_hovering_but_never_a_stroke():
    simulated = SimulatedPad(EvdevPenDevice())
    simulated.deliver([(0, frame(1, ENTER))])
    [gone] = simulated.connection.poll()
    assert (gone.in_range, gone.assumed) == (False, True)
    [back] = simulated.deliver([(0, frame(2, changes(pressure=500)))])
    assert back.touching
    assert not any(simulated.connection.poll() for _ in range(100))


def test_a_pen_held_still_keeps_its_time():
    data = frame(1, ENTER + changes(distance=0, pressure=500)) + frame(1.5, changes(pressure=0))
    decoder = decoder_of(PEN)
    assert duration_ms(ink_from(decoder.feed(data, 0), decoder.pad)) == 490


def test_a_touch_screen_has_no_pressure_even_if_it_declares_some():
    device = with_axes(SCREEN, pressure=Axis(0, 255))
    ink = ink_of(device, finger(0, 100, tracking_id=1, pressure=40), finger(0, 110), lift(0))
    assert ink.pressure is None
    assert not decoder_of(device).pad.has_pressure


WRITING = [finger(0, 100 + 10 * step) for step in range(1, 11)]


def test_second_finger_is_ignored_even_after_the_first_lifts():
    frames = [finger(0, 100, tracking_id=1), *WRITING[:5], finger(1, 700, 400, tracking_id=2)]
    ink = ink_of(SCREEN, *frames, *WRITING[5:], lift(0), finger(1, 600, 400), lift(1))
    assert (len(ink.strokes), *size_mm(ink)) == pytest.approx((1, 20, 0))


@pytest.mark.parametrize(
    "palm",
    [
        [finger(1, 700, 400, tracking_id=2, touch_tool=2)],
        [finger(1, 700, 400, tracking_id=2, touch_size=200)],
        [finger(1, 700, 400, tracking_id=2), finger(1, 660, 400, touch_tool=2)],  # known late
        [finger(1, 700, 400, tracking_id=2), finger(1, 703, 402)],  # known only by lying still
    ],
)
def test_resting_palm_leaves_no_ink_and_takes_none(palm):
    ink = ink_of(SCREEN, *palm, finger(0, 100, tracking_id=1), *WRITING, lift(0), lift(1))
    assert (len(ink.strokes), *size_mm(ink), duration_ms(ink)) == pytest.approx((1, 20, 0, 100))


def test_touch_is_ignored_while_a_pen_is_in_range():
    both = replace(PEN, axes={**SCREEN.axes, **PEN.axes})
    hand = finger(0, 700, 400, tracking_id=1)
    writing = [changes(x=1000 + 100 * n, pressure=500) + finger(0, 700 - n, 400) for n in range(11)]
    ink = ink_of(both, hand, ENTER, *writing, changes(PEN=0, pressure=0), finger(0, 500, 400))
    assert (len(ink.strokes), *size_mm(ink)) == pytest.approx((1, 10, 0))


@pytest.mark.parametrize("width", [130, 300, 1000])
def test_a_lone_finger_writes_and_dots_however_wide_it_is_said_to_be(width):
    stroke = [finger(0, 100, tracking_id=1, touch_size=width), *WRITING, lift(0)]
    ink = ink_of(SCREEN, *stroke, finger(0, 150, 50, tracking_id=2), lift(0))
    assert (len(ink.strokes), *size_mm(ink)) == pytest.approx((2, 20, 10))


def test_a_palm_that_dabs_before_or_slides_after_a_finger_is_no_ink():
    dab = [finger(1, 700, 400, tracking_id=1, touch_size=220), lift(1)]
    stroke = [finger(0, 100, tracking_id=2, touch_size=45), *WRITING, lift(0)]
    slide = [finger(1, 700, 400, tracking_id=3), finger(1, 600, 400), lift(1)]
    ink = ink_of(SCREEN, *dab, *stroke, *slide)
    assert (len(ink.strokes), *size_mm(ink)) == pytest.approx((1, 20, 0))


@pytest.mark.parametrize(
    ("name", "bus", "vendor", "is_direct", "is_display"),
    [
        # The names and ids are those in libwacom's database.
        ("Wacom Cintiq 16 Pen", 3, 0x056A, True, True),
        ("Wacom Intuos S Pen", 3, 0x056A, False, False),
        ("ELAN2514:00 04F3:29F5 Stylus", 0x18, 0x04F3, True, True),
        ("HUION Huion Tablet_H640P Pen", 3, 0x256C, True, False),
        ("HUION Huion Tablet_HS611 Pen", 3, 0x256C, True, False),
        ("GAOMON Gaomon Tablet Pen", 3, 0x256C, True, False),
        ("UC-Logic TABLET 1060N Pen", 3, 0x5543, True, False),
        ("HUION Huion Tablet_GS1331 Pen", 3, 0x256C, False, True),
        ("Tablet Monitor Pen", 3, 0x256C, False, True),
        ("UGTABLET 11.6 inch PenDisplay", 3, 0x28BD, False, True),
    ],
)
def test_direct_does_not_mean_a_pen_display(name, bus, vendor, is_direct, is_display):
    device = replace(PEN, name=name, ids=(bus, vendor, 1, 1), properties={int(is_direct)})
    assert decoder_of(device).pad.overlays_display == is_display
