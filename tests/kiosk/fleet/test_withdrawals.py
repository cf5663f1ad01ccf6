"""No desk accepts a signer for want of history that it is about to read."""

import shutil

import pytest

from kiosk.fleet.exchange import Exchange
from kiosk.service import lockout
from kiosk.service.backups.backup import back_up, make_recovery_key
from kiosk.service.backups.restore import restore
from kiosk.service.errors import VisitStateError, WrongPinError
from kiosk.service.signers.signer import EnrolMode
from tests.kiosk.fleet.branch import sync
from tests.kiosk.records_support import ACCEPT, REJECT, STAFF


def test_a_new_desk_holds_the_fleets_signers_until_it_has_read_all_about_them(branch):
    branch.first.enrol("ana")
    for _ in range(120):
        branch.first.signers.unlock("ana", STAFF)
    branch.first.signers.suspend("ana", STAFF)
    branch.first.enrol("bo")
    new = branch.lone_desk()
    new.enrol("own")
    branch.ask_to_join(new)
    branch.approve(new)
    with Exchange(new.service.replica) as exchange:
        while not new.signers.exists("ana"):
            exchange.step()
        assert not new.signers.get("ana").signer.suspended
        assert new.start("ana").hold == "suspended"
        assert new.signers.get("own").state == "active"
        exchange.run()
    assert [new.signers.get(one).state for one in ("ana", "bo")] == ["suspended", "active"]


def test_what_another_desk_withdrew_is_recorded_beside_this_ones_backups(pair, tmp_path):
    a, b = pair
    a.enrol("bo")
    sync(a, b)
    keys = []
    make_recovery_key(b.service, STAFF, keys.append)
    backup = back_up(b.service, tmp_path, STAFF).path
    a.signers.erase("bo", STAFF)
    a.enrol("ana", 2, mode=EnrolMode.REPLACE)
    sync(a, b)
    b.service.close()
    shutil.rmtree(b.data)
    restore(backup, keys[0], b.data, STAFF, clock=b.clock)
    b.restart()
    assert [(one.signer.id, one.state) for one in b.signers.search()] == [("ana", "suspended")]
    with Exchange(b.service.replica) as exchange:
        exchange.run()
    assert b.once(ACCEPT).outcome == "accept"


@pytest.mark.parametrize("reached_hub", [True, False])
def test_a_restore_brings_back_no_signature_or_pin_whatever_the_hub_heard(
    pair, tmp_path, reached_hub
):
    a, b = pair
    a.enrol("ana", 2, mode=EnrolMode.ADD, label="attorney")
    a.service.operators.add("bo", "7391", STAFF)
    sync(a, b)
    keys = []
    make_recovery_key(b.service, STAFF, keys.append)
    backup = back_up(b.service, tmp_path, STAFF).path
    b.signers.remove_signature("ana", "attorney", STAFF)
    b.service.operators.reset_pin("bo", "8265", STAFF)
    if reached_hub:
        sync(b)
    b.service.close()
    shutil.rmtree(b.data)
    restore(backup, keys[0], b.data, STAFF, clock=b.clock)
    b.restart()
    for _ in range(2):
        with pytest.raises(WrongPinError):
            b.service.operators.sign_in("bo", "7391")
        with Exchange(b.service.replica) as exchange:
            exchange.run()
    assert b.once(ACCEPT).outcome == ("accept" if reached_hub else "suspended")
    if reached_hub:
        assert b.service.operators.sign_in("bo", "8265").name == "bo"


def test_a_visit_under_an_id_that_two_people_hold_is_filed_under_neither(pair):
    a, b = pair
    a.enrol("7", 1, name="Ann")
    b.enrol("7", 2, name="Bob")
    b.signers.suspend("7", STAFF)
    sync(a, b, a)
    for visit in (a.start("7"), a.start("7", allow_capture=True)):
        assert (visit.hold, visit.enrolled, visit.signer_name) == ("suspended", False, "")
        assert a.sign(visit, ACCEPT).outcome is None
        case = a.visits.case(visit.id)
        assert case.suspension
        assert sorted(one.signer.name for one in case.holders) == ["Ann", "Bob"]
        with pytest.raises(VisitStateError, match="suspended"):
            a.visits.approve(visit.id, STAFF, "passport")
    assert a.once(ACCEPT, "7").outcome == "suspended"


@pytest.mark.parametrize(("reached_hub", "state"), [(True, "locked"), (False, "suspended")])
def test_a_restore_lifts_no_lock(pair, tmp_path, monkeypatch, reached_hub, state):
    monkeypatch.setattr(lockout, "FAILURES_BEFORE_LOCK", 1)
    _, b = pair
    keys = []
    make_recovery_key(b.service, STAFF, keys.append)
    backup = back_up(b.service, tmp_path, STAFF).path
    b.once(REJECT)
    if reached_hub:
        sync(b)
    b.service.close()
    shutil.rmtree(b.data)
    restore(backup, keys[0], b.data, STAFF, clock=b.clock)
    b.restart()
    assert b.signers.get("ana").state == "suspended"
    with Exchange(b.service.replica) as exchange:
        exchange.run()
    assert b.signers.get("ana").state == state
