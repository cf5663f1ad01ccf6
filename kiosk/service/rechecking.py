"""Puts stored enrolments through today's enrolment check, which an earlier release lacked."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from kiosk.service import history
from kiosk.service.judge import reference_inks
from kiosk.service.records import Records
from kiosk.service.signer import Signature, Signer
from kiosk.store.tables.subjects import SubjectKind
from kiosk.store.transaction import Transaction

if TYPE_CHECKING:
    from models.ink.ink import Ink

# Raise it when the check changes so much that every enrolment should meet it again.
_CHECK_VERSION = "1"
_BATCH = 100
# Starting other processes takes as long as checking this many.
_FEW = 20


@dataclass(frozen=True)
class UnsoundEnrolment:
    """A signature whose references would not be enrolled today, and why."""

    signer: str
    label: str
    cause: str


def unsound_enrolments(records: Records) -> Iterator[UnsoundEnrolment]:
    """Each enrolment is checked once, and the answer is cached."""
    with records.reading() as tx:
        subjects = tx.subjects.all(SubjectKind.SIGNER)
    for start in range(0, len(subjects), _BATCH):
        yield from _unsound_among(records, subjects[start : start + _BATCH])


def note_checked(tx: Transaction, subject: str, enrolment_entry: str, cause: str = "") -> None:
    tx.derived.put(subject, f"checked {enrolment_entry}", _CHECK_VERSION, cause.encode())


def _unsound_among(records: Records, subjects: list[str]) -> list[UnsoundEnrolment]:
    causes: dict[tuple[Signer, Signature], str] = {}
    unchecked = {}
    with records.reading() as tx:
        for signer in (history.current(tx, Signer, subject) for subject in subjects):
            for signature in signer.valid_signatures(tx.now):
                name = f"checked {signature.enrolment}"
                if (cause := tx.derived.get(signer.subject, name, _CHECK_VERSION)) is None:
                    unchecked[signer, signature] = [reference_inks(tx, [signature.enrolment])]
                else:
                    causes[signer, signature] = cause.decode()
    if unchecked:
        from models.evaluation.parallel import as_they_finish

        jobs = -1 if len(unchecked) > _FEW else 1
        found = as_they_finish(_fault_in, list(unchecked.values()), jobs)
        causes |= zip(unchecked, found, strict=True)
        with records.writing() as tx:
            for signer, signature in unchecked:
                if tx.subjects.kind_of(signer.subject):
                    note_checked(tx, signer.subject, signature.enrolment, causes[signer, signature])
    return [
        UnsoundEnrolment(signer.id, signature.label, cause)
        for (signer, signature), cause in causes.items()
        if cause
    ]


def _fault_in(references: list["Ink"]) -> str:
    """Empty if there is none."""
    from models.verification.enrolment import MIXED, OUTLIER, review_enrolment

    for scan in (ink for ink in references if ink.scanned):
        from models.scans.contents import more_than_a_signature

        if cause := more_than_a_signature(scan):
            return cause
    dropped = review_enrolment(references).dropped.values()
    if any(each.code == MIXED for each in dropped):
        return "the references seem to be by different people"
    if any(each.code == OUTLIER for each in dropped):
        return "a reference is unlike the others, and may be someone else's"
    return ""
