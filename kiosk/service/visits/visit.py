"""The record of a visit, and of the request that began it. `lifecycle` says how it changes."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

import msgspec
from msgspec.structs import replace

from kiosk.locale.phrases import Language
from kiosk.pdf.pages import AskedPlace, Place
from kiosk.service import text
from kiosk.service.access.roles import SupervisorCause
from kiosk.service.errors import BadValueError
from kiosk.service.lockout import Lockout
from kiosk.service.signers.cautions import Caution
from kiosk.service.signers.enrolment_request import Invitation
from kiosk.service.signers.signer import Signer
from kiosk.settings import TRIES
from kiosk.store.clock import Moment
from kiosk.store.log.entry import sha256_hex
from kiosk.store.log.facts import LoggedRequest
from models.verification.decision import Decision, Preset, Reason, Verdict

USUAL_EXPIRY_S = 300
MAX_EXPIRY_S = 86_400


class VisitKind(StrEnum):
    """What is done with the ink: compared with references, only kept, or made references."""

    VERIFY = "verify"
    CAPTURE = "capture"
    ENROL = "enrol"


class Source(StrEnum):
    """Where a request's ink comes from. Only the pad's needs the screen."""

    PAD = "pad"
    FILE = "file"  # named on the command line
    REMOTE = "remote"  # sent by another program


class Status(StrEnum):
    """How far a visit has come, as the API and the commands print it."""

    WAITING = "waiting"  # for the screen, or for its turn in a group
    ACTIVE = "active"  # begun and unfinished, on the screen or elsewhere
    REFERRED = "referred"  # waits for staff, through timeouts and restarts
    FINISHED = "finished"


class Listing(StrEnum):
    """The list in the store's index that a visit is in: its status, told apart by what it needs."""

    QUEUED = "waiting"
    ON_SCREEN = "active"
    OFF_SCREEN = "off-screen"  # active, with ink from elsewhere or as a whole group
    BEFORE_TURN = "before-turn"
    REFERRED = "referred"
    FINISHED = "finished"


class Outcome(StrEnum):
    """How a visit ended."""

    ACCEPT = "accept"
    REJECT = "reject"
    CAPTURED = "captured"
    ENROLLED = "enrolled"
    STAFF_APPROVED = "staff-approved"
    DECLINED = "declined"  # by the customer
    CANCELLED = "cancelled"  # by the till or staff
    EXPIRED = "expired"
    LOCKED = "locked"
    SUSPENDED = "suspended"
    UNKNOWN_SIGNER = "unknown-signer"
    ENROLMENT_FAILED = "enrolment-failed"
    FAILED = "failed"  # the terminal could not go on


SUCCESSES = frozenset({Outcome.ACCEPT, Outcome.CAPTURED, Outcome.ENROLLED, Outcome.STAFF_APPROVED})


class NotLearned(StrEnum):
    """Why a signature that staff approve does not become a reference."""

    NO_SIGNATURE = "no-signature"
    SUSPENDED = "suspended"
    REPLAY = "replay"
    REJECTED = "rejected"
    SIGNATURE_GONE = "signature-gone"
    ONE_A_DAY = "one-a-day"

    @property
    def explanation(self) -> str:
        return {
            NotLearned.NO_SIGNATURE: "no signature was judged",
            NotLearned.SUSPENDED: "the signer is suspended",
            NotLearned.REPLAY: "it is a copy of an earlier signature",
            NotLearned.REJECTED: "it is too unlike those on file, and was rejected",
            NotLearned.SIGNATURE_GONE: "the signature that it was compared with is out of use",
            NotLearned.ONE_A_DAY: "one was already learned within the last day",
        }[self]


