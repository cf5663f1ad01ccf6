"""No desk accepts a signer for want of history that it is about to read."""

import shutil

from kiosk.fleet.exchange import Exchange
from kiosk.service.backups.backup import back_up, make_recovery_key
from kiosk.service.backups.restore import restore
from kiosk.service.signers.signer import EnrolMode
from tests.kiosk.fleet.branch import sync
from tests.kiosk.records_support import ACCEPT, STAFF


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
