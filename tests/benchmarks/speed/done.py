"""From "Done" to the screen, soon after the pen lifts: this code and a release, by turns.

    python -m tests.benchmarks.speed.done --release DIR

Each has a process that runs this file on that checkout's own code, kiosk and `Counter`. So it may
import only what 0.1.0 had too.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import median

from tests.benchmarks.speed import counter as counters
from tests.benchmarks.speed import screens
from tests.benchmarks.speed.__main__ import SHARED
from tests.benchmarks.speed.figures import Figure, Timings, table
from tests.benchmarks.speed.setting import STAFF, Setting

AGAINST_RELEASE = 0.5, 0.3
# From the lift to the press. A pen that lands within 0.35 s is taken to be dotting an i.
REACH_S = {"mouse": 0.3, "pen": 0.4}
_CLICK_S = 0.08
# A new screen takes no press for half a second.
_SETTLE_S = 0.3


def parser():
    parser = argparse.ArgumentParser("python -m tests.benchmarks.speed.done")
    add = parser.add_argument
    add("--release", type=Path, metavar="DIR", required=True, help="a checkout of the release")
    add("--corpus", type=Path, default=SHARED / "corpora/pen/svc2004-task2", help="SVC2004 Task 2")
    add("--writers", type=int, default=6, help="how many of its writers make four visits (6)")
    add("--serve", action="store_true", help=argparse.SUPPRESS)
    parser.set_defaults(rounds=1)
    return parser


def visit(counter, signer, ink, way):
    def write(ink):
        time.sleep(_SETTLE_S)
        counter.rest()
        counter.pad.play(counters.pen_movement(ink, counters._PAPER), real_time=False)
        counter.pad.wait()
        counter.rest()  # The packets came at once, so the lift is when it has taken them in.
        time.sleep(REACH_S[way] - _CLICK_S)
        if way == "mouse":
            counter.do("mousedown 1")
        time.sleep(_CLICK_S)

    counter.write, timings = write, counter.timings()
    press = partial(counter.do, "mouseup 1") if way == "mouse" else counter.tap_done
    counter.visit(signer, ink, timings, press)
    return timings.wall_ms[0] / 1000, timings.cpu_ms[0] / 1000


def serve(options):
    """Makes a visit for each line that it reads, and prints the wall and CPU seconds."""
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # What the kiosk or X prints is no answer.
    with answers, tempfile.TemporaryDirectory(prefix="sigkiosk-speed-") as folder:
        setting = Setting(Path(folder), options)
        with counters.Counter(setting, setting.small_store()) as counter:
            later = {}
            for writer in setting.writers:
                references, later[writer.name] = screens.ten_references(writer.genuine)
                counter.service.signers.enrol(screens.Enrolment(writer.name), references, STAFF)
            with counter.running():
                print(json.dumps(setting.writers_are), file=answers)
                for number, turn, way in map(json.loads, sys.stdin):
                    writer = setting.writers[number]
                    inks = later[writer.name] if turn % 2 else writer.forgeries
                    print(json.dumps(visit(counter, writer.name, inks[turn], way)), file=answers)


def launch(checkout):
    environment = os.environ | {"PYTHONPATH": str(checkout), "PYGAME_HIDE_SUPPORT_PROMPT": "1"}
    environment |= {"OPENBLAS_NUM_THREADS": "1", "SIGKIOSK_SHARED": str(SHARED)}
    line = [sys.executable, "-P", __file__, *sys.argv[1:], "--serve"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    return subprocess.Popen(line, env=environment, **pipes)


def answer(process):
    return json.loads(process.stdout.readline() or sys.exit("a kiosk failed: see above"))


def compare(options):
    checkouts = {"the release": options.release.resolve(), "this code": Path(__file__).parents[3]}
    timings = {way: {name: Timings() for name in checkouts} for way in REACH_S}
    load = os.getloadavg()[0]
    with ExitStack() as stack:
        kiosks = {name: stack.enter_context(launch(path)) for name, path in checkouts.items()}
        writers_are, _ = map(answer, kiosks.values())
        for number in range(options.writers):
            for turn in range(4):
                way = list(REACH_S)[(number + turn // 2) % 2]
                for name in sorted(kiosks, reverse=bool((number // 2 + turn) % 2)):
                    print(json.dumps([number, turn, way]), file=kiosks[name].stdin)
                    timings[way][name].add(*answer(kiosks[name]))
    figures = []
    for way, by_name in timings.items():
        what = f'"Done" by {way} to the screen, {1000 * REACH_S[way]:.0f} ms after the lift'
        figures += [one.figure(f"{what}: {name}") for name, one in by_name.items()]
        old, new = by_name.values()
        ratio = median(new.wall_ms) / median(old.wall_ms)
        figures.append(Figure(f"{what}, against the release", ratio, "times", AGAINST_RELEASE))
        figures.append(new.against(old, f"{what}, against the release, in CPU time"))
    print(f"Load {load:.1f} beforehand. Writers: {writers_are}.\n\n{table(figures)}")


if __name__ == "__main__":
    options = parser().parse_args()
    (serve if options.serve else compare)(options)
