"""The whole kiosk: a terminal with its screen, till API, fleet sync and watchdog."""

from functools import partial

from drivers.reader import PadReader
from kiosk.api.server import serving
from kiosk.capture.pads import pad_source
from kiosk.errors import CannotRunError
from kiosk.fleet.background import syncing
from kiosk.flow.terminal import Terminal
from kiosk.process import prepare_process
from kiosk.screens.drawing.fonts import load_fonts
from kiosk.screens.screen import Screen
from kiosk.screens.window import Window
from kiosk.service.service import Service
from kiosk.service.withdrawals import copying_when_possible
from kiosk.watchdog import Watchdog


def run_until_stopped(service: Service, window: Window, pad_name: str | None) -> None:
    """Starts the kiosk's threads, and draws on this one until SIGTERM."""
    make_reader = partial(PadReader, pad_source(pad_name, service.store.folder))
    terminal = Terminal(service, make_reader, load_fonts, invites_check=True)
    screen, watchdog = Screen(terminal, window), Watchdog(terminal)
    prepare_process(terminal.stop)
    # The server stops last, so that a waiting till hears how its request ended.
    with (
        serving(terminal) as server,
        terminal,
        syncing(service.replica, lambda: terminal.is_idle, lambda: terminal.status.pad_model),
        copying_when_possible(service.store),
    ):
        while not terminal.stopping:
            if not terminal.alive:
                raise CannotRunError("the pad's reader or the worker has stopped")
            if server and not server.alive:
                raise CannotRunError("the till API has stopped")
            screen.step()
            watchdog.tick()
        watchdog.stopping()
