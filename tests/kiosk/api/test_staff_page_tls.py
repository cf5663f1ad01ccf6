"""The staff page over TLS, and what pages of other origins can do with it."""

import pytest
from playwright.sync_api import Error, expect

from kiosk.api.server import staff_link
from tests.kiosk.api.staff_page_support import approve, open_desk, open_review, press
from tests.kiosk.api.support import OPERATOR, PATIENCE_S, PIN
from tests.kiosk.records_support import ACCEPT, REFER

READ_THE_DESK = """async ([url, token, signIn]) => {
  const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
  const call = async (path, how) => (await fetch(`${url}/v1/staff/${path}`, how)).json();
  const body = JSON.stringify(signIn);
  headers["Staff-Session"] = (await call("session", { method: "POST", headers, body })).session;
  return call("desk", { headers });
}"""


def test_a_teller_works_over_tls_and_only_a_listed_origin_may_call(
    browser, stopped_counter, shop_port
):
    listed, unlisted = f"http://127.0.0.1:{shop_port}", f"http://localhost:{shop_port}"
    counter = stopped_counter.start(f'tls_on_loopback = true\norigins = ["{listed}"]')
    assert counter.url.startswith("https://")
    with browser.new_page() as untrusting, pytest.raises(Error, match="ERR_CERT_AUTHORITY"):
        untrusting.goto(counter.url)

    with browser.new_page(ignore_https_errors=True) as page:
        page.set_default_timeout(PATIENCE_S * 1000)
        referred = counter.desk.once(REFER)
        open_desk(page, counter)
        approve(open_review(page))
        expect(page.locator("#recent")).to_contain_text("Approved by staff")
        assert counter.service.visits.get(referred.id).decided_by == OPERATOR
        page.locator("#ask").get_by_label("Customer ID").fill("ana")
        press(page, "Ask for a signature")
        counter.sign(ACCEPT)
        expect(page.locator("#recent li").first).to_contain_text("Accepted")

        token = counter.token("desk-1", "staff")
        given = [counter.url, token, {"operator": OPERATOR, "pin": PIN}]
        page.goto(f"{unlisted}/")
        with pytest.raises(Error, match="Failed to fetch"):
            page.evaluate(READ_THE_DESK, given)
        page.goto(f"{listed}/")
        assert page.evaluate(READ_THE_DESK, given)["recent"][0]["signer_name"] == "Ana Lima"

        # Not even a listed page may put the teller's buttons under its own.
        with page.expect_console_message(lambda line: "frame-ancestors" in line.text):
            page.set_content(f'<iframe src="{staff_link(counter.url, token)}"></iframe>')
