"""A terminal's connection to its hub, with the roster and the policy kept in step over it."""

import json
from collections.abc import Callable
from dataclasses import replace
from typing import Self

from kiosk.fleet import intake, policy
from kiosk.fleet.errors import (
    BrokenChainError,
    HubError,
    NotAdministratorError,
    NotApprovedError,
    RevokedError,
)
from kiosk.fleet.hub import MAX_RETRIES, Hub
from kiosk.fleet.membership import (
    Credential,
    load_roster,
    require_membership,
    save_membership,
    save_roster,
)
from kiosk.fleet.roster import RosterAction, RosterChange, fingerprint, sign
from kiosk.service.events import Kind
from kiosk.service.service import Service
from kiosk.store.keys.cipher import seal, unseal


class HubConnection:
    """`keys` are the fleet's, one for each epoch, as of the last `read_roster`."""

    def __init__(self, service: Service) -> None:
        self.service = service
        with service.store.reading() as tx:
            self.membership, self.terminal = require_membership(tx), tx.identity.terminal
            self.roster = load_roster(tx, self.membership.fleet)
        if self.membership.with_credential_for(tx.identity) != self.membership:
            with service.transactions.writing() as tx:
                self.membership = require_membership(tx).with_credential_for(tx.identity)
                save_membership(tx, self.membership)
                # A restored terminal may have kept the file of the board that it came to.
                policy.skip_edits_so_far(tx, service)
        self.keys: list[bytes] = []
        self.hub = Hub(self.membership.address)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.hub.close()

    def has_new_address(self) -> bool:
        with self.service.store.reading() as tx:
            return require_membership(tx).address != self.membership.address

    def read_roster(self) -> None:
        """Takes the hub's new decrees, and gives it those that it has lost."""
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
            had_authority = bool(self.authority())
            for signed in new:
                self.roster.add(signed)
            with self.service.store.writing() as tx:
                if save_roster(tx, self.roster):
                    intake.set_peers(tx, self.roster.peers)
                    if self.authority() and not had_authority:
                        policy.skip_edits_so_far(tx, self.service)
            self.service.signers.forget()
        if not claimed <= len(self.roster.changes) <= self.hub.state().changes:
            raise HubError("the hub does not keep the fleet's roster")
        self.keys = self.membership.keys(self.roster)
        if self.keys:
            policy.follow(self.service, self._policy())

    def _policy(self) -> policy.Policy:
        if not self.roster.policy:
            return {}
        key, sealed = self.keys[self.roster.policy_epoch], bytes.fromhex(self.roster.policy)
        return dict(json.loads(unseal(key, "policy", sealed)))

    def ask_to_join(self) -> None:
        with self.service.store.reading() as tx:
            request = self.membership.request(tx)
        self.hub.add_join_request(self.terminal, sign(request, tx.identity.signing_key))

    def authority(self) -> Credential | None:
        mine = self.membership.credentials
        return next((c for c in mine if self.roster.is_administrator(c.identity.terminal)), None)

    def require_authority(self) -> Credential:
        self.read_roster()
        if (authority := self.authority()) is None:
            raise NotAdministratorError("only an administrator terminal can do that")
        return authority

    def change_roster(self, draft: Callable[[], RosterChange]) -> None:
        """`draft` is called again whenever another administrator has got in first."""
        for _ in range(MAX_RETRIES):
            author = self.require_authority().identity
            change = replace(draft(), previous=self.roster.last_hash, by=author.terminal)
            signed = sign(change, author.signing_key)
            if self.hub.append_change(len(self.roster.changes) + 1, signed):
                self.read_roster()
                return
        raise HubError("the hub keeps refusing a change to the roster")

    def publish_policy(self) -> None:
        """An administrator passes on what has changed in its own settings file."""
        if not self.authority() or not (edit := policy.own_edit(self.service)):
            return

        def draft() -> RosterChange:
            content = json.dumps(policy.amended(self._policy(), *edit)).encode()
            return RosterChange(
                RosterAction.POLICY, policy=seal(self.keys[-1], "policy", content).hex()
            )

        self.change_roster(draft)
        with self.service.transactions.writing() as tx:
            policy.mark_seen(tx, edit.after)
            tx.note(Kind.POLICY_PUBLISHED, {"policy": self._policy()})

    def shut_out(self) -> RevokedError | NotApprovedError:
        if self.terminal in self.roster.members:
            return RevokedError("this terminal was revoked, and no longer syncs")
        return NotApprovedError(
            f"this terminal waits for an administrator: `sigkiosk fleet approve {self.terminal}`"
        )
