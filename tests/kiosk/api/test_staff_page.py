"""The staff page, in headless Chromium."""

import re

from playwright.sync_api import expect

from kiosk.flow.states import FlowEvent, State
from kiosk.service.backups.backup import back_up, make_recovery_key
from kiosk.service.signers.enrolment_request import Enrolment
from kiosk.service.signers.signer import EnrolMode
from kiosk.service.visits.visit import Outcome, VisitKind
from kiosk.service.withdrawals import copy_beside_backups
from tests.kiosk.api.staff_page_support import (
    approve,
    button,
    confirm,
    go_to,
    open_desk,
    open_review,
    open_signer,
    press,
    saved,
    sign_in,
)
from tests.kiosk.api.support import OPERATOR, PIN
from tests.kiosk.flow.steps import crash
from tests.kiosk.records_support import ACCEPT, CONFIDENT, DAY_S, REFER, REJECT, STAFF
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
        expect(page.get_by_role("alert")).to_contain_text(problem)
    sign_in(page)
    expect(page.locator("#open")).to_contain_text("Ana Lima")
    page.get_by_label("Customer ID").fill("ana")
    press(page, "Sign out")
    assert "Ana" not in page.content()

    sign_in(page)
    expect(page.get_by_label("Customer ID")).to_be_empty()
    open_review(page)
    counter.service.operators.reset_pin(OPERATOR, "1470", STAFF)
    expect(page.locator("#sign-in")).to_contain_text("You were signed out")
    expect(page.locator(".paper")).to_have_count(0)
    assert "Ana" not in page.content()


def tab_to(page, target):
    expect(target).to_be_visible()
    for _ in range(40):
        if target.evaluate("one => one === document.activeElement"):
            return
        page.keyboard.press("Tab")
    raise AssertionError(f"Tab never reaches {target}")


def test_a_teller_enrols_asks_and_decides_by_keyboard_alone(page, counter):
    def enter(*texts):
        page.keyboard.type(texts[0])
        for text in texts[1:]:
            page.keyboard.press("Tab")
            page.keyboard.type(text)
        page.keyboard.press("Enter")

    def activate(name):
        tab_to(page, button(page, name))
        page.keyboard.press("Enter")

    counter.service.operators.add(OPERATOR, PIN, STAFF)
    page.goto(f"{counter.url}/staff/#token={counter.token('desk-1', 'staff')}")
    expect(page.get_by_label("Your name")).to_be_focused()
    assert "token" not in page.url
    enter(OPERATOR, PIN)

    activate("Enrol a customer")
    enter("ana")
    expect(page.get_by_role("alert")).to_contain_text("already enrolled")
    page.keyboard.press("Escape")
    expect(button(page, "Enrol a customer")).to_be_focused()
    page.keyboard.press("Enter")
    enter("2002", "Bo Chen")
    counter.stage.until(State.CONSENT)
    counter.stage.press(FlowEvent.NEXT)
    while counter.stage.state is State.SAMPLE:
        counter.stage.sign(counter.desk.ink(writer=2))
    counter.clear_screen()
    expect(page.locator("#recent li").filter(has_text="Bo Chen")).to_contain_text("Enrolled")

    tab_to(page, page.get_by_label("Customer ID"))
    enter("2002", "sale", "1,250.00", "eur")
    counter.sign(REFER)
    activate("Decide")
    tab_to(page, page.get_by_label("How do you know"))
    enter("Known for years")
    [visit] = counter.service.visits.with_reference("desk-1", "sale")
    assert (visit.request.amount, visit.request.currency, visit.outcome) == ("1250.00", "EUR", None)
    activate("Approve")
    expect(page.locator("#recent li").first).to_contain_text("1,250.00 EURApproved by staff")
    assert page.evaluate("document.activeElement !== document.body")


