"""Packets from manuals, other drivers and real captures, against what they are known to mean."""

import pytest

from drivers.emulators.isdv4 import Isdv4Device
from drivers.emulators.simulated import SimulatedLink, SimulatedPad
from drivers.emulators.wacom import Wacom4Device, Wacom5Device
from drivers.families import FAMILIES
from drivers.pen import Cause, PadError, PenSample
from drivers.protocols import isdv4, wacom4
from tests.drivers.support import assert_same_signature, loops, through, touches

UD = {"model": "~#UD-1212-R00 V1.5-4", "settings": "~RE202C100,000,02,1270,1270"}
UD["size"] = "~C15240,15240"
INTUOS = {"model": "~#GD-0912-R00,V1.2-7", "size": "~C30480,24060"}
TABLET_PC = {"pen": "c0333220227f0100000102"}
TOPAZ_MM = 25.4 / 410


def decode(kind, replies, text):
    return FAMILIES[kind].decoder(replies).feed(bytes.fromhex(text), 0)


def captured(shared, name):
    return (shared / "recordings/raw-bytes" / name).read_text()


def point(sample):
    return sample.x_mm, sample.y_mm, sample.touching, sample.pressure


def test_wacom4_packet():
    [sample] = decode("wacom4", UD, "E8 4E 10 0C 27 08 31")
    assert point(sample) == pytest.approx((200, 100, True, 227 / 255))


@pytest.mark.parametrize(
    ("name", "count", "x", "y"),
    [("wacom4-artz2-7byte.hex", 7, 4492, 4897), ("wacom4-artz2-9byte-tilt.hex", 8, 1378, 4203)],
)
def test_wacom4_real_hovering(shared, name, count, x, y):
    samples = decode("wacom4", UD, captured(shared, name))
    assert point(samples[0]) == pytest.approx((x / 50, y / 50, False, 0))
    assert [sample.junk_bytes for sample in samples] == [0] * count


@pytest.mark.parametrize(
    ("model", "pressure"),
    [
        ("UD-0608-R00 V1.1-3", 113 / 127),
        ("UD-0608-R00 V1.2-1", 227 / 255),
        ("KT-0405-R00 V1.3-2", 227 / 255),
        ("CT-0045R,V1.3-5,", 227 / 255),
        ("PL-400-R00 V1.3-3,", 227 / 255),
        ("PL-550-R00 V1.3-3,", 455 / 511),
        ("ET-0405-R00,V1.1-0", 455 / 511),
    ],
)
def test_wacom4_pressure_widths(model, pressure):
    [sample] = decode("wacom4", {"model": f"~#{model}"}, "EC 01 00 0C 01 00 31")
    assert sample.pressure == pytest.approx(pressure)


@pytest.mark.parametrize(
    ("device", "size_mm"),
    [
        (Wacom4Device(tilt=True), (203.2, 152.4)),
        (Wacom4Device(baud=19200), (203.2, 152.4)),
        (Wacom4Device("~#UD-0608-R00 V1.1-3\r", pressure_bits=7), (203.2, 152.4)),
        (
            Wacom4Device("\\96,N,8,1(^AWAC0608)~#UD-0608-R00 V1.4\r", 2540, (20320, 15240)),
            (203.2, 152.4),
        ),
        (Wacom4Device("~#KT-0405-R00 V1.3-2\r", 1000, (5039, 3779)), (128, 96)),
        (Wacom4Device("~#CT-0045R,V1.3-5,", 1000, (5040, 3780)), (128, 96)),
        (Wacom4Device("~#ET-0405-R00,V1.1-0\r", 1016, (5103, 3711), 9), (127.6, 92.8)),
    ],
)
def test_wacom4_models_are_measured_and_set_to_100_hz(device, size_mm):
    simulated = SimulatedPad(device)
    assert (simulated.pad.width_mm, simulated.pad.height_mm) == pytest.approx(size_mm, abs=0.1)
    assert device.period_s == 0.01
    ink = through(simulated, loops())
    assert_same_signature(ink, loops())
    assert ink.pressure[ink.down] == pytest.approx(loops().pressure, abs=0.005)


def test_wacom4_greeting_writes_no_eeprom_and_ends_by_starting():
    device = Wacom4Device()
    SimulatedPad(device)
    assert device.commands[:4] == ["$", "#", "SP", "~#"]
    assert device.commands[-1] == "ST"
    assert not any(command.startswith("~W") for command in device.commands)


@pytest.mark.parametrize(
    "packets",
    [
        "A8 00 00 08 00 00 05",  # a menu key
        "C8 4E 10 08 27 08 31",  # the puck
        "E8 4E 10 20 27 08 40  E8 4E 10 2C 27 08 31",  # entering with the eraser, then pressing
    ],
)
def test_wacom4_only_the_nib_inks(packets):
    assert not touches(decode("wacom4", UD, packets))


