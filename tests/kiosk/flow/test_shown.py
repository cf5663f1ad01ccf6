"""A receipt says that its request was shown only if the customer had all of it in view."""

import jwt
import pytest

from kiosk.cli import main
from kiosk.demo import emulated_kiosk
from kiosk.evidence.dispute import dispute_page
from kiosk.flow.states import FlowEvent, State
from kiosk.service.signers.enrolment_request import Enrolment
from kiosk.service.visits.groups import Party
from kiosk.service.visits.visit import Outcome, Request
from tests.kiosk.records_support import ACCEPT, STAFF, scribble

SHORT, LONG = "Tea", "I owe the shop\nfor all the tea."


def shown(visit):
    return jwt.decode(visit.receipt, options={"verify_signature": False})["shown"]


def approve_elsewhere(counter, **how):
    return counter.service.visits.approve(counter.visit.id, STAFF, "passport", **how)


@pytest.mark.parametrize("text", [SHORT, LONG])
def test_a_signed_request_was_shown(counter, text):
    counter.till_asks(signer="42", text=text)
    if text == LONG:
        counter.press(FlowEvent.NEXT)
    counter.sign_for(ACCEPT)
    assert (counter.visit.outcome, shown(counter.visit)) == (Outcome.ACCEPT, True)


@pytest.mark.parametrize(
    ("asked", "state", "was_shown"),
    [
        ({"signer": "42", "text": SHORT}, State.SIGN, True),
        ({"signer": "42", "text": LONG}, State.READ_REQUEST, False),
        ({"text": SHORT}, State.ASK_ID, False),
    ],
)
def test_an_approval_from_the_staff_page_says_how_far_the_customer_got(
    counter, asked, state, was_shown
):
    counter.till_asks(**asked)
    assert counter.state is state
    assert shown(approve_elsewhere(counter)) is was_shown


@pytest.mark.parametrize(("text", "was_shown"), [(SHORT, False), (LONG, True)])
def test_a_held_visit_was_shown_only_if_it_had_a_screen_of_its_own(counter, text, was_shown):
    counter.service.signers.lock_test_signer("42")
    counter.till_asks(signer="42", text=text)
    if text == LONG:
        counter.press(FlowEvent.NEXT)
    assert counter.state is State.HELD
    emulated_kiosk.sign_in(counter)
    counter.press(FlowEvent.APPROVE)
    counter.press(FlowEvent.CHOOSE, "Identity card")
    assert (counter.visit.outcome, shown(counter.visit)) == (Outcome.STAFF_APPROVED, was_shown)


@pytest.mark.parametrize(("text", "was_shown"), [(SHORT, True), (LONG, False)])
def test_a_follow_up_says_what_its_first_visit_showed(counter, text, was_shown):
    counter.till_asks(signer="42", text=text)
    counter.pass_time(61)
    assert counter.visit.outcome is Outcome.EXPIRED
    assert shown(approve_elsewhere(counter, overturn=True)) is was_shown


def test_a_group_was_not_shown_if_one_of_its_people_was_approved_unseen(counter):
    counter.service.signers.enrol(Enrolment("43"), [scribble(2, n) for n in range(3)], STAFF)
    visits = counter.service.visits
    whole = visits.open_group(Request(text=LONG), [Party("42"), Party("43")], None)
    counter.until(State.WHOSE_TURN)
    counter.pass_time(2)
    counter.press(FlowEvent.NEXT)
    counter.press(FlowEvent.NEXT)
    counter.sign_for(ACCEPT)
    visits.approve(visits.progress(whole.id).current.id, STAFF, "passport")
    assert [shown(one) for one in visits.progress(whole.id).members] == [True, False]
    assert shown(visits.get(whole.id)) is False


def test_whoever_checks_the_receipt_or_the_dispute_page_is_told(counter, tmp_path, capsys):
    counter.till_asks(signer="42", text=LONG)
    visit = approve_elsewhere(counter)
    assert "NOT shown" in dispute_page(counter.service, visit.id, STAFF)
    (file := tmp_path / "receipt.jwt").write_text(visit.receipt)
    data = counter.service.store.folder
    assert main.run(["receipt", "verify", str(file), "--data", str(data)]) == 0
    assert "NOT shown" in capsys.readouterr().out
