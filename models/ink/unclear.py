"""Ink from a picture that may not be the signature, or not the signature alone."""

from dataclasses import fields
from typing import Self

from models.ink.ink import Ink, UnusableInkError


class UnclearScanError(UnusableInkError):
    """A signature was probably found, but its place is unsure or other marks cling to it."""


class UnclearInk(Ink):
    """What was found in such a scan. It can be shown to staff, but not compared or enrolled."""

    @classmethod
    def of(cls, ink: Ink) -> Self:
        return cls(*(getattr(ink, field.name) for field in fields(ink)))
