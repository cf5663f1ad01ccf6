"""From a signature to a recorded try or capture.

Comparing takes the longest, so it holds no lock. `Visits` reads a `SignerSnapshot`, has the matcher
compare the ink with it, and then calls `record_ink` in a write. If the signer changed meanwhile,
nothing is recorded and it starts again. So tries made side by side cannot slip past a lockout or
the replay check.

The screen may have ink compared before "Done" is pressed. That writes nothing and tells nothing.
The `EarlyComparison` then takes the place of the first comparison, under the same check, and only
if the log has gained nothing at all since.

A try is weighed with those before it, or each would be a fresh chance for a forger. They are the
visit's own, and the signer's recent failures in any visit, so that starting again gains nothing.
They only raise the score to accept from, and by a bounded amount: a stranger's failures can send
the true signer to staff for some minutes, but cannot get them rejected.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

import msgspec
from msgspec import structs

from kiosk.service import history
from kiosk.service.errors import UnknownSignerError, VisitStateError
from kiosk.service.lockout import Lockout, log_if_locked
from kiosk.service.signers.signatures import was_added, was_enrolled_remotely
from kiosk.service.signers.signer import Signature, Signer
from kiosk.service.visits import learning, lifecycle, on_document, resending, storage, whose
from kiosk.service.visits.visit import Listing, Outcome, Source, Status, Try, Visit, VisitKind
from kiosk.store.log.entry import sha256_hex
from kiosk.store.log.facts import CapturedFacts, TryAcceptedFacts, TryFacts, TryFailedFacts
from kiosk.store.transaction import Transaction
from models.verification.decision import Decision, Preset, Reason, Verdict

if TYPE_CHECKING:
    from kiosk.service.signers.matcher import BestMatch
    from models.verification.verifier import Verifier

# How long a failure counts against the signer's other visits.
RECENT_FAILURE_MS = 10 * 60_000


class SignerSnapshot(msgspec.Struct, frozen=True):
    """All of a signer that a verdict rests on. `position` is that of their last event."""

    signer: Signer
    signatures: tuple[Signature, ...]
    position: int
    earlier_scores: tuple[float, ...]
    preset: Preset | None


class ComparedInk(msgspec.Struct, frozen=True):
    """What a verifier made of a signature, against the signer as they were then.

    `replaces` are the open visits whose unclear scan was of the same sheet.
    """

    snapshot: SignerSnapshot
    match: "BestMatch"
    verifier: "Verifier"
    preview: str | None = None
    replaces: tuple[str, ...] = ()

    __repr__ = object.__repr__  # so that no log shows the preview


class EarlyComparison(msgspec.Struct, frozen=True):
    """What was worked out for ink that has not been submitted. `position` was the log's before."""

    visit_id: str
    position: int
    ink_bytes: bytes
    compared: ComparedInk | None

    __repr__ = object.__repr__  # so that no log shows the ink

    def if_still_valid(self, tx: Transaction, visit: Visit) -> ComparedInk | None:
        """Any event voids it: a copy of the ink may have been logged under another's key."""
        return (
            self.compared if (visit.id, tx.log.position) == (self.visit_id, self.position) else None
        )


def require_open_to_ink(visit: Visit, source: Source) -> None:
    storage.unfinished(visit)
    if visit.group or visit.listing is Listing.BEFORE_TURN:
        raise VisitStateError("only the person whose turn it is can sign")
    if (visit.request.source or Source.PAD) != source:
        raise VisitStateError(f"this visit takes no ink whose source is {source}")
    if visit.request.kind is VisitKind.ENROL:
        raise VisitStateError("an enrolment's samples go to Signers.enrol")
    if not visit.tries_left:
        raise VisitStateError("this visit has no tries left")
    if not (visit.enrolled or visit.contested or visit.is_capture):
        raise UnknownSignerError("the signer must be named first")
    on_document.require_read(visit)


