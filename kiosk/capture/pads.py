"""The terminal's pad, as its owner named and calibrated it."""

import queue
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import cast

from drivers.calibration import PadCalibration, Rotation
from drivers.connection import Connection
from drivers.pen import Connected, DataLost, Disconnected, PadEvent, PadInfo, PenEvent, PenSample
from drivers.reader import PadReader
from drivers.sources import source
from kiosk.capture.calibrations import load_calibrations
from kiosk.errors import CannotRunError, RefusedError
from kiosk.settings import load_settings


def pad_source(name: str | None, data: Path) -> Callable[[], Connection]:
    """For `KIND:PATH`, or else the settings' pad, or else the best found. Never an emulator."""
    try:
        return source(name or load_settings(data).pad.device)
    except ValueError as error:
        raise RefusedError(str(error)) from error


def pad_calibration(data: Path) -> Callable[[PadInfo], PadCalibration | None]:
    """What was saved for a pad. Failing that, one that lies over the display turns with it."""
    saved = load_calibrations(data)
    glass_turned = cast(Rotation, -load_settings(data).screen.rotation % 360)

    def of(pad: PadInfo) -> PadCalibration | None:
        if pad.identity not in saved and pad.overlays_display and glass_turned:
            return PadCalibration((0, 0, pad.width_mm, pad.height_mm), glass_turned)
        return saved.get(pad.identity)

    return of


def pad_reader(name: str | None, data: Path, deliver: Callable[[PadEvent], None]) -> PadReader:
    """A reader, not yet started, whose samples are calibrated."""
    return PadReader(pad_source(name, data), deliver, pad_calibration(data))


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
    connect: Callable[[], Connection],
    calibration_of: Callable[[PadInfo], PadCalibration | None] = lambda _: None,
) -> Iterator[Listener]:
    events: queue.SimpleQueue[PadEvent] = queue.SimpleQueue()
    with PadReader(connect, events.put, calibration_of) as reader:
        try:
            yield Listener(events)
        finally:
            reader.clear_screen()
