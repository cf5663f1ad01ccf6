"""Every transition of the kiosk.

An event leads to a state, or to a job. A job runs on the worker while the screen stays as it
is and takes no input; the event that it finds is looked up in the same row.
"""

from kiosk.flow.jobs import enrol_jobs as enrol
from kiosk.flow.jobs import staff_jobs as staff
from kiosk.flow.jobs import visit_jobs as visit
from kiosk.flow.jobs.job import Job
from kiosk.flow.states import STAFF_ONLY
from kiosk.flow.states import FlowEvent as E
from kiosk.flow.states import State as S  # noqa: N817

Row = dict[E, S | Job]

# These apply in every state whose own row does not say otherwise.
ANYWHERE: Row = {
    E.CANCEL: S.IDLE,
    E.TIMED_OUT: S.IDLE,
    E.FAILED: S.FAILSAFE,
    # Where a visit stands, as a job or a till has left it.
    E.NO_VISIT: S.IDLE,
    E.LONG_REQUEST: S.READ_REQUEST,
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
}
# Staff stay signed in through a refusal.
_ANYWHERE_FOR_STAFF: Row = {**ANYWHERE, E.REFUSED: S.STAFF_REFUSED}

_CALL_STAFF: Row = {E.STAFF: staff.call_staff, E.OK: S.ASK_OPERATOR, E.NO_OPERATORS: S.NO_OPERATORS}
_BACK_TO_CUSTOMER: Row = {E.CANCEL: visit.carry_on}
_BACK_TO_MENU: Row = {E.CANCEL: staff.open_menu, E.NO_VISIT: S.MENU}
# The samples are kept while staff put it right.
_ENROLMENT_NEEDS_STAFF: Row = {E.REFUSED: S.ENROL_REQUEST, E.SIGNED_OUT: S.ENROL_REQUEST}
_ATTEND: Row = {
    E.NEXT: staff.attend,
    E.OK: S.REVIEW,
    E.NO_VISIT: S.MENU,
    E.ENROL_REQUEST: S.ENROL_ID,
}
_DECIDE: Row = {
    E.CANCEL: staff.decide_later,
    E.NO_VISIT: S.MENU,
    E.APPROVE: S.ASK_PROOF,
    E.APPROVE_SUSPENDED: S.CONFIRM_SUSPENDED,
    E.REFUSE: staff.refuse,
    E.UNLOCK: staff.unlock_to_sign,
}

