"""How each terminal of a fleet stands, for `fleet status` and the fleet page."""

from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC
from typing import TYPE_CHECKING

from kiosk.errors import KioskError
from kiosk.fleet.connection import HubConnection
from kiosk.fleet.errors import UnknownTerminalError
from kiosk.fleet.roster import Member, Roster, read_join_request
from kiosk.service.replication.replica import Replica
from kiosk.service.terminal_state import TerminalState
from kiosk.store.log.log import ChainHead

if TYPE_CHECKING:
    from kiosk.fleet.hub import TerminalReport

_MAX_SHOWN_CHARACTERS = 64
# A running kiosk reports at least every 30 s.
OUT_OF_TOUCH_S = 120


@dataclass(frozen=True)
class MemberStatus:
    """How one terminal stands, as far as the hub has been told: a row of `fleet status`.

    `sequence` is where its log ends on the hub. `backlog` is the events that it has yet to read,
    and `unsent` those that it held back at its last contact (for this terminal: now). `state` is
    None for a terminal whose kiosk has not run since the fleet's key last changed.
    """

    terminal: str
    name: str
    role: str
    approved_by: str | None = None
    sequence: int = 0
    version: str | None = None
    last_contact: str | None = None
    backlog: int | None = None
    unsent: int | None = None
    last_contact_age_s: int | None = None
    state: TerminalState | None = None

    @property
    def is_in_touch(self) -> bool:
        return self.last_contact_age_s is not None and self.last_contact_age_s <= OUT_OF_TOUCH_S


def list_terminals(connection: HubConnection) -> list[MemberStatus]:
    """The members, then those who wait to be approved."""
    connection.read_roster()
    hub, roster = connection.hub, connection.roster
    reports, chains, position = hub.reports(), hub.chains(), hub.state().position
    states = connection.states()
    found = []
    for terminal, member in roster.members.items():
        sequence = chains.get(terminal, ChainHead()).sequence
        status = replace(_in_roster(terminal, member), sequence=sequence)
        if report := reports.get(terminal):
            status = _with_report(status, report)
        if not member.revoked:
            written, read = (report.sequence, report.position) if report else (0, 0)
            if terminal == connection.terminal:
                written = connection.replica.own_length()
            status = replace(
                status,
                backlog=max(0, position - read),
                unsent=max(0, written - sequence),
                state=_shown(states[terminal]) if terminal in states else None,
            )
        found.append(status)
    for terminal, signed in hub.join_requests().items():
        if terminal not in roster.members:
            with suppress(UnknownTerminalError):
                name = read_join_request(signed, terminal, roster.fleet).name
                found.append(MemberStatus(terminal, _printable(name), "waiting"))
    return found


def terminals_of(replica: Replica) -> tuple[list[MemberStatus], bool]:
    """The fleet's terminals, and whether the hub answered. Without it, only names are known."""
    if (membership := replica.membership()) is None:
        return [], False
    with suppress(KioskError), HubConnection(replica) as connection:
        return list_terminals(connection), True
    members = Roster.of(membership.fleet, replica.roster_changes()).members
    return [_in_roster(terminal, member) for terminal, member in members.items()], False


def _in_roster(terminal: str, member: Member) -> MemberStatus:
    role = "revoked" if member.revoked else "administrator" if member.administrator else "terminal"
    return MemberStatus(terminal, _printable(member.request.name), role, member.approved_by)


def _with_report(status: MemberStatus, report: "TerminalReport") -> MemberStatus:
    return replace(
        status,
        version=_printable(report.version),
        last_contact=f"{report.seen.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}",
        last_contact_age_s=report.age_s,
    )


def _shown(state: TerminalState) -> TerminalState:
    return replace(state, branch=_printable(state.branch), pad=state.pad and _printable(state.pad))


def _printable(text: str) -> str:
    """Text from another terminal, without the characters that could control a console."""
    return "".join(filter(str.isprintable, text))[:_MAX_SHOWN_CHARACTERS]
