"""Error rates from scores, where higher means more likely genuine."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from models.arrays import Floats, Ints

_RESAMPLES = 400


@dataclass(frozen=True)
class Estimate:
    """A rate in percent, with its 95 % bootstrap interval over writers."""

    percent: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.percent:.2f} ({self.low:.2f} to {self.high:.2f})"


def error_curve(genuine_scores: ArrayLike, impostor_scores: ArrayLike) -> tuple[Floats, Floats]:
    """False-accept and false-reject rates at every threshold, from lenient to strict."""
    genuine, impostor = np.sort(genuine_scores), np.sort(impostor_scores)
    thresholds = np.unique(np.concatenate([genuine, impostor]))
    false_accepts = 1 - np.searchsorted(impostor, thresholds) / len(impostor)
    false_rejects = np.searchsorted(genuine, thresholds) / len(genuine)
    return np.append(false_accepts, 0), np.append(false_rejects, 1)


def equal_error_rate(genuine_scores: ArrayLike, impostor_scores: ArrayLike) -> float:
    """The fraction at which the two error rates cross."""
    false_accepts, false_rejects = error_curve(genuine_scores, impostor_scores)
    return float(np.interp(0, false_rejects - false_accepts, false_rejects))


def resamples(writers: ArrayLike) -> Iterator[Ints]:
    """The trials' positions, again and again, with the writers drawn with replacement."""
    _, writer_of = np.unique(writers, return_inverse=True)
    trials_of = [np.flatnonzero(writer_of == writer) for writer in range(writer_of.max() + 1)]
    draws = np.random.default_rng(0).integers(len(trials_of), size=(_RESAMPLES, len(trials_of)))
    return (np.concatenate([trials_of[writer] for writer in draw]) for draw in draws)


def over_writers(writers: Sequence[str], rate: Callable[[Ints], float]) -> Estimate:
    """`writers` names each trial's writer, and `rate` takes the positions of the trials to count.

    A resample for which the rate is NaN (no forged writer in it, say) is left out.
    """
    low, high = np.nanpercentile([rate(draw) for draw in resamples(writers)], [2.5, 97.5])
    return Estimate(100 * rate(np.arange(len(writers))), 100 * float(low), 100 * float(high))


def share(writers: Sequence[str], happened: Sequence[bool]) -> Estimate | None:
    if not happened:
        return None
    flags = np.array(happened)
    return over_writers(writers, lambda rows: float(flags[rows].mean()))
