"""The signature is compared in a pause before "Done", which changes nothing but the wait."""

import threading

import pytest

from kiosk.flow.early_work import PAUSE_S
from kiosk.flow.states import FlowEvent, State
from tests.kiosk.records_support import ACCEPT, REJECT


@pytest.fixture
def script(counter):
    counter.till_asks(signer="42")
    counter.service.verifier.otherwise = REJECT
    return counter.service.verifier.script


def write_and_pause(counter, ink=None):
    counter.write(ink or counter.ink())
    counter.pass_time(2 * PAUSE_S)


def test_nothing_shows_or_counts_until_done_which_compares_no_more(counter, script):
    script.append(ACCEPT)
    counter.write(counter.ink())
    view = counter.flow.view()
    counter.until_quiet()
    assert script
    counter.pass_time(2 * PAUSE_S)
    assert not script
    assert (counter.flow.view(), counter.visit.tries) == (view, ())
    counter.press(FlowEvent.NEXT)
    assert counter.visit.outcome == "accept"


@pytest.mark.parametrize("clears", [False, True])
def test_more_ink_or_clear_throws_the_result_away(counter, script, clears):
    script.append(ACCEPT)
    write_and_pause(counter, ink := counter.ink())
    if clears:
        counter.press(FlowEvent.CLEAR)
    counter.sign(ink)
    assert [one.verdict for one in counter.visit.tries] == ["reject"]


def test_its_failure_is_no_fault_and_no_accept(counter, script):
    script.append(lambda: 1 / 0)
    write_and_pause(counter)
    assert (counter.state, len(script)) == (State.SIGN, 0)
    counter.press(FlowEvent.NEXT)
    assert counter.state is State.RETRY


def test_pauses_during_a_slow_comparison_queue_no_others(counter, script):
    begun, may_end = threading.Event(), threading.Event()
    script.extend([lambda: (begun.set(), may_end.wait(60), ACCEPT)[-1], REJECT, ACCEPT])
    for _ in range(4):
        counter.write(counter.ink())
        counter.now_s += 2 * PAUSE_S
        counter.pump()
        counter.wait(begun.is_set)
    may_end.set()
    counter.until_quiet()
    counter.press(FlowEvent.NEXT)
    assert (counter.state, list(script)) == (State.RETRY, [ACCEPT])
