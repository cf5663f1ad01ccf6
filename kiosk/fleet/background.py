"""A running kiosk's two quiet threads: one syncs, and one builds the templates of what arrives.

Nothing waits for either. A terminal in no fleet only looks, once a second, whether it has joined.
"""

import logging
import random
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from kiosk.errors import KioskError
from kiosk.fleet.errors import NotApprovedError, require_psycopg
from kiosk.fleet.templates import TemplateQueue
from kiosk.service.service import Service
from kiosk.store.errors import StoreError
from kiosk.store.transaction import Transaction

if TYPE_CHECKING:
    from kiosk.fleet.hub import Hub

# The hub says when it has news. The store is looked at, since other processes write to it too.
_LOOK_S = 0.1
_IDLE_S = 1.0
_LONGEST_RETRY_S = 20.0
_REPORT_WHEN_BUSY_S = 5.0
_REPORT_WHEN_IDLE_S = 30.0
_TROUBLE = "sync trouble"

_log = logging.getLogger(__name__)


@contextmanager
def syncing(service: Service, is_idle: Callable[[], bool]) -> Iterator[None]:
    """`is_idle` says that nobody is at the pad, so the processor can be spared."""
    work = _Background(service, is_idle)
    jobs = {"sync": work.sync, "templates": work.build_templates}
    threads = [threading.Thread(target=job, name=name, daemon=True) for name, job in jobs.items()]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        work.stop.set()
        for thread in threads:
            # A hub that does not answer must not hold up a shutdown. A batch is all or nothing.
            thread.join(5)


def last_trouble(tx: Transaction) -> str:
    """Why the kiosk's latest try to sync failed. A command, outside its sandbox, may yet work."""
    return tx.local.get(_TROUBLE, str) or ""


def _in_words(error: Exception) -> str:
    # Another library's message might quote a record or the hub's address.
    return str(error) if isinstance(error, KioskError) else f"unexpected {type(error).__name__}"


class _Background:
    def __init__(self, service: Service, is_idle: Callable[[], bool]) -> None:
        self.stop = threading.Event()
        self._service = service
        self._is_idle = is_idle
        self._has_joined = False
        self._retry_s = _IDLE_S
        self._said: str | None = None

    def sync(self) -> None:
        while not self.stop.is_set():
            wait_s = _IDLE_S
            try:
                with self._service.store.reading() as tx:
                    self._has_joined = bool(tx.peers.all)
                if self._has_joined:
                    self._stay_in_step()
            except Exception as error:
                self._say(_in_words(error))
                longest_s = 2 if isinstance(error, NotApprovedError) else _LONGEST_RETRY_S
                self._retry_s = min(2 * self._retry_s, longest_s)
                # So that a fleet does not come back all at the same moment as its hub.
                wait_s = self._retry_s * random.uniform(0.25, 1)
            self.stop.wait(wait_s)

    def _say(self, trouble: str) -> None:
        if trouble == self._said or self.stop.is_set():
            return
        _log.log(logging.WARNING if trouble else logging.INFO, "fleet: %s", trouble or "in step")
        self._said = trouble
        with suppress(StoreError), self._service.store.writing() as tx:
            tx.local.put(_TROUBLE, trouble)

    def _stay_in_step(self) -> None:
        require_psycopg()
        from kiosk.fleet.exchange import Exchange

        with Exchange(self._service) as exchange:
            exchange.hub.listen()
            reported_s, has_moved = time.monotonic() - _REPORT_WHEN_IDLE_S, False
            while not self.stop.is_set():
                revision = self._service.revision()
                is_busy = exchange.step()
                has_moved |= is_busy
                due_s = _REPORT_WHEN_BUSY_S if has_moved else _REPORT_WHEN_IDLE_S
                if time.monotonic() - reported_s >= due_s:
                    if exchange.has_new_address():
                        return
                    exchange.report(caught_up=not is_busy)
                    exchange.publish_policy()
                    reported_s, has_moved = time.monotonic(), is_busy
                if not is_busy or exchange.sent or exchange.received:
                    self._say(_in_words(trouble) if (trouble := exchange.trouble()) else "")
                if not is_busy:
                    self._retry_s = _IDLE_S
                    self._wait_for_news(exchange.hub, revision)

    def _wait_for_news(self, hub: "Hub", revision: int) -> None:
        until_s = time.monotonic() + _REPORT_WHEN_BUSY_S
        while time.monotonic() < until_s and not self.stop.is_set():
            if hub.was_written_to(_LOOK_S) or self._service.revision() != revision:
                return

    def build_templates(self) -> None:
        queue, wait_s = TemplateQueue(self._service), _IDLE_S
        while not self.stop.wait(wait_s):
            started_s, wait_s = time.monotonic(), _IDLE_S
            try:
                if self._has_joined and self._is_idle() and queue.build_next():
                    wait_s = time.monotonic() - started_s  # at most half of one core
            except Exception as error:
                if not self.stop.is_set():
                    _log.warning("fleet: a template was not built: %s", _in_words(error))
                wait_s = _LONGEST_RETRY_S
