"""Staff's decisions on a visit, and what they must know of it before they decide."""

import uuid
from typing import TYPE_CHECKING, Self

import msgspec
from msgspec.structs import replace

from kiosk.service import history, text
from kiosk.service.access.roles import SupervisorCause
from kiosk.service.access.staff import Staff
from kiosk.service.errors import BadValueError, NotToldError, VisitStateError
from kiosk.service.legal_holds import LegalHold
from kiosk.service.signers.finding import holders_of, near_misses
from kiosk.service.signers.signatures import SignatureOrigin, reference_inks, was_added
from kiosk.service.signers.signer import Signer
from kiosk.service.signers.standing import Standing, Suspension, is_barred
from kiosk.service.visits import learning, lifecycle, on_document, storage, tries, whose
from kiosk.service.visits.claims import origin_in
from kiosk.service.visits.groups import Progress
from kiosk.service.visits.held import holds_on_visit
from kiosk.service.visits.overrides import overrides_in, require_real_reason
from kiosk.service.visits.visit import SUCCESSES, Listing, NotLearned, Outcome, Status, Visit
from kiosk.settings import TellerSettings
from kiosk.store.log.facts import UnlockedFacts
from kiosk.store.transaction import Transaction
from models.verification.decision import Reason, Verdict

if TYPE_CHECKING:
    from models.ink.ink import Ink


class Case(msgspec.Struct, frozen=True):
    """A visit with the facts around it, which can change while the visit itself does not.

    `overturned_as` is the id of its follow-up. `signature` is the one that it enrolled, or that
    its ink fitted best. It may also be the visit of one of the `holders`, who have its id now, or
    of the `near_misses`, whose ids are a slip away from a stranger's. `needs_supervisor` is why
    a teller alone could not approve it now.
    """

    visit: Visit
    suspension: Suspension | None
    may_overturn: bool
    overturned_as: str | None
    signature: SignatureOrigin | None
    near_misses: list[Standing]
    progress: Progress
    holders: list[Standing] = msgspec.field(default_factory=list)
    needs_supervisor: tuple[SupervisorCause, ...] = ()
    legal_holds: tuple[LegalHold, ...] = ()
    may_enrol_now: bool = False
    biometrics_withdrawn: bool = False

    @classmethod
    def of(cls, tx: Transaction, visit: Visit, limits: TellerSettings) -> Self:
        possible = possible_signers(tx, visit)
        suspended = [one for one in possible if one.suspended]
        near = near_misses(tx, visit.signer) if visit.signer and not visit.enrolled else []
        can_overturn = may_overturn(tx, visit)
        is_undecided = can_overturn or not visit.outcome
        return cls(
            visit,
            suspension=Suspension.of(tx, suspended[0]) if suspended else None,
            may_overturn=can_overturn,
            may_enrol_now=may_enrol_now(tx, visit),
            biometrics_withdrawn=any(one.withdrawn_utc for one in possible),
            overturned_as=follow_up_of(tx, visit),
            signature=origin_in(tx, visit),
            near_misses=[Standing.of(tx, one) for one in near],
            holders=[Standing.of(tx, one) for one in possible if one.subject != visit.subject],
            progress=storage.progress_of(tx, visit),
            legal_holds=tuple(holds_on_visit(tx, visit)),
            needs_supervisor=overrides_in(tx, visit, possible, limits) if is_undecided else (),
        )


class Review(msgspec.Struct, frozen=True):
    """A case with its ink, and the references that the ink was compared with."""

    case: Case
    ink: "Ink | None"
    references: list["Ink"]
    why_not_learn: NotLearned | None
    preview: str | None = None

    @classmethod
    def of(cls, tx: Transaction, visit: Visit, limits: TellerSettings) -> Self:
        entries = visit.deciding_try.references if visit.deciding_try else ()
        if visit.outcome is Outcome.ENROLLED and visit.ink_entry:
            entries = (visit.ink_entry,)
        if not entries and (signer := whose.signer_of(tx, visit)) and signer.signatures:
            entries = signer.signatures[0].references
        # A withdrawal takes them all, and another terminal's retention a learned one.
        entries = tuple(filter(tx.log.payload, entries))
        why_not = learning.why_not_learn(tx, visit, whose.signer_of(tx, visit))
        references = reference_inks(tx, entries)
        case, ink = Case.of(tx, visit, limits), ink_of(tx, visit)
        return cls(case, ink, references, why_not, tries.preview_of(tx, visit))

    @property
    def visit(self) -> Visit:
        return self.case.visit

    @property
    def learns_by_default(self) -> bool:
        """Whether a supervisor's approval keeps it, if they do not say."""
        return not self.why_not_learn and learning.is_learned_by_default(self.visit)

    @property
    def may_learn_rejected(self) -> bool:
        """Whether only its rejection stands in the way of learning it, which staff can overrule."""
        return self.why_not_learn is NotLearned.REJECTED


