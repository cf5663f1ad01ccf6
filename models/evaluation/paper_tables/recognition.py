"""The second paper's experiment: how often the nearest of five references is the right writer's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from models.arrays import Floats
from models.evaluation.corpus import CorpusWriter
from models.papers.basis import Basis, evolved_basis, signer_whitened_basis, whitened_basis
from models.papers.genetic import Search
from models.papers.identification import rank_signers, refit_basis, stacked
from models.papers.seven_features import features_of
from models.papers.shipped_basis import shipped_basis

REFERENCES = 5
SEARCH_SEEDS = 5


@dataclass(frozen=True)
class Recognition:
    """Percent recognised from the first five signatures, and from five spread over all days."""

    basis: str
    first_five: float
    spread_five: float


def recognition_rates(writers: Sequence[CorpusWriter]) -> list[Recognition]:
    features = [np.array([features_of(ink) for ink in writer.genuine]) for writer in writers]
    first = _rates(features, [list(range(REFERENCES))] * len(features))
    spread = _rates(
        features,
        [np.linspace(0, len(rows) - 1, REFERENCES, dtype=int).tolist() for rows in features],
    )
    return [Recognition(name, first[name], spread[name]) for name in first]


def _rates(features: Sequence[Floats], chosen: Sequence[list[int]]) -> Mapping[str, float]:
    references = [rows[positions] for rows, positions in zip(features, chosen, strict=True)]
    probes = [
        (writer, probe)
        for writer, rows in enumerate(features)
        for probe in np.delete(rows, chosen[writer], axis=0)
    ]
    training, signers = stacked(references)

    def searched(basis: Basis) -> list[Basis]:
        searches = [Search(seed=seed) for seed in range(SEARCH_SEEDS)]
        return [evolved_basis(basis, training, signers, search) for search in searches]

    def percent(bases: Sequence[Basis]) -> float:
        hits = [rank_signers(p, references, b)[0][0] == who for b in bases for who, p in probes]
        return 100 * float(np.mean(hits))

    faithful, tuned = whitened_basis(training), signer_whitened_basis(training, signers)
    return {
        "faithful, without the GA": percent([faithful]),
        "faithful, with the GA": percent(searched(faithful)),
        "tuned, without the GA": percent([tuned]),
        "tuned, with the GA": percent(searched(tuned)),
        "as identify refits it": percent([refit_basis(references)]),
        "shipped, with no refit": percent([shipped_basis()]),
    }
