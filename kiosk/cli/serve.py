"""`serve`: the API and the staff page, with no display and no pad."""

import logging
import sys
from pathlib import Path

import click

from kiosk.cli import options
from kiosk.cli.options import EVERY_CORE, report
from kiosk.errors import RefusedError
from models.verification.decision import Preset, VerifierKind


@click.command()
@options.data
@options.verifier
@options.preset
@options.jobs_option
@options.as_json
def serve(
    data: Path, verifier: VerifierKind | None, preset: Preset | None, jobs: int, as_json: bool
) -> None:
    """Serve the API and the staff page until SIGTERM, on the [till] settings.

    It prints its address once it is ready.
    """
    # Deferred, so that `--help` is quick.
    from joblib import cpu_count

    from kiosk.appliance.preflight import require_lasting_store
    from kiosk.host import is_installed_store
    from kiosk.service.service import Service
    from kiosk.serving import serve_until_stopped

    def announce(url: str) -> None:
        report(as_json, {"address": url, "terminal": service.terminal}, f"Ready at {url}")
        sys.stdout.flush()

    logging.basicConfig(level=logging.INFO, format="%(message)s")
    if installed := is_installed_store(data):
        require_lasting_store(data)
    with Service.open(data, create=not installed, kind=verifier, preset=preset) as service:
        if not service.settings.till.enabled:
            raise RefusedError("the API is turned off: remove `enabled = false` under [till]")
        service.check_calibration()
        serve_until_stopped(service, cpu_count() if jobs == EVERY_CORE else jobs, announce)