def snapshot_for(tx: Transaction, visit: Visit) -> SignerSnapshot | None:
    """What the visit's ink must be compared with. None if it will not be judged."""
    signer = whose.signer_of(tx, visit)
    if signer is None or signer.cannot_sign or visit.is_capture:
        return None
    if whose.with_standing(tx, visit, signer).hold:
        return None
    position = tx.log.last_position_about(signer.subject)
    earlier: dict[str, Try | TryFailedFacts] = {**_recent_failures(tx, visit.lockout_of(signer))}
    earlier |= {one.entry: one for one in visit.tries}
    scores = tuple(map(_counted_score, earlier.values()))
    preset = visit.check.preset if visit.check else None
    return SignerSnapshot(signer, signer.valid_signatures(tx.now), position, scores, preset)


def _recent_failures(tx: Transaction, lockout: Lockout) -> dict[str, TryFailedFacts]:
    """By entry id. An accept, an approval or an unlock has cleared those before it."""
    recent = {}
    for entry_id in lockout.failed:
        if event := tx.log.get(entry_id):
            arrived_ms = tx.log.arrived_running_ms(event.position)
            facts = history.in_local_time(event.entry, tx.log.open(event), arrived_ms)
            if (
                isinstance(facts, TryFailedFacts)
                and tx.now.running_ms - facts.running_ms < RECENT_FAILURE_MS
            ):
                recent[entry_id] = facts
    return recent


def _counted_score(failed: Try | TryFailedFacts) -> float:
    """Its score if that is why it failed, and else the worst there is.

    A replay or a tracing with no timing can score high, which would water down the poor tries.
    """
    by_score = (Reason.CLOSE_CALL, Reason.SHAPE_DIFFERS, Reason.MOTION_DIFFERS)
    return failed.score if failed.reason in by_score else -math.inf


def with_preview(
    visit: Visit, compared: ComparedInk, preview: Callable[[], str | None]
) -> ComparedInk:
    """Only what goes to staff keeps its picture, since a cheque shows more than a signature."""
    verdict = compared.match.decision.verdict
    is_for_staff = verdict is Verdict.REFER or (
        verdict is Verdict.ACCEPT and visit.needs_confirming
    )
    if visit.request.unattended or not is_for_staff:
        return compared
    return structs.replace(compared, preview=preview())


def preview_of(tx: Transaction, visit: Visit) -> str | None:
    payload = tx.log.payload(visit.ink_entry) if visit.ink_entry else None
    facts = payload.facts(TryFacts) if payload else None
    return facts.preview if facts else None


def record_ink(
    tx: Transaction, visit: Visit, ink: bytes, compared: ComparedInk | None
) -> Visit | None:
    """Records a capture, a hold or a try. None if the ink must be compared again first."""
    visit = whose.with_present_holder(tx, visit)
    visit = whose.with_standing(tx, visit, whose.signer_of(tx, visit))
    if visit.hold or visit.cannot_sign:
        return lifecycle.save_or_end(tx, visit)
    if visit.is_capture:
        return _record_capture(tx, visit, ink)
    if compared is None or compared.snapshot != snapshot_for(tx, visit):
        return None
    resending.cancel_replaced(tx, compared.replaces)
    return _record_try(tx, visit, ink, compared)


def _record_capture(tx: Transaction, visit: Visit, ink: bytes) -> Visit:
    visit = storage.with_key(tx, visit)
    entry = tx.log.append(visit.subject, CapturedFacts(visit=visit.id), ink)
    visit = structs.replace(visit, ink_entry=entry.id, ink_sha256=sha256_hex(ink))
    return _end_well(tx, visit, Outcome.CAPTURED)


def _end_well(tx: Transaction, visit: Visit, outcome: Outcome) -> Visit:
    """Ends a visit whose signature passed, unless staff must confirm it first."""
    if not visit.needs_confirming:
        return lifecycle.finish(tx, visit, outcome)
    if visit.request.unattended:  # The owner's rule came after the request.
        return lifecycle.finish(tx, visit, Outcome.REJECT)
    return storage.save(tx, structs.replace(visit, status=Status.REFERRED, tries_left=0))


