"""`sigkiosk run`"""

import logging
import os
import signal
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import click

from kiosk.cli import options
from kiosk.cli.pad import pad_option
from kiosk.errors import CannotRunError
from models.verification.decision import Preset, VerifierKind

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")

# Python's own 5 ms would let the worker hold up each of a frame's drawing calls that long.
_SWITCH_INTERVAL_S = 0.0005


def prepare_process(stop: Callable[[], None]) -> None:
    def on_signal(number: int, _: object) -> None:
        # A clean stop waits for the worker, which may be compiling. A second Ctrl-C does not.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        stop()

    sys.setswitchinterval(_SWITCH_INTERVAL_S)
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, on_signal)


@click.command()
@pad_option
@options.data
@options.verifier
@options.preset
def run(name: str | None, data: Path, verifier: VerifierKind | None, preset: Preset | None) -> None:
    """Run the fullscreen kiosk until it gets SIGTERM. No key or gesture leaves it."""
    import pygame

    from kiosk.api.server import serving
    from kiosk.app import Terminal
    from kiosk.appliance.board import require_lasting_store
    from kiosk.appliance.layout import is_installed_store
    from kiosk.appliance.watchdog import Watchdog
    from kiosk.capture.pads import pad_reader
    from kiosk.fleet.background import syncing
    from kiosk.screens.screen import Screen
    from kiosk.screens.window import open_window
    from kiosk.service.service import Service
    from kiosk.settings import load_settings

    logging.basicConfig(level=logging.INFO, format="%(message)s")
    if installed := is_installed_store(data):
        require_lasting_store(data)
    settings = load_settings(data)
    window = open_window(None, settings.screen.rotation)
    with Service.open(
        data, create=not installed, kind=verifier, preset=preset, settings=settings
    ) as service:
        service.check_calibration()
        terminal = Terminal(service, partial(pad_reader, name, data))
        screen, watchdog = Screen(terminal, window), Watchdog(terminal)
        screen.show()
        prepare_process(terminal.stop)
        # The server stops last, so that a waiting till hears how its request ended.
        with serving(terminal) as server, terminal, syncing(service, lambda: terminal.is_idle):
            while not terminal.stopping:
                if not terminal.alive:
                    raise CannotRunError("the pad's reader or the worker has stopped")
                if server and not server.alive:
                    raise CannotRunError("the till API has stopped")
                for event in pygame.event.get():
                    screen.handle(event)
                screen.step()
                watchdog.tick()
            watchdog.stopping()
