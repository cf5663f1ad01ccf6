"""Runs uvicorn on one thread of a process that has other work to do."""

import asyncio
import socket
import ssl
import threading
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager

import h11
import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.h11_impl import H11Protocol

from kiosk.api.long_polls import MAX_WAIT_S

# Half of the usual limit on open files, which the pad and the store share.
MAX_CONNECTIONS = 512
_TRANSFER_S = 30
MAX_EXCHANGE_S = MAX_WAIT_S + _TRANSFER_S
_GRACE_S = 3
# Closing at once would make many senders lose the refusal.
_UNWANTED_BODY_S = 2


class _BoundedConnection(H11Protocol):
    """An HTTP connection that is closed if an exchange takes too long, or if there are too many.

    Uvicorn alone would keep one for ever if its till lost power in mid-request.
    """

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        has_room = len(self.connections) <= MAX_CONNECTIONS
        self._cut_off = self.loop.call_later(MAX_EXCHANGE_S if has_room else 0, transport.abort)

    def on_response_complete(self) -> None:
        self._cut_off.cancel()
        self._cut_off = self.loop.call_later(MAX_EXCHANGE_S, self.transport.abort)
        if self.conn.their_state is h11.SEND_BODY:
            self.loop.call_later(_UNWANTED_BODY_S, self._end_if_still_sending, self.cycle)
        super().on_response_complete()

    def _end_if_still_sending(self, refused: object) -> None:
        """Uvicorn would go on reading the body of a call that was refused, only to drop it."""
        if self.cycle is refused and self.conn.their_state is h11.SEND_BODY:
            self.transport.abort()

    def connection_lost(self, exc: Exception | None) -> None:
        self._cut_off.cancel()
        super().connection_lost(exc)

    def shutdown(self) -> None:
        super().shutdown()
        # Closing TLS waits for the other side, which an idle till would never answer.
        if self.transport.is_closing():
            self.transport.abort()


class _UvicornServer(uvicorn.Server):
    """Uvicorn's server, which runs until another thread sets `stopping`."""

    def __init__(
        self, config: uvicorn.Config, stopping: threading.Event, on_stop: Callable[[], None]
    ) -> None:
        super().__init__(config)
        self._stopping = stopping
        self._on_stop = on_stop

    async def main_loop(self) -> None:
        """Sleeps until it must stop. Uvicorn's own loop wakes ten times a second."""
        await asyncio.to_thread(self._stopping.wait)
        self._on_stop()


def serve(
    app: ASGIApp,
    listener: socket.socket,
    tls: ssl.SSLContext | None,
    stopping: threading.Event,
    on_stop: Callable[[], None],
    around: AbstractAsyncContextManager[None],
) -> None:
    """Serves `app`, inside `around`, until `stopping` is set.

    `on_stop` runs before the connections close.
    """
    config = uvicorn.Config(
        app,
        interface="asgi3",
        loop="asyncio",
        http=_BoundedConnection,
        ws="none",
        lifespan="off",
        # An address can hold a till's reference, and a stranger's bytes must not fill the card.
        access_log=False,
        log_config=None,
        log_level="error",
        proxy_headers=False,
        server_header=False,
        date_header=False,
        timeout_graceful_shutdown=_GRACE_S,
        ssl_context_factory=(lambda *_: tls) if tls else None,
    )

    async def run() -> None:
        async with around:
            await _UvicornServer(config, stopping, on_stop).serve([listener])

    asyncio.run(run())
