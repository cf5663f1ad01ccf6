"""Left-to-right hidden Markov models of a signer's chains, trained and scored by hmmlearn."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from hmmlearn.base import BaseHMM

from models.arrays import Arrays, Floats
from models.papers.chain import Feature

# Keeps a state that no point visits where it is, where 0 / 0 would make it NaN.
_PRIOR_POINTS = 1e-6
_LOG_LARGEST_FLOAT = math.log(np.finfo(float).max)


@dataclass(frozen=True)
class Design:
    """The defaults are the paper's best model. A `length` of None leaves chains as they come.

    Each state has one diagonal Gaussian. A point comes from its own state's, or with probability
    `borrowed` from any state's; `stray_density` is added for ink that no Gaussian explains.
    """

    states: int = 7
    length: int | None = 1500
    features: tuple[Feature, ...] = (Feature.X, Feature.Y)
    min_deviation: float = 0.03
    borrowed: float = 0.0
    stray_density: float = 0.0
    training_rounds: int = 5
    re_estimation_rounds: int = 2

    @property
    def scaling_is_exact(self) -> bool:
        """Whether no state can fall so far behind another that a float cannot hold the ratio.

        hmmlearn's scaled recursions are several times quicker than its logarithmic ones, but
        in a left-to-right model they silently lose a state that underflows, or give NaN.
        """
        if self.length is None or not (self.borrowed and self.stray_density):
            return False
        per_point = math.log1p(self.states * (1 - self.borrowed) / self.borrowed)
        per_move = math.log(max(self.length / self.states, 2)) + 1
        return self.length * per_point + self.states * per_move < _LOG_LARGEST_FLOAT


def train(design: Design, initial: Sequence[Floats], later: Sequence[Floats] = ()) -> Arrays:
    """Train on the `initial` chains, then re-estimate with the `later` ones added to them."""
    mean_length = float(np.mean([len(chain) for chain in initial]))
    move_on = np.array(min(design.states / mean_length, 0.5))
    hmm = _LeftToRight(design, {**_equal_segments(design, initial), "move_on": move_on})
    hmm.improve(initial, design.training_rounds)
    if later:
        hmm.improve([*initial, *later], design.re_estimation_rounds)
    own_scores = np.array([hmm.score(chain) / len(chain) for chain in (*initial, *later)])
    return {"means": hmm.means, "variances": hmm.variances, "move_on": move_on, "own": own_scores}


def score(design: Design, model: Arrays, chain: Floats) -> float:
    """Log-likelihood per point, less the mean of the signer's own training chains."""
    return float(_LeftToRight(design, model).score(chain) / len(chain) - model["own"].mean())


def _equal_segments(design: Design, chains: Sequence[Floats]) -> Arrays:
    """hmmlearn's own start, k-means, knows no order and can starve a left-to-right state."""
    segments = [
        np.concatenate(
            [
                # Rounding outward leaves no segment empty, however short the chain.
                chain[len(chain) * i // design.states : -(-len(chain) * (i + 1) // design.states)]
                for chain in chains
            ]
        )
        for i in range(design.states)
    ]
    variances = np.array([segment.var(axis=0) for segment in segments])
    return {
        "means": np.array([segment.mean(axis=0) for segment in segments]),
        "variances": np.maximum(variances, design.min_deviation**2),
    }


class _LeftToRight(BaseHMM):  # type: ignore[misc]
    """Starts in the first state, then stays or moves to the next. Only emissions are trained.

    The underscored methods are those that hmmlearn documents for custom emissions.
    """

    def __init__(self, design: Design, model: Arrays) -> None:
        implementation = "scaling" if design.scaling_is_exact else "log"
        super().__init__(design.states, params="", init_params="", implementation=implementation)
        self.design = design
        self.means: Floats = model["means"]
        self.variances: Floats = model["variances"]
        move_on, identity = float(model["move_on"]), np.eye(design.states)
        self.startprob_ = identity[0]
        self.transmat_ = (1 - move_on) * identity + move_on * np.eye(design.states, k=1)
        self.transmat_[-1, -1] = 1

    def improve(self, chains: Sequence[Floats], rounds: int) -> None:
        """Baum-Welch, from the model as it stands."""
        self.monitor_.n_iter = self.n_iter = rounds
        self.fit(np.concatenate(chains), [len(chain) for chain in chains])

    def _init(self, points: Floats, lengths: Sequence[int]) -> None:
        """The model is whole from the start."""

    def _check(self) -> None:
        """Its probabilities sum to one by construction, and checking costs as much as scoring."""

    def _log_gaussians(self, points: Floats) -> Floats:
        precision = 1 / self.variances
        constant = (self.means**2 * precision + np.log(2 * math.pi * self.variances)).sum(axis=1)
        linear: Floats = points @ (self.means * precision).T - constant / 2
        return linear - points**2 @ (precision.T / 2)

    def _mix(self, gaussians: Floats) -> Floats:
        borrowed = self.design.borrowed
        shared: Floats = borrowed * gaussians.mean(axis=1, keepdims=True)
        return (1 - borrowed) * gaussians + (shared + self.design.stray_density)

    def _gaussians(self, points: Floats) -> Floats:
        # Densities far below this change nothing, and are slow to compute.
        return np.exp(np.maximum(self._log_gaussians(points), -200))

    def _compute_likelihood(self, points: Floats) -> Floats:
        return self._mix(self._gaussians(points))

    def _compute_log_likelihood(self, points: Floats) -> Floats:
        if self.design.borrowed or self.design.stray_density:
            return np.log(self._compute_likelihood(points))
        return self._log_gaussians(points)

    def _initialize_sufficient_statistics(self) -> dict[str, Any]:
        return {
            "points": np.full((self.design.states, 1), _PRIOR_POINTS),
            "sums": _PRIOR_POINTS * self.means,
            "squares": _PRIOR_POINTS * (self.means**2 + self.variances),
        }

    def _accumulate_sufficient_statistics(
        self, stats: dict[str, Any], points: Floats, _: Floats, posteriors: Floats, *__: Floats
    ) -> None:
        shares = posteriors
        if self.design.borrowed or self.design.stray_density:
            # A Gaussian learns from its own state's points and from those that it lent itself to.
            gaussians, borrowed = self._gaussians(points), self.design.borrowed
            weights = posteriors / self._mix(gaussians)
            lent = borrowed * weights.mean(axis=1, keepdims=True)
            shares = gaussians * ((1 - borrowed) * weights + lent)
        stats["points"] += shares.sum(axis=0)[:, None]
        stats["sums"] += shares.T @ points
        stats["squares"] += shares.T @ points**2

    def _do_mstep(self, stats: dict[str, Any]) -> None:
        self.means = stats["sums"] / stats["points"]
        variances = stats["squares"] / stats["points"] - self.means**2
        self.variances = np.maximum(variances, self.design.min_deviation**2)
