"""Lines that flip bits, or give nothing but noise."""

import binascii
import queue
import random
import sys
from contextlib import closing, suppress

import numpy as np
import pytest

from drivers.emulators.live import EmulatedPad
from drivers.emulators.simulated import SimulatedPad
from drivers.emulators.stu import StuDevice
from drivers.emulators.topaz import TopazDevice
from drivers.links.serial_port import open_port
from drivers.pen import Cause, Connected, PadError, PenSample
from drivers.protocols.stu_serial import crc16
from drivers.reader import PadReader
from drivers.recordings.recording import Recording, to_json
from kiosk.capture.capture import DataLostError, ink_from, read_recording
from kiosk.capture.playback import pen_movement
from models.ink.ink import UnusableInkError
from tests.benchmarks.bit_errors import PEN_MODES, flipped, outcomes
from tests.drivers.support import SERIAL_DEVICES, assert_same_signature, loops, through

# The sums of "123456789" in the RevEng catalogue of CRCs.
CHECKS = {"ARC": 0xBB3D, "MODBUS": 0x4B37, "MAXIM": 0x44C2, "USB": 0xB4C8, "UMTS": 0xFEE8}
CHECKS |= {"CMS": 0xAEE7, "DDS-110": 0x9ECF}


@pytest.mark.parametrize(("name", "check"), CHECKS.items())
def test_the_greeting_shows_which_crc_a_pad_has(name, check):
    assert crc16(b"123456789", name) == check
    device = StuDevice(serial=True)
    device.crc = lambda report: crc16(report, name)
    assert SimulatedPad(device).connection.replies["crc"] == name


@pytest.mark.parametrize("modes", PEN_MODES.values())
def test_no_flipped_bit_changes_the_ink(modes):
    counts = outcomes(StuDevice(serial=True, pen_modes=modes), loops(1, stroke_ms=10))
    assert counts["wrong"] == 0
    assert counts["refused"] > 500


@pytest.mark.parametrize(
    "crc",
    [
        lambda report: binascii.crc_hqx(report, 0x1D0F),
        lambda report: int.from_bytes(crc16(report, "ARC").to_bytes(2), "little") ^ 1,
    ],
)
def test_a_flipped_bit_shows_under_a_crc_that_is_none_of_ours(crc):
    device = StuDevice(serial=True)
    device.crc = crc
    counts = outcomes(device, loops(1, stroke_ms=10))
    assert counts["wrong"] == 0
    assert counts["refused"] > 500


def test_no_flipped_bit_in_the_greeting_is_believed():
    class Flipping(StuDevice):
        def __init__(self, bit):
            super().__init__(serial=True)
            self.bit = bit

        def hear(self, data):
            answer = super().hear(data)
            bit, self.bit = self.bit, self.bit - 8 * len(answer)
            return flipped(answer, bit) if 0 <= bit < 8 * len(answer) else answer

    true = SimulatedPad(clean := Flipping(-1)).connection.replies
    for bit in range(-1 - clean.bit):
        with suppress(PadError):  # The reader greets it again.
            assert SimulatedPad(Flipping(bit)).connection.replies == true


def test_a_pad_with_an_unknown_crc_works_but_its_clock_may_not_jump():
    device = StuDevice(serial=True)
    device.crc = lambda _: 0xABCD
    simulated = SimulatedPad(device)
    assert_same_signature(through(simulated, loops()), loops())
    reports = simulated.reports(pen_movement(loops()))
    time_s, data = reports[50]
    reports[50] = time_s, data[:11] + bytes([data[11] ^ 0x10]) + data[12:]
    with pytest.raises(DataLostError, match="clock"):
        ink_from(simulated.deliver(reports), simulated.pad)


@pytest.mark.skipif(sys.platform != "linux", reason="needs a pty")
def test_the_system_is_told_to_drop_bytes_of_wrong_parity():
    import termios

    with EmulatedPad(TopazDevice()) as pad, closing(open_port(str(pad.path), 19200, True)) as port:
        flags = termios.tcgetattr(port)[0]
    assert flags & termios.INPCK
    assert flags & termios.IGNPAR


def test_a_topaz_packet_that_lacks_any_byte_is_bridged():
    simulated = SimulatedPad(TopazDevice())
    true = through(simulated, loops(1))
    for byte in range(5):
        reports = simulated.reports(pen_movement(loops(1)))
        time_s, data = reports[100]
        reports[100] = time_s, data[:byte] + data[byte + 1 :]
        ink = ink_from(simulated.deliver(reports), simulated.pad)
        np.testing.assert_allclose(ink.xy_mm, true.xy_mm, atol=0.3)


NOISES = {"random": random.Random(1).randbytes(900), "low": bytes(900), "high": b"\xff" * 900}


@pytest.mark.parametrize("noise", NOISES)
@pytest.mark.parametrize("name", SERIAL_DEVICES)
def test_noise_is_told_from_writing_and_passes(name, noise):
    simulated = SimulatedPad(SERIAL_DEVICES[name]())
    reads = [(0, NOISES[noise][at : at + 30]) for at in range(0, 900, 30)]
    simulated.deliver(reads)
    assert simulated.connection.is_noisy
    simulated.play(pen_movement(loops(1)))
    assert not simulated.connection.is_noisy
    simulated.deliver(reads)
    simulated.link.pause(11)
    simulated.connection.poll()
    assert not simulated.connection.is_noisy


def test_the_reader_has_no_pad_while_there_is_only_noise():
    events = queue.SimpleQueue()
    with EmulatedPad(TopazDevice()) as pad, PadReader(pad.connect, events.put):
        assert isinstance(events.get(timeout=30), Connected)
        pad.send(bytes(900))
        assert events.get(timeout=30).cause is Cause.NOISE
        pad.play(pen_movement(loops()), real_time=False)
        assert isinstance(events.get(timeout=30), Connected)
        assert isinstance(events.get(timeout=30), PenSample)


def test_a_recording_of_noise_says_so(tmp_path):
    (path := tmp_path / "a.json").write_text(
        to_json(Recording("topaz", {}, [(0, NOISES["random"])]))
    )
    with pytest.raises(UnusableInkError, match=r"a\.json: only noise"):
        read_recording(path)
