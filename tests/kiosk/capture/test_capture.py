import random
from dataclasses import replace

import numpy as np
import pytest

from drivers.emulators.simulated import SimulatedPad
from drivers.emulators.wacom import Wacom4Device
from drivers.pen import DataLost, PenSample
from kiosk.capture.capture import Capture, DataLostError, ink_from
from kiosk.capture.playback import pen_movement
from models.corpora.corpus import load_corpus
from models.ink.ink import MAX_POINTS, Flaw, Ink, UnusableInkError
from models.ink.timing import at_100_hz
from tests.benchmarks.pad_round_trip import errors
from tests.drivers.support import (
    DEVICES,
    SERIAL_DEVICES,
    assert_same_signature,
    duration_ms,
    loops,
    speeds_mm_s,
    through,
)


def wacom(obeys_interval=True):
    device = Wacom4Device()
    device.obeys_interval = obeys_interval
    return SimulatedPad(device)


def altered(simulated, alter, burst_s=0.016):
    reports = alter(simulated.reports(pen_movement(loops())))
    return ink_from(simulated.deliver(reports, burst_s), simulated.pad)


@pytest.mark.parametrize("name", DEVICES)
@pytest.mark.parametrize("burst_s", [0, 0.016, 0.064])
def test_every_pad_gives_100_hz_at_an_undistorted_speed(name, burst_s):
    simulated = SimulatedPad(DEVICES[name]())
    ink = through(simulated, loops(), burst_s)
    assert_same_signature(ink, loops())
    assert np.all(ink.time_ms % 10 == 0)
    assert all(np.all(np.diff(ink.time_ms[stroke]) == 10) for stroke in ink.strokes)
    # The touch screen's pixels are a fifth of one step.
    assert speeds_mm_s(ink) == pytest.approx(94, rel=0.25 if name == "evdev touch" else 0.12)
    assert (ink.pressure is not None) == simulated.pad.has_pressure


@pytest.fixture(scope="module")
def signatures(shared):
    writers = load_corpus(shared / "corpora/pen/svc2004-sample").writers
    return [at_100_hz(writer.genuine[0]) for writer in writers]


@pytest.mark.parametrize("name", DEVICES)
def test_real_signatures_keep_their_strokes_size_and_duration(name, signatures):
    simulated = SimulatedPad(DEVICES[name]())
    for ink in signatures:
        strokes_kept, size_error, duration_error = errors(simulated, ink)
        assert strokes_kept
        assert max(size_error, duration_error) <= 0.02


@pytest.mark.parametrize("name", DEVICES)
def test_no_fast_dot_is_lost(name):
    dots = Ink(10.0 + 15 * np.arange(5), np.full(5, 20.0), np.arange(1, 6), np.arange(5) * 40.0)
    ink = through(SimulatedPad(DEVICES[name]()), dots)
    assert [ink.x_mm[stroke.start] for stroke in ink.strokes] == pytest.approx(dots.x_mm, abs=0.2)


@pytest.mark.parametrize("burst_s", [0, 0.016, 0.1])
def test_a_pad_that_ignores_the_rate_it_was_given(burst_s):
    ink = through(wacom(obeys_interval=False), loops(), burst_s)
    assert_same_signature(ink, loops())
    assert speeds_mm_s(ink) == pytest.approx(94, rel=0.05)


@pytest.mark.parametrize("obeys_interval", [True, False])
@pytest.mark.parametrize("first", [20, 55, 215])
def test_a_stalled_machine_changes_nothing(first, obeys_interval):
    def stall(reports):
        until_s = reports[first][0] + 0.3
        return reports[:first] + [(max(time_s, until_s), data) for time_s, data in reports[first:]]

    ink = altered(wacom(obeys_interval), stall)
    assert_same_signature(ink, loops())
    assert speeds_mm_s(ink) == pytest.approx(94, rel=0.05)


def test_a_pad_that_is_silent_while_the_pen_stands_still():
    def pause(reports):
        return reports[:30] + [(time_s + 0.4, data) for time_s, data in reports[30:]]

    ink = altered(wacom(), pause)
    assert (len(ink.strokes), duration_ms(ink)) == (
        3,
        pytest.approx(duration_ms(loops()) + 400, abs=10),
    )


@pytest.mark.parametrize("name", ["wacom4", "wacom5", "isdv4", "topaz", "topaz-hsb", "epad"])
@pytest.mark.parametrize("silent_s", [0.09, 0.3])
def test_a_stroke_of_which_a_part_never_came_is_refused(name, silent_s):
    def drop(reports):
        return [one for one in reports if not 0 < one[0] - reports[0][0] - 0.2 < silent_s]

    with pytest.raises(DataLostError, match="silent"):
        altered(SimulatedPad(DEVICES[name]()), drop)


