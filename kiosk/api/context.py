"""What the routes share: the terminal, who is calling, and the way onto its screen."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated

from fastapi import Depends, Request
from fastapi.security import HTTPBearer
from fastapi.security.utils import get_authorization_scheme_param
from starlette.datastructures import Headers
from starlette.responses import Response

from kiosk.api import problems
from kiosk.api.metrics import Metrics
from kiosk.api.scope import Scope
from kiosk.api.sessions import Sessions
from kiosk.api.settings import TillSettings
from kiosk.api.watch import Watch
from kiosk.app import Terminal
from kiosk.flow.worker import log_failure
from kiosk.service import visit
from kiosk.service.tokens import Token
from kiosk.store.errors import StoreBusyError, StoreError


class Context:
    def __init__(self, terminal: Terminal, settings: TillSettings) -> None:
        self.terminal = terminal
        self.service = terminal.service
        self.settings = settings
        self.watch = Watch(self.service.visits.get)
        self.sessions = Sessions(self.service.operators, settings.staff_timeout_s, time.monotonic)
        self.metrics = Metrics(self.service)
        # A full or read-only disk shows only in a write. The next good one clears this.
        self.store_fault: str | None = None
        self._admitting = threading.Lock()

    @contextmanager
    def listening(self) -> Iterator[None]:
        unsubscribe = self.service.subscribe(self._hear_of_commit)
        try:
            yield
        finally:
            unsubscribe()

    def _hear_of_commit(self) -> None:
        self.store_fault = None
        self.watch.hear_of_change()

    def answer_for(self, error: Exception) -> Response:
        if isinstance(error, StoreError) and not isinstance(error, StoreBusyError):
            if self.store_fault != error.code:
                log_failure(error)
            self.store_fault = error.code
        return problems.answer_for(error)

    def token_in(self, headers: Headers) -> Token:
        scheme, secret = get_authorization_scheme_param(headers.get("authorization"))
        if scheme.lower() != "bearer":
            raise problems.BadTokenError("send `Authorization: Bearer` and a token from `till add`")
        if (token := self.service.tokens.check(secret)) is None:
            raise problems.BadTokenError("the token is wrong, or was revoked")
        return token

    def open(self, request: visit.Request) -> visit.Visit:
        """A retry gets its first answer, whatever has become of the pad or the queue since."""
        request, visits = request.checked(), self.service.visits
        key = request.idempotency_key
        return self.queue(
            lambda: visits.open(request),
            is_retry=lambda: bool(key and visits.with_idempotency_key(request.till, key)),
        )

    def queue(
        self, make: Callable[[], visit.Visit], is_retry: Callable[[], bool] = lambda: False
    ) -> visit.Visit:
        """Makes a visit if the screen can take one."""
        with self._admitting:
            if not is_retry():
                self._require_room()
            return make()

    def _require_room(self) -> None:
        if no_pad := self.terminal.status.no_pad:
            raise problems.NoPadError(f"the terminal has no pad: {no_pad}")
        if self.is_busy():
            raise problems.BusyError("the terminal is serving someone else")

    def is_busy(self) -> bool:
        """A refer counts while its customer is still at the screen, which no record tells."""
        visits, on_screen = self.service.visits, self.terminal.status.visit_id
        # In this order, a visit that moves on between two looks is still counted.
        ahead = {one.id for one in (*visits.waiting(), *visits.active())}
        ahead |= {one.id for one in visits.referred() if one.id == on_screen}
        return len(ahead) > self.settings.queue


class _Bearer(HTTPBearer):
    """Puts the token in the OpenAPI document, and checks its scope. The gate has done the rest."""

    def __init__(self, *scopes: Scope) -> None:
        super().__init__(scheme_name="token", description="From `sigkiosk till add NAME`.")
        self._scopes = scopes

    async def __call__(self, request: Request) -> Token:  # type: ignore[override]
        token: Token = request.state.token
        if token.scope not in self._scopes:
            raise problems.WrongScopeError(f"this needs a {self._scopes[0]} token")
        return token


async def _context(request: Request) -> Context:
    context: Context = request.app.state.context
    return context


any_token = _Bearer(*Scope)
Here = Annotated[Context, Depends(_context)]
TillToken = Annotated[Token, Depends(_Bearer(Scope.TILL))]
StaffToken = Annotated[Token, Depends(_Bearer(Scope.STAFF))]