def ink_of(tx: Transaction, visit: Visit) -> "Ink | None":
    if visit.ink_entry is None or visit.outcome is Outcome.ENROLLED:
        return None
    payload = tx.log.payload(visit.ink_entry)
    return payload.inks[0] if payload else None


_BEYOND_OVERTURNING = frozenset({*SUCCESSES, Outcome.CANCELLED, Outcome.DECLINED})
_RESTORED_UP_TO = "restored up to"
# With these, what is on file can never give an accept at the pad.
_CURED_BY_ENROLLING = frozenset(
    {
        Reason.FEW_REFERENCES,
        Reason.PAPER_REFERENCES,
        Reason.REMOTE_REFERENCES,
        Reason.SIMPLE_MARK,
        Reason.UNUSABLE_REFERENCES,
    }
)


class StaffApproval(msgspec.Struct, frozen=True):
    """Staff's word for who a customer is. `reason` is the other proof of identity.

    `learn` says whether the signature also becomes a reference, if it may: None leaves that to
    the rule in `learning`. With `learn_rejected`, even one that was rejected does.
    `was_told` is staff's word that the customer knows what a request is for, if it was never shown.
    It is None where they are not asked: at the terminal itself, and at the command line.
    """

    by: Staff
    reason: str
    limits: TellerSettings
    learn: bool | None = None
    despite_suspension: bool = False
    learn_rejected: bool = False
    was_told: bool | None = None

    def asks_to_learn(self, tx: Transaction, visit: Visit) -> bool:
        if self.learn is None:
            is_usual = learning.is_learned_by_default(visit) and self.by.may_supervise(tx)
            return self.learn_rejected or is_usual
        if self.learn_rejected and not self.learn:
            raise BadValueError("ask to learn a rejected signature, or not to learn, but not both")
        return self.learn


def load_as_seen(tx: Transaction, visit_id: str, seen: str | None) -> Visit:
    """The visit, if it still has the `version` that staff saw."""
    visit = storage.load(tx, visit_id)
    if seen not in (None, visit.version):
        now = f"it {_how_it_ended(visit)}" if visit.outcome else "look at it again"
        raise VisitStateError(f"nothing was done, since the visit has changed: {now}")
    return visit


def approve(tx: Transaction, visit: Visit, approval: StaffApproval) -> Visit:
    """Finishes an open visit, or follows up one that failed with no decision for staff to make."""
    if visit.group or visit.listing is Listing.BEFORE_TURN:
        raise VisitStateError("only the person whose turn it is can be approved")
    if not visit.outcome:
        on_document.require_approvable(visit)
        return _finish_approved(tx, visit, approval)
    # Whoever approves one of these may believe that it still waits.
    if may_overturn(tx, visit) and (visit.decided_by or _was_referred(visit)):
        raise VisitStateError(
            f"visit {visit.id} {_how_it_ended(visit)}: to approve it now, overturn it"
        )
    return overturn(tx, visit, approval)


def overturn(tx: Transaction, ended: Visit, approval: StaffApproval) -> Visit:
    """Approves a visit that has ended.

    An outcome never changes, so this makes its one follow-up.
    """
    if not ended.outcome:
        raise VisitStateError(f"visit {ended.id} has no outcome to overturn: approve or refuse it")
    if ended.outcome in _BEYOND_OVERTURNING:
        raise VisitStateError(f"visit {ended.id} has already ended as {ended.outcome}")
    if ended.group or ended.turn:
        raise VisitStateError("a request with several signers cannot be overturned: ask again")
    if ended.elsewhere:
        raise VisitStateError(f"visit {ended.id} can be overturned only at its own terminal")
    if _came_from_backup(tx, ended):
        raise VisitStateError(
            f"visit {ended.id} ended before a restore, and may have been approved since: ask again"
        )
    if later := follow_up_of(tx, ended):
        raise VisitStateError(f"visit {ended.id} was already approved, as visit {later}")
    follow_up = replace(ended, id=uuid.uuid4().hex, follows=ended.id, opened=tx.now, receipt=None)
    return _finish_approved(tx, follow_up, approval)


