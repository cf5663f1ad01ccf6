"""Whether a store can be used: its last failure, and the check of its pages after a power cut."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Protocol

from kiosk.store import database
from kiosk.store.errors import StoreBusyError, StoreDamagedError, StoreError, explaining_failures
from kiosk.store.transaction import Transaction

# Set from the kiosk's start until it stops cleanly.
_SERVING = "serving"
_VISIT_BYTES = 100_000
_INTERRUPT_EVERY_S = 0.05


class _Writing(Protocol):
    def __call__(self, *, wait: bool = True) -> AbstractContextManager[Transaction]: ...


class StoreHealth:
    """Watches a store's transactions, and remembers what went wrong."""

    def __init__(self, path: Path, writing: _Writing) -> None:
        self.page_check: PageCheck | None = None
        self._path = path
        self._writing = writing
        self._is_serving = False
        self._fault: str | None = None

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Goes around each transaction. Once damage has been found, none begins."""
        if self.page_check and self.page_check.damage:
            raise self.page_check.damage.with_traceback(None)
        try:
            with explaining_failures(self._path.parent):
                yield
        except StoreError as error:
            if not isinstance(error, StoreBusyError):
                self._fault = error.code
            raise

    def note_written(self) -> None:
        self._fault = None

    def fault(self) -> str | None:
        """The code of the last failure, unless a visit could be written now.

        Only trying tells. It does not wait for its turn, since a status call asks this.
        """
        if self._fault:
            with suppress(StoreError), self._writing(wait=False) as tx:
                tx.local.put("trial", "0" * _VISIT_BYTES)
                tx.local.remove("trial")
        return self._fault

    def start_serving(self) -> None:
        """Notes that the kiosk runs. If it last stopped uncleanly, the pages are checked."""
        if self._is_serving:
            return
        with self._writing() as tx:
            if tx.local.get(_SERVING, bool):
                self.page_check = self.page_check or PageCheck(self._path)
            tx.local.put(_SERVING, True)
        self._is_serving = True

    def stop_serving(self) -> None:
        """Notes a clean stop, unless a check of the pages is unfinished or has failed."""
        if self.page_check:
            self.page_check.stop()
        was_serving, self._is_serving = self._is_serving, False
        if was_serving and (self.page_check is None or self.page_check.passed):
            with suppress(StoreError), self._writing() as tx:
                tx.log.mark_time()
                tx.local.remove(_SERVING)


class PageCheck:
    """A read of the whole database, on a thread and a connection of its own.

    A power cut can damage pages that nobody was writing. This looks, while the kiosk serves.
    """

    def __init__(self, path: Path) -> None:
        self.passed = False
        self.damage: StoreDamagedError | None = None
        self._folder = path.parent
        self._stopping = False
        self._db = database.connect_to_read(path)
        self._thread = threading.Thread(target=self._run, name="page check", daemon=True)
        self._thread.start()

    def _run(self) -> None:
        try:
            with explaining_failures(self._folder):
                database.check_pages(self._db)
            self.passed = True
        except StoreError as error:
            # Any other failure, such as being stopped, leaves the check to the next start.
            if isinstance(error, StoreDamagedError) and not self._stopping:
                self.damage = error

    def wait(self) -> None:
        self._thread.join()

    def stop(self) -> None:
        self._stopping = True
        while self._thread.is_alive():
            self._db.interrupt()
            self._thread.join(_INTERRUPT_EVERY_S)
        self._db.close()
