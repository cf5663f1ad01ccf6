"""Each journey is a list of (what happens, the screen that follows), and the outcome on disk."""

import pytest

from kiosk.demo import emulated_kiosk
from kiosk.demo.sample_signers import OPERATOR, PIN
from kiosk.flow.states import FlowEvent as E
from kiosk.flow.states import State as S  # noqa: N817
from kiosk.locale.phrases import translate
from kiosk.service.signers.enrolment_request import Enrolment
from kiosk.service.visits.visit import Outcome, Request, VisitKind
from tests.kiosk.flow.steps import (
    choose_oldest,
    crash,
    dot,
    enter,
    press,
    replug,
    sample,
    scribble,
    sign,
    staff_page_approves,
    till,
    till_cancels,
    unplug,
    wait,
)
from tests.kiosk.records_support import ACCEPT, REFER, REJECT, STAFF
from tests.models.marks import initials

PAY = (till(signer="42"), S.SIGN)
WALK_UP = [(press(E.NEXT), S.ASK_ID), (enter("42"), S.SIGN)]
FAIL = [(sign(REJECT), S.RETRY), (press(E.NEXT), S.SIGN)]
THREE_FAILURES = [*FAIL, *FAIL, (sign(REJECT), S.HELD)]
LOCK_OUT = [
    *WALK_UP,
    *THREE_FAILURES,
    (press(E.CANCEL), S.IDLE),
    *WALK_UP,
    *FAIL,
    (sign(REJECT), S.HELD),
    (press(E.CANCEL), S.IDLE),
    (till(signer="42"), S.HELD),
]
LOCKED_WITH_TERMS = [
    *LOCK_OUT[:-1],
    (till(signer="42", text="Terms. " * 99), S.READ_REQUEST),
    (press(E.NEXT), S.HELD),
]
APPROVE = [(press(E.APPROVE), S.ASK_PROOF), (press(E.CHOOSE, "Identity card"), S.RESULT)]
REVIEW = (emulated_kiosk.sign_in, S.REVIEW)
MENU = (emulated_kiosk.sign_in, S.MENU)
TO_CONSENT = [
    MENU,
    (press(E.ENROL), S.ENROL_ID),
    (enter("77"), S.ENROL_NAME),
    (enter("Bea"), S.HAND_OVER),
    (press(E.NEXT), S.CONSENT),
]
AGREE = (press(E.NEXT), S.SAMPLE)


def samples(c):
    """The service may ask for one again, so this counts none."""
    for _ in range(10):
        if c.state is S.SAMPLE:
            sample(c)


def cannot_sign(c):
    c.service.signer_pages.set_cannot_sign("42", STAFF, "arm in a cast")


SAMPLES = (samples, S.RESULT)

