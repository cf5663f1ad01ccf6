"""The check fits the amount, and nothing makes it less than the owner's."""

import jwt
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kiosk.locale.phrases import written_amount
from kiosk.service import text
from kiosk.service.errors import BadValueError, VisitStateError
from kiosk.service.visits.groups import Party
from kiosk.service.visits.visit import Check, Request, VisitKind
from kiosk.settings import SettingsError, load_settings
from models.verification.decision import Preset
from tests.kiosk.records_support import ACCEPT, CONFIDENT, REJECT, STAFF

RULES = """
[verification]
rules = [
  { from_amount = 1000, currency = "eur", preset = "far-0.5" },
  { from_amount = "10000.00", currency = "EUR", tries = 1, confirm = true },
  { from_amount = 150000, currency = "JPY", tries = 2 },
  { from_amount = 5e6, confirm = true },
]
"""
USUAL, STRICTEST = Check("far-2", 3, False), Check("far-0.5", 1, True)


@pytest.fixture
def desk(desk):
    desk.enrol("ana")
    desk.restart(RULES)
    return desk


def claims(visit):
    return jwt.decode(visit.receipt, options={"verify_signature": False})


def test_the_strictest_of_the_terminal_the_rules_and_the_request_applies(desk):
    for asked, check in [
        ({}, USUAL),
        ({"amount": "999.9999", "currency": "EUR"}, USUAL),
        ({"amount": "1000", "currency": "EUR"}, Check("far-0.5", 3, False)),
        ({"amount": "-10000", "currency": "EUR"}, STRICTEST),
        ({"amount": "25000.00"}, STRICTEST),
        ({"amount": "25000.00", "currency": "EUE"}, STRICTEST),
        ({"amount": "25000.00", "currency": "EUR", "preset": Preset.FAR_5, "tries": 3}, STRICTEST),
        ({"amount": "25000", "currency": "JPY"}, USUAL),
        ({"amount": "5000000", "currency": "JPY"}, Check("far-2", 2, True)),
        ({"preset": Preset.FAR_5}, USUAL),
        ({"preset": Preset.FAR_HALF, "tries": 1, "confirm": True}, STRICTEST),
    ]:
        visit = desk.start(**asked)
        assert (visit.check, visit.tries_left) == (check, check.tries), asked


def test_it_is_judged_at_that_preset_and_the_receipt_says_so(desk):
    visit = desk.once(ACCEPT, amount="1000", currency="EUR")
    assert desk.verifier.judged_at == claims(visit)["preset"] == "far-0.5"
    assert claims(visit)["check"] == {"preset": "far-0.5", "tries": 3, "confirm": False}
    assert claims(desk.once(ACCEPT))["preset"] == desk.verifier.judged_at == "far-2"


def test_fewer_tries_run_out(desk):
    visit = desk.sign(desk.start(tries=1), REJECT)
    with pytest.raises(VisitStateError, match="no tries left"):
        desk.sign(visit, ACCEPT)


def test_a_match_waits_for_staff_and_is_not_learned_meanwhile(desk):
    visit = desk.sign(desk.start(confirm=True), CONFIDENT)
    desk.service.recover()
    visit = desk.visits.get(visit.id)
    assert (visit.status, visit.outcome, visit.tries_left) == ("referred", None, 0)
    assert not desk.log("learned")
    said = claims(desk.visits.approve(visit.id, STAFF, "passport"))
    assert (said["outcome"], said["verdict"]) == ("staff-approved", "accept")
    assert desk.visits.refuse(desk.once(ACCEPT, confirm=True).id, STAFF).outcome == "reject"


@pytest.mark.parametrize("way", [{"kind": VisitKind.CAPTURE}, {"allow_capture": True}])
def test_a_capture_is_no_way_round_staff(desk, way):
    visit = desk.sign(desk.start("stranger", amount="25000", **way), ACCEPT)
    assert (visit.status, visit.outcome) == ("referred", None)
    assert desk.visits.approve(visit.id, STAFF, "passport").has_signature


def test_nor_is_an_unattended_request(desk):
    with pytest.raises(BadValueError, match="cannot be unattended"):
        desk.start(amount="25000", unattended=True)


def test_a_rule_that_comes_after_the_request_holds(desk):
    desk.restart("")
    attended, alone = (desk.start(amount="25000", unattended=way) for way in (False, True))
    desk.restart(RULES)
    assert desk.sign(attended, ACCEPT).status == "referred"
    assert desk.sign(alone, ACCEPT).outcome == "reject"


def test_it_holds_for_each_signer_of_a_group(desk):
    desk.enrol("bob")
    whole = desk.visits.open_group(Request(amount="25000"), [Party("ana"), Party("bob")])
    for _ in range(2):
        visit = desk.sign(desk.visits.claim_next(), ACCEPT)
        assert (visit.check, visit.status) == (STRICTEST, "referred")
        desk.visits.approve(visit.id, STAFF, "passport")
    said = claims(desk.visits.get(whole.id))
    assert (said["outcome"], Check(**said["check"])) == ("staff-approved", STRICTEST)


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ('from_amount = 1, currency = "EUE", tries = 1', "ISO 4217"),
        ('from_amount = "10,000", tries = 1', "digits with at most one point"),
        ("from_amount = nan, tries = 1", "must be a number"),
        ("from_amount = 1, tries = 4", "tries"),
        ('from_amount = 1, preset = "strict"', "one of far-5"),
        ("from_amount = 1", "must set"),
        ("tries = 1", "from_amount"),
    ],
)
def test_a_rule_that_would_not_do_what_was_meant_is_refused(tmp_path, rule, message):
    (tmp_path / "settings.toml").write_text(f"verification.rules = [{{ {rule} }}]")
    with pytest.raises(SettingsError, match=message):
        load_settings(tmp_path)


def test_the_receipt_holds_the_amount_as_asked_and_as_shown(desk):
    desk.restart("")
    visit = desk.service.screen.note_shown(desk.start(amount="25000.00", currency="EUR").id, "es")
    said = claims(desk.sign(visit, ACCEPT))
    assert (said["amount"], said["amount_shown"]) == ("25000.00", "25.000,00 EUR")
    assert written_amount("-1234567.1234", "", "en") == "-1,234,567.1234"


@given(st.from_regex(text.AMOUNT, fullmatch=True))
def test_grouping_changes_no_digit(amount):
    assert written_amount(amount, "", "it").replace(".", "").replace(",", ".") == amount
