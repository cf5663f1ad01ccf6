"""The example till, against the demo, in headless Chromium."""

import pytest
from playwright.sync_api import expect


def pay(page, signer):
    page.get_by_label("Customer ID").fill(signer)
    page.get_by_role("button", name="Ask for a signature").click()


def test_it_takes_a_payment_and_shows_the_signature_and_the_receipt(page, demo):
    page.goto(demo["example_till"])
    pay(page, "test-accept")

    expect(page.locator("#headline")).to_have_text("Paid")
    expect(page.get_by_alt_text("The customer's signature")).to_have_js_property(
        "naturalWidth", 512
    )
    with page.expect_download() as saving:
        page.get_by_text("Save the signed receipt").click()
    assert saving.value.path().read_text() in page.locator("#json").text_content()

    pay(page, "test-declined")
    expect(page.get_by_role("status")).to_have_text("Not paidThe customer cancelled.")
    expect(page.get_by_alt_text("The customer's signature")).to_be_hidden()


def test_a_lost_answer_and_a_reload_make_no_second_request(page, demo, demo_till):
    def lose_the_answer(route):
        lost.append(route.fetch().json())
        route.abort()

    lost = []
    page.goto(demo["example_till"])
    page.route("**/v1/requests", lose_the_answer, times=1)
    pay(page, "test-busy")
    expect(page.locator("#headline")).to_have_text("No answer")
    page.reload()
    page.get_by_role("button", name="Cancel").click()

    expect(page.locator("#advice")).to_have_text("The request was cancelled.")
    found = demo_till.get("/v1/requests", params={"reference": lost[0]["reference"]}).json()
    assert [request["outcome"] for request in found["requests"]] == ["cancelled"]


@pytest.mark.parametrize(("host", "headline"), [("127.0.0.1", "Paid"), ("localhost", "No answer")])
def test_a_copy_works_from_a_listed_origin_only(page, demo, shop_port, host, headline):
    link = f"address={demo['address']}&token={demo['token']}"
    page.goto(f"http://{host}:{shop_port}/till.html#{link}")
    pay(page, "test-accept")
    expect(page.locator("#headline")).to_have_text(headline)
