"""A subject's state is a function of its events. This keeps the two in step."""

from datetime import datetime
from typing import Protocol, Self, TypeVar

from kiosk.service.events import Kind
from kiosk.store.codec import Facts, Payload, decode, encode
from kiosk.store.errors import StoreDamagedError
from kiosk.store.log.entry import TOMBSTONE, Entry
from kiosk.store.transaction import Transaction

# These change no state, so they are logged without `record`.
INERT = (Kind.VISIT_FINISHED, Kind.CAPTURED, Kind.DISCLOSED)


class State(Protocol):
    @property
    def subject(self) -> str: ...

    @property
    def marks(self) -> tuple[str, ...]:
        """The ids of the entries that still stand, and that a later one may clear."""

    def __init__(self, subject: str) -> None: ...

    def after(self, entry: Entry, facts: Facts | None) -> Self:
        """`facts` is None once the payload is deleted. An unknown kind changes nothing."""


_State = TypeVar("_State", bound=State)


def replayed(tx: Transaction, shape: type[_State], subject: str) -> _State:
    """An erased subject's state is blank, whatever else the log says of them."""
    state = shape(subject)
    if tx.subjects.kind_of(subject) is None:
        return state
    for event in tx.log.about(subject):
        tx.log.require_genuine(event.entry)
        if event.entry.kind == TOMBSTONE:
            raise StoreDamagedError(f"{subject} was erased, and has been put back")
        if tx.peers.counts(event.entry):
            payload, arrived_ms = tx.log.open(event), tx.log.arrived_running_ms(event.position)
            facts = in_local_time(event.entry, payload.facts if payload else None, arrived_ms)
            state = state.after(event.entry, facts)
    return state


def in_local_time(entry: Entry, facts: Facts | None, arrived_ms: int | None) -> Facts | None:
    """What another terminal did is timed from its arrival, so no clock can shorten a wait."""
    if facts is None or arrived_ms is None:
        return facts
    local = {**facts, "running_ms": arrived_ms}
    if entry.kind == Kind.LEARNED:
        local["at"] = {**facts["at"], "running_ms": arrived_ms}
    if entry.kind == Kind.ENROLLED and facts["until_running_ms"]:
        made_utc_ms = round(datetime.fromisoformat(entry.utc).timestamp() * 1000)
        local["until_running_ms"] = arrived_ms + facts["until_utc_ms"] - made_utc_ms
    return local


def unseen(marks: tuple[str, ...], entry: Entry, facts: Facts | None) -> tuple[str, ...]:
    """The marks that an entry which clears them knew nothing of, and so leaves standing."""
    if facts is None:
        return ()
    return tuple(m for m in _not_by(entry.terminal, marks) if m not in facts.get("seen", ()))


def _not_by(terminal: str, marks: tuple[str, ...]) -> list[str]:
    return [mark for mark in marks if not mark.startswith(terminal)]


def current(tx: Transaction, shape: type[_State], subject: str) -> _State:
    """A saved state counts only while no later event has come, so an old one put back does not.

    A migration that changes a state's shape need only clear the saved ones.
    """
    saved = tx.subjects.state(subject, tx.log.last_position_about(subject, but_for=INERT))
    return decode(shape, saved) if saved else replayed(tx, shape, subject)


def save(tx: Transaction, state: State) -> None:
    position = tx.log.last_position_about(state.subject, but_for=INERT)
    tx.subjects.save_state(state.subject, position, encode(state))


def record(
    tx: Transaction, state: _State, kind: str, facts: Facts, ink: bytes = b""
) -> tuple[_State, Entry]:
    if seen := _not_by(tx.identity.terminal, state.marks):
        facts = {**facts, "seen": seen}
    entry = tx.log.append(kind, state.subject, Payload.of(facts, ink))
    state = state.after(entry, facts)
    save(tx, state)
    return state, entry
