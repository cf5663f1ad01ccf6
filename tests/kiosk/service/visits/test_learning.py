"""Which approved signatures become references, and what one wrong one can do."""

from dataclasses import replace

import pytest

from kiosk.service.errors import BadValueError
from kiosk.service.service import Service
from kiosk.service.signers.enrolment_request import Enrolment
from kiosk.service.visits.visit import Request
from models.synthetic.writer import Writer
from models.verification.decision import Reason
from tests.kiosk.records_support import DAY_S, REFER, REJECT, STAFF, FakeClock

CARD_REFER = replace(REFER, reason=Reason.PAPER_REFERENCES)


@pytest.mark.parametrize(
    ("decision", "asked", "learned", "why_not"),
    [
        (REFER, {}, True, None),
        (REFER, {"learn": False}, False, None),
        (CARD_REFER, {}, False, None),
        (CARD_REFER, {"learn": True}, True, None),
        (REJECT, {}, False, None),
        (REJECT, {"learn": True}, False, "rejected"),
        (REJECT, {"learn_rejected": True}, True, None),
    ],
)
def test_what_an_approval_learns(desk, decision, asked, learned, why_not):
    desk.enrol()
    visit = desk.once(decision)
    review = desk.visits.review(visit.id)
    assert review.learns_by_default == (decision is REFER)
    assert review.may_learn_rejected == (decision is REJECT)
    approved = desk.visits.approve(visit.id, STAFF, "passport", **asked)
    assert (approved.learned, approved.not_learned) == (learned, why_not)
    assert len(desk.log("learned")) == learned


def test_a_close_call_that_a_colleague_refused_is_not_learned_unasked(desk):
    desk.enrol()
    refused = desk.visits.refuse(desk.once(REFER).id, STAFF)
    assert not desk.visits.approve(refused.id, STAFF, "passport", overturn=True).learned


def test_no_step_learns_a_replay_a_suspended_signer_or_a_second_in_a_day(desk):
    def why_not(visit):
        assert not desk.visits.review(visit.id).may_learn_rejected
        how = {"learn_rejected": True, "despite_suspension": True}
        return desk.visits.approve(visit.id, STAFF, "passport", **how).not_learned

    desk.enrol()
    ink = desk.ink()
    first, second, third = desk.once(REFER, ink=ink), desk.once(REJECT), desk.once(REJECT)
    assert why_not(desk.once(REFER, ink=ink)) == "replay"
    desk.signers.suspend("ana", STAFF)
    assert why_not(second) == "suspended"
    desk.signers.resume("ana", STAFF)
    with pytest.raises(BadValueError, match="not both"):
        desk.visits.approve(first.id, STAFF, "passport", learn=False, learn_rejected=True)
    desk.visits.approve(first.id, STAFF, "passport")
    assert why_not(third) == "one-a-day"
    assert len(desk.log("learned")) == 1


def test_one_learned_forgery_neither_lets_its_author_in_nor_shuts_the_signer_out(tmp_path):
    def outcome(ink):
        clock.wait(DAY_S)  # so that each is a first try
        service.signers.prepare("ana")
        return service.visits.verify_once(Request(signer="ana", unattended=True), ink)

    signer, clock = Writer(4), FakeClock()
    with Service.open(tmp_path / "data", create=True, clock=clock) as service:
        service.signers.enrol(Enrolment("ana"), [signer.genuine(n) for n in range(5)], STAFF)
        fooled = outcome(signer.forgery(0))
        assert service.visits.approve(fooled.id, STAFF, "stolen card", learn_rejected=True).learned
        later = [outcome(signer.forgery(n)) for n in range(1, 4)]
        assert [len(visit.tries[0].references) for visit in later] == [2] * 3
        assert [visit.outcome for visit in later] == ["reject"] * 3
        # Nor do a stranger's failures, just before, shut out a signer who signs as usual.
        visit = service.visits.verify_once(Request(signer="ana"), signer.genuine(7))
        assert visit.outcome == "accept"
