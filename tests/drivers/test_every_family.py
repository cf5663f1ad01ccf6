"""What must hold for every decoder, whatever it is fed."""

import pickle
import random
from functools import cache
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from drivers.emulators.simulated import SimulatedPad
from drivers.families import FAMILIES
from drivers.pen import PenSample
from kiosk.capture.playback import pen_movement
from tests.drivers.support import DEVICES, HID_DEVICES, loops, touches

every_family = pytest.mark.parametrize("name", DEVICES)


@cache
def greeted(name):
    simulated = SimulatedPad(DEVICES[name]())
    packets = [data for _, data in simulated.reports(pen_movement(loops(2, stroke_ms=150)))]
    return FAMILIES[simulated.pad.kind], simulated.connection.replies, packets


def decode(name, reads):
    family, replies, _ = greeted(name)
    decoder = family.decoder(replies)
    return [event for data in reads for event in decoder.feed(data, 1.0)]


@every_family
@given(data=st.data())
def test_any_split_gives_the_same_samples(name, data):
    """HID reports come whole, so there a split is any grouping of them."""
    packets = list(greeted(name)[2])
    if name in HID_DEVICES:
        pieces = packets
    else:
        packets.insert(data.draw(st.integers(0, len(packets))), data.draw(st.binary(max_size=30)))
        pieces = [bytes([byte]) for byte in b"".join(packets)]
    cuts = [0, *sorted(data.draw(st.sets(st.integers(1, len(pieces) - 1)))), len(pieces)]
    whole = decode(name, [b"".join(pieces)])
    assert touches(whole)
    assert decode(name, [b"".join(pieces[a:b]) for a, b in pairwise(cuts)]) == whole
    assert decode(name, pieces) == whole


@every_family
def test_random_bytes_never_raise_or_grow_the_decoder(name):
    family, replies, packets = greeted(name)
    decoder, rng = family.decoder(replies), random.Random(name)
    fresh_size = len(pickle.dumps(decoder))
    for _ in range(1500):
        mutated = bytearray(rng.choice(packets))
        mutated[rng.randrange(len(mutated))] = rng.randrange(256)
        low = bytes(byte & 0x7F for byte in rng.randbytes(200))
        for data in rng.choice([[rng.randbytes(rng.randint(1, 200))], [bytes(mutated)] * 3, [low]]):
            for event in decoder.feed(data, 1.0):
                assert not isinstance(event, PenSample) or 0 <= (event.pressure or 0) <= 1
    assert len(pickle.dumps(decoder)) < fresh_size + 4000


@every_family
@given(noise=st.binary(min_size=1, max_size=60), where=st.integers(8, 12), kept=st.integers(0, 4))
def test_decoding_resumes_within_two_packets(name, noise, where, kept):
    packets = greeted(name)[2]
    broken = [packets[where][:kept], noise]
    expected = len(touches(decode(name, packets))) - len(
        touches(decode(name, packets[: where + 3]))
    )

    def last_points(reads):
        return [(s.x_mm, s.y_mm) for s in touches(decode(name, reads))[-expected:]]

    got = last_points(packets[:where] + broken + packets[where + 1 :])
    assert got == last_points(packets)
