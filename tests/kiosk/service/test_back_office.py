"""What remote ink may and may not do."""

from dataclasses import replace

import jwt
import pytest

from kiosk.service import errors, history, overview
from kiosk.service.access.tokens import TokenScope
from kiosk.service.lockout import FAILURES_BEFORE_LOCK, FAILURES_BEFORE_WAIT, LONGEST_WAIT_S
from kiosk.service.signers.signer import EnrolMode, Signer
from kiosk.service.visits.lifecycle import ScreenState
from kiosk.service.visits.visit import Outcome, Request, Status
from models.verification.decision import Reason
from tests.kiosk.records_support import ACCEPT, CONFIDENT, REFER, REJECT, STAFF, scribble

SAMPLES = [scribble(2, attempt) for attempt in range(3)]


class Office:
    def __init__(self, desk):
        self.desk, tokens = desk, desk.service.tokens
        self.token = tokens.check(tokens.issue("web", TokenScope.BACK_OFFICE, STAFF))

    def verify(self, decision, signer="ana", ink=None, **request):
        self.desk.verifier.otherwise = decision
        request = Request(signer=signer, **request)
        return self.desk.service.back_office.verify(self.token, request, ink or self.desk.ink())

    def enrol(self, signer, **how):
        return self.desk.service.back_office.enrol(self.token, signer, SAMPLES, **how)[0]


@pytest.fixture
def office(desk):
    desk.enrol("ana")
    return Office(desk)


def claims(visit):
    return jwt.decode(visit.receipt, options={"verify_signature": False})


def test_remote_ink_says_so_and_is_learned_only_if_staff_ask(desk, office):
    accepted = office.verify(CONFIDENT)
    assert [claims(accepted)[name] for name in ("source", "till")] == ["remote", "web"]
    desk.visits.approve(office.verify(REFER).id, STAFF, "phoned")
    assert not desk.log("learned")
    assert desk.visits.approve(office.verify(REFER).id, STAFF, "phoned", learn=True).learned


def test_ink_from_the_pad_sent_again_is_a_replay(desk, office):
    desk.visits.submit(desk.start().id, ink := desk.ink())
    assert office.verify(ACCEPT, ink=ink).tries[0].reason is Reason.REPLAY


def test_remote_failures_lock_remote_ink_but_not_the_pad(desk, office):
    for _ in range(FAILURES_BEFORE_LOCK):
        desk.clock.wait(LONGEST_WAIT_S)
        assert office.verify(REJECT).outcome is Outcome.REJECT
    assert office.verify(ACCEPT).outcome is Outcome.LOCKED
    assert desk.once(ACCEPT).outcome is Outcome.LOCKED
    visit = desk.sign(desk.start(), REJECT)
    assert desk.verifier.earlier_scores == []
    assert desk.sign(visit, ACCEPT).outcome is Outcome.ACCEPT
    assert office.verify(ACCEPT).outcome is Outcome.ACCEPT


def test_cheques_that_could_only_be_referred_neither_lock_nor_clear(desk, office):
    for _ in range(FAILURES_BEFORE_WAIT - 1):
        office.verify(REJECT)
    for reason in (Reason.FEW_REFERENCES, Reason.NO_TIMING, Reason.PAPER_REFERENCES):
        assert office.verify(replace(REFER, reason=reason)).status is Status.REFERRED
    office.verify(REFER)
    assert office.verify(ACCEPT).outcome is Outcome.LOCKED


def test_approving_a_cheque_clears_no_failure_at_the_pad(desk, office):
    desk.visits.approve(office.verify(REFER).id, STAFF, "phoned")
    assert desk.signers.get("ana").signer.lockout.failures == 0
    desk.sign(desk.start(tries=1, unattended=True), REJECT)
    desk.visits.approve(office.verify(REFER).id, STAFF, "phoned")
    assert desk.signers.get("ana").signer.lockout.for_pad.failures == 1


def test_a_remote_accept_clears_no_failure_at_the_pad(desk, office):
    for _ in range(FAILURES_BEFORE_WAIT - 1):
        desk.sign(desk.start(tries=1, unattended=True), REJECT)
    office.verify(REJECT)
    assert office.verify(ACCEPT).outcome is Outcome.LOCKED
    desk.clock.wait(LONGEST_WAIT_S)
    assert office.verify(ACCEPT).outcome is Outcome.ACCEPT
    signer = desk.signers.get("ana").signer
    assert signer.lockout.failures == FAILURES_BEFORE_WAIT - 1
    with desk.service.store.reading() as tx:
        assert history.replayed(tx, Signer, signer.subject) == signer
    assert desk.sign(desk.start(), REJECT).wait_s > 0


def test_the_pad_refers_a_remote_enrolment_until_staff_enrol_them(desk, office):
    assert claims(office.enrol("bo"))["source"] == "remote"
    assert office.verify(ACCEPT, "bo").outcome is Outcome.ACCEPT
    visit = desk.sign(desk.start("bo"), CONFIDENT)
    assert (visit.status, visit.tries[0].reason) == (Status.REFERRED, Reason.REMOTE_REFERENCES)
    assert not desk.log("learned")
    desk.enrol("bo", writer=3, mode=EnrolMode.REPLACE)
    assert desk.sign(desk.start("bo"), ACCEPT).outcome is Outcome.ACCEPT


def test_it_enrols_only_an_id_that_nobody_has_or_had(desk, office):
    with pytest.raises(errors.SignerExistsError):
        office.enrol("ANA")
    desk.signers.erase("ana", STAFF)
    with pytest.raises(errors.SignerErasedError):
        office.enrol("ana")
    assert not desk.signers.exists("ana")


def test_a_repeated_key_gives_the_first_enrolment_and_no_other(desk, office):
    first = office.enrol("bo", name="Bo", key="k")
    assert office.enrol("bo", name="Bo", key="k") == first
    with pytest.raises(errors.IdempotencyError):
        office.enrol("bo", name="Cy", key="k")
    desk.signers.erase("bo", STAFF)
    with pytest.raises(errors.RefusedError):
        office.enrol("bo", name="Bo", key="k")
    assert not desk.signers.exists("bo")


def test_remote_refers_leave_the_customer_at_the_counter_on_staffs_list(desk, office, monkeypatch):
    monkeypatch.setattr(overview, "MAX_REFERS", 2)
    at_counter = desk.sign(desk.start(), REFER)
    newest = [office.verify(REFER) for _ in range(2)][-1]
    listed = desk.service.overviews.for_staff(ScreenState(0)).open
    assert [case.visit.id for case in listed] == [at_counter.id, newest.id]
    desk.signers.erase("ana", STAFF)
    assert not desk.service.overviews.for_staff(ScreenState(0)).open


def test_an_unknown_id_names_no_other(desk, office):
    desk.enrol("001234", writer=3)
    with pytest.raises(errors.UnknownSignerError, match=r"as '1234'$"):
        office.verify(ACCEPT, "1234")


def test_a_call_that_waited_is_refused_once_its_token_is_revoked(desk, office):
    desk.service.tokens.revoke("web", STAFF)
    with pytest.raises(errors.TokenRevokedError):
        office.verify(ACCEPT)
    with pytest.raises(errors.TokenRevokedError):
        office.enrol("bo")