def _record_try(tx: Transaction, visit: Visit, ink: bytes, compared: ComparedInk) -> Visit:
    signer, match, verifier = compared.snapshot.signer, compared.match, compared.verifier
    decision, signature = _in_person(tx, visit, match), match.signature
    attempt = Try(
        entry="",
        verdict=decision.verdict,
        score=float(decision.score),
        reason=decision.reason,
        experts={name: float(score) for name, score in decision.experts.items()},
        model=verifier.version,
        preset=compared.snapshot.preset or verifier.preset,
        signature=signature.label,
        references=signature.references,
        reject_below=decision.reject_below,
        accept_from=decision.accept_from,
    )
    accepted = decision.verdict is Verdict.ACCEPT
    facts = (TryAcceptedFacts if accepted else TryFailedFacts)(
        visit=visit.id,
        signer=signer.id,
        running_ms=tx.now.running_ms,
        verdict=attempt.verdict,
        score=attempt.score,
        reason=attempt.reason,
        experts=attempt.experts,
        model=attempt.model,
        preset=attempt.preset,
        signature=attempt.signature,
        references=attempt.references,
        remote=visit.is_remote,
        reject_below=attempt.reject_below,
        accept_from=attempt.accept_from,
        preview=compared.preview,
    )
    signer, entry = history.record(tx, signer, facts, ink)
    log_if_locked(tx, signer.subject, visit.lockout_of(signer))
    # Staff may yet refuse one that waits for them.
    is_sure = accepted and decision.confident and not visit.needs_confirming
    if is_sure and not (visit.is_remote or learning.learned_within_a_day(tx, signer)):
        learning.learn(tx, signer, signature.enrolment, visit, ink, by=None)

    status = _status_after(visit, attempt)
    # Staff decide on the signature that was referred, not on a worse one that came after it.
    if status is not Status.REFERRED or decision.verdict is not Verdict.REJECT:
        visit = structs.replace(visit, ink_entry=entry.id, ink_sha256=sha256_hex(ink))
    wait_s = visit.lockout_of(signer).wait_s(tx.now)
    visit = structs.replace(
        visit,
        status=status,
        tries=(*visit.tries, structs.replace(attempt, entry=entry.id)),
        tries_left=visit.tries_left - 1 if wait_s == 0 else 0,
        wait_s=wait_s,
    )
    if accepted:
        return _end_well(tx, visit, Outcome.ACCEPT)
    if not visit.tries_left and status is not Status.REFERRED:
        visit = structs.replace(visit, hold=Outcome.REJECT)
    return lifecycle.save_or_end(tx, visit)


def _in_person(tx: Transaction, visit: Visit, match: "BestMatch") -> Decision:
    """The decision, but a match goes to staff if the signature on file may be another person's.

    In a group, an added one may be a spouse's or an attorney's, who could then sign for two people.
    At the pad, one that a program enrolled is whoever's it was sent: no member of staff saw them.
    """
    decision = match.decision
    if decision.verdict is not Verdict.ACCEPT:
        return decision
    if visit.turn and was_added(tx, match.signature):
        reason = Reason.ADDED_SIGNATURE
    elif visit.needs_screen and was_enrolled_remotely(tx, match.signature):
        reason = Reason.REMOTE_REFERENCES
    else:
        return decision
    return replace(decision, verdict=Verdict.REFER, reason=reason, confident=False)


def _status_after(visit: Visit, attempt: Try) -> Status:
    if visit.request.unattended or attempt.reason is Reason.REPLAY:
        return Status.ACTIVE
    was_referred = visit.status is Status.REFERRED
    return Status.REFERRED if was_referred or attempt.verdict is Verdict.REFER else Status.ACTIVE
