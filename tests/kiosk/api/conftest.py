import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files

import pytest

from tests.kiosk.api.support import CHROMIUM, PATIENCE_S, Caller, Counter, eventually, served_demo
from tests.kiosk.records_support import Desk


@pytest.fixture
def stopped_counter(tmp_path):
    counter = Counter(Desk(tmp_path / "data"))
    yield counter
    counter.stop()
    counter.service.close()


@pytest.fixture
def counter(stopped_counter):
    return stopped_counter.start()


@pytest.fixture(scope="session")
def shop_port():
    """A web server of the shop's own, which holds a copy of the example till."""
    handler = partial(SimpleHTTPRequestHandler, directory=str(files("kiosk.demo")))
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.server_port
        server.shutdown()


@pytest.fixture(scope="session")
def _demo_process(shop_port):
    with (
        served_demo("--origin", f"http://127.0.0.1:{shop_port}") as printed,
        Caller(printed["address"], printed["staff_token"]) as staff,
    ):
        yield printed, staff


@pytest.fixture
def demo(_demo_process):
    """The real verifier and the test signers. No test leaves a request open for the next."""
    printed, staff = _demo_process
    eventually(lambda: staff.get("/v1/status").json()["ready"])
    yield printed
    if any(staff.get("/v1/status").json()["queue"].values()):
        staff.sign_in(printed["operator"], printed["pin"])
        for visit in staff.get("/v1/staff/desk").json()["open"]:
            staff.post(f"/v1/staff/visits/{visit['request']['id']}/cancel")


@pytest.fixture
def demo_till(demo):
    with Caller(demo["address"], demo["token"]) as till:
        yield till


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("no chromium on the PATH")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE_S * 1000)
    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic"]
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=flags)


@pytest.fixture
def page(browser):
    """A test fails if its page throws, breaks its own policy or asks any other host."""
    faults = []
    local = ("http://127.0.0.1:", "http://localhost:", "data:", "blob:")
    with browser.new_context(viewport={"width": 1280, "height": 860}) as context:
        page = context.new_page()
        page.set_default_timeout(PATIENCE_S * 1000)
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda call: call.url.startswith(local) or faults.append(call.url))
        yield page
    assert not faults
