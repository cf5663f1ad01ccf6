"""Who signed: the second paper's nearest neighbour, in a basis refitted on the enrolled signers."""

from collections.abc import Sequence

import numpy as np

from models.arrays import Floats, Ints
from models.papers.basis import Basis, GeneticSearch, evolved_basis, signer_whitened_basis
from models.papers.shipped_basis import shipped_basis

# Fewer signers than this say less about a population than the shipped basis does.
MIN_SIGNERS_TO_REFIT = 15
# The search's cost grows with the square of the signatures, so it sees a seeded sample.
MAX_SIGNERS_TO_REFIT = 50
REFIT_SEARCH = GeneticSearch(population=20, generations=15)


def refit_basis(references: Sequence[Floats]) -> Basis:
    """`references` has, for each signer, one row of `features_of` for each reference."""
    # A lone reference has no spread, and no neighbour to be recognised by.
    usable = [rows for rows in references if len(rows) > 1]
    if len(usable) < MIN_SIGNERS_TO_REFIT:
        return shipped_basis()
    drawn = np.random.default_rng(REFIT_SEARCH.seed).permutation(len(usable))
    features, signers = stacked([usable[i] for i in drawn[:MAX_SIGNERS_TO_REFIT]])
    return evolved_basis(signer_whitened_basis(features, signers), features, signers, REFIT_SEARCH)


def rank_signers(
    probe: Floats, references: Sequence[Floats], basis: Basis | None = None
) -> list[tuple[int, float]]:
    """Each signer's position in `references` and distance from the probe, nearest first."""
    if len(references) == 0:
        return []
    basis = basis or refit_basis(references)
    features, signers = stacked(references)
    distances = np.linalg.norm(basis.project(features) - basis.project(probe), axis=1)
    nearest = np.full(len(references), np.inf)
    np.minimum.at(nearest, signers, distances)
    return [(int(i), float(nearest[i])) for i in np.argsort(nearest, kind="stable")]


def stacked(references: Sequence[Floats]) -> tuple[Floats, Ints]:
    """All the rows in one array, and whose each is."""
    signers = np.arange(len(references)).repeat([len(rows) for rows in references])
    return np.concatenate(references, dtype=float), signers
