"""Lines that drop, and terminals and hubs that come back older than they were."""

import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from kiosk.fleet import administration
from kiosk.fleet.audit import explain_rollback
from kiosk.fleet.encryption import decrypt_event, next_batch
from kiosk.fleet.errors import BrokenChainError, HubError, NotApprovedError
from kiosk.fleet.exchange import Exchange
from kiosk.fleet.hub import parse_address
from kiosk.service.backups.backup import back_up, make_recovery_key
from kiosk.service.backups.restore import restore
from kiosk.service.signers.signer import EnrolMode
from tests.kiosk.fleet.branch import beliefs, settle, sync
from tests.kiosk.records_support import ACCEPT, CONFIDENT, REJECT, STAFF
from tests.kiosk.screens.x11 import until


def test_no_event_is_skipped_behind_a_transaction_that_commits_late(branch, pair):
    slow, quick = pair
    reader = branch.add()
    settle(slow, quick, reader)
    slow.enrol("first")
    quick.enrol("second")
    branch.sql(f"ALTER DATABASE {branch.database} SET default_transaction_isolation = serializable")
    waiting = "SELECT 1 FROM pg_stat_activity WHERE wait_event_type = 'Lock'"
    with (
        Exchange(slow.service.replica) as held,
        Exchange(reader.service.replica) as reading,
        ThreadPoolExecutor() as pool,
    ):
        reading.run()
        held.step()
        with held.hub._db.transaction():
            assert held.step()
            later = pool.submit(sync, quick)
            until(lambda: later.done() or branch.sql(waiting), "the second writer")
            reading.run()
        later.result()
        reading.run()
    assert reader.signers.exists("first")
    assert reader.signers.exists("second")


def test_the_order_of_delivery_makes_no_difference(branch, pair):
    a, b = pair
    c, blanks = branch.add(), [branch.add(branch.lone_desk()) for _ in range(3)]
    a.enrol("bo"), a.enrol("cy"), a.service.operators.add("Ann", "2580", STAFF)
    settle(a, b, c)
    b.once(REJECT, "bo"), b.enrol("bo", 2, mode=EnrolMode.ADD, label="x"), b.once(CONFIDENT, "cy")
    c.enrol("bo", 3, mode=EnrolMode.REPLACE), c.once(CONFIDENT, "bo"), c.signers.erase("cy", STAFF)
    a.signers.suspend("bo", STAFF), a.enrol("dee"), b.enrol("dee"), b.once(REJECT)
    sync(a, b)
    with Exchange(a.service.replica) as exchange:
        exchange.run()
        peers = exchange.roster.peers

        def chains():
            return {
                t: [
                    decrypt_event(p, exchange.keys, peers[t])
                    for p in exchange.hub.chain(t, bodies=True)
                ]
                for t in peers
            }

        # The bodies as they were before the erasure reached the hub.
        early = chains()
        settle(a, b, c)
        whole = {t: early[t] + chain[len(early[t]) :] for t, chain in chains().items()}
    for seed, desk in enumerate(blanks):
        with Exchange(desk.service.replica) as exchange:
            exchange.read_roster()
        turns = [terminal for terminal, chain in whole.items() for _ in chain]
        random.Random(seed).shuffle(turns)
        if not seed:  # the enrolments last of all
            turns.sort(key=lambda terminal: terminal == a.service.terminal)
        queues = {terminal: iter(chain) for terminal, chain in whole.items()}
        _, faults = desk.service.replica.take_in(next(queues[terminal]) for terminal in turns)
        assert faults == {}
        assert beliefs(desk.service) == beliefs(a.service)
        assert desk.faults() == []


def test_a_batch_whose_answer_was_lost_is_not_taken_twice(branch, pair):
    a, b = pair
    settle(a, b)
    b.enrol("bo")
    with Exchange(b.service.replica) as exchange:
        exchange.read_roster()
        after = exchange.hub.chains()[exchange.terminal]
        batch = next_batch(exchange.replica, exchange.terminal, after, exchange.keys)
        changes = len(exchange.roster.changes)
        assert [exchange.hub.append(changes, batch) for _ in range(2)] == [True, False]
    assert sync(b).sent == 0
    assert sync(a).received == 2


def test_a_hub_put_back_from_a_backup_is_mended_by_any_desk(branch, pair):
    a, b = pair
    subject = a.signers.get("ana").signer.subject
    put_back = branch.copy_hub()
    dead = branch.add()
    dead.enrol("bo")
    dead.signers.erase("ana", STAFF)
    settle(a, b, dead)
    put_back()
    assert branch.bodies_about(subject)
    assert any("went backwards" in fault for fault in branch.faults(b))
    sync(b)
    assert branch.bodies_about(subject) == 0
    assert branch.faults() == []
    new = branch.add()
    assert (new.signers.exists("ana"), new.signers.exists("bo")) == (False, True)


