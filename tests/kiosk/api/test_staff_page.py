"""The staff page, in headless Chromium."""

import re

from playwright.sync_api import expect

from kiosk.flow.states import FlowEvent, State
from kiosk.service.backups.backup import back_up, make_recovery_key
from kiosk.service.signers.signer import Enrolment, EnrolMode
from kiosk.service.withdrawals import copy_beside_backups
from tests.kiosk.api.staff_page_support import approve, find, open_desk, open_review, press, sign_in
from tests.kiosk.api.support import OPERATOR, PIN
from tests.kiosk.records_support import ACCEPT, DAY_S, REFER, REJECT, STAFF
from tests.models.marks import initials, samples

MARKUP = '<img src=x onerror="document.title=1"><b>Bo</b> & Co'


def test_it_needs_a_staff_token_and_a_pin_and_forgets_all_on_signing_out(page, counter):
    counter.service.operators.add(OPERATOR, PIN, STAFF)
    counter.desk.once(REFER)
    page.goto(counter.url)
    for token, pin, problem in [
        (counter.token("lane-1"), PIN, "not a staff token"),
        (counter.token("desk-1", "staff"), "9999", "The name or the PIN is wrong"),
    ]:
        page.get_by_label("Staff token").fill(token)
        press(page, "Link")
        sign_in(page, pin=pin)
        expect(page.get_by_role("alert").filter(has_text=problem)).to_be_visible()
    sign_in(page)
    expect(page.locator("#open")).to_contain_text("Ana Lima")
    press(page, "Sign out")
    assert "Ana" not in page.content()

    sign_in(page)
    press(page, "Decide")
    expect(page.get_by_alt_text("Reference 1")).to_be_visible()
    counter.service.operators.reset_pin(OPERATOR, "1470", STAFF)
    expect(page.locator("#sign-in")).to_contain_text("You were signed out")
    expect(page.locator("img")).to_have_count(0)
    assert "Ana" not in page.content()


def test_a_teller_enrols_a_customer_and_then_asks_them_to_sign(page, counter):
    stage = counter.stage
    open_desk(page, counter)
    assert "token" not in page.url
    form = page.locator("#enrol")
    form.get_by_label("Customer ID").fill("ana")
    press(form, "Ask for consent and samples")
    expect(form.get_by_role("alert")).to_contain_text("already enrolled")
    form.get_by_label("Customer ID").fill("2002")
    form.get_by_label("Name").fill("Bo Chen")
    press(form, "Ask for consent and samples")
    stage.until(State.CONSENT)
    stage.press(FlowEvent.NEXT)
    while stage.state is State.SAMPLE:
        stage.sign(counter.desk.ink(writer=2))
    counter.clear_screen()
    expect(page.locator("#recent li").filter(has_text="Bo Chen")).to_contain_text("Enrolled")

    form = page.locator("#visit")
    for label, text in [("Customer ID", "2002"), ("Amount", "1250.00"), ("Currency", "eur")]:
        form.get_by_label(label).fill(text)
    press(form, "Ask for a signature")
    counter.sign(ACCEPT)
    paid = page.locator("#recent li").filter(has_text="Bo Chen · 2002 · 1250.00 EUR")
    expect(paid).to_contain_text("Accepted")


def test_a_teller_decides_the_demos_refer_from_what_the_verifier_saw(page, demo, demo_till):
    request = demo_till.create(signer="test-refer", amount="80.00", currency="EUR")
    page.goto(demo["staff_page"])
    sign_in(page, demo["operator"], demo["pin"])
    press(page, "Decide")

    review = page.locator("#review")
    expect(review).to_contain_text("too simple")
    expect(review.get_by_alt_text("numbered blobs")).to_have_js_property("naturalWidth", 1024)
    expect(review.get_by_alt_text("This signature")).to_be_visible()
    expect(review.get_by_alt_text("Reference 5")).to_be_visible()
    for expert in ("hmm-nat", "hmm-len", "seven-features"):
        expect(review.get_by_role("row", name=expert)).to_contain_text(".")
    press(review, "Approve")
    expect(review.get_by_role("alert")).to_have_text("Say how you know who this is.")
    review.get_by_label("How do you know").fill("Identity card")
    press(review, "Approve")

    assert demo_till.outcome(request) == "staff-approved"
    expect(review).to_be_hidden()


