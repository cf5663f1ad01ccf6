"""One side of `release.py`: a process that measures the checkout which is on its path.

It runs on that checkout's own kiosk, `Setting` and `Counter`, so it may import only what 0.1.0 had
too. Each line that it reads calls a method of `Side`. Times are wall and CPU seconds.
"""

import json
import os
import sys
import tempfile
import time
from argparse import Namespace
from contextlib import ExitStack
from functools import cached_property, partial
from pathlib import Path
from unittest.mock import patch

from kiosk.service.service import Service
from models.verification.verifier import Verifier
from tests.benchmarks.speed import commands, processes, screens
from tests.benchmarks.speed import counter as counters
from tests.benchmarks.speed.figures import Timings
from tests.benchmarks.speed.setting import PIN, REGULARS, STAFF, Setting

_CLICK_S = 0.08
# A new screen takes no press for half a second.
_SETTLE_S = 0.3


def seconds(timings):
    return timings.wall_ms[0] / 1000, timings.cpu_ms[0] / 1000


def regular(turn):
    signer = list(REGULARS)[turn % len(REGULARS)]
    return signer, REGULARS[signer].genuine(20 + turn)


class Side:
    def __init__(self, setting, stack):
        self._setting, self._stack, self._later = setting, stack, {}

    def make_large_store(self):
        self._setting.large_store()

    @cached_property
    def _small_store(self):
        return self._setting.small_store()

    @cached_property
    def _verifier(self):
        (verifier := Verifier()).warm_up()
        return verifier

    def command(self, name, turn):
        signer, ink = regular(turn)
        path = commands.saved(self._setting, ink)
        if name == "verify":
            line = ["--data", self._small_store, name, signer, path]
        else:
            line = ["--data", self._setting.large_store(), name, path]
        run = partial(processes.run, *line, statuses=(0, 1))
        return seconds(processes.command_timings().repeat(1, run))

    def identify(self, turn):
        def open_and_identify():
            with Service.open(self._setting.large_store(), verifier=verifier) as service:
                assert service.identify(ink, STAFF).candidates[0][0] == signer

        (signer, ink), verifier = regular(turn), self._verifier
        with processes.on(processes.ONE_CORE):
            return seconds(Timings().repeat(1, open_and_identify))

    def first_start(self, on_all_cores):
        """Until it is ready for a till, with no kernel compiled."""
        cores = processes.ALL_CORES if on_all_cores else processes.ONE_CORE
        with (
            patch.dict(os.environ, NUMBA_CACHE_DIR=str(self._setting.new_path())),
            patch.object(processes, "launch", partial(processes.launch, cores=cores)),
            counters.Counter(self._setting, self._small_store) as counter,
            counter.running() as (_, ready),
        ):
            return ready

    def start_kiosk(self, is_large):
        setting = self._setting
        data = setting.large_store() if is_large else setting.small_store()
        self._counter = counter = self._stack.enter_context(counters.Counter(setting, data))
        for writer in [] if is_large else setting.writers:
            references, self._later[writer.name] = screens.ten_references(writer.genuine)
            counter.service.signers.enrol(screens.Enrolment(writer.name), references, STAFF)
        self._stack.enter_context(counter.running())
        return setting.writers_are

    def stop_kiosk(self):
        self._stack.close()

    def memory_mib(self, field):
        self._counter.rest()
        return processes.memory_mib(self._counter.kiosk, field)

    def sign_in(self):
        self._staff = staff = self._counter.caller("staff")
        session = staff.call("/v1/staff/session", {"operator": STAFF.name, "pin": PIN})
        staff.headers["Staff-Session"] = session["session"]

    def search(self, words):
        self._staff.hang_up()
        self._counter.rest()
        call = partial(self._staff.call, "/v1/staff/signers/search", {"words": words})
        return seconds(self._counter.timings().repeat(1, call))

    def done(self, number, turn, way, reach_s):
        def write(ink):
            time.sleep(_SETTLE_S)
            counter.rest()
            counter.pad.play(counters.pen_movement(ink, counters._PAPER), real_time=False)
            counter.pad.wait()
            counter.rest()  # The packets came at once, so the lift is when it has taken them in.
            time.sleep(reach_s - _CLICK_S)
            if way == "mouse":
                counter.do("mousedown 1")
            time.sleep(_CLICK_S)

        counter, writer = self._counter, self._setting.writers[number]
        inks = self._later[writer.name] if turn % 2 else writer.forgeries
        counter.write, timings = write, counter.timings()
        press = partial(counter.do, "mouseup 1") if way == "mouse" else counter.tap_done
        counter.visit(writer.name, inks[turn], timings, press)
        return seconds(timings)


def main(corpus, writers, signers, keep):
    options = Namespace(corpus=Path(corpus), writers=writers, signers=signers, rounds=1)
    options.keep = keep and Path(keep)
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # What the kiosk or X prints is no answer.
    folder = tempfile.TemporaryDirectory(prefix="sigkiosk-speed-")
    with answers, folder, ExitStack() as stack:
        side = Side(Setting(Path(folder.name), options), stack)
        for method, *arguments in map(json.loads, sys.stdin):
            print(json.dumps(getattr(side, method)(*arguments)), file=answers)


if __name__ == "__main__":
    main(*json.loads(sys.argv[1]))
