"""Makes a release the one in use, and goes back if it does not start."""

import os
import shutil
import sqlite3
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from kiosk import host
from kiosk.appliance.installer import system
from kiosk.errors import CannotRunError
from kiosk.store import files
from models.formats.atomic import replacing

_PLACES = {
    "*.service": host.UNITS,
    "*.socket": host.UNITS,
    "*.timer": host.UNITS,
    "*.rules": host.UDEV_RULES,
    host.COMMAND.name: host.COMMAND.parent,
}


@dataclass(frozen=True)
class Installation:
    """The releases on a system, the link to the one in use, and the system files that it brings."""

    root: Path = Path("/")
    run: Callable[..., None] = system.run

    @property
    def releases(self) -> Path:
        return self._at(host.PROGRAM / "releases")

    @property
    def current(self) -> Path | None:
        return self._link.resolve() if self._link.exists() else None

    @property
    def _link(self) -> Path:
        return self._at(host.PROGRAM / "current")

    def _at(self, path: Path) -> Path:
        return self.root / path.relative_to("/")

    def _system_files(self, release: Path | None) -> dict[Path, Path]:
        """Each file's source, by where it goes."""
        return {
            self._at(place / source.name): source
            for pattern, place in _PLACES.items()
            for source in ((release / "systemd").glob(pattern) if release else ())
        }

    def activate(self, release: Path) -> None:
        placed = self._system_files(release)
        for gone in self._system_files(self.current).keys() - placed.keys():
            gone.unlink(missing_ok=True)
        for path, source in placed.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(path) as file:
                os.fchmod(file.fileno(), 0o755 if path.name == host.COMMAND.name else 0o644)
                file.write(source.read_bytes())
        link = self._link.with_name("next")
        link.unlink(missing_ok=True)
        link.symlink_to(release.relative_to(link.parent))
        link.replace(self._link)
        self.run("sync")
        self.run("systemctl", "daemon-reload")
        self.run("udevadm", "control", "--reload")

    def replace_running(self, old: Path, new: Path) -> None:
        """Restarts the kiosk on the new release, or on the old one if that fails.

        `systemctl start` returns once the kiosk is on the screen with its verifier ready.
        """
        try:
            self.run("systemctl", "stop", host.SERVICE)
            with _format_kept_on_failure(self._at(host.DATA) / files.DATABASE):
                try:
                    self.activate(new)
                    self.run("systemctl", "start", host.SERVICE)
                except BaseException:
                    self.run("systemctl", "stop", host.SERVICE)
                    raise
        except BaseException as error:
            self.activate(old)
            self.run("systemctl", "start", host.SERVICE)
            raise CannotRunError(
                f"{new.name} did not start ({error}), so {old.name} is running again."
                " `journalctl -u sigkiosk` shows why"
            ) from error

    def keep_only(self, *wanted: Path | None) -> None:
        for release in self.releases.glob("*"):
            if release not in wanted:
                shutil.rmtree(release)

    def remove(self) -> None:
        placed = self._system_files(self.current)
        units = [path.name for path in placed if path.parent == self._at(host.UNITS)]
        units = [unit for unit in units if "@" not in unit]  # A template cannot be stopped.
        if units := [unit for unit in units if self._at(host.UNITS / unit).exists()]:
            self.run("systemctl", "disable", "--quiet", "--now", *units)
        for path in placed:
            path.unlink(missing_ok=True)
        shutil.rmtree(self._at(host.PROGRAM), ignore_errors=True)
        self.run("systemctl", "daemon-reload")
        self.run("udevadm", "control", "--reload")


@contextmanager
def _format_kept_on_failure(database: Path) -> Iterator[None]:
    """Puts the store back if the block migrates it and fails, so that the old release opens it.

    The copy has no name, so that no power cut leaves it behind to outlive an erasure.
    """
    before = _checkpoint(database)
    with tempfile.TemporaryFile(dir=database.parent) as copy:
        with database.open("rb") as original:
            shutil.copyfileobj(original, copy)
        try:
            yield
        except BaseException:
            if _checkpoint(database) != before:
                copy.seek(0)
                with replacing(database, private=True) as file:
                    shutil.copyfileobj(copy, file)
            raise


def _checkpoint(database: Path) -> int:
    """Gathers the whole store in its main file, and gives its format."""
    with closing(sqlite3.connect(f"{database.as_uri()}?mode=rw", uri=True, timeout=30)) as db:
        if db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
            raise CannotRunError("another program is using the store")
        return int(db.execute("PRAGMA user_version").fetchone()[0])
