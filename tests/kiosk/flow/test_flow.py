import logging
import random
import re
import threading
import time

import pytest

from drivers.emulators.stu import StuDevice
from drivers.pen import Cause, DataLost, Disconnected, PenSample
from kiosk.demo import emulated_kiosk
from kiosk.demo.sample_signers import OPERATOR, PIN
from kiosk.flow.jobs import staff_jobs
from kiosk.flow.states import FlowEvent, Press, State
from kiosk.flow.transitions import ANYWHERE, STAFF_ONLY, SUPERVISED, TABLE
from kiosk.flow.view import AnalysisBody, ComparisonBody
from kiosk.flow.views import wording
from kiosk.locale.phrases import translate
from kiosk.service.signers.enrolment_request import Enrolment
from kiosk.service.signers.signer import EnrolMode
from kiosk.service.visits.visit import Outcome, Status
from kiosk.service.withdrawals import NOT_BESIDE_BACKUP, WithdrawalWarning
from kiosk.store.errors import StoreError
from models.synthetic.writer import Writer
from models.verification.enrolment import OUTLIER, Dropped, EnrolmentReview
from tests.kiosk.flow.counter import open_counter
from tests.kiosk.flow.steps import DOT
from tests.kiosk.records_support import ACCEPT, DAY_S, REFER, REJECT, STAFF, scribble


def test_the_pin_is_the_only_way_to_a_staff_screen():
    ways_in = [
        (state, event)
        for state in set(State) - STAFF_ONLY
        for event, step in (ANYWHERE | TABLE[state].steps).items()
        if step in STAFF_ONLY
    ]
    assert ways_in == [(State.ASK_PIN, FlowEvent.OK)]
    jobs = [step for step in TABLE[State.ASK_PIN].steps.values() if callable(step)]
    assert jobs == [staff_jobs.sign_in]


def test_a_pad_that_sends_only_noise_is_not_called_unplugged(counter):
    for cause, title in ((Cause.NOISE, "cannot be used"), (Cause.UNPLUGGED, "is not connected")):
        counter.terminal._deliver(Disconnected(cause, "", ""))
        counter.until_quiet()
        assert translate(counter.flow.view().body.title, "en") == f"The pad {title}"


def test_what_a_job_finds_cannot_be_pressed(counter):
    counter.press(FlowEvent.STAFF)
    counter.enter(OPERATOR)
    counter.press(FlowEvent.OK)
    assert counter.state is State.ASK_PIN


@pytest.mark.parametrize("seed", range(3))
def test_random_use_never_fails_or_shows_a_customer_what_is_for_staff(counter, seed):
    rng, seen = random.Random(seed), set()
    for _ in range(150):
        view = counter.flow.view()
        seen.add(view.state)
        assert view.state is not State.FAILSAFE
        if view.state not in STAFF_ONLY:
            assert not isinstance(view.body, ComparisonBody | AnalysisBody)
            assert "Ana Private" not in repr(view)
            assert view.state in SUPERVISED or counter.flow.session.login.staff is None
        aside = (FlowEvent.CANCEL, FlowEvent.OPTIONS)
        onward = [press for press in view.offered if press.event not in aside]
        typed = {State.ASK_OPERATOR: OPERATOR, State.ASK_PIN: PIN}.get(view.state)
        if rng.random() < 0.1:
            counter.press(FlowEvent.CANCEL)
        elif view.state is State.SIGN:
            counter.sign_for(rng.choice([REFER, REJECT, ACCEPT]))
        elif hasattr(view.body, "typed"):
            counter.enter(typed or rng.choice(["42", "42", "9", " x"]))
        else:
            press = rng.choice(onward or view.offered[:1] or [Press(FlowEvent.CANCEL)])
            counter.press(press.event, press.value)
    assert len(seen) > 10


def test_a_warning_comes_before_the_timeout_and_a_touch_ends_it(counter):
    counter.walk_up()
    counter.pass_time(39)
    assert counter.flow.view().closing_in_s is None
    counter.pass_time(3)
    assert counter.flow.view().closing_in_s == 18
    counter.flow.note_activity()
    counter.pass_time(39)
    assert (counter.state, counter.flow.view().closing_in_s) == (State.SIGN, None)


def test_a_pen_in_use_holds_off_the_timeout_but_one_left_lying_does_not(counter):
    counter.walk_up()
    for _ in range(3):
        counter.flow.handle_pad_event(PenSample(0, 50, 20, touching=True))
        counter.pass_time(45)
    assert counter.state is State.SIGN
    for tremble_mm in (0.1, -0.1):
        counter.flow.handle_pad_event(PenSample(0, 50 + tremble_mm, 20, touching=False))
        counter.pass_time(10)
    assert counter.state is State.IDLE
    assert counter.flow.session.input.capture is None


def test_a_long_pause_does_not_end_a_signature(counter):
    counter.walk_up()
    first, second = counter.ink(), counter.ink()
    counter.write(first)
    counter.pass_time(40)
    counter.sign(second)
    judged = counter.service.visits.ink(counter.visit.id)
    assert len(judged.strokes) == len(first.strokes) + len(second.strokes)


