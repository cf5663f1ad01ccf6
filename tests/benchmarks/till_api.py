"""Times the till API against `demo --serve`: python -m tests.benchmarks.till_api

It gives the latency that a till sees, and the CPU time that the terminal's whole process spends,
also as a multiple of that for the cheapest call in the same run.
"""

import http.client
import json
import statistics
import time
import uuid
from functools import partial
from urllib.parse import urlsplit

from kiosk.api.watch import MAX_WAITS_PER_TILL
from tests.kiosk.api.support import served_demo

CALLS = 300
VISITS = 40
SALE = {"amount": "42.50", "currency": "EUR", "text": "Three books"}


class Till:
    """On http.client, whose own time is small beside the server's."""

    def __init__(self, address, token):
        self.connection = http.client.HTTPConnection(urlsplit(address).netloc)
        self.headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}

    def send(self, path, body=None, key=None):
        headers = self.headers | {"Idempotency-Key": key or uuid.uuid4().hex}
        content = None if body is None else json.dumps(body).encode()
        self.connection.request("POST" if content else "GET", path, content, headers)

    def receive(self):
        response = self.connection.getresponse()
        content = response.read()
        assert response.status < 300, content
        return json.loads(content) if content.startswith(b"{") else content

    def call(self, *call):
        self.send(*call)
        return self.receive()

    def create(self, signer, **more):
        request = self.call("/v1/requests", {**SALE, "signer": signer, **more})
        return f"/v1/requests/{request['id']}"

    def pay(self):
        path = self.create("test-accept", reference=uuid.uuid4().hex)
        request = self.call(f"{path}?wait=60")
        assert request["outcome"] == "accept"
        return path, request["reference"]

    def server_cpu_ms(self):
        self.connection.close()  # The server may have closed it, if it was idle.
        lines = self.call("/metrics").decode().splitlines()
        return next(
            1000 * float(line.split()[1]) for line in lines if line.startswith("process_cpu")
        )


def taken_ms(work):
    began = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - began)


class Table:
    def __init__(self, till):
        self.till = till
        self.cheapest_ms = None
        print(f"{'ms':40} {'median':>7} {'95th':>7} {'CPU':>7} {'ratio':>7}")

    def measure(self, name, work, times=CALLS):
        work()
        before_ms = self.till.server_cpu_ms()
        latencies_ms = [taken_ms(work) for _ in range(times)]
        cpu_ms = (self.till.server_cpu_ms() - before_ms) / times
        self.cheapest_ms = self.cheapest_ms or cpu_ms
        self.row(name, latencies_ms, cpu_ms, cpu_ms / self.cheapest_ms)

    def row(self, name, latencies_ms, *more):
        spread = statistics.median(latencies_ms), statistics.quantiles(latencies_ms, n=20)[-1]
        print(f"{name:40}", *(f"{value:7.2f}" for value in (*spread, *more)), flush=True)

    def idle(self, name, seconds=20):
        before_ms = self.till.server_cpu_ms()
        time.sleep(seconds)
        print(f"{name}: {(self.till.server_cpu_ms() - before_ms) / seconds / 10:.2f} % of a core")


def wake_ms(till, waiter):
    """From sending a cancel, which must reach the disk, to the answer of a waiting poll."""
    path = till.create("test-busy")
    waiter.send(f"{path}?wait=60")
    time.sleep(0.1)
    till.send(f"{path}/cancel", {})
    heard_ms = taken_ms(waiter.receive)
    till.receive()
    return heard_ms


def main():
    with served_demo() as demo:
        till, staff = (Till(demo["address"], demo[name]) for name in ("token", "staff_token"))
        polls = [Till(demo["address"], demo["token"]) for _ in range(MAX_WAITS_PER_TILL)]
        paid, reference = till.pay()
        time.sleep(2)  # The template is refitted after a first accept.
        table = Table(till)
        for name, path in {
            "public key": "/v1/public-key",
            "read a request": paid,
            "find by reference": f"/v1/requests?reference={reference}",
            "receipt": f"{paid}/receipt",
            "SVG": f"{paid}/signature.svg",
            "PNG": f"{paid}/signature.png",
            "status": "/v1/status",
            "metrics": "/metrics",
        }.items():
            table.measure(name, partial(till.call, path))
        table.measure("retry", partial(till.call, "/v1/requests", {"signer": "nobody"}, "key"))
        # An unknown signer's request is finished, with its receipt, in the same commit.
        table.measure("create", partial(till.create, "nobody"))
        table.measure(
            "create, 20,000 characters", partial(till.create, "nobody", text="咖" * 20_000)
        )
        table.row("a cancel reaches a long poll", [wake_ms(till, polls[0]) for _ in range(VISITS)])
        table.measure("a whole payment, signed at once", till.pay, VISITS)

        sign_in = {"operator": demo["operator"], "pin": demo["pin"]}
        staff.headers["Staff-Session"] = staff.call("/v1/staff/session", sign_in)["session"]
        table.measure("staff: the desk", partial(staff.call, "/v1/staff/desk"))
        review = paid.replace("requests", "staff/visits")
        table.measure("staff: a review", partial(staff.call, review), VISITS)

        table.idle("Idle")
        waited_for = till.create("test-busy")
        for poll in polls:
            poll.connection.close()
            poll.send(f"{waited_for}?wait=60")
        time.sleep(1)
        table.measure(f"read, beside {len(polls)} long polls", partial(till.call, paid))
        table.idle(f"With {len(polls)} long polls waiting")


if __name__ == "__main__":
    main()
