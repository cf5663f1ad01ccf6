"""What a bundle's install.sh runs, with the system's own Python."""

import argparse
import fcntl
import os
import signal
import sys
from pathlib import Path

from kiosk import host
from kiosk.appliance.installer import system
from kiosk.appliance.installer.release import Bundle, build, python_of
from kiosk.appliance.installer.switch import Installation
from kiosk.appliance.installer.system import answer, run, say
from kiosk.errors import CannotRunError, KioskError, RefusedError
from kiosk.host import is_lost_at_reboot

_ENVIRONMENT = """# Read by the kiosk, its timers and every `sigkiosk` command, in shell syntax.
"""


def install(bundle: Bundle, roll_out: Path | None) -> None:
    bundle.require_fit()
    installation = Installation()
    old = installation.current
    if roll_out and not roll_out.is_file():
        raise RefusedError(f"there is no file {roll_out}")
    if not (old or roll_out or sys.stdin.isatty()):
        raise RefusedError("there is nobody to ask: name a roll-out file with --from")
    _install_packages(bundle.folder / "debs")
    system.make_user_and_folders()
    if not host.ENVIRONMENT.exists():
        host.ENVIRONMENT.parent.mkdir(exist_ok=True)
        host.ENVIRONMENT.write_text(_ENVIRONMENT)
    new = build(bundle, installation.releases, old)

    if old:
        _upgrade(installation, old, new)
    else:
        # Not started here: it would take the first console, where this may be running.
        command = "/bin/sh", new / "systemd" / host.COMMAND.name
        answers = ("--from", roll_out) if roll_out else ()
        environment = {**os.environ, "SIGKIOSK_RELEASE": str(new)}
        run(*command, "setup", "--data", host.DATA, *answers, environment=environment)
        installation.activate(new)
    run("systemctl", "enable", "--quiet", host.SERVICE, *host.TIMERS)
    run("systemctl", "enable", "--quiet", "--now", host.KEY_SERVICE)
    if new != old:
        installation.keep_only(new, old)
    if old:
        _move_key()
    os.sync()
    say(f"{new.name} is installed." + ("" if old else " Reboot, and the kiosk starts."))


def _install_packages(debs: Path) -> None:
    system.install_packages(host.SYSTEM_PACKAGES, debs)
    if host.TPM.exists():
        try:
            system.install_packages(host.TPM_PACKAGES, debs)
        except CannotRunError as error:
            say(f"The TPM may be of no use, as {error}.")


def _move_key() -> None:
    """Last of all, since a release that had to come back might not open a sealed key."""
    try:
        run(host.COMMAND, "key", "move", "--data", host.DATA)
    except CannotRunError:
        say("The master key was not moved. `sigkiosk doctor` fails until it is, or you choose.")
        return
    if "LoadCredential" in answer("systemctl", "cat", host.SERVICE):
        run("systemctl", "try-restart", host.SERVICE)  # It has a copy of the old key.


def _upgrade(installation: Installation, old: Path, new: Path) -> None:
    if new == old:
        installation.activate(new)
        return
    try:
        run(*python_of(new), "-m", "kiosk.appliance.preflight", host.DATA)
        if answer("systemctl", "is-active", host.SERVICE) == "active":
            installation.replace_running(old, new)
        else:
            installation.activate(new)
    except KioskError:
        installation.keep_only(installation.current)
        raise


def remove(purge: bool) -> None:
    Installation().remove()
    if purge:
        system.delete_data_and_user()
    say("Removed, with its data." if purge else f"Removed. Its data stays in {host.DATA}.")


def _require_a_system_to_change() -> None:
    if os.geteuid():
        raise CannotRunError("run this with sudo")
    if not Path("/run/systemd/system").is_dir():
        raise CannotRunError("this system does not run systemd")
    if os.statvfs("/").f_flag & os.ST_RDONLY:
        raise CannotRunError("the root is read-only: first run `sudo mount -o remount,rw /`")
    if is_lost_at_reboot(Path("/")):
        raise CannotRunError("the root is an overlay, which forgets: turn it off and reboot first")


def main() -> int:
    parser = argparse.ArgumentParser("install.sh", description="Installs or upgrades sigkiosk.")
    parser.add_argument("bundle", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--from", dest="roll_out", type=Path, metavar="FILE", help="ask nothing")
    parser.add_argument("--remove", action="store_true", help="remove it, and keep the data")
    parser.add_argument("--purge", action="store_true", help="with --remove: delete the data too")
    chosen = parser.parse_args()
    if chosen.purge and not chosen.remove:
        parser.error("--purge goes with --remove")
    os.umask(0o022)
    # A dropped SSH session must not leave the kiosk stopped between two releases.
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        _require_a_system_to_change()
        with Path("/run/sigkiosk-install.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if chosen.remove:
                remove(chosen.purge)
            else:
                install(Bundle(chosen.bundle.resolve()), chosen.roll_out)
    except (KioskError, OSError, KeyboardInterrupt) as error:
        say(f"Error: {str(error) or 'interrupted'}")
        return 2 if isinstance(error, RefusedError) else 3
    return 0


if __name__ == "__main__":
    sys.exit(main())
