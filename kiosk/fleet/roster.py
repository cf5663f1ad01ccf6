"""Who is in the fleet: one hash-chained list of changes, each signed by an administrator.

The fleet's fingerprint is the hash of the first. So whoever has pinned it can check all the rest,
and the hub can add nobody. The fields of `JoinRequest` and `RosterChange` are signed by name, and
so are part of the hub's format.
"""

import base64
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Self, TypeVar

import pyrage
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from kiosk.fleet.errors import BrokenChainError, UnknownTerminalError, WrongFleetError
from kiosk.store.codec import encode, parse
from kiosk.store.keys.keyring import KEY_BYTES
from kiosk.store.log.entry import NO_PREVIOUS, sha256_hex, signature_holds
from kiosk.store.log.peers import Peer

FINGERPRINT_DIGITS = 32


class RosterAction(StrEnum):
    APPROVE = "approve"
    REVOKE = "revoke"
    POLICY = "policy"


@dataclass(frozen=True)
class JoinRequest:
    """A terminal's signed request to join a fleet.

    `recipient` is the age key to which the fleet's keys are sent. `ancestors` are the ended chains
    in its log, of the terminals that it was restored from.
    """

    fleet: str
    public_key: str
    recipient: str
    name: str
    ancestors: tuple[Peer, ...] = ()


@dataclass(frozen=True)
class RosterChange:
    """One entry of the roster: an approval, a revocation or a new policy.

    `grant` is all the fleet's keys so far, encrypted for the applicant or for all who remain.
    """

    act: RosterAction
    previous: str = NO_PREVIOUS
    by: str = ""
    applicant: JoinRequest | None = None
    administrator: bool = False
    revoked: Peer | None = None
    grant: str = ""
    policy: str = ""


@dataclass(frozen=True)
class Member:
    """A terminal that was approved. `grant` is the latest that holds the keys for it."""

    request: JoinRequest
    approved_by: str
    administrator: bool
    grant: str
    revoked: bool = False


_Signed = TypeVar("_Signed", JoinRequest, RosterChange)
# The first line of what is signed, so that one kind cannot pass for the other. Part of the format.
_TITLES = {JoinRequest: b"sigkiosk Application", RosterChange: b"sigkiosk Decree"}


def sign(document: JoinRequest | RosterChange, key: Ed25519PrivateKey) -> bytes:
    content = _TITLES[type(document)] + b"\n" + encode(document)
    return key.sign(content).hex().encode() + b"\n" + content


def _read(shape: type[_Signed], signed: bytes) -> _Signed:
    _, title, content = signed.split(b"\n", 2)
    if title != _TITLES[shape]:
        raise ValueError("another kind of document")
    return parse(shape, content)


def _require_signed(signed: bytes, author: Peer) -> None:
    signature, _, content = signed.partition(b"\n")
    if not signature_holds(author.key, signature.decode(), content):
        raise ValueError("the signature does not hold")


def read_join_request(signed: bytes, terminal: str, fleet: str) -> JoinRequest:
    """Checks that this very terminal made the request, so that the hub cannot swap its keys."""
    try:
        request = _read(JoinRequest, signed)
        author = Peer(request.public_key)
        _require_signed(signed, author)
        pyrage.x25519.Recipient.from_str(request.recipient)
        if (author.terminal, request.fleet) == (terminal, fleet) and all(
            one.terminal and one.last_sequence is not None for one in request.ancestors
        ):
            return request
    except (ValueError, pyrage.RecipientError):
        pass
    raise UnknownTerminalError(f"the hub's request to join was not made by terminal {terminal}")


def fingerprint(first_change: bytes) -> str:
    return sha256_hex(first_change)[:FINGERPRINT_DIGITS]


def grant_to(join_requests: Sequence[JoinRequest], keys: Sequence[bytes]) -> str:
    recipients = [pyrage.x25519.Recipient.from_str(one.recipient) for one in join_requests]
    return base64.b64encode(pyrage.encrypt(b"".join(keys), recipients)).decode()


def open_grant(grant: str, secret: str) -> list[bytes]:
    joined = pyrage.decrypt(base64.b64decode(grant), [pyrage.x25519.Identity.from_str(secret)])
    return [joined[start : start + KEY_BYTES] for start in range(0, len(joined), KEY_BYTES)]


@dataclass
class Roster:
    """The members and the policy, as the signed changes add up.

    `peers` are all whose chains count: members, revoked members and members' ancestors.
    `policy` is encrypted under the key of `policy_epoch`. Each revocation begins an epoch.
    """

    fleet: str
    changes: list[bytes] = field(default_factory=list)
    members: dict[str, Member] = field(default_factory=dict)
    peers: dict[str, Peer] = field(default_factory=dict)
    epoch: int = 0
    policy: str = ""
    policy_epoch: int = 0

    @classmethod
    def of(cls, fleet: str, changes: Iterable[bytes]) -> Self:
        roster = cls(fleet)
        for signed in changes:
            roster.add(signed)
        return roster

    @property
    def last_hash(self) -> str:
        return sha256_hex(self.changes[-1]) if self.changes else NO_PREVIOUS

    def is_active(self, terminal: str) -> bool:
        return terminal in self.members and not self.members[terminal].revoked

    def is_administrator(self, terminal: str) -> bool:
        return self.is_active(terminal) and self.members[terminal].administrator

    def add(self, signed: bytes) -> None:
        if not self.changes and fingerprint(signed) != self.fleet:
            raise WrongFleetError(f"that hub holds another fleet, not {self.fleet}")
        try:
            change = _read(RosterChange, signed)
            if self.changes:
                if change.previous != self.last_hash or not self.is_administrator(change.by):
                    raise ValueError("out of place, or not by an administrator")
                _require_signed(signed, self.peers[change.by])
        except ValueError:
            raise BrokenChainError(
                f"change {len(self.changes) + 1} to the fleet's roster is forged, damaged, or from"
                " a later sigkiosk"
            ) from None
        self.changes.append(signed)
        if change.act is RosterAction.APPROVE and change.applicant:
            self._approve(change, change.applicant)
        elif change.act is RosterAction.REVOKE and change.revoked:
            self._revoke(change, change.revoked)
        elif change.act is RosterAction.POLICY:
            self.policy, self.policy_epoch = change.policy, self.epoch

    def _approve(self, change: RosterChange, applicant: JoinRequest) -> None:
        peer = Peer(applicant.public_key)
        self.peers[peer.terminal] = peer
        self.members[peer.terminal] = Member(
            applicant, change.by, change.administrator, change.grant
        )
        for ancestor in applicant.ancestors:
            known = self.peers.get(ancestor.terminal, ancestor)
            is_as_long = (ancestor.last_sequence or 0) >= (known.last_sequence or 0)
            if ancestor.terminal not in self.members and is_as_long:
                self.peers[ancestor.terminal] = ancestor

    def _revoke(self, change: RosterChange, revoked: Peer) -> None:
        self.epoch += 1
        self.peers[revoked.terminal] = revoked
        for terminal, member in self.members.items():
            if terminal == revoked.terminal:
                self.members[terminal] = replace(member, revoked=True)
            elif not member.revoked:
                self.members[terminal] = replace(member, grant=change.grant)
