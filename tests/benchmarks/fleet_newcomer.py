"""A real `sigkiosk run` joins a large fleet while customers sign at it. It needs Xvfb and xdotool.

    python -m tests.benchmarks.fleet_newcomer [SIGNERS]

Each signer is a real enrolment of five full-size samples (the same five), so 100,000 take about
8 GB of temporary files. Then enrolments elsewhere are timed until it can judge them.
"""

import json
import os
import socket
import statistics
import sys
import tempfile
import time
import zlib
from functools import cache, partial
from itertools import count
from pathlib import Path
from unittest.mock import patch
from urllib.request import ProxyHandler, build_opener
from urllib.request import Request as HttpRequest

from drivers.emulators.live import EmulatedPad
from kiosk.fleet.background import syncing
from kiosk.service.service import Service
from kiosk.service.signer_admin.enrolment import record_enrolment
from kiosk.service.signers.enrolment_request import Enrolment
from kiosk.service.visits import lifecycle
from kiosk.service.visits.visit import Request, Source, VisitKind
from kiosk.store.codec import encode_inks
from models.synthetic.writer import Writer
from tests.benchmarks.shared_store import CUSTOMER, visit
from tests.kiosk.fleet.branch import Branch, sync
from tests.kiosk.fleet.postgres import running_postgres
from tests.kiosk.records_support import STAFF
from tests.kiosk.screens.x11 import until, x_server


def fill(service, signers):
    samples = encode_inks(list(map(Writer(3).genuine, range(5))))
    with patch("zlib.compress", cache(zlib.compress)):
        for start in range(0, signers, 1000):
            with service.transactions.writing() as tx:
                for number in range(start, min(start + 1000, signers)):
                    request = Request(VisitKind.ENROL, str(number), source=Source.FILE)
                    begun, _ = lifecycle.open_visit(tx, request, "")
                    record_enrolment(tx, begun, Enrolment(str(number)), samples, STAFF)
    print(f"{signers:,} signers, each {len(zlib.compress(samples, 1)):,} bytes of ink", flush=True)


def processor_s(pid):
    return sum(map(int, Path(f"/proc/{pid}/stat").read_text().split(")")[-1].split()[11:13])) / 100


def memory(pid):
    """Resident at its peak, and now: the program's own, and the libraries' files."""
    status = dict(line.split(":") for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    return {n: f"{int(status[n].split()[0]) // 1024} MiB" for n in ("VmHWM", "RssAnon", "RssFile")}


def time_enrolments(there, desk, ask, rounds=15):
    """A till names each signer as soon as they arrive, and the kiosk builds their template."""
    here, arrived_s, ready_s = desk.service, [], []
    templates = "SELECT 1 FROM derived WHERE subject = ? AND name LIKE 'template %'"
    with syncing(there.replica, lambda: False):
        for writer in map(Writer, range(20, 20 + rounds)):
            time.sleep(6)  # for the last result to leave the screen
            name, inks = f"new {len(arrived_s)}", list(map(writer.genuine, range(5)))
            subject = there.signers.enrol(Enrolment(name), inks, STAFF).signer.subject
            start = time.monotonic()
            until(partial(here.signers.exists, name), "the enrolment", every_s=0.02)
            arrived_s.append(time.monotonic() - start)
            request = ask({"signer": name, "reference": name})
            until(partial(desk.sql, templates, subject), "the template", every_s=0.02)
            ready_s.append(time.monotonic() - start)
            here.visits.cancel(request["id"])
    for label, times in [("arrives", arrived_s), ("is ready to judge", ready_s)]:
        print(
            f"enrolment {label}: median {statistics.median(times):.2f} s, worst {max(times):.2f} s"
        )


def main(signers=100_000):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with (
        running_postgres(durable=True) as server,
        tempfile.TemporaryDirectory() as name,
        x_server(Path(name), (800, 480)) as display,
        EmulatedPad() as pad,
    ):
        branch = Branch(server, Path(name))
        fill(branch.first.service, signers)
        sync(branch.first)
        new = branch.lone_desk()
        new.service.close()
        new.service = here = Service.open(new.data)
        here.warm_up()  # as the installer does: a kiosk that has to compile keeps 70 MiB more
        (new.data / "settings.toml").write_text(f"[till]\nport = {port}\n")
        here.signers.enrol(Enrolment("customer"), list(map(CUSTOMER.genuine, range(5))), STAFF)
        headers = {"Authorization": f"Bearer {here.tokens.issue('lane', 'till', STAFF)}"}

        def ask(body):
            more = {"Content-Type": "application/json", "Idempotency-Key": body["reference"]}
            url = f"http://127.0.0.1:{port}/v1/requests"
            request = HttpRequest(url, json.dumps(body).encode(), headers | more)
            with build_opener(ProxyHandler({})).open(request) as answer:
                return json.load(answer)

        with display.sigkiosk("run", "--data", new.data, "--pad", pad.name) as kiosk:
            display.do("mousemove", 400, 20)
            visit(here, ask, display, pad, 9)
            cpu_before_s = processor_s(kiosk.pid)
            print("memory before:", memory(kiosk.pid), flush=True)
            branch.ask_to_join(new)
            branch.approve(new)
            start = time.monotonic()
            for served in count():
                if here.signers.exists(str(signers - 1)):
                    break
                here.signers.unlock("customer", STAFF)
                assert visit(here, ask, display, pad, 10 + served).tries
            wall_s, cpu_s = time.monotonic() - start, processor_s(kiosk.pid)
            assert here.signers.count() == signers + 1
            print(f"taken in within {wall_s:.0f} s, with {served} visits served meanwhile")
            print(f"the kiosk's processor time, visits included: {cpu_s - cpu_before_s:.0f} s")
            print("memory after:", memory(kiosk.pid))
            print(f"its store: {here.store.size_bytes() / 1e9:.2f} GB", flush=True)
            print("load:", os.getloadavg())
            time_enrolments(branch.first.service, new, ask)
            print("memory at the end:", memory(kiosk.pid), "load:", os.getloadavg())
            kiosk.terminate()
            assert kiosk.wait(60) == 0
        branch.close()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
