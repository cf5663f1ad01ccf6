"""The virtual test rig. It needs root, mmdebstrap, qemu-system-x86 and qemu-user-static.

    python -m tests.rig.run FOLDER [STEP...]

With no steps it runs them all, in order. Each builds on what those before it left in FOLDER,
where the guest stays paused if they are not all run. `stop` ends it.
"""

import json
import shutil
import sys
import time
from pathlib import Path

from tests.rig import arm, installing, power, serving
from tests.rig.machine import Machine

STEPS = {
    step.__name__.replace("_", "-"): step
    for step in (
        installing.build,
        installing.install,
        serving.boot,
        serving.signature,
        serving.idle,
        serving.timers,
        serving.watchdog,
        serving.hot_plug,
        serving.kernel_pads,
        power.power_cuts,
        serving.loud_failures,
        installing.failed_upgrade,
        installing.upgrade,
        installing.remove,
        arm.aarch64,
    )
}


def main(folder, *names):
    machine = Machine(Path(folder).resolve())
    if names == ("stop",):
        machine.cut_power()
        return
    try:
        for name in names or STEPS:
            scripts = machine.share / "tests"
            shutil.copytree(Path(__file__).parents[1], scripts, dirs_exist_ok=True)
            start_s = time.monotonic()
            shown = STEPS[name](machine)
            print(f"{name} ({time.monotonic() - start_s:.0f} s): {json.dumps(shown)}", flush=True)
    finally:
        if machine.pid:
            machine.qmp("stop")


if __name__ == "__main__":
    if len(sys.argv) < 2 or not {*sys.argv[2:]} <= {*STEPS, "stop"}:
        sys.exit(f"{__doc__}\nSteps: {' '.join(STEPS)}")
    main(*sys.argv[1:])
