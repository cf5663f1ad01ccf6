"""The calls on signers: finding, enrolling, suspending and erasing them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING

from msgspec.structs import replace

from kiosk.service import history, legal_holds, text
from kiosk.service.access.roles import SupervisorCause
from kiosk.service.access.staff import Staff
from kiosk.service.erasure import was_erased
from kiosk.service.errors import (
    BadValueError,
    EnrolmentFailedError,
    SignerGoneError,
    StandingChangedError,
    UnknownNameError,
    VisitStateError,
)
from kiosk.service.lockout import FAILURES_BEFORE_LOCK
from kiosk.service.signer_admin import biometrics, ownership
from kiosk.service.signer_admin.as_seen import require_as_seen
from kiosk.service.signer_admin.deletions import carry_out_deletions
from kiosk.service.signer_admin.enrolment import Enrolled, record_samples, signer_to_enrol
from kiosk.service.signer_admin.ownership import RecordsUnderId
from kiosk.service.signers import deferred
from kiosk.service.signers.cautions import Caution
from kiosk.service.signers.deferred import DeferredModels
from kiosk.service.signers.enrolment_request import Enrolment, Invitation
from kiosk.service.signers.finding import (
    find_signer,
    near_misses,
    require_signer,
    require_uncontested,
)
from kiosk.service.signers.search import search_signers
from kiosk.service.signers.signatures import reference_inks, remove_signature
from kiosk.service.signers.signer import EnrolMode, Signer
from kiosk.service.signers.standing import Standing
from kiosk.service.transactions import Transactions
from kiosk.service.visits import decisions, lifecycle, storage
from kiosk.service.visits.decisions import StaffApproval
from kiosk.service.visits.held import holds_keeping
from kiosk.service.visits.lifecycle import ScreenState
from kiosk.service.visits.overrides import is_locked_for_tellers
from kiosk.service.visits.shared_records import erase_people
from kiosk.service.visits.visit import Outcome, Request, Source, Visit, VisitKind
from kiosk.store.log.facts import (
    ResumedFacts,
    SetAsideFacts,
    StandingFacts,
    SuspendedFacts,
    TryFailedFacts,
    UnlockedFacts,
)
from kiosk.store.tables.subjects import SubjectKind
from kiosk.store.transaction import Transaction

if TYPE_CHECKING:
    from kiosk.service.signers.samples import Samples
    from models.ink.ink import Ink
    from models.verification.enrolment import EnrolmentReview


class Signers:
    """The calls on signers.

    An id can pass to someone else. So a call made from a screen also gives the `subject` of the
    person whom that screen showed, and is refused if the id is no longer theirs. To unlock or
    resume them it gives the `Signer.version` too, as `seen`, so that it lifts only what staff saw.
    """

    def __init__(self, transactions: Transactions, models: DeferredModels) -> None:
        self._transactions = transactions
        self._models = models
        # The staff page asks each second, and a signature's cautions change only when it does.
        self._cautions_for = lru_cache(maxsize=1024)(self._work_out_cautions)

    def get(self, signer_id: str, *, subject: str | None = None) -> Standing:
        with self._transactions.reading() as tx:
            return Standing.of(tx, require_signer(tx, signer_id, subject))

    def exists(self, signer_id: str) -> bool:
        with self._transactions.reading() as tx:
            return find_signer(tx, signer_id) is not None

    def was_erased(self, signer_id: str) -> bool:
        """Whether this terminal remembers erasing someone who had that id."""
        with self._transactions.reading() as tx:
            return was_erased(tx, signer_id)

    def near_misses(self, signer_id: str) -> list[Standing]:
        """The signers whose id is only a slip away. For staff: a till must not learn of them."""
        with self._transactions.reading() as tx:
            return [Standing.of(tx, signer) for signer in near_misses(tx, signer_id)]

    def other_records(self, signer: Signer) -> RecordsUnderId:
        """What carries their id without being theirs."""
        with self._transactions.reading() as tx:
            own = ownership.subjects_of(tx, signer.id, signer.subject)
            return ownership.other_records(tx, signer.id, but_for=own)

    def cautions(self, standing: Standing) -> dict[str, tuple[Caution, ...]]:
        """What staff must know of each signature that is in use, by its label."""
        valid = standing.valid_signatures
        return {one.label: self._cautions_for(one.references) for one in valid}

    def _work_out_cautions(self, entry_ids: tuple[str, ...]) -> tuple[Caution, ...]:
        with self._transactions.reading() as tx:
            if not all(map(tx.log.payload, entry_ids)):  # erased meanwhile
                return ()
            enrolled, learned = reference_inks(tx, entry_ids[:1]), reference_inks(tx, entry_ids[1:])
        return deferred.cautions_for(enrolled, learned)

    def count(self) -> int:
        with self._transactions.reading() as tx:
            return tx.subjects.count(SubjectKind.SIGNER)

    def find(self, words: str) -> Iterator[Standing]:
        """The signer whose whole id this is, at once. Failing that, all who match the words."""
        return iter([self.get(words)]) if self.exists(words) else self.search(words.strip())

    def search(self, words: str = "") -> Iterator[Standing]:
        return search_signers(self._transactions.store, words)

    def prepare(self, signer_id: str, *, only_templates: bool = False) -> None:
        """Loads or builds the templates. Call it when a signer is named, and after a verdict.

        A process that is about to end wants `only_templates`, which are kept on the disk.
        """
        with self._transactions.reading() as tx:
            signer = find_signer(tx, signer_id)
            signatures = signer.valid_signatures(tx.now) if signer else ()
        if signer:
            matcher = self._models.matcher
            with suppress(SignerGoneError):
                (matcher.refit if only_templates else matcher.prepare)(signer, signatures)

    def build_templates(self, subject: str) -> None:
        """Puts a signer's templates and vectors in the cache on disk, ahead of any need."""
        self._models.work_out_vectors(subject)
        with self._transactions.reading() as tx:
            signatures = history.current(tx, Signer, subject).valid_signatures(tx.now)
        with suppress(SignerGoneError):
            for signature in signatures:
                self._models.matcher.template(subject, signature)

    def keep_ready(self, count: int) -> None:
        """Sets how many of the latest signers' templates stay in memory."""
        self._models.matcher.signers_kept_ready = count

    def forget(self) -> None:
        """Drops what is kept ready in memory, after another terminal has erased someone."""
        self._models.forget_signers()

    def require_uncontested(self, signer_id: str) -> None:
        with self._transactions.reading() as tx:
            require_uncontested(tx, signer_id)

    def check_enrolment(self, enrolment: Enrolment, by: Staff | None = None) -> None:
        """Raises now what `enrol` would raise about the id, before anyone signs five times."""
        with self._transactions.reading() as tx:
            signer_to_enrol(tx, enrolment.checked(), by)

    def invite(
        self,
        enrolment: Enrolment,
        by: Staff,
        till: str = "",
        screen_state: ScreenState | None = None,
        idempotency_key: str | None = None,
    ) -> Visit:
        """Queues an enrolment for the screen, on the word of staff who have given their PIN."""
        enrolment = enrolment.checked()
        invitation = Invitation(enrolment, by)
        request = Request(
            VisitKind.ENROL,
            enrolment.signer,
            till=till,
            idempotency_key=idempotency_key,
            operator=by.name,
        ).checked()
        with self._transactions.writing() as tx:
            by.checked(tx)
            visit, is_new = lifecycle.open_visit(
                tx,
                request,
                self._transactions.settings.name,
                screen_state=screen_state,
                is_same=lambda earlier: invitation.repeats(earlier.invitation),
            )
            if not is_new:
                return lifecycle.catch_up(tx, visit)
            signer_to_enrol(tx, enrolment, by)
            return storage.save(tx, replace(visit, invitation=invitation))

    def approve_and_invite(
        self,
        visit_id: str,
        by: Staff,
        reason: str,
        *,
        seen: str | None = None,
        till: str = "",
        screen_state: ScreenState | None = None,
    ) -> tuple[Visit, Visit]:
        """Approves a refer and opens an enrolment to replace what is on file: both, or neither.

        With no `screen_state` it is the screen that asks, and the enrolment starts at once.
        Otherwise it must be next, or it would come up in front of another customer.
        """
        settings = self._transactions.settings
        with self._transactions.writing() as tx:
            visit = storage.unfinished(decisions.load_as_seen(tx, visit_id, seen))
            if not (visit.signer and decisions.may_enrol_now(tx, visit)):
                raise VisitStateError("nothing was done: approve it alone, and then enrol them")
            enrolment = Enrolment(visit.signer, mode=EnrolMode.REPLACE, subject=visit.subject)
            signer_to_enrol(tx, enrolment, by)
            approval = StaffApproval(by, reason, settings.tellers, learn=False)
            approved = decisions.approve(tx, visit, approval)
            invited, _ = lifecycle.open_visit(
                tx,
                Request(VisitKind.ENROL, visit.signer, till=till, operator=by.name).checked(),
                settings.name,
                claim=screen_state is None,
                screen_state=screen_state and replace(screen_state, places=0),
            )
            invited = replace(invited, invitation=Invitation(enrolment, by))
            return approved, storage.save(tx, invited)

    def enrol(
        self,
        enrolment: Enrolment,
        inks: Sequence["Ink"],
        by: Staff,
        visit_id: str | None = None,
        *,
        names: Sequence[str] = (),
        review: "EnrolmentReview | None" = None,
    ) -> Enrolled:
        """Finishes that enrolment visit, or makes one for files. Failed samples hold it.

        `review` is that of these very inks, if the screen has it already.
        """
        enrolment = enrolment.checked()
        try:
            samples = deferred.reviewed(inks, names, review)
        except EnrolmentFailedError:
            if visit_id:
                with self._transactions.writing() as tx:
                    visit = storage.load_unfinished(tx, visit_id)
                    lifecycle.save_or_end(tx, replace(visit, hold=Outcome.ENROLMENT_FAILED))
            raise
        return self.enrol_reviewed(enrolment, samples, by, visit_id)

    def enrol_reviewed(
        self, enrolment: Enrolment, samples: "Samples", by: Staff, visit_id: str | None = None
    ) -> Enrolled:
        enrolment = enrolment.checked()
        with self._transactions.writing() as tx:
            if visit_id:
                visit = storage.load_unfinished(tx, visit_id)
            else:
                request = Request(VisitKind.ENROL, enrolment.signer, source=Source.FILE)
                visit, _ = lifecycle.open_visit(tx, request, self._transactions.settings.name)
            return record_samples(tx, visit, enrolment, samples, by)

    def remove_signature(
        self,
        signer_id: str,
        label: str,
        by: Staff,
        *,
        subject: str | None = None,
        seen: str | None = None,
    ) -> None:
        """Stops accepting a signature. Its ink stays, as evidence for the visits that it judged."""
        with self._transactions.writing() as tx:
            signer = require_as_seen(tx, signer_id, subject, seen)
            if (found := signer.labelled(label)) is None:
                raise UnknownNameError(f"{signer.id!r} has no signature labelled {label!r}")
            if not signer.can_do_without(found):
                raise BadValueError("that is their only lasting signature: replace it instead")
            remove_signature(tx, signer, found, by)

    def unlock(
        self,
        signer_id: str,
        by: Staff,
        reason: str = "",
        *,
        subject: str | None = None,
        seen: str | None = None,
    ) -> None:
        self._record(UnlockedFacts, signer_id, subject, by, reason, seen)

    def suspend(
        self, signer_id: str, by: Staff, reason: str = "", *, subject: str | None = None
    ) -> None:
        self._record(SuspendedFacts, signer_id, subject, by, reason)

    def resume(
        self,
        signer_id: str,
        by: Staff,
        reason: str = "",
        *,
        subject: str | None = None,
        seen: str | None = None,
    ) -> None:
        self._record(ResumedFacts, signer_id, subject, by, reason, seen)

    def lock_test_signer(self, signer_id: str) -> None:
        """Logs as many failures as lock a signer, for the demo: real ones would take two hours."""
        with self._transactions.writing() as tx:
            signer = require_signer(tx, signer_id)
            failure = TryFailedFacts(
                visit="",
                signer=signer.id,
                running_ms=0,
                verdict="reject",
                score=0.0,
                reason="",
                experts={},
                model="",
                preset="",
                signature="",
                references=(),
            )
            for _ in range(FAILURES_BEFORE_LOCK):
                signer, _entry = history.record(tx, signer, failure)

    def _record(
        self,
        kind: type[StandingFacts],
        signer_id: str,
        subject: str | None,
        by: Staff,
        reason: str,
        seen: str | None = None,
    ) -> None:
        reason = text.line("reason", reason, text.MAX_REASON)
        with self._transactions.writing() as tx:
            signer = require_uncontested(tx, signer_id, subject)
            if seen not in (None, signer.version):
                raise StandingChangedError(
                    "nothing was done, since their suspension or failed tries have changed:"
                    " look at them again"
                )
            who = by.supervised(tx, *_takes_supervisor(tx, kind, signer))
            facts = kind(signer.id, who, reason, supervisor=by.supervisor_name)
            signer, _ = history.record(tx, signer, facts)
            lifecycle.release_held(tx, signer)

    def erase(self, signer_id: str, by: Staff, *, subject: str | None = None) -> RecordsUnderId:
        """Erases one person. Gives what else carries that id, which stays."""
        try:
            with self._transactions.writing() as tx:
                subjects = ownership.subjects_of(tx, signer_id, subject)
                _erase_on_request(tx, subjects, by)
                return ownership.other_records(tx, signer_id)
        finally:  # It can fail after its commit, in removing old copies.
            self._models.forget_signers()

    def withdraw_biometrics(
        self, signer_id: str, by: Staff, *, subject: str | None = None
    ) -> RecordsUnderId:
        """Deletes all their ink. They stay a signer with no signature, whose visits need staff.

        Gives what else carries that id, which keeps any ink.
        """
        try:
            with self._transactions.writing() as tx:
                own, *unfinished = ownership.subjects_of(tx, signer_id, subject)
                _require_unheld(tx, [own], by)
                by.supervised(tx, SupervisorCause.WITHDRAW)
                biometrics.record_withdrawal(tx, history.current(tx, Signer, own), by)
                carry_out_deletions(tx)
                return ownership.other_records(tx, signer_id, but_for=[own, *unfinished])
        finally:
            self._models.forget_signers()

    def erase_stranger(self, receipt_id: str, by: Staff) -> None:
        """Erases the visit of someone who is not enrolled."""
        self._erase_visits(lambda tx: [ownership.stranger_of(tx, receipt_id)], by)

    def erase_strangers(self, signer_id: str, by: Staff) -> None:
        """Erases every visit in which that id was given while nobody held it."""
        self._erase_visits(lambda tx: ownership.require_strangers(tx, signer_id), by)

    def _erase_visits(self, subjects_in: Callable[[Transaction], list[str]], by: Staff) -> None:
        with self._transactions.writing() as tx:
            _erase_on_request(tx, subjects_in(tx), by)
        self._models.forget_signers()