def test_a_fast_stroke_that_was_only_held_up_stays_whole():
    samples = [PenSample(n / 100 + 0.2 * (n > 20), 3.0 * n, 9, touching=n < 40) for n in range(45)]
    assert len(ink_from(samples, wacom().pad).strokes) == 1


def test_a_pad_that_never_says_the_pen_lifted():
    simulated = wacom()
    ink = altered(simulated, lambda reports: [r for r in reports if r[1][3] & 8])
    assert_same_signature(ink, loops())
    [gone] = [event for _ in range(25) for event in simulated.connection.poll()]
    assert (gone.touching, gone.assumed) == (False, True)


@pytest.mark.parametrize("name", SERIAL_DEVICES)
@pytest.mark.parametrize("seed", range(4))
def test_noise_between_packets_leaves_the_signature_whole(name, seed):
    rng = random.Random(seed)

    def add_noise(reports):
        for at in rng.sample(range(len(reports)), 6):
            reports[at] = reports[at][0], rng.randbytes(rng.randint(1, 30)) + reports[at][1]
        return reports

    ink = altered(SimulatedPad(DEVICES[name]()), add_noise)
    assert_same_signature(ink, loops())
    assert (ink.pressure is None) == (name == "topaz")


@pytest.mark.parametrize(
    "damage",
    [
        lambda packet: packet[:4],
        lambda packet: packet[:1] + bytes([packet[1] ^ 0x20]) + packet[2:],  # 80 mm off
        lambda packet: b"\x93" + bytes.fromhex("a0 01 02 03 04 05 06") + packet,  # "out of range"
    ],
)
def test_one_damaged_packet_is_bridged(damage):
    def alter(reports):
        return [*reports[:30], (reports[30][0], damage(reports[30][1])), *reports[31:]]

    ink = altered(wacom(), alter)
    assert_same_signature(ink, loops())
    assert speeds_mm_s(ink).max() < 130


@pytest.mark.parametrize("garbled", [range(20, 30), range(70, 145), range(5, 210, 3)])
def test_more_damage_is_refused(garbled):
    def garble(reports):
        return [(t, b"\xff" * 7 if at in garbled else data) for at, (t, data) in enumerate(reports)]

    with pytest.raises(DataLostError, match="noise"):
        altered(wacom(), garble)


@pytest.mark.parametrize(("before_s", "refused"), [(0.2, True), (5, False)])
def test_a_loss_before_the_first_touch_counts_only_if_it_was_recent(before_s, refused):
    simulated = wacom()
    events = simulated.play(pen_movement(loops()))
    capture = Capture(simulated.pad)
    for event in [DataLost(events[0].time_s - before_s, "overflow"), *events]:
        capture.add(event)
    assert bool(capture.lost) == refused


def test_hovering_alone_is_blank():
    hover = PenSample(0, 1, 1, touching=False)
    with pytest.raises(UnusableInkError) as raised:
        ink_from([replace(hover, time_s=n / 100) for n in range(99)], wacom().pad)
    assert raised.value.flaw is Flaw.BLANK


def test_endless_writing_is_refused():
    with pytest.raises(UnusableInkError) as raised:
        ink_from([PenSample(0, 1, 1, touching=True)] * (MAX_POINTS + 9), wacom().pad)
    assert raised.value.flaw is Flaw.TOO_LARGE


@pytest.mark.parametrize("seed", range(12))
def test_looking_at_the_ink_early_never_changes_it_and_nor_does_the_reach_for_done(seed):
    chance, simulated = random.Random(seed), wacom()
    events = list(simulated.deliver(simulated.reports(pen_movement(loops())), 0.016))
    capture = Capture(simulated.pad)
    for event in events:
        capture.add(event)
        if chance.random() < 0.2:
            capture.so_far()
    early, last = capture.ink(), events[-1]
    for step in range(chance.randrange(1, 200)):
        time_s = last.time_s + 0.06 + 0.01 * step + chance.uniform(0, 0.009)
        events.append(PenSample(time_s, last.x_mm + 0.3 * step, last.y_mm, False))
        capture.add(events[-1])
    late = ink_from(events, simulated.pad)
    assert capture.ink() is early
    assert all(np.array_equal(late.measured[name], one) for name, one in early.measured.items())
    capture.add(DataLost(time_s, "the buffer overflowed"))
    with pytest.raises(DataLostError):
        capture.ink()
