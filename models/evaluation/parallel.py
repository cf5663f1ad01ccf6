"""Work spread over the cores, with a progress bar."""

import sys
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from joblib import Parallel, delayed
from tqdm import tqdm

Result = TypeVar("Result")


def in_parallel(
    work: Callable[..., Result], tasks: Sequence[Sequence[Any]], jobs: int, label: str
) -> list[Result]:
    """`work(*task)` for each task, in order. `jobs` of -1 means every core."""
    results = Parallel(jobs, return_as="generator")(delayed(work)(*task) for task in tasks)
    return list(tqdm(results, desc=label, total=len(tasks), file=sys.stderr))
