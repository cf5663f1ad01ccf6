"""Someone else acts after a screen was drawn. The screen says so, and nothing is lost."""

import pytest

from kiosk.demo import emulated_kiosk
from kiosk.demo.sample_signers import OPERATOR
from kiosk.flow.states import FlowEvent, Press, State
from kiosk.locale.phrases import translate
from kiosk.service.access.roles import Role
from kiosk.service.signers.enrolment_request import Enrolment
from kiosk.service.visits.visit import Outcome, Request, VisitKind
from tests.kiosk.records_support import REFER, STAFF, scribble


def said(counter):
    body = counter.flow.view().body
    return f"{translate(body.title, 'en')}. {translate(body.text, 'en')}"


def warnings(counter):
    return [translate(warning, "en") for warning in counter.flow.view().warnings]


def enrol_elsewhere(counter, signer, name="Bob"):
    samples = [scribble(2, attempt) for attempt in range(3)]
    counter.service.signers.enrol(Enrolment(signer, name), samples, STAFF)


def give_samples(counter):
    while counter.state is State.SAMPLE:
        counter.sign(counter.ink())


def test_samples_outlast_an_id_that_is_taken_meanwhile_and_go_under_another(counter):
    emulated_kiosk.begin_enrolment(counter, "77", "Bea")
    counter.press(FlowEvent.NEXT)
    enrol_elsewhere(counter, "77")
    give_samples(counter)
    assert said(counter) == (
        "Your signatures are kept. That ID or label has just been enrolled elsewhere."
    )

    emulated_kiosk.sign_in(counter)
    counter.enter("78")
    counter.enter("Bea")
    assert "just given will be used" in said(counter)
    counter.press(FlowEvent.NEXT)
    assert counter.state is State.CONSENT
    counter.press(FlowEvent.NEXT)

    assert said(counter).startswith("You are enrolled")
    assert [counter.service.signers.get(one).signer.name for one in ("77", "78")] == ["Bob", "Bea"]
    assert not counter.service.visits.active()


def test_a_tills_enrolment_of_an_id_that_is_taken_meanwhile_shows_staff_its_holder(counter):
    counter.till_asks(kind=VisitKind.ENROL, signer="77")
    emulated_kiosk.sign_in(counter)
    for _ in range(4):
        counter.press(FlowEvent.NEXT)
    enrol_elsewhere(counter, "77", "Bea Moss")
    give_samples(counter)
    emulated_kiosk.sign_in(counter)
    counter.press(FlowEvent.NEXT)
    assert said(counter).startswith("77 · Bea Moss is already enrolled")
    for event in (FlowEvent.REPLACE, FlowEvent.NEXT, FlowEvent.NEXT):
        counter.press(event)
    assert counter.visit.outcome is Outcome.ENROLLED


def test_samples_outlast_an_operator_who_is_removed_meanwhile(counter):
    emulated_kiosk.begin_enrolment(counter, "77", "Bea")
    counter.press(FlowEvent.NEXT)
    counter.service.operators.add("Tess", "1470", STAFF, Role.SUPERVISOR)
    counter.service.operators.remove(OPERATOR, STAFF)
    give_samples(counter)
    assert said(counter) == "Your signatures are kept. That member of staff can no longer sign in."


def test_an_invitation_whose_id_is_taken_while_it_waits_calls_staff(counter):
    counter.walk_up()
    counter.service.signers.invite(Enrolment("77"), STAFF)
    enrol_elsewhere(counter, "77")
    counter.press(FlowEvent.CANCEL)
    counter.until_quiet()
    assert said(counter).endswith("has just been enrolled elsewhere.")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ([FlowEvent.FIND], [FlowEvent.SUSPEND]),
        ([FlowEvent.FIND], [FlowEvent.ERASE, FlowEvent.ERASE]),
        ([FlowEvent.ENROL], [FlowEvent.REPLACE]),
    ],
)
def test_staff_never_act_on_someone_who_was_given_the_id_meanwhile(counter, before, after):
    signers = counter.service.signers
    emulated_kiosk.sign_in(counter)
    counter.press(*before)
    counter.enter("42")
    signers.erase("42", STAFF)
    enrol_elsewhere(counter, "42")
    for event in after:
        counter.press(event)
    assert said(counter) == "That could not be done. That ID now belongs to someone else."
    assert signers.get("42").state == "active"
    counter.press(FlowEvent.NEXT)
    assert counter.state is State.MENU


