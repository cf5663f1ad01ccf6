"""Flips every bit of a signature's stream in turn, on an STU's serial line.

python -m tests.benchmarks.bit_errors FILE
"""

import sys
from collections import Counter
from copy import deepcopy
from pathlib import Path

import numpy as np

from drivers.emulators.simulated import SimulatedPad
from drivers.emulators.stu import StuDevice
from drivers.families import FAMILIES
from drivers.pen import DataLost
from kiosk.capture.capture import DataLostError, ink_from
from kiosk.capture.playback import pen_movement
from models.formats.files import read_ink

PEN_MODES = {"timed": (0, 3), "counted": (0, 2), "plain": (0,)}


def flipped(data, bit):
    return (int.from_bytes(data) ^ 1 << bit).to_bytes(len(data))


def outcomes(device, ink):
    """How many flips give the same ink, a refusal, and other ink."""
    simulated = SimulatedPad(device)
    pad, reports = simulated.pad, simulated.reports(pen_movement(ink, simulated.pad))

    def decode(decoder, reads):
        return [event for time_s, data in reads for event in decoder.feed(data, time_s)]

    def points(events):
        got = ink_from(events, pad)
        return np.column_stack([got.xy_mm, got.time_ms, got.pressure, got.stroke])

    decoder = FAMILIES[pad.kind].decoder(simulated.connection.replies)
    true = points(decode(deepcopy(decoder), reports))
    before, has_ink, counts = [], False, Counter()
    for at, (time_s, data) in enumerate(reports):
        for bit in range(8 * len(data)):
            hurt = deepcopy(decoder)
            events = decode(hurt, [(time_s, flipped(data, bit)), *reports[at + 1 : at + 3]])
            # A loss after the first touch is final, so the rest need not be decoded.
            if not (has_ink and any(isinstance(event, DataLost) for event in events)):
                events += decode(hurt, reports[at + 3 :])
            try:
                got = points(before + events)
                counts["same" if np.array_equal(got, true) else "wrong"] += 1
            except DataLostError:
                counts["refused"] += 1
        before += decode(decoder, [(time_s, data)])
        has_ink = has_ink or before[-1].touching
    return counts


if __name__ == "__main__":
    for name, modes in PEN_MODES.items():
        counts = outcomes(StuDevice(serial=True, pen_modes=modes), read_ink(Path(sys.argv[1])))
        print(f"stu-serial, {name}: {dict(counts)}", flush=True)
