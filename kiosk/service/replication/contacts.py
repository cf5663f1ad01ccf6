"""Up to what time this terminal holds all that each other terminal did.

A chain's last entry proves a time. For a terminal that has been quiet since, the hub's word is
taken that it was in contact later, with nothing more to send.
"""

from collections.abc import Mapping
from typing import NamedTuple

from kiosk.store.clock import iso_utc
from kiosk.store.store import Store
from kiosk.store.transaction import Transaction

_HEARD = "heard until"
# Times are rounded down to this, so that the card is seldom written to.
_STEP_MS = 15 * 60_000


class Contact(NamedTuple):
    """How long a terminal's log was when it last reported to the hub, and how long ago that is."""

    sequence: int
    age_s: int


def note_contacts(store: Store, contacts: Mapping[str, Contact]) -> None:
    with store.reading() as tx:
        known = _noted(tx)
        heard = known | {
            terminal: iso_utc((tx.now.utc_ms - contact.age_s * 1000) // _STEP_MS * _STEP_MS)
            for terminal, contact in contacts.items()
            if terminal in _others(tx) and contact.sequence <= tx.log.end_of(terminal).sequence
        }
    if heard != known:
        with store.writing() as tx:
            tx.local.put(_HEARD, heard)


def heard_until(tx: Transaction) -> dict[str, str | None]:
    """That time for each terminal that may have more to send. None if nothing has come from it."""
    noted, heard = _noted(tx), {}
    for terminal in _others(tx):
        length = tx.log.end_of(terminal).sequence
        if tx.peers.all[terminal].counts(length + 1):
            last = tx.log.get(f"{terminal}:{length}")
            heard[terminal] = max(last.entry.utc, noted.get(terminal, "")) if last else None
    return heard


def _others(tx: Transaction) -> list[str]:
    return [terminal for terminal in tx.peers.all if terminal != tx.identity.terminal]


def _noted(tx: Transaction) -> dict[str, str]:
    return tx.local.get(_HEARD, dict[str, str]) or {}
