"""Staff decide what they saw, and are told what came of it."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

import pytest

from kiosk.service.access.staff import Staff
from kiosk.service.errors import VisitStateError
from kiosk.service.signers.signer import EnrolMode
from kiosk.service.visits.lifecycle import ScreenState
from kiosk.service.visits.visit import Outcome, Request
from tests.kiosk.records_support import ACCEPT, CONFIDENT, REFER, REJECT, STAFF

UMA = Staff("Uma")
DECISIONS = {
    "approve": lambda visits, id, seen: visits.approve(id, STAFF, "passport", seen=seen),
    "refuse": lambda visits, id, seen: visits.refuse(id, STAFF, seen=seen),
    "cancel": lambda visits, id, seen: visits.cancel(id, STAFF, seen=seen),
}


@pytest.fixture(autouse=True)
def ana(desk):
    desk.enrol("ana", name="Ana Ruiz")


@pytest.mark.parametrize("decide", DECISIONS.values(), ids=DECISIONS)
def test_a_decision_stops_if_the_visit_has_changed(desk, decide):
    changes = [
        (desk.start(None), lambda visit: desk.visits.name_signer(visit.id, "ana")),
        (desk.sign(desk.start(), REFER), lambda visit: desk.sign(visit, REFER)),
        (desk.sign(desk.start(), REFER), lambda visit: desk.visits.refuse(visit.id, UMA)),
        (desk.sign(desk.start(), REJECT), lambda v: desk.visits.leave(v.id, Outcome.EXPIRED)),
    ]
    for visit, change in changes:
        change(visit)
        revision = desk.service.revision()
        with pytest.raises(VisitStateError, match="has changed"):
            decide(desk.visits, visit.id, visit.version)
        assert desk.service.revision() == revision


def test_reaching_the_screen_or_leaving_a_refer_stops_no_decision(desk):
    queued, referred = desk.visits.open(Request(signer="ana")), desk.sign(desk.start(), REFER)
    desk.visits.claim_next()
    desk.visits.leave(referred.id, Outcome.EXPIRED)
    for visit in (queued, referred):
        assert desk.visits.cancel(visit.id, STAFF, seen=visit.version).outcome == "cancelled"


@pytest.mark.parametrize("names_version", [True, False])
def test_tellers_who_decide_at_once_make_one_receipt(desk, names_version):
    def decide(verb):
        with desk.another() as service, suppress(VisitStateError):
            DECISIONS[verb](service.visits, visit.id, visit.version if names_version else None)

    visit = desk.once(REFER, reference="sale")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(decide, ["refuse", "approve"] * 2))
    assert len(desk.visits.with_reference("", "sale")) == 1


def test_a_refusal_is_overturned_only_on_purpose_and_once(desk):
    visit = desk.once(REFER)
    with pytest.raises(VisitStateError, match="no outcome to overturn"):
        desk.visits.approve(visit.id, STAFF, "passport", overturn=True)
    refused = desk.visits.refuse(visit.id, UMA)
    for seen in (None, refused.version):
        with pytest.raises(VisitStateError, match=r"decided by Uma: .* overturn it"):
            desk.visits.approve(visit.id, STAFF, "passport", seen=seen)
    follow_up = desk.visits.approve(visit.id, STAFF, "passport", overturn=True)
    case = desk.visits.case(visit.id)
    assert (case.visit, case.overturned_as, case.may_overturn) == (refused, follow_up.id, False)
    with pytest.raises(VisitStateError, match="already approved"):
        desk.visits.approve(visit.id, STAFF, "passport", overturn=True)


def test_a_refer_that_ended_on_a_replay_is_not_overturned_by_a_late_approval(desk):
    visit, ink = desk.start(), desk.ink()
    desk.verifier.script.append(REFER)
    for _ in range(2):
        desk.visits.submit(visit.id, ink)
    assert desk.visits.leave(visit.id, Outcome.EXPIRED).outcome == "reject"
    with pytest.raises(VisitStateError, match="overturn it"):
        desk.visits.approve(visit.id, STAFF, "passport")


def test_a_suspension_is_shown_and_stops_an_approval_that_does_not_name_it(desk):
    visit = desk.once(REFER)
    desk.signers.suspend("ana", UMA, "card stolen")
    suspension = desk.visits.review(visit.id).case.suspension
    assert (suspension.by, suspension.reason) == ("Uma", "card stolen")
    with pytest.raises(VisitStateError, match="is suspended"):
        desk.visits.approve(visit.id, STAFF, "passport", seen=visit.version)
    approved = desk.visits.approve(visit.id, STAFF, "passport", despite_suspension=True, learn=True)
    assert (approved.outcome, approved.not_learned) == ("staff-approved", "suspended")
    assert desk.log("visit-finished")[-1]["facts"]["despite_suspension"]
    assert not desk.log("learned")


@pytest.mark.parametrize(
    ("decision", "then", "why_not"),
    [
        (REFER, lambda desk: None, None),
        (REJECT, lambda desk: None, "rejected"),
        (REFER, lambda desk: desk.once(CONFIDENT), "one-a-day"),
        (REFER, lambda desk: desk.enrol(writer=2, mode=EnrolMode.REPLACE), "signature-gone"),
    ],
)
def test_staff_are_told_before_and_after_whether_it_is_learned(desk, decision, then, why_not):
    visit = desk.once(decision)
    then(desk)
    before = len(desk.log("learned"))
    assert desk.visits.review(visit.id).why_not_learn == why_not
    approved = desk.visits.approve(visit.id, STAFF, "passport", learn=True)
    assert (approved.learned, approved.not_learned) == (why_not is None, why_not)
    assert len(desk.log("learned")) - before == approved.learned


def test_the_last_to_end_comes_first_however_old_it_is(desk):
    old = desk.once(REFER)
    newer = [desk.once(ACCEPT) for _ in range(3)]
    desk.visits.refuse(old.id, STAFF)
    overview = partial(desk.service.overviews.for_staff, ScreenState(places=0), [old.id])
    assert [one.visit.id for one in overview().recent[:2]] == [old.id, newer[-1].id]
    desk.signers.erase("ana", STAFF)
    assert overview().recent == overview().visits == []
