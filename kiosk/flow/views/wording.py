"""The words that the screens use for the service's outcomes, reasons and errors."""

import math
import re
import unicodedata
from datetime import datetime

from drivers.pen import Cause
from kiosk.capture.capture import DataLostError, OutsideAreaError, UnsureAreaError
from kiosk.errors import KioskError
from kiosk.flow.view import Icon, NoticeBody, Tone
from kiosk.locale import signs
from kiosk.locale.phrases import Words, _, written_amount
from kiosk.service import errors
from kiosk.service.visits.visit import Outcome, Visit
from kiosk.service.withdrawals import NOT_BESIDE_BACKUP, NOT_SENT_TO_FLEET
from models.ink.ink import Flaw, UnusableInkError

# What fits above the paper on the smallest screen, in Latin letters.
_SHORT_TEXT, _SHORT_NAME, _SHORT_AMOUNT = 56, 40, 18
_CAPITAL_EXTRA = 0.4
# A w or a Chinese letter, the widest of Tamil or Burmese, and cuneiform, which lies past U+FFFF.
_WIDE_BREADTH, _OTHER_BREADTH, _ANCIENT_BREADTH = 2, 3, 7
# Latin to Bengali, Thai and Lao, Vietnamese letters, punctuation and currency signs.
_NARROW_SCRIPTS = re.compile("[\x00-\u09ff\u0e00-\u0eff\u1e00-\u20cf]")

UNKNOWN_ID = _("That ID is not known here.")
MIXED = _("The signatures seem to be by different people.")
NO_FONT = _("This terminal has no font for the text. Please ask a member of staff.")
NO_PAGE = _("A page of the document cannot be shown. Please ask a member of staff.")
NEEDS_SUPERVISOR = _("A supervisor is needed")
CONSENT = _(
    "I agree that my signature, with the speed and pressure of my pen, is stored and used to "
    "check that it is me who signs. This is biometric data.\n\n"
    "I can ask staff at any time for a copy of it, or to erase it. If I do not agree, I can "
    "prove who I am in another way."
)
ASK_STAFF = _("Please ask a member of staff.")
_NOT_APPROVED = _("Nothing was approved.")

# A reject says the same whatever its reason, so that a forger learns nothing from it.
OUTCOMES = {
    Outcome.ACCEPT: NoticeBody(Icon.TICK, Tone.GOOD, _("Signature accepted"), _("Thank you.")),
    Outcome.REJECT: NoticeBody(Icon.CROSS, Tone.BAD, _("Signature not accepted"), ASK_STAFF),
    Outcome.CAPTURED: NoticeBody(
        Icon.SAVED, Tone.BRAND, _("Signature saved"), _("It was recorded, but not checked.")
    ),
    Outcome.ENROLLED: NoticeBody(
        Icon.TICK, Tone.GOOD, _("You are enrolled"), _("Next time, give your ID and sign once.")
    ),
    Outcome.STAFF_APPROVED: NoticeBody(
        Icon.VOUCHED, Tone.GOOD, _("Approved by staff"), _("Thank you.")
    ),
    Outcome.DECLINED: NoticeBody(Icon.STOP, Tone.PLAIN, _("Cancelled"), _NOT_APPROVED),
    Outcome.CANCELLED: NoticeBody(Icon.STOP, Tone.PLAIN, _("Cancelled"), _NOT_APPROVED),
    Outcome.EXPIRED: NoticeBody(Icon.CLOCK, Tone.PLAIN, _("Time ran out"), _NOT_APPROVED),
    Outcome.LOCKED: NoticeBody(Icon.LOCK, Tone.CAUTION, _("Too many tries"), ASK_STAFF),
    Outcome.SUSPENDED: NoticeBody(Icon.STOP, Tone.CAUTION, _("This ID cannot be used"), ASK_STAFF),
    Outcome.UNKNOWN_SIGNER: NoticeBody(Icon.QUESTION, Tone.CAUTION, _("ID not known"), ASK_STAFF),
    Outcome.ENROLMENT_FAILED: NoticeBody(
        Icon.PERSON,
        Tone.CAUTION,
        _("Not enrolled"),
        _("Staff can help you with other proof of identity."),
    ),
    Outcome.FAILED: NoticeBody(Icon.WARNING, Tone.CAUTION, _("Something went wrong"), ASK_STAFF),
}

APPROVED_UNENROLLED = NoticeBody(
    Icon.PERSON,
    Tone.CAUTION,
    _("Not enrolled"),
    _("Staff have checked who you are, but no signature was saved."),
)

# For someone who cannot sign, and so gave no signature that could fail.
UNSIGNED_REJECT = NoticeBody(Icon.PERSON, Tone.CAUTION, _NOT_APPROVED, ASK_STAFF)

# For one person of several, while the others still have their turns to come.
PART_DONE = NoticeBody(
    Icon.PEN,
    Tone.BRAND,
    _("Your part is done"),
    _("It is not finished yet. Please hand over to the next signer."),
)
OTHERS_GO_ON = _("The others may still sign. Please hand over to the next signer.")

WITHDRAWAL_WARNINGS = {
    NOT_BESIDE_BACKUP: _("A restore would undo a change. Connect the backup disk."),
    NOT_SENT_TO_FLEET: _("The other terminals have not been told of a change yet."),
}

_FLAWS = {
    Flaw.BLANK: _("Nothing was written. Please sign again."),
    Flaw.TOO_SMALL: _("That was too small. Please sign at your usual size."),
    Flaw.TOO_SHORT: _("That was too short. Please sign in full."),
    Flaw.TOO_LARGE: _("That was too long. Please write only your signature."),
}
_LOST = _("The pad missed part of that. Please sign again.")
_OUTSIDE = _("The pen went outside the known area. Please ask staff.")
_UNSURE = _("Please sign higher up, or ask staff to check the pad.")

