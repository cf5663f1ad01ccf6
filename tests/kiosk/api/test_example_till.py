"""The example till, in headless Chromium."""

import pytest
from playwright.sync_api import expect

from kiosk.flow.states import FlowEvent, State
from tests.kiosk.api.example_till import button, headline, next_sale, open_till, pay
from tests.kiosk.api.support import eventually
from tests.kiosk.records_support import ACCEPT, REJECT, STAFF


@pytest.fixture
def till(page, stopped_counter, shop_port):
    """The page, beside a terminal whose verdicts a test chooses."""
    stopped_counter.start(f'origins = ["http://127.0.0.1:{shop_port}"]')
    return open_till(page, stopped_counter, f"http://127.0.0.1:{shop_port}")


def picture(page):
    return page.get_by_alt_text("The customer's signature")


def test_it_takes_a_payment_and_shows_the_signature_and_the_receipt(page, demo):
    page.goto(demo["example_till"])
    pay(page, "test-accept")

    expect(headline(page)).to_have_text("Paid")
    expect(picture(page)).to_have_js_property("naturalWidth", 512)
    with page.expect_download() as saving:
        page.get_by_text("Save the signed receipt").click()
    assert f'"{saving.value.path().read_text()}"' in page.locator("#json").text_content()


def test_every_unpaid_outcome_says_what_to_do(page, demo):
    page.goto(demo["example_till"])
    for signer, advice in {
        "test-declined": "Ask them what they want",
        "test-expired": "Ask again",
        "test-locked": "Call staff",
        "test-suspended": "Call staff",
        "a-stranger": "Check it, or let someone who is not enrolled sign",
        "test-reject": "Take payment another way",
    }.items():
        pay(page, signer)
        expect(headline(page)).to_have_text("Not paid")
        expect(page.locator("#advice")).to_contain_text(advice)
        next_sale(page)


def test_a_lost_answer_and_a_reload_make_no_second_request(page, demo, demo_till):
    def lose_the_answer(route):
        lost.append(route.fetch().json())
        route.abort()

    lost = []
    page.goto(demo["example_till"])
    page.route("**/v1/requests", lose_the_answer, times=1)
    pay(page, "test-busy")
    expect(headline(page)).to_have_text("No answer")
    page.reload()
    button(page, "Cancel").click()

    expect(page.locator("#advice")).to_have_text("The request was cancelled. Drop the sale.")
    found = demo_till.get("/v1/requests", params={"reference": lost[0]["reference"]}).json()
    assert [request["outcome"] for request in found["requests"]] == ["cancelled"]


@pytest.mark.parametrize(("host", "shown"), [("127.0.0.1", "Paid"), ("localhost", "No answer")])
def test_a_copy_works_from_a_listed_origin_only(page, demo, shop_port, host, shown):
    link = f"address={demo['address']}&token={demo['token']}"
    page.goto(f"http://{host}:{shop_port}/till.html#{link}")
    pay(page, "test-accept")
    expect(headline(page)).to_have_text(shown)


def test_a_reload_at_any_moment_keeps_the_paid_sale_beside_its_own_customer(till, stopped_counter):
    pay(till, "ana", "7.25")
    stopped_counter.sign(ACCEPT)
    for delay_ms in (0, 5, 20, 80, 300):
        till.wait_for_timeout(delay_ms)
        till.reload()
    expect(headline(till)).to_have_text("Paid")
    expect(till.locator("#ticket")).to_contain_text("ana · 7.25 EUR")
    expect(till.get_by_label("Customer ID")).to_have_value("ana")
    expect(till.get_by_label("Amount")).to_have_value("7.25")
    expect(picture(till)).to_be_visible()
    assert len(stopped_counter.service.visits.latest(signer_id="ana")) == 2  # with the enrolment


def test_a_sale_that_is_paid_while_the_tab_is_closed_is_there_in_the_next(till, stopped_counter):
    address = till.url
    pay(till, "ana", "7.25")
    expect(till.locator("#advice")).to_have_text("The customer is signing.")
    till.close()
    stopped_counter.sign(ACCEPT)

    again = till.context.new_page()
    again.goto(address)
    expect(headline(again)).to_have_text("Paid")
    expect(again.locator("#ticket")).to_contain_text("ana · 7.25 EUR")