def test_a_teller_decides_the_demos_refer_from_what_the_verifier_saw(page, demo, demo_till):
    request = demo_till.create(signer="test-refer", amount="80.00", currency="EUR")
    page.goto(demo["staff_page"])
    sign_in(page, demo["operator"], demo["pin"])
    review = open_review(page)

    expect(review.locator(".headline")).to_contain_text("simple")
    expect(review.get_by_role("img", name=re.compile("^Score .+ a match from"))).to_be_visible()
    press(review, "Reference 5")
    press(review, "Overlaid")
    expect(review.get_by_role("img", name="Overlaid").locator("g")).to_have_count(2)
    playing = """one => {
      one.click();
      return Math.max(...document.getAnimations().map((a) => a.effect.getComputedTiming().endTime));
    }"""
    assert 100 < button(review, "Replay").evaluate(playing) < 20_000
    expect(review.get_by_text("hmm-nat")).to_be_hidden()
    review.get_by_text("The experts' scores").click()
    expect(review.get_by_text("hmm-nat")).to_be_visible()
    expect(review.get_by_alt_text("the experts saw")).to_have_js_property("naturalWidth", 1024)

    press(review, "Approve")
    expect(review.get_by_role("alert")).to_have_text("Say how you know who this is.")
    review.get_by_label("How do you know").fill("Identity card")
    expect(review.get_by_role("alert")).to_be_hidden()
    press(review, "Approve")
    assert demo_till.outcome(request) == "staff-approved"
    expect(review).to_be_hidden()


def test_staff_choose_what_is_learned_and_are_told_what_was(page, counter):
    desk, visits, notice = counter.desk, counter.service.visits, page.locator("#notices li").first
    declined, rejected = desk.once(REFER), desk.once(REJECT, text="Unlike")
    open_desk(page, counter)
    (review := open_review(page)).get_by_label("Keep this signature").uncheck()
    approve(review)
    press(open_review(page, "Unlike", "View"), "Overturn…")
    expect(review.get_by_label("Keep this signature")).to_be_hidden()
    review.get_by_label("though it was rejected").check()
    approve(review, "Overturn and approve")
    expect(notice).to_contain_text("was kept as a reference")
    assert not visits.get(declined.id).learned
    assert visits.get(visits.case(rejected.id).overturned_as).learned

    desk.clock.wait(2 * DAY_S)
    desk.once(REFER)
    expect(open_review(page).get_by_label("Keep this signature")).to_be_checked()
    desk.once(CONFIDENT)
    approve(review)
    expect(notice).to_contain_text("not kept as a reference: one was already")

    open_signer(page, "ana")
    button(page, "Remove this reference").first.click()
    press(page.locator("#confirm"), "Remove this reference")
    expect(page.locator("#history li").first).to_contain_text("Reference removed")
    assert len(counter.service.signers.get("ana").signer.signatures[0].learned) == 1


def test_staff_are_warned_of_what_is_odd_about_a_visit(page, counter):
    desk, signers = counter.desk, counter.service.signers
    desk.enrol(writer=2, mode=EnrolMode.ADD, label="attorney Tom Moss", valid_days=1)
    desk.once(ACCEPT)
    signers.enrol(Enrolment("mg"), [initials(seed) for seed in range(3)], STAFF)
    desk.enrol("1001", writer=2, name="Bo Chen")
    signers.suspend("1001", STAFF)
    desk.sign(desk.start("01001", allow_capture=True), ACCEPT)
    desk.visits.leave(desk.start("cy", kind=VisitKind.ENROL).id, Outcome.ENROLMENT_FAILED)
    open_desk(page, counter)
    expect(page.locator("#recent")).to_contain_text("Ask for a fuller one")
    expect(page.locator("#recent")).to_contain_text("Signature: attorney Tom Moss")

    review = open_review(page, "Captured", "View")
    expect(review).to_contain_text("This ID is nearly that of: Bo Chen · 1001 Suspended")
    signers.erase("1001", STAFF)
    expect(page.locator("body")).not_to_contain_text("Bo Chen")
    press(review, "Close")

    press(open_review(page, "Enrolment failed", "View"), "Overturn…")
    approve(review, "Overturn and approve")
    expect(page.locator("#recent .badge").first).to_have_text("Approved, not enrolled")
    expect(page.locator("#notices")).to_contain_text("No signature was enrolled")

    expect(main := open_signer(page, "mg")).to_contain_text(
        "Main signature: This signature is weak"
    )
    signers.enrol(Enrolment("mg", mode=EnrolMode.REPLACE), samples(8, 3), STAFF)
    expect(main).not_to_contain_text("is weak")
    expect(open_signer(page, "ana")).to_contain_text("attorney Tom Moss Until")
    desk.clock.wait(2 * DAY_S)
    expect(main).to_contain_text("attorney Tom Moss Expired")


