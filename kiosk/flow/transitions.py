"""The kiosk's state machine: one table that says what each screen does with each event.

Theory of operation
-------------------

A *state* is one screen. An *event* is something that a person did (NEXT), that happened by itself
(TIMED_OUT, PAD_LOST), or that a job found (MISMATCH). Each state has a `Row` in `TABLE`, and all of
its policy lives there: `Flow` only looks it up. An event with no step in the row, nor in
`ANYWHERE`, is ignored.

A step is either the next state or a *job*. A job is a function from the session to an event and a
new session. It asks the service, so it may wait for the disk or a model, and therefore runs on the
worker thread. Meanwhile the screen stays as it is and takes no input. The event that the job gives
is looked up in the same row. A visit goes like this:

    IDLE --REQUESTED--> claim() --LONG_REQUEST--> READ_REQUEST --NEXT--> have_read() --+
                           |                                                           |
                           +-----NEEDS_INK-----> SIGN <-----------NEEDS_INK------------+
                                                  |
                                           NEXT: submit()
                                                  |
            +----------------+--------------------+------------+
          ENDED           MISMATCH             REFERRED       HELD
            v                v                    v            v
          RESULT           RETRY               REFERRED       HELD
            |            (NEXT: SIGN)          (STAFF: sign in, then decide)
            +--TIMED_OUT--> IDLE

In a group, `claim()` first leads to WHOSE_TURN. With a document, READ_DOCUMENT comes last before
SIGN. Its MOVE presses stay in that state, and go to the `DocumentReader` and not to the table.
Nor do OPTIONS and PREFER: the customer's options cover a screen without leaving its state.

The flow decides nothing about a visit. The service does, and `visit_jobs.where_next` turns the
visit that it gives back into an event. Those events mean the same on every screen, so they are in
`ANYWHERE`. The same route serves a change made by a till or the staff page, which the flow learns
of by polling.

A job that takes a supervisor is kept in the session, and runs again once one has given their PIN.
So what such a job gives means the same on every staff screen: see `_ANYWHERE_FOR_STAFF`.

The pad's check has its own rows, `_PAD_CHECK`. Its taps and line come from `pad_feed.py`.

Four things always hold:

1. The PIN is the only way to a staff screen. The states are in three groups, by who may look:
   `_CUSTOMER`, `_SUPERVISED` and `_STAFF_ONLY`. The one step into the last is ASK_PIN's OK, which
   only the job `sign_in` gives. Entering any other group drops what was read for staff, and
   entering `_CUSTOMER` also signs them out.
2. A person can send only an event that the view offers, or CANCEL. Nobody can press a job's OK.
3. No visit is left on the screen. Entering FAILSAFE or a state at rest tells the service that the
   customer has gone, and forgets the session.
4. No error becomes a success. A refusal by the service gives REFUSED, and keeps the session. Any
   other error gives FAILED, and so FAILSAFE, which recovers and starts again.

To add a screen: name its state in `states.py`, give it a row in the right group here, and write
its view in `views/customer.py` or `views/staff.py`.
"""

from dataclasses import dataclass, replace

from kiosk.flow.jobs import enrol_jobs as enrol
from kiosk.flow.jobs import pad_jobs as pad
from kiosk.flow.jobs import staff_jobs as staff
from kiosk.flow.jobs import supervisor_jobs as supervisor
from kiosk.flow.jobs import visit_jobs as visit
from kiosk.flow.jobs.job import Job
from kiosk.flow.states import FlowEvent as E
from kiosk.flow.states import State as S  # noqa: N817

Steps = dict[E, S | Job]

RESULT_S = 10
FAILSAFE_S = 5
# With a request queued, a screen that serves no visit outlasts only a pause in typing.
QUEUED_S = 5
# Staff get the time to look up and answer someone.
QUEUED_STAFF_S = 20
# Longer than the gap between the taps of someone who is in a hurry to get through.
HAND_OVER_QUIET_S = 1.5


