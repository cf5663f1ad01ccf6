"""The rig's step for a till's first calls. It needs no model, so it also suits `--quick`."""

import json
import re

from kiosk import host
from tests.kiosk.pdf.support import agreement
from tests.rig.installing import CHECKOUT
from tests.rig.machine import wait_for

_SCRIPT = "python3 -B /run/rig/tests/rig/guest/till.py"
_PDF = "/run/rig/agreement.pdf"
# What makes the unit the kiosk. All else in it is the sandbox.
_NOT_SANDBOX = "^(Conflicts|Type|ExecStart|Restart|WatchdogSec|TTY|Standard|SyslogIdentifier).*$"


def call(machine, token, path, body=None, *, pdf=None):
    order = json.dumps({"token": token, "path": path, "body": body, "pdf": pdf})
    return json.loads(machine.run(_SCRIPT, order))


def kiosk_answers(machine, token):
    assert machine.unit("NRestarts") == "0", machine.run("journalctl -u sigkiosk -n 40")
    order = json.dumps({"token": token, "path": "/v1/status", "body": None, "pdf": None})
    return "clock_trusted" in machine.run(_SCRIPT, order, status=None)


def till(machine):
    """After a boot on a read-only root, the kiosk unseals its key and takes a till's PDF."""
    machine.ensure_running()
    wait_for(lambda: machine.unit("MainPID") != "0", "the kiosk's start", every_s=5)
    machine.run("systemctl stop " + " ".join(host.TIMERS))
    assert "ro" in machine.run("findmnt -no OPTIONS /").split(",")
    assert machine.run(f"cut -d' ' -f1 {host.DATA}/master.key") == "device"
    token = json.loads(machine.run("sigkiosk till add first --json 2>/dev/null"))["token"]
    wait_for(lambda: kiosk_answers(machine, token), "the kiosk", every_s=20)
    (machine.share / "agreement.pdf").write_bytes(agreement())
    assert call(machine, token, "/v1/documents", pdf=_PDF)["pages"] == 1
    machine.run("systemctl kill -s KILL sigkiosk; systemctl stop sigkiosk")  # It may be compiling.
    drawn = json.loads(_in_the_sandbox(machine, f"/run/rig/tests/rig/guest/pdf.py {_PDF}"))
    assert drawn["dark pixels"]
    if machine.rehearses:
        machine.run("systemctl start sigkiosk")
    return {"the kiosk answers a till": True, "drawn in its sandbox": drawn}


def _in_the_sandbox(machine, script):
    """Runs the release's Python under a copy of the kiosk's unit. Gives what it printed."""
    unit = re.sub(_NOT_SANDBOX, "", (CHECKOUT / "systemd" / host.SERVICE).read_text(), flags=re.M)
    start = f"ExecStart=/opt/sigkiosk/current/bin/python -I {script}"
    own = f"[Service]\nType=oneshot\n{start}\nStandardOutput=truncate:/run/rig-sandbox.out\n"
    machine.write("/run/systemd/system/rig-sandbox.service", unit + own)
    return machine.run("systemctl start rig-sandbox; s=$?; cat /run/rig-sandbox.out; exit $s")
