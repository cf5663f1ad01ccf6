"""What it costs to enrol on one family of pad and verify on another, on emulated pads.

python -m tests.benchmarks.pad_families CORPUS

Each writer enrols with their first five signatures, and is left out of the verifier's fit.
"""

import argparse
from collections import defaultdict
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from tqdm import tqdm

from drivers.emulators.simulated import SimulatedPad
from models.corpora.corpus import load_corpus
from models.corpora.rates import equal_error_rate
from models.ink.ink import Channels
from models.ink.timing import at_100_hz
from models.verification.verifier import Verifier
from tests.drivers.support import DEVICES, size_mm, through

FILE, BARE_FILE = "no pad", "no pad, no pressure"
# Enrolled on, verified on, and the row without pads that has the same channels.
ROWS = [
    (FILE, FILE, None),
    (FILE, BARE_FILE, None),
    *(("wacom4", pad, FILE) for pad in ("wacom5", "isdv4", "stu", "epad", "evdev pen")),
    *(("wacom4", pad, BARE_FILE) for pad in ("topaz", "evdev touch")),
    ("topaz", "stu", BARE_FILE),
    ("epad", "stu-serial", FILE),
]
SMALLEST_PAD_MM = np.array([92, 37])  # the ePad's width and the Topaz's height


def fitted(inks):
    """All at one scale, so that sizes still compare, and small enough for every pad."""
    room_mm = SMALLEST_PAD_MM - 1
    scale = min(1, *(room_mm / np.max([size_mm(ink) for ink in inks], axis=0)))
    for ink in inks:
        xy_mm = (ink.xy_mm - ink.xy_mm[ink.down].min(axis=0)) * scale + 0.5
        yield at_100_hz(replace(ink, x_mm=xy_mm[:, 0], y_mm=xy_mm[:, 1]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    writers = load_corpus(parser.parse_args().corpus).writers
    record = {name: partial(through, SimulatedPad(device())) for name, device in DEVICES.items()}
    record |= {FILE: lambda ink: ink, BARE_FILE: lambda ink: ink.keeping(Channels.TIMING)}

    shipped = Verifier()
    genuine, forged = defaultdict(list), defaultdict(list)
    for writer in tqdm(writers, disable=None):
        verifier, count = shipped.leaving_out(writer.digest), len(writer.genuine)
        inks = list(fitted(writer.genuine + writer.forgeries))
        templates = {
            pad: verifier.build_template([record[pad](ink) for ink in inks[:5]])
            for pad in dict.fromkeys(row[0] for row in ROWS)
        }
        for enrolled_on, verified_on, _ in ROWS:
            queries = map(record[verified_on], inks[5:])
            scores = [verifier.verify(templates[enrolled_on], ink).score for ink in queries]
            genuine[enrolled_on, verified_on] += scores[: count - 5]
            forged[enrolled_on, verified_on] += scores[count - 5 :]

    eer = {pads: 100 * equal_error_rate(genuine[pads], forged[pads]) for pads in genuine}
    print(f"{len(genuine[FILE, FILE])} genuine signatures, {len(forged[FILE, FILE])} forgeries\n")
    print("| Enrolled on | Verified on | Skilled EER | Cost beyond the loss of pressure |")
    print("|---|---|---|---|")
    for enrolled_on, verified_on, baseline in ROWS:
        rate = eer[enrolled_on, verified_on]
        cost = f"{rate - eer[FILE, baseline]:+z.1f}" if baseline else ""
        print(f"| {enrolled_on} | {verified_on} | {rate:.1f} % | {cost} |")


if __name__ == "__main__":
    main()
