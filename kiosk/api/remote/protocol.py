"""What the API and a worker send each other, pickled.

The worker gets a `WorkerStart`, and then each `RemoteCall` followed by its form. To each it replies
with a `WorkerReply`, which has its length in front.
"""

import struct
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from kiosk.errors import KioskError
from kiosk.service.access.tokens import Token
from kiosk.service.service import Service
from kiosk.service.visits.visit import VisitKind
from kiosk.settings import Settings

LENGTH = struct.Struct("!I")


@dataclass(frozen=True)
class WorkerStart:
    """How to open the terminal, and how far to lower the process's priority."""

    open_service: Callable[..., Service]
    settings: Settings
    niceness: int


@dataclass(frozen=True)
class RemoteCall:
    """A call whose form is still unread. `settings` are given if they have changed."""

    kind: VisitKind
    token: Token
    key: str | None
    boundary: bytes
    form_bytes: int = 0
    settings: Settings | None = None


@dataclass(frozen=True)
class WorkerReply:
    """An answer's JSON, or an expected error's class and arguments, or where it failed."""

    answer: bytes = b""
    error: tuple[type[KioskError], tuple[Any, ...]] | None = None
    traceback: str = ""
