"""Founding a fleet, joining one, deciding who is in it, and listing them."""

import re
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import UTC

from kiosk.errors import RefusedError
from kiosk.fleet import intake, policy
from kiosk.fleet.connection import HubConnection
from kiosk.fleet.errors import UnknownTerminalError, WrongFleetError
from kiosk.fleet.exchange import Exchange
from kiosk.fleet.hub import Hub, HubAddress, describe
from kiosk.fleet.membership import (
    Membership,
    find_membership,
    load_roster,
    save_membership,
    save_roster,
)
from kiosk.fleet.roster import (
    Roster,
    RosterAction,
    RosterChange,
    fingerprint,
    grant_to,
    read_join_request,
    sign,
)
from kiosk.service.access.staff import Staff
from kiosk.service.errors import BadValueError
from kiosk.service.events import Kind
from kiosk.service.service import Service
from kiosk.store.keys.cipher import new_key
from kiosk.store.log.log import ChainHead
from kiosk.store.transaction import Transaction


def checked_fingerprint(typed: str) -> str:
    """As someone may copy it from a screen: in capitals, or in groups."""
    digits = re.sub(r"[\s:-]", "", typed).lower()
    if not re.fullmatch("[0-9a-f]{32}", digits):
        raise BadValueError("a fingerprint is 32 hex digits, and all of them are needed")
    return digits


def create(service: Service, address: HubAddress, by: Staff) -> str:
    """On a terminal that is in a fleet already, this rebuilds that fleet's lost hub."""
    with closing(Hub(address)) as hub:
        with service.store.reading() as tx:
            membership = find_membership(tx)
        if hub.has_fleet():
            if not membership or membership.fleet not in map(fingerprint, hub.changes_from(1)):
                raise WrongFleetError(
                    f"{describe(address)} holds a fleet already: `sigkiosk fleet join` joins it"
                )
            return join(service, address, membership.fleet, by)
        with hub.founding():
            with service.transactions.writing() as tx:
                membership = find_membership(tx) or _found(tx, by)
                save_membership(tx, replace(membership, address=address))
                changes = load_roster(tx, membership.fleet).changes
            for number, signed in enumerate(changes, 1):
                hub.append_change(number, signed)
    return membership.fleet


def _found(tx: Transaction, by: Staff) -> Membership:
    membership = Membership("", {}).with_credential_for(tx.identity)
    founder = membership.request(tx)
    first = RosterChange(
        RosterAction.APPROVE,
        by=tx.identity.terminal,
        applicant=founder,
        administrator=True,
        grant=grant_to([founder], [new_key()]),
    )
    signed = sign(first, tx.identity.signing_key)
    roster = Roster(fingerprint(signed))
    roster.add(signed)
    save_roster(tx, roster)
    intake.set_peers(tx, roster.peers)
    tx.note(Kind.FLEET_JOINED, {"fleet": roster.fleet, "by": by.checked(tx)})
    return replace(membership, fleet=roster.fleet)


def join(service: Service, address: HubAddress, fleet: str, by: Staff) -> str:
    """Pins that fleet and asks to be let in. On a member, it only changes the hub's address."""
    roster, chosen = Roster(checked_fingerprint(fleet)), policy.own_policy(service)
    with closing(Hub(address)) as hub:
        for signed in hub.changes_from(1):
            roster.add(signed)
    if not roster.changes:
        raise WrongFleetError(f"there is no fleet in {describe(address)}")
    with service.transactions.writing() as tx:
        membership = find_membership(tx)
        if membership and membership.fleet != roster.fleet:
            raise WrongFleetError(
                f"this terminal has pinned fleet {membership.fleet}:"
                " to join another, use an empty data folder"
            )
        if not membership:
            membership = Membership(roster.fleet, address).with_credential_for(tx.identity)
            save_roster(tx, roster)
            intake.set_peers(tx, roster.peers)
            policy.mark_seen(tx, chosen)
            # History comes oldest first, so an enrolment arrives long before its suspension.
            tx.peers.await_history(but_for=tx.identity.public_keys)
            tx.note(Kind.FLEET_JOINED, {"fleet": roster.fleet, "by": by.checked(tx)})
        save_membership(tx, replace(membership, address=address))
    with HubConnection(service) as link:
        if link.terminal not in roster.members:
            link.ask_to_join()
    return roster.fleet


