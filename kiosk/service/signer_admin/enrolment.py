"""Enrolment: when one may go ahead, what it logs, and the later check of stored ones."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from kiosk.service import history
from kiosk.service.access.roles import SupervisorCause
from kiosk.service.access.staff import Staff
from kiosk.service.errors import BadValueError, SignerExistsError, VisitStateError
from kiosk.service.signers import deferred
from kiosk.service.signers.cautions import cautions_in
from kiosk.service.signers.enrolment_request import Enrolment
from kiosk.service.signers.finding import find_signer, near_misses, require_uncontested
from kiosk.service.signers.signatures import reference_inks, remove_signature
from kiosk.service.signers.signer import EnrolMode, Signature, Signer
from kiosk.service.transactions import Transactions
from kiosk.service.visits import lifecycle, whose
from kiosk.service.visits.visit import Outcome, Visit, VisitKind
from kiosk.store.clock import DAY_MS
from kiosk.store.log.entry import sha256_hex
from kiosk.store.log.facts import EnrolledFacts, SamplesLeftOutFacts, SignaturesReplacedFacts
from kiosk.store.tables.names import folded
from kiosk.store.tables.subjects import SubjectKind
from kiosk.store.transaction import Transaction

if TYPE_CHECKING:
    from kiosk.service.signers.samples import Samples
    from models.verification.enrolment import EnrolmentReview

MAX_SIGNATURES = 4


class Enrolled(msgspec.Struct, frozen=True):
    """A finished enrolment: the signer, their visit, and what became of each sample."""

    signer: Signer
    visit: Visit
    review: "EnrolmentReview"


def signer_to_enrol(tx: Transaction, enrolment: Enrolment, by: Staff | None) -> Signer | None:
    """Raises unless the enrolment may go ahead. None stands for someone new."""
    if enrolment.mode is EnrolMode.NEW:
        alike = (folded(one.id) for one in near_misses(tx, enrolment.signer))
        if find_signer(tx, enrolment.signer) or folded(enrolment.signer) in alike:
            raise SignerExistsError(
                f"{enrolment.signer!r} is already enrolled: replace their signatures, or add one"
            )
        if by:
            by.checked(tx)
        return None
    signer = require_uncontested(tx, enrolment.signer, enrolment.subject)
    enrolment.require_name_fits(signer)
    if enrolment.mode is EnrolMode.ADD:
        valid = signer.valid_signatures(tx.now)
        if signer.labelled(enrolment.label) in valid:
            raise SignerExistsError(f"they already have a signature labelled {enrolment.label!r}")
        if len(valid) >= MAX_SIGNATURES:
            raise BadValueError(f"a signer holds at most {MAX_SIGNATURES} signatures: remove one")
    if by:
        by.supervised(tx, SupervisorCause.CHANGE_SIGNATURE)
    return signer


def record_samples(
    tx: Transaction, visit: Visit, enrolment: Enrolment, samples: "Samples", by: Staff
) -> Enrolled:
    """Puts checked samples on file, and finishes the visit."""
    visit = replace(visit, cautions=cautions_in(samples.review))
    signer, visit = record_enrolment(tx, visit, enrolment, samples.kept, by, samples.outliers)
    if len(signer.signatures) == 1:
        deferred.keep_vectors(tx, signer.subject, samples)
    return Enrolled(signer, visit, samples.review)


def _make_room(tx: Transaction, signer: Signer, label: str, by: Staff) -> Signer:
    """Removes an expired signature that has this label, or whose place is needed."""
    replaced = signer.labelled(label)
    if replaced is None and len(signer.signatures) >= MAX_SIGNATURES:
        replaced = next(one for one in signer.signatures if one.has_lapsed(tx.now))
    return remove_signature(tx, signer, replaced, by) if replaced else signer


def record_enrolment(
    tx: Transaction,
    visit: Visit,
    enrolment: Enrolment,
    inks: bytes,
    by: Staff,
    outliers: bytes = b"",
) -> tuple[Signer, Visit]:
    asked_for = visit.request.signer or enrolment.signer
    if visit.request.kind is not VisitKind.ENROL or folded(asked_for) != folded(enrolment.signer):
        raise VisitStateError(f"visit {visit.id} is not an enrolment of {enrolment.signer!r}")
    signer = signer_to_enrol(tx, enrolment, by)
    signer = signer or Signer(tx.subjects.add(SubjectKind.SIGNER, enrolment.signer))
    if enrolment.mode is EnrolMode.ADD:
        signer = _make_room(tx, signer, enrolment.label, by)
    if enrolment.mode is EnrolMode.REPLACE:
        replaced = SignaturesReplacedFacts(by=by.name, supervisor=by.supervisor_name)
        signer, _ = history.record(tx, signer, replaced)
    days, attester = enrolment.valid_days, "the back office" if visit.is_remote else "staff"
    facts = EnrolledFacts(
        visit=visit.id,
        signer=enrolment.signer,
        name=signer.name if signer.id and (not enrolment.rename) else enrolment.name,
        mode=enrolment.mode,
        label=enrolment.label,
        until_utc_ms=days and tx.now.utc_ms + days * DAY_MS,
        until_running_ms=days and tx.now.running_ms + days * DAY_MS,
        consent="given on the screen" if enrolment.consent else f"attested by {attester}",
        consent_text=enrolment.consent,
        by=by.name,
        supervisor=by.supervisor_name,
        remote=visit.is_remote,
    )
    signer, entry = history.record(tx, signer, facts, inks)
    tx.derived.clear(signer.subject)
    note_checked(tx, signer.subject, entry.id)
    if outliers:
        signer, _ = history.record(tx, signer, SamplesLeftOutFacts(visit=visit.id), outliers)
    visit = whose.for_signer(tx, visit, signer.id, signer)
    visit = replace(visit, decided_by=by.name, supervisor=by.supervisor_name)
    visit = replace(visit, ink_entry=entry.id, ink_sha256=sha256_hex(inks))
    return signer, lifecycle.finish(tx, visit, Outcome.ENROLLED)


# Raise it when the check changes so much that every enrolment should meet it again.
_CHECK_VERSION = "2"
_BATCH = 100


class UnsoundEnrolment(msgspec.Struct, frozen=True):
    """A signature whose references would not be enrolled today, and why."""

    signer: str
    label: str
    cause: str


def unsound_enrolments(transactions: Transactions) -> Iterator[UnsoundEnrolment]:
    """The stored signatures that fail today's check.

    Each is checked once, and the answer cached.
    """
    with transactions.reading() as tx:
        subjects = tx.subjects.all(SubjectKind.SIGNER)
    for start in range(0, len(subjects), _BATCH):
        yield from _unsound_among(transactions, subjects[start : start + _BATCH])


def note_checked(tx: Transaction, subject: str, enrolment_entry: str, cause: str = "") -> None:
    tx.derived.put(subject, f"checked {enrolment_entry}", _CHECK_VERSION, cause.encode())


def _unsound_among(transactions: Transactions, subjects: list[str]) -> list[UnsoundEnrolment]:
    causes: dict[tuple[Signer, Signature], str] = {}
    unchecked = {}
    with transactions.reading() as tx:
        for signer in (history.current(tx, Signer, subject) for subject in subjects):
            for signature in signer.valid_signatures(tx.now):
                name = f"checked {signature.enrolment}"
                if (cause := tx.derived.get(signer.subject, name, _CHECK_VERSION)) is None:
                    unchecked[signer, signature] = reference_inks(tx, [signature.enrolment])
                else:
                    causes[signer, signature] = cause.decode()
    if unchecked:
        causes |= zip(unchecked, deferred.faults_in(list(unchecked.values())), strict=True)
        with transactions.writing() as tx:
            for signer, signature in unchecked:
                if tx.subjects.kind_of(signer.subject):
                    note_checked(tx, signer.subject, signature.enrolment, causes[signer, signature])
    return [
        UnsoundEnrolment(signer.id, signature.label, cause)
        for (signer, signature), cause in causes.items()
        if cause
    ]
