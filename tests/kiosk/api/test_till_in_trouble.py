"""The example till in a browser, as a shop has it: over TLS, through restarts and a full disk."""

import shutil
import socket
import subprocess
import threading
from contextlib import contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files
from pathlib import Path

import jwt
import pytest
from playwright.sync_api import expect

from drivers.emulators.live import EmulatedPad
from kiosk.api.certificate import certificate_of
from kiosk.flow.states import FlowEvent, State
from kiosk.service.service import Service
from kiosk.service.visits.visit import Outcome
from tests.kiosk.api.example_till import button, headline, next_sale, open_till, pay
from tests.kiosk.api.support import CHROMIUM, Caller, served_demo
from tests.kiosk.records_support import ACCEPT, REFER, STAFF, Desk
from tests.kiosk.screens.x11 import HAVE_X, x_server

DISK_FULL = "The terminal's disk is full"


@pytest.fixture
def shop(shop_port):
    return f"http://127.0.0.1:{shop_port}"


@pytest.fixture
def port():
    """A terminal comes back at the address that it had."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def sales(service):
    visits = service.visits.latest(50)
    return [visit.outcome for visit in reversed(visits) if visit.request.till]


@contextmanager
def shop_over_tls(certificate):
    handler = partial(SimpleHTTPRequestHandler, directory=str(files("kiosk.demo")))
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.socket = certificate.server_context().wrap_socket(
            server.socket, server_side=True, do_handshake_on_connect=False
        )
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"https://127.0.0.1:{server.server_port}"
        server.shutdown()


@contextmanager
def page_trusting(browser, *certificates):
    """In a browser of its own, which takes these keys and no other."""
    pins = ",".join(one.key_pin.removeprefix("sha256//") for one in certificates)
    flags = ["--disable-gpu", "--disable-quic", f"--ignore-certificate-errors-spki-list={pins}"]
    with browser.browser_type.launch(executable_path=CHROMIUM, args=flags) as trusting:
        yield trusting.new_page()


def test_over_tls_from_another_origin_it_needs_the_terminals_key(
    browser, stopped_counter, tmp_path
):
    with Desk(tmp_path / "shop").service as other:
        shops_own = certificate_of(other)
    with shop_over_tls(shops_own) as origin:
        counter = stopped_counter.start(f'tls_on_loopback = true\norigins = ["{origin}"]')
        assert counter.url.startswith("https://")

        with page_trusting(browser, shops_own) as page:
            pay(open_till(page, counter, origin), "ana")
            expect(headline(page)).to_have_text("No answer")
        assert sales(counter.service) == []

        with page_trusting(browser, shops_own, certificate_of(counter.service)) as page:
            pay(open_till(page, counter, origin), "ana")
            counter.sign(ACCEPT)
            expect(headline(page)).to_have_text("Paid")
            expect(page.locator("#signature")).to_have_js_property("naturalWidth", 512)
            with page.expect_download() as saving:
                page.get_by_text("Save the signed receipt").click()
            receipt = saving.value.path().read_text()
    claims = jwt.decode(receipt, counter.service.public_key_pem(), ["EdDSA"], {"verify_iat": False})
    assert (claims["outcome"], claims["amount"]) == ("accept", "42.50")


@pytest.mark.skipif(not HAVE_X, reason="install xvfb and xdotool")
def test_a_terminal_that_is_killed_in_mid_payment_fails_that_sale_once(page, shop, port, tmp_path):
    def start_kiosk():
        return display.sigkiosk("run", "--data", desk.data, "--pad", pad.name)

    desk = Desk(tmp_path / "data")
    desk.service.close()
    (desk.data / "settings.toml").write_text(f'[till]\nport = {port}\norigins = ["{shop}"]')
    with Service.open(desk.data) as service:
        token = service.tokens.issue("lane-1", "till", STAFF)
    page.goto(f"{shop}/till.html#address=http://127.0.0.1:{port}&token={token}")
    page.get_by_label("Let someone who is not enrolled sign").check()
    with x_server(tmp_path, (800, 480)) as display, EmulatedPad() as pad:
        with start_kiosk():
            pay(page, "bea")
            expect(page.locator("#advice")).to_have_text("The customer is signing.")
        expect(headline(page)).to_have_text("No answer")
        expect(button(page, "Cancel")).to_be_enabled()
        page.reload()
        with start_kiosk():
            expect(page.locator("#advice")).to_contain_text("failed or restarted. Ask again")
            next_sale(page)
            button(page, "Ask for a signature").click()
            expect(page.locator("#advice")).to_have_text("The customer is signing.")
    with Service.open(desk.data) as service:
        assert sales(service) == [Outcome.FAILED, None]


@pytest.mark.parametrize("decision", [ACCEPT, REFER])
def test_a_verdict_that_the_till_missed_outlasts_a_restart(
    page, stopped_counter, shop, port, decision
):
    counter = stopped_counter.start(f'origins = ["{shop}"]', port)
    page.route("**/v1/requests/*", lambda route: route.abort())
    pay(open_till(page, counter, shop), "ana")
    expect(headline(page)).to_have_text("No answer")
    counter.sign(decision)

    counter.start(f'origins = ["{shop}"]', port)
    page.unroute("**/v1/requests/*")

    if decision is REFER:
        expect(page.locator("#advice")).to_contain_text("Call staff")
        counter.service.visits.approve(counter.service.visits.latest(1)[0].id, STAFF, "passport")
    expect(headline(page)).to_have_text("Paid")
    assert len(sales(counter.service)) == 1


def test_a_signature_that_the_disk_has_no_room_for_is_not_paid(page, stopped_counter, shop):
    def allow_pages(count):
        with counter.service.store.connections.writing() as db:
            db.execute(f"PRAGMA max_page_count = {count}")

    counter = stopped_counter.start(f'origins = ["{shop}"]')
    open_till(page, counter, shop).get_by_label("For").fill("Terms. " * 2_000)
    pay(page, "ana")
    counter.stage.until(State.READ_REQUEST)
    counter.stage.press(FlowEvent.NEXT)
    allow_pages(1)
    counter.sign(ACCEPT)
    expect(headline(page)).to_have_text(DISK_FULL)
    expect(button(page, "Cancel")).to_be_enabled()

    allow_pages(100_000)
    expect(headline(page)).to_have_text("Not paid")
    assert sales(counter.service) == [Outcome.FAILED]


@pytest.fixture
def demo_on_a_small_disk(tmp_path):
    """Gives what the demo printed, and a file on the disk that only its process has mounted."""
    private = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    mount = 'mount -t tmpfs -o size=32m none "$0"'
    if not shutil.which("unshare") or subprocess.run([*private, mount, tmp_path]).returncode:
        pytest.skip("no private mounts here")
    script = f'echo $$ > "$0.pid" && {mount} && TMPDIR="$0" exec "$@"'
    (disk := tmp_path / "disk").mkdir()
    with served_demo(launcher=[*private, script, disk]) as printed:
        process = int(disk.with_suffix(".pid").read_text())
        filler = Path(f"/proc/{process}/root{disk}/filler")
        yield printed, filler
        filler.unlink(missing_ok=True)


def test_on_a_real_full_disk_the_till_says_so_and_goes_on_after_it(page, demo_on_a_small_disk):
    printed, filler = demo_on_a_small_disk
    page.goto(printed["example_till"])
    with suppress(OSError):
        filler.write_bytes(bytes(40_000_000))
    with Caller(printed["address"], printed["token"]) as other:
        while other.ask(signer="nobody").is_success:  # The write-ahead log has room of its own.
            pass
        assert other.get("/v1/status").json()["store"]["problem"] == "disk-full"

    pay(page, "test-accept")
    expect(headline(page)).to_have_text(DISK_FULL)
    button(page, "Cancel").click()
    expect(page.locator("#advice")).to_contain_text("cancelled")
    next_sale(page)

    pay(page, "test-accept")
    expect(headline(page)).to_have_text(DISK_FULL)
    filler.unlink()
    expect(headline(page)).to_have_text("Paid")
    expect(page.locator("#earlier strong")).to_have_text("Not paid")
