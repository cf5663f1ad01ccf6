"""Roles, legal holds and withdrawn biometrics hold at every desk, however their events cross."""

import shutil
from contextlib import suppress

import pytest

from kiosk.fleet.errors import NotApprovedError
from kiosk.service.access.roles import Role
from kiosk.service.backups.backup import back_up, make_recovery_key
from kiosk.service.backups.restore import restore
from kiosk.service.errors import LegalHoldError
from kiosk.service.retention import apply_retention
from kiosk.service.signers.signer import EnrolMode
from kiosk.service.visits.groups import Party
from kiosk.service.visits.visit import Request
from tests.kiosk.fleet.branch import settle, sync
from tests.kiosk.records_support import ACCEPT, CONFIDENT, DAY_S, REJECT, STAFF


def subject_of(desk):
    return desk.signers.get("ana").signer.subject


def test_a_role_and_the_tellers_limit_reach_every_desk_and_a_new_pin_undoes_neither(pair):
    a, b = pair
    (a.data / "settings.toml").write_text("tellers.limits.EUR = 250.50")
    for name, role in (("Sam", None), ("Tia", None), ("Max", Role.SUPERVISOR)):
        a.service.operators.add(name, "2580", STAFF, role)
    settle(a, b)
    a.service.operators.change_role("Max", Role.AUDITOR, STAFF)
    b.once(ACCEPT), b.service.operators.reset_pin("Max", "7391", STAFF)
    settle(a, b)
    assert [one.role for one in b.service.operators.all()] == ["supervisor", "teller", "auditor"]
    assert b.service.settings.tellers.limits == {"EUR": 250.5}


def test_a_withdrawal_takes_the_ink_from_every_desk_and_the_hub_also_what_crossed_it(branch, pair):
    a, b = pair
    subject, earlier = subject_of(a), b.once(ACCEPT)
    settle(a, b)
    a.signers.withdraw_biometrics("ana", STAFF)
    for decision in (REJECT, REJECT, ACCEPT, CONFIDENT):  # It has not heard yet.
        b.once(decision)
    settle(b, a, c := branch.add())
    for desk in (a, b, c):
        assert desk.sealed_ink(subject) == desk.sql("SELECT 1 FROM derived") == []
        assert desk.signers.get("ana").signer.name == "Ana Ruiz"
        assert desk.visits.get(earlier.id).receipt == earlier.receipt
    assert branch.bodies_about(subject) == 1 + sum(
        row["subject"] == subject for row in a.log("visit-finished")
    )
    assert branch.faults() == []
    c.enrol("ana", mode=EnrolMode.REPLACE)
    settle(c, a, b)
    assert b.once(ACCEPT).outcome == "accept"


@pytest.mark.parametrize("act", ["erase", "withdraw_biometrics", "retention"])
def test_a_deletion_that_crosses_with_a_hold_waits_where_the_hold_was_known(branch, pair, act):
    a, b = pair
    (a.data / "settings.toml").write_text("retention.visit_days = 30")
    subject, visit, c = subject_of(a), b.once(ACCEPT), branch.add()
    b.clock.wait(31 * DAY_S)
    settle(a, b, c)
    ink = a.sealed_ink(subject)
    hold = a.service.legal_holds.place_on_visit(visit.id, STAFF, "case 7")
    sync(a, c)
    with pytest.raises(LegalHoldError):
        c.signers.erase("ana", STAFF)
    if act == "retention":
        apply_retention(b.service, STAFF)
    else:
        getattr(b.signers, act)("ana", STAFF)
    sync(b, a, c, b)
    for desk in (a, c):
        assert desk.sealed_ink(subject) == ink != b.sealed_ink(subject)
        assert desk.visits.ink(visit.id)
        assert desk.signers.exists("ana") == (act != "erase")
        assert [one.erasure_waits for one in desk.service.legal_holds.all()] == [act == "erase"]
        assert desk.faults() == []
    a.service.legal_holds.lift(hold.id, STAFF)
    settle(a, b, c)
    assert a.sealed_ink(subject) == c.sealed_ink(subject) == b.sealed_ink(subject) != ink
    assert branch.faults() == []


@pytest.mark.parametrize("act", ["erase", "withdraw_biometrics"])
def test_every_desk_keeps_what_an_attorney_signed_for_someone_who_is_held(branch, pair, act):
    (a, b), c = pair, branch.add()
    a.enrol("bo", writer=2)
    a.visits.open_group(Request(), [Party("bo", on_behalf_of="ana")])
    turn = a.sign(a.visits.claim_next(), ACCEPT)
    settle(a, b, c)
    hold = b.service.legal_holds.place_on_signer("ana", STAFF, "case 7")
    with pytest.raises(LegalHoldError):
        getattr(b.signers, act)("bo", STAFF)
    sync(b, a)
    getattr(c.signers, act)("bo", STAFF)  # It has not heard yet.
    settle(c, a, b)
    assert all(desk.visits.ink(turn.id) for desk in (a, b))
    b.service.legal_holds.lift(hold.id, STAFF)
    settle(b, a, c)
    assert a.sealed_ink(turn.subject) == b.sealed_ink(turn.subject) == []


@pytest.mark.parametrize("reached_hub", [True, False])
def test_a_restored_desk_withdraws_again_and_spares_a_later_enrolment(
    branch, pair, tmp_path, reached_hub
):
    (a, b), keys = pair, []
    subject = subject_of(b)
    make_recovery_key(b.service, STAFF, keys.append)
    backup, old_ink = back_up(b.service, tmp_path, STAFF).path, b.sealed_ink(subject)
    sync(b, a)
    b.signers.withdraw_biometrics("ana", STAFF)
    if reached_hub:
        sync(b, a)
        a.enrol("ana", mode=EnrolMode.REPLACE)
        sync(a)
    b.service.close()
    shutil.rmtree(b.data)
    restore(backup, keys[0], b.data, STAFF, clock=b.clock)
    b.restart()
    assert b.signers.get("ana").state == "suspended"
    with suppress(NotApprovedError):
        sync(b)
    branch.approve(b)
    settle(b, a)
    assert not set(old_ink) & {*a.sealed_ink(subject), *b.sealed_ink(subject)}
    assert b.once(ACCEPT).outcome == ("accept" if reached_hub else "suspended")
