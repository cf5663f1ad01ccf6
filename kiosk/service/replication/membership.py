"""What a terminal keeps about its fleet, encrypted in its own store.

That is its membership, and the signed changes of the roster as it received them. Only
`kiosk.fleet` reads what those say. The names of the fields are part of the store's format.
"""

import socket
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count

from kiosk.store.keys.identity import Identity
from kiosk.store.transaction import Transaction

_MEMBERSHIP = "fleet"
_CHANGE = "decree {}"
_CHANGE_COUNT = "decrees"
_NAMES = "terminal names"


@dataclass(frozen=True)
class Credential:
    """A terminal's two private keys: one signs, and `secret` (an age key) opens the fleet's."""

    signing_seed: str = field(repr=False)
    secret: str = field(repr=False)

    @cached_property
    def identity(self) -> Identity:
        return Identity(self.signing_seed, "")


@dataclass(frozen=True)
class Membership:
    """The fingerprint of the fleet that this terminal has joined, its hub, and its credentials.

    Credentials are newest first. A restored terminal keeps the old ones, so that a fleet's only
    administrator can come back from its backup and approve itself.
    """

    fleet: str
    address: dict[str, str] = field(repr=False)
    credentials: tuple[Credential, ...] = ()

    def is_for(self, identity: Identity) -> bool:
        return bool(self.credentials) and self.credentials[0].signing_seed == identity.signing_seed

    def with_credential(self, credential: Credential) -> "Membership":
        return replace(self, credentials=(credential, *self.credentials))


def find_membership(tx: Transaction) -> Membership | None:
    return tx.local.get(_MEMBERSHIP, Membership)


def save_membership(tx: Transaction, membership: Membership) -> None:
    tx.local.put(_MEMBERSHIP, membership)


def terminal_names(tx: Transaction) -> dict[str, str]:
    """Each terminal's host name by its id, with the identities that this one has had."""
    return dict.fromkeys(tx.identity.public_keys, socket.gethostname()) | saved_names(tx)


def saved_names(tx: Transaction) -> dict[str, str]:
    return tx.local.get(_NAMES, dict[str, str]) or {}


def save_names(tx: Transaction, names: Mapping[str, str]) -> None:
    tx.local.put(_NAMES, dict(names))


def load_roster_changes(tx: Transaction) -> list[bytes]:
    changes = []
    for number in count(1):
        if (signed := tx.local.get(_CHANGE.format(number), str)) is None:
            break
        changes.append(signed.encode())
    return changes


def save_roster_changes(tx: Transaction, changes: Sequence[bytes]) -> bool:
    """False if the store has them all already, as when another process synced first."""
    saved = tx.local.get(_CHANGE_COUNT, int) or 0
    if saved >= len(changes):
        return False
    for number, signed in enumerate(changes[saved:], saved + 1):
        tx.local.put(_CHANGE.format(number), signed.decode())
    tx.local.put(_CHANGE_COUNT, len(changes))
    return True
