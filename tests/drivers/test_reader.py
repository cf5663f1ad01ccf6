"""The reader's thread, the real serial driver and an emulated pad, together."""

import errno
import os
import queue
import termios
from contextlib import closing

import pytest

from drivers.emulators.isdv4 import Isdv4Device
from drivers.emulators.live import EmulatedPad
from drivers.emulators.simulated import SimulatedPad
from drivers.emulators.stu import StuDevice
from drivers.emulators.topaz import TopazDevice
from drivers.emulators.wacom import Wacom4Device, Wacom5Device
from drivers.links.serial_port import open_serial
from drivers.pen import Cause, Connected, Disconnected, PadError, PenSample
from drivers.reader import PadReader
from drivers.sources import connect, source
from kiosk.capture.capture import DataLostError, ink_from
from kiosk.capture.playback import pen_movement
from tests.drivers.support import SERIAL_DEVICES, assert_same_signature, loops, size_mm, touches


class Events(queue.SimpleQueue):
    def until(self, wanted):
        """All events up to the first of that type, or that passes that test."""
        seen = []
        while True:
            seen.append(event := self.get(timeout=30))
            if isinstance(event, wanted) if isinstance(wanted, type) else wanted(event):
                return seen


def pen_left(event):
    return isinstance(event, PenSample) and not event.in_range and not event.assumed


def pen_down(event):
    return bool(touches([event]))


@pytest.mark.parametrize("use_pty", [True, False])
def test_a_signature_played_at_once_keeps_its_times(use_pty):
    events = Events()
    with EmulatedPad(use_pty=use_pty) as pad, PadReader(pad.connect, events.put):
        [connected] = events.until(Connected)
        pad.play(pen_movement(loops(6, 1200)), real_time=False)
        assert_same_signature(ink_from(events.until(pen_left), connected.pad), loops(6, 1200))


@pytest.mark.parametrize("name", SERIAL_DEVICES)
def test_every_serial_pad_by_its_name_on_a_pty(name):
    events, sent = Events(), loops(1, 400)
    with EmulatedPad(SERIAL_DEVICES[name]()) as pad, PadReader(source(pad.name), events.put):
        [connected] = events.until(Connected)
        pad.play(pen_movement(sent))
        got = ink_from(events.until(pen_left), connected.pad)
    assert size_mm(got) == pytest.approx(size_mm(sent), rel=0.02)


def test_no_click_of_a_mouse_is_missed():
    events = Events()
    with EmulatedPad() as pad, PadReader(pad.connect, events.put):
        events.until(Connected)
        for x_mm in (10, 20, 30):
            pad.set_pen(x_mm, 10, touching=True)
            pad.set_pen(x_mm, 10, touching=False)
        pad.remove_pen()
        assert {round(sample.x_mm) for sample in touches(events.until(pen_left))} == {10, 20, 30}


@pytest.mark.parametrize("use_pty", [True, False])
def test_unplugging_mid_stroke_refuses_the_capture_and_replugging_recovers(use_pty):
    events = Events()
    with EmulatedPad(use_pty=use_pty) as pad, PadReader(pad.connect, events.put) as reader:
        [connected] = events.until(Connected)
        pad.set_pen(20, 20, touching=True)
        seen = events.until(pen_down)
        pad.unplug()
        seen += events.until(Disconnected)
        assert seen[-1].cause is Cause.UNPLUGGED
        with pytest.raises(DataLostError, match="unplugged"):
            ink_from(seen, connected.pad)
        pad.plug_in()
        events.until(Connected)
        pad.set_pen(20, 20, touching=True)
        events.until(pen_down)
        assert reader.alive
        assert reader.turns >= 4
    assert not reader.alive


@pytest.mark.parametrize(
    "device",
    [
        Wacom4Device("~#CT-0045R,V1.3-5,"),
        Wacom5Device(),
        Isdv4Device(19200),
        StuDevice(serial=True, baud=128000),
    ],
)
def test_the_slowest_greetings_leave_time_to_recover_within_two_seconds(device):
    assert SimulatedPad(device).link.now_s() - 1000 < 1.5  # on the simulated clock


def test_the_pads_screen_is_cleared_even_while_stopping():
    events, device = Events(), StuDevice(serial=True)
    with EmulatedPad(device) as pad:
        with PadReader(pad.connect, events.put) as reader:
            events.until(Connected)
            reader.clear_screen()
        pad.connect().close()  # whose greeting clears it once more
    assert device.clears == 3


def test_a_fault_in_a_driver_is_told_and_the_reader_lives():
    events = Events()
    with PadReader(lambda: 1 / 0, events.put) as reader:
        assert events.until(Disconnected)[0].cause is Cause.FAULT
        assert reader.alive


def test_topaz_line_is_set_on_every_opening():
    with EmulatedPad(TopazDevice()) as pad:
        for _ in range(2):
            connection = connect("topaz", str(pad.path))
            terminal = os.open(pad.path, os.O_RDONLY | os.O_NOCTTY)
            input_flags, _, control_flags, _, speed, *_ = termios.tcgetattr(terminal)
            os.close(terminal)
            connection.close()
            assert control_flags & termios.PARODD
            assert not input_flags & termios.IXON
            assert speed == termios.B19200


def cause_of(kind, path):
    with pytest.raises(PadError) as raised:
        connect(kind, str(path))
    return raised.value.event


def test_a_second_reader_is_refused():
    with EmulatedPad(TopazDevice()) as pad:
        first = connect("topaz", str(pad.path))
        assert cause_of("topaz", pad.path).cause is Cause.BUSY
        first.close()


@pytest.mark.parametrize("kind", ["wacom4", "evdev", "stu"])
def test_a_missing_path_and_an_ordinary_file(kind, tmp_path):
    assert cause_of(kind, tmp_path / "none").cause is Cause.NOT_FOUND
    (tmp_path / "notes").write_text("keep")
    assert cause_of(kind, tmp_path / "notes").cause is Cause.WRONG_KIND
    assert (tmp_path / "notes").read_text() == "keep"


@pytest.mark.parametrize(
    ("kind", "remedy"),
    [("wacom4", "-aG dialout"), ("evdev", "-aG input"), ("epad", "85-sigkiosk-pads.rules")],
)
def test_a_missing_permission_names_what_mends_it(kind, remedy, monkeypatch):
    def refuse(*_):  # root, which tests may run as, is never refused
        raise PermissionError(errno.EACCES, "Permission denied")

    monkeypatch.setattr(os, "open", refuse)
    event = cause_of(kind, "/dev/pad")
    assert event.cause is Cause.NO_PERMISSION
    assert remedy in event.remedy


def test_a_port_that_lacks_an_unusual_speed_is_no_fault_of_the_driver(monkeypatch):
    # pyserial sets 128,000 baud with a request that not every port knows.
    monkeypatch.setattr("serial.serialposix.TCSETS2", 0)
    with EmulatedPad() as pad, closing(open_serial(str(pad.path), 9600)) as port:
        port.set_baud(128_000)
        port.set_baud(9600)
        port.write(b"~#")
        assert any(port.read() for _ in range(600))