TRANSITIONS: dict[S, Row] = {
    S.STARTING: {E.STARTED: visit.start, E.OK: S.IDLE},
    S.IDLE: {
        **_CALL_STAFF,
        **_ENROLMENT_NEEDS_STAFF,
        E.NEXT: S.ASK_ID,
        E.TYPED: S.ASK_ID,
        E.REQUESTED: visit.claim,
        E.INVITED: enrol.take_invitation,
        E.NEEDS_CONSENT: S.CONSENT,
        E.PAD_LOST: S.NO_PAD,
    },
    S.NO_PAD: {**_CALL_STAFF, E.PAD_FOUND: S.IDLE},
    S.FAILSAFE: {E.TIMED_OUT: visit.recover, E.CANCEL: visit.recover, E.OK: S.IDLE},
    # A customer's visit
    S.READ_REQUEST: {E.NEXT: visit.have_read},
    S.ASK_ID: {E.NEXT: visit.give_id, E.REFUSED: S.ASK_ID, E.SKIP: S.SIGN},
    S.SIGN: {E.NEXT: visit.submit, E.AGAIN: S.SIGN, E.CLEAR: S.SIGN, E.PAD_LOST: S.SIGN_NO_PAD},
    S.SIGN_NO_PAD: {E.PAD_FOUND: S.SIGN},
    S.RETRY: {**_CALL_STAFF, E.NEXT: S.SIGN},
    S.REFERRED: {**_CALL_STAFF, E.NEXT: S.SIGN},
    S.HELD: {**_CALL_STAFF, E.RELEASED: visit.carry_on},
    S.RESULT: {E.TYPED: S.ASK_ID},
    S.REFUSED: {},
    # A customer's part of an enrolment
    S.ENROL_REQUEST: _CALL_STAFF,
    S.CONSENT: {**_ENROLMENT_NEEDS_STAFF, E.NEXT: enrol.go_on, E.AGAIN: S.SAMPLE},
    S.SAMPLE: {
        **_ENROLMENT_NEEDS_STAFF,
        E.NEXT: enrol.add_sample,
        E.AGAIN: S.SAMPLE,
        E.CLEAR: S.SAMPLE,
        E.MIXED: S.START_AGAIN,
        E.CANCEL: enrol.give_up,
        E.PAD_LOST: S.SAMPLE_NO_PAD,
    },
    S.SAMPLE_NO_PAD: {E.PAD_FOUND: S.SAMPLE},
    S.START_AGAIN: {E.NEXT: S.SAMPLE, E.CANCEL: enrol.give_up},
    S.ENROL_FAILED: _CALL_STAFF,
    # Signing in
    S.ASK_OPERATOR: {**_BACK_TO_CUSTOMER, E.NEXT: staff.note_operator, E.OK: S.ASK_PIN},
    S.ASK_PIN: {
        E.NEXT: staff.sign_in,
        E.AGAIN: S.ASK_PIN,
        E.OK: S.TURN_SCREEN,
        E.CANCEL: S.ASK_OPERATOR,
    },
    S.NO_OPERATORS: _BACK_TO_CUSTOMER,
    # Staff only
    S.TURN_SCREEN: {**_BACK_TO_CUSTOMER, **_ATTEND},
    S.STAFF_REFUSED: {**_ATTEND, E.CANCEL: staff.attend},
    S.MENU: {E.VISIT: S.ASK_ID, E.ENROL: S.ENROL_ID, E.FIND: S.FIND, E.DECIDE: S.REFERS},
    S.REFERS: {**_BACK_TO_MENU, E.CHOOSE: staff.choose_refer, E.OK: S.REVIEW},
    S.REVIEW: {**_DECIDE, E.SWITCH: S.ANALYSIS},
    S.ANALYSIS: {**_DECIDE, E.SWITCH: S.REVIEW},
    S.CONFIRM_SUSPENDED: {E.APPROVE: S.ASK_PROOF, E.CANCEL: S.REVIEW},
    S.ASK_PROOF: {E.CHOOSE: staff.approve_as_chosen, E.SKIP: S.OTHER_PROOF, E.CANCEL: S.REVIEW},
    S.OTHER_PROOF: {E.NEXT: staff.approve_as_typed, E.CANCEL: S.ASK_PROOF},
    S.FIND: {**_BACK_TO_MENU, E.NEXT: staff.find, E.REFUSED: S.FIND, E.OK: S.SIGNER},
    S.SIGNER: {
        **_BACK_TO_MENU,
        E.UNLOCK: staff.unlock,
        E.SUSPEND: staff.suspend,
        E.RESUME: staff.resume,
        E.OK: S.SIGNER,
        E.ERASE: S.CONFIRM_ERASE,
    },
    S.CONFIRM_ERASE: {E.ERASE: staff.erase, E.OK: S.ERASED, E.CANCEL: S.SIGNER},
    S.ERASED: _BACK_TO_MENU,
    S.ENROL_ID: {E.NEXT: enrol.note_id, E.OK: S.ENROL_NAME, E.TAKEN: S.ENROL_EXISTS},
    S.ENROL_NAME: {E.NEXT: enrol.note_name, E.OK: S.HAND_OVER},
    S.ENROL_EXISTS: {E.REPLACE: enrol.replace_signatures, E.OK: S.HAND_OVER, E.ADD: S.ENROL_LABEL},
    S.ENROL_LABEL: {
        E.NEXT: enrol.add_signature,
        E.AGAIN: S.ENROL_LABEL,
        E.OK: S.HAND_OVER,
        E.CANCEL: S.ENROL_EXISTS,
    },
    S.HAND_OVER: {E.NEXT: S.CONSENT},
}


def step_for(state: S, event: E) -> S | Job | None:
    otherwise = _ANYWHERE_FOR_STAFF if state in STAFF_ONLY else ANYWHERE
    return TRANSITIONS[state].get(event) or otherwise.get(event)
