import struct

import numpy as np
import pytest

from models.formats.files import read_ink
from models.formats.iso19794 import read_iso, to_iso
from models.ink.ink import Ink, UnusableInkError

PER_MM = "80 CF A0"  # a scale of 1,000


def record(mask, descriptions, layout, samples, extended=b""):
    head = b"SDI\0 10\0" + bytes.fromhex(mask + descriptions) + bytes([0, bool(extended)])
    body = b"".join(struct.pack(">" + layout, *sample) for sample in samples)
    return head + len(samples).to_bytes(3) + body + extended


PLAIN = record("C000", PER_MM * 2, "HH", [(32768, 32767), (32770, 32768)])


def test_every_kind_of_description_and_channel_is_stepped_over():
    # X with all five values, Y, a constant Z, T, F from 100 to 300, S in one byte, and tilt.
    descriptions = f"F8 CFA0 0000 FFFF 8000 0001 {PER_MM} 04 {PER_MM} 60 0064 012C 00 00"
    samples = [(32758, 32770, 65530, 200, 1, 7), (32768, 32771, 4, 100, 0, 7)]
    ink = read_iso(b"wrapper" + record("E170", descriptions, "HHHHBH", samples, b"\0\2hi") + b"\0")
    assert ink.xy_mm.tolist() == [[-10, 2], [0, 3]]
    assert ink.time_ms.tolist() == [65530, 65540]
    assert ink.pressure.tolist() == [0.5, 0]
    assert ink.stroke.tolist() == [1, 0]


def test_coordinates_with_no_scale_have_no_true_size():
    assert not read_iso(record("C000", "0000", "HH", [(0, 0), (900, 900)])).true_size


def test_100_hz_is_written_as_a_constant_step():
    ink = Ink(np.array([-1.0, 2]), np.array([0.0, 1]), np.array([1, 0]), np.array([0.0, 10]))
    samples = [(32768 - 64, 32768, 1), (32768 + 128, 32768 + 64, 0)]
    assert to_iso(ink) == record("C0A0", "80FFA0 80FFA0 84B480 00", "HHB", samples)


@pytest.mark.parametrize("duration_ms", [900, 65_000, 90_000, 299_000])
def test_whole_milliseconds_are_kept_however_long_the_signature(duration_ms):
    time_ms = np.rint(np.linspace(0, 1, 50) ** 2 * duration_ms)
    ink = Ink(np.arange(50.0), np.zeros(50), np.ones(50, int), time_ms)
    assert read_iso(to_iso(ink)).time_ms.tolist() == time_ms.tolist()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"GIF89a", "no SDI identifier"),
        (PLAIN.replace(b" 10", b"020"), "'020'.* not the editions of 2014 and 2021"),
        (PLAIN[:12], "cut off"),
        (PLAIN[:-1], "cut off: 1 more"),
        (PLAIN * 2, "several signatures"),
        (record("C000", "0000", "HH", []), "blank"),
        (record("8000", "00", "H", [(1,)]), "no X and Y"),
        (record("C000", "0202", "HH", [(1, 1)]), "trend was removed"),
        (record("C100", "000000", "HHH", [(1, 1, 1)]), "T channel has no scale"),
    ],
)
def test_a_bad_record_is_refused_with_its_cause(data, cause):
    with pytest.raises(UnusableInkError, match=cause):
        read_iso(data)


@pytest.mark.parametrize("extension", [".sign", ".2007.sdi"])
@pytest.mark.parametrize(
    ("name", "count", "ends"),
    [
        ("asNEW", 137, [[699, 313, 0], [854, 379, 52]]),
        ("newA", 151, [[651, 352, 0], [775, 496, 40]]),
    ],
)
def test_real_records_are_read_bare_or_wrapped(shared, extension, name, count, ends):
    ink = read_ink(shared / "formats/iso19794-7" / f"{name}{extension}")
    stored = np.column_stack([ink.xy_mm * 11.812, ink.pressure * 512])
    assert stored[[0, -1]] == pytest.approx(np.array(ends))
    assert ink.time_ms.tolist() == list(range(0, 5 * count, 5))
    assert len(ink.strokes) == 3
