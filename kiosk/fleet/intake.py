"""Takes other terminals' events into the store. The result does not depend on their order."""

from collections.abc import Iterable, Mapping
from contextlib import suppress

from kiosk.fleet.errors import BrokenChainError
from kiosk.fleet.parcels import Delivery, require_link
from kiosk.service import history, visit_steps
from kiosk.service.erasure import erase_subjects
from kiosk.service.events import Kind
from kiosk.service.operators import Operator
from kiosk.service.signer import Signer
from kiosk.store.entry import TOMBSTONE
from kiosk.store.log import Head
from kiosk.store.peers import Peer
from kiosk.store.subjects import SubjectKind
from kiosk.store.transaction import Transaction

_SHAPES: dict[str, type[history.State]] = {
    SubjectKind.SIGNER: Signer,
    SubjectKind.OPERATOR: Operator,
}
_NAMING = (Kind.ENROLLED, Kind.PIN_SET, Kind.SET_ASIDE)
_UNNAMED = (SubjectKind.FOREIGN, SubjectKind.STRANGER)
# What retention deletes. An order to delete anything else is not followed.
_PERISHABLE = (Kind.TRY_ACCEPTED, Kind.TRY_FAILED, Kind.LEARNED, Kind.CAPTURED, Kind.VISIT_FINISHED)
# A member's facts that make no sense must stop that one subject, and not the whole fleet's sync.
_NONSENSE = (KeyError, TypeError, ValueError, AttributeError)


def take_in(tx: Transaction, deliveries: Iterable[Delivery]) -> dict[str, str]:
    """Passes over what it has already. Gives the fault of each chain that does not link up."""
    ends: dict[str, Head] = {}
    faults: dict[str, str] = {}
    for delivery in deliveries:
        entry = delivery.entry
        end = ends.get(entry.terminal) or tx.log.end_of(entry.terminal)
        if entry.sequence <= end.sequence or entry.terminal in faults or not tx.peers.counts(entry):
            continue
        try:
            require_link(end, entry)
        except BrokenChainError as error:
            faults[entry.terminal] = str(error)
            continue
        _take(tx, delivery)
        ends[entry.terminal] = Head(entry.sequence, delivery.hash)
    if ends:
        tx.log.mark_arrival()
    return faults


def _take(tx: Transaction, delivery: Delivery) -> None:
    entry, facts, sealed = delivery.entry, delivery.facts, delivery.sealed
    subject = entry.subject
    kind = tx.subjects.kind_of(subject)
    if entry.kind == TOMBSTONE:
        if kind and kind != SubjectKind.TERMINAL:
            tx.destroy(subject)
        tx.log.receive(entry, None)
        return
    if kind is None and sealed and not tx.log.has_tombstone(subject):
        kind = SubjectKind.FOREIGN
        tx.keyring.adopt(subject, kind, delivery.key)
    if kind is None or (sealed and tx.keyring.key_of(subject) != delivery.key):
        tx.log.receive(entry, None)
        return

    # Mostly an event follows all that is known of its subject, and costs one step.
    shape, before = _SHAPES.get(kind), None
    if shape and entry.kind not in (*_NAMING, *history.INERT) and tx.log.comes_last(entry):
        with suppress(*_NONSENSE):
            before = history.current(tx, shape, subject)
    tx.log.receive(entry, sealed)
    with suppress(*_NONSENSE):
        if entry.kind in history.INERT:
            if kind == SubjectKind.FOREIGN and facts and entry.kind == Kind.VISIT_FINISHED:
                # So that erasing the id finds the visit. An enrolment may yet claim the subject.
                tx.subjects.label(subject, SubjectKind.STRANGER, facts["signer"])
        elif before:
            local_facts = history.in_local_time(entry, facts, tx.now.running_ms)
            history.save(tx, state := before.after(entry, local_facts))
            if isinstance(state, Signer) and entry.kind in (Kind.UNLOCKED, Kind.RESUMED):
                visit_steps.release_held(tx, state)
            if entry.kind == Kind.SIGNATURE_REMOVED:
                tx.derived.clear(subject)
        elif shape or entry.kind in _NAMING:
            _work_out(tx, subject)
        elif entry.kind == Kind.PAYLOADS_DELETED and facts:
            _delete_payloads(tx, facts["entries"])


def _work_out(tx: Transaction, subject: str) -> None:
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
    tx.derived.clear(subject)


def _delete_payloads(tx: Transaction, entry_ids: Iterable[str]) -> None:
    events = (tx.log.get(entry_id) for entry_id in entry_ids if entry_id.count(":") == 1)
    entries = [one.entry for one in events if one and one.sealed and one.entry.kind in _PERISHABLE]
    if entries:
        tx.log.delete_payloads(entry.id for entry in entries)
        for subject in {entry.subject for entry in entries}:
            _work_out(tx, subject)
        tx.scrub_after_commit()


def set_peers(tx: Transaction, peers: Mapping[str, Peer]) -> None:
    """Undoes what a revoked terminal did after its last good entry, if any of that is here."""
    earlier = tx.peers.all
    tx.peers.replace(peers)
    for terminal, peer in peers.items():
        last = peer.last_sequence
        if last is None or earlier.get(terminal) == peer or terminal == tx.identity.terminal:
            continue
        void = tx.log.kinds_and_subjects(terminal, after=last)
        for subject in {subject for _, subject in void}:
            with suppress(*_NONSENSE):
                _work_out(tx, subject)
        # A destroyed key cannot come back, so the others must lose it too, or they would differ.
        gone = {one for kind, one in void if kind == TOMBSTONE and not tx.subjects.kind_of(one)}
        if gone:
            erase_subjects(tx, sorted(gone), "the fleet", f"erased by revoked terminal {terminal}")
