"""A real `sigkiosk run`, seen only from outside: its pad, its pixels, its port and its process."""

import mmap
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager, suppress

from drivers.emulators.live import EmulatedPad
from drivers.emulators.wacom import Wacom4Device
from drivers.pen import PadInfo, PenSample
from kiosk.capture.playback import pen_movement
from kiosk.service.service import Service
from tests.benchmarks.speed import processes
from tests.benchmarks.speed.figures import Timings
from tests.benchmarks.speed.setting import STAFF
from tests.benchmarks.speed.till import Till
from tests.kiosk.screens.x11 import until, x_server

_WIDTH_PX, _HEIGHT_PX = 800, 480
# Between the header and the buttons, so that a pressed button or the pointer is no change.
_WATCHED_ROWS = 140, 370
_PAD_LINES, _PAPER = (8500, 3300), PadInfo("", "", 170, 56, True, 100)
_DONE_MM, _DONE_PX = (145, 62), (660, 430)
# A sooner tap is taken for the dot of an i, or for one that was meant for the screen before.
_REACH_S = 0.52


class Counter:
    def __init__(self, setting, data):
        self.data, self._folder = data, setting.new_path()
        self._folder.mkdir()
        with socket.create_server(("127.0.0.1", 0)) as free:
            self._port = free.getsockname()[1]
        (data / "settings.toml").write_text(f"[till]\nport = {self._port}\n")

    def __enter__(self):
        with ExitStack() as stack:
            use = stack.enter_context
            use(processes.on(processes.OTHER_CORES))
            self.service = use(Service.open(self.data))
            self._tokens = {
                scope: self.service.tokens.issue(f"{scope}-{self._folder.name}", scope, STAFF)
                for scope in ("till", "staff")
            }
            self.pad = use(EmulatedPad(Wacom4Device(size=_PAD_LINES)))
            self._display = use(x_server(self._folder, (_WIDTH_PX, _HEIGHT_PX)))
            dump = use((self._folder / "Xvfb_screen0").open("rb"))
            self._pixels = use(mmap.mmap(dump.fileno(), 0, prot=mmap.PROT_READ))
            # One that stays, since starting xdotool takes longer than a verdict.
            how = {"stdin": subprocess.PIPE, "env": self._display.environment, "bufsize": 0}
            self._hands = use(subprocess.Popen(["xdotool", "-"], **how))
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *exception):
        self._stack.close()

    @contextmanager
    def running(self):
        """Gives the (wall, CPU) seconds to its first screen, and until it is ready for a till."""
        until(lambda: not any(self._look()[::4]), "a dark screen")
        environment, address = dict(self._display.environment), self._folder / "notify"
        address.unlink(missing_ok=True)
        environment["NOTIFY_SOCKET"] = str(address)
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
            systemd.bind(str(address))
            systemd.settimeout(180)
            dark, start_s = self._look()[::4], time.perf_counter()
            line = ["run", "--data", self.data, "--pad", self.pad.name]
            with processes.launch(line, environment=environment) as self.kiosk:
                try:
                    self._until(lambda: self._look()[::4] != dark, "the first screen", 0.004)
                    first_screen = time.perf_counter() - start_s, self.cpu_s()
                    while b"READY=1" not in systemd.recv(4096):
                        pass
                    self.till = self.caller()
                    self._until(self._is_ready, "a ready terminal", 0.01)
                    ready = time.perf_counter() - start_s, self.cpu_s()
                    self.do("mousemove {} {}".format(*_DONE_PX))
                    yield first_screen, ready
                finally:
                    self.kiosk.terminate()

    def caller(self, scope="till"):
        caller = Till(self._port, self._tokens[scope])
        self._stack.callback(caller.hang_up)
        return caller

    def cpu_s(self):
        return processes.cpu_s(self.kiosk)

    def timings(self):
        return Timings(self.cpu_s)

    def share_of_core(self, seconds):
        before_s = self.cpu_s()
        time.sleep(seconds)
        return 100 * (self.cpu_s() - before_s) / seconds

    def do(self, line):
        self._hands.stdin.write(f"{line}\n".encode())

    def type(self, text):
        self.do(f"type --delay 0 {text}")
        time.sleep(0.2)
        self.rest()

    def rest(self):
        """Until it has nothing left to do."""
        self._until(lambda: all(self._sleeps() for _ in range(4)), "the kiosk at rest", 0.002)

    def wait_until_free(self):
        self.till.hang_up()
        self._until(self._is_free, "a free terminal", 0.02)
        self.rest()

    def ask(self, signer, timings=None, **more):
        """Up to the screen for signing. Gives the request's address."""
        self.service.signers.unlock(signer, STAFF)
        self.wait_until_free()
        path = []
        self.show(lambda: path.append(self.till.create(signer, **more)), timings)
        return path[0]

    def write(self, ink):
        self.pad.play(pen_movement(ink, _PAPER), real_time=False)
        self.pad.wait()
        self.rest()
        time.sleep(_REACH_S)
        self.rest()

    def touch(self, x_mm, y_mm):
        """A whole tap's packets, at once."""
        self.pad.play([PenSample(t, x_mm, y_mm, True, 0.5) for t in (0, 0.03)], real_time=False)

    def tap_done(self):
        self.touch(*_DONE_MM)

    def show(self, act, timings=None, quiet_s=0):
        """Times `act` up to the last change of the pixels before the kiosk rests."""
        seen, changed, still = self._look(), None, 0
        cpu_s, start_s = self.cpu_s(), time.perf_counter()
        act()
        while still < 20 or time.perf_counter() < start_s + changed[0] + quiet_s:
            time.sleep(0.0002)
            if (now := self._look()) != seen:
                seen, still = now, 0
                changed = time.perf_counter() - start_s, self.cpu_s() - cpu_s
            elif changed:
                still = still + 1 if processes.is_asleep(self.kiosk) else 0
            assert time.perf_counter() < start_s + 60, "the screen did not change"
        if timings:
            timings.add(*changed)

    def visit(self, signer, ink, timings, press_done=None, before_done=None, asking=None):
        """One try, with a till that waits for it. Gives the finished request."""
        path, waiting = self.ask(signer, asking, reference=signer), self.caller()
        waiting.send(f"{path}?wait=60")
        self.write(ink)
        if before_done:
            before_done()
        self.show(press_done or self.tap_done, timings)
        self.till.hang_up()
        request = self.till.call(f"{path}/cancel", {})
        waiting.receive()
        waiting.hang_up()
        assert request["tries"] == 1, f"a signature of {signer} was not judged"
        return request

    def _look(self):
        top, bottom = (4 * _WIDTH_PX * (_HEIGHT_PX - row) for row in _WATCHED_ROWS)
        return self._pixels[-top:-bottom]

    def _sleeps(self):
        time.sleep(0.002)
        return processes.is_asleep(self.kiosk)

    def _is_ready(self):
        self.till.hang_up()
        with suppress(ConnectionError):
            return self.till.call("/v1/status")["ready"]

    def _is_free(self):
        self.do("key Escape")
        time.sleep(0.02)
        return not self.till.call("/v1/status")["busy"]

    def _until(self, condition, what, every_s):
        until(lambda: self.kiosk.poll() is not None or condition(), what, every_s=every_s)
        assert self.kiosk.poll() is None, f"the kiosk stopped before {what}"