def test_a_capture_that_lost_data_is_asked_for_again(counter):
    counter.walk_up()
    counter.write(counter.ink())
    counter.flow.handle_pad_event(DataLost(0, "overflow"))
    counter.press(FlowEvent.NEXT)
    assert "missed part" in counter.problem
    assert counter.visit.tries == ()


def test_an_enrolment_shows_progress_says_why_and_records_the_consent(tmp_path):
    with open_counter(tmp_path, consent_text="I {agree} 100%.") as counter:
        emulated_kiosk.begin_enrolment(counter, "77", "Bea")
        assert counter.flow.view().body.text == "I {agree} 100%."
        counter.press(FlowEvent.NEXT)
        counter.sign(counter.ink())
        counter.sign(DOT)
        assert counter.flow.view().body.progress == (1, 5)
        assert "too small" in counter.problem
        assert counter.flow.session.enrolling.enrolment.consent == "I {agree} 100%."


def test_a_sample_unlike_the_others_is_asked_for_again_but_not_for_ever(counter, monkeypatch):
    review = EnrolmentReview([0, 1, 3, 4], {2: Dropped(OUTLIER, "")}, too_simple=False)
    monkeypatch.setattr("models.verification.enrolment.review_enrolment", lambda inks: review)
    emulated_kiosk.begin_enrolment(counter, "77", "Bea")
    counter.press(FlowEvent.NEXT)
    for _ in range(5):
        counter.sign(counter.ink())
    for _ in range(3):
        assert counter.flow.view().body.progress == (4, 5)
        assert "unlike the others" in counter.problem
        counter.sign(counter.ink())
    assert counter.visit.outcome is Outcome.ENROLLED


def sign_as_two_people(counter):
    for writer in (1, 5, 1, 5, 1):
        counter.sign(Writer(writer).genuine(next(counter.attempts)))


def test_samples_by_two_people_are_refused_with_the_cause_and_begun_again(counter):
    emulated_kiosk.begin_enrolment(counter, "77", "Bea")
    counter.press(FlowEvent.NEXT)
    sign_as_two_people(counter)
    assert "by different people" in translate(counter.flow.view().body.text, "en")
    counter.press(FlowEvent.NEXT)
    assert counter.flow.view().body.progress == (0, 5)
    while counter.state is State.SAMPLE:
        counter.sign(counter.ink())
    assert counter.visit.outcome is Outcome.ENROLLED


def test_a_second_set_by_two_people_ends_the_enrolment_and_staff_hear_why(counter):
    emulated_kiosk.begin_enrolment(counter, "77", "Bea")
    for _ in range(2):
        counter.press(FlowEvent.NEXT)
        sign_as_two_people(counter)
    assert (counter.state, counter.flow.view().warnings) == (State.ENROL_FAILED, (wording.MIXED,))
    emulated_kiosk.sign_in(counter)
    assert wording.MIXED in counter.flow.view().warnings
    assert not counter.service.signers.exists("77")


def test_an_approved_failed_enrolment_says_that_nobody_was_enrolled(counter):
    emulated_kiosk.begin_enrolment(counter, "77", "Bea")
    for event in (FlowEvent.NEXT, FlowEvent.CANCEL):
        counter.press(event)
    emulated_kiosk.sign_in(counter)
    assert translate(*counter.flow.view().warnings, "en") == "Approving does not enrol them"
    counter.press(FlowEvent.APPROVE)
    counter.press(FlowEvent.CHOOSE, "Identity card")
    assert counter.visit.outcome is Outcome.STAFF_APPROVED
    assert translate(counter.flow.view().body.title, "en") == "Not enrolled"


def test_staff_hear_when_a_suspension_or_an_erasure_is_on_this_terminal_only(counter, monkeypatch):
    pending = []
    monkeypatch.setattr(counter.service.transactions, "withdrawal_warnings", lambda: pending)
    emulated_kiosk.sign_in(counter)
    counter.press(FlowEvent.FIND)
    counter.enter("42")
    pending.append(WithdrawalWarning(NOT_BESIDE_BACKUP, ""))
    for events in ([FlowEvent.SUSPEND], [FlowEvent.ERASE, FlowEvent.ERASE], [FlowEvent.CANCEL]):
        for event in events:
            counter.press(event)
        warnings = [translate(each, "en") for each in counter.flow.view().warnings]
        assert sum("Connect the backup disk" in each for each in warnings) == 1


def test_the_review_names_the_signature_that_fitted_and_who_enrolled_it(counter):
    attorney = Enrolment("42", mode=EnrolMode.ADD, label="attorney Tom Moss")
    counter.service.signers.enrol(attorney, [scribble(2, n) for n in range(3)], STAFF)
    counter.walk_up()
    counter.sign_for(REFER)
    emulated_kiosk.sign_in(counter)
    review = counter.flow.view().body
    assert translate(review.references_label, "en") == "On file: attorney Tom Moss"
    assert re.fullmatch(r"Enrolled \d{4}-\d\d-\d\d by Tess", translate(review.origin, "en"))