def test_a_second_tab_shows_the_same_sale_and_cannot_start_another(till, stopped_counter):
    other = till.context.new_page()
    other.goto(till.url)
    pay(till, "ana")
    expect(button(other, "Ask for a signature")).to_be_disabled()
    stopped_counter.sign(ACCEPT)
    for tab in (till, other):
        expect(headline(tab)).to_have_text("Paid")


def test_a_slow_picture_does_not_appear_under_the_next_sale(till, stopped_counter):
    held = []
    till.route("**/signature.png", lambda route: held.append(route))
    pay(till, "ana")
    stopped_counter.sign(ACCEPT)
    expect(headline(till)).to_have_text("Paid")
    next_sale(till)
    pay(till, "nobody")
    expect(headline(till)).to_have_text("Not paid")
    with till.expect_response("**/signature.png"):
        held[0].continue_()
    till.wait_for_timeout(300)
    expect(picture(till)).to_be_hidden()


def test_a_double_click_makes_one_sale_even_if_the_first_has_ended(till, stopped_counter):
    till.get_by_label("Customer ID").fill("nobody")
    button(till, "Ask for a signature").hover()
    for _ in range(2):
        till.mouse.down()
        till.mouse.up()
        expect(headline(till)).to_have_text("Not paid")
    till.wait_for_timeout(300)
    assert [visit.signer for visit in stopped_counter.service.visits.latest()] == ["nobody", "ana"]


@pytest.mark.parametrize("moved_on", [False, True])
def test_it_learns_of_a_later_approval(till, stopped_counter, moved_on):
    counter = stopped_counter
    pay(till, "ana", "7.25")
    counter.sign(REJECT)
    counter.stage.press(FlowEvent.CANCEL)
    expect(headline(till)).to_have_text("Not paid")
    if moved_on:
        next_sale(till)
        till.reload()

    counter.service.visits.approve(counter.service.visits.latest(1)[0].id, STAFF, "passport")

    told = till.locator(".needs-cashier" if moved_on else "section:has(#ticket)")
    for words in ("Paid after all", "ana · 7.25 EUR", "give that back"):
        expect(told).to_contain_text(words)


def test_a_sale_with_no_answer_can_be_cancelled_and_is_still_followed(till, stopped_counter):
    def lose_the_answer(route):
        route.fetch()
        route.abort()

    till.route("**/v1/requests", lose_the_answer)
    pay(till, "ana")
    expect(headline(till)).to_have_text("No answer")
    stopped_counter.sign(ACCEPT)
    button(till, "Cancel").click()
    expect(headline(till)).to_have_text("No outcome yet")
    next_sale(till)
    expect(till.locator(".needs-cashier")).to_contain_text("No outcome yet")

    till.unroute("**/v1/requests")
    expect(till.locator(".needs-cashier strong")).to_have_text("Paid")
    button(till, "Seen").click()
    expect(till.locator(".needs-cashier")).to_have_count(0)


def test_a_revoked_token_loses_neither_the_sale_nor_its_cancel(till, stopped_counter):
    tokens = stopped_counter.service.tokens
    pay(till, "ana")
    stopped_counter.stage.until(State.SIGN)
    tokens.revoke("lane-1", STAFF)
    expect(headline(till)).to_have_text("The token was refused")
    till.get_by_label("Token").fill(tokens.issue("lane-1", "till", STAFF))
    till.get_by_label("Token").blur()
    till.reload()
    button(till, "Cancel").click()
    expect(headline(till)).to_have_text("Not paid")
    eventually(lambda: stopped_counter.stage.state is State.RESULT)


def test_a_decimal_comma_is_understood_and_an_ambiguous_one_is_explained(till, stopped_counter):
    pay(till, "ana", "1,250")
    expect(headline(till)).to_have_text("Not paid")
    expect(till.locator("#advice")).to_contain_text("amount: write digits with a decimal point")
    next_sale(till)
    pay(till, "ana", "42,50")
    stopped_counter.stage.until(State.SIGN)
    assert stopped_counter.service.visits.active()[0].request.amount == "42.50"
