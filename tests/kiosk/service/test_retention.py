import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from kiosk.service import retention
from kiosk.service.errors import BadValueError, ErasedVisitError
from kiosk.service.retention import NeedsStaffError, apply_retention
from kiosk.service.visits.visit import VisitKind
from kiosk.store import connections
from tests.kiosk.records_support import ACCEPT, CONFIDENT, DAY_S, REFER, REJECT, STAFF

YEAR_S = 365 * DAY_S


def erased(desk, **how):
    return len(apply_retention(desk.service, STAFF, **how).signers)


def confirm_time(desk, off_by_s=0):
    desk.service.set_time(desk.clock().wall_ms + off_by_s * 1000, STAFF)


@pytest.fixture
def limited(desk):
    desk.restart("[retention]\nsigner_idle_days = 100\nmany_signers = 2")
    return desk


def test_nothing_expires_until_the_owner_sets_a_limit(desk):
    desk.enrol()
    desk.clock.wait(50 * YEAR_S)
    found = apply_retention(desk.service, STAFF)
    assert (found.signers, found.visits) == ([], [])


def test_only_signers_who_have_not_been_seen_expire(limited):
    limited.enrol("ana")
    limited.enrol("bo")
    limited.clock.wait(99 * DAY_S)
    assert erased(limited) == 0
    limited.once(ACCEPT, "bo")
    limited.clock.wait(DAY_S)
    assert erased(limited) == 1
    assert [one.signer.id for one in limited.signers.search()] == ["bo"]
    assert limited.faults() == []


def test_a_jump_counts_as_age_only_once_it_is_confirmed(limited):
    confirm_time(limited)
    limited.enrol()
    limited.clock.reboot()
    limited.clock.jump(YEAR_S)
    assert erased(limited) == 0
    confirm_time(limited)
    assert erased(limited) == 1


def test_another_machines_uptime_is_not_age(limited):
    limited.enrol()
    limited.clock.reboot()
    limited.clock.wait(YEAR_S)
    assert erased(limited) == 0
    limited.service.recover()
    limited.clock.wait(YEAR_S)
    assert erased(limited) == 1


@pytest.mark.parametrize("first_confirmed", [True, False])
def test_someone_enrolled_under_a_slow_clock_is_not_old_when_it_is_put_right(
    limited, first_confirmed
):
    if first_confirmed:
        confirm_time(limited)
        confirm_time(limited, -YEAR_S)
    limited.enrol()
    confirm_time(limited, 0 if first_confirmed else YEAR_S)
    assert erased(limited) == 0


def test_a_run_that_would_erase_many_waits_for_staff(limited):
    for signer in "abc":
        limited.enrol(signer)
    limited.clock.wait(YEAR_S)
    with pytest.raises(NeedsStaffError, match="3 signers"):
        erased(limited)
    assert (limited.signers.count(), len(limited.log("retention-held"))) == (3, 1)
    assert erased(limited, confirmed=True) == 3
    assert limited.signers.count() == 0


def test_another_programs_commit_gets_in_between_batches(desk, monkeypatch):
    monkeypatch.setattr(retention, "_BATCH", 1)
    monkeypatch.setattr(connections, "_ASK_EVERY_S", 0.05)  # Too seldom to slip in by luck.
    desk.restart("[retention]\nvisit_days = 1")
    desk.enrol()
    for _ in range(2):
        desk.once(ACCEPT)
    desk.clock.wait(2 * DAY_S)
    erase, waiting = retention._erase_visits, []

    def erase_while_another_waits(*batch):
        waiting.append(pool.submit(other.signers.unlock, "ana", STAFF))
        time.sleep(0.02)
        erase(*batch)

    monkeypatch.setattr(retention, "_erase_visits", erase_while_another_waits)
    with desk.another() as other, ThreadPoolExecutor(1) as pool:
        apply_retention(desk.service, STAFF, confirmed=True)
    assert [one.result() for one in waiting] == [None] * 3
    assert desk.log("unlocked")[0]["sequence"] < desk.log("payloads-deleted")[-1]["sequence"]


def test_old_visits_go_and_references_and_open_refers_stay(desk):
    desk.restart("[retention]\nvisit_days = 10")
    desk.enrol()
    old = [desk.once(CONFIDENT)]
    for signer in ("ana", None):
        old.append(desk.visits.submit(desk.start(signer, kind=VisitKind.CAPTURE).id, desk.ink()))
    referred, rejected = desk.once(REFER), desk.once(REJECT)
    desk.clock.wait(5 * DAY_S)
    follow_up = desk.visits.approve(rejected.id, STAFF, "passport")
    desk.clock.wait(5 * DAY_S)
    apply_retention(desk.service, STAFF)
    for visit in old:
        with pytest.raises(ErasedVisitError):
            desk.visits.get(visit.id)
        with desk.service.store.reading() as tx:
            assert tx.log.payload(visit.ink_entry) is tx.log.payload(visit.finish_entry) is None
    assert desk.visits.ink(referred.id)
    assert desk.visits.ink(follow_up.id)
    desk.restart()
    assert desk.once(ACCEPT).outcome == "accept"
    assert desk.verifier.compared_with == [3 + 1]
    assert desk.faults(old[0].receipt) == []


def test_time_set_by_staff_is_logged_and_trusted_until_a_reboot(desk):
    assert not desk.service.now().trusted
    desk.service.set_time(1_893_456_000_000, STAFF)
    desk.clock.wait(60)
    desk.clock.jump(-YEAR_S)
    desk.enrol()
    desk.clock.reboot()
    desk.clock.wait(60)
    desk.once(ACCEPT)
    times = [(row["kind"], row["utc"], row["trusted"]) for row in desk.log()]
    assert ("time-set", "2030-01-01T00:00:00.000Z", 1) in times
    assert ("enrolled", "2030-01-01T00:01:00.000Z", 1) in times
    assert ("try-accepted", "2030-01-01T00:02:00.000Z", 0) in times


def test_network_time_is_trusted_and_wins(desk):
    confirm_time(desk, YEAR_S)
    desk.clock.synchronise()
    now = desk.service.now()
    assert (now.utc_ms, now.trusted) == (desk.clock().wall_ms, True)
    with pytest.raises(BadValueError, match="the network keeps"):
        confirm_time(desk)


def test_a_learned_copy_of_an_old_visits_ink_goes_once_nothing_rests_on_it(desk):
    desk.restart("[retention]\nvisit_days = 3")
    desk.enrol()
    for _ in range(12):
        desk.clock.wait(DAY_S)
        desk.signers.prepare("ana")
        desk.once(CONFIDENT)
    before = desk.signers.get("ana")
    apply_retention(desk.service, STAFF)
    # Five references, and the three that they replaced in the three visits that are kept.
    assert [bool(row["facts"]) for row in desk.log("learned")] == [False] * 4 + [True] * 8
    assert [len(desk.visits.review(one.id).references) for one in desk.visits.latest()] == [8] * 3
    desk.sql("UPDATE subjects SET state = NULL")
    assert desk.signers.get("ana") == before
    assert desk.faults() == []
