"""What an installed kiosk requires of its data folder before it opens the store."""

import os
from pathlib import Path

from kiosk.appliance import layout
from kiosk.errors import CannotRunError
from kiosk.store import files
from kiosk.store.mounts import is_lost_at_reboot


def require_lasting_store(data: Path) -> None:
    """For an installed kiosk, to which a new or forgetful store would be a silent loss."""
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


def require_access(data: Path) -> None:
    if layout.is_installed_store(data) and data.exists() and not os.access(data, os.R_OK):
        raise CannotRunError(
            f"only the kiosk's own user can open {data}: run the command with sudo,"
            " or name another folder with --data"
        )
