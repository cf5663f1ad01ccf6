"""Checks every chain on the hub, against the roster, this terminal's copy and its author's word."""

import re
from collections.abc import Iterator

from kiosk.fleet.encryption import decrypt_event, require_follows
from kiosk.fleet.errors import BrokenChainError
from kiosk.fleet.exchange import Exchange
from kiosk.service import text
from kiosk.service.access.staff import Staff
from kiosk.service.errors import BadValueError
from kiosk.service.events import Kind
from kiosk.service.log_check import MAX_FAULTS, AuditReport, MissingPayloads
from kiosk.store.log.log import ChainHead


def explain_rollback(exchange: Exchange, entry_id: str, reason: str, by: Staff) -> None:
    """An administrator says why an old copy was put back, so that audits can pass again."""
    reason = text.line("reason", reason, text.MAX_REASON, required=True)
    exchange.require_authority()
    exchange.run()
    with exchange.service.transactions.writing() as tx:
        event = tx.log.get(entry_id) if re.fullmatch("[0-9a-f]{32}:[0-9]+", entry_id) else None
        if event is None or event.entry.kind != Kind.LOG_WENT_BACKWARDS:
            raise BadValueError("that is not an entry at which `fleet audit` found a rollback")
        facts = {"entry": event.entry.id, "reason": reason, "by": by.checked(tx)}
        tx.note(Kind.ROLLBACK_EXPLAINED, facts)
    exchange.run()


def audit_fleet(exchange: Exchange) -> AuditReport:
    """It does not sync first, since that would mend what it is looking for."""
    try:
        exchange.read_roster()
    except BrokenChainError as error:
        return AuditReport(0, [str(error)])
    if not exchange.keys:
        raise exchange.shut_out()
    return _Audit(exchange).run()


class _Audit:
    def __init__(self, exchange: Exchange) -> None:
        self._exchange = exchange
        self._hub = exchange.hub
        self._gaps = MissingPayloads()
        self._ends: dict[str, ChainHead] = {}
        self._faults: list[str] = []
        self._entries = 0
        self._rollbacks: set[str] = set()
        self._explained: set[str] = set()

    def run(self) -> AuditReport:
        claimed, reports = self._hub.chains(), self._hub.reports()
        peers = self._exchange.roster.peers
        for terminal in peers:
            with self._exchange.service.store.reading() as tx:
                held = tx.log.end_of(terminal).sequence
            if self._read(terminal):
                self._faults += self._compare(terminal, held, claimed.get(terminal, ChainHead()))
        # An erasure in a chain that was read early may have emptied one that was read later.
        if any(self._gaps.unexplained()):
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
            for entry_id in self._gaps.unexplained()
        )
        self._faults += (
            f"the hub still holds the records of {subject}, who was erased"
            for subject in self._hub.with_bodies(sorted(self._gaps.erased))
        )
        return AuditReport(self._entries, self._faults[:MAX_FAULTS])

    def _read(self, terminal: str) -> bool:
        """Goes on from where it stopped. False if the chain is broken."""
        peer, end = self._exchange.roster.peers[terminal], self._ends.pop(terminal, ChainHead())
        may_explain = self._exchange.roster.is_administrator(terminal)
        try:
            for encrypted in self._hub.chain(terminal, end.sequence, bodies=True):
                if not peer.counts(encrypted.sequence):
                    break
                event = decrypt_event(encrypted, self._exchange.keys, peer)
                entry = event.entry
                require_follows(end, entry)
                end = ChainHead(entry.sequence, event.hash)
                self._entries += 1
                self._gaps.add(entry, event.sealed is not None)
                if entry.kind == Kind.PAYLOADS_DELETED and event.facts:
                    self._gaps.deleted.update(event.facts["entries"])
                elif entry.kind == Kind.LOG_WENT_BACKWARDS and peer.last_sequence is None:
                    self._rollbacks.add(entry.id)
                elif entry.kind == Kind.ROLLBACK_EXPLAINED and event.facts and may_explain:
                    self._explained.add(event.facts["entry"])
                if entry.sequence == peer.last_sequence and end.hash != peer.last_hash:
                    raise BrokenChainError(f"entry {entry.id} is not the one that was decreed")
        except BrokenChainError as error:
            self._faults.append(str(error))
            return False
        self._ends[terminal] = end
        return True

    def _compare(self, terminal: str, held: int, claimed: ChainHead) -> Iterator[str]:
        end, last = self._ends[terminal], self._exchange.roster.peers[terminal].last_sequence
        with self._exchange.service.store.reading() as tx:
            shared = min(held, end.sequence)
            ours = tx.log.hash_at(terminal, shared)
            is_ours = terminal in tx.identity.public_keys
        # This terminal's own entries may simply be unsent. Another's came from the hub.
        known = max(claimed.sequence, 0 if is_ours else held) if last is None else last
        if end.sequence < known:
            yield (
                f"the hub's log of terminal {terminal} went backwards: it ends at entry"
                f" {end.sequence}, and once reached {known}"
            )
        if terminal == self._exchange.terminal and held < claimed.sequence:
            yield f"this terminal's log went backwards, from entry {claimed.sequence} to {held}"
        if shared and last is None and ours != self._hash_on_hub(terminal, shared):
            yield f"the log of terminal {terminal} went backwards: the hub's is not the one here"

    def _hash_on_hub(self, terminal: str, sequence: int) -> str | None:
        peer = self._exchange.roster.peers[terminal]
        encrypted = next(self._hub.chain(terminal, sequence - 1), None)
        return decrypt_event(encrypted, self._exchange.keys, peer).hash if encrypted else None
