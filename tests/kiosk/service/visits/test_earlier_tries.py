"""A try is weighed with the signer's earlier ones, in whatever visit they were made."""

import math
from dataclasses import replace

import pytest

from kiosk.service.lockout import FAILURES_BEFORE_WAIT
from kiosk.service.visits.tries import RECENT_FAILURE_MS
from kiosk.service.visits.visit import Request
from models.verification.decision import Reason
from tests.kiosk.records_support import ACCEPT, CONFIDENT, REFER, REJECT, STAFF

WINDOW_S = RECENT_FAILURE_MS / 1000


@pytest.fixture(autouse=True)
def ana(desk):
    desk.enrol("ana")


def weighed_with(desk, signer="ana"):
    desk.once(ACCEPT, signer)
    return desk.verifier.earlier_scores


def test_a_visits_tries_count_once_each_however_long_it_takes(desk):
    visit = desk.sign(desk.start(), REFER, REJECT)
    assert desk.verifier.earlier_scores == [REFER.score]
    desk.clock.wait(2 * WINDOW_S)
    desk.sign(visit, ACCEPT)
    assert desk.verifier.earlier_scores == [REFER.score, REJECT.score]


def test_starting_again_forgets_nothing_and_touches_no_other_signer(desk):
    desk.enrol("bea", writer=2)
    desk.visits.cancel(desk.sign(desk.start(), REJECT).id)
    desk.once(REFER)
    desk.clock.jump(2 * WINDOW_S)
    desk.restart()
    assert weighed_with(desk, "bea") == []
    assert weighed_with(desk) == [REJECT.score, REFER.score]


@pytest.mark.parametrize(
    "then",
    [
        lambda desk, visit: desk.clock.wait(WINDOW_S),
        lambda desk, visit: desk.once(ACCEPT),
        lambda desk, visit: desk.visits.approve(visit.id, STAFF, "passport"),
        lambda desk, visit: desk.signers.unlock("ana", STAFF),
    ],
)
def test_a_strangers_failure_stops_counting(desk, then):
    then(desk, desk.once(REJECT))
    assert weighed_with(desk) == []


def test_unclear_scans_count_for_nothing_and_are_never_learned(desk):
    desk.once(REJECT)
    unclear = replace(REFER, score=0.0, reason=Reason.UNCLEAR_SCAN, experts={})
    for _ in range(FAILURES_BEFORE_WAIT):
        visit = desk.once(unclear)
    assert desk.signers.get("ana").signer.lockout.failures == 1
    assert not desk.visits.approve(visit.id, STAFF, "passport", learn=True).learned


def test_a_high_score_that_was_not_believed_counts_as_the_worst(desk):
    ink = desk.ink()
    desk.once(CONFIDENT, ink=ink)
    assert desk.once(CONFIDENT, ink=ink).tries[0].reason is Reason.REPLAY
    desk.once(replace(REFER, score=9.0, reason=Reason.NO_TIMING))
    assert weighed_with(desk) == [-math.inf, -math.inf]


def test_a_failure_made_during_a_comparison_counts_for_it(desk):
    def fail_elsewhere():
        desk.once(REJECT)
        return ACCEPT

    desk.verifier.script.append(fail_elsewhere)
    desk.visits.verify_once(Request(signer="ana"), desk.ink())
    assert desk.verifier.earlier_scores == [REJECT.score]
