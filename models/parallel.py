"""Work spread over the cores, with a progress bar."""

import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from joblib import Parallel, delayed
from tqdm import tqdm

Result = TypeVar("Result")


def as_they_finish(
    work: Callable[..., Result], tasks: Sequence[Sequence[Any]], jobs: int
) -> Iterator[Result]:
    """`work(*task)` for each task, in order. `jobs` of -1 means every core."""
    yield from Parallel(jobs, return_as="generator")(delayed(work)(*task) for task in tasks)


def in_parallel(
    work: Callable[..., Result], tasks: Sequence[Sequence[Any]], jobs: int, label: str
) -> list[Result]:
    return list(tqdm(as_they_finish(work, tasks, jobs), label, len(tasks), file=sys.stderr))
