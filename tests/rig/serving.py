"""The rig's steps for the running kiosk, under its real unit and on a read-only root."""

import json
import threading
import time
from contextlib import contextmanager, suppress

from drivers.emulators.simulated import SimulatedPad
from drivers.emulators.wacom import Wacom4Device
from kiosk import host
from kiosk.capture.playback import pen_movement
from kiosk.screens.drawing import theme
from models.formats.files import write_ink
from models.synthetic.writer import Writer
from tests.rig import till
from tests.rig.installing import CHECKOUT, OPERATOR, PIN
from tests.rig.machine import PATIENCE_S, wait_for

SIGNER, WRITER = "customer-4471", Writer(3)
IDLE_S = 90
LATE_S = 150  # systemd gives up on a disk after 90 s, unless told otherwise.
_HURRIED = "[Timer]\nOnBootSec=\nOnBootSec=1\nOnUnitActiveSec=60\nAccuracySec=1\n"
_BUTTON = theme.theme_for("#1d5fa8").brand


def guest_script(name):
    python = "$(readlink -f /opt/sigkiosk/current)/bin/python"
    return f"PYTHONPATH=/run/rig:/run/rig/site {python} -Bm tests.rig.guest.{name}"


@contextmanager
def serial_pad(machine):
    """A Wacom tablet on the guest's second serial port. Gives a function that signs on it."""
    device, twin = Wacom4Device(), SimulatedPad(Wacom4Device())

    def answer():
        with suppress(OSError):
            while heard := wire.recv(4096):
                wire.sendall(device.hear(heard))

    def sign(ink):
        assert device.period_s == twin.link.device.period_s, "the kiosk has not greeted the pad"
        wire.sendall(b"".join(data for _, data in twin.reports(pen_movement(ink, twin.pad))))

    with machine.connect("pad") as wire:
        threading.Thread(target=answer, daemon=True).start()
        try:
            yield sign
        finally:
            wire.shutdown(2)


def wait_until_active(machine, timeout_s=PATIENCE_S):
    def settled():
        state = machine.unit("SubState")
        assert state != "auto-restart", machine.run("journalctl -u sigkiosk -n 40")
        return state == "running"

    wait_for(settled, "the kiosk", timeout_s, every_s=10)


def wait_for_journal(machine, unit, words):
    wait_for(lambda: words in machine.run(f"journalctl -b -u {unit}"), repr(words), 900, 5)


def _share_of(picture, colour):
    counts = {one: count for count, one in picture.getcolors(1 << 24)}
    return counts.get(colour, 0) / (picture.width * picture.height)


def _wait_for_pixels(machine, name, colour, least):
    wait_for(lambda: _share_of(machine.screen(name), colour) > least, f"the {name} screen", 600)


def _status(machine, start):
    def reached():
        return (text := machine.unit("StatusText")).startswith(start) and text

    return wait_for(reached, f"the status {start!r}", 600, 4)


def boot(machine):
    machine.ensure_running()
    wait_until_active(machine)
    assert "ro" in machine.run("findmnt -no OPTIONS /").split(",")
    assert machine.run("ls /sys/class/net") == "lo"
    user = machine.run(f"ps -o user= -p {machine.unit('MainPID')}")
    assert user == host.USER
    _wait_for_pixels(machine, "started", theme.GROUND, 0.3)
    exposures = {
        unit.name: float(machine.run(f"systemd-analyze security {unit.name}").split()[-3])
        for unit in sorted(CHECKOUT.glob("systemd/*[!@].service"))
    }
    assert max(exposures.values()) <= 2.5
    return {"user": user, "exposure": exposures}


def enrol(machine):
    for attempt in range(5):
        write_ink(WRITER.genuine(attempt), machine.share / f"reference-{attempt}.csv")
    machine.run(f"sigkiosk enroll {SIGNER} /run/rig/reference-*.csv")


