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


def zigzag(seed, teeth=8):
    rng = np.random.default_rng(seed)
    corners = [(8 * at, 15 * (at % 2)) for at in range(teeth)]
    return drawn(*corners + rng.normal(0, 0.7, (teeth, 2)), seed=seed)


def initials(seed):
    """M and G, joined."""
    corners = [(0, 20), (2, 0), (8, 14), (14, 0), (16, 20), (34, 2), (25, 0), (20, 10), (26, 20)]
    corners += [(34, 17), (34, 11), (28, 11)]
    return drawn(*corners + np.random.default_rng(seed).normal(0, 0.5, (12, 2)), seed=seed)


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
