"""Sends corpus signatures through every emulator and driver, and prints what they lose.

python -m tests.benchmarks.pad_round_trip CORPUS... [--every N]

The emulators are kind in two ways: a stroke lasts until its last point has been sampled, and a
touch is never lighter than the pad's threshold.
"""

import argparse
from pathlib import Path

import numpy as np

from drivers.emulators.simulated import SimulatedPad
from kiosk.capture.capture import ink_from
from kiosk.capture.playback import pen_movement
from models.corpora.corpus import load_corpus
from models.ink.timing import at_100_hz
from tests.drivers.support import DEVICES, USB_BURST_S, duration_ms, size_mm

TOLERANCE = 0.02
# A size may be out by one step of these pads, which have the coarsest.
RESOLUTION_MM = {"Emulated touch screen": 0.2, "ePadLink ePad": 0.085}


def errors(simulated, ink):
    """Whether the strokes were kept, and the relative errors of size and of duration."""
    movement = pen_movement(ink, centred_on=simulated.pad)
    sent_mm = np.ptp([(pen.x_mm, pen.y_mm) for pen in movement if pen.touching], axis=0)
    got = ink_from(simulated.play(movement, USB_BURST_S), simulated.pad)
    off_mm = np.abs(size_mm(got) - sent_mm) - RESOLUTION_MM.get(simulated.pad.model, 0)
    size_error = (off_mm / sent_mm).max()
    duration_error = abs(duration_ms(got) / duration_ms(ink) - 1)
    return len(got.strokes) == len(ink.strokes), size_error, duration_error


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", type=Path)
    parser.add_argument("--every", type=int, default=5, help="take every Nth signature")
    arguments = parser.parse_args()
    writers = [writer for folder in arguments.corpora for writer in load_corpus(folder).writers]
    inks = [ink for writer in writers for ink in writer.genuine + writer.forgeries]
    inks = [at_100_hz(ink) for ink in inks[:: arguments.every] if ink.time_ms is not None]

    print(f"{len(inks)} signatures, delivered in {USB_BURST_S * 1000:.0f} ms bursts\n")
    print("| Pad | Strokes kept | Size within 2 % | Worst | Duration within 2 % | Worst |")
    print("|---|---|---|---|---|---|")
    for name, device in DEVICES.items():
        simulated = SimulatedPad(device())
        kept, size, duration = np.array([errors(simulated, ink) for ink in inks]).T
        cells = [f"{(e <= TOLERANCE).sum()} | {e.max() * 100:.1f} %" for e in (size, duration)]
        print(f"| {name} | {kept.sum():.0f} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