def test_wacom4_second_side_switch_is_not_the_eraser():
    assert touches(decode("wacom4", UD, "E0 4E 10 00 27 08 40  E8 4E 10 2C 27 08 31"))


def test_graphire_has_an_eraser_bit_of_its_own():
    graphire = {"model": "~#ET-0405-R00,V1.1-0"}
    assert not touches(decode("wacom4", graphire, "E8 01 00 48 01 00 31"))
    assert touches(decode("wacom4", graphire, "E8 01 00 28 01 00 31"))


def test_zeros_on_leaving_are_not_a_position():
    _, left = decode("wacom4", UD, "E8 4E 10 0C 27 08 31  A0 00 00 00 00 00 40")
    assert (left.x_mm, left.y_mm, left.in_range) == (200, 100, False)


@pytest.mark.parametrize(
    ("device", "cause", "words"),
    [(Isdv4Device(9600), Cause.NO_ANSWER, "power"), (Wacom5Device(), Cause.WRONG_KIND, "wacom5:")],
)
def test_wacom4_says_when_it_is_another_pad(device, cause, words):
    with pytest.raises(PadError, match=words) as raised:
        wacom4.greet(SimulatedLink(device))
    assert raised.value.event.cause is cause


def test_wacom5_real_entry_with_its_broken_packet(shared):
    [sample] = decode("wacom5", INTUOS, captured(shared, "wacom5-intuos-pen-entry.hex"))
    assert point(sample) == pytest.approx((200.83, 219.18, False, 0))


def test_wacom5_real_puck(shared):
    assert decode("wacom5", INTUOS, captured(shared, "wacom5-intuos-puck.hex")) == []


def test_wacom5_pressure():
    [sample] = decode("wacom5", INTUOS, "E0 27 1C 6A 59 72 2C 07 07")
    assert point(sample) == pytest.approx((200.83, 219.18, True, 300 / 1023))


@pytest.mark.parametrize(("tool", "inks"), [(0x82A, False), (0x0FA, False), (0x852, True)])
def test_wacom5_erasers(tool, inks):
    events = SimulatedPad(Wacom5Device(tool)).play([PenSample(0, 20, 20, True, 0.5)])
    assert bool(touches(events)) == inks


def test_isdv4_pen_packet():
    ten_bits = {"pen": "c0333220227f0700000102"}
    [sample] = decode("isdv4", ten_bits, "A1 13 44 09 62 2C 32 00 00")
    assert point(sample) == pytest.approx((100.01, 50.02, True, 300 / 1023))


def test_isdv4_size():
    pad = FAMILIES["isdv4"].decoder(TABLET_PC).pad
    assert (pad.width_mm, pad.height_mm) == (263.12, 165.2)


@pytest.mark.parametrize("length", [5, 7, 13])
def test_isdv4_touch_is_neither_ink_nor_noise(length):
    [sample] = decode("isdv4", TABLET_PC, "91" + "05" * (length - 1) + "A1 13 44 09 62 2C 30 00 00")
    assert (sample.touching, sample.junk_bytes) == (True, 0)


def test_isdv4_eraser_was_the_pen_if_its_bit_clears():
    rubbing, writing = "A5 13 44 09 62 2C 30 00 00 ", "A1 13 44 09 62 2C 30 00 00 "
    assert len(touches(decode("isdv4", TABLET_PC, rubbing * 3 + writing + rubbing))) == 2


def test_isdv4_is_not_fooled_by_a_reply_at_the_wrong_speed():
    class Garbling(SimulatedLink):
        def write(self, data):
            if data == b"*" and self._baud != self.device.baud:
                self.arrivals.append(
                    (self.now_s(), bytes.fromhex("c0 7e 18 06 66 1e 78 00 18 06 60"))
                )
            super().write(data)

    assert isdv4.greet(Garbling(Isdv4Device(19200))) == TABLET_PC


def test_topaz_real_hid_reports(shared):
    writing, lifted = decode("topaz-hsb", {}, captured(shared, "topaz-t-l460-hsb.hex"))
    assert point(writing) == pytest.approx((494 * TOPAZ_MM, 73 * TOPAZ_MM, True, None))
    assert not lifted.touching


@pytest.mark.parametrize(
    "packet",
    ["C0 62 07 0B 04", "81 62 07 0B 04", "C1 7F 1F 7F 1F", "C1 62 27 0B 04", "C9 62 07 0B 04"],
)
def test_topaz_packets_that_are_not_ink(packet):
    assert not touches(decode("topaz", {}, packet))


def test_topaz_has_pressure_only_if_it_sends_it():
    position, pressure = "C1 62 07 0B 04 ", "DD 00 00 2C 02 "
    before, after = decode("topaz", {}, position + pressure + position)
    assert (before.pressure, after.pressure) == (None, pytest.approx(300 / 1023))
    [after_noise] = decode("topaz", {}, pressure + "13 37 " + position)
    assert after_noise.pressure is None
