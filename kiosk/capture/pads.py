"""The terminal's pad, as its owner named and calibrated it."""

import queue
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from drivers.calibration import Calibration
from drivers.connection import Connection
from drivers.events import Connected, DataLost, Disconnected, PadEvent, PenEvent
from drivers.pen import PenSample
from drivers.reader import PadReader
from drivers.sources import source
from kiosk.capture.calibrations import load_calibrations
from kiosk.errors import CannotRunError, RefusedError


def pad_source(name: str | None) -> Callable[[], Connection]:
    """For `KIND:PATH`, or for the first known pad that is plugged in. Never an emulator."""
    try:
        return source(name)
    except ValueError as error:
        raise RefusedError(str(error)) from error


def pad_reader(name: str | None, data: Path, deliver: Callable[[PadEvent], None]) -> PadReader:
    """A reader, not yet started, whose samples are calibrated."""
    return PadReader(pad_source(name), deliver, load_calibrations(data))


class Listener:
    """A pad for a command to wait on. Unlike the kiosk, a command gives up when it is gone."""

    def __init__(self, events: "queue.SimpleQueue[PadEvent]") -> None:
        self._events = events
        first = events.get()
        if not isinstance(first, Connected):
            raise CannotRunError(str(first))
        self.pad = first.pad

    def next(self, timeout_s: float) -> PenEvent | None:
        try:
            event = self._events.get(timeout=timeout_s)
        except queue.Empty:
            return None
        if isinstance(event, Disconnected):
            raise CannotRunError(str(event))
        return event if isinstance(event, PenSample | DataLost) else None


@contextmanager
def listening(
    connect: Callable[[], Connection], calibrations: Mapping[str, Calibration] | None = None
) -> Iterator[Listener]:
    events: queue.SimpleQueue[PadEvent] = queue.SimpleQueue()
    with PadReader(connect, events.put, calibrations) as reader:
        try:
            yield Listener(events)
        finally:
            reader.clear_screen()
