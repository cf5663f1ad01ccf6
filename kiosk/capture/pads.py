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
from kiosk.capture.pad_report import PadReport
from kiosk.errors import CannotRunError, RefusedError
from kiosk.settings import load_settings
from models.formats.atomic import write_atomically

FILE_NAME = "pad-calibration.json"

DEFAULT_REST_S = 2.5


class _CalibrationsFile(msgspec.Struct, kw_only=True):
    """The calibrations file, as it is stored."""

    version: Literal[1, 2] = 1
    pads: dict[str, PadCalibration]
    checks: dict[str, PadReport] = {}


def _upgraded(file: _CalibrationsFile) -> _CalibrationsFile:
    """Version 1 counted a Topaz pad's area from another corner."""
    if file.version == 1:
        for identity in file.pads.keys() & CORNER_MOVED_MM.keys():
            x_mm, y_mm = CORNER_MOVED_MM[identity]
            left, top, right, bottom = file.pads[identity].area_mm
            area_mm = left - x_mm, top - y_mm, right - x_mm, bottom - y_mm
            file.pads[identity] = replace(file.pads[identity], area_mm=area_mm)
    return msgspec.structs.replace(file, version=2)


class SavedPads:
    """Each pad's calibration and last check, by `PadInfo.identity`. Any thread may read it."""

    def __init__(self, data: Path, screen_rotation: int = 0) -> None:
        self._path = data / FILE_NAME
        self._rotation = cast(Rotation, -screen_rotation % 360)
        self._file = self._read()

    @property
    def reports(self) -> Mapping[str, PadReport]:
        return self._file.checks

    @property
    def calibrations(self) -> Mapping[str, PadCalibration]:
        return self._file.pads

    def has(self, pad: PadInfo) -> bool:
        return pad.identity in self._file.pads

    def calibration(self, pad: PadInfo) -> PadCalibration | None:
        """What was saved for a pad. Failing that, one that lies over the display turns with it."""
        if not self.has(pad) and pad.overlays_display and self._rotation:
            return PadCalibration((0, 0, pad.width_mm, pad.height_mm), self._rotation)
        return self._file.pads.get(pad.identity)

    def keep(self, report: PadReport) -> None:
        self.put(report.pad, report.found.calibration, report)

    def put(
        self, pad: PadInfo, calibration: PadCalibration | None, report: PadReport | None = None
    ) -> None:
        """Replaces one pad's entries. Another process may have changed the others meanwhile."""
        file = self._read()
        file.pads.pop(pad.identity, None)
        file.checks.pop(pad.identity, None)
        if calibration:
            file.pads[pad.identity] = calibration
        if report:
            file.checks[pad.identity] = report
        write_atomically(self._path, msgspec.json.format(msgspec.json.encode(file)) + b"\n")
        self._file = file

    def _read(self) -> _CalibrationsFile:
        try:
            text = webencodings.decode(self._path.read_bytes(), "utf-8")[0]
            return _upgraded(msgspec.json.decode(text, type=_CalibrationsFile))
        except FileNotFoundError:
            return _CalibrationsFile(version=2, pads={})
        except ValueError as error:
            why = "not UTF-8" if isinstance(error, UnicodeError) else error
            remedy = "Delete it and run `sigkiosk pad calibrate`"
            raise CannotRunError(f"{self._path} is damaged ({why}). {remedy}.") from error


def pad_source(name: str | None, data: Path) -> Callable[[], Connection]:
    """Connects to `KIND:PATH`, or else the settings' pad, or the best found. Never an emulator."""
    try:
        return source(name or load_settings(data).pad.device)
    except ValueError as error:
        raise RefusedError(str(error)) from error


def pad_calibration(data: Path) -> Callable[[PadInfo], PadCalibration | None]:
    return SavedPads(data, load_settings(data).screen.rotation).calibration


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
