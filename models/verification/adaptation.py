"""Which later signatures a template keeps beside its enrolment references."""

from collections.abc import Sequence
from typing import TypeVar

MAX_LEARNED = 5

Reference = TypeVar("Reference")


def after_learning(learned: Sequence[Reference], new: Reference) -> list[Reference]:
    """The newest few, so that the template follows a drift and a mistake ages out."""
    return [*learned, new][-MAX_LEARNED:]
