import random

import pytest

from kiosk.service import history
from kiosk.service.errors import (
    BadValueError,
    EnrolmentFailedError,
    SignerExistsError,
    UnknownSignerError,
    VisitStateError,
)
from kiosk.service.signers import search
from kiosk.service.signers.enrolment_request import Enrolment
from kiosk.service.signers.signer import EnrolMode, Signer
from kiosk.service.visits.visit import Outcome, VisitKind
from tests.kiosk.records_support import ACCEPT, CONFIDENT, DAY_S, REFER, REJECT, STAFF


@pytest.mark.parametrize("again", ["José", "JOSÉ", "Jose\u0301", "\ufeffJosé "])
def test_an_id_is_never_silently_replaced(desk, again):
    before = desk.enrol("José").signer
    with pytest.raises(SignerExistsError):
        desk.signers.check_enrolment(Enrolment(again))
    with pytest.raises(SignerExistsError):
        desk.enrol(again, writer=2)
    assert desk.signers.get(again).signer == before


def test_ids_that_share_a_bucket_stay_apart(desk):
    with desk.service.store.reading() as tx:
        seen = {}
        for number in map(str, range(70_000)):
            if (other := seen.setdefault(tx.subjects._bucket(number), number)) != number:
                break
    desk.enrol(number)
    assert not desk.signers.exists(other)
    desk.enrol(other)
    desk.signers.erase(number, STAFF)
    assert desk.signers.get(other).signer.id == other


def test_consent_and_who_enrolled_are_recorded(desk):
    desk.enrol("ana", consent="I agree.")
    desk.enrol("bo")
    facts = [row["facts"] for row in desk.log("enrolled")]
    assert [(one["consent"], one["consent_text"], one["by"]) for one in facts] == [
        ("given on the screen", "I agree.", "Tess"),
        ("attested by staff", None, "Tess"),
    ]


def test_an_enrolment_visit_ends_with_a_receipt_and_gives_no_reference_away(desk):
    visit = desk.start("ana", kind=VisitKind.ENROL)
    with pytest.raises(VisitStateError):
        desk.enrol("bo", visit_id=visit.id)
    done = desk.enrol("ana", visit_id=visit.id).visit
    assert (done.id, done.outcome, bool(done.receipt)) == (visit.id, "enrolled", True)
    assert desk.visits.ink(visit.id) is None
    assert not desk.signers.exists("bo")


def test_an_invitation_reaches_the_screen_with_who_made_it(desk):
    desk.signers.invite(Enrolment("ana", "Ana Ruiz"), STAFF)
    visit = desk.visits.claim_next()
    assert (visit.invitation.enrolment.name, visit.invitation.by) == ("Ana Ruiz", STAFF)
    desk.enrol("ana", visit_id=visit.id)
    with pytest.raises(SignerExistsError):
        desk.signers.invite(Enrolment("ana"), STAFF)


@pytest.mark.parametrize("approved", [True, False])
def test_a_failed_enrolment_is_no_dead_end(desk, approved):
    visit = desk.start("ana", kind=VisitKind.ENROL)
    with pytest.raises(EnrolmentFailedError, match="needs 3 usable samples"):
        desk.signers.enrol(Enrolment("ana"), [desk.ink()], STAFF, visit.id)
    if approved:
        assert desk.visits.approve(visit.id, STAFF, "hand in a cast").outcome == "staff-approved"
    else:
        assert desk.visits.leave(visit.id, Outcome.EXPIRED).outcome == "enrolment-failed"
    assert not desk.signers.exists("ana")


def test_all_of_a_signers_signatures_are_judged_together_until_they_lapse(desk):
    with pytest.raises(UnknownSignerError):
        desk.enrol(mode=EnrolMode.ADD, label="initials")
    desk.enrol()
    desk.enrol(writer=2, mode=EnrolMode.ADD, label="initials")
    desk.enrol(writer=3, mode=EnrolMode.ADD, label="cast", valid_days=30)
    with pytest.raises(SignerExistsError):
        desk.enrol(mode=EnrolMode.ADD, label="Initials")
    assert desk.once(ACCEPT).tries[0].signature == "cast"
    assert len(desk.verifier.compared_with) == 3
    desk.clock.wait(30 * DAY_S)
    desk.signers.remove_signature("ana", "initials", STAFF)
    assert desk.once(ACCEPT).tries[0].signature == "main"
    assert len(desk.verifier.compared_with) == 1
    with pytest.raises(BadValueError, match="only lasting signature"):
        desk.signers.remove_signature("ana", "main", STAFF)


