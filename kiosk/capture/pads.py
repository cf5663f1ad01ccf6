"""The terminal's pad, as its owner named and calibrated it, for the kiosk and for commands."""

import math
import queue
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Literal, cast

import msgspec
import webencodings

from drivers.calibration import PadCalibration, Rotation
from drivers.families import Connection
from drivers.pen import Connected, DataLost, Disconnected, PadEvent, PadInfo, PenEvent, PenSample
from drivers.protocols.topaz import CORNER_MOVED_MM
from drivers.reader import PadReader
from drivers.sources import source
from kiosk.errors import CannotRunError, RefusedError
from kiosk.settings import load_settings
from models.formats.atomic import write_atomically

FILE_NAME = "pad-calibration.json"

DEFAULT_REST_S = 2.5


class _CalibrationsFile(msgspec.Struct, kw_only=True):
    """The calibrations file, as it is stored."""

    version: Literal[1, 2] = 1
    pads: dict[str, PadCalibration]


def load_calibrations(data: Path) -> dict[str, PadCalibration]:
    """The saved calibration of each pad, by `PadInfo.identity`."""
    path = data / FILE_NAME
    try:
        saved = msgspec.json.decode(
            webencodings.decode(path.read_bytes(), "utf-8")[0], type=_CalibrationsFile
        )
    except FileNotFoundError:
        return {}
    except ValueError as error:
        why = "not UTF-8" if isinstance(error, UnicodeError) else error
        remedy = "Delete it and run `sigkiosk pad calibrate`"
        raise CannotRunError(f"{path} is damaged ({why}). {remedy}.") from error
    if saved.version == 1:
        for identity in saved.pads.keys() & CORNER_MOVED_MM.keys():
            x_mm, y_mm = CORNER_MOVED_MM[identity]
            left, top, right, bottom = saved.pads[identity].area_mm
            area_mm = left - x_mm, top - y_mm, right - x_mm, bottom - y_mm
            saved.pads[identity] = replace(saved.pads[identity], area_mm=area_mm)
    return saved.pads


def save_calibrations(data: Path, pads: Mapping[str, PadCalibration]) -> None:
    content = msgspec.json.format(
        msgspec.json.encode(_CalibrationsFile(version=2, pads=dict(pads)))
    )
    write_atomically(data / FILE_NAME, content + b"\n")


def pad_source(name: str | None, data: Path) -> Callable[[], Connection]:
    """Connects to `KIND:PATH`, or else the settings' pad, or the best found. Never an emulator."""
    try:
        return source(name or load_settings(data).pad.device)
    except ValueError as error:
        raise RefusedError(str(error)) from error


def pad_calibration(data: Path) -> Callable[[PadInfo], PadCalibration | None]:
    """What was saved for a pad. Failing that, one that lies over the display turns with it."""
    saved = load_calibrations(data)
    rotation = cast(Rotation, -load_settings(data).screen.rotation % 360)

    def of(pad: PadInfo) -> PadCalibration | None:
        if pad.identity not in saved and pad.overlays_display and rotation:
            return PadCalibration((0, 0, pad.width_mm, pad.height_mm), rotation)
        return saved.get(pad.identity)

    return of


def pad_reader(name: str | None, data: Path, deliver: Callable[[PadEvent], None]) -> PadReader:
    """A reader, not yet started, whose samples are calibrated."""
    return PadReader(pad_source(name, data), deliver, pad_calibration(data))


class PadListener:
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
) -> Iterator[PadListener]:
    events: queue.SimpleQueue[PadEvent] = queue.SimpleQueue()
    with PadReader(connect, events.put, calibration_of) as reader:
        try:
            yield PadListener(events)
        finally:
            reader.clear_screen()


def until_rested(
    listener: PadListener, rest_s: float, most_s: float = math.inf
) -> Iterator[PenEvent]:
    """Events until the pen has touched, and then kept off the pad for `rest_s`.

    This ends a signature where there is no button to press.
    """
    lifted_s: float | None = None
    touching = False
    deadline_s = time.monotonic() + most_s
    while time.monotonic() < deadline_s:
        event = listener.next(timeout_s=0.1)
        if event:
            yield event
        if isinstance(event, PenSample):
            if touching or event.touching:
                lifted_s = None if event.touching else time.monotonic()
            touching = event.touching
        if lifted_s is not None and time.monotonic() - lifted_s >= rest_s:
            return
