from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from kiosk.service.signers.enrolment_request import Enrolment
from kiosk.service.signers.signer import EnrolMode
from kiosk.service.visits.visit import Outcome, Request
from tests.kiosk.records_support import ACCEPT, DAY_S, REFER, REJECT, STAFF, scribble


@pytest.fixture(autouse=True)
def ana(desk):
    desk.enrol("ana")


def wait_s(desk):
    return desk.signers.get("ana").wait_s


def fail(desk, times):
    waits = []
    for number in range(times):
        desk.clock.wait(wait_s(desk))
        assert desk.once(REFER if number % 2 else REJECT).tries
        waits.append(wait_s(desk))
    return waits


def test_the_wait_doubles_from_30_s_to_15_minutes_and_then_only_staff_unlock(desk):
    assert fail(desk, 15) == [0, 0, 0, 0, 30, 60, 120, 240, 480, 900, 900, 900, 900, 900, None]
    desk.clock.wait(365 * DAY_S)
    locked = desk.once(ACCEPT)
    assert (locked.outcome, locked.tries) == ("locked", ())
    assert desk.visits.approve(locked.id, STAFF, "passport").outcome == "staff-approved"
    assert wait_s(desk) is None
    desk.signers.unlock("ana", STAFF)
    assert desk.once(ACCEPT).outcome == "accept"


def test_an_accept_ends_the_run_of_failures(desk):
    fail(desk, 4)
    desk.once(ACCEPT)
    assert fail(desk, 4) == [0, 0, 0, 0]


def test_nothing_but_time_shortens_the_wait(desk):
    fail(desk, 6)
    desk.clock.jump(DAY_S)
    desk.service.set_time(1_900_000_000_000, STAFF)
    desk.clock.synchronise()
    assert wait_s(desk) == 60
    for _ in range(3):
        desk.clock.reboot()
        desk.clock.wait(10)
        desk.restart()
        assert desk.once(ACCEPT).outcome == "locked"
    assert wait_s(desk) == 30
    desk.clock.wait(29.5)
    assert desk.once(ACCEPT).outcome == "locked"
    desk.clock.wait(0.5)
    assert desk.once(ACCEPT).outcome == "accept"


def test_the_fifth_failure_ends_the_tries_of_its_visit(desk):
    fail(desk, 4)
    visit = desk.sign(desk.start(), REJECT)
    assert (visit.tries_left, visit.hold, visit.wait_s) == (0, "reject", 30)


def test_a_locked_visit_waits_for_staff_and_goes_on_once_they_unlock(desk):
    fail(desk, 5)
    assert desk.start(unattended=True).outcome == "locked"
    assert desk.visits.leave(desk.start().id, Outcome.DECLINED).outcome == "locked"
    visit = desk.sign(desk.start(), ACCEPT)
    assert (visit.hold, visit.tries, visit.needs_staff) == ("locked", (), True)
    desk.signers.unlock("ana", STAFF)
    assert desk.sign(visit, ACCEPT).outcome == "accept"


def test_tries_made_side_by_side_do_not_slip_past_the_lock(desk):
    desk.verifier.otherwise = REJECT

    def guess(number):
        with desk.another() as service:
            return service.visits.verify_once(Request(signer="ana"), scribble(2, number)).outcome

    with ThreadPoolExecutor(9) as pool:
        assert sorted(pool.map(guess, range(9))) == ["locked"] * 4 + ["reject"] * 5


def test_a_signer_suspended_during_the_verdict_is_not_accepted(desk):
    def suspend_meanwhile():
        desk.signers.suspend("ana", STAFF, "card reported stolen")
        return ACCEPT

    assert desk.once(suspend_meanwhile).outcome == "suspended"
    desk.signers.resume("ana", STAFF)
    assert desk.once(ACCEPT).outcome == "accept"


def disguised(ink):
    noise = np.random.default_rng(0).normal(0, 0.03, (2, len(ink)))
    return replace(ink, x_mm=1.2 * ink.x_mm + 7 + noise[0], y_mm=1.2 * ink.y_mm - 3 + noise[1])


def test_a_replay_of_an_enrolment_sample_is_a_failure_also_after_enrolling_again(desk):
    desk.enrol("ana", writer=2, mode=EnrolMode.REPLACE)
    for writer in (1, 2):
        (attempt,) = desk.once(ACCEPT, ink=disguised(scribble(writer, 0))).tries
        assert (attempt.verdict, attempt.reason) == ("reject", "replay")
    assert desk.signers.get("ana").signer.lockout.failures == 2


def test_a_sample_that_was_left_out_cannot_be_replayed_either(desk):
    samples = [*(scribble(1, attempt) for attempt in range(4)), scribble(2, 0)]
    assert desk.signers.enrol(Enrolment("bo"), samples, STAFF).review.kept == [0, 1, 2, 3]
    assert desk.once(ACCEPT, "bo", samples[4]).tries[0].reason == "replay"
    assert desk.verifier.compared_with == [4]


def test_one_signature_sent_twice_at_once_is_accepted_once(desk):
    ink = desk.ink()

    def the_other_commits_first():
        with desk.another() as other:
            assert other.visits.verify_once(Request(signer="ana"), ink).outcome == "accept"
        return ACCEPT

    assert desk.once(the_other_commits_first, ink=ink).tries[0].reason == "replay"


def test_a_held_visit_is_released_once_nothing_holds_its_signer(desk):
    fail(desk, 5)
    desk.signers.suspend("ana", STAFF)
    visit, holds = desk.start(), []
    for change in (desk.signers.resume, desk.signers.unlock):
        change("ana", STAFF)
        holds.append(desk.visits.get(visit.id).hold)
    assert holds == ["locked", None]
