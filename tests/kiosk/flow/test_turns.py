"""Whose turn it is, and what the screen says between the signers of a group."""

import pytest

from kiosk.flow.states import FlowEvent, State
from kiosk.flow.transitions import HAND_OVER_QUIET_S
from kiosk.locale.phrases import translate
from kiosk.service.signers.enrolment_request import Enrolment
from kiosk.service.visits.groups import Party
from kiosk.service.visits.visit import Request
from tests.kiosk.records_support import ACCEPT, STAFF, scribble


def said(*words):
    return [translate(one, "en") for one in words]


def ask_both(counter, second=None):
    samples = [scribble(2, n) for n in range(3)]
    counter.service.signers.enrol(Enrolment("43", "Carla Ruiz"), samples, STAFF)
    request = Request(till="till", amount="25000.00", currency="EUR", text="Loan")
    parties = [Party("42"), second or Party("43")]
    counter.asked = counter.service.visits.open_group(request, parties)
    take_turn(counter)


def take_turn(counter):
    counter.until(State.WHOSE_TURN)
    counter.pass_time(HAND_OVER_QUIET_S)
    counter.press(FlowEvent.NEXT)


def test_a_name_is_shown_only_if_the_till_gave_the_id(counter):
    counter.till_asks(signer="42", text="Tea")
    assert said(*counter.flow.view().body.call) == ["Ana Private, please sign"]
    counter.press(FlowEvent.CANCEL)
    counter.till_asks(text="Tea\nand cake")
    counter.press(FlowEvent.NEXT)
    counter.enter("42")
    for event in (FlowEvent.READ_AGAIN, FlowEvent.NEXT):
        counter.press(event)
        assert "Ana" not in repr(counter.flow.view())
    assert counter.state is State.SIGN


def test_a_group_looks_finished_only_when_it_is(counter):
    ask_both(counter, Party("43", on_behalf_of="1003"))
    assert counter.flow.view().body.amount == "25,000.00 EUR"
    counter.sign_for(ACCEPT)
    assert said(counter.flow.view().body.title) == ["Your part is done"]
    counter.until_quiet()
    counter.press(FlowEvent.CANCEL)
    take_turn(counter)
    call = said(*counter.flow.view().body.call)
    assert call == ["Carla Ruiz, please sign, 2 of 2", "On behalf of 1003"]
    counter.sign_for(ACCEPT)
    assert said(counter.flow.view().body.title) == ["Signature accepted"]
    assert counter.visit.outcome == "accept"


def test_nor_does_it_when_staff_approve_one_person_from_elsewhere(counter):
    ask_both(counter)
    visits = counter.service.visits
    visits.approve(visits.progress(counter.asked.id).current.id, STAFF, "passport")
    counter.until(State.RESULT)
    assert said(counter.flow.view().body.title) == ["Your part is done"]


@pytest.mark.parametrize("event", [FlowEvent.NEXT, FlowEvent.CANCEL])
def test_the_last_signer_cannot_tap_through_the_hand_over(counter, event):
    ask_both(counter)
    counter.sign_for(ACCEPT)
    counter.until_quiet()
    counter.press(FlowEvent.CANCEL)
    counter.until(State.WHOSE_TURN)
    for _ in range(6):
        counter.pass_time(1)
        counter.press(event)
    assert (counter.state, counter.visit.outcome) == (State.WHOSE_TURN, None)
    take_turn(counter)
    assert counter.state is State.SIGN
