"""What an exchange is to send and fetch, worked out from where each chain ends. No I/O.

For each peer, the chain's end here is compared with its end on the hub:

| The hub's chain is...                   | Then                                             |
|-----------------------------------------|--------------------------------------------------|
| longer                                  | fetch the rest, as far as it counts              |
| no longer, and ends on an entry of ours | send the rest. Our own chain stays open for more |
| no longer, and ends on another entry    | a fork, unless that entry is past a revocation   |

A fork under a longer chain shows later, when the first entry fetched does not follow ours.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from kiosk.fleet.encryption import require_follows
from kiosk.fleet.errors import BrokenChainError
from kiosk.service.replication.intake import VerifiedEvent
from kiosk.store.log.log import ChainHead
from kiosk.store.log.peers import Peer

# Half of each hash is kept, since a chain may have millions of entries.
_DIGEST_BYTES = 16


class ChainEnds(NamedTuple):
    """How one chain stands. `hash_here` is that of our entry at the hub's last sequence number."""

    on_hub: ChainHead
    length_here: int
    hash_here: str


@dataclass(frozen=True)
class SyncPlan:
    """By terminal: the entry after which to send, and the first sequence number to fetch."""

    to_send: dict[str, ChainHead] = field(default_factory=dict)
    to_fetch: dict[str, int] = field(default_factory=dict)
    forked: list[str] = field(default_factory=list)


def make_plan(own: str, peers: Mapping[str, Peer], chains: Mapping[str, ChainEnds]) -> SyncPlan:
    plan = SyncPlan()
    for terminal, peer in peers.items():
        on_hub, length_here, hash_here = chains[terminal]
        if on_hub.sequence > length_here:
            if peer.counts(length_here + 1):
                plan.to_fetch[terminal] = length_here + 1
        elif hash_here != on_hub.hash:
            if peer.counts(on_hub.sequence):
                plan.forked.append(terminal)
        elif on_hub.sequence < length_here or terminal == own:
            plan.to_send[terminal] = on_hub
    return plan


def start_position(hub_position: int, first_wanted: int | None) -> int:
    """The position on the hub after which to read.

    Never later than `hub_position`, which was read before the chains' ends: whatever came since
    is in no plan, and must still be read.
    """
    return min(hub_position, first_wanted - 1) if first_wanted else hub_position


@dataclass(frozen=True)
class EndedChain:
    """The entries of a revoked or replaced terminal that lead to the end named in the roster.

    A stolen terminal could sign a different history, so its signature alone proves nothing.
    """

    after: int
    digests: bytes = field(repr=False)

    @classmethod
    def checked(cls, peer: Peer, start: ChainHead, events: Iterable[VerifiedEvent]) -> Self:
        """`events` are those that count and follow `start`, which is our end of the chain."""
        end, digests = start, bytearray()
        for event in events:
            require_follows(end, event.entry)
            end = event.head
            digests += _digest(event)
        if end.hash != peer.last_hash:
            raise BrokenChainError(
                f"the hub's log of {peer.terminal} does not end where the roster says"
            )
        return cls(start.sequence, bytes(digests))

    def __contains__(self, event: VerifiedEvent) -> bool:
        offset = (event.entry.sequence - self.after - 1) * _DIGEST_BYTES
        return offset >= 0 and self.digests.startswith(_digest(event), offset)


def _digest(event: VerifiedEvent) -> bytes:
    return bytes.fromhex(event.hash)[:_DIGEST_BYTES]
