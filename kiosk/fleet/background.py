"""A running kiosk's two quiet threads: one syncs, and one builds the templates of what arrives.

Nothing waits for either. A terminal in no fleet only looks, once a second, whether it has joined.
"""

import logging
import random
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from kiosk.errors import KioskError
from kiosk.fleet.errors import NotApprovedError, require_psycopg
from kiosk.fleet.membership import Membership, find_membership
from kiosk.service.events import Kind
from kiosk.service.service import Service

_POLL_S = 0.4
_IDLE_S = 1.0
_LONGEST_RETRY_S = 20.0
_REPORT_WHEN_BUSY_S = 5.0
_REPORT_WHEN_IDLE_S = 30.0
# Templates are only a cache. They leave this much for records, beside the room that a backup takes.
_DISK_RESERVE_BYTES = 2_000_000_000
_EVENTS_A_LOOK = 1000
_PROGRESS = "templates built"

_log = logging.getLogger(__name__)


@contextmanager
def syncing(service: Service, is_idle: Callable[[], bool]) -> Iterator[None]:
    """`is_idle` says that nobody is at the pad, so the processor can be spared."""
    stop = threading.Event()
    jobs = {"sync": _Sync(service, stop).run, "templates": _Builder(service, stop, is_idle).run}
    threads = [threading.Thread(target=job, name=name, daemon=True) for name, job in jobs.items()]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stop.set()
        for thread in threads:
            # A hub that does not answer must not hold up a shutdown. A batch is all or nothing.
            thread.join(5)


def _membership(service: Service) -> Membership | None:
    with service.store.reading() as tx:
        return find_membership(tx)


def _in_words(error: Exception) -> str:
    # Another library's message might quote a record or the hub's address.
    return str(error) if isinstance(error, KioskError) else f"unexpected {type(error).__name__}"


class _Sync:
    def __init__(self, service: Service, stop: threading.Event) -> None:
        self._service = service
        self._stop = stop
        self._retry_s = _IDLE_S
        self._said = ""

    def run(self) -> None:
        while not self._stop.is_set():
            wait_s = _IDLE_S
            try:
                if _membership(self._service):
                    self._stay_in_step()
            except Exception as error:
                if not self._stop.is_set():
                    self._say(_in_words(error))
                longest_s = 2 if isinstance(error, NotApprovedError) else _LONGEST_RETRY_S
                self._retry_s = min(2 * self._retry_s, longest_s)
                # So that a fleet does not come back all at the same moment as its hub.
                wait_s = self._retry_s * random.uniform(0.25, 1)
            self._stop.wait(wait_s)

    def _say(self, news: str) -> None:
        if news != self._said:
            _log.log(logging.WARNING if news else logging.INFO, "fleet: %s", news or "in step")
            self._said = news

    def _stay_in_step(self) -> None:
        require_psycopg()
        from kiosk.fleet.exchange import Exchange

        with Exchange(self._service) as exchange:
            reported_s, has_moved = -_REPORT_WHEN_IDLE_S, False
            while not self._stop.is_set():
                is_busy = exchange.step()
                has_moved |= is_busy
                due_s = _REPORT_WHEN_BUSY_S if has_moved else _REPORT_WHEN_IDLE_S
                if time.monotonic() - reported_s >= due_s:
                    if _membership(self._service) != exchange.membership:
                        return
                    exchange.report(caught_up=not is_busy)
                    exchange.publish_policy()
                    reported_s, has_moved = time.monotonic(), is_busy
                if not is_busy:
                    self._retry_s = _IDLE_S
                    self._say(_in_words(trouble) if (trouble := exchange.trouble()) else "")
                    self._stop.wait(_POLL_S)


@dataclass(frozen=True)
class _Progress:
    """Signers whose references came up to this position in the log have a template."""

    model: str
    position: int


class _Builder:
    """A signer who is named does not wait in this queue: their visit builds theirs at once."""

    def __init__(self, service: Service, stop: threading.Event, idle: Callable[[], bool]) -> None:
        self._service = service
        self._stop = stop
        self._is_idle = idle
        self._done: _Progress | None = None

    def run(self) -> None:
        wait_s = _IDLE_S
        while not self._stop.wait(wait_s):
            started_s, wait_s = time.monotonic(), _IDLE_S
            try:
                if self._is_idle() and _membership(self._service) and self._build_next():
                    wait_s = time.monotonic() - started_s  # at most half of one core
            except Exception as error:
                if not self._stop.is_set():
                    _log.warning("fleet: a template was not built: %s", _in_words(error))
                wait_s = _LONGEST_RETRY_S

    def _build_next(self) -> bool:
        store, verifier = self._service.store, self._service.verifier
        model = f"{verifier.kind} {verifier.version}"
        if shutil.disk_usage(store.folder).free < _DISK_RESERVE_BYTES + 2 * store.size_bytes():
            return False
        with store.reading() as tx:
            done = self._done or tx.local.get(_PROGRESS, _Progress)
            start = done.position if done and done.model == model else 0
            end = min(start + _EVENTS_A_LOOK, tx.log.position)
            found = tx.log.first_between(start, end, (Kind.ENROLLED, Kind.LEARNED))
        self._done = _Progress(model, found.position if found else end)
        if found:
            self._service.signers.build_templates(found.entry.subject)
            with store.writing() as tx:
                tx.local.put(_PROGRESS, self._done)
        return end > start