def test_a_lost_hub_is_rebuilt_from_a_desk(branch, pair):
    a, b = pair
    settle(a, b)
    branch.sql("DROP SCHEMA sigkiosk CASCADE")
    assert (
        administration.create(b.service.replica, parse_address(branch.url), STAFF) == branch.fleet
    )
    settle(b, a)
    assert branch.add().signers.exists("ana")
    assert branch.faults() == []


def test_a_hub_rebuilt_under_an_open_connection_is_read_afresh(branch, pair):
    a, b = pair
    c = branch.add()
    b.enrol("bo"), b.enrol("cy")
    settle(a, b, c)
    with Exchange(c.service.replica) as exchange:
        exchange.run()
        # The first desk's chain now comes first, and its new events take positions already read.
        a.enrol("dee")
        branch.sql("DROP SCHEMA sigkiosk CASCADE")
        administration.create(a.service.replica, parse_address(branch.url), STAFF)
        sync(a)
        exchange.run()
    assert c.signers.exists("dee")


@pytest.mark.parametrize(
    "damage", ["UPDATE sigkiosk.hub SET decrees = 9", "DELETE FROM sigkiosk.hub"]
)
def test_a_damaged_hub_is_named_and_not_tried_for_ever(branch, damage):
    branch.sql(damage)
    with pytest.raises(HubError, match=r"roster|damaged"):
        sync(branch.first)


def restored(branch, desk, then):
    """Backs the desk up, lets it go on, and restores the backup where no erasure list lies."""
    keys, folder = [], branch.folder / "stick"
    folder.mkdir()
    make_recovery_key(desk.service, STAFF, keys.append)
    backup = back_up(desk.service, folder, STAFF).path
    then()
    restore(backup, keys[0], branch.folder / "new board", STAFF, clock=desk.clock)
    return branch.lone_desk(branch.folder / "new board")


def test_a_restored_backup_brings_nobody_back_and_loses_nothing_unsent(branch, pair):
    a, b = pair
    b.enrol("unsent")
    subject = a.signers.get("ana").signer.subject
    new = restored(branch, b, lambda: (a.signers.erase("ana", STAFF), sync(a)))
    assert new.once(CONFIDENT).outcome == "accept"
    with pytest.raises(NotApprovedError, match=new.service.terminal):
        sync(new)
    assert not new.signers.exists("ana")
    branch.approve(new)
    branch.revoke(b)
    settle(a, new)
    assert (a.signers.exists("ana"), a.signers.exists("unsent")) == (False, True)
    assert branch.bodies_about(subject) == 0
    assert branch.faults() == []


def test_the_only_administrator_comes_back_from_its_backup(branch, pair):
    a, b = pair
    new = restored(branch, a, lambda: (a.enrol("later"), sync(a)))
    branch.approve(new, by=new, administrator=True)
    branch.revoke(a, by=new)
    settle(new, b)
    assert new.signers.exists("later")
    assert branch.faults(new) == []


def test_a_desk_restored_before_it_joined_shares_its_older_chain(branch):
    old = branch.lone_desk()
    old.enrol("bo")
    new = branch.add(restored(branch, old, lambda: None))
    settle(branch.first, new)
    assert branch.first.once(ACCEPT, "bo").outcome == "accept"
    assert branch.faults() == []


def test_an_old_card_put_back_catches_up_and_is_noticed(branch, pair):
    a, b = pair
    put_back = branch.copy_card(b)
    b.signers.erase("ana", STAFF)
    b.enrol("bo")
    sync(b)
    put_back()
    assert "went backwards" in branch.faults(b)[0]
    settle(b, a)
    assert (b.signers.exists("ana"), b.once(ACCEPT, "bo").outcome) == (False, "accept")
    (fault,) = branch.faults()
    assert "went backwards" in fault
    (noted,) = a.log("log-went-backwards")
    with Exchange(a.service.replica) as exchange:
        explain_rollback(exchange, f"{noted['terminal']}:{noted['sequence']}", "new card", STAFF)
    assert branch.faults() == []


@pytest.mark.parametrize("visits_since", [1, 4])
def test_an_old_card_that_went_another_way_sends_nothing_and_still_erases(
    branch, pair, visits_since
):
    a, b = pair
    put_back = branch.copy_card(b)
    b.signers.erase("ana", STAFF)
    b.enrol("bo")
    sync(b, a)
    put_back()
    for _ in range(visits_since):
        b.once(ACCEPT)
    a.enrol("cy")
    sync(a)
    with pytest.raises(BrokenChainError, match="went backwards"):
        sync(b)
    assert (b.signers.exists("ana"), b.signers.exists("cy")) == (False, True)
    assert sync(a).received == 0
    (fault,) = branch.faults()
    assert f"{b.service.terminal} went backwards" in fault


def test_a_short_storm_of_outages_kills_and_hub_restarts(server):
    command = [sys.executable, "-m", "tests.benchmarks.fleet_storm", "5", "40"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "5 terminals agree" in done.stdout
