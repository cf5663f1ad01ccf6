"""Which approvals a teller may give alone."""

import pytest

from kiosk.service.access.roles import SupervisorNeededError
from kiosk.service.errors import BadValueError, ReasonTooShortError
from kiosk.service.lockout import FAILURES_BEFORE_LOCK
from kiosk.service.visits.groups import Party
from kiosk.service.visits.visit import Request
from kiosk.settings import SettingsError
from tests.kiosk.records_support import ACCEPT, REFER, REJECT, STAFF

BY_CURRENCY = "[tellers]\nlimits = {eur = 500, JPY = 80000}"


def causes(desk, **request):
    return list(desk.visits.case(desk.start(**request).id).needs_supervisor)


def test_whatever_has_no_known_value_is_above_a_tellers_limit(desk):
    desk.enrol()
    for settings, request, expected in (
        ("", {}, []),
        ("", {"amount": "1000", "currency": "EUR"}, []),
        ("", {"amount": "1000.01"}, ["amount"]),
        ("", {"amount": "-5000", "currency": "EUR"}, ["amount"]),
        ("", {"amount": "0", "text": "Wire 50,000"}, ["unknown-amount"]),
        ("", {"document_sha256": "a" * 64}, ["unknown-amount"]),
        ("tellers.no_amount = true", {"text": "New address"}, []),
        (BY_CURRENCY, {"amount": "501", "currency": "EUR"}, ["amount"]),
        (BY_CURRENCY, {"amount": "80000", "currency": "JPY"}, []),
        (BY_CURRENCY, {"amount": "1", "currency": "KWD"}, ["unknown-amount"]),
        (BY_CURRENCY, {"amount": "1"}, ["unknown-amount"]),
    ):
        desk.restart(settings)
        assert causes(desk, **request) == expected, (settings, request)
    for slip in ("limit = -1", "limit = nan", "limits = {EURO = 5}", "limits.EUR = '1,000'"):
        with pytest.raises(SettingsError):
            desk.restart(f"[tellers]\n{slip}")


def test_starting_again_does_not_hide_a_reject_from_the_supervisor(desk):
    desk.enrol()
    for name in ("Sam", "Tia"):
        desk.service.operators.add(name, "2580", STAFF)
    teller = desk.service.operators.sign_in("Tia", "2580")
    desk.once(REJECT)
    desk.signers.unlock("ana", teller)
    with pytest.raises(SupervisorNeededError, match="clear reject"):
        desk.visits.approve(desk.once(REFER).id, teller, "passport")
    desk.once(ACCEPT)
    assert causes(desk) == []
    desk.once(REJECT)
    desk.clock.wait(7200)
    assert causes(desk) == []
    desk.signers.lock_test_signer("ana")
    assert "locked" in causes(desk)
    with pytest.raises(SupervisorNeededError, match="locked"):
        desk.signers.unlock("ana", teller)


def test_the_owners_scripts_need_a_real_reason_only_above_the_limit(desk):
    desk.enrol()
    assert desk.visits.approve(desk.once(REJECT).id, STAFF, "x").outcome == "staff-approved"
    wire = desk.once(REFER, amount="50000")
    for reason in ("x", "xxxxxxxx", "ok ok", "?!.,;:"):
        with pytest.raises(ReasonTooShortError):
            desk.visits.approve(wire.id, STAFF, reason)
    assert desk.visits.approve(wire.id, STAFF, "护照").outcome == "staff-approved"


def test_an_amount_typed_at_the_desk_does_not_put_a_value_on_a_document(desk):
    desk.enrol()
    loan = {"amount": "1", "document_sha256": "a" * 64}
    assert causes(desk, **loan, till="lane-1") == []
    assert causes(desk, **loan, operator="Tia") == ["unknown-amount"]


def test_a_teller_cannot_put_a_value_on_a_text_or_name_an_attorney_alone(desk):
    desk.enrol()
    for name in ("Sam", "Tia"):
        desk.service.operators.add(name, "2580", STAFF)
    boss, teller = (desk.service.operators.sign_in(name, "2580") for name in ("Sam", "Tia"))
    wire = {"amount": "1", "text": "Wire 50,000"}
    assert causes(desk, **wire, operator="Tia") == ["unknown-amount"]
    assert causes(desk, amount="1", operator="Tia") == []
    assert causes(desk, **wire, operator="Sam") == causes(desk, **wire, till="lane-1") == []

    def attorney_signs(**request):
        desk.visits.open_group(Request(**request), [Party("ana", on_behalf_of="bo")])
        return desk.sign(desk.visits.claim_next(), ACCEPT)

    assert attorney_signs(operator="Sam").outcome == attorney_signs(till="a").outcome == "accept"
    waiting = attorney_signs(operator="Tia")
    with pytest.raises(SupervisorNeededError, match="attorney"):
        desk.visits.approve(waiting.id, teller, "saw the mandate")
    assert desk.visits.approve(waiting.id, boss, "saw the mandate").overrides == ("attorney",)
    with pytest.raises(BadValueError, match="unattended"):
        attorney_signs(operator="Tia", unattended=True)


def test_a_teller_cannot_give_endless_tries_by_ending_each_wait(desk):
    desk.enrol()
    for name in ("Sam", "Tia"):
        desk.service.operators.add(name, "2580", STAFF)
    teller = desk.service.operators.sign_in("Tia", "2580")
    for _ in range(FAILURES_BEFORE_LOCK - 1):
        desk.once(REFER)
        desk.signers.unlock("ana", teller)
    last = desk.once(REFER)
    with pytest.raises(SupervisorNeededError, match="locked"):
        desk.signers.unlock("ana", teller)
    with pytest.raises(SupervisorNeededError, match="locked"):  # That would end the run too.
        desk.visits.approve(last.id, teller, "passport")
