"""The sync protocol: a terminal sends and receives events, for as long as one connection lasts.

Theory of operation
-------------------

Each terminal writes one *chain*: its own log entries, numbered from 1, each signed and each holding
the hash of the one before. A terminal's store holds its own chain and a copy of every other's.
Signers, operators and the rest are worked out from those events in an order that all agree on, so
two terminals with the same events have the same state, however the events reached them. Sync
therefore has one job: to make every copy of every chain equally long. It never merges anything.

The *hub* is a PostgreSQL database that keeps the events, encrypted, and numbers them with
*positions* in the order of their arrival. It is not trusted. It can withhold events, but it cannot
read, change or add any without being found out.

The *roster* (`roster.py`) says whose chains count, and where a revoked terminal's chain ends. It
also brings each member the fleet's keys, one for each *epoch*. A revocation begins a new epoch.

An exchange is a series of short steps, so that its caller can stop between any two:

1. Plan. Read the roster, then compare the end of every chain here with its end on the hub
   (`plan.py`). That gives what to send, and the position from which to read.
2. Receive one batch, in the order of positions. Decrypt each event and check its signature
   (`encryption.py`). The service checks that it follows its chain, and applies it. Receiving comes
   first, so that a terminal that was away hears of erasures before it sends anything.
3. Send one batch of one chain. The hub takes it only if that chain still ends where we think, and
   the roster is still the one we know. So a batch that is sent twice is stored once, and nothing
   is stored under a key that a revoked terminal still has.

Steps 2 and 3 repeat until neither has work. The plan is made again when the roster changes, when
the hub refuses a batch, or when the hub has been restored.

No cursor is stored: the chains' ends are all the state that there is. That is why every kind of
interruption is repaired in the same way:

- A kill or a dropped line. A batch is one transaction on either side, and the next plan finds the
  rest.
- A hub that was restored or lost. Its chains are shorter than ours. Events are signed, so any
  terminal can send what the hub has lost of any chain, and of the roster.
- An old copy of this terminal's store was put back (a *rollback*). Our own chain is shorter than
  the hub's. We fetch it like any other, and log that this happened.
- The same, but the terminal has logged something since (a *fork*). Two different entries now have
  one number, and that cannot be repaired. The terminal sends nothing more, but it goes on
  receiving, and repeats the erasures of the branch that it lost.

A chain with a forged, damaged or missing entry gets a *fault*. It waits at that entry while the
other chains go on, and `sync` raises only when all the rest is done.

The hub's writers take turns on one row (`hub.sql`), so positions become visible in order. A reader
that has passed a position has missed nothing before it.
"""

import time
from collections.abc import Callable
from itertools import takewhile

from kiosk.errors import CannotRunError
from kiosk.fleet.connection import MAX_RETRIES, HubConnection
from kiosk.fleet.encryption import EncryptedEvent, decrypt_event, next_batch
from kiosk.fleet.errors import BrokenChainError, HubError
from kiosk.fleet.plan import ChainEnds, EndedChain, make_plan, start_position
from kiosk.host import version
from kiosk.service.replication.contacts import Contact
from kiosk.service.replication.intake import VerifiedEvent
from kiosk.service.replication.replica import Replica
from kiosk.store.log.log import ChainHead

_CONTACTS_EVERY_S = 300
_OWN_LOG_FORKED = (
    "this terminal's log went backwards and has since gone another way, so it can send"
    " nothing: revoke it, and join with an empty data folder"
)