def approve(exchange: Exchange, terminal: str, by: Staff, *, administrator: bool = False) -> None:
    terminal, roster = checked_fingerprint(terminal), exchange.roster
    exchange.require_authority()
    if roster.is_administrator(terminal) or (roster.is_active(terminal) and not administrator):
        return

    def draft() -> RosterChange:
        if member := roster.members.get(terminal):
            if member.revoked:
                raise RefusedError(f"{terminal} was revoked: join with an empty data folder")
            applicant = member.request
        elif signed := exchange.hub.join_requests().get(terminal):
            applicant = read_join_request(signed, terminal, roster.fleet)
        else:
            raise UnknownTerminalError(f"no terminal {terminal} has asked to join")
        grant = grant_to([applicant], exchange.keys)
        return RosterChange(
            RosterAction.APPROVE, applicant=applicant, administrator=administrator, grant=grant
        )

    # First, so that a hub that was restored has every erasure before a newcomer reads it.
    exchange.run()
    exchange.change_roster(draft)
    with exchange.service.transactions.writing() as tx:
        facts = {"terminal": terminal, "administrator": administrator, "by": by.checked(tx)}
        tx.note(Kind.TERMINAL_APPROVED, facts)


def revoke(exchange: Exchange, terminal: str, by: Staff, after: int | None = None) -> int:
    """Its entries after that sequence number stop counting. Gives the last that still does."""
    terminal, roster, store = checked_fingerprint(terminal), exchange.roster, exchange.service.store
    exchange.require_authority()
    if terminal not in roster.members:
        raise UnknownTerminalError(f"there is no terminal {terminal} in this fleet")
    with store.reading() as tx:
        held = tx.log.end_of(terminal).sequence
    # Only if need be, since it would take in whatever the thief has done.
    if after is None or after > held:
        exchange.run()
    with store.reading() as tx:
        held = tx.log.end_of(terminal).sequence
        if (ended := roster.peers[terminal].last_sequence) is not None:
            held = min(held, ended)
        last = held if after is None else after
        if last > held:
            raise BadValueError(f"that terminal's log ends at entry {held}")
        last_hash = tx.log.hash_at(terminal, last)

    def draft() -> RosterChange:
        remaining = [one for one in roster.members if one != terminal and roster.is_active(one)]
        if terminal == exchange.terminal or not any(map(roster.is_administrator, remaining)):
            raise RefusedError("an administrator is revoked from another: see `approve --admin`")
        join_requests = [roster.members[one].request for one in remaining]
        return RosterChange(
            RosterAction.REVOKE,
            revoked=replace(roster.peers[terminal], last_sequence=last, last_hash=last_hash),
            grant=grant_to(join_requests, [*exchange.keys, new_key()]),
        )

    exchange.change_roster(draft)
    with exchange.service.transactions.writing() as tx:
        tx.note(Kind.TERMINAL_REVOKED, {"terminal": terminal, "after": last, "by": by.checked(tx)})
    return last


@dataclass(frozen=True)
class MemberStatus:
    """`sequence` is where its log ends on the hub. `backlog` is the events that it has yet to
    read, and `unsent` those that it held back at its last contact (for this terminal: now)."""

    terminal: str
    name: str
    role: str
    approved_by: str | None = None
    sequence: int = 0
    version: str | None = None
    last_contact: str | None = None
    backlog: int | None = None
    unsent: int | None = None


def terminals(link: HubConnection) -> list[MemberStatus]:
    link.read_roster()
    hub, roster = link.hub, link.roster
    reports, chains, position = hub.reports(), hub.chains(), hub.state().position
    with link.service.store.reading() as tx:
        own_sequence = tx.log.head.sequence
    found = []
    for terminal, member in roster.members.items():
        role = "administrator" if member.administrator else "terminal"
        sequence = chains.get(terminal, ChainHead()).sequence
        report = reports.get(terminal)
        written = report.sequence if report else 0
        written = own_sequence if terminal == link.terminal else written
        backlog = max(0, position - (report.position if report else 0))
        found.append(
            MemberStatus(
                terminal,
                _printable(member.request.name),
                "revoked" if member.revoked else role,
                member.approved_by,
                sequence,
                _printable(report.version) if report else None,
                f"{report.seen.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}" if report else None,
                None if member.revoked else backlog,
                None if member.revoked else max(0, written - sequence),
            )
        )
    for terminal, signed in hub.join_requests().items():
        if terminal not in roster.members:
            try:
                name = read_join_request(signed, terminal, roster.fleet).name
            except UnknownTerminalError:
                continue
            found.append(MemberStatus(terminal, _printable(name), "waiting"))
    return found


def _printable(text: str) -> str:
    """It comes from elsewhere, and must not steer the reader's console."""
    return "".join(filter(str.isprintable, text))[:64]
