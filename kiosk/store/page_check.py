"""A power cut can damage pages that nobody was writing. This looks, while the kiosk serves."""

import threading
from pathlib import Path

from kiosk.store import database
from kiosk.store.errors import StoreDamagedError, StoreError
from kiosk.store.failures import explaining_failures


class PageCheck:
    """Reads the whole database on a thread and a connection of its own."""

    def __init__(self, path: Path) -> None:
        self.passed = False
        self.damage: StoreDamagedError | None = None
        self._folder = path.parent
        self._stopping = False
        self._db = database.connect(path)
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
            self._thread.join(0.05)
        self._db.close()
