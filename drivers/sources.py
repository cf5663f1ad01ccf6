"""From the way a person names a pad to a connection."""

from collections.abc import Callable

from drivers.connection import Connection
from drivers.families import FAMILIES


def source(name: str | None) -> Callable[[], Connection]:
    """How to connect to `KIND:PATH`. Raises ValueError for a name that could never work."""
    kind, _, path = (name or "").partition(":")
    if kind not in FAMILIES or not path:
        raise ValueError(f"a pad is named KIND:PATH, with KIND one of {', '.join(FAMILIES)}")
    return lambda: Connection(FAMILIES[kind], FAMILIES[kind].open(path))