def signature(machine):
    machine.ensure_running()
    enrol(machine)
    token = till.new_token(machine)
    with serial_pad(machine) as sign:
        _status(machine, "Pad: wacom4")
        _wait_for_pixels(machine, "idle", _BUTTON, 0.01)
        request = till.call(
            machine, token, "/v1/requests", {"signer": SIGNER, "amount": "42.50", "currency": "EUR"}
        )
        path = f"/v1/requests/{request['id']}"
        _wait_for_pixels(machine, "blank", theme.WHITE, 0.4)
        sign(WRITER.genuine(5))
        _wait_for_pixels(machine, "signed", theme.INK, 0.0005)
        time.sleep(20)  # for the rest of the ink
        machine.screen("signed")
        machine.press("ret")
        outcome = till.call(machine, token, f"{path}?wait=60")["outcome"]
        machine.screen("verdict")
        assert outcome == "accept"

    assert not till.call(machine, token, "/v1/status")["clock_trusted"]
    machine.run("python3 -B /run/rig/tests/rig/guest/synchronise.py")
    assert till.call(machine, token, "/v1/status")["clock_trusted"], (
        "the sandbox hides the time's state"
    )
    # The service's own copy of the cache would have gained or changed a file.
    machine.run("diff -r /opt/sigkiosk/current/cache/numba /run/sigkiosk/*/cache/numba")
    journal = machine.run("journalctl")
    assert not [secret for secret in (SIGNER, OPERATOR, PIN, token) if secret in journal]
    return {"outcome": outcome, "kernels compiled since the boot": 0}


def _sectors_written(machine):
    lines = machine.run("sync; cat /sys/block/vda/stat /sys/block/vdb/stat").splitlines()
    return sum(int(line.split()[6]) for line in lines)


def idle(machine):
    machine.ensure_running()
    machine.run("systemctl stop " + " ".join(host.TIMERS))
    _wait_for_pixels(machine, "idle", _BUTTON, 0.01)
    time.sleep(10)
    journal, before = "journalctl -u sigkiosk | wc -l", _sectors_written(machine)
    lines = machine.run(journal)
    time.sleep(IDLE_S)
    written = _sectors_written(machine) - before
    assert (written, machine.run(journal), machine.unit("NRestarts")) == (0, lines, "0")
    return {"seconds": IDLE_S, "sectors written": written}


def timers(machine):
    """Both jobs in their sandboxes, started by their timers, and then the doctor's findings."""
    machine.ensure_running()
    assert machine.run("systemctl is-enabled " + " ".join(host.TIMERS)).split() == ["enabled"] * 2
    timers = " ".join(host.TIMERS)
    for timer in host.TIMERS:
        machine.write(f"/run/systemd/system/{timer}.d/rig.conf", _HURRIED)
    machine.run(f"systemctl daemon-reload; systemctl restart {timers}")
    # With no stick the backup must fail, and its timer must still fire again.
    wait_for_journal(machine, "sigkiosk-backup", "Assertion failed")
    machine.run(f"mount -t tmpfs -o uid=$(id -u sigkiosk) stick {host.BACKUPS}")
    wait_for_journal(machine, "sigkiosk-backup", "Finished")
    wait_for_journal(machine, "sigkiosk-retention", "Erased: 0 signers")
    machine.run(f"systemctl stop {timers}; rm -r /run/systemd/system/sigkiosk-*.timer.d")
    assert ".age" in machine.run(f"systemctl daemon-reload; ls {host.BACKUPS}")
    checks = json.loads(machine.run("sigkiosk doctor --json"))["checks"]
    assert "sudo" in machine.run("runuser -u nobody sigkiosk signers list", status=3)
    return {name: f"{check['level']}: {check['message']}" for name, check in checks.items()}


def watchdog(machine):
    machine.ensure_running()
    wait_until_active(machine)
    # The restart also takes up these settings, for the next step.
    machine.run("sed -i '/^device = /d' /var/lib/sigkiosk/settings.toml")
    frozen = machine.unit("MainPID")
    machine.run(f"kill -STOP {frozen}")
    start_s = time.monotonic()
    wait_for(lambda: machine.unit("MainPID") != frozen, "the watchdog", 300, 3)
    ended_s = time.monotonic() - start_s
    wait_for(lambda: machine.unit("SubState") == "running", "the restart", every_s=10)
    assert "Watchdog timeout" in machine.run("journalctl -u sigkiosk")
    _wait_for_pixels(machine, "restarted", theme.GROUND, 0.3)
    return {"ended after, s": round(ended_s)}


