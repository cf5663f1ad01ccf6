"""Checks of the board and what is plugged into it."""

import ctypes
import os
import shutil
import sys
from contextlib import closing
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from pathlib import Path

from drivers.pen import Cause, PadError
from drivers.protocols.topaz import HSB_MODELS
from kiosk import host
from kiosk.api.owner_certificate import load_owner_certificate
from kiosk.appliance.doctor.result import CheckResult, DoctorContext, fault, ok, warning
from kiosk.capture.pads import SavedPads, pad_source
from kiosk.host import is_lost_at_reboot
from kiosk.settings import load_settings
from kiosk.watchdog import HAS_PAD, NO_PAD

_INSTALL_AGAIN = "Run the installer again"
_JOURNAL = "`journalctl -u sigkiosk` says why"
_LEAST_FREE_MB, _LOW_FREE_MB = 20, 200
_RENEW_WITHIN = timedelta(weeks=2)


def service(context: DoctorContext) -> CheckResult:
    if not context.installed:
        return ok("this is not an installed terminal's data folder, so no service is expected")
    unit, till = context.unit, load_settings(context.data).till
    if unit["UnitFileState"] != "enabled":
        return fault("it will not start at boot", "Run `sudo systemctl enable sigkiosk`")
    if not context.running:
        remedy = f"{_JOURNAL}, and `sudo systemctl start sigkiosk` starts it"
        return fault(f"the kiosk is not running ({unit['ActiveState']})", remedy)
    if till.enabled and not ip_address(till.address).is_loopback and context.is_network_blocked:
        remedy = "Run `sudo systemctl edit sigkiosk`, and give IPAddressAllow= the tills' addresses"
        return fault(f"it listens on {till.address}, but its sandbox lets no till in", remedy)
    if restarts := int(unit["NRestarts"]):
        return warning(f"running, after {restarts} unplanned restarts", _JOURNAL)
    return ok("running")


def display(context: DoctorContext, drm: Path = Path("/sys/class/drm")) -> CheckResult:
    on_desktop = sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys()
    if on_desktop and not context.installed:
        return _desktop()
    connected = [path.parent for path in drm.glob("*/status") if path.read_text() == "connected\n"]
    if not connected:
        remedy = "Plug it in and switch it on. A Pi's config.txt needs dtoverlay=vc4-kms-v3d"
        return context.fault_if_installed("no display is connected", remedy)
    if missing := [name for name, file in host.DISPLAY_LIBRARIES.items() if not _loads(file)]:
        remedy = f"Run `sudo apt install {' '.join(missing)}`"
        return fault("the screen stays black without some system libraries", remedy)
    size = (connected[0] / "modes").read_text().partition("\n")[0]
    return ok(f"{connected[0].name}, {size}")


def _desktop() -> CheckResult:
    # Deferred, since no other check needs pygame, which is slow to load.
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    import pygame

    from kiosk.screens.window import NoDisplayError, connect_to_display

    try:
        return ok(f"a desktop ({connect_to_display()})")
    except NoDisplayError as error:
        return warning(str(error), "Check DISPLAY, or use `sigkiosk demo --headless DIR`")
    finally:
        pygame.display.quit()


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def pad(context: DoctorContext) -> CheckResult:
    # Opening a pad resets it, perhaps under a customer's pen, so the running kiosk is asked.
    if context.running and not context.pad:
        status = context.unit["StatusText"]
        if status.startswith(HAS_PAD):
            return _with_check(context, status.removeprefix(HAS_PAD), "in use by the kiosk")
        remedy = "`sigkiosk pad list` shows what is plugged in, and [pad] in the settings names one"
        return fault(status.removeprefix(NO_PAD).rstrip("."), remedy)
    try:
        with closing(pad_source(context.pad, context.data)()) as connection:
            found = connection.pad
    except PadError as error:
        event = error.event
        optional = event.cause in (Cause.NOT_FOUND, Cause.BUSY) and not context.pad
        return (context.fault_if_installed if optional else fault)(event.message, event.remedy)
    saved = SavedPads(context.data).calibration(found)
    area = saved.pad(found) if saved else found
    return _with_check(context, found.identity, f"{area.width_mm:.0f} x {area.height_mm:.0f} mm")


