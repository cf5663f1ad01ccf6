"""What each role can do on the staff page, and how every page and dialog reads."""

import csv
import re
from dataclasses import replace

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from kiosk.service.access.roles import Role
from kiosk.service.signers.signer import EnrolMode
from models.verification.decision import Reason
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
from tests.kiosk.api.support import OPERATOR, PIN, Counter, refusal
from tests.kiosk.records_support import ACCEPT, CONFIDENT, DAY_S, REFER, REJECT, STAFF, Desk

TELLER, AUDITOR = ("Zoë", "1470"), ("Abe", "3691")


@pytest.fixture(scope="module")
def branch(tmp_path_factory):
    """One server for all these tests. Each has customers of its own."""
    counter = Counter(Desk(tmp_path_factory.mktemp("branch") / "data")).start()
    for operator, role in [
        ((OPERATOR, PIN), Role.SUPERVISOR),
        (TELLER, Role.TELLER),
        (AUDITOR, Role.AUDITOR),
    ]:
        counter.service.operators.add(*operator, STAFF, role)
    yield counter
    counter.stop()
    counter.service.close()


def allow(page, name, pin):
    dialog = page.locator("#supervisor")
    dialog.get_by_label("Supervisor's name").fill(name)
    dialog.get_by_label("Supervisor's PIN").fill(pin)
    press(dialog, "Allow")
    return dialog


def test_a_teller_needs_a_supervisors_pin_for_each_act_above_their_limits(page, branch):
    desk, visits = branch.desk, branch.service.visits
    desk.enrol("wes", writer=2, name="Wes Hall")
    small = desk.once(REFER, "wes", amount="40.00", currency="EUR", text="Cash")
    wire = desk.once(REFER, "wes", amount="50000.00", currency="EUR", text="Wire")
    open_desk(page, branch, *TELLER)
    approve(review := open_review(page, "Cash"))
    expect(review).to_be_hidden()
    assert (visits.get(small.id).decided_by, visits.get(small.id).supervisor) == ("Zoë", None)

    expect(open_review(page, "Wire")).to_contain_text("needs a supervisor. The amount is above")
    review.get_by_label("How do you know").fill("x")
    press(review, "Approve")
    expect(review.get_by_role("alert")).to_contain_text("fuller reason")
    approve(review)
    expect(asked := page.locator("#supervisor")).to_contain_text("Wes Hall · wes · 50,000.00 EUR")
    expect(allow(page, *TELLER)).to_contain_text("not a supervisor")
    expect(allow(page, OPERATOR, "9999")).to_contain_text("PIN is wrong")
    press(asked, "Back")
    expect(review.get_by_role("alert")).to_contain_text("Nothing was done")
    assert visits.get(wire.id).outcome is None
    press(review, "Approve")
    allow(page, OPERATOR, PIN)
    expect(review).to_be_hidden()
    assert (visits.get(wire.id).decided_by, visits.get(wire.id).supervisor) == ("Zoë", OPERATOR)

    main = open_signer(page, "wes")
    press(main, "Replace signatures")
    press(dialog := page.locator("#confirm"), "Replace")
    press(asked, "Back")
    press(dialog, "Back")
    confirm(page, "Erase")
    expect(asked.get_by_label("Supervisor's PIN")).to_be_empty()
    at_api = branch.caller("desk-1", "staff").sign_in(*TELLER)
    erasing = at_api.post("/v1/staff/signers/erase", json={"signer": "wes"})
    assert refusal(erasing) == (403, "supervisor-needed")
    allow(page, OPERATOR, PIN)
    expect(page.locator("#notices")).to_contain_text("Erased")
    assert not branch.service.signers.exists("wes")


def test_a_supervisor_is_asked_for_no_second_pin(page, branch):
    signers = branch.service.signers
    branch.desk.enrol("sam", writer=6, name="Sam Ito")
    request = branch.till.create(signer="sam", amount="7000.00", currency="EUR", text="On a card")
    branch.sign(replace(REFER, reason=Reason.PAPER_REFERENCES))
    open_desk(page, branch)
    expect(review := open_review(page, "On a card")).not_to_contain_text("needs a supervisor")
    expect(review).not_to_contain_text("never showed")
    approve(review, "Approve and enrol now")
    assert branch.till.outcome(request) == "staff-approved"
    press(page.locator("#open li").filter(has_text="Enrolment"), "Cancel")
    press(page, "Cancel this visit")

    open_signer(page, "sam")
    confirm(page, "Send straight to staff", "Broken wrist")
    expect(page.locator("#standing")).to_contain_text("Broken wrist")
    assert signers.get("sam").signer.cannot_sign
    press(page, "Start a visit")
    press(page, "Ask for a signature")
    approve(open_review(page, "This customer cannot sign"))
    expect(page.locator("#notices li").first).to_contain_text("Approved by staff")
    branch.clear_screen()


