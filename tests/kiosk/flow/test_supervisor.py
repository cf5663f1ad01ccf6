"""What each role can do on the terminal's own staff screens."""

import pytest

from kiosk.demo.sample_signers import OPERATOR, PIN
from kiosk.flow.states import FlowEvent as E
from kiosk.flow.states import State
from kiosk.service.access.roles import Role
from tests.kiosk.records_support import REFER, REJECT, STAFF


@pytest.fixture
def counter(counter):
    counter.service.operators.add("Tia", PIN, STAFF)
    return counter


def sign_in(counter):
    counter.press(E.STAFF)
    counter.enter("Tia")
    counter.enter(PIN)
    counter.press(E.NEXT)


def supervise(counter, name=OPERATOR, pin=PIN):
    assert counter.state is State.NEEDS_SUPERVISOR
    counter.press(E.NEXT)
    counter.enter(name)
    counter.enter(pin)


def test_a_large_amount_takes_a_real_reason_and_a_supervisor(counter):
    counter.till_asks(signer="42", amount="50000", currency="EUR")
    counter.sign_for(REFER)
    sign_in(counter)
    counter.press(E.APPROVE)
    counter.press(E.SKIP)
    counter.enter("x")
    assert "real reason" in counter.problem
    counter.enter("her passport")
    supervise(counter, "Tia")
    assert (counter.problem, counter.visit.outcome) == ("That is not a supervisor.", None)
    counter.press(E.CANCEL)
    counter.press(E.CANCEL)
    supervise(counter, pin="9753")
    assert "wrong" in counter.problem
    counter.enter(PIN)
    visit = counter.visit
    assert (visit.decided_by, visit.supervisor) == ("Tia", OPERATOR)
    assert (visit.staff_reason, visit.learned) == ("her passport", False)


def test_a_supervisors_pin_covers_one_act_and_an_auditor_is_kept_out(counter):
    sign_in(counter)
    counter.press(E.FIND)
    counter.enter("42")
    counter.press(E.SUSPEND)
    counter.press(E.RESUME)
    supervise(counter)
    assert (counter.state, counter.service.signers.get("42").state) == (State.SIGNER, "active")
    counter.press(E.ERASE)
    counter.press(E.ERASE)
    hold = counter.service.legal_holds.place_on_signer("42", STAFF, "case 7")
    supervise(counter)
    assert counter.state is State.STAFF_REFUSED
    assert "legal hold" in counter.flow.view().body.text.english
    counter.service.legal_holds.lift(hold.id, STAFF)

    counter.service.operators.change_role("Tia", Role.AUDITOR, STAFF)
    counter.press(E.NEXT)
    assert counter.state is State.REFUSED
    counter.press(E.CANCEL)
    counter.press(E.STAFF)
    counter.enter("Tia")
    counter.enter(PIN)
    assert (counter.state, "auditor" in counter.problem) == (State.ASK_PIN, True)
    assert counter.service.signers.exists("42")


def test_replacing_a_signature_takes_a_supervisor_before_the_samples(counter):
    sign_in(counter)
    counter.press(E.ENROL)
    counter.enter("42")
    counter.press(E.REPLACE)
    supervise(counter)
    counter.press(E.NEXT)
    counter.press(E.NEXT)
    while counter.state is State.SAMPLE:
        counter.sign(counter.ink())
    visit = counter.visit
    assert (visit.outcome, visit.decided_by, visit.supervisor) == ("enrolled", "Tia", OPERATOR)
    assert counter.flow.session.login.staff is None


def test_the_review_tells_of_the_other_tries(counter):
    counter.till_asks(signer="42")
    counter.sign_for(REJECT)
    counter.press(E.NEXT)
    counter.sign_for(REFER)
    sign_in(counter)
    assert counter.flow.view().body.sentences[-1] == "This is try 2 of 2. Rejected tries: 1."


def test_staff_are_told_of_a_withdrawal_and_not_of_a_suspension(counter):
    counter.service.signers.withdraw_biometrics("42", STAFF)
    counter.till_asks(signer="42")
    sign_in(counter)
    assert "withdrawn" in counter.flow.view().body.title.english
    counter.press(E.REFUSE)
    counter.press(E.CANCEL)
    sign_in(counter)
    counter.press(E.FIND)
    counter.enter("42")
    assert "withdrawn" in counter.flow.view().body.text.english


def test_someone_who_cannot_sign_is_asked_only_to_read(counter):
    counter.service.signer_pages.set_cannot_sign("42", STAFF, "a stroke")
    counter.till_asks(signer="42", text="Terms. " * 99)
    assert counter.flow.view().body.title.english == "Please read this"
