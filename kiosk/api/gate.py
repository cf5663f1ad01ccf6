"""What every call passes before it is routed or its body is read, and what every answer gets."""

import time
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from kiosk.api import problems
from kiosk.api.context import Context
from kiosk.errors import KioskError
from kiosk.flow.worker import log_failure

_SAFE_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class Gate:
    """Every path needs a token but `open_paths`, which hold no data."""

    def __init__(self, app: ASGIApp, context: Context, open_paths: set[str]) -> None:
        self._app = app
        self._context = context
        self._open_paths = open_paths

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        began_s = time.perf_counter()
        answered = False

        async def send_safely(message: Message) -> None:
            nonlocal answered
            if message["type"] == "http.response.start":
                answered = True
                headers = MutableHeaders(scope=message)
                for name, value in _SAFE_HEADERS.items():
                    headers.setdefault(name, value)
                operation = getattr(scope.get("route"), "name", "none")
                taken_s = time.perf_counter() - began_s - scope["state"].get("waited_s", 0)
                self._context.metrics.count_call(operation, message["status"], taken_s)
            await send(message)

        try:
            await self._admit(scope)
            await self._app(scope, receive, send_safely)
        except Exception as error:
            # It stops here, since uvicorn would log its text, which may quote a name.
            if not isinstance(error, KioskError):
                log_failure(error)
            if not answered:
                await self._context.answer_for(error)(scope, receive, send_safely)

    async def _admit(self, scope: Scope) -> None:
        headers, settings = Headers(scope=scope), self._context.settings
        host = headers.get("host", "").lower()
        if not self._is_known_as(host):
            raise problems.WrongHostError("that host name is not among `names` under [till]")
        own_origin = f"{scope['scheme']}://{host}"
        if headers.get("origin", own_origin) not in (own_origin, *settings.origins):
            raise problems.WrongOriginError("that page is not among `origins` under [till]")
        if int(headers.get("content-length", 0)) > problems.MAX_BODY_BYTES:
            raise problems.TooLargeError
        if scope["path"] not in self._open_paths:
            scope["state"]["token"] = await run_in_threadpool(self._context.token_in, headers)

    def _is_known_as(self, host: str) -> bool:
        """A hostile page can point its own name at this terminal. It cannot own an IP address."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
            return name in self._context.settings.hosts or bool(ip_address(name))
        except ValueError:
            return False