def test_an_expired_signature_is_not_counted(counter, monkeypatch):
    temporary = Enrolment("42", mode=EnrolMode.ADD, label="cast", valid_days=1)
    counter.service.signers.enrol(temporary, [scribble(2, n) for n in range(3)], STAFF)
    later_ns = time.time_ns() + 2 * DAY_S * 10**9
    monkeypatch.setattr(time, "time_ns", lambda: later_ns)
    emulated_kiosk.sign_in(counter)
    counter.press(FlowEvent.FIND)
    counter.enter("42")
    assert "Signatures: 1." in translate(counter.flow.view().body.text, "en")


def test_staff_resume_unlock_and_erase_a_signer(counter):
    signers = counter.service.signers
    counter.walk_up()
    counter.sign_for(REJECT)
    counter.press(FlowEvent.CANCEL)
    emulated_kiosk.sign_in(counter)
    counter.press(FlowEvent.FIND)
    counter.enter("42")
    for event, state in ((FlowEvent.SUSPEND, "suspended"), (FlowEvent.RESUME, "active")):
        counter.press(event)
        assert signers.get("42").state == state
    counter.press(FlowEvent.UNLOCK)
    assert signers.get("42").signer.lockout.failures == 0
    counter.press(FlowEvent.ERASE)
    assert signers.exists("42")
    counter.press(FlowEvent.ERASE)
    assert (counter.state, signers.exists("42")) == (State.ERASED, False)


def test_with_no_operator_the_screen_says_how_to_add_one(tmp_path):
    with open_counter(tmp_path, operator=False) as counter:
        counter.press(FlowEvent.STAFF)
        assert counter.state is State.NO_OPERATORS


def test_with_walk_up_off_only_a_till_or_staff_start_a_visit(tmp_path):
    with open_counter(tmp_path, walk_up=False) as counter:
        counter.enter("42")
        assert counter.state is State.IDLE


def test_the_flow_goes_on_while_the_verifier_is_slow_and_takes_done_once(counter):
    release = threading.Event()
    counter.service.verifier.script.append(lambda: release.wait(60) and ACCEPT)
    counter.walk_up()
    counter.write(counter.ink())
    for event in (FlowEvent.NEXT, FlowEvent.NEXT, FlowEvent.CANCEL):
        counter.flow.press(Press(event))
    counter.now_s += 100
    counter.terminal.step(0)
    assert (counter.state, counter.flow.view().waiting) == (State.SIGN, True)
    release.set()
    assert (counter.visit.outcome, len(counter.visit.tries)) == (Outcome.ACCEPT, 1)


def test_a_cancel_in_the_moment_of_done_wins(counter):
    counter.till_asks(signer="42")
    counter.sign_for(lambda: counter.service.visits.cancel(counter.asked.id) and ACCEPT)
    assert counter.state is State.RESULT
    assert counter.flow.session.visit.outcome is Outcome.CANCELLED


def test_the_failsafe_stays_while_the_store_is_broken_and_then_ends_the_visit(counter, monkeypatch):
    def broken(*_):
        raise StoreError("the disk is full")

    counter.till_asks(signer="42")
    with monkeypatch.context() as patch:
        patch.setattr(counter.service.transactions, "writing", broken)
        counter.sign_for(ACCEPT)
        for _ in range(2):
            assert (counter.state, counter.terminal.status.ready) == (State.FAILSAFE, False)
            counter.pass_time(6)
    counter.pass_time(6)
    assert (counter.state, counter.visit.outcome) == (State.IDLE, Outcome.FAILED)


def test_an_exception_on_the_flows_own_thread_is_survived_and_its_text_not_logged(counter, caplog):
    name = "Ana Private"

    def fall():
        raise ValueError(name)

    counter.walk_up()
    with caplog.at_level(logging.ERROR):
        counter.terminal.post(fall)
        counter.until(State.FAILSAFE)
    counter.pass_time(2)
    assert counter.flow.view().closing_in_s == 3
    counter.pass_time(4)
    assert counter.state is State.IDLE
    assert "ValueError" in caplog.text
    assert name not in caplog.text


def test_stopping_ends_the_visit_on_the_screen_but_not_a_refer(tmp_path):
    with open_counter(tmp_path) as counter:
        counter.walk_up()
        counter.sign_for(REFER)
        referred = counter.visit
        counter.press(FlowEvent.CANCEL)
        counter.till_asks(signer="42")
        counter._running.close()
        assert counter.service.visits.get(counter.asked.id).outcome is Outcome.FAILED
        assert counter.service.visits.get(referred.id).status is Status.REFERRED


def test_a_pads_own_screen_is_wiped_after_the_signature(tmp_path):
    device = StuDevice(serial=True)
    with open_counter(tmp_path, device) as counter:
        counter.walk_up()
        counter.write(counter.ink())
        before = device.clears
        counter.press(FlowEvent.NEXT)
        counter.wait(lambda: device.clears > before)
        assert counter.state is State.RESULT
