"""Frame times, ink latency, idle load and start-up at 800 x 480, in a real window under Xvfb.

Run from the project's root: python -m tests.benchmarks.screens
"""

import os
import tempfile
import time
from collections import deque
from pathlib import Path

import numpy as np
import pygame

from drivers.emulators.live import EmulatedPad
from drivers.pen import PenSample
from kiosk.cli.run import prepare_process
from kiosk.demo import cast, scenes
from kiosk.demo.stage import KIOSK_PX, Stage
from kiosk.flow.states import Event, Press, State
from kiosk.screens.screen import Screen
from kiosk.screens.window import open_window
from tests.kiosk.screens.x11 import until, x_server

IDLE_S = 20


def report(what, seconds):
    median, high, most = np.percentile(seconds, [50, 99, 100]) * 1000
    print(f"{what:48} median {median:6.2f}  p99 {high:6.2f}  max {most:6.2f} ms  n={len(seconds)}")


def clocks():
    """The wall clock, and the CPU time of all threads, which a busy machine hardly changes."""
    return np.array([time.monotonic(), time.process_time()])


def report_both(what, pairs):
    for name, seconds in zip(("wall", "CPU"), np.transpose(pairs), strict=True):
        report(f"{what} ({name})", seconds)


class StampingStage(Stage):
    def _reader(self, deliver):
        self.arrivals = deque()

        def stamp(event):
            self.arrivals.append(clocks())
            deliver(event)

        return super()._reader(stamp)


class Probe:
    """Frames are timed in the drawing thread's CPU time, the copy to the X server included."""

    def __init__(self, stage):
        self.window = open_window(KIOSK_PX)
        self.screen = Screen(stage.terminal, self.window)
        self.ink_frames, self.page_frames, self.latencies = [], {}, []
        self._stage, self._unshown, self._spent_s = stage, [], 0.0
        self._hear, stage.terminal.on_pad = stage.terminal.on_pad, self._timed_hear

    def _timed_hear(self, event):
        start_s = time.thread_time()
        self._hear(event)
        self._spent_s += time.thread_time() - start_s
        arrived = self._stage.arrivals.popleft()
        if isinstance(event, PenSample) and event.touching:
            self._unshown.append(arrived)

    def step(self):
        page, self._spent_s = self.screen.page, 0.0
        pygame.event.get()
        self._stage.terminal.step(0.008)
        start_s = time.thread_time()
        self.screen.show()
        spent_s = self._spent_s + time.thread_time() - start_s
        if self.screen.page is not page:
            self.page_frames.setdefault(self.screen.view.state, []).append(spent_s)
        elif self._unshown:
            self.ink_frames.append(spent_s)
        self.latencies += [clocks() - arrived for arrived in self._unshown]
        self._unshown = []


def visits():
    writer, verdicts = cast.SIGNERS["1001"][1], []
    with cast.throwaway_service() as service, StampingStage(service) as stage:
        prepare_process(stage.terminal.stop)
        probe = Probe(stage)
        stage.pump = probe.step
        cast.enrol_signers(service)
        for attempt in range(10):
            scenes.go_idle(stage)
            scenes.ask_to_pay(stage, "1001")
            stage.write(
                writer.forgery(attempt) if attempt % 2 else writer.genuine(9 + attempt), True
            )
            start = clocks()
            stage.terminal.press(Press(Event.NEXT))
            stage.wait(lambda: probe.screen.view.state is not State.SIGN)
            verdicts.append(clocks() - start)
            scenes.show_staff(stage)
            stage.press(Event.SWITCH)
            stage.press(Event.REFUSE)
    pygame.quit()
    report("frame with new ink", probe.ink_frames)
    for state, frames in probe.page_frames.items():
        report(f"frame with a new page: {state.name}", frames)
    report_both("sample's arrival to ink in the window", probe.latencies)
    report_both("Done to verdict in the window", verdicts)


def start_and_idle(display, folder):
    def cpu_s():
        tasks = Path(f"/proc/{kiosk.pid}/task").iterdir()
        return sum(int((task / "schedstat").read_text().split()[0]) for task in tasks) / 1e9

    def lit(at):
        return display.picture().get_at(at)[:3] != (0, 0, 0)

    (folder / "data").mkdir()
    (folder / "data" / "settings.toml").write_text("[till]\nport = 0\n")
    start_s = time.monotonic()
    with (
        EmulatedPad() as pad,
        display.sigkiosk("run", "--data", folder / "data", "--pad", pad.name) as kiosk,
    ):
        until(lambda: lit((5, 5)), "the first screen", every_s=0.02)
        print(f"first screen after {time.monotonic() - start_s:.2f} s ({cpu_s():.2f} s of CPU)")
        until(lambda: display.picture().get_at((230, 430)).r < 100, "idle", every_s=0.02)
        print(f"ready after {time.monotonic() - start_s:.2f} s ({cpu_s():.2f} s of CPU)")
        for name in ("idle", "idle with no pad"):
            time.sleep(5)
            before_s = cpu_s()
            time.sleep(IDLE_S)
            print(f"{name}: {(cpu_s() - before_s) / IDLE_S:.2%} of a core")
            pad.unplug()
        status = Path(f"/proc/{kiosk.pid}/status").read_text()
        print("resident:", int(status.split("VmRSS:")[1].split()[0]) // 1024, "MiB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name, x_server(Path(name), KIOSK_PX) as display:
        start_and_idle(display, Path(name))
        os.environ.update(display.environment)
        visits()
