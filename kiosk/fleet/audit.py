"""Checks every chain on the hub, against the roster, this terminal's copy and its author's word."""

from collections.abc import Iterator

from kiosk.fleet.connection import HubConnection
from kiosk.fleet.encryption import decrypt_event, require_follows
from kiosk.fleet.errors import BrokenChainError
from kiosk.fleet.exchange import Exchange
from kiosk.service.access.staff import Staff
from kiosk.service.log_check import MAX_FAULTS, AuditReport, MissingPayloads
from kiosk.store.log.log import ChainHead


def explain_rollback(exchange: Exchange, entry_id: str, reason: str, by: Staff) -> None:
    """An administrator says why an old copy was put back, so that audits can pass again."""
    exchange.require_administrator()
    exchange.run()
    exchange.replica.explain_rollback(entry_id, reason, by)
    exchange.run()


def audit_fleet(connection: HubConnection) -> AuditReport:
    """Audits the hub as it is. It does not sync first, which would repair what it looks for."""
    try:
        connection.read_roster()
    except BrokenChainError as error:
        return AuditReport(0, [str(error)])
    if not connection.keys:
        raise connection.not_a_member_error()
    return _Audit(connection).run()


class _Audit:
    """One pass over every chain on the hub, and the faults that it finds."""

    def __init__(self, connection: HubConnection) -> None:
        self._connection = connection
        self._hub = connection.hub
        self._replica = connection.replica
        self._missing = MissingPayloads()
        self._ends: dict[str, ChainHead] = {}
        self._faults: list[str] = []
        self._entries = 0
        self._rollbacks: set[str] = set()
        self._explained: set[str] = set()

    def run(self) -> AuditReport:
        claimed, reports = self._hub.chains(), self._hub.reports()
        peers = self._connection.roster.peers
        for terminal in peers:
            held = self._replica.end_of(terminal).sequence
            if self._read(terminal):
                self._faults += self._compare(terminal, held, claimed.get(terminal, ChainHead()))
        # An erasure in a chain that was read early may have emptied one that was read later.
        if any(self._missing.unexplained()):
            for terminal in list(self._ends):
                self._read(terminal)
        for terminal, report in reports.items():
            if terminal in peers and report.forked and peers[terminal].last_sequence is None:
                self._faults.append(
                    f"the log of terminal {terminal} went backwards, and has since gone another way"
                )
        self._faults += (
            f"a log went backwards before entry {entry_id}: an old copy of that terminal was put"
            " back, and has since caught up (see `fleet explain`)"
            for entry_id in sorted(self._rollbacks - self._explained)
        )
        self._faults += (
            f"the hub has a log of {terminal!r}, which is not in the fleet"
            for terminal in claimed.keys() - peers.keys()
        )
        self._faults += (
            f"entry {entry_id} has lost its payload on the hub, and no erasure accounts for that"
            for entry_id in self._missing.unexplained()
        )
        self._faults += (
            f"the hub still holds the records of {subject}, who was erased"
            for subject in self._hub.with_bodies(sorted(self._missing.erased))
        )
        return AuditReport(self._entries, self._faults[:MAX_FAULTS])

    def _read(self, terminal: str) -> bool:
        """Reads a chain on from where it stopped. False if the chain is broken."""
        peer, end = self._connection.roster.peers[terminal], self._ends.pop(terminal, ChainHead())
        may_explain = self._connection.roster.is_administrator(terminal)
        try:
            for encrypted in self._hub.chain(terminal, end.sequence, bodies=True):
                if not peer.counts(encrypted.sequence):
                    break
                event = decrypt_event(encrypted, self._connection.keys, peer)
                entry = event.entry
                require_follows(end, entry)
                end = event.head
                self._entries += 1
                self._missing.add(entry, event.sealed is not None)
                self._missing.deleted.update(event.deleted_payloads)
                if event.is_rollback and peer.last_sequence is None:
                    self._rollbacks.add(entry.id)
                if may_explain and (explained := event.explained_rollback):
                    self._explained.add(explained)
                if entry.sequence == peer.last_sequence and end.hash != peer.last_hash:
                    raise BrokenChainError(f"entry {entry.id} is not the one that the roster names")
        except BrokenChainError as error:
            self._faults.append(str(error))
            return False
        self._ends[terminal] = end
        return True

    def _compare(self, terminal: str, held: int, claimed: ChainHead) -> Iterator[str]:
        end, last = self._ends[terminal], self._connection.roster.peers[terminal].last_sequence
        shared = min(held, end.sequence)
        ours = self._replica.hash_at(terminal, shared)
        is_ours = terminal in self._replica.identity().public_keys
        # This terminal's own entries may simply be unsent. Another's came from the hub.
        known = max(claimed.sequence, 0 if is_ours else held) if last is None else last
        if end.sequence < known:
            yield (
                f"the hub's log of terminal {terminal} went backwards: it ends at entry"
                f" {end.sequence}, and once reached {known}"
            )
        if terminal == self._connection.terminal and held < claimed.sequence:
            yield f"this terminal's log went backwards, from entry {claimed.sequence} to {held}"
        if shared and last is None and ours != self._hash_on_hub(terminal, shared):
            yield f"the log of terminal {terminal} went backwards: the hub's is not the one here"

    def _hash_on_hub(self, terminal: str, sequence: int) -> str | None:
        peer = self._connection.roster.peers[terminal]
        encrypted = next(self._hub.chain(terminal, sequence - 1), None)
        return decrypt_event(encrypted, self._connection.keys, peer).hash if encrypted else None
