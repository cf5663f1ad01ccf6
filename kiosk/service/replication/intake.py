"""Takes other terminals' events into the store, and applies them to signers and operators.

The result does not depend on the order in which chains arrive. An event that comes after all that
is known of its subject is applied as one step. Any other makes the subject's state be worked out
again from its whole history.
"""

import logging
import traceback
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Self

from kiosk.service import history, legal_holds
from kiosk.service.access.operator import Operator
from kiosk.service.erasure import erase_subjects, remember_erased
from kiosk.service.signer_admin import biometrics
from kiosk.service.signer_admin.deletions import put_off_erasure
from kiosk.service.signers.signer import Signer
from kiosk.service.visits import lifecycle
from kiosk.service.visits.held import holds_keeping
from kiosk.service.visits.shared_records import note_groups_of
from kiosk.store.log.entry import Entry
from kiosk.store.log.facts import PayloadsDeletedFacts, RollbackExplainedFacts, VisitFinishedFacts
from kiosk.store.log.kinds import EventKind, Payload, Trait, kinds_with
from kiosk.store.log.log import ChainHead, open_payload
from kiosk.store.log.peers import Peer
from kiosk.store.tables.subjects import SubjectKind
from kiosk.store.transaction import Transaction

_SHAPES: dict[str, type[history.SubjectState]] = {
    SubjectKind.SIGNER: Signer,
    SubjectKind.OPERATOR: Operator,
}
_UNNAMED = (SubjectKind.FOREIGN, SubjectKind.STRANGER)

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class VerifiedEvent:
    """An event whose signature holds, as it passes between the service and the fleet.

    `key` is its subject's. Once its payload is deleted, it has no key either.
    """

    entry: Entry
    hash: str
    key: bytes = field(default=b"", repr=False)
    sealed: bytes | None = None
    payload: Payload | None = None

    @classmethod
    def opened(cls, entry: Entry, key: bytes = b"", sealed: bytes | None = None) -> Self:
        """Raises StoreDamagedError if that is not the entry's payload, or not its key."""
        if sealed is None:
            return cls(entry, entry.hash)
        return cls(entry, entry.hash, key, sealed, open_payload(entry, sealed, key))

    @property
    def head(self) -> ChainHead:
        return ChainHead(self.entry.sequence, self.hash)

    @property
    def is_erasure(self) -> bool:
        return self.entry.kind == EventKind.TOMBSTONE

    @property
    def deleted_payloads(self) -> list[str]:
        """The ids of the entries whose payloads this event deleted."""
        facts = self.payload.facts(PayloadsDeletedFacts) if self.payload else None
        return list(facts.entries) if facts else []

    @property
    def is_rollback(self) -> bool:
        return self.entry.kind == EventKind.LOG_WENT_BACKWARDS

    @property
    def explained_rollback(self) -> str | None:
        """The id of the rollback's entry for which this event gives a reason."""
        facts = self.payload.facts(RollbackExplainedFacts) if self.payload else None
        return facts.entry if facts else None


def break_in_chain(end: ChainHead, entry: Entry) -> str | None:
    """Why that entry cannot come next, if it cannot.

    A chain's first entry may name anything before it, since a restored terminal's does.
    """
    if entry.sequence != end.sequence + 1:
        return f"entry {entry.terminal}:{end.sequence + 1} is missing from the hub"
    if end.sequence and entry.previous != end.hash:
        return f"entry {entry.id} on the hub does not follow the entry before it"
    return None


def take_in(tx: Transaction, events: Iterable[VerifiedEvent]) -> dict[str, str]:
    """Adds the events that are new. Gives the fault of each chain that does not link up."""
    ends: dict[str, ChainHead] = {}
    faults: dict[str, str] = {}
    stale: set[str] = set()
    for event in events:
        entry = event.entry
        end = ends.get(entry.terminal) or tx.log.end_of(entry.terminal)
        if entry.sequence <= end.sequence or entry.terminal in faults or not tx.peers.counts(entry):
            continue
        if fault := break_in_chain(end, entry):
            faults[entry.terminal] = fault
            continue
        _take(tx, event, stale)
        ends[entry.terminal] = event.head
    for subject in stale:
        _work_out(tx, subject)
    if ends:
        tx.log.mark_arrival()
    return faults


