"""The states and events of the state machine. `transitions.py` explains how they fit."""

from dataclasses import dataclass
from enum import Enum, auto


class State(Enum):
    """One screen of the kiosk. The order means nothing."""

    STARTING = auto()
    IDLE = auto()
    NO_PAD = auto()
    FAILSAFE = auto()
    # A customer's visit
    WHOSE_TURN = auto()
    READ_REQUEST = auto()
    READ_DOCUMENT = auto()
    ASK_ID = auto()
    SIGN = auto()
    SIGN_NO_PAD = auto()
    RETRY = auto()
    REFERRED = auto()
    HELD = auto()
    RESULT = auto()
    REFUSED = auto()
    # A customer's part of an enrolment
    ENROL_REQUEST = auto()
    CONSENT = auto()
    SAMPLE = auto()
    SAMPLE_NO_PAD = auto()
    START_AGAIN = auto()
    OFFER_FULLER = auto()
    ENROL_FAILED = auto()
    # Signing in
    ASK_OPERATOR = auto()
    ASK_PIN = auto()
    NO_OPERATORS = auto()
    # Staff only
    TURN_SCREEN = auto()
    MENU = auto()
    REFERS = auto()
    REVIEW = auto()
    ANALYSIS = auto()
    CONFIRM_SUSPENDED = auto()
    ASK_PROOF = auto()
    ASK_PROOF_TO_ENROL = auto()
    CONFIRM_LEARN = auto()
    OTHER_PROOF = auto()
    FIND = auto()
    SIGNER = auto()
    CONFIRM_ERASE = auto()
    ERASED = auto()
    ENROL_ID = auto()
    ENROL_NAME = auto()
    ENROL_EXISTS = auto()
    ENROL_LABEL = auto()
    HAND_OVER = auto()
    STAFF_REFUSED = auto()
    NEEDS_SUPERVISOR = auto()
    ASK_SUPERVISOR = auto()
    ASK_SUPERVISOR_PIN = auto()


class FlowEvent(Enum):
    """What can move the kiosk from one screen to the next."""

    # What people do
    TYPED = auto()
    RUBBED_OUT = auto()
    NEXT = auto()
    CANCEL = auto()
    CLEAR = auto()
    SKIP = auto()
    READ_AGAIN = auto()
    MOVE = auto()
    OPTIONS = auto()
    PREFER = auto()
    STAFF = auto()
    SWITCH = auto()
    CHOOSE = auto()
    APPROVE = auto()
    APPROVE_SUSPENDED = auto()
    LEARN = auto()
    LEARN_REJECTED = auto()
    DO_NOT_LEARN = auto()
    REFUSE = auto()
    VISIT = auto()
    ENROL = auto()
    FIND = auto()
    DECIDE = auto()
    UNLOCK = auto()
    SUSPEND = auto()
    RESUME = auto()
    ERASE = auto()
    REPLACE = auto()
    ADD = auto()
    # What happens by itself
    STARTED = auto()
    TIMED_OUT = auto()
    PAD_LOST = auto()
    PAD_FOUND = auto()
    REQUESTED = auto()
    RELEASED = auto()
    PAGE_FAILED = auto()
    FAILED = auto()
    # What a job finds
    OK = auto()
    AGAIN = auto()
    NO_VISIT = auto()
    NO_OPERATORS = auto()
    TAKEN = auto()
    MIXED = auto()
    WEAK = auto()
    GAVE_UP = auto()
    NEW_TURN = auto()
    LONG_REQUEST = auto()
    DOCUMENT = auto()
    ENROL_REQUEST = auto()
    INVITED = auto()
    NEEDS_CONSENT = auto()
    NEEDS_ID = auto()
    NEEDS_INK = auto()
    MISMATCH = auto()
    REFERRED = auto()
    HELD = auto()
    ENDED = auto()
    REFUSED = auto()
    SIGNED_OUT = auto()
    CANNOT_SHOW = auto()
    NEEDS_SUPERVISOR = auto()
    SIGNER_CHANGED = auto()
    ERASED = auto()
    ENROLMENT_BEGUN = auto()


@dataclass(frozen=True)
class Press:
    """A button or key that a person pressed. `value` is what was typed or chosen."""

    event: FlowEvent
    value: str = ""
