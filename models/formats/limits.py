"""Limits that several formats share."""

from models.ink.ink import MAX_POINTS, Flaw, Ink, UnusableInkError

MAX_NESTING = 32
# In millimetres or milliseconds: above any wall clock, and still writable in any format's units.
MAX_DISTANCE_FROM_ZERO = 1e14


def require_at_most(count: float, limit: int, things: str) -> None:
    if count > limit:
        raise UnusableInkError(f"it has more than {limit:,} {things}", Flaw.TOO_LARGE)


def require_point_count(count: float) -> None:
    require_at_most(count, MAX_POINTS, "points")


def near_zero(ink: Ink) -> Ink:
    for name, values in ink.measured.items():
        if (farthest := abs(values).max()) > MAX_DISTANCE_FROM_ZERO:
            raise UnusableInkError(f"{name} reaches {farthest:g}, far too large", Flaw.TOO_LARGE)
    return ink


def require_nesting(depth: int) -> None:
    require_at_most(depth, MAX_NESTING, "levels of nesting")