def _with_check(context: DoctorContext, identity: str, details: str) -> CheckResult:
    saved, words = SavedPads(context.data), identity.split()
    if identity.partition(" ")[0] in HSB_MODELS:
        details += ", with any screen of its own never wiped"
    # systemd's status has lost any double spaces in the pad's name.
    if report := next((one for name, one in saved.reports.items() if name.split() == words), None):
        return ok(f"{identity}, {details}, checked at {report.found.rate_hz} samples/s")
    if any(name.split() == words for name in saved.calibrations):
        return ok(f"{identity}, {details}, calibrated by command and not checked")
    remedy = "At the kiosk's welcome screen, press on the pad for 5 seconds"
    return warning(f"{identity}, {details}, has not been checked", remedy)


def permissions(context: DoctorContext) -> CheckResult:
    data = context.data
    if data.exists() and os.name == "posix" and data.stat().st_mode & 0o077:
        return context.fault_if_installed(
            f"other users can look into {data}", f"Run `chmod 700 {data}`"
        )
    if context.installed:
        return _service_permissions(data)
    if not os.access(folder := _nearest(data), os.R_OK | os.W_OK):
        return fault(f"you cannot write to {folder}", "Run as its owner, or use --data DIR")
    return ok(f"you can write to {folder}")


def _service_permissions(data: Path) -> CheckResult:
    # Windows has neither.
    import grp
    import pwd

    user = pwd.getpwnam(host.USER)
    joined = {grp.getgrgid(gid).gr_name for gid in os.getgrouplist(user.pw_name, user.pw_gid)}
    if missing := [group for group in host.GROUPS if group not in joined]:
        return fault(f"the kiosk's user is not in {', '.join(missing)}", _INSTALL_AGAIN)
    if not any(host.UDEV_RULES.glob("*sigkiosk*")):
        return fault("the pads' udev rules are gone", _INSTALL_AGAIN)
    for path in (data, *filter(Path.is_file, data.iterdir())):
        status = path.stat()
        only_read = path.suffix in (".toml", ".json", ".png", ".jpg", ".jpeg", ".svg")
        if status.st_uid != user.pw_uid and not (only_read and status.st_mode & 0o004):
            remedy = f"Run `sudo chown -R {host.USER}: {data}`"
            return fault(f"the kiosk's user cannot use {path}", remedy)
    return ok("the kiosk's user can reach its data, the display and the pads")


def disk(context: DoctorContext) -> CheckResult:
    folder = _nearest(context.data)
    free_mb = shutil.disk_usage(folder).free // 1_000_000
    if os.name == "posix" and os.statvfs(folder).f_flag & os.ST_RDONLY:
        remedy = (
            "Mount the data partition. If `dmesg` shows disk errors, back up and change the disk"
        )
        return fault(f"{folder} is read-only", remedy)
    if is_lost_at_reboot(folder):
        remedy = "Give the data a partition of its own (see docs/install.md)"
        return context.fault_if_installed(
            f"{folder} is in memory or an overlay, which may not last", remedy
        )
    if free_mb < _LOW_FREE_MB:
        remedy = "Free some space, or set the retention limits"
        return (fault if free_mb < _LEAST_FREE_MB else warning)(f"only {free_mb} MB free", remedy)
    return ok(f"{free_mb:,} MB free")


def _nearest(path: Path) -> Path:
    return next(one for one in (path.resolve(), *path.resolve().parents) if one.exists())


def certificate(context: DoctorContext) -> CheckResult:
    till = load_settings(context.data).till
    if not (owners := load_owner_certificate(till)):
        return ok("the terminal's own" if till.tls else "none is needed on loopback")
    left = owners.expires - datetime.now(UTC)
    message = f"yours, for {', '.join(owners.hosts)}, until {owners.expires:%Y-%m-%d}"
    if left < _RENEW_WITHIN:
        level = fault if left < timedelta() else warning
        return level(message, f"Renew {till.certificate}")
    return ok(message)
