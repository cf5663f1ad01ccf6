"""Presses every button by pen, on pads that differ from their tables. It exits 1 on a miss.

python -m tests.benchmarks.pad_reach
"""

from functools import partial
from itertools import product

from drivers.emulators.topaz import PROFILES, TopazDevice
from tests.drivers.support import DEVICES
from tests.kiosk.screens.pad_reach import REACHES, WAYS_ROUND, Hand, buttons, missed

SIZES = [(800, 480), (320, 480)]
TOPAZ = {model: partial(TopazDevice, one.kind, model) for model, one in PROFILES.items()}


def main():
    taps = misses = unchecked = 0
    for (name, device), reach, size_px in product(
        (DEVICES | TOPAZ).items(), REACHES.values(), SIZES
    ):
        for way_round in WAYS_ROUND if name in DEVICES else ["upright"]:
            hand = Hand(device(), reach, way_round, is_display="touch" in name)
            if found := missed(hand, hand.check().trial, size_px):
                print(name, reach, way_round, size_px, found)
            taps, misses = taps + len(buttons(size_px)), misses + len(found)
            if way_round == "upright":
                unchecked += len(missed(hand, None, size_px))
    upright = len(DEVICES | TOPAZ) * len(REACHES) * sum(len(buttons(size)) for size in SIZES)
    print(f"Checked: {misses} of {taps} taps missed. Unchecked, upright: {unchecked} of {upright}.")
    return bool(misses)


if __name__ == "__main__":
    raise SystemExit(main())
