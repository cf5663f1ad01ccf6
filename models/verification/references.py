"""How many references a signer has, and which later ones are kept. Importing this loads nothing."""

from collections.abc import Sequence
from typing import TypeVar

SAMPLES_ASKED = 5
SAMPLES_NEEDED = 3
MAX_LEARNED = 5

Reference = TypeVar("Reference")


def after_learning(learned: Sequence[Reference], new: Reference) -> list[Reference]:
    """The learned references with a new one: the newest few, so that a mistake ages out."""
    return [*learned, new][-MAX_LEARNED:]
