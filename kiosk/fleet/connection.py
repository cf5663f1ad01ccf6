"""A terminal's connection to its hub, over which it keeps the roster and the policy in step."""

import json
import socket
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Self

import pyrage

from kiosk.fleet.errors import (
    BrokenChainError,
    HubError,
    NoFleetError,
    NotAdministratorError,
    NotApprovedError,
    RevokedError,
    require_psycopg,
)
from kiosk.fleet.roster import (
    JoinRequest,
    Roster,
    RosterAction,
    RosterChange,
    fingerprint,
    open_grant,
    sign,
)
from kiosk.service.replication.membership import Credential, Membership
from kiosk.service.replication.policy import Policy
from kiosk.service.replication.replica import Replica
from kiosk.service.terminal_state import TerminalState
from kiosk.store.codec import encode, parse
from kiosk.store.errors import StoreDamagedError
from kiosk.store.keys.keyring import seal, unseal

if TYPE_CHECKING:
    from kiosk.fleet.hub import Hub, HubAddress

# Each retry follows someone else's write, so this many in a row mean that the hub is lying.
MAX_RETRIES = 50


def open_hub(address: "HubAddress") -> "Hub":
    # The one place that loads psycopg for a connection: it is optional, and slow to import.
    require_psycopg()
    from kiosk.fleet.hub import Hub

    return Hub(address)


class HubConnection:
    """This terminal's connection to the hub, with the roster and the keys that it last read.

    `keys` are the fleet's, one for each epoch. There are none until `read_roster`, and none for a
    terminal that is revoked or not yet approved.
    """

    def __init__(self, replica: Replica) -> None:
        self.replica = replica
        identity = replica.identity()
        if not _require_membership(replica).is_for(identity):
            replica.add_credential(new_credential(replica))
        self.membership, self.terminal = _require_membership(replica), identity.terminal
        self.roster = Roster.of(self.membership.fleet, replica.roster_changes())
        self.keys: list[bytes] = []
        self.hub = open_hub(self.membership.address)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.hub.close()

    def has_new_address(self) -> bool:
        return _require_membership(self.replica).address != self.membership.address

    def read_roster(self) -> None:
        """Takes the hub's new changes to the roster, and gives it those that it has lost."""
        known, claimed = self.roster.changes, self.hub.state().changes
        shared = min(claimed, len(known))
        theirs = self.hub.changes_from(shared)
        if shared and theirs[:1] != [known[shared - 1]]:
            is_ours = any(fingerprint(one) == self.roster.fleet for one in self.hub.changes_from(1))
            raise BrokenChainError(
                "the hub's roster is not the one that this terminal has followed"
                if is_ours
                else f"the hub now holds another fleet, not {self.roster.fleet}"
            )
        for number, signed in enumerate(known[shared:], shared + 1):
            self.hub.append_change(number, signed)
        if new := theirs[bool(shared) :]:
            self._add_to_roster(new)
        if not claimed <= len(self.roster.changes) <= self.hub.state().changes:
            raise HubError("the hub does not keep the fleet's roster")
        members = self.roster.members
        self.replica.save_names({terminal: one.request.name for terminal, one in members.items()})
        self.keys = self._granted_keys()
        if self.keys:
            self.replica.follow_policy(self._policy())

    def _add_to_roster(self, changes: list[bytes]) -> None:
        was_administrator = bool(self._administrator())
        for signed in changes:
            self.roster.add(signed)
        became = bool(self._administrator()) and not was_administrator
        self.replica.save_roster(
            self.roster.changes, self.roster.peers, became_administrator=became
        )

    def _granted_keys(self) -> list[bytes]:
        for one in self.membership.credentials:
            if self.roster.is_active(one.identity.terminal):
                return open_grant(self.roster.members[one.identity.terminal].grant, one.secret)
        return []

    def _policy(self) -> Policy:
        if not self.roster.policy:
            return {}
        key, sealed = self.keys[self.roster.policy_epoch], bytes.fromhex(self.roster.policy)
        return dict(json.loads(unseal(key, "policy", sealed)))

    def tell_state(self, state: TerminalState) -> None:
        """Leaves it on the hub for the fleet page. Sync does not depend on that."""
        if self.keys:
            sealed = seal(self.keys[-1], f"state {self.terminal}", encode(state))
            with suppress(HubError):
                self.hub.tell_state(self.terminal, sealed)

    def states(self) -> dict[str, TerminalState]:
        """What each terminal last told under the newest key, with its backup's age as of now."""
        found = {}
        for terminal, sealed, told_s_ago in self.hub.states() if self.keys else ():
            with suppress(StoreDamagedError, ValueError):
                state = parse(TerminalState, unseal(self.keys[-1], f"state {terminal}", sealed))
                if state.backup_age_s is not None:
                    state = replace(state, backup_age_s=state.backup_age_s + told_s_ago)
                found[terminal] = state
        return found

    def ask_to_join(self) -> None:
        newest = self.membership.credentials[0]
        request = join_request(self.replica, self.membership.fleet, newest)
        self.hub.add_join_request(self.terminal, sign(request, newest.identity.signing_key))

    def _administrator(self) -> Credential | None:
        mine = self.membership.credentials
        return next((c for c in mine if self.roster.is_administrator(c.identity.terminal)), None)

    def require_administrator(self) -> Credential:
        """The credential with which this terminal may change the roster, as that stands now."""
        self.read_roster()
        if (credential := self._administrator()) is None:
            raise NotAdministratorError("only an administrator terminal can do that")
        return credential

    def change_roster(self, draft: Callable[[], RosterChange]) -> None:
        """Signs and publishes a change. `draft` is called again if another change came first."""
        for _ in range(MAX_RETRIES):
            author = self.require_administrator().identity
            change = replace(draft(), previous=self.roster.last_hash, by=author.terminal)
            signed = sign(change, author.signing_key)
            if self.hub.append_change(len(self.roster.changes) + 1, signed):
                self.read_roster()
                return
        raise HubError("the hub keeps refusing a change to the roster")

    def publish_policy(self) -> None:
        """An administrator passes on what has changed in its own settings file."""
        if not self._administrator() or not (edit := self.replica.policy_edit()):
            return

        def draft() -> RosterChange:
            content = json.dumps(edit.applied_to(self._policy())).encode()
            sealed = seal(self.keys[-1], "policy", content)
            return RosterChange(RosterAction.POLICY, policy=sealed.hex())

        self.change_roster(draft)
        self.replica.log_policy_published(edit, self._policy())

    def not_a_member_error(self) -> RevokedError | NotApprovedError:
        if self.terminal in self.roster.members:
            return RevokedError("this terminal was revoked, and no longer syncs")
        return NotApprovedError(
            f"this terminal waits for an administrator: `sigkiosk fleet approve {self.terminal}`"
        )


def new_credential(replica: Replica) -> Credential:
    return Credential(replica.identity().signing_seed, str(pyrage.x25519.Identity.generate()))


def join_request(replica: Replica, fleet: str, credential: Credential) -> JoinRequest:
    return JoinRequest(
        fleet,
        public_key=credential.identity.signing_key.public_key().public_bytes_raw().hex(),
        recipient=str(pyrage.x25519.Identity.from_str(credential.secret).to_public()),
        name=socket.gethostname(),
        ancestors=replica.ancestors(),
    )


def _require_membership(replica: Replica) -> Membership:
    if membership := replica.membership():
        return membership
    raise NoFleetError("this terminal is in no fleet: see `sigkiosk fleet create` and `fleet join`")
