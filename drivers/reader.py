"""Reads a pad on its own thread, and finds it again whenever it comes back."""

import logging
import threading
from collections.abc import Callable
from contextlib import closing
from typing import Self

from drivers.calibration import PadCalibration
from drivers.families import Connection
from drivers.links.link import only_noise
from drivers.pen import Cause, Connected, Disconnected, PadError, PadEvent, PadInfo, PenSample

# With the slowest greeting, this brings a replugged pad back within 2 s.
_RETRY_S = 0.4

_log = logging.getLogger(__name__)


class PadReader:
    """The thread that reads a pad.

    Hands each event to `deliver`, on the reader's thread, which it must not hold up.

    The first event is Connected or Disconnected. A cause that lasts is told once.
    """

    def __init__(
        self,
        connect: Callable[[], Connection],
        deliver: Callable[[PadEvent], None],
        calibration_of: Callable[[PadInfo], PadCalibration | None] = lambda _: None,
    ) -> None:
        self._connect = connect
        self._deliver = deliver
        self._calibration_of = calibration_of
        self._stopping = threading.Event()
        self._clear_wanted = threading.Event()
        self._told: Disconnected | None = None
        self.turns = 0  # keeps rising unless the thread hangs, for a watchdog
        self._thread = threading.Thread(target=self._run, name="pad", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        if self.alive:
            self._thread.join()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def alive(self) -> bool:
        return self._thread.is_alive()

    def clear_screen(self) -> None:
        """Wipes the pad's own screen, if it has one, without waiting for it."""
        self._clear_wanted.set()

    def _run(self) -> None:
        while not self._stopping.is_set():
            self.turns += 1
            try:
                with closing(self._connect()) as connection:
                    self._read(connection)
            except PadError as error:
                self._tell(error.event)
            except Exception as error:
                message = f"the pad's driver failed with {type(error).__name__}"
                fault = Disconnected(Cause.FAULT, message, "Report it, with `sigkiosk pad record`")
                if fault != self._told:
                    _log.exception(message)
                self._tell(fault)
            self._stopping.wait(_RETRY_S)

    def _read(self, connection: Connection) -> None:
        calibration = self._calibration_of(connection.pad)
        self._told = None
        connected = Connected(calibration.pad(connection.pad) if calibration else connection.pad)
        self._deliver(connected)
        while True:
            self.turns += 1
            stopping = self._stopping.is_set()
            if self._clear_wanted.is_set():
                self._clear_wanted.clear()
                connection.clear_screen()
            if stopping:
                return
            events = connection.poll()
            if connection.is_noisy:
                self._tell(only_noise(connection.link.path).event)
                continue
            if self._told:
                self._told = None
                self._deliver(connected)
            for event in events:
                turned = calibration and isinstance(event, PenSample) and calibration.sample(event)
                self._deliver(turned or event)

    def _tell(self, event: Disconnected) -> None:
        still_unplugged = (
            self._told and self._told.cause is Cause.UNPLUGGED and event.cause is Cause.NOT_FOUND
        )
        if event != self._told and not still_unplugged:
            self._told = event
            self._deliver(event)
