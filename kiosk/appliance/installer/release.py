"""Builds a release, a virtual environment of its own, beside the one that is running."""

import hashlib
import os
import platform
import shutil
import sys
import tempfile
import venv
import zipfile
from dataclasses import dataclass, field
from pathlib import Path

from kiosk import host
from kiosk.appliance.installer.system import run, say
from kiosk.errors import CannotRunError

CHECKSUMS = "SHA256SUMS"
_PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"
_COMPLETE = "complete"
_ROOM_BYTES = 1_500_000_000


def machine_of_programs() -> str:
    """The kernel's machine is not enough: 32-bit Raspberry Pi OS boots a 64-bit one on a Pi 4."""
    return platform.machine() if sys.maxsize > 2**32 else f"32-bit {platform.machine()}"


@dataclass(frozen=True)
class Bundle:
    """A folder of wheels and system files, as it serves one kind of machine and one Python."""

    folder: Path
    machine: str = field(default_factory=machine_of_programs)
    python: str = _PYTHON

    @property
    def wheels(self) -> Path:
        return self.folder / "wheels"

    @property
    def requirements(self) -> Path:
        return self.folder / "requirements" / f"{self.machine}-{self.python}.txt"

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256((self.folder / CHECKSUMS).read_bytes()).hexdigest()

    @property
    def release_name(self) -> str:
        (wheel,) = self.wheels.glob("sigkiosk-*.whl")
        return f"{wheel.name.split('-')[1]}-py{self.python}-{self.fingerprint[:8]}"

    def require_fit(self) -> None:
        if not self.requirements.exists():
            known = ", ".join(sorted(path.stem for path in self.requirements.parent.iterdir()))
            raise CannotRunError(
                f"this system is {self.requirements.stem}, and the bundle is for {known}:"
                " use the 64-bit Raspberry Pi OS Lite"
            )

    def unpack_uv(self, folder: Path) -> Path:
        """uv installs the wheels, so a board needs neither pip nor python3-venv."""
        (wheel,) = self.wheels.glob(f"uv-*{self.machine}*.whl")
        with zipfile.ZipFile(wheel) as archive:
            (member,) = (name for name in archive.namelist() if name.endswith("/scripts/uv"))
            program = Path(archive.extract(member, folder))
        program.chmod(0o755)
        return program

    def uv_arguments(self, cache: Path) -> list[object]:
        return [
            *("pip", "sync", self.requirements, "--require-hashes", "--quiet"),
            *("--offline", "--no-config", "--no-index", "--find-links", self.wheels),
            *("--cache-dir", cache, "--reinstall-package", "sigkiosk"),
        ]


def python_of(release: Path) -> tuple[Path, str]:
    return release / "bin/python", "-I"


def build(bundle: Bundle, releases: Path, current: Path | None) -> Path:
    """Builds the bundle's release. It changes only that folder, which a failure removes."""
    release = releases / bundle.release_name
    if (release / _COMPLETE).exists():
        return release
    shutil.rmtree(release, ignore_errors=True)
    releases.mkdir(parents=True, exist_ok=True)
    if shutil.disk_usage(releases).free < _ROOM_BYTES:
        raise CannotRunError(f"{releases} needs {_ROOM_BYTES / 1e9} GB free")
    try:
        _install_wheels(bundle, release, current)
        say("Compiling, and trying a verdict")
        run(*python_of(release), "-m", "kiosk.appliance.rehearsal", release / host.CACHE)
        shutil.copytree(bundle.folder / "systemd", release / "systemd")
        # Files from a FAT stick come with whatever modes it was mounted with.
        run("chmod", "--recursive", "u=rwX,go=rX", release / "systemd", release / host.CACHE)
        os.sync()
        (release / _COMPLETE).touch()
    except BaseException:
        shutil.rmtree(release, ignore_errors=True)
        raise
    return release


def _install_wheels(bundle: Bundle, release: Path, current: Path | None) -> None:
    say(f"Unpacking {release.name}")
    packages = f"lib/python{bundle.python}"
    if current and (current / packages).exists():
        # Unchanged libraries are shared by hard links. uv replaces files and never edits one.
        (release / packages).parent.mkdir(parents=True)
        run("cp", "--archive", "--link", current / packages, release / packages)
    venv.create(release, symlinks=True)
    with tempfile.TemporaryDirectory(dir=release) as scratch:
        uv = bundle.unpack_uv(Path(scratch))
        run(uv, *bundle.uv_arguments(Path(scratch, "cache")), "--python", python_of(release)[0])
    (release / ".lock").unlink(missing_ok=True)  # uv leaves it writable by everyone.
