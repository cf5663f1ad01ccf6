"""A whole terminal that draws into memory, a till that calls it, and the clock that they share."""

import http.client
import json
import threading
import time
from contextlib import ExitStack, closing, contextmanager
from urllib.parse import urlsplit

import pygame

from drivers.emulators.live import EmulatedPad
from drivers.reader import PadReader
from kiosk.api.server import serving
from kiosk.flow.states import Press, State
from kiosk.flow.terminal import Terminal
from kiosk.screens.drawing.fonts import load_fonts
from kiosk.screens.screen import Screen
from kiosk.screens.window import Window
from kiosk.service.service import Service
from tests.kiosk.records_support import STAFF, FakeClock

# The first start after an install compiles the models.
PATIENCE_S = 300


class WriteFailedError(Exception):
    """The till was told that the store failed, or the screen went out of service."""


class WanderingClock(FakeClock):
    def go_wrong(self, seconds, synchronised):
        """The board's clock is now that far from the true time, and NTP may even vouch for it."""
        true_ms = FakeClock().reading.wall_ms + self.reading.uptime_ms
        self._change(wall_ms=true_ms + round(seconds * 1000), synchronised=synchronised)


class Till:
    """On http.client, whose own time is small beside the server's."""

    def __init__(self, url, token):
        self._connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=PATIENCE_S)
        self._headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        self.close = self._connection.close

    def send(self, path, body=None, key=""):
        headers = self._headers | {"Idempotency-Key": key}
        if isinstance(body, bytes):
            content, headers["Content-Type"] = body, "application/pdf"
        else:
            content = None if body is None else json.dumps(body).encode()
        self._connection.request("POST" if content else "GET", path, content, headers)

    def call(self, *call):
        try:
            self.send(*call)
            response = self._connection.getresponse()
        except ConnectionError:  # The server closes an idle one. Every call is safe to repeat.
            self.close()
            self.send(*call)
            response = self._connection.getresponse()
        content = response.read()
        assert response.status != 500, content
        answer = json.loads(content) if content.startswith(b"{") else content
        if response.status == 503 and answer["error"] in ("disk-full", "store-failed"):
            raise WriteFailedError(answer["message"])
        return answer


class Shop(ExitStack):
    """Time stands still until `pass_time`, so that a slow machine times nothing out."""

    def __init__(self, data, disk):
        super().__init__()
        self.disk, self.disk_is_filling = disk, False
        self.clock = WanderingClock()
        (data / "settings.toml").write_text("[till]\nport = 0\n")
        service = self.enter_context(Service.open(data, create=True, clock=self.clock))
        self.service = service
        self.pad = self.enter_context(EmulatedPad())
        self._read = threading.Condition()
        self._unread_bytes = 0
        self.terminal = Terminal(
            service,
            lambda deliver: PadReader(self._connect, deliver),
            load_fonts,
            lambda: self.clock.reading.uptime_ms / 1000,
        )
        self._screen = Screen(self.terminal, Window(pygame.Surface((800, 480))))
        token = service.tokens.issue("lane", "till", STAFF)
        server = self.enter_context(serving(self.terminal))
        self.till = self.enter_context(closing(Till(server.url, token)))
        self.enter_context(self.terminal)
        flow = threading.Thread(target=self._run, name="flow", daemon=True)
        flow.start()
        self.callback(flow.join)
        self.callback(self.terminal.stop)
        self.wait(lambda status: status.state is State.IDLE and status.pad)

    def _run(self):
        """Each page is drawn, but the pen goes straight to the flow, so that noise taps nothing."""
        terminal = self.terminal
        while not terminal.stopping:
            terminal.step(show=self._screen.show)

    def _connect(self):
        """The reader polls again only once it has handed over all that it read."""
        connection, sizes = self.pad.connect(), []
        poll = connection.poll

        def counting_poll():
            with self._read:
                self._unread_bytes -= sizes.pop() if sizes else 0
                self._read.notify_all()
            return poll()

        connection.on_bytes = lambda _, data: sizes.append(len(data))
        connection.poll = counting_poll
        return connection

    def send_from_pad(self, data):
        with self._read:
            self._unread_bytes = len(data)
            self.pad.send(data)
            assert self._read.wait_for(lambda: self._unread_bytes <= 0, PATIENCE_S), "pad unread"

    def wait(self, condition):
        terminal = self.terminal
        met = terminal.wait_for(lambda: condition(terminal.status), PATIENCE_S)
        assert met, f"the terminal hangs: {terminal.status}"

    def settle(self):
        """Gives the screen's state, once it has dealt with all that came before."""
        before = []
        self.terminal.post(lambda: before.append(self.terminal.status))
        self.wait(lambda status: before and status is not before[0] and not status.busy)
        if (state := self.terminal.status.state) is State.FAILSAFE:
            raise WriteFailedError("the screen is out of service")
        return state

    def press(self, event, value=""):
        self.terminal.press(Press(event, value))
        return self.settle()

    def press_and_go_on(self, event, after_s):
        """For races: it waits that long in real time, and not for the screen."""
        self.terminal.press(Press(event))
        time.sleep(after_s)

    @contextmanager
    def unplugged(self):
        self.pad.unplug()
        try:
            self.wait(lambda status: status.no_pad)
            yield
        finally:
            self.pad.plug_in()
            self.wait(lambda status: status.pad)

    def leave_room(self, room_bytes):
        self.disk_is_filling = True
        self.disk.leave_room(room_bytes)

    def pass_time(self, seconds):
        self.clock.wait(seconds)
        return self.settle()