def test_a_lapsed_signature_does_not_return_when_the_clock_goes_back(desk):
    desk.enrol()
    desk.enrol(writer=3, mode=EnrolMode.ADD, label="cast", valid_days=30)
    desk.clock.wait(31 * DAY_S)
    desk.clock.jump(-20 * DAY_S)
    assert desk.once(ACCEPT).tries[0].signature == "main"


def learned(desk):
    return len(desk.signers.get("ana").signer.signatures[0].learned)


def test_one_confident_accept_a_day_is_learned_and_five_are_kept(desk):
    desk.enrol()
    desk.once(ACCEPT)
    assert learned(desk) == 0
    desk.once(CONFIDENT)
    desk.clock.jump(2 * DAY_S)
    desk.once(CONFIDENT)
    assert learned(desk) == 1
    for _ in range(6):
        desk.clock.wait(DAY_S)
        desk.once(CONFIDENT)
    desk.signers.prepare("ana")
    desk.once(ACCEPT)
    assert desk.verifier.compared_with == [3 + 5]


def test_staff_can_have_a_signature_learned_but_never_a_replay(desk):
    desk.enrol()
    ink = desk.ink()
    desk.once(REJECT, ink=ink)
    desk.visits.approve(desk.once(REFER, ink=ink).id, STAFF, "known", learn=True)
    desk.visits.approve(desk.once(REFER).id, STAFF, "known", learn=False)
    assert learned(desk) == 0
    desk.visits.approve(desk.once(REFER).id, STAFF, "known", learn=True)
    assert learned(desk) == 1


def test_no_template_is_built_between_done_and_the_verdict(desk):
    desk.enrol()
    desk.signers.prepare("ana")
    desk.once(CONFIDENT)
    desk.once(ACCEPT)
    assert desk.verifier.built == 1
    desk.signers.prepare("ana")
    assert desk.verifier.built == 2


def test_a_review_shows_the_references_of_the_time(desk):
    desk.enrol()
    visit = desk.once(CONFIDENT)
    before = desk.visits.review(visit.id).references
    desk.enrol(writer=2, mode=EnrolMode.REPLACE)
    after = desk.visits.review(visit.id).references
    assert [ink.x_mm.tolist() for ink in after] == [ink.x_mm.tolist() for ink in before]


def test_search_finds_by_part_of_an_id_or_name(desk):
    desk.enrol("1001", name="Ana Ruiz")
    desk.enrol("1002", name="Bo Li")
    for words, found in {"ruiz": ["1001"], "100": ["1001", "1002"], "x": []}.items():
        assert [one.signer.id for one in desk.signers.search(words)] == found


@pytest.mark.parametrize("state", ["state", "NULL", "x'00'", "old"])
def test_search_finds_the_present_name_on_every_page(desk, monkeypatch, state):
    monkeypatch.setattr(search, "_PAGE", 2)
    for number in range(5):
        desk.enrol(str(number), name="Ana Ruiz")
    (old,) = desk.sql("SELECT state, slot FROM subjects ORDER BY slot DESC LIMIT 1")
    desk.enrol("4", name="Ana Soto", mode=EnrolMode.REPLACE, rename=True)
    if state == "old":
        desk.sql("UPDATE subjects SET state = ? WHERE slot = ?", *old)
    else:
        desk.sql(f"UPDATE subjects SET state = {state}")
    assert [one.signer.id for one in desk.signers.search("soto")] == ["4"]
    found = desk.signers.search("ruiz")
    assert next(found).signer.id == "0"
    desk.signers.erase("2", STAFF)
    assert [one.signer.id for one in found] == ["1", "3"]


@pytest.mark.parametrize("seed", range(3))
def test_a_signers_state_is_a_function_of_their_events(desk, seed):
    subject = desk.enrol().signer.subject

    def unknown_kind():
        with desk.service.store.writing() as tx:
            tx.log.append_packed("from-a-later-version", subject, b'{"x":1}\n')

    steps = [
        *[lambda d=decision: desk.once(d) for decision in (CONFIDENT, REFER, REJECT, REJECT)],
        lambda: desk.clock.wait(DAY_S),
        lambda: desk.signers.suspend("ana", STAFF),
        *[lambda: desk.signers.resume("ana", STAFF)] * 2,
        lambda: desk.signers.unlock("ana", STAFF),
        lambda: desk.enrol(writer=2, mode=EnrolMode.REPLACE),
        unknown_kind,
    ]
    for step in random.Random(seed).choices(steps, k=30):
        step()
        with desk.service.store.reading() as tx:
            assert history.replayed(tx, Signer, subject) == history.current(tx, Signer, subject)
    before = desk.signers.get("ana")
    desk.sql("UPDATE subjects SET state = NULL")
    assert desk.signers.get("ana") == before
    assert desk.faults() == []
