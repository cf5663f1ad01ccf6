"""Seals and unseals for the kiosk and its timers, whose sandboxes keep them from the hardware.

systemd runs this module as root for each connection to its socket, which only the kiosk's user can
open. A connection carries one line of JSON each way.
"""

import json
import os
import socket
import sys

from kiosk import host
from kiosk.store.errors import WrongKeyError
from kiosk.store.keys import key_hardware
from kiosk.store.keys.key_hardware import KeyPlace

_ACTIONS = {"seal": key_hardware.seal, "unseal": key_hardware.unseal}
_MAX_LINE_BYTES = 1_000_000


def seal(place: KeyPlace, plain: bytes) -> bytes:
    """Seals a key with that hardware, and checks that it opens again."""
    sealed = _ask("seal", place, plain)
    if unseal(place, sealed) != plain:
        raise WrongKeyError("it does not give back what it sealed")
    return sealed


def unseal(place: KeyPlace, sealed: bytes) -> bytes:
    return _ask("unseal", place, sealed)


def _ask(action: str, place: KeyPlace, content: bytes) -> bytes:
    try:
        if not host.KEY_SOCKET.exists() or os.geteuid() == 0:
            return _ACTIONS[action](place, content)
        with socket.socket(socket.AF_UNIX) as connection, connection.makefile() as lines:
            connection.connect(str(host.KEY_SOCKET))
            connection.sendall(f"{json.dumps([action, place, content.hex()])}\n".encode())
            line = lines.readline()
    except OSError as error:
        raise WrongKeyError(str(error)) from None
    if not line:
        raise WrongKeyError("the key service failed; `journalctl -t sigkiosk-key` says why")
    if "error" in (answer := json.loads(line)):
        raise WrongKeyError(answer["error"])
    return bytes.fromhex(answer["content"])


def _answer(line: str) -> dict[str, str]:
    action, place, content = json.loads(line)
    try:
        return {"content": _ACTIONS[action](KeyPlace(place), bytes.fromhex(content)).hex()}
    except (WrongKeyError, OSError) as error:
        return {"error": str(error)}


if __name__ == "__main__":
    host.keep_out_of_swap()
    print(json.dumps(_answer(sys.stdin.readline(_MAX_LINE_BYTES))))
