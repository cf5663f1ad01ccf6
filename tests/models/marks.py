"""Simple marks and corpora on disk, for tests."""

import numpy as np

from models.formats.files import write_ink
from models.ink.ink import Ink
from models.synthetic.writer import Writer


def drawn(*corners, seed=0, shake_mm=0.05):
    """One stroke through the corners in a second, with a little shake."""
    rng = np.random.default_rng(seed)
    along = np.linspace(0, len(corners) - 1, 100)
    x_mm, y_mm = (
        np.interp(along, range(len(corners)), axis) + rng.normal(0, shake_mm, 100)
        for axis in np.transpose(corners)
    )
    return Ink(x_mm, y_mm, np.ones(100, int), np.arange(100) * 10.0, rng.uniform(0.4, 0.6, 100))


def dot():
    return drawn((5, 5), (5.3, 5.2))


def samples(seed, count=5):
    return [Writer(seed).genuine(attempt) for attempt in range(count)]


def write_corpus(folder, writers, genuine=8, forgeries=3):
    """A folder for each synthetic writer."""
    for seed in range(writers):
        own = folder / f"signer {seed}"
        (own / "forgeries").mkdir(parents=True)
        for number, ink in enumerate(samples(seed, genuine), 1):
            write_ink(ink, own / f"{number}.csv")
        for attempt in range(forgeries):
            write_ink(Writer(seed).forgery(attempt), own / "forgeries" / f"{attempt}.csv")
    return folder