def test_resume_does_not_lift_a_suspension_that_came_after_the_screen(counter):
    signers = counter.service.signers
    signers.suspend("42", STAFF, "address check")
    emulated_kiosk.sign_in(counter)
    counter.press(FlowEvent.FIND)
    counter.enter("42")
    assert warnings(counter)[0].endswith(". address check")
    signers.resume("42", STAFF)
    signers.suspend("42", STAFF, "fraud")
    counter.press(FlowEvent.RESUME)
    assert "Their record has changed" in said(counter)
    assert signers.get("42").state == "suspended"


def test_an_operator_who_was_removed_is_signed_out_by_their_next_act(counter):
    emulated_kiosk.sign_in(counter)
    counter.press(FlowEvent.FIND)
    counter.enter("42")
    counter.service.operators.add("Tess", "1470", STAFF, Role.SUPERVISOR)
    counter.service.operators.remove(OPERATOR, STAFF)
    counter.press(FlowEvent.SUSPEND)
    assert said(counter).endswith("can no longer sign in.")
    assert counter.flow.session.login.staff is None


def test_a_listed_refer_that_was_decided_meanwhile_is_not_opened(counter):
    counter.service.verifier.script.append(REFER)
    visit = counter.service.visits.verify_once(Request(signer="42"), counter.ink())
    emulated_kiosk.sign_in(counter)
    counter.press(FlowEvent.DECIDE)
    counter.service.visits.cancel(visit.id)
    counter.press(FlowEvent.CHOOSE, visit.id)
    assert "has changed meanwhile" in said(counter)


@pytest.fixture
def referred(counter):
    """The visit whose review is on the screen."""
    counter.walk_up()
    counter.sign_for(REFER)
    emulated_kiosk.sign_in(counter)
    return counter.visit


@pytest.mark.parametrize(
    "presses", [[(FlowEvent.REFUSE,)], [(FlowEvent.APPROVE,), (FlowEvent.CHOOSE, "Identity card")]]
)
def test_a_decision_stops_if_another_try_came_since_the_review(counter, referred, presses):
    counter.service.verifier.script.append(REFER)
    counter.service.visits.submit(referred.id, counter.ink())
    for press in presses:
        counter.press(*press)
    assert "has changed meanwhile" in said(counter)
    assert counter.visit.outcome is None

    for press in [(FlowEvent.NEXT,), *presses]:
        counter.press(*press)
    assert counter.visit.decided_by == OPERATOR


def test_an_approval_just_after_another_desks_refusal_makes_no_second_receipt(counter, referred):
    counter.press(FlowEvent.APPROVE)
    counter.service.visits.refuse(referred.id, STAFF)
    counter.flow.press(
        Press(FlowEvent.CHOOSE, "Identity card")
    )  # before the screen has heard of it
    assert (counter.visit.id, counter.visit.outcome) == (referred.id, Outcome.REJECT)
    assert said(counter).startswith("Signature not accepted")


def test_a_suspension_since_the_review_stops_the_approval_and_is_then_shown(counter, referred):
    assert not warnings(counter)
    counter.service.signers.suspend("42", STAFF, "card stolen")
    counter.press(FlowEvent.APPROVE)
    counter.press(FlowEvent.CHOOSE, "Identity card")
    assert counter.visit.outcome is None
    counter.press(FlowEvent.NEXT)
    assert warnings(counter) == ["This signer is suspended"]
    counter.press(FlowEvent.APPROVE_SUSPENDED)
    assert "By Tess on" in said(counter)
    assert "card stolen" in said(counter)
