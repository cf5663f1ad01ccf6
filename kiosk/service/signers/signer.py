"""A signer as their events add up.

Ink stays in the log, and is named here by entry id.
"""

from enum import StrEnum

import msgspec
from msgspec.structs import replace

from kiosk.service import history
from kiosk.service.lockout import Lockout
from kiosk.store.clock import Moment, iso_utc
from kiosk.store.log.entry import Entry, sha256_hex
from kiosk.store.log.facts import (
    BiometricsWithdrawnFacts,
    EnrolledFacts,
    LearnedFacts,
    ReferenceRemovedFacts,
    RenamedFacts,
    SignatureRemovedFacts,
    StateFacts,
)
from kiosk.store.log.kinds import EventKind
from kiosk.store.tables.names import caseless, folded
from models.verification.references import after_learning


class EnrolMode(StrEnum):
    """Whether an enrolment makes a signer, replaces their signatures or adds one."""

    NEW = "new"
    REPLACE = "replace"
    ADD = "add"


class Signature(msgspec.Struct, frozen=True):
    """One way in which a signer signs. A temporary one lapses by the clock or by running time.

    `removed` are the learned references that staff took out.
    """

    label: str
    enrolment: str
    learned: tuple[str, ...] = ()
    until_utc_ms: int | None = None
    until_running_ms: int | None = None
    removed: tuple[str, ...] = ()

    def has_lapsed(self, now: Moment) -> bool:
        limits = ((self.until_utc_ms, now.utc_ms), (self.until_running_ms, now.running_ms))
        return any(until is not None and reached >= until for until, reached in limits)

    @property
    def until_utc(self) -> str | None:
        return None if self.until_utc_ms is None else iso_utc(self.until_utc_ms)

    @property
    def references(self) -> tuple[str, ...]:
        return (self.enrolment, *self.learned)

    def without(self, reference: str) -> "Signature":
        if reference not in self.learned:
            return self
        kept = tuple(one for one in self.learned if one != reference)
        return replace(self, learned=kept, removed=(*self.removed, reference))


