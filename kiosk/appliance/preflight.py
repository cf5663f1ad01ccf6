"""Checks that come before an installed kiosk starts, and before an upgrade stops it."""

import sys
from pathlib import Path

from kiosk.errors import CannotRunError, KioskError
from kiosk.host import is_lost_at_reboot
from kiosk.settings import load_settings
from kiosk.store import files


def require_lasting_store(data: Path) -> None:
    """Refuses a store that is missing or in memory, where an installed kiosk would lose records."""
    if not any((data / name).exists() for name in (files.DATABASE, files.PUBLIC_KEY)):
        raise CannotRunError(
            f"the store is missing from {data}. Mount the data partition, or run"
            " `sudo sigkiosk restore BACKUP`, or `sudo sigkiosk setup` to start empty"
        )
    if is_lost_at_reboot(data):
        raise CannotRunError(
            f"{data} is in memory, where a reboot would lose every record: give it a partition of"
            " its own, outside any overlay (see docs/install.md)"
        )


def check_upgrade(data: Path) -> None:
    """Raises unless this release takes the settings and the calibration.

    The store stays closed, since opening it would migrate it under the running release.
    """
    settings = load_settings(data)
    if calibration := settings.calibration_file(data):
        # Deferred, since the kiosk imports this module before its first screen.
        from models.verification.verifier import Verifier

        Verifier(settings.verification.verifier, settings.verification.preset, calibration)


if __name__ == "__main__":
    try:
        check_upgrade(Path(sys.argv[1]))
    except (KioskError, ValueError) as error:
        sys.exit(f"Error: {error}")
