"""Tells systemd that the kiosk is ready, and goes on telling it only while all of it works."""

import os
import socket
from collections.abc import Callable
from contextlib import suppress

from kiosk.flow.terminal import Terminal, TerminalSnapshot

HAS_PAD, NO_PAD = "Pad: ", "No pad: "
_INTERVAL_S = 2.0


def notify_systemd(message: str) -> None:
    """Does nothing when systemd did not start us. It never holds up the screen."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender, suppress(BlockingIOError):
            abstract = address.startswith("@")
            sender.setblocking(False)
            sender.sendto(message.encode(), "\0" + address[1:] if abstract else address)


class Watchdog:
    """Sends systemd the regular message without which it restarts the kiosk.

    The screen's loop calls `tick`, so a frozen screen sends none. A thread that hangs is still
    alive, so the pad reader and the worker must each have moved since the last message.
    """

    def __init__(self, terminal: Terminal, notify: Callable[[str], None] = notify_systemd) -> None:
        self._terminal = terminal
        self._notify = notify
        self._due_s = 0.0
        self._reader_turns = 0
        self._worker_answered = True

    def tick(self) -> None:
        terminal = self._terminal
        now_s, turns = terminal.clock(), terminal.reader.turns
        all_moved = self._worker_answered and turns != self._reader_turns
        if now_s >= self._due_s and all_moved and terminal.status.ready:
            self._due_s, self._reader_turns, self._worker_answered = (
                now_s + _INTERVAL_S,
                turns,
                False,
            )
            terminal.worker.submit(self._answer)
            self._notify(f"READY=1\nWATCHDOG=1\nSTATUS={_describe(terminal.status)}")

    def stopping(self) -> None:
        self._notify("STOPPING=1")

    def _answer(self) -> None:
        self._worker_answered = True


def _describe(status: TerminalSnapshot) -> str:
    text = f"{HAS_PAD}{status.pad.identity}" if status.pad else f"{NO_PAD}{status.no_pad or ''}"
    # A pad names itself, and a new line would start another message.
    return " ".join(text.split())