class Request(msgspec.Struct, frozen=True):
    """What a till, staff or a command asks someone to sign.

    `till` names who asks: each till has its own references and idempotency keys.
    With `allow_capture`, someone who is not enrolled may sign. With `unattended`, nothing waits
    for staff, so a refer counts as a reject. `operator` names the staff who asked, if any did.
    `preset`, `tries` and `confirm` ask for a stricter check than the terminal's: see `checks`.
    `name` is that of the person to enrol.
    `source` is None only before it is checked, and in some visits that 0.1.0 stored.
    """

    kind: VisitKind = VisitKind.VERIFY
    signer: str | None = None
    merchant: str = ""
    amount: str = ""
    currency: str = ""
    text: str = ""
    document_sha256: str | None = None
    till: str = ""
    reference: str | None = None
    idempotency_key: str | None = None
    allow_capture: bool = False
    unattended: bool = False
    expires_in_s: int = USUAL_EXPIRY_S
    operator: str | None = None
    source: Source | None = None
    preset: Preset | None = None
    tries: int | None = None
    confirm: bool = False
    # How the screen begins. The customer can change each.
    language: Language | None = None
    large_text: bool = False
    high_contrast: bool = False
    more_time: bool = False
    name: str = ""

    def as_logged(self) -> LoggedRequest:
        """The request in the permanent form that a visit's last event holds."""
        return LoggedRequest(
            kind=self.kind,
            signer=self.signer,
            merchant=self.merchant,
            amount=self.amount,
            currency=self.currency,
            text=self.text,
            document_sha256=self.document_sha256,
            till=self.till,
            reference=self.reference,
            idempotency_key=self.idempotency_key,
            allow_capture=self.allow_capture,
            unattended=self.unattended,
            expires_in_s=self.expires_in_s,
            operator=self.operator,
            source=self.source,
        )

    def checked(self, usual_source: Source = Source.PAD) -> "Request":
        """The request in the form that is stored. Raises for one that breaks a limit.

        Not done on construction, so that tighter limits never make an old visit unreadable.
        """
        if self.document_sha256 is not None and not re.fullmatch(text.SHA256, self.document_sha256):
            raise BadValueError("the document's SHA-256 must be 64 hex digits")
        if not 1 <= self.expires_in_s <= MAX_EXPIRY_S:
            raise BadValueError(f"a request must expire within 1 to {MAX_EXPIRY_S:,} s")
        if self.tries is not None and not 1 <= self.tries <= TRIES:
            raise BadValueError(f"a request may allow from 1 to {TRIES} tries")
        if self.name and (self.kind != VisitKind.ENROL or self.signer is None):
            raise BadValueError("name: only an enrolment that gives `signer` can take one")
        if self.kind == VisitKind.ENROL:
            # The receipt would bind what the customer never saw.
            names = ("amount", "text", "document_sha256", "preset", "tries", "confirm")
            given = [name for name in names if getattr(self, name)]
            faults = [f"{name}: an enrolment signs for nothing, so leave it out" for name in given]
            if faults:
                raise BadValueError("; ".join(faults))
        return replace(
            self,
            kind=VisitKind(self.kind),
            preset=Preset(self.preset) if self.preset else None,
            source=Source(self.source or usual_source),
            signer=_optional("signer's id", self.signer),
            name=text.line("name", self.name),
            merchant=text.legible("merchant", text.line("merchant", self.merchant)),
            amount=text.amount(self.amount),
            currency=text.currency(self.currency),
            text=text.legible("text", text.paragraphs("text", self.text)),
            document_sha256=self.document_sha256 and self.document_sha256.lower(),
            till=text.line("till's name", self.till),
            reference=_optional("reference", self.reference),
            idempotency_key=_optional("idempotency key", self.idempotency_key),
        )


def _optional(what: str, value: str | None) -> str | None:
    return None if value is None else text.identifier(what, value)


@dataclass(frozen=True)
class Check:
    """How strictly a visit is checked. With `confirm`, even a match waits for staff."""

    preset: Preset
    tries: int
    confirm: bool


class Try(msgspec.Struct, frozen=True):
    """One signature that was compared, and its verdict.

    `entry` holds its ink, and `references` the ink of the signature that fitted best.
    0.1.0 did not keep the thresholds.
    """

    entry: str
    verdict: Verdict
    score: float
    reason: Reason
    experts: Mapping[str, float]
    model: str
    preset: str
    signature: str
    references: tuple[str, ...]
    reject_below: float | None = None
    accept_from: float | None = None

    @property
    def decision(self) -> Decision:
        return Decision(self.verdict, self.score, self.reason, self.experts)


class Group(msgspec.Struct, frozen=True):
    """What makes a visit stand for several people's: their visits' ids, and how many must sign.

    It names nobody, so erasing one of them leaves it whole. Once it has ended well, `represented`
    has the subjects of the enrolled people for whom an attorney signed: it is their contract too.
    """

    visits: tuple[str, ...]
    need: int
    represented: tuple[str, ...] = ()


class Turn(msgspec.Struct, frozen=True):
    """One person's place in a group. `group` is the id of the whole; `number` counts from 1.

    `on_behalf_of_name` is for the screen. It is the id again if that person is not enrolled.
    """

    group: str
    number: int
    of: int
    on_behalf_of: str | None = None
    has_come: bool = False
    on_behalf_of_name: str = ""


class VisitDocument(msgspec.Struct, frozen=True):
    """The PDF that a visit is about, where its signer signs, and which pages they were shown.

    `asked` are the places as the till named them. A whole group has no places of its own.
    """

    id: str
    page_count: int
    seal_key_sha256: str
    asked: tuple[AskedPlace, ...] = ()
    places: tuple[Place, ...] = ()
    pages_shown: tuple[int, ...] = ()

    @property
    def is_read(self) -> bool:
        """Whether every page that would get the signer's ink has been on the screen."""
        return all(place.page in self.pages_shown for place in self.places)

    @property
    def shown_in_words(self) -> str:
        return text.pages_of(self.pages_shown, self.page_count)