@dataclass(frozen=True)
class Timeout:
    """How long a screen waits for someone who does nothing."""

    # None stands for the owner's setting, `screen.timeout_s`.
    idle_s: float | None = None
    # It waits this many times as long, where someone may be reading without a move.
    times: int = 1
    # The most that it waits if it serves no visit, while a request is queued for the screen.
    queued_s: float = QUEUED_S
    # It does not wait at all then, if nothing was typed: the tap on Start may have been a stray.
    yields_if_untyped: bool = False
    # The last seconds are counted down on the screen. WCAG gives 20 to ask for more time.
    countdown_s: float = 20
    counts_down_when_queued: bool = True


@dataclass(frozen=True)
class Row:
    """All the policy of one state: where each event leads, and how the screen behaves there."""

    steps: Steps
    timeout: Timeout = Timeout()
    # Nobody is being served: there is no timeout, Escape does nothing, and the session is gone.
    at_rest: bool = False
    # The pen writes here, where elsewhere it points.
    takes_ink: bool = False
    # One press consents, decides or destroys something, so taps are ignored for longer at first.
    decisive: bool = False
    # No press counts, not even Escape, until nobody has touched anything for this long.
    quiet_first_s: float = 0
    # It shows the request's amount and, if short, its whole text. The service is told so.
    shows_request: bool = False
    # The signer's templates are loaded in the background, ready for their next signature.
    prepares_signer: bool = False
    # False where what is shown is already on disk: a failed poll must not put it in doubt.
    needs_store: bool = True


# With a request queued, a result stays only long enough to be read, and would be all countdown.
_RESULT_TIMEOUT = Timeout(RESULT_S, queued_s=3, countdown_s=3, counts_down_when_queued=False)

# These apply in every state whose own row does not say otherwise.
ANYWHERE: Steps = {
    E.CANCEL: S.IDLE,
    E.TIMED_OUT: S.IDLE,
    E.FAILED: S.FAILSAFE,
    # Where a visit stands, as a job or a till has left it.
    E.NO_VISIT: S.IDLE,
    E.NEW_TURN: S.WHOSE_TURN,
    E.LONG_REQUEST: S.READ_REQUEST,
    E.DOCUMENT: S.READ_DOCUMENT,
    E.ENROL_REQUEST: S.ENROL_REQUEST,
    E.NEEDS_ID: S.ASK_ID,
    E.NEEDS_INK: S.SIGN,
    E.MISMATCH: S.RETRY,
    E.REFERRED: S.REFERRED,
    E.HELD: S.HELD,
    E.GAVE_UP: S.ENROL_FAILED,
    E.ENDED: S.RESULT,
    # Why a job could not be done.
    E.REFUSED: S.REFUSED,
    E.SIGNED_OUT: S.REFUSED,
    E.CANNOT_SHOW: S.REFUSED,
    E.NEEDS_SUPERVISOR: S.REFUSED,
}
_ANYWHERE_FOR_STAFF: Steps = {
    E.REFUSED: S.STAFF_REFUSED,  # They stay signed in.
    E.NEEDS_SUPERVISOR: S.NEEDS_SUPERVISOR,
    E.SIGNER_CHANGED: S.SIGNER,
    E.ERASED: S.ERASED,
    E.ENROLMENT_BEGUN: S.HAND_OVER,
}

_CALL_STAFF: Steps = {
    E.STAFF: staff.call_staff,
    E.OK: S.ASK_OPERATOR,
    E.NO_OPERATORS: S.NO_OPERATORS,
}
_BACK_TO_CUSTOMER: Steps = {E.CANCEL: visit.carry_on}
_BACK_TO_MENU: Steps = {E.CANCEL: staff.open_menu, E.NO_VISIT: S.MENU}
# The samples are kept while staff put it right.
_ENROLMENT_NEEDS_STAFF: Steps = dict.fromkeys(
    (E.REFUSED, E.SIGNED_OUT, E.NEEDS_SUPERVISOR), S.ENROL_REQUEST
)
_ATTEND: Steps = {
    E.NEXT: staff.attend,
    E.OK: S.REVIEW,
    E.NO_VISIT: S.MENU,
    E.ENROL_REQUEST: S.ENROL_ID,
}
_DECIDE: Steps = {
    E.CANCEL: staff.decide_later,
    E.NO_VISIT: S.MENU,
    E.APPROVE: S.ASK_PROOF,
    E.APPROVE_SUSPENDED: S.CONFIRM_SUSPENDED,
    E.ENROL: S.ASK_PROOF_TO_ENROL,
    E.REFUSE: staff.refuse,
    E.UNLOCK: staff.unlock_to_sign,
}

