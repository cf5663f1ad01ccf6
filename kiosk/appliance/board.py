"""Ties a data folder to one board, so that a copied card cannot sign as the terminal it copies."""

import os
from pathlib import Path

from kiosk.appliance import layout
from kiosk.appliance.mounts import is_lost_at_reboot
from kiosk.errors import CannotRunError
from kiosk.store import files
from models.formats.atomic import write_atomically

BOARD_FILE = "board"
_PI_SERIAL = "/sys/firmware/devicetree/base/serial-number"


class OtherBoardError(CannotRunError):
    code = "other-board"


def board_serial() -> str | None:
    """None on a machine that has no serial number to read."""
    path = Path(os.environ.get("SIGKIOSK_BOARD_ID_FILE") or _PI_SERIAL)
    return (path.read_text().strip("\0 \n") or None) if path.exists() else None


def tie_to_this_board(data: Path) -> None:
    if serial := board_serial():
        write_atomically(data / BOARD_FILE, f"{serial}\n".encode(), private=True)


def require_own_board(data: Path) -> None:
    path, here = data / BOARD_FILE, board_serial()
    if here and path.exists() and (there := path.read_text().strip()) != here:
        raise OtherBoardError(
            f"this card was set up on board {there}, and this is board {here}. If it was moved"
            " or copied on purpose, run `sudo sigkiosk setup --moved`"
        )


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
