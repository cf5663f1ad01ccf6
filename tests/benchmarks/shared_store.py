"""Customers sign at a real `sigkiosk run` while commands use its store. It needs Xvfb and xdotool.

python -m tests.benchmarks.shared_store [VISITS]
"""

import json
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

from drivers.emulators.live import EmulatedPad
from drivers.pen import PadInfo
from kiosk.capture.playback import pen_movement
from kiosk.service.log_check import verify_log
from kiosk.service.service import Service
from kiosk.service.signers.enrolment_request import Enrolment
from models.formats.files import write_ink
from models.synthetic.writer import Writer
from tests.kiosk.records_support import STAFF
from tests.kiosk.screens.x11 import until, x_server

CUSTOMER, OTHER = Writer(11), Writer(12)


def run_commands(folder, stop):
    files = [folder / f"{attempt}.csv" for attempt in range(6)]
    for attempt, path in enumerate(files):
        write_ink(OTHER.genuine(attempt), path)
    lines = [
        ["key", "recovery", "--replace"],
        ["enroll", "other", *files[:5]],
        ["verify", "other", files[5]],
        ["signers", "unlock", "customer"],
        ["backup", folder],
        ["key", "rotate"],
        ["erase", "other", "--yes"],
        ["audit", "verify"],
    ]
    rounds = 0
    while not stop.is_set():
        rounds += 1
        for line in lines:
            command = [sys.executable, "-m", "kiosk", "--data", folder / "data", *line]
            done = subprocess.run(command, capture_output=True, text=True)
            assert done.returncode in ((0, 1) if line[0] == "verify" else (0,)), done.stderr
    return rounds * len(lines)


def visit(service, ask, display, pad, attempt):
    def opened():
        try:
            return ask({"signer": "customer", "reference": str(attempt)})["id"]
        except OSError as error:
            # Only while the kiosk is starting, or still shows the last result.
            if getattr(error, "code", 503) not in (409, 503):
                raise
            return None

    def judged():
        display.do("key", "Return")
        return service.visits.get(visit_id).tries

    visit_id = until(opened, "room for a request", every_s=0.5)
    until(service.visits.active, "the visit")
    time.sleep(2)
    movement = pen_movement(CUSTOMER.genuine(attempt), PadInfo("", "", 203, 130, True, 100))
    pad.play(movement, real_time=False)
    pad.wait()
    until(display.is_still, "the end of the ink")
    until(judged, "a verdict", every_s=1)
    return service.visits.cancel(visit_id)


def main(visits=10):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with (
        tempfile.TemporaryDirectory() as name,
        Service.open(data := Path(name, "data"), create=True) as service,
        x_server(Path(name), (800, 480)) as display,
        EmulatedPad() as pad,
        ThreadPoolExecutor(1) as pool,
    ):
        (data / "settings.toml").write_text(f"[till]\nport = {port}\n")
        service.signers.enrol(Enrolment("customer"), list(map(CUSTOMER.genuine, range(5))), STAFF)
        token, stop = service.tokens.issue("lane", "till", STAFF), threading.Event()

        def ask(body):
            headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
            headers["Idempotency-Key"] = body["reference"]
            request = Request(
                f"http://127.0.0.1:{port}/v1/requests", json.dumps(body).encode(), headers
            )
            with build_opener(ProxyHandler({})).open(request) as answer:
                return json.load(answer)

        with display.sigkiosk("run", "--data", data, "--pad", pad.name) as kiosk:
            display.do("mousemove", 400, 20)
            commands = pool.submit(run_commands, Path(name), stop)
            try:
                done = [visit(service, ask, display, pad, 10 + n) for n in range(visits)]
            finally:
                stop.set()
            print(
                commands.result(),
                "commands;",
                dict(Counter(one.tries[0].verdict.value for one in done)),
            )
            kiosk.terminate()
            assert kiosk.wait(60) == 0
        assert verify_log(service.store, [one.receipt for one in done]).faults == []


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