def _takes_supervisor(
    tx: Transaction, kind: type[StandingFacts], signer: Signer
) -> list[SupervisorCause]:
    """A teller may stop someone from signing, or end a wait, but lifts nothing more."""
    if kind is UnlockedFacts and is_locked_for_tellers(tx, signer):
        return [SupervisorCause.LOCKED]
    return [SupervisorCause.RESUME] if kind is ResumedFacts else []


def _require_unheld(tx: Transaction, subjects: Sequence[str], by: Staff) -> None:
    """Comes before the demand for a supervisor, whose PIN would not help."""
    by.checked(tx)
    for subject in subjects:
        legal_holds.require_none(holds_keeping(tx, subject))


def _erase_on_request(tx: Transaction, subjects: Sequence[str], by: Staff) -> None:
    _require_unheld(tx, subjects, by)
    who = by.supervised(tx, SupervisorCause.ERASE)
    erase_people(tx, subjects, who, "request", by.supervisor_name)


def conflicts(transactions: Transactions) -> list[list[Signer]]:
    """The rival enrolments of each such id."""
    with transactions.reading() as tx:
        groups = tx.subjects.namesakes(SubjectKind.SIGNER)
        return [[history.current(tx, Signer, subject) for subject in group] for group in groups]


def keep_enrolment(transactions: Transactions, signer_id: str, enrolment: str, by: Staff) -> None:
    """Gives the id to one enrolment. The others stay as evidence, until each is erased."""
    signer_id = text.identifier("signer's id", signer_id)
    with transactions.writing() as tx:
        rivals = tx.subjects.named(SubjectKind.SIGNER, signer_id)
        kept = enrolment.strip().lower()
        if kept not in rivals:
            raise BadValueError(
                f"{signer_id!r} has no such enrolment: `sigkiosk fleet conflicts` lists them"
            )
        for subject in sorted(set(rivals) - {kept}):
            signer = history.current(tx, Signer, subject)
            who = by.supervised(tx, SupervisorCause.CHANGE_SIGNATURE)
            facts = SetAsideFacts(signer.id, kept, who, supervisor=by.supervisor_name)
            history.record(tx, signer, facts)
            tx.subjects.label(subject, SubjectKind.SET_ASIDE)
