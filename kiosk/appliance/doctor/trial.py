"""The check of the models: one verdict, on made-up signatures.

It runs in a process of its own, since a library built for a newer CPU kills its process.
"""

import json
import signal
import subprocess
import sys
import time
from pathlib import Path

from kiosk.appliance.doctor.result import CheckResult, DoctorContext, fault, ok, warning
from kiosk.settings import load_settings

_GOAL_MS = 100
_REINSTALL = "Install sigkiosk again (on a terminal, after `install.sh --remove`)"


def models(context: DoctorContext) -> CheckResult:
    command = [sys.executable, "-P", "-m", __name__, str(context.data)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode < 0:
        return fault(f"loading them died of {signal.Signals(-done.returncode).name}", _REINSTALL)
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2]
        unreadable = "CalibrationError" in cause
        remedy = "Delete the calibration file, or fit it again" if unreadable else _REINSTALL
        return fault(cause.partition(": ")[2] if unreadable else cause, remedy)
    result = json.loads(done.stdout)
    if not result["sane"]:
        return fault("they cannot tell two writers apart", _REINSTALL)
    message = f"{result['version']}; a verdict took {result['verdict_ms']:.0f} ms"
    if outdated := ", ".join(result["outdated"]):
        remedy = "Run `sigkiosk calibrate` again, or delete the calibration file"
        cause = f"your calibration is for earlier experts, so the shipped fit serves for {outdated}"
        return warning(f"{message}; {cause}", remedy)
    if result["verdict_ms"] > _GOAL_MS:
        remedy = "Check the load (`top`), and a Pi's power and heat (`vcgencmd get_throttled`)"
        return warning(f"{message}, and should take under {_GOAL_MS}", remedy)
    return ok(message)


def _try_a_verdict(data: Path) -> dict[str, object]:
    # Only the child process may load these.
    from models.synthetic.writer import Writer
    from models.verification.verifier import Verifier

    settings = load_settings(data)
    chosen = settings.verification
    verifier = Verifier(chosen.verifier, chosen.preset, settings.calibration_file(data))
    *references, genuine = (Writer(1).genuine(attempt) for attempt in range(6))
    template = verifier.build_template(references)
    stranger = verifier.verify(template, Writer(2).genuine(0))
    start_s = time.perf_counter()
    owner = verifier.verify(template, genuine)
    verdict_ms = 1000 * (time.perf_counter() - start_s)
    sane = owner.score > stranger.score
    return {
        "version": verifier.version,
        "verdict_ms": verdict_ms,
        "sane": sane,
        "outdated": verifier.outdated,
    }


if __name__ == "__main__":
    print(json.dumps(_try_a_verdict(Path(sys.argv[1]))))
