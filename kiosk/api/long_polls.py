"""Long polls. One holds no thread, and a visit is read once however many wait for it."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass

from starlette.concurrency import run_in_threadpool

from kiosk.api.problems import TooManyWaitsError
from kiosk.service.visits.groups import Progress
from kiosk.service.visits.visit import Visit

MAX_WAIT_S = 60
MAX_WAITS_PER_TILL = 64
# Nothing announces an expiry, or a commit by another process.
_REREAD_EVERY_S = 1.0


@dataclass(frozen=True, eq=False)
class _Waiter:
    """One long poll."""

    visit_id: str
    is_done: Callable[[Progress], bool]
    woken: "asyncio.Future[None]"


class LongPolls:
    """The calls that are waiting for a visit to change.

    One task reads their visits again after each commit, and at least once a second. Any thread
    may call `notify_change`. The rest is for the server's own.
    """

    def __init__(self, get_visit: Callable[[str], Progress]) -> None:
        self._get_visit = get_visit
        self._waiters: set[_Waiter] = set()
        self._by_till: Counter[str] = Counter()
        self._changed = asyncio.Event()
        self._reader: asyncio.Task[None] | None = None
        self._closed = False

    def __len__(self) -> int:
        return len(self._waiters)

    async def wait(
        self,
        visit: Visit,
        is_done: Callable[[Progress], bool],
        timeout_s: float,
        caller_left: Callable[[], Awaitable[None]],
    ) -> None:
        """Waits until `is_done` holds for the visit, the time is up, or the caller has left."""
        till = visit.request.till
        if self._by_till[till] >= MAX_WAITS_PER_TILL:
            raise TooManyWaitsError(f"a till may have {MAX_WAITS_PER_TILL} long polls at once")
        if self._closed:
            return
        waiter = _Waiter(visit.id, is_done, asyncio.get_running_loop().create_future())
        left = asyncio.ensure_future(caller_left())
        self._waiters.add(waiter)
        self._by_till[till] += 1
        self._changed.set()  # It may have changed since the caller read it.
        self._reader = self._reader or asyncio.create_task(self._read_until_done())
        try:
            either = [waiter.woken, left]
            await asyncio.wait(either, timeout=timeout_s, return_when=asyncio.FIRST_COMPLETED)
        finally:
            left.cancel()
            self._waiters.discard(waiter)
            self._by_till[till] -= 1

    def notify_change(self) -> None:
        if looking := self._reader:
            with suppress(RuntimeError):  # The server has just stopped.
                looking.get_loop().call_soon_threadsafe(self._changed.set)

    def close(self) -> None:
        """Ends every wait, now and later, since the server is stopping."""
        self._closed = True
        for waiter in list(self._waiters):
            self._wake(waiter)

    async def _read_until_done(self) -> None:
        while self._waiters:
            self._changed.clear()
            waiters = list(self._waiters)
            visits = await run_in_threadpool(self._read, {waiter.visit_id for waiter in waiters})
            for waiter in waiters:
                if waiter.visit_id not in visits or waiter.is_done(visits[waiter.visit_id]):
                    self._wake(waiter)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._changed.wait(), _REREAD_EVERY_S)
        self._reader = None

    def _read(self, visit_ids: set[str]) -> dict[str, Progress]:
        """Those of the visits that can be read. The caller of any other gets the error itself."""
        visits = {}
        for visit_id in visit_ids:
            with suppress(Exception):
                visits[visit_id] = self._get_visit(visit_id)
        return visits

    def _wake(self, waiter: _Waiter) -> None:
        if waiter in self._waiters:
            self._waiters.remove(waiter)
            waiter.woken.set_result(None)