@contextmanager
def _logging_failure(what: str) -> Iterator[None]:
    """Facts that make no sense, or a fault of ours, stop one subject and not the fleet's sync."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        # Not the error's own text, which may quote a name or an id.
        where = "".join(traceback.format_tb(error.__traceback__))
        _log.error("fleet: %s could not be applied: %s\n%s", what, type(error).__name__, where)


def _take(tx: Transaction, event: VerifiedEvent, stale: set[str]) -> None:
    """Adds one event. `stale` gathers the subjects to work out again, once for the batch."""
    entry, payload, sealed = event.entry, event.payload, event.sealed
    subject = entry.subject
    kind = tx.subjects.kind_of(subject)
    if entry.kind == EventKind.TOMBSTONE:
        _take_tombstone(tx, entry)
        return
    if kind is None and sealed and not tx.log.has_tombstone(subject):
        kind = SubjectKind.FOREIGN
        tx.keyring.adopt(subject, kind, event.key)
    if kind is None or (sealed and tx.keyring.key_of(subject) != event.key):
        tx.log.receive(entry, None)
        return

    # Mostly an event follows all that is known of its subject, and costs one step.
    shape, before = _SHAPES.get(kind), None
    is_step = entry.kind not in kinds_with(Trait.REDEFINES | Trait.INERT) and subject not in stale
    if shape and is_step and tx.log.comes_last(entry):
        with _logging_failure(f"entry {entry.id}"):
            before = history.current(tx, shape, subject)
    tx.log.receive(entry, sealed)
    biometrics.note_arrival(tx, entry)
    with _logging_failure(f"entry {entry.id}"):
        if entry.kind == EventKind.NAME_KEPT_EXACT:
            tx.subjects.mark_exact(subject)
        elif entry.kind in kinds_with(Trait.INERT):
            if payload and (facts := payload.facts(VisitFinishedFacts)):
                _note_finished(tx, entry, facts)
        elif before:
            local_facts = history.in_local_time(entry, payload, tx.now.running_ms)
            history.save(tx, state := before.after(entry, local_facts))
            if isinstance(state, Signer) and entry.kind in kinds_with(Trait.RELEASES):
                lifecycle.release_held(tx, state)
        elif entry.kind in kinds_with(Trait.REDEFINES):
            _work_out(tx, subject)
            tx.derived.clear(subject)
        elif shape:
            stale.add(subject)
        elif deleted := event.deleted_payloads:
            stale |= _delete_payloads(tx, deleted)


def _take_tombstone(tx: Transaction, entry: Entry) -> None:
    subject = entry.subject
    if tx.subjects.kind_of(subject) not in (None, SubjectKind.TERMINAL):
        if holds_keeping(tx, subject):
            put_off_erasure(tx, subject)
        else:
            remember_erased(tx, subject)
            note_groups_of(tx, subject)
            tx.destroy(subject)
    tx.log.receive(entry, None)


def _note_finished(tx: Transaction, entry: Entry, facts: VisitFinishedFacts) -> None:
    tx.finished_visits.add(entry, facts)
    if tx.subjects.kind_of(entry.subject) == SubjectKind.FOREIGN:
        # So that erasing the id finds the visit. An enrolment may yet claim the subject.
        tx.subjects.label(entry.subject, SubjectKind.STRANGER, facts.signer)


def _work_out(tx: Transaction, subject: str) -> None:
    with _logging_failure(f"the events of {subject}"):
        _label_and_save(tx, subject)


def _label_and_save(tx: Transaction, subject: str) -> None:
    """What a subject is, its name and its state, from those of its events that count."""
    was = tx.subjects.kind_of(subject)
    if was in (None, SubjectKind.TERMINAL, SubjectKind.TOKEN):
        return
    signer = history.replayed(tx, Signer, subject)
    if signer.id:
        kind = SubjectKind.SET_ASIDE if signer.set_aside else SubjectKind.SIGNER
        tx.subjects.label(subject, kind, signer.id)
        history.save(tx, signer)
    elif (operator := history.replayed(tx, Operator, subject)).name:
        tx.subjects.label(subject, SubjectKind.OPERATOR, operator.name)
        history.save(tx, operator)
    elif was not in _UNNAMED:
        # Its enrolment is void. The name stays, so that an erasure still finds the ink.
        is_operator = was == SubjectKind.OPERATOR
        tx.subjects.label(subject, SubjectKind.FOREIGN if is_operator else SubjectKind.SET_ASIDE)


def _delete_payloads(tx: Transaction, entry_ids: Iterable[str]) -> set[str]:
    """Gives the subjects that lost one."""
    events = (tx.log.get(entry_id) for entry_id in entry_ids if entry_id.count(":") == 1)
    holds_of = cache(partial(holds_keeping, tx))
    entries = [
        one.entry
        for one in events
        if one
        and one.sealed
        and one.entry.kind in kinds_with(Trait.PERISHABLE)
        and not legal_holds.put_off_if_held(tx, one, holds_of(one.entry.subject))
    ]
    if entries:
        tx.log.delete_payloads(entry.id for entry in entries)
        tx.scrub_after_commit()
    return {entry.subject for entry in entries}


def set_peers(tx: Transaction, peers: Mapping[str, Peer]) -> None:
    """Sets whose chains count, and undoes what a revoked one did after its last good entry."""
    earlier = tx.peers.all
    tx.peers.replace(peers)
    for terminal, peer in peers.items():
        last = peer.last_sequence
        if last is None or earlier.get(terminal) == peer or terminal == tx.identity.terminal:
            continue
        void = tx.log.kinds_and_subjects(terminal, after=last)
        for subject in {subject for _, subject in void}:
            _work_out(tx, subject)
            tx.derived.clear(subject)
        # A destroyed key cannot come back, so the others must lose it too, or they would differ.
        gone = {
            one
            for kind, one in void
            if kind == EventKind.TOMBSTONE and not tx.subjects.kind_of(one)
        }
        if gone:
            erase_subjects(tx, sorted(gone), "the fleet", f"erased by revoked terminal {terminal}")
