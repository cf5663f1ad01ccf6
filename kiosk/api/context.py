"""What the routes share: the terminal, and who is calling."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from fastapi import Depends, Request
from fastapi.security import HTTPBearer
from starlette.datastructures import Headers
from starlette.responses import Response

from kiosk.api import problems
from kiosk.api.headless import Headless
from kiosk.api.long_polls import LongPolls
from kiosk.api.monitoring import Metrics, TerminalStatus, status_of
from kiosk.api.remote.pool import RemotePool
from kiosk.flow.terminal import Terminal
from kiosk.flow.worker import log_failure
from kiosk.service.access.operators import StaffSessions
from kiosk.service.access.tokens import Token, TokenScope
from kiosk.service.visits.lifecycle import ScreenState
from kiosk.settings import TillSettings
from kiosk.store.errors import StoreError

# Each holds a whole file in memory, and starts a process. The others wait.
_UPLOADS_AT_ONCE = 2


class ApiContext:
    """One running API's terminal, settings, long polls, staff sessions and metrics."""

    def __init__(self, terminal: Terminal | Headless, settings: TillSettings) -> None:
        self.terminal = terminal
        self.service = terminal.service
        self.settings = settings
        self.long_polls = LongPolls(self.service.visits.progress)
        self.uploads = asyncio.Semaphore(_UPLOADS_AT_ONCE)
        self.remote = RemotePool(terminal)
        self.reports = asyncio.Semaphore(1)  # Each takes a core for some seconds.
        self.sessions = StaffSessions(
            self.service.operators, settings.staff_timeout_s, time.monotonic
        )
        self.metrics = Metrics(self.service)
        self._logged_fault: str | None = None

    @contextmanager
    def listening(self) -> Iterator[None]:
        """Passes each commit on to the long polls, until the block ends."""
        unsubscribe = self.service.subscribe(self._on_commit)
        try:
            yield
        finally:
            unsubscribe()

    def close(self) -> None:
        """Answers the calls that are only waiting."""
        self.long_polls.close()
        self.remote.close()

    def _on_commit(self) -> None:
        self._logged_fault = None
        self.long_polls.notify_change()

    def answer_for(self, error: Exception) -> Response:
        """The answer to a call that failed. A fault of the store is also logged."""
        # Once, since a till retries every 2 s, and the journal may be on the disk that is full.
        if isinstance(error, StoreError) and error.code != self._logged_fault:
            self._logged_fault = error.code
            log_failure(error)
        return problems.answer_for(error)

    def token_in(self, headers: Headers) -> Token:
        """The caller's token, checked against the store."""
        scheme, _, secret = headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            raise problems.BadTokenError("send `Authorization: Bearer` and a token from `till add`")
        if (token := self.service.tokens.check(secret.strip())) is None:
            raise problems.BadTokenError("the token is wrong, or was revoked")
        return token

    def status(self) -> TerminalStatus:
        return status_of(self.terminal, self.service.overviews.of_terminal(self.screen_state))

    @property
    def screen_state(self) -> ScreenState:
        screen = self.terminal.status
        no_pad = str(screen.no_pad) if screen.no_pad else None
        if not screen.has_screen:
            no_pad = "it is a server, so ask a kiosk, or send a file to /v1/verifications"
        return ScreenState(self.settings.queue, screen.visit_id, no_pad)


class _Bearer(HTTPBearer):
    """A dependency that gives the caller's token if it has one of these scopes.

    `AccessMiddleware` has checked the token itself. This also puts it in the OpenAPI document.
    """

    def __init__(self, *scopes: TokenScope) -> None:
        super().__init__(scheme_name="token", description="From `sigkiosk till add NAME`.")
        self._scopes = scopes

    async def __call__(self, request: Request) -> Token:  # type: ignore[override]
        token: Token = request.state.token
        if token.scope not in self._scopes:
            raise problems.WrongScopeError(f"this needs a {self._scopes[0]} token")
        return token


async def _context(request: Request) -> ApiContext:
    context: ApiContext = request.app.state.context
    return context


any_token = _Bearer(*TokenScope)
Api = Annotated[ApiContext, Depends(_context)]
TillToken = Annotated[Token, Depends(_Bearer(TokenScope.TILL))]
BackOfficeToken = Annotated[Token, Depends(_Bearer(TokenScope.BACK_OFFICE))]
RequesterToken = Annotated[Token, Depends(_Bearer(TokenScope.TILL, TokenScope.BACK_OFFICE))]
StaffToken = Annotated[Token, Depends(_Bearer(TokenScope.STAFF))]