AT_THE_TILL = {
    "accepted": ([PAY, (sign(ACCEPT), S.RESULT), (wait(11), S.IDLE)], Outcome.ACCEPT),
    "accepted at the second try": ([PAY, *FAIL, (sign(ACCEPT), S.RESULT)], Outcome.ACCEPT),
    "gives the id at the terminal, with a slip": (
        [
            (till(), S.ASK_ID),
            (enter("24"), S.ASK_ID),
            (enter("42"), S.SIGN),
            (sign(ACCEPT), S.RESULT),
        ],
        Outcome.ACCEPT,
    ),
    "reads a long text first": (
        [
            (till(signer="42", text="Terms. " * 99), S.READ_REQUEST),
            (press(E.NEXT), S.SIGN),
            (sign(ACCEPT), S.RESULT),
        ],
        Outcome.ACCEPT,
    ),
    "a stranger is captured": (
        [(till(signer="new", allow_capture=True), S.SIGN), (sign(ACCEPT), S.RESULT)],
        Outcome.CAPTURED,
    ),
    "signs with no id where that is allowed": (
        [(till(allow_capture=True), S.ASK_ID), (press(E.SKIP), S.SIGN), (sign(ACCEPT), S.RESULT)],
        Outcome.CAPTURED,
    ),
    "cannot skip the id otherwise": ([(till(), S.ASK_ID), (press(E.SKIP), S.ASK_ID)], None),
    "capture only": (
        [(till(kind=VisitKind.CAPTURE), S.SIGN), (sample, S.RESULT)],
        Outcome.CAPTURED,
    ),
    "cannot sign, reads the terms and is helped by staff": (
        [
            (cannot_sign, S.IDLE),
            (till(signer="42", text="Terms. " * 99), S.READ_REQUEST),
            (press(E.NEXT), S.REFERRED),
            REVIEW,
            *APPROVE,
        ],
        Outcome.STAFF_APPROVED,
    ),
    "cannot sign, and declines": (
        [(cannot_sign, S.IDLE), (till(signer="42"), S.REFERRED), (press(E.CANCEL), S.IDLE)],
        Outcome.DECLINED,
    ),
    "unknown signer": ([(till(signer="nobody"), S.IDLE)], Outcome.UNKNOWN_SIGNER),
    "declines": ([PAY, (scribble, S.SIGN), (press(E.CANCEL), S.IDLE)], Outcome.DECLINED),
    "walks away": ([PAY, (scribble, S.SIGN), (wait(61), S.IDLE)], Outcome.EXPIRED),
    "gives up after a failure": ([PAY, *FAIL, (press(E.CANCEL), S.IDLE)], Outcome.REJECT),
    "a blank and a dot are not tries": (
        [PAY, *FAIL, *FAIL, (press(E.NEXT), S.SIGN), (dot, S.SIGN), (sign(ACCEPT), S.RESULT)],
        Outcome.ACCEPT,
    ),
    "clears, and has nothing to hand in": (
        [PAY, (scribble, S.SIGN), (press(E.CLEAR), S.SIGN), (press(E.NEXT), S.SIGN)],
        None,
    ),
    "three failures": ([PAY, *THREE_FAILURES, (wait(61), S.IDLE)], Outcome.REJECT),
    "the till cancels": ([PAY, (scribble, S.SIGN), (till_cancels, S.RESULT)], Outcome.CANCELLED),
    "the till cancels while staff review": (
        [PAY, (sign(REFER), S.REFERRED), REVIEW, (till_cancels, S.RESULT)],
        Outcome.CANCELLED,
    ),
    "unattended, a refer is a reject": (
        [
            (till(signer="42", unattended=True), S.SIGN),
            *[(sign(REFER), S.RETRY), (press(E.STAFF), S.RETRY), (press(E.NEXT), S.SIGN)] * 2,
            (sign(REFER), S.RESULT),
        ],
        Outcome.REJECT,
    ),
    "the pad is unplugged and comes back": (
        [
            PAY,
            (scribble, S.SIGN),
            (unplug, S.SIGN_NO_PAD),
            (replug, S.SIGN),
            (press(E.NEXT), S.SIGN),
            (sign(ACCEPT), S.RESULT),
        ],
        Outcome.ACCEPT,
    ),
    "the pad stays away": ([PAY, (unplug, S.SIGN_NO_PAD), (wait(61), S.NO_PAD)], Outcome.EXPIRED),
    "a request waits for the pad": (
        [(unplug, S.NO_PAD), (till(signer="42"), S.NO_PAD), (replug, S.SIGN)],
        None,
    ),
    "a request waits for the last customer's result": (
        [*WALK_UP, (sign(ACCEPT), S.RESULT), (till(signer="42"), S.RESULT), (wait(3.5), S.SIGN)],
        None,
    ),
    "a stray tap on Start holds up no request": ([(press(E.NEXT), S.ASK_ID), PAY], None),
    "a stray key holds up a request only while someone types": (
        [
            (press(E.TYPED, "4"), S.ASK_ID),
            (till(signer="42"), S.ASK_ID),
            (wait(4), S.ASK_ID),
            (press(E.TYPED, "2"), S.ASK_ID),
            (wait(4), S.ASK_ID),
            (wait(2), S.SIGN),
        ],
        None,
    ),
    "a stray tap on Staff gives way to a request": (
        [(press(E.STAFF), S.ASK_OPERATOR), (wait(6), S.ASK_OPERATOR), PAY],
        None,
    ),
    "a menu that staff left open gives way to a request": (
        [MENU, (till(signer="42"), S.MENU), (wait(19), S.MENU), (wait(2), S.SIGN)],
        None,
    ),
    "a request does not hurry the customer before it": (
        [(till(), S.ASK_ID), (till(signer="42"), S.ASK_ID), (wait(50), S.ASK_ID)],
        None,
    ),
    "the verifier fails": ([PAY, (sign(crash), S.FAILSAFE), (wait(6), S.IDLE)], Outcome.FAILED),
    "the signer is erased meanwhile, so there is no outcome to read": (
        [*WALK_UP, (lambda c: c.service.signers.erase("42", STAFF), S.RESULT), (till(), S.RESULT)],
        None,
    ),
    "an enrolment needs staff": (
        [
            (lambda c: c.till_asks(kind=VisitKind.ENROL, signer="77"), S.ENROL_REQUEST),
            (press(E.NEXT), S.ENROL_REQUEST),
            (emulated_kiosk.sign_in, S.ENROL_ID),
            (press(E.NEXT), S.ENROL_NAME),
            (press(E.NEXT), S.HAND_OVER),
            (press(E.NEXT), S.CONSENT),
            AGREE,
            SAMPLES,
        ],
        Outcome.ENROLLED,
    ),
}