def test_an_auditor_reads_everything_and_is_offered_no_change(page, branch):
    def offered(within):
        return set(within.get_by_role("button").all_inner_texts()) - {""}

    desk = branch.desk
    desk.clock.wait(40 * DAY_S)
    desk.enrol("vi", writer=3, name="Vi Tran")
    desk.once(ACCEPT, "vi", amount="1200.50", currency="EUR")
    approved = desk.once(REFER, "vi", amount="30.00", currency="EUR", reference="r-9")
    desk.visits.approve(approved.id, STAFF, "Saw her passport", learn=False)
    desk.once(REJECT, "vi", text="Forged")
    waiting = desk.once(REFER, "vi", text="Waits")
    open_desk(page, branch, *AUDITOR)
    main = page.get_by_role("main")
    assert offered(main) == {"View"}
    looking = {"Close", "Side by side", "Overlaid", "Replay"}
    for text, files in [("Waits", set()), ("Forged", {"Receipt", "Dispute page"})]:
        review = open_review(page, text, "View")
        assert offered(review) == looking | files
        press(review, "Close")
    assert offered(open_signer(page, "vi")) == {"Their visits", "View"}
    at_api = branch.caller("desk-1", "staff").sign_in(*AUDITOR)
    assert refusal(at_api.post(f"/v1/staff/visits/{waiting.id}/cancel")) == (403, "not-allowed")

    go_to(page, "Report")
    expect(main.locator(".tile").filter(has_text="Amount signed")).to_contain_text("1,230.50 EUR")
    expect(main.locator("#overrides tbody tr")).to_contain_text(["Saw her passport"])
    rows = csv.DictReader(saved(page, main, "Download CSV").decode("utf-8-sig").splitlines())
    assert [row["amount"] for row in rows if row["reference"] == "r-9"] == ["30.00"]

    # A new role shows without signing in again.
    branch.service.operators.change_role("Abe", Role.TELLER, STAFF)
    go_to(page, "Today")
    expect(button(main, "Ask for a signature")).to_be_visible()
    branch.service.operators.change_role("Abe", Role.AUDITOR, STAFF)


def test_every_page_and_dialog_is_accessible_fits_a_phone_and_shows_no_code(page, branch):
    def check(shown):
        expect(shown).to_be_visible()
        expect(page.get_by_text("Loading…")).to_have_count(0)
        found = page.evaluate("axe.run({ resultTypes: ['violations'] })")["violations"]
        assert [(one["id"], one["nodes"][0]["html"]) for one in found] == []
        assert not re.search("[0-9a-f]{32}|`|undefined|null|NaN", page.locator("body").inner_text())
        page.set_viewport_size({"width": 360, "height": 740})
        assert page.evaluate(too_wide) == []
        page.set_viewport_size({"width": 1366, "height": 625})

    def check_dialog(within, name, dialog="#confirm"):
        button(within, name).first.click()
        check(page.locator(dialog))
        page.keyboard.press("Escape")

    too_wide = """[...document.querySelectorAll("html, dialog, .dialog-body, .card")]
        .filter((one) => one.scrollWidth > one.clientWidth).map((one) => one.id || one.tagName)"""
    desk = branch.desk
    desk.enrol("kim", writer=4, name="Kim Park")
    desk.once(CONFIDENT, "kim", amount="25.00", currency="EUR")
    desk.enrol("kim", writer=5, mode=EnrolMode.ADD, label="initials", valid_days=9)
    desk.once(REJECT, "kim", text="Copied")
    desk.once(REFER, "kim", amount="9000.00", currency="EUR", text="Loan")
    page.clock.install()
    page.goto(branch.url)
    page.evaluate(Axe().axe_script)
    check(page.locator("#link"))
    page.get_by_label("Staff token").fill(branch.token("desk-1", "staff"))
    press(page, "Link")
    check(page.locator("#sign-in"))
    sign_in(page, *TELLER)
    check(page.locator("#open li").first)
    check_dialog(page, "Enrol a customer", "#enrol")
    check_dialog(page, "Several signers, or a PDF", "#several")
    check_dialog(page, "Cancel")

    check(review := open_review(page, "Loan"))
    for part in (review.locator(".papers"), review.locator(".headline"), button(review, "Approve")):
        expect(part).to_be_in_viewport(ratio=1)
    review.get_by_label("How do you know").fill("Identity card")
    check_dialog(review, "Approve", "#supervisor")
    press(review, "Close")

    check(main := open_signer(page, "kim"))
    # The signer's other dialogs are these, with other words.
    for name in ("Add a signature", "Rename", "Remove this reference", "Erase"):
        check_dialog(main, name)
    for name, loaded in [
        ("Signers", "#found li"),
        ("Visits", "#found li"),
        ("Report", "#by-day"),
        ("Terminals", "#fleet td"),
    ]:
        go_to(page, name)
        check(page.locator(loaded).first)
    page.clock.fast_forward(280_000)
    check(page.get_by_role("alertdialog"))
    press(page, "Stay signed in")

    page.get_by_label("Language").select_option("de")
    go_to(page, "Heute")
    expect(page.locator("html")).to_have_attribute("lang", "de")
    page.get_by_label("Betrag").fill("9.000")
    press(page, "Unterschrift anfordern")
    expect(page.get_by_role("alert")).to_contain_text("mehrdeutig")
    check(review := open_review(page, "Loan", "Entscheiden"))
    expect(review.get_by_role("heading", level=2)).to_contain_text("9.000,00 EUR")