def test_an_approved_close_call_is_learned_by_default(page, counter):
    counter.desk.clock.wait(2 * 86_400)
    counter.desk.once(REFER, "ana")
    open_desk(page, counter)
    press(page, "Decide")
    page.get_by_label("How do you know").fill("Identity card")
    expect(page.get_by_label("Keep this signature")).to_be_checked()
    press(page, "Approve")
    expect(page.get_by_role("dialog")).to_be_hidden()
    expect(page.locator("#notices")).to_contain_text("was kept as a reference")
    assert len(counter.service.signers.get("ana").signer.signatures[0].learned) == 1


def test_a_teller_can_decline_a_close_call_and_keep_a_reject(page, counter):
    close, rejected = counter.desk.once(REFER), counter.desk.once(REJECT, text="Unlike")
    open_desk(page, counter)
    (review := open_review(page)).get_by_label("Keep this signature").uncheck()
    expect(review.get_by_label("though it was rejected")).to_be_hidden()
    approve(review)
    expect(review).to_be_hidden()
    press(review := open_review(page, "Unlike", "View"), "Overturn…")
    review.get_by_label("though it was rejected").check()
    approve(review, "Overturn and approve")
    expect(page.locator("#notices")).to_contain_text("was kept as a reference")
    visits = counter.service.visits
    assert not visits.get(close.id).learned
    assert visits.get(visits.case(rejected.id).overturned_as).learned


def test_a_weak_signature_is_pointed_out_until_it_is_replaced(page, counter):
    counter.service.signers.enrol(Enrolment("mg"), [initials(seed) for seed in range(3)], STAFF)
    open_desk(page, counter)
    expect(page.locator("#recent .warning")).to_contain_text("Ask for a fuller one")
    expect(found := find(page, "mg")).to_contain_text("main: This signature is weak")
    counter.service.signers.enrol(Enrolment("mg", mode=EnrolMode.REPLACE), samples(8, 3), STAFF)
    expect(found.locator(".warning")).to_have_count(0)


def test_an_open_review_follows_its_visit(page, counter):
    open_desk(page, counter)
    request = counter.till.create(signer="ana")
    counter.sign(REFER)
    press(page, "Decide")
    expect(page.get_by_role("button", name="Approve")).to_be_visible()
    counter.till.cancel(request)
    expect(page.locator("#review .badge")).to_have_text("Cancelled")
    expect(page.get_by_role("button", name="Approve")).to_be_hidden()


def test_a_teller_finds_unlocks_suspends_and_erases_and_typed_text_stays_text(page, counter):
    counter.desk.enrol("<i>7</i>", name=MARKUP)
    for _ in range(4):
        counter.desk.once(REJECT, "<i>7</i>")
    referred = counter.desk.once(REFER, "<i>7</i>", text=MARKUP)
    open_desk(page, counter)
    press(page, "Decide")
    expect(page.locator("#review-title")).to_contain_text(MARKUP)
    page.get_by_label("How do you know").fill(MARKUP)
    press(page, "Refuse")
    expect(page.locator("#open li")).to_have_count(0)
    assert counter.service.visits.get(referred.id).staff_reason == MARKUP

    page.get_by_label("ID or name").fill("bo</B>")
    press(page, "Find")
    found = page.locator("#found")
    expect(found).to_contain_text("Locked for 1 min")
    for change, state in [("Unlock", "active"), ("Suspend", "suspended"), ("Resume", "active")]:
        press(found, change)
        expect(page.locator("#confirm-title")).to_contain_text(MARKUP)
        press(page.locator("#confirm"), change)
        expect(found.locator(".badge")).to_have_text(state.title())
        assert counter.service.signers.get("<i>7</i>").state == state
    assert page.locator("b, i, img[src=x]").count() == 0

    press(found, "Erase")
    press(page.locator("#confirm"), "Erase")
    expect(page.locator("#found-note")).to_have_text("Erased.")
    assert not counter.service.signers.exists("<i>7</i>")
    expect(page.locator("#recent")).not_to_contain_text("Bo")