class Exchange(HubConnection):
    """A connection that carries out a `SyncPlan`, moving events in both directions.

    `faults` are by terminal. `position` is how far it has read on the hub.
    """

    def __init__(self, replica: Replica) -> None:
        super().__init__(replica)
        self.faults: dict[str, str] = {}
        self.sent = self.received = self.position = 0
        # The hub's copy and the roster's length that the plan holds for.
        self._planned_for: tuple[int, int] | None = None
        self._to_send: dict[str, ChainHead] = {}
        self._ended_chains: dict[str, EndedChain] = {}
        self._is_own_log_short = self._has_read_lost_branch = False
        self._refusals = 0
        self._contacts_due_s = 0.0

    def sync(self, progress: Callable[[], object] = lambda: None) -> None:
        """One full exchange. It raises only after doing all that can be done."""
        self.read_roster()
        self.publish_policy()
        self.run(progress)
        if error := self.error():
            raise error

    def run(self, progress: Callable[[], object] = lambda: None) -> None:
        while self.step():
            progress()
        self.report()

    def step(self) -> bool:
        """Moves at most one batch each way. False when there was nothing left to do."""
        state = self.hub.state()
        if self._planned_for != (state.copy, state.changes) or state.position < self.position:
            self._plan()
            return True
        received = self._receive(state.position)
        if not received:
            self.replica.finish_reading()
        has_moved = self._send() or received
        if not has_moved and not self.faults:
            self.replica.mark_caught_up()
        return has_moved

    def error(self) -> CannotRunError | None:
        """What keeps this terminal from being fully in step, if anything does."""
        if not self.roster.is_active(self.terminal):
            return self.not_a_member_error()
        return BrokenChainError("; ".join(self.faults.values())) if self.faults else None

    def report(self) -> None:
        """Tells the hub how far this terminal has come, and now and then hears of the others."""
        own = self.replica.own_length()
        self.hub.report(self.terminal, version(), own, self.position, self.terminal in self.faults)
        if time.monotonic() >= self._contacts_due_s:
            self._contacts_due_s = time.monotonic() + _CONTACTS_EVERY_S
            reports = self.hub.reports().items()
            self.replica.note_contacts(
                {name: Contact(one.sequence, one.age_s) for name, one in reports if not one.forked}
            )

    def _plan(self) -> None:
        self.read_roster()
        if self.terminal not in self.roster.members:
            self.ask_to_join()
        if not self.keys:
            raise self.not_a_member_error()
        # In this order: whatever is appended between the two reads lies after that position.
        state = self.hub.state()
        plan = make_plan(self.terminal, self.roster.peers, self._chain_ends())

        self.faults, self._to_send = {}, dict(plan.to_send)
        for terminal in plan.forked:
            self._fault(terminal, f"terminal {terminal} has two different logs")
        if own := plan.to_send.get(self.terminal):
            self.replica.mark_sent(own.sequence)
        for terminal in plan.to_fetch:
            if self.roster.peers[terminal].last_sequence is not None:
                self._check_ended_chain(terminal)
        self._is_own_log_short = self.terminal in plan.to_fetch
        first = self.hub.first_position(plan.to_fetch) if plan.to_fetch else None
        self.position = start_position(state.position, first)
        self._planned_for = state.copy, len(self.roster.changes)

    def _chain_ends(self) -> dict[str, ChainEnds]:
        on_hub, ends = self.hub.chains(), {}
        for terminal in self.roster.peers:
            theirs, ours = on_hub.get(terminal, ChainHead()), self.replica.end_of(terminal)
            hash_here = self.replica.hash_at(terminal, theirs.sequence)
            ends[terminal] = ChainEnds(theirs, ours.sequence, hash_here)
        return ends

    def _check_ended_chain(self, terminal: str) -> None:
        peer, start = self.roster.peers[terminal], self.replica.end_of(terminal)
        on_hub = self.hub.chain(terminal, start.sequence)
        counting = takewhile(lambda one: peer.counts(one.sequence), on_hub)
        events = (decrypt_event(one, self.keys, peer) for one in counting)
        try:
            self._ended_chains[terminal] = EndedChain.checked(peer, start, events)
        except BrokenChainError as error:
            self._fault(terminal, str(error))

    def _fault(self, terminal: str, message: str) -> None:
        self.faults.setdefault(terminal, _OWN_LOG_FORKED if terminal == self.terminal else message)

    def _receive(self, up_to: int) -> bool:
        but_for = [*self.faults, *([] if self._is_own_log_short else [self.terminal])]
        batch = self.hub.events(self.position, up_to, but_for) if up_to > self.position else []
        if events := list(filter(None, map(self._verify, batch))):
            taken, faults = self.replica.take_in(events)
            self.received += taken
            for terminal, message in faults.items():
                self._fault(terminal, message)
        self.position = batch[-1].position if batch else up_to
        if not batch and self._is_own_log_short and self.terminal not in self.faults:
            # An old copy of the store was put back, and has now caught up with its own past.
            self.replica.log_rollback()
            self._planned_for = None
            return True
        return bool(batch)

    def _verify(self, encrypted: EncryptedEvent) -> VerifiedEvent | None:
        """None for an event that does not count, or whose chain has a fault."""
        terminal = encrypted.terminal
        peer = self.roster.peers.get(terminal)
        if peer is None or not peer.counts(encrypted.sequence) or terminal in self.faults:
            return None
        try:
            event = decrypt_event(encrypted, self.keys, peer)
        except BrokenChainError as error:
            self._fault(terminal, str(error))
            return None
        if peer.last_sequence is not None and event not in self._ended_chains.get(terminal, ()):
            return None
        return event

    def _send(self) -> bool:
        if self.terminal in self.faults and not self._has_read_lost_branch:
            own, on_hub = self.roster.peers[self.terminal], self.hub.chain(self.terminal)
            self.replica.repeat_erasures(decrypt_event(one, self.keys, own) for one in on_hub)
            self._has_read_lost_branch = True
        for terminal, after in list(self._to_send.items()):
            batch = next_batch(self.replica, terminal, after, self.keys)
            if not batch.headers:
                if terminal != self.terminal:
                    del self._to_send[terminal]
            elif self.hub.append(len(self.roster.changes), batch):
                self._to_send[terminal], self._refusals = batch.last, 0
                self.sent += len(batch.headers)
                if terminal == self.terminal:
                    self.replica.mark_sent(batch.last.sequence)
                return True
            else:
                self._planned_for, self._refusals = None, self._refusals + 1
                if self._refusals > MAX_RETRIES:
                    raise HubError("the hub keeps refusing this terminal's events")
                return True
        return False
