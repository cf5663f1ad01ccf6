"""Events as the hub holds them: encrypted once more under the fleet's key, and checked on return.

An event travels as a header (its entry) and a body (its subject's key, then its sealed payload).
Since each body carries the key, events open in any order, and when the hub deletes a subject's
bodies it deletes the key with them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from kiosk.fleet.errors import BrokenChainError
from kiosk.service.replication.intake import VerifiedEvent, break_in_chain
from kiosk.service.replication.replica import Replica
from kiosk.store.codec import encode, parse
from kiosk.store.errors import StoreDamagedError
from kiosk.store.keys.keyring import KEY_BYTES, seal, unseal
from kiosk.store.log.entry import EVENT_VERSION, Entry
from kiosk.store.log.log import ChainHead
from kiosk.store.log.peers import Peer

# A verdict may have to wait for the store while one batch is written, so batches are small.
BATCH_EVENTS = 100
BATCH_BYTES = 1_000_000
# A logical clock must fit SQLite's integers, with room to count on.
_MAX_CLOCK = 2**62


class EncryptedEvent(NamedTuple):
    """A row of the hub's events. `epoch` names its key, and `body` is None once deleted."""

    position: int
    terminal: str
    sequence: int
    epoch: int
    header: bytes
    body: bytes | None


@dataclass
class OutgoingBatch:
    """A run of one chain's events, and what the hub is to delete because of them."""

    terminal: str
    epoch: int
    after: ChainHead
    last: ChainHead
    subjects: list[str] = field(default_factory=list)
    headers: list[bytes] = field(default_factory=list)
    bodies: list[bytes | None] = field(default_factory=list)
    tombstones: list[str] = field(default_factory=list)
    deleted: list[str] = field(default_factory=list)


def next_batch(
    replica: Replica, terminal: str, after: ChainHead, keys: Sequence[bytes]
) -> OutgoingBatch:
    """That terminal's events that follow `after`, under the newest key. It may be empty."""
    batch, key = OutgoingBatch(terminal, len(keys) - 1, after, after), keys[-1]
    for event in replica.read_chain(terminal, after.sequence, BATCH_EVENTS, BATCH_BYTES):
        entry = event.entry
        body = seal(key, f"body {entry.id}", event.key + event.sealed) if event.sealed else None
        batch.subjects.append(entry.subject)
        batch.headers.append(seal(key, f"header {entry.id}", encode(entry)))
        batch.bodies.append(body)
        batch.deleted += event.deleted_payloads
        if event.is_erasure:
            batch.tombstones.append(entry.subject)
        batch.last = event.head
    return batch


def decrypt_event(encrypted: EncryptedEvent, keys: Sequence[bytes], author: Peer) -> VerifiedEvent:
    """Raises unless `author` signed that very entry, and the payload is the one that it names."""
    name = f"{encrypted.terminal}:{encrypted.sequence}"
    unreadable = BrokenChainError(f"entry {name} on the hub is forged or damaged")
    if not 0 <= encrypted.epoch < len(keys):
        raise unreadable
    try:
        entry = parse(Entry, unseal(keys[encrypted.epoch], f"header {name}", encrypted.header))
        in_range = 0 < entry.clock < _MAX_CLOCK and entry.trusted in (0, 1) and entry.version > 0
        if entry.id != name or not in_range or not entry.is_signed_by(author.key):
            raise unreadable
        if entry.version > EVENT_VERSION:
            raise BrokenChainError(f"entry {name} is from a later sigkiosk: upgrade this one")
        if encrypted.body is None:
            return VerifiedEvent.opened(entry)
        body = unseal(keys[encrypted.epoch], f"body {name}", encrypted.body)
        return VerifiedEvent.opened(entry, body[:KEY_BYTES], body[KEY_BYTES:])
    except (StoreDamagedError, ValueError):
        raise unreadable from None


def require_follows(end: ChainHead, entry: Entry) -> None:
    if fault := break_in_chain(end, entry):
        raise BrokenChainError(fault)