AT_THE_DESK = {
    "enrols, comes back, and is accepted": (
        [*TO_CONSENT, AGREE, SAMPLES, (enter("77"), S.SIGN), (sign(ACCEPT), S.RESULT)],
        Outcome.ACCEPT,
    ),
    "is invited from the staff page": (
        [(lambda c: c.service.signers.invite(Enrolment("77"), STAFF), S.CONSENT), AGREE, SAMPLES],
        Outcome.ENROLLED,
    ),
    "refuses consent": ([*TO_CONSENT, (press(E.CANCEL), S.IDLE)], Outcome.DECLINED),
    "repeats a sample": ([*TO_CONSENT, AGREE, (dot, S.SAMPLE), SAMPLES], Outcome.ENROLLED),
    "loses the pad between samples": (
        [
            *TO_CONSENT,
            AGREE,
            (sample, S.SAMPLE),
            (unplug, S.SAMPLE_NO_PAD),
            (replug, S.SAMPLE),
            SAMPLES,
        ],
        Outcome.ENROLLED,
    ),
    "cannot sign, and leaves": (
        [*TO_CONSENT, AGREE, (press(E.CANCEL), S.ENROL_FAILED), (press(E.CANCEL), S.IDLE)],
        Outcome.ENROLMENT_FAILED,
    ),
    "cannot sign, and shows a card": (
        [*TO_CONSENT, AGREE, *[(dot, S.SAMPLE)] * 3, (dot, S.ENROL_FAILED), REVIEW, *APPROVE],
        Outcome.STAFF_APPROVED,
    ),
    "walks away from an enrolment": ([*TO_CONSENT, AGREE, (wait(61), S.IDLE)], Outcome.EXPIRED),
    "adds initials": (
        [
            MENU,
            (press(E.ENROL), S.ENROL_ID),
            (enter("42"), S.ENROL_EXISTS),
            (press(E.ADD), S.ENROL_LABEL),
            (enter("main"), S.ENROL_LABEL),
            (enter("initials"), S.HAND_OVER),
            (press(E.NEXT), S.CONSENT),
            AGREE,
            SAMPLES,
        ],
        Outcome.ENROLLED,
    ),
    "a card reader types the id": (
        [(enter("42"), S.SIGN), (sign(ACCEPT), S.RESULT)],
        Outcome.ACCEPT,
    ),
    "staff start the visit": (
        [MENU, (press(E.VISIT), S.ASK_ID), (enter("42"), S.SIGN), (sign(ACCEPT), S.RESULT)],
        Outcome.ACCEPT,
    ),
    "referred, and approved": (
        [*WALK_UP, (sign(REFER), S.REFERRED), REVIEW, (press(E.SWITCH), S.ANALYSIS), *APPROVE],
        Outcome.STAFF_APPROVED,
    ),
    "referred, and refused": (
        [*WALK_UP, (sign(REFER), S.REFERRED), REVIEW, (press(E.REFUSE), S.RESULT)],
        Outcome.REJECT,
    ),
    "referred, and signs better": (
        [*WALK_UP, (sign(REFER), S.REFERRED), (press(E.NEXT), S.SIGN), (sign(ACCEPT), S.RESULT)],
        Outcome.ACCEPT,
    ),
    "referred, and decided on the staff page": (
        [*WALK_UP, (sign(REFER), S.REFERRED), (staff_page_approves, S.RESULT)],
        Outcome.STAFF_APPROVED,
    ),
    "a refer outlives the timeout": (
        [
            *WALK_UP,
            (sign(REFER), S.REFERRED),
            (wait(61), S.IDLE),
            MENU,
            (press(E.DECIDE), S.REFERS),
            (choose_oldest, S.REVIEW),
            (press(E.CANCEL), S.MENU),
            (press(E.DECIDE), S.REFERS),
            (choose_oldest, S.REVIEW),
            *APPROVE,
        ],
        Outcome.STAFF_APPROVED,
    ),
    "a wrong PIN decides nothing": (
        [
            *WALK_UP,
            (sign(REFER), S.REFERRED),
            (press(E.STAFF), S.ASK_OPERATOR),
            (enter(OPERATOR), S.ASK_PIN),
            (enter(PIN[::-1]), S.ASK_PIN),
            (press(E.APPROVE), S.ASK_PIN),
            (press(E.CANCEL), S.ASK_OPERATOR),
            (press(E.CANCEL), S.REFERRED),
        ],
        None,
    ),
    "rejected, and approved with a reason of staff's own": (
        [
            *WALK_UP,
            *THREE_FAILURES,
            REVIEW,
            (press(E.APPROVE), S.ASK_PROOF),
            (press(E.SKIP), S.OTHER_PROOF),
            (enter(" "), S.OTHER_PROOF),
            (enter("hand in a cast"), S.RESULT),
        ],
        Outcome.STAFF_APPROVED,
    ),
    "locked out": ([*LOCK_OUT, (press(E.CANCEL), S.IDLE)], Outcome.LOCKED),
    "locked out, and approved": ([*LOCK_OUT, REVIEW, *APPROVE], Outcome.STAFF_APPROVED),
    "locked out, and unlocked": (
        [*LOCK_OUT, REVIEW, (press(E.UNLOCK), S.SIGN), (sign(ACCEPT), S.RESULT)],
        Outcome.ACCEPT,
    ),
    "locked out, and unlocked on the staff page": (
        [
            *LOCK_OUT,
            (lambda c: c.service.signers.unlock("42", STAFF), S.SIGN),
            (sign(ACCEPT), S.RESULT),
        ],
        Outcome.ACCEPT,
    ),
    "locked out, and shown a long text before staff can approve it": (
        [*LOCKED_WITH_TERMS, REVIEW, *APPROVE],
        Outcome.STAFF_APPROVED,
    ),
    **{
        f"locked out, shown a long text, and unlocked {where}": (
            [
                *LOCKED_WITH_TERMS,
                *unlocking,
                (sign(ACCEPT), S.RESULT),
            ],
            Outcome.ACCEPT,
        )
        for where, unlocking in {
            "here": [REVIEW, (press(E.UNLOCK), S.SIGN)],
            "elsewhere": [(lambda c: c.service.signers.unlock("42", STAFF), S.SIGN)],
        }.items()
    },
    "suspended, and approved only on a second, deliberate step": (
        [
            (lambda c: c.service.signers.suspend("42", STAFF), S.IDLE),
            (enter("42"), S.HELD),
            REVIEW,
            (press(E.APPROVE), S.REVIEW),
            (press(E.APPROVE_SUSPENDED), S.CONFIRM_SUSPENDED),
            *APPROVE,
        ],
        Outcome.STAFF_APPROVED,
    ),
    "suspended": (
        [
            MENU,
            (press(E.FIND), S.FIND),
            (enter("42"), S.SIGNER),
            (press(E.SUSPEND), S.SIGNER),
            (wait(61), S.IDLE),
            (enter("42"), S.HELD),
            (press(E.CANCEL), S.IDLE),
        ],
        Outcome.SUSPENDED,
    ),
}
JOURNEYS = AT_THE_TILL | AT_THE_DESK


