"""Starts and stops the API beside a running terminal."""

import errno
import logging
import os
import select
import socket
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from kiosk.errors import CannotRunError
from kiosk.flow.worker import log_failure
from kiosk.settings import TillSettings

if TYPE_CHECKING:
    from kiosk.api.headless import Headless
    from kiosk.flow.terminal import Terminal

_CHECK_EVERY_S = 0.5

_log = logging.getLogger(__name__)


class ApiServer:
    """The API's socket and its thread.

    It listens from the start. The slow imports happen on its own thread, while callers queue.
    """

    def __init__(
        self, terminal: "Terminal | Headless", settings: TillSettings, pages: Mapping[str, Path]
    ) -> None:
        self._terminal = terminal
        self._pages = pages
        self._tls = None
        if settings.tls:
            # Deferred: on loopback, which is the default, there is no TLS.
            from kiosk.api.certificate import tls_context

            self._tls = tls_context(terminal.service, settings)
        self._listener = _listen(settings)
        self.settings = replace(settings, port=self._listener.getsockname()[1])
        self.url = self.settings.url
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="till api", daemon=True)
        self._thread.start()

    @property
    def alive(self) -> bool:
        return self._thread.is_alive()

    def stop(self) -> None:
        """Answers the calls that are waiting, and stops."""
        self._stopping.set()
        self._thread.join()

    def _run(self) -> None:
        with self._listener:
            try:
                if self._wait_until_wanted():
                    self._serve()
            except Exception as error:
                log_failure(error)
            finally:
                self._stopping.set()

    def _wait_until_wanted(self) -> bool:
        """Waits for a caller or, if there are tills, for the models. False if it stops first.

        So a terminal with no till never spends time and memory on the web framework.
        """
        if not self._terminal.status.has_screen:
            return True
        has_till = bool(self._terminal.service.tokens.all())
        # Unless someone calls, the models load first, since both need the interpreter.
        while not (self._stopping.is_set() or (has_till and self._terminal.status.ready)):
            if select.select([self._listener], [], [], _CHECK_EVERY_S)[0]:
                break
        return not self._stopping.is_set()

    def _serve(self) -> None:
        # Deferred: the web framework loads here, on this thread, and only if it is wanted.
        from kiosk.api import transport
        from kiosk.api.app import make_app
        from kiosk.api.context import ApiContext

        context = ApiContext(self._terminal, self.settings)
        app = make_app(context, self._pages)
        with context.listening():
            transport.serve(
                app,
                self._listener,
                self._tls,
                self._stopping,
                context.close,
                context.remote.running(),
            )


@contextmanager
def serving(
    terminal: "Terminal",
    settings: TillSettings | None = None,
    pages: Mapping[str, Path] | None = None,
) -> Iterator[ApiServer | None]:
    """Runs the API until the block ends. Gives None if the settings turn it off.

    `pages` are more files to serve, by path.
    """
    settings = settings or terminal.service.settings.till
    if not settings.enabled:
        yield None
        return
    server = ApiServer(terminal, settings, pages or {})
    _log.info("till API: %s", server.url)
    try:
        yield server
    finally:
        server.stop()


def staff_link(url: str, token: str) -> str:
    """The staff page's address. A browser never sends what follows the #, so no log holds it."""
    return f"{url}/staff/#token={token}"


class CannotListenError(CannotRunError):
    code = "cannot-listen"


def _listen(settings: TillSettings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.address else socket.AF_INET
    try:
        listener = socket.create_server(
            (settings.address, settings.port),
            family=family,
            dualstack_ipv6=settings.address == "::",
        )
    except OSError as error:
        hint = " Is sigkiosk running already?" if error.errno == errno.EADDRINUSE else ""
        raise CannotListenError(
            f"the till API cannot listen on {settings.address} port {settings.port}:"
            f" {os.strerror(error.errno or 0)}.{hint}"
            " `address` and `port` are in the settings' [till] section"
        ) from None
    # Connections inherit it. Without it, an answer's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
