"""A real server on a free loopback port, and the programs that call it."""

import json
import shutil
import subprocess
import sys
import time
import uuid
from contextlib import ExitStack, contextmanager

import httpx

from kiosk.api.server import serving
from kiosk.demo.emulated_kiosk import EmulatedKiosk
from kiosk.demo.serve import running_in_background
from kiosk.flow.states import FlowEvent, State
from tests.kiosk.records_support import STAFF

PATIENCE_S = 120
OPERATOR, PIN = "Tess", "2580"
# The shell is the same engine, and does not draw a browser's window around every page.
_CHROMIUMS = ("chromium-headless-shell", "chromium", "chromium-browser")
CHROMIUM = next(filter(None, map(shutil.which, _CHROMIUMS)), None)


def eventually(condition):
    give_up_s = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        assert time.monotonic() < give_up_s, "it never happened"
        time.sleep(0.02)
    return result


def refusal(response):
    return response.status_code, response.json().get("error")


class Caller(httpx.Client):
    def __init__(self, url, token, verify=False):
        super().__init__(
            base_url=url,
            headers={"Authorization": f"Bearer {token}"} if token else {},
            timeout=PATIENCE_S,
            limits=httpx.Limits(max_connections=None),
            trust_env=False,
            verify=verify,
        )

    def ask(self, key=None, **body):
        headers = {"Idempotency-Key": key or uuid.uuid4().hex}
        return self.post("/v1/requests", json=body, headers=headers)

    def create(self, **body):
        return self.ask(**body).raise_for_status().json()

    def read(self, request, **query):
        return self.get(f"/v1/requests/{request['id']}", params=query).raise_for_status().json()

    def until(self, status, request):
        while request["status"] not in (status, "finished"):
            request = self.read(request, wait=60, seen=request["status"])
        assert request["status"] == status
        return request

    def outcome(self, request):
        return self.until("finished", request)["outcome"]

    def cancel(self, request):
        return self.post(f"/v1/requests/{request['id']}/cancel").raise_for_status().json()

    def sign_in(self, operator=OPERATOR, pin=PIN):
        answer = self.post("/v1/staff/session", json={"operator": operator, "pin": pin})
        self.headers["Staff-Session"] = answer.raise_for_status().json()["session"]
        return self


class Counter:
    """The server, the flow and the emulated pad, with a verifier and a clock that tests steer."""

    def __init__(self, desk):
        self.desk = desk
        self._running = ExitStack()
        self._tokens = {}
        desk.enrol("ana", name="Ana Lima")

    @property
    def service(self):
        return self.desk.service

    def start(self, till_settings="", port=0):
        self.stop()
        self.desk.restart(f"[till]\nport = {port}\n{till_settings}")
        self.stage = EmulatedKiosk(self.service)
        self.server = self._running.enter_context(serving(self.stage.terminal))
        self._running.enter_context(running_in_background(self.stage, None))
        self.url = self.server.url
        self.till = self.caller("lane-1")
        return self

    def stop(self):
        self._running.close()

    def token(self, name, scope="till"):
        if name not in self._tokens:
            self._tokens[name] = self.service.tokens.issue(name, scope, STAFF)
        return self._tokens[name]

    def caller(self, name, scope="till", **how):
        caller = Caller(self.url, name and self.token(name, scope), **how)
        self._running.callback(caller.close)
        return caller

    def staff(self):
        if not self.service.operators.all():
            self.service.operators.add(OPERATOR, PIN, STAFF)
        return self.caller("desk-1", "staff").sign_in()

    def sign(self, *decisions):
        """The customer signs once for each decision."""
        for decision in decisions:
            self.stage.until(State.SIGN, State.RETRY)
            if self.stage.state is State.RETRY:
                self.stage.press(FlowEvent.NEXT)
            with self.desk.verifier.deciding(decision):
                self.stage.sign(self.desk.ink())

    def clear_screen(self):
        self.stage.press(FlowEvent.CANCEL)


@contextmanager
def served_demo(*arguments, launcher=()):
    """`sigkiosk demo --serve` as its own process. Gives what it printed."""
    command = [*launcher, sys.executable, "-m", "kiosk", "demo", "--serve", "--port", "0", "--json"]
    with subprocess.Popen([*command, *arguments], stdout=subprocess.PIPE, text=True) as process:
        try:
            printed = json.loads(process.stdout.readline())
            assert "address" in printed, printed
            yield {**printed, "pid": process.pid}
        finally:
            process.terminate()
    assert process.returncode == 0
