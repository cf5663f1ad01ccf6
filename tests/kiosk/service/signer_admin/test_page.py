"""The changes that staff make from a signer's page, and what follows from each."""

import pytest

from kiosk.service.errors import (
    BadValueError,
    StandingChangedError,
    UnknownNameError,
    VisitStateError,
)
from kiosk.service.visits.visit import Outcome, Request, VisitKind
from tests.kiosk.records_support import ACCEPT, CONFIDENT, DAY_S, REFER, STAFF, command


@pytest.fixture
def pages(desk):
    desk.enrol(name="Ana Ruiz")
    return desk.service.signer_pages


def learn(desk):
    desk.once(CONFIDENT)
    desk.clock.wait(DAY_S)
    return desk.service.signer_pages.get("ana").signatures[0].learned[-1].id


def test_the_very_next_verdict_does_without_a_removed_reference(desk, pages):
    first, second = learn(desk), learn(desk)
    desk.signers.prepare("ana")
    with desk.another() as other_process:
        other_process.signer_pages.remove_reference("ana", first, STAFF, "not her hand")
    assert desk.once(ACCEPT).tries[0].references[1:] == (second,)
    assert desk.verifier.compared_with == [4]
    for reference in (first, pages.get("ana").signatures[0].signature.enrolment):
        with pytest.raises(UnknownNameError):
            pages.remove_reference("ana", reference, STAFF)
    assert desk.faults() == []


def test_nothing_is_done_from_a_page_that_is_out_of_date(desk, pages):
    reference, seen = learn(desk), pages.get("ana").version
    pages.rename("ana", "Ana Gil", STAFF, seen=seen)
    logged = len(desk.log())
    for change in (
        lambda: pages.rename("ana", "Ana Paz", STAFF, seen=seen),
        lambda: pages.remove_reference("ana", reference, STAFF, seen=seen),
        lambda: pages.set_cannot_sign("ana", STAFF, "a cast", seen=seen),
        lambda: desk.signers.remove_signature("ana", "main", STAFF, seen=seen),
    ):
        with pytest.raises(StandingChangedError):
            change()
    assert len(desk.log()) == logged


def test_a_new_name_is_found_and_used_and_old_visits_keep_theirs(desk, pages):
    earlier = desk.once(ACCEPT)
    pages.rename("ana", " Ana Gil ", STAFF)
    assert [len(list(desk.signers.search(name))) for name in ("gil", "ruiz")] == [1, 0]
    assert desk.once(ACCEPT).signer_name == "Ana Gil"
    assert desk.visits.get(earlier.id).signer_name == "Ana Ruiz"
    with pytest.raises(BadValueError):
        pages.rename("ana", " ", STAFF)


def test_someone_who_cannot_sign_goes_to_staff_and_is_never_accepted(desk, pages):
    at_the_pad = desk.start()
    with pytest.raises(BadValueError):
        pages.set_cannot_sign("ana", STAFF)
    pages.set_cannot_sign("ana", STAFF, "arm in a cast")
    desk.visits.open(Request(signer="ana"))
    ink, retried = desk.ink(), {"till": "a", "idempotency_key": "k"}
    visits = [
        desk.sign(at_the_pad, ACCEPT),
        desk.visits.claim_next(),
        desk.start(kind=VisitKind.CAPTURE),
        desk.once(ACCEPT, ink=ink, **retried),
    ]
    assert {(one.status, one.tries, one.ink_entry, one.cannot_sign) for one in visits} == {
        ("referred", (), None, True)
    }
    assert desk.once(ACCEPT, ink=ink, **retried).id == visits[-1].id
    with pytest.raises(VisitStateError):
        desk.sign(visits[0], ACCEPT)
    assert desk.once(ACCEPT, unattended=True).outcome == "reject"
    assert desk.visits.approve(visits[0].id, STAFF, "passport").outcome == "staff-approved"
    assert desk.visits.leave(visits[1].id, Outcome.EXPIRED).status == "referred"
    assert desk.visits.leave(visits[2].id, Outcome.DECLINED).outcome == "declined"
    pages.set_cannot_sign("ana", STAFF, cannot=False)
    assert desk.once(ACCEPT).outcome == "accept"


def test_the_mark_hides_no_suspension_and_lets_nobody_decline_a_failed_try(desk, pages):
    referred = desk.sign(desk.start(), REFER)
    pages.set_cannot_sign("ana", STAFF, "arm in a cast")
    desk.sign(referred, ACCEPT)
    assert desk.visits.leave(referred.id, Outcome.DECLINED).status == "referred"
    desk.signers.suspend("ana", STAFF)
    held = desk.start()
    assert held.hold == "suspended"
    desk.signers.resume("ana", STAFF)
    assert desk.visits.get(held.id).status == "referred"


def test_the_history_comes_in_pages_newest_first(desk, pages):
    desk.once(ACCEPT, amount="12.50", currency="EUR")
    desk.signers.suspend("ana", STAFF, "card stolen")
    pages.rename("ana", "Ana Gil", STAFF, "married")
    first = pages.past("ana", limit=3)
    assert [(one.kind, one.by, one.reason, one.amount) for one in first.events] == [
        ("renamed", "Tess", "married", ""),
        ("suspended", "Tess", "card stolen", ""),
        ("visit", None, "", "12.50"),
    ]
    rest = pages.past("ana", before=first.before, limit=3)
    assert ([one.kind for one in rest.events], rest.before) == (["visit", "enrolled"], None)


def test_each_change_has_a_command(desk, pages, capsys):
    def signers(*arguments):
        status, printed = command(capsys, "signers", *arguments, "--data", desk.data)
        assert status == 0, printed
        return printed

    reference = learn(desk)
    assert signers("show", "ana")["signatures"][0]["references"][0]["id"] == reference
    assert signers("remove-reference", "ana", reference)["signatures"][0]["learned"] == 0
    assert signers("rename", "ana", "Ana Gil")["name"] == "Ana Gil"
    assert signers("cannot-sign", "ana", "--reason", "a cast")["cannot_sign"]
    assert not signers("can-sign", "ana")["cannot_sign"]
    kinds = [one["kind"] for one in signers("history", "ana", "--limit", 4)["events"]]
    assert kinds == ["can-sign", "cannot-sign", "renamed", "reference-removed"]
