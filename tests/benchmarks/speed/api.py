"""What a till and the staff page wait for, from a real `sigkiosk run`."""

import time
from datetime import date, timedelta

from tests.benchmarks.speed.counter import Counter
from tests.benchmarks.speed.figures import Figure
from tests.benchmarks.speed.setting import PIN, REGULARS, STAFF

_SIGNER, _WRITER = list(REGULARS.items())[1]
_LONG_POLLS = 60


def measure(setting):
    small, large = setting.stores().items()
    calls = 30 * setting.rounds
    for size, data in (small, large):
        with Counter(setting, data) as counter, counter.running():
            paid = counter.visit(_SIGNER, _WRITER.genuine(600), None)
            path = f"/v1/requests/{paid['id']}"
            time.sleep(0.2)
            counter.rest()
            yield from growing_with_the_store(counter, path, calls, size)
            if data == small[1]:
                yield from evidence(counter, path, calls)
                yield from waiting(counter, path, calls)


def timed(counter, what, times, work, *arguments):
    work(*arguments)
    return counter.timings().repeat(times, work, *arguments).figure(f"API: {what}")


def growing_with_the_store(counter, path, calls, size):
    till, staff = counter.caller(), counter.caller("staff")
    # An unknown signer's request is finished, with its receipt, in the same commit.
    yield timed(counter, f"create a request, {size}", calls, till.create, "nobody")
    yield timed(counter, f"read it, {size}", calls, till.call, path)
    found = f"/v1/requests?reference={_SIGNER}"
    yield timed(counter, f"find it by reference, {size}", calls, till.call, found)
    sign_in = {"operator": STAFF.name, "pin": PIN}
    staff.headers["Staff-Session"] = staff.call("/v1/staff/session", sign_in)["session"]
    yield timed(counter, f"staff's desk, {size}", calls, staff.call, "/v1/staff/desk")
    review = path.replace("requests", "staff/visits")
    yield timed(counter, f"staff's review, {size}", calls // 10, staff.call, review)
    search = "/v1/staff/signers/search", {"words": "no such name"}
    yield timed(counter, f"staff's search by name, {size}", calls // 30, staff.call, *search)
    days = f"from={date.today() - timedelta(29)}&to={date.today()}"
    for what, call in {
        "the review's explanation": [f"{review}/explanation"],
        "a dispute page": [f"{review}/dispute.html"],
        "a signer's page": ["/v1/staff/signer/details", {"signer": _SIGNER}],
        "a signer's history": ["/v1/staff/signer/history", {"signer": _SIGNER}],
        "a signer's visits": ["/v1/staff/visits/search", {"signer": _SIGNER}],
        "visits with an outcome that none has": ["/v1/staff/visits/search", {"outcome": "failed"}],
        "a month's report": [f"/v1/staff/report.html?{days}"],
    }.items():
        yield timed(counter, f"{what}, {size}", calls // 30, staff.call, *call)


def evidence(counter, path, calls):
    till = counter.caller()
    for what, address in {
        "status": "/v1/status",
        "metrics": "/metrics",
        "a receipt": f"{path}/receipt",
        "a signature as SVG": f"{path}/signature.svg",
        "a signature as PNG": f"{path}/signature.png",
    }.items():
        yield timed(counter, what, calls, till.call, address)

    def create_long():
        till.create("nobody", text="咖" * 20_000)

    yield timed(counter, "create a request of 20,000 characters", calls, create_long)


def waiting(counter, paid, calls):
    def answer_to(act):
        act()
        return polls[0].receive()

    polls, heard = [counter.caller() for _ in range(_LONG_POLLS)], counter.timings()
    for attempt in range(calls // 10):
        path = counter.ask(_SIGNER)
        polls[0].hang_up()
        polls[0].send(f"{path}?wait=60&seen=active")
        counter.write(_WRITER.genuine(601 + attempt))
        heard.time(answer_to, counter.tap_done)
        counter.till.call(f"{path}/cancel", {})
    yield heard.figure('API: "Done" to the answer of a long poll')
    path = counter.ask(_SIGNER)
    for poll in polls:
        poll.hang_up()
        poll.send(f"{path}?wait=60")
    time.sleep(2.5)
    counter.rest()
    beside = f"beside {_LONG_POLLS} long polls"
    yield timed(counter, f"read a request {beside}", calls, counter.caller().call, paid)
    yield Figure(f"Load with {_LONG_POLLS} long polls", counter.share_of_core(2), "% of a core")