def test_a_request_that_the_customer_never_saw_is_approved_only_knowingly(page, counter):
    open_desk(page, counter)
    request = counter.till.create(signer="nobody", amount="9.00", currency="EUR")
    review = open_review(page, "Unknown ID", "View")
    expect(review).to_contain_text("never showed this request to the customer")
    press(review, "Overturn…")
    review.get_by_label("How do you know").fill("Identity card")
    press(review, "Overturn and approve")
    expect(review.get_by_role("alert")).to_contain_text("Tell them what it is for")
    review.get_by_label("I have told the customer").check()
    assert not counter.service.visits.case(request["id"]).overturned_as
    press(review, "Overturn and approve")
    expect(page.locator("#recent")).to_contain_text("Approved later")


def test_a_signers_page_does_each_change_and_typed_text_stays_text(page, counter):
    desk, signers, who = counter.desk, counter.service.signers, "<i>7</i>"
    desk.sign(desk.start(who, allow_capture=True), ACCEPT)
    desk.enrol(who, name=MARKUP, writer=2)
    for _ in range(4):
        desk.once(REJECT, who)
    referred = desk.once(REFER, who, text=MARKUP)
    open_desk(page, counter)
    expect((review := open_review(page)).get_by_role("heading", level=2)).to_contain_text(MARKUP)
    review.get_by_label("How do you know").fill(MARKUP)
    press(review, "Refuse")
    expect(page.locator("#open li")).to_have_count(0)
    assert desk.visits.get(referred.id).staff_reason == MARKUP

    main, state = open_signer(page, "bo</B>"), page.locator("h1 .badge")
    expect(state).to_have_text("Locked for 1 min")
    for change, becomes in [("Unlock", "active"), ("Suspend", "suspended"), ("Resume", "active")]:
        confirm(page, change, MARKUP)
        expect(state).to_have_text(becomes.title())
        assert signers.get(who).state == becomes
    confirm(page, "Send straight to staff", "Broken wrist")
    expect(page.locator("#standing")).to_contain_text("Goes straight to staff · Broken wrist")
    assert page.locator("b, i, img[src=x]").count() == 0
    press(main, "Rename")
    page.locator("#confirm").get_by_label("Name").fill("Bo Chen")
    press(page.locator("#confirm"), "Rename")
    expect(page.locator("h1")).to_contain_text("Bo Chen")
    press(main, "Export their data")
    assert saved(page, page.locator("#confirm"), "Export their data").startswith(b"PK")

    confirm(page, "Place a legal hold", "Court order 12")
    expect(page.locator("#standing")).to_contain_text("Court order 12")
    expect(dialog := confirm(page, "Erase")).to_contain_text("there is a legal hold")
    press(dialog, "Back")
    confirm(page, "Lift the hold")
    confirm(page, "Withdraw biometrics")
    expect(state).to_have_text("Biometrics withdrawn")
    expect(page.locator("#notices")).to_contain_text("Signatures are kept under the same ID")
    expect(main.locator("img")).to_have_count(0)
    confirm(page, "Erase")
    expect(page.locator("#notices")).to_contain_text(re.compile("Erased.*not enrolled 1"))
    expect(page.get_by_label("ID or name")).to_be_empty()
    assert not signers.exists(who)
    assert "Bo Chen" not in page.content()


