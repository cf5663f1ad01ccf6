"""Steps that staff take on the staff page."""

from playwright.sync_api import expect

from kiosk.api.server import staff_link
from tests.kiosk.api.support import OPERATOR, PIN
from tests.kiosk.records_support import STAFF


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def press(within, name):
    button(within, name).click()


def go_to(page, name):
    page.get_by_role("navigation").get_by_role("link", name=name).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(name)


def sign_in(page, operator=OPERATOR, pin=PIN):
    page.get_by_label("Your name").fill(operator)
    page.get_by_label("PIN").fill(pin)
    press(page, "Sign in")


def open_desk(page, counter, operator=OPERATOR, pin=PIN):
    if not counter.service.operators.all():
        counter.service.operators.add(OPERATOR, PIN, STAFF)
    page.goto(staff_link(counter.url, counter.token("desk-1", "staff")))
    sign_in(page, operator, pin)
    expect(page.locator("#terminal-state")).to_have_text("Ready")


def open_review(page, text="", verb="Decide"):
    """Opens the review of the listed visit that holds `text`, and gives its dialog."""
    press(page.locator(".rows li").filter(has_text=text), verb)
    review = page.locator("#review")
    expect(review.locator(".evidence")).to_be_visible()
    return review


def approve(review, verb="Approve"):
    review.get_by_label("How do you know").fill("Identity card")
    # A visit that a test opens in the service never reaches the screen.
    if (told := review.get_by_label("I have told the customer")).count():
        told.check()
    press(review, verb)


def find(page, words):
    go_to(page, "Signers")
    page.get_by_label("ID or name").fill(words)
    press(page, "Search")
    return page.locator("#found")


def open_signer(page, words):
    find(page, words).get_by_role("link").click()
    expect(page.locator("#history li").first).to_be_visible()
    return page.get_by_role("main")


def confirm(page, verb, reason=None):
    """Presses `verb` on the page, and then in the dialog that asks."""
    button(page, verb).click()
    dialog = page.locator("#confirm")
    if reason:
        dialog.get_by_label("Reason").fill(reason)
    if (sure := dialog.get_by_label("cannot be undone")).count():
        sure.check()
    press(dialog, verb)
    return dialog


def saved(page, within, name):
    with page.expect_download() as download:
        press(within, name)
    return download.value.path().read_bytes()


class HeldCalls:
    """A slow network: the page's calls to matching addresses wait until they are released."""

    def __init__(self, page, pattern):
        self._page, self._held = page, []
        self._is_holding = True
        page.route(pattern, self._hold)

    def _hold(self, route):
        if self._is_holding:
            self._held.append(route)
        else:
            route.continue_()

    def wait_for_one(self):
        while not self._held:
            self._page.wait_for_timeout(20)
        return self

    def release(self):
        self._is_holding = False
        for route in self._held:
            route.continue_()


def hold_polls(page):
    """The page learns of no change until the answer's `release`."""
    return HeldCalls(page, "**/v1/staff/desk*").wait_for_one()
