"""Limits that several formats share. Each is checked before the work that it bounds."""

from models.ink.ink import MAX_POINTS, Flaw, UnusableInkError

MAX_NESTING = 32


def require_at_most(count: float, limit: int, things: str) -> None:
    if count > limit:
        raise UnusableInkError(f"it has more than {limit:,} {things}", Flaw.TOO_LARGE)


def require_point_count(count: float) -> None:
    require_at_most(count, MAX_POINTS, "points")


def require_nesting(depth: int) -> None:
    require_at_most(depth, MAX_NESTING, "levels of nesting")
