"""The one thread that waits for models and the disk, so that drawing never does."""

import logging
import threading
import traceback
from collections.abc import Callable
from functools import partial
from queue import SimpleQueue
from typing import TypeVar

from kiosk.store.errors import StoreError

_T = TypeVar("_T")
Call = Callable[[], None]

_log = logging.getLogger(__name__)


class Worker:
    """Runs work in the order given. `post` carries each result back to the flow's thread."""

    def __init__(self, post: Callable[[Call], None]) -> None:
        self._post = post
        self._queue: SimpleQueue[Call | None] = SimpleQueue()
        self._thread = threading.Thread(target=self._run, name="worker", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        """Finishes what it was given first."""
        self._queue.put(None)
        self._thread.join()

    @property
    def alive(self) -> bool:
        return self._thread.is_alive()

    def submit(
        self,
        work: Callable[[], _T],
        done: Callable[[_T], None] | None = None,
        failed: Call | None = None,
    ) -> None:
        def run() -> None:
            try:
                result = work()
            except Exception as error:
                log_failure(error)
                if failed:
                    self._post(failed)
            else:
                if done:
                    self._post(partial(done, result))

        self._queue.put(run)

    def _run(self) -> None:
        while call := self._queue.get():
            call()


def log_failure(error: Exception) -> None:
    """Any other error's own text may quote a name or an id, which logs must not hold."""
    if isinstance(error, StoreError):
        _log.error("%s", error)
    else:
        where = "".join(traceback.format_tb(error.__traceback__))
        _log.error("unexpected %s\n%s", type(error).__name__, where)