def test_the_newest_refers_come_first_however_many_have_piled_up(page, counter):
    counter.desk.once(ACCEPT, text="Paid")
    for number in range(1, 23):
        counter.desk.once(REFER, text=f"Sale {number}.")
        counter.service.signers.unlock("ana", STAFF)
    open_desk(page, counter)
    rows = page.locator("#open li")
    expect(rows).to_contain_text([f"Sale {number}." for number in range(22, 2, -1)])
    expect(rows).to_have_count(20)
    expect(page.locator("#older")).to_have_text("2 more will show as you decide these.")
    expect(page).to_have_title("(22) Signature desk")
    expect(page.locator("#recent")).to_contain_text("Paid")

    for oldest in (2, 1):
        press(rows.first, "Cancel")
        press(page, "Cancel this visit")
        expect(rows.last).to_contain_text(f"Sale {oldest}.")
    expect(page.locator("#older")).to_be_hidden()


def test_staff_are_warned_while_a_suspension_is_not_beside_the_backup(page, counter, tmp_path):
    service, stick = counter.service, tmp_path / "stick"
    stick.mkdir()
    make_recovery_key(service, STAFF, lambda key: None)
    back_up(service, stick, STAFF)
    stick.rename(tmp_path / "pocket")
    open_desk(page, counter)
    page.locator("#find input").fill("ana")
    page.keyboard.press("Enter")
    press(page.locator("#found"), "Suspend")
    press(page.locator("#confirm"), "Suspend")
    expect(page.locator("#warnings")).to_contain_text("a restore will undo it")
    expect(page.locator("#warnings")).to_be_in_viewport()
    (tmp_path / "pocket").rename(stick)
    copy_beside_backups(service.store)
    expect(page.locator("#warnings")).to_be_hidden()
    assert "suspended" in next(stick.glob("*erasures.jsonl")).read_text()


def test_an_added_signature_is_named_when_it_matches_and_marked_once_it_expires(page, counter):
    counter.desk.enrol(writer=2, mode=EnrolMode.ADD, label="attorney Tom Moss", valid_days=1)
    counter.desk.once(ACCEPT)
    open_desk(page, counter)
    review = open_review(page, "Matched signature: attorney Tom Moss", "View")
    expect(review).to_contain_text(re.compile("attorney Tom Moss · Enrolled .+ by Tess"))
    press(review, "Close")
    expect(found := find(page, "ana")).to_contain_text("Signatures: main, attorney Tom Moss")
    counter.desk.clock.wait(2 * DAY_S)
    expect(found).to_contain_text("Signatures: main · Expired: attorney Tom Moss")


def test_a_capture_under_nearly_a_suspended_id_is_pointed_out(page, counter):
    counter.desk.enrol("1001", writer=2, name="Bo Chen")
    counter.service.signers.suspend("1001", STAFF)
    counter.desk.sign(counter.desk.start("01001", allow_capture=True), ACCEPT)
    open_desk(page, counter)
    near_miss = "The ID is a slip away from Bo Chen · 1001, who is suspended."
    expect(open_review(page, near_miss, "View")).to_contain_text(near_miss)
    counter.service.signers.erase("1001", STAFF)
    expect(page.locator("body")).not_to_contain_text("Bo Chen")


def test_an_erasure_says_what_it_left_under_the_same_id(page, counter):
    counter.desk.sign(counter.desk.start("7", allow_capture=True), ACCEPT)
    counter.desk.enrol("7", writer=2)
    open_desk(page, counter)
    press(find(page, "7"), "Erase")
    press(page.locator("#confirm"), "Erase")
    expect(page.locator("#found-note")).to_contain_text("visits while not enrolled 1")
