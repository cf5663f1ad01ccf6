"""A PDF from the till's upload to its signed file, at a real `sigkiosk run`."""

from functools import partial

from tests.benchmarks.documents import scan, text
from tests.benchmarks.speed.commands import timed
from tests.benchmarks.speed.counter import Counter
from tests.benchmarks.speed.figures import Figure, Timings
from tests.benchmarks.speed.setting import REGULARS

_FILES = {
    "2 pages of text": partial(text, 2),
    "500 pages of text": partial(text, 500),
    "100 scans, 49 MB": partial(scan, 100),
}
# The kiosk sleeps while another process draws the page, so its rest alone proves nothing.
_QUIET_S = 1.5
_PRESS_SIGN = "mousemove 730 445 click 1"


def measure(setting):
    data, signers = setting.small_store(), iter(REGULARS)
    with Counter(setting, data) as counter, counter.running():
        for name, make in _FILES.items():
            visit, steps = sign(counter, next(signers), make())
            for what, timings in steps.items():
                yield Figure(f"A PDF of {name}: {what}", timings.wall_ms[0], "ms")
            signed = setting.new_path(".pdf")
            counter.till.hang_up()
            signed.write_bytes(counter.till.call(f"/v1/requests/{visit}/document.pdf"))
            line = ["--data", data, "receipt", "verify", signed]
            yield timed(setting, lambda _, line=line: line).figure(f"`receipt verify` of {name}")


def sign(counter, signer, pdf):
    """Gives the request's id, and each step's timing."""
    steps, till, requests = {}, counter.till, []

    def step(what):
        return steps.setdefault(what, Timings())

    def ask():
        signers = [{"signer": signer, "places": [{"page": 1, "box_mm": [20, 20, 60, 25]}]}]
        requests.append(till.call("/v1/requests", {"document": document["id"], "signers": signers}))

    counter.wait_until_free()
    document = step("upload").time(till.call, "/v1/documents", pdf)
    counter.show(ask, step("the request to its page on the screen"), _QUIET_S)
    for key, what in {"Down": "scrolling", "End": "going to the last page"}.items():
        counter.show(partial(counter.do, f"key {key}"), step(what), _QUIET_S)
    counter.show(partial(counter.do, _PRESS_SIGN), None, _QUIET_S)
    counter.write(REGULARS[signer].genuine(800))
    counter.show(counter.tap_done, step('"Done" to verdict on screen'))
    till.hang_up()
    visit = requests[0]["id"]
    signed = step("fetching it at once").time(till.call, f"/v1/requests/{visit}/document.pdf")
    assert signed.startswith(pdf)
    return visit, steps
