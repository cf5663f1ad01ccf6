"""Sends and receives events, for as long as one connection lasts.

No cursor is stored. Each connection compares the end of every chain here with its end on the hub,
so a kill, a restored terminal and a restored hub all resume in the same way. Events are signed, so
any terminal can give the hub what it has lost of any chain.
"""

from collections.abc import Callable
from functools import cache
from importlib.metadata import version

from kiosk.errors import CannotRunError
from kiosk.fleet import intake
from kiosk.fleet.connection import HubConnection
from kiosk.fleet.encryption import (
    EncryptedEvent,
    VerifiedEvent,
    decrypt_event,
    pack,
    require_follows,
)
from kiosk.fleet.errors import BrokenChainError, HubError
from kiosk.fleet.hub import MAX_RETRIES
from kiosk.service.access.operators import drop_removed_operators
from kiosk.service.backups import withdrawals
from kiosk.service.erasure import erase_subjects
from kiosk.service.events import Kind
from kiosk.service.service import Service
from kiosk.store.clock import HOUR_MS
from kiosk.store.log.entry import TOMBSTONE
from kiosk.store.log.log import ChainHead

_DIGEST_BYTES = 16


class Exchange(HubConnection):
    """`faults` are by terminal. A chain with a fault waits, and the others go on."""

    def __init__(self, service: Service) -> None:
        super().__init__(service)
        self.faults: dict[str, str] = {}
        self.sent = self.received = self.position = 0
        self._planned_for: tuple[int, int] | None = None
        self._is_own_log_short = self._has_read_lost_branch = False
        self._to_send: dict[str, ChainHead] = {}
        self._vouched: dict[str, tuple[int, bytes]] = {}
        self._refusals = 0

    def sync(self, progress: Callable[[], object] = lambda: None) -> None:
        """One full exchange. It raises only after doing all that can be done."""
        self.read_roster()
        self.publish_policy()
        self.run(progress)
        if trouble := self.trouble():
            raise trouble

    def run(self, progress: Callable[[], object] = lambda: None) -> None:
        while self.step():
            progress()
        self.report(caught_up=True)

    def step(self) -> bool:
        """Moves at most one batch each way. False when there was nothing left to do."""
        state = self.hub.state()
        if self._planned_for != (state.copy, state.changes) or state.position < self.position:
            self._plan()
            return True
        # Receiving comes first, so that a late terminal hears of erasures early.
        received = self._receive(state.position)
        if not received:
            self._finish_first_read()
        return self._send() or received

    def _finish_first_read(self) -> None:
        with self.service.store.reading() as tx:
            if not tx.peers.awaits_history():
                return
        with self.service.transactions.writing() as tx:
            tx.peers.end_awaiting_history()
            drop_removed_operators(tx)

    def trouble(self) -> CannotRunError | None:
        if not self.roster.is_active(self.terminal):
            return self.shut_out()
        return BrokenChainError("; ".join(self.faults.values())) if self.faults else None

    def report(self, *, caught_up: bool = False) -> None:
        with self.service.store.reading() as tx:
            own, is_marked = tx.log.head.sequence, tx.peers.is_caught_up(tx.now, HOUR_MS)
        if caught_up and not is_marked and not self.faults:
            with self.service.store.writing() as tx:
                tx.peers.mark_caught_up(tx.now)
        self.hub.report(self.terminal, _version(), own, self.position, self.terminal in self.faults)

    def _plan(self) -> None:
        self.read_roster()
        if self.terminal not in self.roster.members:
            self.ask_to_join()
        if not self.keys:
            raise self.shut_out()
        # In this order: whatever is appended between the two reads lies after that position.
        state = self.hub.state()
        on_hub = self.hub.chains()
        self.faults, self._to_send, wanted = {}, {}, {}
        with self.service.store.reading() as tx:
            for terminal, peer in self.roster.peers.items():
                theirs, ours = on_hub.get(terminal, ChainHead()), tx.log.end_of(terminal)
                if theirs.sequence > ours.sequence:
                    if peer.counts(ours.sequence + 1):
                        wanted[terminal] = ours.sequence + 1
                elif tx.log.hash_at(terminal, theirs.sequence) != theirs.hash:
                    if peer.counts(theirs.sequence):
                        self._fault(terminal, f"terminal {terminal} has two different logs")
                elif theirs.sequence < ours.sequence or terminal == self.terminal:
                    self._to_send[terminal] = theirs
        if self.terminal in self._to_send:
            withdrawals.mark_sent(self.service.store, self._to_send[self.terminal].sequence)
        for terminal in wanted:
            if self.roster.peers[terminal].last_sequence is not None:
                self._vouch_for_ended_chain(terminal)
        self._is_own_log_short = self.terminal in wanted
        first = self.hub.first_position(wanted) if wanted else None
        self.position = min(state.position, first - 1) if first else state.position
        self._planned_for = state.copy, len(self.roster.changes)

    def _fault(self, terminal: str, message: str) -> None:
        self.faults.setdefault(terminal, message)
        if terminal == self.terminal:
            self.faults[terminal] = (
                "this terminal's log went backwards and has since gone another way, so it can send"
                " nothing: revoke it, and join with an empty data folder"
            )

    def _vouch_for_ended_chain(self, terminal: str) -> None:
        """A thief can sign another past. None is taken unless it ends where the decree says."""
        peer, digests = self.roster.peers[terminal], bytearray()
        with self.service.store.reading() as tx:
            start = end = tx.log.end_of(terminal)
        try:
            for encrypted in self.hub.chain(terminal, start.sequence):
                if not peer.counts(encrypted.sequence):
                    break
                event = decrypt_event(encrypted, self.keys, peer)
                require_follows(end, event.entry)
                end = ChainHead(encrypted.sequence, event.hash)
                digests += bytes.fromhex(end.hash)[:_DIGEST_BYTES]
            if end.hash != peer.last_hash:
                raise BrokenChainError(f"the hub's log of {terminal} does not end as was decreed")
        except BrokenChainError as error:
            self._fault(terminal, str(error))
        self._vouched[terminal] = start.sequence, bytes(digests)

    def _open(self, encrypted: EncryptedEvent) -> VerifiedEvent | None:
        peer = self.roster.peers.get(encrypted.terminal)
        if peer is None or not peer.counts(encrypted.sequence) or encrypted.terminal in self.faults:
            return None
        try:
            event = decrypt_event(encrypted, self.keys, peer)
        except BrokenChainError as error:
            self._fault(encrypted.terminal, str(error))
            return None
        if peer.last_sequence is not None:
            start, digests = self._vouched.get(encrypted.terminal, (peer.last_sequence, b""))
            offset = (encrypted.sequence - start - 1) * _DIGEST_BYTES
            if offset < 0 or not digests.startswith(
                bytes.fromhex(event.hash)[:_DIGEST_BYTES], offset
            ):
                return None
        return event

    def _receive(self, up_to: int) -> bool:
        but_for = [*self.faults, *([] if self._is_own_log_short else [self.terminal])]
        parcels = self.hub.events(self.position, up_to, but_for) if up_to > self.position else []
        if events := list(filter(None, map(self._open, parcels))):
            # Not through `records`, which may log: a short log must first get its past back.
            with withdrawals.writing(self.service.store) as tx:
                before = tx.log.position
                faults = intake.take_in(tx, events)
                taken = tx.log.position - before
            self.received += taken
            for terminal, message in faults.items():
                self._fault(terminal, message)
            if tx.must_scrub:
                self.service.signers.forget()
            self.service.transactions.tell_listeners()
        self.position = parcels[-1].position if parcels else up_to
        if not parcels and self._is_own_log_short and self.terminal not in self.faults:
            # An old copy of the store was put back, and has now caught up with its own past.
            with self.service.transactions.writing() as tx:
                tx.note(Kind.LOG_WENT_BACKWARDS, {})
            self._planned_for = None
            return True
        return bool(parcels)

    def _send(self) -> bool:
        if self.terminal in self.faults:
            self._erase_as_lost_branch_did()
        for terminal, after in list(self._to_send.items()):
            with self.service.store.reading() as tx:
                batch = pack(tx, terminal, after, self.keys)
            if not batch.headers:
                if terminal != self.terminal:
                    del self._to_send[terminal]
            elif self.hub.append(len(self.roster.changes), batch):
                self._to_send[terminal], self._refusals = batch.last, 0
                self.sent += len(batch.headers)
                if terminal == self.terminal:
                    withdrawals.mark_sent(self.service.store, batch.last.sequence)
                return True
            else:
                self._planned_for, self._refusals = None, self._refusals + 1
                if self._refusals > MAX_RETRIES:
                    raise HubError("the hub keeps refusing this terminal's events")
                return True
        return False

    def _erase_as_lost_branch_did(self) -> None:
        """A forked log cannot take its other branch back, but must not undo that one's erasures."""
        if self._has_read_lost_branch:
            return
        peer = self.roster.peers[self.terminal]
        entries = (
            decrypt_event(one, self.keys, peer).entry for one in self.hub.chain(self.terminal)
        )
        erased = [entry.subject for entry in entries if entry.kind == TOMBSTONE]
        with self.service.transactions.writing() as tx:
            if present := list(filter(tx.subjects.kind_of, erased)):
                erase_subjects(tx, present, "the fleet", "erased before this log went backwards")
        self.service.signers.forget()
        self._has_read_lost_branch = True


@cache
def _version() -> str:
    return version("sigkiosk")
