"""Times the till API against `demo --serve`, as a till sees it: python -m tests.benchmarks.till_api

Each call is also given as a multiple of the cheapest one, for the public key, in the same run.
"""

import http.client
import json
import statistics
import time
import uuid
from urllib.parse import urlsplit

from kiosk.api.watch import MAX_WAITS_PER_TILL
from tests.kiosk.api.support import served_demo

CALLS = 200
PAYMENTS = 40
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

    def metric(self, name):
        lines = self.call("/metrics").decode().splitlines()
        return next(float(line.split()[1]) for line in lines if line.startswith(name))


def timed_ms(work, times=CALLS):
    taken = []
    for _ in range(times + 1):
        began = time.perf_counter()
        work()
        taken.append(1000 * (time.perf_counter() - began))
    return taken[1:]


def main():
    with served_demo() as demo:
        till, staff = (Till(demo["address"], demo[name]) for name in ("token", "staff_token"))

        def report(name, taken_ms):
            median, slow = statistics.median(taken_ms), statistics.quantiles(taken_ms, n=20)[-1]
            print(f"{name:44} {median:7.2f} {slow:7.2f} {median / cheapest_ms:7.1f}", flush=True)

        def pay():
            path = till.create("test-accept", reference=uuid.uuid4().hex)
            request = till.call(f"{path}?wait=60")
            assert request["outcome"] == "accept"
            return path, request["reference"]

        def create_and_cancel(created_ms, heard_ms, **more):
            began = time.perf_counter()
            path = till.create("test-busy", **more)
            created_ms.append(1000 * (time.perf_counter() - began))
            polls[0].send(f"{path}?wait=60")
            time.sleep(0.05)
            began = time.perf_counter()
            till.send(f"{path}/cancel", {})
            polls[0].receive()
            heard_ms.append(1000 * (time.perf_counter() - began))
            till.receive()
            time.sleep(0.05)

        paid, reference = pay()
        cheapest_ms = statistics.median(timed_ms(lambda: till.call("/v1/public-key")))
        print(f"{'ms':44} {'median':>7} {'95th':>7} {'x key':>7}")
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
            report(name, timed_ms(lambda path=path: till.call(path)))
        stranger = {**SALE, "signer": "a-stranger"}
        report(
            "retry with the same key", timed_ms(lambda: till.call("/v1/requests", stranger, "k"))
        )

        polls = [Till(demo["address"], demo["token"]) for _ in range(MAX_WAITS_PER_TILL)]
        created_ms, long_ms, heard_ms = [], [], []
        for _ in range(PAYMENTS):
            create_and_cancel(created_ms, heard_ms)
            create_and_cancel(long_ms, [], text="咖" * 20_000)
        report("create", created_ms)
        report("create, with 20,000 characters", long_ms)
        report("from a cancel to its long poll's answer", heard_ms)
        report("a whole payment, signed at once", timed_ms(pay, PAYMENTS))

        sign_in = {"operator": demo["operator"], "pin": demo["pin"]}
        staff.headers["Staff-Session"] = staff.call("/v1/staff/session", sign_in)["session"]
        report("staff: the desk", timed_ms(lambda: staff.call("/v1/staff/desk")))
        review = paid.replace("requests", "staff/visits")
        report("staff: a review", timed_ms(lambda: staff.call(review), PAYMENTS))

        till.connection.close()  # It has been idle for longer than the server allows.
        waited_for = till.create("test-busy")
        for poll in polls:
            poll.connection.close()
            poll.send(f"{waited_for}?wait=60")
        time.sleep(1)
        report(f"read a request beside {len(polls)} long polls", timed_ms(lambda: till.call(paid)))
        print(f"Process CPU with those polls waiting: {idle_percent(till):.2f} % of a core")
        till.call(f"{waited_for}/cancel", {})
        time.sleep(1)
        print(f"Process CPU when idle: {idle_percent(till):.2f} % of a core")


def idle_percent(till, seconds=20):
    before_s = till.metric("process_cpu_seconds_total")
    till.connection.close()
    time.sleep(seconds)
    return 100 * (till.metric("process_cpu_seconds_total") - before_s) / seconds


if __name__ == "__main__":
    main()
