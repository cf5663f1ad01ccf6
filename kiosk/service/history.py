"""A subject's state is a function of its events. This keeps the two in step."""

from typing import Protocol, Self, TypeVar

from kiosk.store.codec import Facts, Payload, decode, encode
from kiosk.store.entry import Entry
from kiosk.store.transaction import Transaction


class State(Protocol):
    @property
    def subject(self) -> str: ...

    def __init__(self, subject: str) -> None: ...

    def after(self, entry: Entry, facts: Facts | None) -> Self:
        """`facts` is None once the payload is deleted. An unknown kind changes nothing."""


_State = TypeVar("_State", bound=State)


def replayed(tx: Transaction, shape: type[_State], subject: str) -> _State:
    state = shape(subject)
    for event in tx.log.about(subject):
        payload = tx.log.open(event)
        state = state.after(event.entry, payload.facts if payload else None)
    return state


def current(tx: Transaction, shape: type[_State], subject: str) -> _State:
    """A migration that changes a state's shape need only clear the saved ones."""
    saved = tx.subjects.state(subject)
    return decode(shape, saved) if saved else replayed(tx, shape, subject)


def record(
    tx: Transaction, state: _State, kind: str, facts: Facts, ink: bytes = b""
) -> tuple[_State, Entry]:
    entry = tx.log.append(kind, state.subject, Payload.of(facts, ink))
    state = state.after(entry, facts)
    tx.subjects.save_state(state.subject, encode(state))
    return state, entry
