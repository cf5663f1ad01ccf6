"""Approve and enrol now: from the staff page, and at the terminal."""

from dataclasses import replace

import pytest

from kiosk.flow.states import FlowEvent, State
from kiosk.service.access.roles import Role
from kiosk.service.errors import VisitStateError
from kiosk.service.signers.signer import EnrolMode
from kiosk.service.visits.visit import Outcome
from models.verification.decision import Reason
from tests.kiosk.api.support import OPERATOR, PIN, refusal
from tests.kiosk.records_support import REFER, STAFF

ON_CARD = replace(REFER, reason=Reason.PAPER_REFERENCES)
SEEN = {"reason": "Identity card", "seen": {"status": "referred", "tries": 1}}


def referred(counter):
    request = counter.till.create(signer="ana")
    counter.sign(ON_CARD)
    return counter.till.until("referred", request)


def give_samples(counter):
    """Gives the enrolment's visit, once it has put one new signature on file."""
    before = counter.service.signers.get("ana").signer.signatures
    counter.stage.until(State.CONSENT)
    counter.stage.press(FlowEvent.NEXT)
    while counter.stage.state is State.SAMPLE:
        counter.stage.sign(counter.desk.ink(writer=2))
    visit = counter.service.visits.latest(1)[0]
    (after,) = counter.service.signers.get("ana").signer.signatures
    assert visit.outcome is Outcome.ENROLLED
    assert after not in before
    return visit


def test_the_staff_page_approves_and_enrols_in_one_call_or_does_neither(counter):
    counter.start("queue = 1")
    staff, request = counter.staff(), referred(counter)
    address = f"/v1/staff/visits/{request['id']}"
    assert staff.get(address).json()["may_enrol_now"]
    behind = counter.till.create(signer="ana")
    assert refusal(staff.post(f"{address}/approve-and-enrol", json=SEEN)) == (409, "busy")
    assert counter.till.read(request)["status"] == "referred"
    counter.till.cancel(behind)
    staff.post(f"{address}/approve-and-enrol", json=SEEN).raise_for_status()
    assert counter.till.outcome(request) == "staff-approved"
    assert refusal(staff.post(f"{address}/approve-and-enrol", json=SEEN)) == (409, "wrong-step")
    counter.stage.until(State.RESULT)
    counter.clear_screen()
    assert give_samples(counter).decided_by == OPERATOR


def test_at_the_terminal_a_teller_needs_a_supervisor_for_it(counter):
    counter.staff()
    counter.service.operators.add("Tom", "7391", STAFF, role=Role.TELLER)
    request, stage = referred(counter), counter.stage
    stage.press(FlowEvent.STAFF)
    stage.enter("Tom")
    stage.enter("7391")
    stage.press(FlowEvent.NEXT)
    stage.press(FlowEvent.ENROL)
    stage.press(FlowEvent.CHOOSE, "Identity card")
    assert stage.state is State.NEEDS_SUPERVISOR
    assert counter.till.read(request)["status"] == "referred"
    stage.press(FlowEvent.NEXT)
    stage.enter(OPERATOR)
    stage.enter(PIN)
    assert stage.state is State.HAND_OVER
    assert counter.till.outcome(request) == "staff-approved"
    stage.press(FlowEvent.NEXT)
    visit = give_samples(counter)
    assert (visit.decided_by, visit.supervisor) == ("Tom", OPERATOR)


@pytest.mark.parametrize("obstacle", ["close call", "file", "added signature", "suspension"])
def test_it_is_only_for_a_customer_at_the_pad_who_would_always_be_referred(
    stopped_counter, obstacle
):
    desk = stopped_counter.desk
    if obstacle == "added signature":
        desk.enrol("ana", writer=2, mode=EnrolMode.ADD, label="attorney")
    decision = REFER if obstacle == "close call" else ON_CARD
    visit = desk.once(decision) if obstacle == "file" else desk.sign(desk.start(), decision)
    if obstacle == "suspension":
        desk.signers.suspend("ana", STAFF)
    with pytest.raises(VisitStateError):
        desk.signers.approve_and_invite(visit.id, STAFF, "Identity card")
    assert desk.visits.get(visit.id).outcome is None
