"""How each terminal stands, as far as the hub has been told."""

from dataclasses import dataclass
from datetime import UTC

from kiosk.fleet.errors import UnknownTerminalError
from kiosk.fleet.link import Link
from kiosk.fleet.roster import read_application
from kiosk.store.log.log import ChainHead


@dataclass(frozen=True)
class TerminalStatus:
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


def terminals(link: Link) -> list[TerminalStatus]:
    link.read_roster()
    hub, roster = link.hub, link.roster
    contacts, chains, position = hub.contacts(), hub.chains(), hub.state().position
    with link.service.store.reading() as tx:
        own_sequence = tx.log.head.sequence
    found = []
    for terminal, member in roster.members.items():
        role = "administrator" if member.administrator else "terminal"
        sequence = chains.get(terminal, ChainHead()).sequence
        contact = contacts.get(terminal)
        written = contact.sequence if contact else 0
        written = own_sequence if terminal == link.terminal else written
        backlog = max(0, position - (contact.position if contact else 0))
        found.append(
            TerminalStatus(
                terminal,
                _printable(member.application.name),
                "revoked" if member.revoked else role,
                member.approved_by,
                sequence,
                _printable(contact.version) if contact else None,
                f"{contact.seen.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}" if contact else None,
                None if member.revoked else backlog,
                None if member.revoked else max(0, written - sequence),
            )
        )
    for terminal, signed in hub.applications().items():
        if terminal not in roster.members:
            try:
                name = read_application(signed, terminal, roster.fleet).name
            except UnknownTerminalError:
                continue
            found.append(TerminalStatus(terminal, _printable(name), "waiting"))
    return found


def _printable(text: str) -> str:
    """It comes from elsewhere, and must not steer the reader's console."""
    return "".join(filter(str.isprintable, text))[:64]
