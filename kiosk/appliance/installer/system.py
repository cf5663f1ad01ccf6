"""What the installer asks of Debian: commands, packages and the service's user."""

import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from kiosk import host
from kiosk.errors import CannotRunError


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def run(*command: object, environment: Mapping[str, str] | None = None) -> None:
    words = [str(part) for part in command]
    if status := subprocess.run(words, env=environment).returncode:
        raise CannotRunError(f"`{' '.join(words)}` failed with status {status}")


def answer(*command: object) -> str:
    """What a command prints, whatever its status."""
    words = [str(part) for part in command]
    return subprocess.run(words, capture_output=True, text=True).stdout.strip()


def install_packages(wanted: Sequence[str], debs: Path) -> None:
    """From the bundle's folder of .deb files if it has one, or else from the network."""
    if not (missing := _missing(wanted)):
        return
    say(f"Installing system packages: {' '.join(missing)}")
    if files := sorted(debs.glob("*.deb")):
        run("dpkg", "--install", "--skip-same-version", "--refuse-downgrade", *files)
    elif not subprocess.run(["apt-get", "update"]).returncode:
        subprocess.run(["apt-get", "install", "--yes", "--no-install-recommends", *missing])
    if missing := _missing(wanted):
        raise CannotRunError(
            f"these system packages are missing: {' '.join(missing)}. With no network, put their"
            f" .deb files in {debs} (see docs/install.md)"
        )


def _missing(packages: Sequence[str]) -> list[str]:
    shown = "--showformat=${Package}:${db:Status-Status}\\n"
    states = answer("dpkg-query", "--show", shown, *packages).split()
    return [name for name in packages if f"{name}:installed" not in states]


def make_user_and_folders() -> None:
    if not answer("getent", "passwd", host.USER):
        home = "--home-dir", host.DATA, "--no-create-home"
        run("useradd", "--system", "--user-group", *home, "--shell=/usr/sbin/nologin", host.USER)
    run("usermod", "--append", "--groups", ",".join(host.GROUPS), host.USER)
    host.DATA.mkdir(exist_ok=True)
    host.DATA.chmod(0o700)
    if host.DATA.stat().st_uid != int(answer("id", "--user", host.USER)):
        # A data partition from another card knows its owner by another number.
        run("chown", "--recursive", "--no-dereference", f"{host.USER}:", host.DATA)
    # It stays root's, so that with no stick mounted a backup fails and does not land on the card.
    host.BACKUPS.mkdir(parents=True, exist_ok=True)


def delete_data_and_user() -> None:
    # The folder may be a mount point, which can only be emptied.
    if host.DATA.exists():
        run("find", f"{host.DATA}/", "-mindepth", "1", "-delete")
    shutil.rmtree(host.DATA, ignore_errors=True)
    shutil.rmtree(host.ENVIRONMENT.parent, ignore_errors=True)
    shutil.rmtree(host.UNITS / f"{host.SERVICE}.d", ignore_errors=True)
    if answer("getent", "passwd", host.USER):
        run("userdel", host.USER)