@pytest.mark.parametrize("name", JOURNEYS)
def test_journey(counter, name):
    steps, outcome = JOURNEYS[name]
    for number, (happen, state) in enumerate(steps, 1):
        happen(counter)
        counter.until_quiet()
        assert counter.state is state, f"after step {number}"
    assert counter.visit.outcome is outcome


@pytest.mark.parametrize(
    ("decision", "presses", "learned"),
    [
        (REFER, [], True),
        (REFER, [E.DO_NOT_LEARN], False),
        (REJECT, [E.LEARN, E.LEARN_REJECTED, E.CANCEL], False),  # LEARN is not offered.
        (REJECT, [E.LEARN_REJECTED, E.LEARN], True),
    ],
)
def test_what_an_approval_on_the_terminal_learns(counter, decision, presses, learned):
    counter.till_asks(signer="42")
    counter.sign_for(decision)
    emulated_kiosk.sign_in(counter)
    for event in (E.APPROVE, *presses):
        counter.press(event)
    counter.press(E.CHOOSE, "Identity card")
    assert (counter.visit.outcome, counter.visit.learned) == (Outcome.STAFF_APPROVED, learned)


@pytest.mark.parametrize("second", [None, initials])
def test_a_weak_signature_is_asked_once_to_be_fuller(counter, second):
    for happen, _state in (*TO_CONSENT, AGREE):
        happen(counter)
    for attempt in range(5):
        counter.sign(initials(attempt))
    assert counter.state is S.OFFER_FULLER
    counter.press(E.NEXT if second else E.SKIP)
    for attempt in range(5, 10) if second else ():
        counter.sign(second(attempt))
    assert (counter.visit.outcome, counter.visit.cautions) == (Outcome.ENROLLED, ("weak",))
    assert "more strictly" in translate(counter.flow.view().body.text, "en")


def test_the_menu_counts_every_refer_and_lists_the_newest(counter):
    service = counter.service
    for amount in range(1, 9):
        service.verifier.script.append(REFER)
        request = Request(signer="42", amount=str(amount), currency="EUR")
        service.visits.verify_once(request, counter.ink())
        service.signers.unlock("42", STAFF)
    MENU[0](counter)
    assert translate(counter.flow.view().body.choices[-1].label, "en") == "Waiting for you: 8"
    counter.press(E.DECIDE)
    listed = [service.visits.get(choice.value) for choice in counter.flow.view().body.choices]
    assert [visit.request.amount for visit in listed] == list("876543")
