"""A running kiosk's two background threads: one syncs, and one builds new signers' templates.

Nothing waits for either. A terminal in no fleet only looks, once a second, whether it has joined.
"""

import logging
import random
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from kiosk.errors import KioskError
from kiosk.fleet.errors import NotApprovedError
from kiosk.fleet.exchange import Exchange
from kiosk.service.replication.replica import Replica

# The hub tells of its writes. The store is polled, since other processes write to it too.
_POLL_S = 0.1
_IDLE_S = 1.0
_LONGEST_RETRY_S = 20.0
_APPROVAL_RETRY_S = 2.0
_REPORT_WHEN_BUSY_S = 5.0
_REPORT_WHEN_IDLE_S = 30.0
_STOP_WAIT_S = 5.0

_log = logging.getLogger(__name__)


@contextmanager
def syncing(
    replica: Replica,
    is_idle: Callable[[], bool],
    pad_model: Callable[[], str | None] = lambda: None,
) -> Iterator[None]:
    """Runs both threads for the length of the block. `is_idle` says that nobody is at the pad."""
    work = _Background(replica, is_idle, pad_model)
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
            thread.join(_STOP_WAIT_S)


def _in_words(error: Exception) -> str:
    # Another library's message might quote a record or the hub's address.
    return str(error) if isinstance(error, KioskError) else f"unexpected {type(error).__name__}"


class _Background:
    """The work of the two threads. Each goes on, whatever fails, until `stop` is set."""

    def __init__(
        self, replica: Replica, is_idle: Callable[[], bool], pad_model: Callable[[], str | None]
    ) -> None:
        self.stop = threading.Event()
        self._replica = replica
        self._is_idle = is_idle
        self._pad_model = pad_model
        self._has_joined = False
        self._retry_s = _IDLE_S
        self._last_error: str | None = None

    def sync(self) -> None:
        while not self.stop.is_set():
            wait_s = _IDLE_S
            try:
                self._has_joined = bool(self._replica.peers())
                if self._has_joined:
                    self._stay_in_step()
            except Exception as error:
                self._set_error(_in_words(error))
                is_waiting = isinstance(error, NotApprovedError)
                longest_s = _APPROVAL_RETRY_S if is_waiting else _LONGEST_RETRY_S
                self._retry_s = min(2 * self._retry_s, longest_s)
                # So that a fleet does not come back all at the same moment as its hub.
                wait_s = self._retry_s * random.uniform(0.25, 1)
            self.stop.wait(wait_s)

    def _set_error(self, message: str) -> None:
        if message == self._last_error or self.stop.is_set():
            return
        _log.log(logging.WARNING if message else logging.INFO, "fleet: %s", message or "in step")
        self._last_error = message
        self._replica.save_sync_error(message)

    def _stay_in_step(self) -> None:
        with Exchange(self._replica) as exchange:
            exchange.hub.listen()
            reported_s, has_moved = time.monotonic() - _REPORT_WHEN_IDLE_S, False
            while not self.stop.is_set():
                revision = self._replica.revision()
                is_busy = exchange.step()
                has_moved |= is_busy
                due_s = _REPORT_WHEN_BUSY_S if has_moved else _REPORT_WHEN_IDLE_S
                if time.monotonic() - reported_s >= due_s:
                    if exchange.has_new_address():
                        return
                    exchange.report()
                    exchange.tell_state(self._replica.own_state(self._pad_model()))
                    exchange.publish_policy()
                    reported_s, has_moved = time.monotonic(), is_busy
                if not is_busy or exchange.sent or exchange.received:
                    self._set_error(_in_words(error) if (error := exchange.error()) else "")
                if not is_busy:
                    self._retry_s = _IDLE_S
                    self._wait_for_a_write(exchange, revision)

    def _wait_for_a_write(self, exchange: Exchange, revision: int) -> None:
        until_s = time.monotonic() + _REPORT_WHEN_BUSY_S
        while time.monotonic() < until_s and not self.stop.is_set():
            if exchange.hub.was_written_to(_POLL_S) or self._replica.revision() != revision:
                return

    def build_templates(self) -> None:
        wait_s = _IDLE_S
        while not self.stop.wait(wait_s):
            started_s, wait_s = time.monotonic(), _IDLE_S
            try:
                if self._has_joined and self._is_idle() and self._replica.build_next_template():
                    wait_s = time.monotonic() - started_s  # at most half of one core
            except Exception as error:
                if not self.stop.is_set():
                    _log.warning("fleet: a template was not built: %s", _in_words(error))
                wait_s = _LONGEST_RETRY_S