_PAD_REMEDIES = {
    Cause.NO_PERMISSION: _("This terminal may not open it. Staff: run “sigkiosk pad list”."),
    Cause.BUSY: _("Another program is using it."),
    Cause.CLAIMED: _("Another program is using it."),
    Cause.NO_ANSWER: _("It does not answer. Please check its power and its cable."),
    Cause.NOISE: _("It sends only noise. Staff: check its cable and its kind."),
    Cause.WRONG_KIND: _("It is not the kind of pad that the settings name."),
}

# An error has the words of its nearest class here. A customer may read them, so they name nobody.
LEGAL_HOLD = _("A legal hold keeps their records from being erased.")

_REFUSALS: dict[type, Words] = {
    errors.BadValueError: _("That cannot be used. Please check it."),
    errors.SignerExistsError: _("That ID or label has just been enrolled elsewhere."),
    errors.SignerChangedError: _("That ID now belongs to someone else."),
    errors.StandingChangedError: _("Their record has changed. Please find them again."),
    errors.UnknownSignerError: UNKNOWN_ID,
    errors.SuspendedError: _("That ID is enrolled at two terminals. The owner must choose one."),
    errors.UnknownVisitError: _("That visit has been erased."),
    errors.VisitStateError: _("The visit has changed meanwhile. Please look again."),
    errors.WrongPinError: _("That member of staff can no longer sign in."),
    errors.NotAllowedError: _("An auditor can sign in only on the staff page."),
    errors.NotSupervisorError: _("That is not a supervisor."),
    errors.ReasonTooShortError: _("Please give a real reason, in a few words."),
    errors.LegalHoldError: LEGAL_HOLD,
    KioskError: ASK_STAFF,
}


def why_refused(error: KioskError) -> Words:
    return next(_REFUSALS[kind] for kind in type(error).__mro__ if kind in _REFUSALS)


def why_unusable(error: UnusableInkError) -> Words:
    if isinstance(error, OutsideAreaError):
        return _OUTSIDE
    if isinstance(error, UnsureAreaError):
        return _UNSURE
    return _LOST if isinstance(error, DataLostError) else _FLAWS.get(error.flaw, _LOST)


def why_no_pad(cause: Cause) -> tuple[Words, Words]:
    """A title, and what to do."""
    if remedy := _PAD_REMEDIES.get(cause):
        return _("The pad cannot be used"), remedy
    return _("The pad is not connected"), _("Please plug it in, or ask a member of staff.")


def why_not_signed_in(error: KioskError) -> Words:
    if isinstance(error, errors.WrongPinError):
        return _("The name or the PIN is wrong.")
    return why_no_pin(error.wait_s) if isinstance(error, errors.LockedError) else why_refused(error)


def why_no_pin(wait_s: int | None) -> Words:
    if wait_s is None:
        return _("Too many wrong PINs. The owner must reset it.")
    return _("Too many wrong PINs. Wait {minutes} min.", minutes=minutes(wait_s))


def minutes(seconds: int) -> int:
    return math.ceil(seconds / 60)


def day(utc: str) -> str:
    """The date where the terminal stands, in the one order that no country misreads."""
    return datetime.fromisoformat(utc).astimezone().date().isoformat()


def amount(visit: Visit, language: str) -> str:
    """The amount and currency as the screen writes them, which the receipt also holds."""
    return written_amount(visit.request.amount, visit.request.currency, language)


def call_to_sign(visit: Visit) -> Words:
    """Says whose turn it is. It is empty unless a till or staff named the signer."""
    if not (name := visit.name_to_show):
        return ""
    if visit.turn and visit.turn.of > 1:
        number, count = visit.turn.number, visit.turn.of
        return _("{name}, please sign, {number} of {count}", name=name, number=number, count=count)
    return _("{name}, please sign", name=name)


def on_behalf(visit: Visit) -> Words:
    if not (visit.turn and visit.turn.on_behalf_of):
        return ""
    return _("On behalf of {name}", name=visit.turn.on_behalf_of_name or visit.turn.on_behalf_of)


def is_long(visit: Visit) -> bool:
    """Whether the request might be cut on the signing screen, and so needs a screen of its own."""
    text = visit.request.text
    return (
        len(text) > _SHORT_TEXT  # Each view asks, so a long text is not measured.
        or len(text.splitlines()) > 1
        or _breadth(text) > _SHORT_TEXT
        or is_long_name(visit.request.merchant)
        or _breadth(amount(visit, "en")) > _SHORT_AMOUNT
    )


def is_long_name(merchant: str) -> bool:
    return _breadth(merchant) > _SHORT_NAME


def _breadth(text: str) -> float:
    """About how many small Latin letters would be as wide, if no font had its signs."""
    named = "".join(signs.name_of(one) or one for one in unicodedata.normalize("NFC", text))
    return sum(_letter_breadth(one) + _CAPITAL_EXTRA * one.isupper() for one in named)


def _letter_breadth(letter: str) -> int:
    """A script that is not known to be narrow counts as wide, which costs only one more screen."""
    if letter > "\uffff":
        return _ANCIENT_BREADTH
    if letter in "mwMW@%" or unicodedata.east_asian_width(letter) in ("W", "F"):
        return _WIDE_BREADTH
    return 1 if _NARROW_SCRIPTS.match(letter) else _OTHER_BREADTH
