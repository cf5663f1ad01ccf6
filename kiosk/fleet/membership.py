"""What a terminal keeps about its fleet, encrypted in its own store."""

import socket
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count

import pyrage

from kiosk.fleet.errors import NoFleetError
from kiosk.fleet.roster import JoinRequest, Roster, open_grant
from kiosk.store.keys.identity import Identity
from kiosk.store.log.peers import Peer
from kiosk.store.transaction import Transaction

_MEMBERSHIP = "fleet"


@dataclass(frozen=True)
class Credential:
    """`secret` is the age key that opens grants."""

    signing_seed: str = field(repr=False)
    secret: str = field(repr=False)

    @cached_property
    def identity(self) -> Identity:
        return Identity(self.signing_seed, "")


@dataclass(frozen=True)
class Membership:
    """Credentials are newest first. A restored terminal keeps the old ones, so that a fleet's
    only administrator can come back from its backup and approve itself."""

    fleet: str
    address: dict[str, str] = field(repr=False)
    credentials: tuple[Credential, ...] = ()

    def with_credential_for(self, identity: Identity) -> "Membership":
        if self.credentials and self.credentials[0].signing_seed == identity.signing_seed:
            return self
        new = Credential(identity.signing_seed, str(pyrage.x25519.Identity.generate()))
        return replace(self, credentials=(new, *self.credentials))

    def request(self, tx: Transaction) -> JoinRequest:
        (_, own), *older = tx.identity.public_keys.items()
        ends = ((key.public_bytes_raw().hex(), tx.log.end_of(name)) for name, key in older)
        return JoinRequest(
            self.fleet,
            own.public_bytes_raw().hex(),
            str(pyrage.x25519.Identity.from_str(self.credentials[0].secret).to_public()),
            socket.gethostname(),
            tuple(Peer(key, end.sequence, end.hash) for key, end in ends),
        )

    def keys(self, roster: Roster) -> list[bytes]:
        """The fleet's key of each epoch. None at all, unless the newest was granted to it."""
        for one in self.credentials:
            if roster.is_active(one.identity.terminal):
                return open_grant(roster.members[one.identity.terminal].grant, one.secret)
        return []


def find_membership(tx: Transaction) -> Membership | None:
    return tx.local.get(_MEMBERSHIP, Membership)


def require_membership(tx: Transaction) -> Membership:
    if membership := find_membership(tx):
        return membership
    raise NoFleetError("this terminal is in no fleet: see `sigkiosk fleet create` and `fleet join`")


def save_membership(tx: Transaction, membership: Membership) -> None:
    tx.local.put(_MEMBERSHIP, membership)


def load_roster(tx: Transaction, fleet: str) -> Roster:
    roster = Roster(fleet)
    for number in count(1):
        if (signed := tx.local.get(f"decree {number}", str)) is None:
            break
        roster.add(signed.encode())
    return roster


def save_roster(tx: Transaction, roster: Roster) -> bool:
    """False if the store has it all already, as when another process synced first."""
    saved = tx.local.get("decrees", int) or 0
    if saved >= len(roster.changes):
        return False
    for number, signed in enumerate(roster.changes[saved:], saved + 1):
        tx.local.put(f"decree {number}", signed.decode())
    tx.local.put("decrees", len(roster.changes))
    return True