class Visit(msgspec.Struct, frozen=True):
    """One request, up to three tries, and exactly one outcome with its receipt.

    `hold` is how the visit will end unless staff step in; `outcome` is how it did end.
    `contested` says that two people held the id, so that it is filed under neither.
    `subject` owns the key that it is stored under: the signer when `enrolled`, else itself.
    `wait_s` is the signer's wait when the visit last changed, and None if only staff can unlock.
    """

    id: str
    request: Request
    opened: Moment
    status: Status
    merchant: str
    subject: str = ""
    signer: str | None = None
    signer_name: str = ""
    enrolled: bool = False
    tries: tuple[Try, ...] = ()
    tries_left: int = TRIES
    wait_s: int | None = 0
    hold: Outcome | None = None
    outcome: Outcome | None = None
    ink_entry: str | None = None
    ink_sha256: str | None = None
    decided_by: str | None = None
    staff_reason: str | None = None
    follows: str | None = None
    invitation: Invitation | None = None
    finished: Moment | None = None
    receipt: str | None = None
    finish_entry: str | None = None
    despite_suspension: bool = False
    # Whether the screen showed the customer the request. None if it is from before that was kept.
    shown: bool | None = None
    learned: bool = False
    not_learned: NotLearned | None = None
    # Those of the signature that it enrolled.
    cautions: tuple[Caution, ...] = ()
    contested: bool = False
    # None for an enrolment, and for a visit from 0.1.0.
    check: Check | None = None
    # The amount as the screen last wrote it, with the separators of its language.
    amount_shown: str | None = None
    # Those of the screens that showed the request, the latest last.
    languages_shown: tuple[str, ...] = ()
    group: Group | None = None
    turn: Turn | None = None
    document: VisitDocument | None = None
    # Who gave their PIN beside `decided_by`, and the causes for which its approval took one.
    supervisor: str | None = None
    overrides: tuple[SupervisorCause, ...] = ()
    # The terminal at which it ended, if that is another of the fleet.
    elsewhere: str | None = None
    # Its signer is marked as unable to sign, so it takes no ink and is referred as it begins.
    cannot_sign: bool = False

    @property
    def name_to_show(self) -> str:
        """Whom the screen may call by name. Typing an id must not tell anyone whose it is."""
        is_named = self.request.signer is not None and bool(
            self.request.till or self.request.operator or self.turn
        )
        return (self.signer_name or self.signer or "") if is_named else ""

    @property
    def on_behalf_of(self) -> str | None:
        return self.turn.on_behalf_of if self.turn else None

    @property
    def whole_id(self) -> str:
        """The id of the visit that has the request's outcome: its group's, or its own."""
        return self.turn.group if self.turn else self.id

    @property
    def needs_screen(self) -> bool:
        return self.request.source in (Source.PAD, None) and not self.group

    @property
    def is_remote(self) -> bool:
        return self.request.source is Source.REMOTE

    def lockout_of(self, signer: Signer) -> Lockout:
        """The signer's failures that count against this visit."""
        return signer.lockout.for_pad if self.needs_screen else signer.lockout

    @property
    def listing(self) -> Listing:
        if self.status is Status.WAITING and self.turn and not self.turn.has_come:
            return Listing.BEFORE_TURN
        if self.status is Status.ACTIVE and not self.needs_screen:
            return Listing.OFF_SCREEN
        return Listing(self.status)

    @property
    def version(self) -> str:
        """A short name for all that a decision rests on. Staff send it back, as `seen`.

        It stays the same when the visit only reaches the screen, or its customer leaves a refer.
        """
        state = (self.id, self.signer, len(self.tries), self.hold, self.outcome)
        return sha256_hex(" ".join(map(str, state)).encode())[:8]

    @property
    def was_never_shown(self) -> bool:
        """Whether it asks a customer at the pad to agree to something that they have not seen."""
        is_enrolment = self.request.kind is VisitKind.ENROL
        return self.shown is False and self.needs_screen and not is_enrolment

    @property
    def is_approved_unenrolled(self) -> bool:
        """Whether staff finished an enrolment on other proof, with no signature put on file."""
        return self.request.kind is VisitKind.ENROL and self.outcome is Outcome.STAFF_APPROVED

    @property
    def has_signature(self) -> bool:
        """Whether it has ended with a signature that may be handed out. An enrolment's may not."""
        return bool(self.ink_entry) and self.outcome not in (None, Outcome.ENROLLED)

    @property
    def has_signed_document(self) -> bool:
        return bool(self.group and self.document) and self.outcome in SUCCESSES

    @property
    def needs_signer(self) -> bool:
        """Whether the customer has still to give an id. With `allow_capture` they need not."""
        is_unnamed = self.signer is None and not self.group
        return self.request.kind is VisitKind.VERIFY and is_unnamed and not self.outcome

    @property
    def is_capture(self) -> bool:
        """Whether a signature given now would only be kept, and not compared."""
        if self.request.kind is VisitKind.VERIFY:
            return self.request.allow_capture and not (self.enrolled or self.contested)
        return self.request.kind is VisitKind.CAPTURE

    @property
    def needs_confirming(self) -> bool:
        """Whether staff must approve it, however well the signature matches."""
        return self.check is not None and self.check.confirm

    @property
    def needs_staff(self) -> bool:
        return self.status is Status.REFERRED or (self.hold is not None and not self.outcome)

    @property
    def may_go_on_if_unlocked(self) -> bool:
        return self.hold is Outcome.LOCKED and self.tries_left > 0

    @property
    def deciding_try(self) -> Try | None:
        """The try that the outcome rests on: the one whose ink the receipt names."""
        return next((one for one in self.tries if one.entry == self.ink_entry), None)
