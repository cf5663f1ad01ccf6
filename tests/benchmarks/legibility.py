"""Checks the gallery in every size, language, text size and contrast. It exits 1 on a fault.

python -m tests.benchmarks.legibility
"""

from itertools import product

from kiosk.demo.gallery import sample_screens
from kiosk.locale.phrases import LANGUAGE_NAMES
from tests.kiosk.screens.legibility import SIZES, gallery_faults

MORE_SIZES = [(480, 800), (640, 480), (1024, 600), (1280, 720), (720, 1280)]


def main():
    drawn = faulty = 0
    for size_px, *look in product(SIZES + MORE_SIZES, LANGUAGE_NAMES, (False, True), (False, True)):
        drawn += len(sample_screens(*look))
        for name, found in gallery_faults(size_px, *look).items():
            faulty += 1
            print(size_px, *look, name, found)
    print(f"{faulty} of {drawn} screens have a fault")
    return bool(faulty)


if __name__ == "__main__":
    raise SystemExit(main())
