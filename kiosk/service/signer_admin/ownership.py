"""Which records are one person's: those that an export hands over and an erasure removes.

An id is not a person. Beside its holder's records, it can be on an enrolment that a fleet set
aside, and on visits in which someone gave it while nobody held it.
"""

from collections.abc import Sequence

import msgspec

from kiosk.service import history, text
from kiosk.service.errors import BadValueError, UnknownSignerError
from kiosk.service.signers.finding import holders_of, require_signer
from kiosk.service.signers.signer import Signer
from kiosk.service.visits import storage
from kiosk.store.log.facts import CapturedFacts, DisclosedFacts, Facts, VisitFinishedFacts
from kiosk.store.tables.names import folded
from kiosk.store.tables.subjects import SubjectKind
from kiosk.store.transaction import Transaction

_VISITS_NAMED = 5


class RecordsUnderId(msgspec.Struct, frozen=True):
    """What carries an id without being its holder's: other enrolments, and the ids of visits."""

    enrolments: list[Signer]
    visits: list[str]

    @property
    def descriptions(self) -> list[str]:
        """A line for each enrolment and one for the visits, with the option that names them."""
        lines = [
            f"the enrolment of {one.name or 'someone unnamed'} (--enrolment {one.subject})"
            for one in self.enrolments
        ]
        if self.visits:
            listed = ", ".join(self.visits[:_VISITS_NAMED])
            more = len(self.visits) - _VISITS_NAMED
            lines.append(
                "visits by someone not enrolled (--receipt VISIT for one, --unenrolled for all):"
                f" {listed}{f' and {more:,} more' if more > 0 else ''}"
            )
        return lines


def subjects_of(tx: Transaction, signer_id: str, subject: str | None = None) -> list[str]:
    """The records of an id's holder. `subject` may also name an enrolment that was set aside."""
    if subject in _set_aside(tx, signer_id):
        return [subject]
    holders = holders_of(tx, signer_id)
    if subject is None and len(holders) != 1:
        found = "; and on ".join(other_records(tx, signer_id).descriptions)
        if holders:
            raise BadValueError(f"say whom you mean: the id {signer_id!r} is on {found}")
        if found:
            raise UnknownSignerError(f"nobody is enrolled as {signer_id!r}, but it is on {found}")
    signer = require_signer(tx, signer_id, subject)
    return [signer.subject, *_unfinished_enrolments(tx, signer)]


def other_records(tx: Transaction, signer_id: str, but_for: Sequence[str] = ()) -> RecordsUnderId:
    """All that carries the id, leaving out the subjects in `but_for`."""
    enrolled = (*holders_of(tx, signer_id), *_set_aside(tx, signer_id))
    strangers = (one for one in strangers_who_gave(tx, signer_id) if one not in but_for)
    return RecordsUnderId(
        [history.current(tx, Signer, one) for one in enrolled if one not in but_for],
        [visit for stranger in strangers for visit in _visits_of(tx, stranger)],
    )


def strangers_who_gave(tx: Transaction, signer_id: str) -> list[str]:
    """The subjects of the visits in which that id was given while nobody held it."""
    return tx.subjects.named(SubjectKind.STRANGER, text.identifier("signer's id", signer_id))


def require_strangers(tx: Transaction, signer_id: str) -> list[str]:
    if strangers := strangers_who_gave(tx, signer_id):
        return strangers
    raise UnknownSignerError(f"nobody gave the id {signer_id!r} without being enrolled")


def stranger_of(tx: Transaction, receipt_id: str) -> str:
    """The subject of a visit by someone who is not enrolled."""
    if tx.peers.all and receipt_id.isascii() and not tx.visits.status(receipt_id):
        for subject in tx.subjects.all(SubjectKind.STRANGER):
            if receipt_id in _visits_of(tx, subject):
                return subject
    visit = storage.load(tx, receipt_id)
    if visit.enrolled:
        raise BadValueError(
            f"that visit is by {visit.signer!r}, who is enrolled:"
            f" name them, with --enrolment {visit.subject}"
        )
    return visit.subject


def _set_aside(tx: Transaction, signer_id: str) -> list[str]:
    return tx.subjects.named(SubjectKind.SET_ASIDE, text.identifier("signer's id", signer_id))


def _visits_of(tx: Transaction, stranger: str) -> list[str]:
    if own := tx.visits.of_subject(stranger):
        return own
    # Other terminals' visits are in no index here.
    stated = tx.log.all_facts(list(tx.log.about(stranger)), Facts)
    of_visits = CapturedFacts, VisitFinishedFacts, DisclosedFacts
    return sorted({facts.visit for facts in stated if isinstance(facts, of_visits) and facts.visit})


def _unfinished_enrolments(tx: Transaction, signer: Signer) -> list[str]:
    """Earlier attempts to enrol them, known by their name beside their id."""
    visits = (
        storage.load(tx, visit_id)
        for stranger in strangers_who_gave(tx, signer.id)
        for visit_id in tx.visits.of_subject(stranger)
    )
    named = ((one, one.invitation.enrolment if one.invitation else one.request) for one in visits)
    return [
        visit.subject
        for visit, asked in named
        if signer.name and folded(asked.name) == folded(signer.name)
    ]