# Anyone may be looking, and no member of staff is signed in.
_CUSTOMER: dict[S, Row] = {
    S.STARTING: Row({E.STARTED: visit.start, E.OK: S.IDLE}, at_rest=True),
    S.IDLE: Row(
        {
            **_CALL_STAFF,
            **_ENROLMENT_NEEDS_STAFF,
            E.NEXT: S.ASK_ID,
            E.TYPED: S.ASK_ID,
            E.REQUESTED: visit.claim,
            E.INVITED: enrol.take_invitation,
            E.NEEDS_CONSENT: S.CONSENT,
            E.PAD_LOST: S.NO_PAD,
            E.CHECK_PAD: S.PAD_CORNERS,
        },
        at_rest=True,
    ),
    S.NO_PAD: Row({**_CALL_STAFF, E.PAD_FOUND: S.IDLE}, at_rest=True),
    S.FAILSAFE: Row(
        {E.TIMED_OUT: visit.recover, E.CANCEL: visit.recover, E.OK: S.IDLE},
        timeout=Timeout(idle_s=FAILSAFE_S),
    ),
    # A visit
    S.WHOSE_TURN: Row({E.NEXT: visit.carry_on}, quiet_first_s=HAND_OVER_QUIET_S),
    S.READ_REQUEST: Row({E.NEXT: visit.have_read}, decisive=True),
    S.READ_DOCUMENT: Row(
        {E.NEXT: visit.have_read_document, E.PAGE_FAILED: visit.end_undrawn},
        timeout=Timeout(times=5),
    ),
    S.ASK_ID: Row(
        {E.NEXT: visit.give_id, E.REFUSED: S.ASK_ID, E.SKIP: S.SIGN},
        timeout=Timeout(yields_if_untyped=True),
    ),
    S.SIGN: Row(
        {
            E.NEXT: visit.submit,
            E.AGAIN: S.SIGN,
            E.CLEAR: S.SIGN,
            E.PAD_LOST: S.SIGN_NO_PAD,
            E.READ_AGAIN: visit.read_again,
            E.PAGE_FAILED: visit.end_undrawn,
        },
        takes_ink=True,
        shows_request=True,
        prepares_signer=True,
    ),
    S.SIGN_NO_PAD: Row({E.PAD_FOUND: S.SIGN}),
    S.RETRY: Row({**_CALL_STAFF, E.NEXT: S.SIGN}),
    S.REFERRED: Row({**_CALL_STAFF, E.NEXT: S.SIGN}),
    S.HELD: Row({**_CALL_STAFF, E.RELEASED: visit.carry_on}),
    S.RESULT: Row(
        {E.TYPED: S.ASK_ID}, timeout=_RESULT_TIMEOUT, prepares_signer=True, needs_store=False
    ),
    S.REFUSED: Row({}),
    # An enrolment that waits for staff
    S.ENROL_REQUEST: Row(_CALL_STAFF),
    S.ENROL_FAILED: Row(_CALL_STAFF),
    # Staff signing in, which a customer may watch
    S.ASK_OPERATOR: Row({**_BACK_TO_CUSTOMER, E.NEXT: staff.note_operator, E.OK: S.ASK_PIN}),
    S.ASK_PIN: Row(
        {E.NEXT: staff.sign_in, E.AGAIN: S.ASK_PIN, E.OK: S.TURN_SCREEN, E.CANCEL: S.ASK_OPERATOR}
    ),
    S.NO_OPERATORS: Row(_BACK_TO_CUSTOMER),
}

