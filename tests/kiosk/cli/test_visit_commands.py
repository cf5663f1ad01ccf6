"""Deciding visits on the command line."""

import pytest

from kiosk.cli.main import run
from kiosk.service.signers.signer import EnrolMode
from kiosk.service.visits.visit import Outcome, VisitKind
from tests.kiosk.records_support import ACCEPT, REFER, REJECT, STAFF, Desk, command

REASON = ("--reason", "passport")


@pytest.fixture
def desk(tmp_path):
    made = Desk(tmp_path / "data")
    made.enrol("ana")
    yield made
    made.service.close()


@pytest.fixture
def visits(desk, capsys):
    return lambda *arguments: command(capsys, "--data", desk.data, "visits", *arguments)[1]


@pytest.fixture
def printed(desk, capsys):
    def printed_by(*arguments):
        assert run(["--data", str(desk.data), "visits", *arguments]) == 0
        return capsys.readouterr().out

    return printed_by


@pytest.mark.parametrize("decision", [("approve", *REASON), ("refuse",), ("cancel",)])
def test_a_decision_names_the_version_that_was_listed(desk, visits, decision):
    visit = desk.sign(desk.start(), REFER)
    [listed] = visits("list", "--referred")["visits"]
    desk.sign(visit, REFER)
    assert visits(*decision, visit.id, "--seen", listed["version"])["error"] == "wrong-step"
    assert visits(*decision, visit.id, "--seen", visits("show", visit.id)["version"])["outcome"]


def test_a_late_approval_does_not_overturn_a_refusal(desk, visits, printed):
    visit = desk.once(REFER)
    desk.visits.refuse(visit.id, STAFF)
    assert "overturn it" in visits("approve", visit.id, *REASON)["message"]
    assert f"It overturns visit {visit.id}" in printed("overturn", visit.id, *REASON)
    assert visits("show", visit.id)["overturned_as"] == desk.visits.latest(1)[0].id


def test_a_suspension_is_shown_and_must_be_named(desk, visits, printed):
    visit = desk.once(REFER)
    desk.signers.suspend("ana", STAFF, "card stolen")
    assert "signer suspended" in printed("list", "--referred")
    assert "card stolen" in printed("show", visit.id)
    assert "is suspended" in visits("approve", visit.id, *REASON)["message"]
    said = printed("approve", visit.id, *REASON, "--despite-suspension", "--learn")
    assert "not learned: the signer is suspended" in said


def test_an_approval_says_what_it_did_not_do(desk, visits, printed):
    approved = visits("approve", desk.once(REJECT).id, *REASON, "--learn")
    assert (approved["outcome"], approved["not_learned"]) == ("staff-approved", "rejected")
    enrolment = desk.start("bo", kind=VisitKind.ENROL)
    desk.visits.leave(enrolment.id, Outcome.ENROLMENT_FAILED)
    assert "No signature was enrolled" in printed("approve", enrolment.id, *REASON)


@pytest.mark.parametrize(
    ("decision", "options", "learned"),
    [(REFER, [], True), (REFER, ["--no-learn"], False), (REJECT, ["--learn-rejected"], True)],
)
def test_an_approval_learns_as_asked(desk, visits, decision, options, learned):
    assert visits("approve", desk.once(decision).id, *REASON, *options)["learned"] == learned


def test_show_names_the_signature_that_matched(desk, visits, printed):
    desk.enrol(writer=2, mode=EnrolMode.ADD, label="attorney Tom Moss")
    accepted = desk.once(ACCEPT)
    assert "Matched signature: attorney Tom Moss, enrolled 2027" in printed("show", accepted.id)
    assert visits("show", accepted.id)["signature"]["enrolled_by"] == "Tess"
    assert "Matched" not in printed("show", desk.once(REJECT).id)


def test_show_tells_an_ids_present_holder_from_a_near_miss(desk, visits, printed):
    unknown = desk.start("1001")
    desk.enrol("1001", writer=2, name="Bo Chen")
    assert "The id is now held by 1001 Bo Chen, who is active." in printed("show", unknown.id)
    assert "near miss" not in (printed("show", unknown.id) + printed("list")).lower()
    assert visits("show", unknown.id)["holders"][0]["name"] == "Bo Chen"


def test_show_points_out_a_near_miss(desk, visits, printed):
    desk.enrol("1001", writer=2, name="Bo Chen")
    desk.signers.suspend("1001", STAFF)
    captured = desk.sign(desk.start("01001", allow_capture=True), ACCEPT)
    assert "a slip away from 1001 Bo Chen, who is suspended" in printed("show", captured.id)
    assert "near miss" in printed("list")
    assert visits("show", captured.id)["near_misses"][0]["state"] == "suspended"