def hot_plug(machine):
    """The sandboxed kiosk finds each class of device that comes after its start."""
    machine.ensure_running()
    machine.run("modprobe -a uinput uhid")
    seen = json.loads(machine.run(guest_script("pads") + " under-the-kiosk"))
    for attempt in range(2):
        machine.qmp("chardev-add", id=f"usb{attempt}", backend={"type": "null", "data": {}})
        cable = {"chardev": f"usb{attempt}", "serial": "TOPAZBSB", "always-plugged": True}
        machine.qmp("device_add", driver="usb-serial", id=f"topaz{attempt}", **cable)
        seen.append(_status(machine, "Pad: topaz"))
        machine.qmp("device_del", id=f"topaz{attempt}")
        _status(machine, "No pad")
    machine.run("systemctl stop sigkiosk")
    assert (machine.unit("Result"), machine.unit("ExecMainStatus")) == ("success", "0")
    return {"seen": seen, "stopped cleanly": True}


def kernel_pads(machine):
    machine.ensure_running()
    machine.run(
        "systemctl stop sigkiosk; modprobe -a uinput uhid serport wacom_serial4 wacom_w8001"
    )
    scripts = ("pads", "wacom")
    return {name: json.loads(machine.run(guest_script(name))) for name in scripts}


def sounds(machine):
    """The sandboxed kiosk opens a sound card, which is the kernel's dummy one."""
    machine.ensure_running()
    settings = "/var/lib/sigkiosk/settings.toml"
    machine.run(f"modprobe snd-dummy; sed -i '/^.screen.$/a sounds = true' {settings}")
    machine.run("udevadm settle; systemctl restart sigkiosk")
    state = machine.run("head -1 /proc/asound/card0/pcm0p/sub0/status")
    assert state != "closed", machine.run("journalctl -u sigkiosk -n 20")
    machine.run(f"systemctl stop sigkiosk; sed -i '/^sounds = /d' {settings}")
    assert machine.unit("Result") == "success"
    return state


def late_disk(machine):
    """The data is on a USB disk, which is plugged in long after the boot."""
    machine.ensure_running()
    machine.shut_down()
    machine.start(data_disk=False)
    machine.ensure_running()
    time.sleep(LATE_S)
    assert (machine.unit("MainPID"), machine.run(f"ls -A {host.DATA}")) == ("0", "")
    machine.qmp("device_add", driver="usb-storage", drive="data")
    wait_until_active(machine, 900)
    assert OPERATOR in machine.run("sigkiosk operators list")
    return {"late by, s": LATE_S}


def _fails_saying(machine, words):
    machine.run("systemctl start sigkiosk", status=1)
    machine.screen("failed")
    machine.run("systemctl stop sigkiosk")
    said = machine.run("journalctl -u sigkiosk -o cat | grep ^Error | tail -1")
    assert words in said, said
    return said


def loud_failures(machine):
    machine.ensure_running()
    machine.run("systemctl stop sigkiosk; echo off > /sys/class/drm/card0-Virtual-1/status")
    said = [_fails_saying(machine, "no display")]
    machine.run("echo detect > /sys/class/drm/card0-Virtual-1/status")

    machine.run("cd /var/lib/sigkiosk; mkdir .aside; mv * .aside")
    said.append(_fails_saying(machine, "the store is missing"))
    assert machine.run("ls -A /var/lib/sigkiosk") == ".aside"
    machine.run("cd /var/lib/sigkiosk; mv .aside/* .; rmdir .aside")

    machine.run("echo rig0002 > /run/other-board; mount --bind /run/other-board /etc/rig-board")
    said.append(_fails_saying(machine, "this is board rig0002"))
    machine.run("sigkiosk setup --moved; sigkiosk audit verify")
    assert machine.run("grep -c BEGIN /var/lib/sigkiosk/terminal.pem") == "2"
    return said
