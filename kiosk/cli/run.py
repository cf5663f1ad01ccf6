"""`run`: the fullscreen kiosk."""

import logging
from pathlib import Path

import click

from kiosk.cli import options
from kiosk.cli.options import report
from kiosk.process import freeze_gc_after
from models.verification.decision import Preset, VerifierKind


@click.command()
@options.pad
@options.data
@options.verifier
@options.preset
@options.as_json
def run(
    name: str | None,
    data: Path,
    verifier: VerifierKind | None,
    preset: Preset | None,
    as_json: bool,
) -> None:
    """Run the fullscreen kiosk until it gets SIGTERM. No key or gesture leaves it."""
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    with freeze_gc_after():
        # Deferred, so that they load with the collector off. These draw the first screen.
        from kiosk.appliance.preflight import require_lasting_store
        from kiosk.flow.view import STARTING
        from kiosk.host import is_installed_store
        from kiosk.screens.drawing.page import PageState
        from kiosk.screens.drawing.painter import Painter
        from kiosk.screens.window import open_window
        from kiosk.settings import load_settings

        if installed := is_installed_store(data):
            require_lasting_store(data)
        settings = load_settings(data)
        window = open_window(None, settings.screen.rotation)
        Painter(window.surface, settings.name, settings.screen).draw(STARTING, PageState())
        window.show(window.surface.get_rect())

        # These take as long again to load, so the first screen goes before them.
        from kiosk.fullscreen import run_until_stopped
        from kiosk.service.service import Service

    with Service.open(
        data, create=not installed, kind=verifier, preset=preset, settings=settings
    ) as service:
        service.check_calibration()
        run_until_stopped(service, window, name)
        report(as_json, {"terminal": service.terminal}, "Stopped.")
