"""A subject's state is a function of its events. This keeps the two in step."""

from typing import Protocol, Self, TypeVar

from kiosk.service.events import Kind
from kiosk.store.codec import Facts, Payload, decode, encode
from kiosk.store.entry import TOMBSTONE, Entry
from kiosk.store.errors import StoreDamagedError
from kiosk.store.transaction import Transaction

# These change no state, so they are logged without `record`.
_INERT = (Kind.VISIT_FINISHED, Kind.CAPTURED, Kind.DISCLOSED)


class State(Protocol):
    @property
    def subject(self) -> str: ...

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
        payload = tx.log.open(event)
        state = state.after(event.entry, payload.facts if payload else None)
    return state


def current(tx: Transaction, shape: type[_State], subject: str) -> _State:
    """A saved state counts only while no later event has come, so an old one put back does not.

    A migration that changes a state's shape need only clear the saved ones.
    """
    saved = tx.subjects.state(subject, tx.log.last_position_about(subject, but_for=_INERT))
    return decode(shape, saved) if saved else replayed(tx, shape, subject)


def record(
    tx: Transaction, state: _State, kind: str, facts: Facts, ink: bytes = b""
) -> tuple[_State, Entry]:
    entry = tx.log.append(kind, state.subject, Payload.of(facts, ink))
    state = state.after(entry, facts)
    tx.subjects.save_state(state.subject, tx.log.position, encode(state))
    return state, entry