class Signer(msgspec.Struct, frozen=True):
    """One enrolled person, as their events add up. `samples` are every enrolment's entries.

    `enrolments` is the latest, or several that terminals made without having heard of each other.
    `cannot_sign` are the entries that still mark them to go straight to staff.
    `withdrawn_utc` is when they withdrew their biometrics, unless they have enrolled since.
    """

    subject: str
    id: str = ""
    name: str = ""
    enrolled_utc: str = ""
    signatures: tuple[Signature, ...] = ()
    samples: tuple[str, ...] = ()
    lockout: Lockout = msgspec.field(default_factory=Lockout)
    suspensions: tuple[str, ...] = ()
    learned_at: Moment | None = None
    set_aside: bool = False
    enrolments: tuple[str, ...] = ()
    cannot_sign: tuple[str, ...] = ()
    withdrawn_utc: str | None = None

    @property
    def suspended(self) -> bool:
        return bool(self.suspensions)

    @property
    def marks(self) -> tuple[str, ...]:
        return (*self.lockout.failed, *self.suspensions, *self.enrolments, *self.cannot_sign)

    @property
    def version(self) -> str:
        """A short name for their suspensions and failed tries. Staff send it back, as `seen`."""
        state = (self.subject, *self.suspensions, *self.lockout.failed)
        return sha256_hex(" ".join(state).encode())[:8]

    def valid_signatures(self, now: Moment) -> tuple[Signature, ...]:
        return tuple(signature for signature in self.signatures if not signature.has_lapsed(now))

    def can_do_without(self, signature: Signature) -> bool:
        """Whether they have another that is not temporary."""
        return any(one.until_utc_ms is None for one in self.signatures if one != signature)

    def labelled(self, label: str) -> Signature | None:
        """The signature with that label. Where two labels fold alike, the one typed exactly."""
        alike = [one for one in self.signatures if folded(one.label) == folded(label)]
        return min(alike, key=lambda one: caseless(one.label) != caseless(label), default=None)

    def after(self, entry: Entry, facts: StateFacts | None) -> "Signer":
        match entry.kind:
            case EventKind.ENROLLED if isinstance(facts, EnrolledFacts):
                return self._enrolled(entry, facts)
            case EventKind.SAMPLES_LEFT_OUT:
                return replace(self, samples=(*self.samples, entry.id))
            case EventKind.SIGNATURE_REMOVED if isinstance(facts, SignatureRemovedFacts):
                kept = (s for s in self.signatures if s.enrolment != facts.enrolment)
                return replace(self, signatures=tuple(kept))
            case EventKind.REFERENCE_REMOVED if isinstance(facts, ReferenceRemovedFacts):
                kept = (s.without(facts.reference) for s in self.signatures)
                return replace(self, signatures=tuple(kept))
            case EventKind.ENROLLED | EventKind.SIGNATURE_REMOVED | EventKind.REFERENCE_REMOVED:
                # It may have ended any signature, so none can be trusted without its payload.
                return replace(self, signatures=())
            case EventKind.BIOMETRICS_WITHDRAWN:
                return self._withdrawn(entry, facts)
            case EventKind.SET_ASIDE | EventKind.TOMBSTONE:  # A legal hold can outlast a tombstone.
                return replace(self, set_aside=True)
            case EventKind.LEARNED if isinstance(facts, LearnedFacts):
                return self._learned(entry, facts)
            case EventKind.RENAMED if isinstance(facts, RenamedFacts):
                return replace(self, name=facts.name)
        return self._standing_after(entry, facts)

    def _standing_after(self, entry: Entry, facts: StateFacts | None) -> "Signer":
        match entry.kind:
            case EventKind.TRY_ACCEPTED:
                return replace(self, lockout=self.lockout.cleared_by(entry, facts))
            case EventKind.TRY_FAILED:
                return replace(self, lockout=self.lockout.after_failure(entry, facts))
            case EventKind.UNLOCKED:
                return replace(self, lockout=self.lockout.cleared_by(entry, facts))
            case EventKind.SUSPENDED:
                return replace(self, suspensions=(*self.suspensions, entry.id))
            case EventKind.RESUMED:
                return replace(self, suspensions=history.unseen(self.suspensions, entry, facts))
            case EventKind.CANNOT_SIGN:
                return replace(self, cannot_sign=(*self.cannot_sign, entry.id))
            case EventKind.CAN_SIGN:
                return replace(self, cannot_sign=history.unseen(self.cannot_sign, entry, facts))
        return self

    def _enrolled(self, entry: Entry, facts: EnrolledFacts) -> "Signer":
        adding = facts.mode == EnrolMode.ADD
        signature = Signature(facts.label, entry.id, (), facts.until_utc_ms, facts.until_running_ms)
        signatures = (*self.signatures, signature) if adding else (signature,)
        # They may be different people's, so they are not mixed, and staff must enrol again.
        rivals = history.unseen(self.enrolments, entry, facts)
        return replace(
            self,
            enrolments=(*rivals, entry.id),
            withdrawn_utc=None,
            id=self.id or facts.signer,
            name=facts.name or self.name,
            enrolled_utc=self.enrolled_utc or entry.utc,
            signatures=() if rivals else signatures,
            samples=(*self.samples, entry.id),
            lockout=self.lockout if adding else self.lockout.cleared_by(entry, facts),
        )

    def _withdrawn(self, entry: Entry, facts: StateFacts | None) -> "Signer":
        """Keeps nothing that came from events with ink, so deleting those changes nothing."""
        known = facts if isinstance(facts, BiometricsWithdrawnFacts) else None
        return Signer(
            self.subject,
            known.signer if known else self.id,
            known.name if known else self.name,
            known.enrolled_utc if known else self.enrolled_utc,
            suspensions=self.suspensions,
            set_aside=self.set_aside,
            cannot_sign=self.cannot_sign,
            withdrawn_utc=entry.utc,
        )

    def _learned(self, entry: Entry, facts: LearnedFacts) -> "Signer":
        signatures = tuple(
            replace(signature, learned=tuple(after_learning(signature.learned, entry.id)))
            if signature.enrolment == facts.enrolment
            else signature
            for signature in self.signatures
        )
        return replace(self, signatures=signatures, learned_at=facts.at)
