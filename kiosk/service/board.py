"""Ties a data folder to one board, so that a copied card cannot sign as the terminal it copies."""

import os
from pathlib import Path

from kiosk.errors import CannotRunError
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
