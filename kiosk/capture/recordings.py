"""Ink from a pad's recording."""

from pathlib import Path

from drivers.recordings.files import load_recording
from kiosk.capture.capture import ink_from
from models.ink.ink import Ink, UnusableInkError


def read_recording(path: Path) -> Ink:
    """As the kiosk would have captured it, at 100 Hz. Every error names the file."""
    try:
        pad, events = load_recording(path).decode()
    except ValueError as error:
        raise UnusableInkError(str(error)) from error
    try:
        return ink_from(events, pad)
    except UnusableInkError as error:
        raise UnusableInkError(f"{path}: {error}", error.flaw) from error