def follow_up_of(tx: Transaction, visit: Visit) -> str | None:
    """The id of the visit that overturned this one."""
    return tx.visits.with_retry_key(visit.id) or tx.finished_visits.follow_up_of(visit.id)


def may_overturn(tx: Transaction, visit: Visit) -> bool:
    if visit.outcome in (None, *_BEYOND_OVERTURNING) or visit.group or visit.turn:
        return False
    return not (visit.elsewhere or _came_from_backup(tx, visit) or follow_up_of(tx, visit))


def may_enrol_now(tx: Transaction, visit: Visit) -> bool:
    """Whether it is a refer at the pad that would recur until the signer is enrolled again.

    Not where others wait for their turn, nor with an added signature: that may be another person's,
    who would lose it, or would replace the signer's own.
    """
    attempt = visit.deciding_try
    if visit.status is not Status.REFERRED or not visit.needs_screen or visit.turn:
        return False
    if not (attempt and attempt.reason in _CURED_BY_ENROLLING):
        return False
    signer = whose.signer_of(tx, visit)
    if signer is None or is_barred(tx, signer):
        return False
    return all(
        one.enrolment == attempt.references[0] and not was_added(tx, one)
        for one in signer.valid_signatures(tx.now)
    )


def close_restored_visits(tx: Transaction) -> None:
    """Puts all of a backup's visits beyond approval, since any may have been approved after it."""
    lifecycle.end_all_unfinished(tx, Outcome.FAILED)
    tx.local.put(_RESTORED_UP_TO, tx.log.position)


def _came_from_backup(tx: Transaction, ended: Visit) -> bool:
    if (position := tx.local.get(_RESTORED_UP_TO, int)) is None:
        return False
    finish = tx.log.get(ended.finish_entry) if ended.finish_entry else None
    return finish is None or finish.position <= position


def possible_signers(tx: Transaction, visit: Visit) -> list[Signer]:
    """Whose visit it may be: its own signer, then whoever else holds the id now."""
    own = [visit.subject] if visit.enrolled else []
    holders = holders_of(tx, visit.signer) if visit.signer else []
    return [history.current(tx, Signer, subject) for subject in dict.fromkeys([*own, *holders])]


def _finish_approved(tx: Transaction, visit: Visit, approval: StaffApproval) -> Visit:
    reason = text.line("reason", approval.reason, text.MAX_REASON, required=True)
    by, asks_to_learn = approval.by, approval.asks_to_learn(tx, visit)
    by.checked(tx)
    signer, possible = whose.signer_of(tx, visit), possible_signers(tx, visit)
    if (
        suspended := [one for one in possible if one.suspended]
    ) and not approval.despite_suspension:
        raise VisitStateError(
            f"{suspended[0].id!r} is suspended: resume them, or approve despite the suspension"
        )
    if visit.was_never_shown and approval.was_told is False:
        raise NotToldError("the customer never saw this request: tell them, and send `was_told`")
    overrides = overrides_in(tx, visit, possible, approval.limits)
    require_real_reason(reason, overrides, by)
    visit = replace(
        visit,
        decided_by=by.supervised(tx, *overrides, *[SupervisorCause.LEARN] * asks_to_learn),
        supervisor=by.supervisor_name,
        overrides=overrides,
        staff_reason=reason,
        despite_suspension=bool(suspended),
    )
    if signer and not suspended and _ends_failures(visit, signer):
        facts = UnlockedFacts(signer=signer.id, by=approval.by.name, reason=Outcome.STAFF_APPROVED)
        signer, _ = history.record(tx, signer, facts)
    if asks_to_learn:
        visit = learning.learn_approved(tx, visit, signer, even_if_rejected=approval.learn_rejected)
    return lifecycle.finish(tx, visit, Outcome.STAFF_APPROVED)


def _ends_failures(approved: Visit, signer: Signer) -> bool:
    """Staff have seen who it is, which ends a run of failures. It does not lift a full lock.

    A cheque says nothing of who has been failing at the pad.
    """
    lockout = signer.lockout
    if approved.is_remote and lockout.for_pad.failures:
        return False
    return bool(lockout.failures) and not lockout.needs_staff


def _was_referred(visit: Visit) -> bool:
    return not visit.request.unattended and any(t.verdict is Verdict.REFER for t in visit.tries)


def _how_it_ended(visit: Visit) -> str:
    by = f", decided by {visit.decided_by}" if visit.decided_by else ""
    return f"has already ended as {visit.outcome}{by}"