# The customer has the screen, but the enrolment is recorded under the operator's name.
_SUPERVISED: dict[S, Row] = {
    S.CONSENT: Row(
        {**_ENROLMENT_NEEDS_STAFF, E.NEXT: enrol.agree, E.AGAIN: S.SAMPLE}, decisive=True
    ),
    S.SAMPLE: Row(
        {
            **_ENROLMENT_NEEDS_STAFF,
            E.NEXT: enrol.add_sample,
            E.AGAIN: S.SAMPLE,
            E.CLEAR: S.SAMPLE,
            E.MIXED: S.START_AGAIN,
            E.WEAK: S.OFFER_FULLER,
            E.CANCEL: enrol.give_up,
            E.PAD_LOST: S.SAMPLE_NO_PAD,
        },
        takes_ink=True,
    ),
    S.SAMPLE_NO_PAD: Row({E.PAD_FOUND: S.SAMPLE}),
    S.START_AGAIN: Row({E.NEXT: S.SAMPLE, E.CANCEL: enrol.give_up}),
    S.OFFER_FULLER: Row(
        {
            **_ENROLMENT_NEEDS_STAFF,
            E.NEXT: enrol.start_fuller,
            E.SKIP: enrol.go_on,
            E.AGAIN: S.SAMPLE,
            E.CANCEL: enrol.give_up,
        },
        decisive=True,
    ),
}

_ANYWHERE_IN_CHECK: Steps = {
    E.PAD_LOST: S.NO_PAD,
    E.TYPED: S.ASK_ID,
    E.NEEDS_CORNER: S.PAD_CORNERS,
    E.NEEDS_LINE: S.PAD_LINE,
    E.NEEDS_PIN: S.PAD_OPERATOR,
    E.NO_OPERATORS: S.NO_OPERATORS,
    E.PAD_CHECKED: S.PAD_CHECKED,
}
# Anyone can begin the check, so it gives way to a request at once.
_CHECK_TIMEOUT = Timeout(queued_s=0)
# A tap for more time would be taken for a corner.
_MEASURING_TIMEOUT = Timeout(idle_s=30, queued_s=0, countdown_s=0)

# Anyone may be looking. Staff who came from their menu stay signed in, to keep the result.
_PAD_CHECK: dict[S, Row] = {
    state: replace(row, steps=_ANYWHERE_IN_CHECK | row.steps)
    for state, row in {
        S.PAD_CORNERS: Row({}, _MEASURING_TIMEOUT),
        S.PAD_LINE: Row({E.OK: S.PAD_NIB}, _MEASURING_TIMEOUT, takes_ink=True),
        S.PAD_NIB: Row({E.CHOOSE: pad.answer, E.OK: S.PAD_FINDINGS}, _CHECK_TIMEOUT),
        S.PAD_FINDINGS: Row(
            {E.NEXT: pad.keep, E.CLEAR: pad.start_again}, _CHECK_TIMEOUT, decisive=True
        ),
        # These wait for a pause in typing, or the rest of a PIN would show as a customer's id.
        S.PAD_OPERATOR: Row({E.NEXT: staff.note_operator, E.OK: S.PAD_PIN}),
        S.PAD_PIN: Row({E.NEXT: pad.keep_with_pin, E.AGAIN: S.PAD_PIN, E.CANCEL: S.PAD_OPERATOR}),
        S.PAD_CHECKED: Row({}, Timeout(RESULT_S, queued_s=0, countdown_s=0)),
    }.items()
}

