"""What a cashier does on the example till's page."""

from playwright.sync_api import expect


def open_till(page, counter, origin):
    page.goto(f"{origin}/till.html#address={counter.url}&token={counter.token('lane-1')}")
    return page


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def headline(page):
    return page.locator("#headline")


def pay(page, signer, amount="42.50"):
    page.get_by_label("Customer ID").fill(signer)
    page.get_by_label("Amount").fill(amount)
    button(page, "Ask for a signature").click()


def next_sale(page):
    button(page, "Next sale").click()
    expect(headline(page)).to_have_text("Ready")
