"""Damages picture files at random, and their pixels too, and reads them.

    python -m tests.benchmarks.fuzz_pictures SECONDS

The decoders are compiled code, which gives Atheris no coverage to follow. A finding is any warning,
any exception but a refusal, or a file that takes long.
"""

import base64
import io
import sys
import time
import warnings
from collections import Counter
from contextlib import suppress

import numpy as np
from PIL import Image

from models.ink.ink import UnusableInkError
from models.scans.opening import is_picture
from models.scans.preview import preview_png
from models.scans.reading import search_scan
from models.scans.region import Region
from tests.models.scans.paper import CASES, saved

SLOW_S = 5
STAMP, CHEQUE = (Image.open(CASES / name) for name in ("stamp-alex.jpg", "alex-genuine.tif"))
SMALL = STAMP.reduce(4)
FILES = [
    *(saved(SMALL, kind) for kind in ("PNG", "JPEG", "GIF", "WEBP", "AVIF", "JPEG2000", "BMP")),
    saved(SMALL, "TIFF", save_all=True, append_images=[SMALL], compression="tiff_lzw"),
    saved(SMALL, "PDF"),
    b"data:image/png;base64," + base64.b64encode(saved(SMALL)),
    (CASES / "alex.heic").read_bytes(),
]


def damaged_bytes(rng):
    data = np.frombuffer(FILES[rng.integers(len(FILES))], np.uint8).copy()
    reach = rng.choice([40, 400, len(data)])
    data[rng.integers(reach, size=3)] = rng.integers(256, size=3)
    return data[: rng.integers(len(data)) if rng.random() < 0.15 else None].tobytes()


def damaged_pixels(rng):
    image = (STAMP, CHEQUE.convert("L"))[rng.integers(2)]
    left, right = np.sort(rng.choice(image.width, 2, replace=False))
    top, foot = np.sort(rng.choice(image.height, 2, replace=False))
    image = image.crop((left, top, right, foot)).rotate(rng.choice([0, 3, 90]), fillcolor="white")
    pixels = np.array(image.resize((2 ** rng.uniform(0, 10, 2)).astype(int).tolist()))
    pixels = np.array(image) if rng.random() < 0.6 else pixels
    pixels[rng.random(pixels.shape) < rng.choice([0, 0, 0.01, 0.3])] = 0
    return saved(Image.fromarray(pixels), "BMP")


def main(seconds):
    warnings.simplefilter("error")
    counts, seed, end = Counter(), 0, time.monotonic() + seconds
    while time.monotonic() < end:
        rng = np.random.default_rng(seed := seed + 1)
        data, start = (damaged_bytes, damaged_pixels)[seed % 2](rng), time.process_time()
        region = Region(*rng.uniform(0, 50, 2), *rng.uniform(50, 100, 2)) if seed % 3 == 0 else None
        try:
            is_picture(data)
            with suppress(UnusableInkError):
                search = search_scan(data, region)
                Image.open(io.BytesIO(preview_png(search)))
                counts["opened"] += 1
            assert time.process_time() - start < SLOW_S, "slow"
        except Exception as error:
            counts["findings"] += 1
            print(f"seed {seed}: {error!r}")
    print(f"{seed} files:", dict(counts))
    return bool(counts["findings"])


if __name__ == "__main__":
    sys.exit(main(float(sys.argv[1])))