def test_visits_that_have_piled_up_can_be_decided_searched_and_paged(page, counter):
    paid = counter.desk.once(ACCEPT, text="Paid", reference="r-1")
    for number in range(1, 23):
        counter.desk.once(REFER, text=f"Sale {number}.")
        counter.service.signers.unlock("ana", STAFF)
    open_desk(page, counter)
    rows = page.locator("#open li")
    expect(rows).to_contain_text([f"Sale {number}." for number in range(22, 2, -1)])
    expect(page.locator("#older")).to_contain_text(": 2")
    expect(page).to_have_title("(22) Today · Signature desk")
    press(rows.first, "Cancel")
    press(page, "Cancel this visit")
    expect(rows.last).to_contain_text("Sale 2.")

    go_to(page, "Visits")
    rows = page.locator("#found li")
    expect(rows.locator(".badge")).to_have_text(["Waiting for staff"] * 20)
    press(page, "Older")
    finished = ["Cancelled", "Accepted", "Enrolled"]
    expect(rows.locator(".badge")).to_have_text(["Waiting for staff", *finished])
    page.get_by_label("Outcome").select_option("accept")
    page.get_by_label("Reference number").fill("r-1")
    press(page, "Search")
    expect(rows).to_have_count(1)
    review = open_review(page, "Paid", "View")
    assert saved(page, review, "Receipt").decode().strip() == paid.receipt
    assert b"Ana Lima" in saved(page, review, "Dispute page")


def test_warnings_say_what_is_wrong_for_as_long_as_it_is(page, counter, tmp_path):
    service, stick, warnings = counter.service, tmp_path / "stick", page.locator("#warnings")
    stick.mkdir()
    make_recovery_key(service, STAFF, lambda key: None)
    back_up(service, stick, STAFF)
    stick.rename(tmp_path / "pocket")
    open_desk(page, counter)
    counter.desk.enrol("bo", writer=2)
    service.signers.suspend("bo", STAFF)
    expect(warnings).to_contain_text("a restore would undo it")
    (tmp_path / "pocket").rename(stick)
    copy_beside_backups(service.store)
    expect(warnings).to_be_empty()

    request, form = counter.till.create(signer="ana"), page.locator("#ask")
    for amount, problem in [("12 euros", "in digits"), ("1,250", "two ways"), ("12,5", "is busy")]:
        form.get_by_label("Amount").fill(amount)
        press(form, "Ask for a signature")
        expect(form.get_by_role("alert")).to_contain_text(problem)
    counter.till.cancel(request)
    expect(form.get_by_role("alert")).to_be_hidden()

    page.route("**/v1/staff/desk*", lambda route: route.abort(), times=2)
    expect(warnings).to_contain_text("does not answer")
    expect(warnings).to_be_empty()

    counter.till.create(signer="ana")
    counter.sign(crash)
    expect(page.locator("#terminal-state")).to_have_text("Terminal fault")


def test_the_idle_sign_out_warns_first_and_keeps_what_was_typed_for_its_operator(page, counter):
    counter.service.operators.add(OPERATOR, PIN, STAFF)
    counter.service.operators.add("Uma", "1470", STAFF)
    counter.desk.once(REFER)
    page.clock.install()
    open_desk(page, counter)
    page.get_by_label("What they sign for").fill("A new card")
    (reason := open_review(page).get_by_label("How do you know")).fill("Passport 12")

    page.clock.fast_forward(280_000)
    press(warning := page.get_by_role("alertdialog"), "Stay signed in")
    expect(warning).to_be_hidden()
    page.clock.fast_forward(301_000)
    expect(page.locator("#sign-in")).to_contain_text("You were away")
    assert "Ana" not in page.content()
    sign_in(page)
    expect(reason).to_have_value("Passport 12")
    expect(page.get_by_label("What they sign for")).to_have_value("A new card")

    page.clock.fast_forward(301_000)
    sign_in(page, "Uma", "1470")
    expect(page.get_by_label("What they sign for")).to_be_empty()
    expect(page.get_by_role("dialog")).to_have_count(0)
