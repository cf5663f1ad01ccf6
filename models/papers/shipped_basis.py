"""The basis that verification uses, since a new terminal has no population to fit one on.

`python -m models.papers.shipped_basis` fits it again, on synthetic writers alone.
"""

from functools import cache
from pathlib import Path

import numpy as np

from models.formats.atomic import write_atomically
from models.papers.basis import Basis, GeneticSearch, evolved_basis, signer_whitened_basis
from models.papers.seven_features import features_of

PATH = Path(__file__).parents[1] / "weights" / "seven-features.json"
# As in the paper: two signatures on each of three days.
DAYS = (0, 0, 7, 7, 30, 30)
WRITERS = 200
FIRST_SEED = 700_000


@cache
def shipped_basis() -> Basis:
    return Basis.from_json(PATH.read_text(encoding="utf-8"))


def fit_on_synthetic_writers(writers: int = WRITERS) -> Basis:
    from models.synthetic.writer import Writer  # a verdict needs no synthetic writers

    features = np.array(
        [
            features_of(writer.genuine(attempt, day))
            for writer in map(Writer, range(FIRST_SEED, FIRST_SEED + writers))
            for attempt, day in enumerate(DAYS)
        ]
    )
    signers = np.arange(writers).repeat(len(DAYS))
    return evolved_basis(
        signer_whitened_basis(features, signers), features, signers, GeneticSearch()
    )


if __name__ == "__main__":
    write_atomically(PATH, fit_on_synthetic_writers().to_json().encode())