# Names, scores and stored signatures appear only here.
_STAFF_ONLY: dict[S, Row] = {
    S.TURN_SCREEN: Row({**_BACK_TO_CUSTOMER, **_ATTEND}),
    S.STAFF_REFUSED: Row({**_ATTEND, E.CANCEL: staff.attend}),
    S.MENU: Row(
        {
            E.VISIT: S.ASK_ID,
            E.ENROL: S.ENROL_ID,
            E.FIND: S.FIND,
            E.DECIDE: S.REFERS,
            E.CHECK_PAD: S.PAD_CORNERS,
        }
    ),
    # A supervisor, for one act of a teller's
    S.NEEDS_SUPERVISOR: Row({**_ATTEND, E.NEXT: S.ASK_SUPERVISOR, E.CANCEL: staff.attend}),
    S.ASK_SUPERVISOR: Row(
        {
            E.NEXT: supervisor.note_supervisor,
            E.OK: S.ASK_SUPERVISOR_PIN,
            E.CANCEL: S.NEEDS_SUPERVISOR,
        }
    ),
    S.ASK_SUPERVISOR_PIN: Row(
        {E.NEXT: supervisor.supervise, E.AGAIN: S.ASK_SUPERVISOR_PIN, E.CANCEL: S.ASK_SUPERVISOR}
    ),
    # Deciding a visit
    S.REFERS: Row({**_BACK_TO_MENU, E.CHOOSE: staff.choose_refer, E.OK: S.REVIEW}),
    S.REVIEW: Row({**_DECIDE, E.SWITCH: S.ANALYSIS}, decisive=True),
    S.ANALYSIS: Row({**_DECIDE, E.SWITCH: S.REVIEW}, decisive=True),
    S.CONFIRM_SUSPENDED: Row({E.APPROVE: S.ASK_PROOF, E.CANCEL: S.REVIEW}, decisive=True),
    S.ASK_PROOF: Row(
        {
            E.CHOOSE: staff.approve_as_chosen,
            E.SKIP: S.OTHER_PROOF,
            E.LEARN: staff.choose_to_learn,
            E.LEARN_REJECTED: S.CONFIRM_LEARN,
            E.DO_NOT_LEARN: staff.choose_not_to_learn,
            E.OK: S.ASK_PROOF,
            E.CANCEL: S.REVIEW,
        },
        decisive=True,
    ),
    S.ASK_PROOF_TO_ENROL: Row(
        {E.CHOOSE: enrol.approve_and_begin, E.CANCEL: S.REVIEW}, decisive=True
    ),
    S.CONFIRM_LEARN: Row(
        {E.LEARN: staff.choose_to_learn, E.OK: S.ASK_PROOF, E.CANCEL: S.ASK_PROOF}, decisive=True
    ),
    S.OTHER_PROOF: Row(
        {E.NEXT: staff.approve_as_typed, E.AGAIN: S.OTHER_PROOF, E.CANCEL: S.ASK_PROOF}
    ),
    # Looking after a signer
    S.FIND: Row({**_BACK_TO_MENU, E.NEXT: staff.find, E.REFUSED: S.FIND, E.OK: S.SIGNER}),
    S.SIGNER: Row(
        {
            **_BACK_TO_MENU,
            E.UNLOCK: staff.unlock,
            E.SUSPEND: staff.suspend,
            E.RESUME: staff.resume,
            E.ERASE: S.CONFIRM_ERASE,
        },
        decisive=True,
    ),
    S.CONFIRM_ERASE: Row({E.ERASE: staff.erase, E.CANCEL: S.SIGNER}, decisive=True),
    S.ERASED: Row(_BACK_TO_MENU),
    # Starting an enrolment
    S.ENROL_ID: Row(
        {
            E.NEXT: enrol.note_id,
            E.OK: S.ENROL_NAME,
            E.TAKEN: S.ENROL_EXISTS,
            E.NEEDS_CONSENT: S.HAND_OVER,
        }
    ),
    S.ENROL_NAME: Row({E.NEXT: enrol.note_name}),
    S.ENROL_EXISTS: Row(
        {E.REPLACE: enrol.replace_signatures, E.ADD: S.ENROL_LABEL},
        decisive=True,
    ),
    S.ENROL_LABEL: Row(
        {
            E.NEXT: enrol.add_signature,
            E.AGAIN: S.ENROL_LABEL,
            E.CANCEL: S.ENROL_EXISTS,
        }
    ),
    S.HAND_OVER: Row({E.NEXT: S.CONSENT}),
}


def _for_staff(row: Row) -> Row:
    timeout = replace(row.timeout, queued_s=QUEUED_STAFF_S)
    return replace(row, steps=_ANYWHERE_FOR_STAFF | row.steps, timeout=timeout)


TABLE = (
    _CUSTOMER
    | _SUPERVISED
    | _PAD_CHECK
    | {state: _for_staff(row) for state, row in _STAFF_ONLY.items()}
)
PAD_CHECK = frozenset(_PAD_CHECK)
SUPERVISED = frozenset(_SUPERVISED) | PAD_CHECK
STAFF_ONLY = frozenset(_STAFF_ONLY)
# The screens that follow the customer's preferences, and on which they can change them.
HAS_OPTIONS = (
    frozenset(TABLE)
    - STAFF_ONLY
    - PAD_CHECK
    - {S.STARTING, S.ASK_OPERATOR, S.ASK_PIN, S.NO_OPERATORS}
)


def step_for(state: S, event: E) -> S | Job | None:
    return TABLE[state].steps.get(event) or ANYWHERE.get(event)
