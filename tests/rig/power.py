"""Power cuts: QEMU is killed while the real service writes, so the guest's disk cache is lost.

To save a boot for each cut, the guest resumes from a state saved with the data partition
unmounted and out of its cache. Each round thus mounts the partition just as the cut left it.
"""

import json
import random
import secrets
import time

from kiosk import host
from tests.rig.images import sh
from tests.rig.machine import wait_for
from tests.rig.serving import guest_script, wait_until_active

CUTS, QUICK_CUTS = 20, 5
# QEMU saves no guest that has the shared folder mounted.
_PREPARE = """
systemctl stop sigkiosk 'sigkiosk-*.timer' 'sigkiosk-*.service'
mkfifo -m 666 /run/order
cp -r /opt/sigkiosk/current/cache/numba /dev/shm
chown -R sigkiosk /dev/shm/numba
mkdir /run/copy
cp -r /run/rig/site /run/rig/tests /run/copy
umount /run/rig
"""
_FORGET_THE_PARTITION = """
umount /var/lib/sigkiosk
sync
blockdev --flushbufs /dev/vdb
echo 3 > /proc/sys/vm/drop_caches
"""


def _heard(machine):
    return [json.loads(line) for line in machine.acks.read_text().split("\n")[:-1]]


def _round(machine, state, acknowledged, unsynced=False):
    """Checks what was acknowledged before, and then cuts. Gives what was said in between."""
    seed = secrets.token_hex()
    rng = random.Random(seed)
    machine.start(state)
    order = {"acknowledged": acknowledged, "seed": seed, "unsynced": unsynced}
    machine.run("mount /dev/vdb /var/lib/sigkiosk; cat > /run/order", json.dumps(order))
    wanted = rng.randint(4, 10)

    def enough():
        heard = _heard(machine)
        return len(heard) >= wanted or (heard and heard[-1][0] == "failed")

    wait_for(enough, "the service's writes", every_s=0.05)
    time.sleep(rng.uniform(0, 0.3))
    machine.cut_power()
    return _heard(machine)


def power_cuts(machine):
    state, disk, spare = (machine.work / name for name in ("state", "data.img", "data.spare"))
    machine.ensure_running()
    machine.run(_PREPARE)
    script = guest_script("busy_terminal").replace("/run/rig", "/run/copy")
    variables = f"--property=EnvironmentFile={host.ENVIRONMENT}"
    machine.run(f"systemd-run --quiet {variables} env NUMBA_CACHE_DIR=/dev/shm/numba {script}")
    loaded = wait_for(lambda: _heard(machine), "the service to load", 900)
    assert loaded == [["loaded"]], loaded
    machine.run(_FORGET_THE_PARTITION)
    machine.save_state(state)
    machine.cut_power()

    # The rig must be able to fail: with SQLite's syncing off, a cut has to lose something.
    sh("cp", "--sparse=always", disk, spare)
    unsafe = _round(machine, state, [], unsynced=True)
    assert unsafe[0] == ["checked"], unsafe
    control = _round(machine, state, unsafe[1:])
    assert control[0][0] == "failed", "a cut lost nothing even with syncing off"
    spare.replace(disk)

    acknowledged, cuts = [], QUICK_CUTS if machine.quick else CUTS
    for cut in range(cuts + 1):
        checked, *said = _round(machine, state, acknowledged)
        assert checked == ["checked"], checked
        assert said[-1][0] != "failed", said[-1]
        if cut < cuts:
            acknowledged += said
    state.unlink()

    machine.ensure_running()
    wait_until_active(machine)
    machine.run("sigkiosk audit verify")
    lost = control[0][1].strip().splitlines()[-1]
    return {"cuts": cuts, "acknowledgements kept": len(acknowledged), "with syncing off": lost}
