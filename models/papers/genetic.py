"""A genetic algorithm over strings of bits.

The libraries for this draw from the process-wide random generators, which other threads share,
so their searches cannot be repeated from a seed inside a running kiosk.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from models.arrays import Bools

ELITE = 2
TOURNAMENT = 3
CROSSOVER_RATE = 0.8
MUTATIONS_PER_CHILD = 2


@dataclass(frozen=True)
class Search:
    population: int = 40
    generations: int = 40
    seed: int = 0


def evolve(fitness: Callable[[Bools], float], ancestor: Bools, search: Search) -> Bools:
    """The fittest chromosome found. `ancestor` is among the first, so none worse is returned."""
    random = np.random.default_rng(search.seed)
    bits, births = len(ancestor), search.population - ELITE
    population = np.vstack([ancestor, random.random((search.population - 1, bits)) < 0.5])
    scores = np.array([fitness(chromosome) for chromosome in population])
    for _ in range(search.generations):
        ranking = np.argsort(-scores, kind="stable")
        winners = random.integers(search.population, size=(2, births, TOURNAMENT)).min(axis=-1)
        mothers, fathers = population[ranking[winners]]
        cuts = np.sort(random.integers(bits + 1, size=(2, births, 1)), axis=0)
        crossed = (cuts[0] <= np.arange(bits)) & (np.arange(bits) < cuts[1])
        crossed &= random.random((births, 1)) < CROSSOVER_RATE
        mutated = random.random((births, bits)) < MUTATIONS_PER_CHILD / bits
        children = np.where(crossed, fathers, mothers) ^ mutated
        population = np.vstack([population[ranking[:ELITE]], children])
        scores = np.append(scores[ranking[:ELITE]], [fitness(child) for child in children])
    fittest: Bools = population[np.argmax(scores)]
    return fittest
