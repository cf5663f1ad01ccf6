"""Events as the hub holds them, encrypted once more under the fleet's key.

Each body carries its subject's key. So events open in any order, and when the hub drops a
subject's bodies it drops the key with them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from kiosk.fleet.errors import BrokenChainError
from kiosk.service.events import Kind
from kiosk.store.codec import Facts, encode, parse
from kiosk.store.errors import StoreDamagedError
from kiosk.store.keys.cipher import KEY_BYTES, seal, unseal
from kiosk.store.log.entry import EVENT_VERSION, TOMBSTONE, Entry
from kiosk.store.log.log import ChainHead, open_payload
from kiosk.store.log.peers import Peer
from kiosk.store.transaction import Transaction

# A verdict may have to wait for the store while one batch is written, so batches are small.
BATCH_EVENTS = 100
BATCH_BYTES = 1_000_000
_MAX_CLOCK = 2**62


class EncryptedEvent(NamedTuple):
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


@dataclass(frozen=True)
class VerifiedEvent:
    """An event whose signature holds. Without a body, it has no key, payload or facts."""

    entry: Entry
    hash: str
    key: bytes = field(default=b"", repr=False)
    sealed: bytes | None = None
    facts: Facts | None = None


def pack(tx: Transaction, terminal: str, after: ChainHead, keys: Sequence[bytes]) -> OutgoingBatch:
    batch, size = OutgoingBatch(terminal, len(keys) - 1, after, after), 0
    for sequence in range(after.sequence + 1, after.sequence + 1 + BATCH_EVENTS):
        event = tx.log.get(f"{terminal}:{sequence}")
        if event is None or size >= BATCH_BYTES or not tx.peers.counts(event.entry):
            break
        entry, body = event.entry, None
        # Damage must stop here: on the hub it would hold up this chain for everyone.
        tx.log.require_genuine(entry)
        if event.sealed and (payload := tx.log.open(event)):
            content = tx.keyring.key_of(entry.subject) + event.sealed
            body = seal(keys[-1], f"body {entry.id}", content)
            size += len(body)
            if entry.kind == Kind.PAYLOADS_DELETED:
                batch.deleted += payload.facts["entries"]
        if entry.kind == TOMBSTONE:
            batch.tombstones.append(entry.subject)
        batch.subjects.append(entry.subject)
        batch.headers.append(seal(keys[-1], f"header {entry.id}", encode(entry)))
        batch.bodies.append(body)
        batch.last = ChainHead(sequence, entry.hash)
    return batch


def decrypt_event(encrypted: EncryptedEvent, keys: Sequence[bytes], author: Peer) -> VerifiedEvent:
    name = f"{encrypted.terminal}:{encrypted.sequence}"
    unreadable = BrokenChainError(f"entry {name} on the hub is forged or damaged")
    if not 0 <= encrypted.epoch < len(keys):
        raise unreadable
    try:
        header = unseal(keys[encrypted.epoch], f"header {name}", encrypted.header)
        entry = parse(Entry, header)
        in_range = 0 < entry.clock < _MAX_CLOCK and entry.trusted in (0, 1) and entry.version > 0
        if entry.id != name or not in_range or not entry.is_signed_by(author.key):
            raise unreadable
        if entry.version > EVENT_VERSION:
            raise BrokenChainError(f"entry {name} is from a later sigkiosk: upgrade this one")
        if encrypted.body is None:
            return VerifiedEvent(entry, entry.hash)
        body = unseal(keys[encrypted.epoch], f"body {name}", encrypted.body)
        key, sealed = body[:KEY_BYTES], body[KEY_BYTES:]
        return VerifiedEvent(entry, entry.hash, key, sealed, open_payload(entry, sealed, key).facts)
    except (StoreDamagedError, ValueError):
        raise unreadable from None


def require_follows(end: ChainHead, entry: Entry) -> None:
    """A chain's first entry may name anything before it, since a restored terminal's does."""
    if entry.sequence != end.sequence + 1:
        raise BrokenChainError(f"entry {entry.terminal}:{end.sequence + 1} is missing from the hub")
    if end.sequence and entry.previous != end.hash:
        raise BrokenChainError(f"entry {entry.id} on the hub does not follow the entry before it")
