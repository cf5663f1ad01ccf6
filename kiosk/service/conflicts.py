"""Ids that two terminals enrolled before either heard of the other. Staff decide who keeps one."""

from kiosk.service import history, text
from kiosk.service.errors import BadValueError
from kiosk.service.events import Kind
from kiosk.service.records import Records
from kiosk.service.signer import Signer
from kiosk.service.staff import Staff
from kiosk.store.tables.subjects import SubjectKind


def conflicts(records: Records) -> list[list[Signer]]:
    """The rival enrolments of each such id."""
    with records.reading() as tx:
        groups = tx.subjects.namesakes(SubjectKind.SIGNER)
        return [[history.current(tx, Signer, subject) for subject in group] for group in groups]


def keep_enrolment(records: Records, signer_id: str, enrolment: str, by: Staff) -> None:
    """Gives the id to one enrolment. The others stay as evidence, until each is erased."""
    signer_id = text.identifier("signer's id", signer_id)
    with records.writing() as tx:
        rivals = tx.subjects.named(SubjectKind.SIGNER, signer_id)
        kept = enrolment.strip().lower()
        if kept not in rivals:
            raise BadValueError(
                f"{signer_id!r} has no such enrolment: `sigkiosk fleet conflicts` lists them"
            )
        for subject in sorted(set(rivals) - {kept}):
            signer = history.current(tx, Signer, subject)
            facts = {"signer": signer.id, "kept": kept, "by": by.checked(tx)}
            history.record(tx, signer, Kind.SET_ASIDE, facts)
            tx.subjects.label(subject, SubjectKind.SET_ASIDE)
