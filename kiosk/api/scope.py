"""What a token is for."""

from enum import StrEnum


class Scope(StrEnum):
    TILL = "till"  # makes requests, and reads its own
    STAFF = "staff"  # lets a browser offer an operator's PIN


def staff_link(url: str, token: str) -> str:
    """A browser never sends the part after the #, so the token stays out of every log."""
    return f"{url}/staff/#token={token}"
