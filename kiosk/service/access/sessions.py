"""Operators who have given their PIN in a browser. A restart signs them all out."""

import secrets
import threading
from collections.abc import Callable
from dataclasses import dataclass

from kiosk.service.access.operators import Operators
from kiosk.service.access.staff import Staff
from kiosk.service.access.tokens import Token
from kiosk.service.errors import NotSignedInError


@dataclass(repr=False)
class _OpenSession:
    staff: Staff
    token: str
    pin_hash: str | None
    ends_s: float


class StaffSessions:
    """The open sessions. Each has a secret, and holds only with the token that began it."""

    def __init__(self, operators: Operators, timeout_s: int, clock: Callable[[], float]) -> None:
        self._operators = operators
        self._timeout_s = timeout_s
        self._clock = clock
        self._open: dict[str, _OpenSession] = {}
        self._lock = threading.Lock()

    def begin(self, token: Token, name: str, pin: str) -> tuple[str, Staff]:
        # One at a time, since checking a PIN takes a core and 19 MiB.
        with self._lock:
            staff = self._operators.sign_in(name, pin)
            now_s, secret = self._clock(), secrets.token_urlsafe(32)
            session = _OpenSession(
                staff, token.subject, self._pin_hash(staff), now_s + self._timeout_s
            )
            live = {key: one for key, one in self._open.items() if one.ends_s > now_s}
            self._open = live | {secret: session}
        return secret, staff

    def staff(self, token: Token, secret: str | None, *, renew: bool) -> Staff:
        """The session's operator. It also ends when they are removed or given a new PIN."""
        session, now_s = self._open.get(secret or ""), self._clock()
        if (
            session is None
            or session.token != token.subject
            or session.ends_s <= now_s
            or self._pin_hash(session.staff) != (session.pin_hash or "")
        ):
            raise NotSignedInError("an operator must give their name and PIN")
        if renew:
            session.ends_s = now_s + self._timeout_s
        return session.staff

    def end(self, secret: str) -> None:
        with self._lock:
            self._open.pop(secret, None)

    def _pin_hash(self, staff: Staff) -> str | None:
        hashes = {operator.subject: operator.pin_hash for operator in self._operators.all()}
        return hashes.get(staff.operator or "")
