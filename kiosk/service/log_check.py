"""Checks that the log is whole: its chains of signed entries, and their payloads."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from kiosk.service.legal_holds import erasures_put_off
from kiosk.service.receipts import CHECKPOINT, RECEIPT, PublicKeys, verified_claims
from kiosk.store.errors import StoreDamagedError
from kiosk.store.log.entry import NO_PREVIOUS, Entry, sha256_hex
from kiosk.store.log.facts import CheckpointFacts, Facts, PayloadsDeletedFacts, VisitFinishedFacts
from kiosk.store.log.kinds import EventKind
from kiosk.store.log.log import StoredEvent
from kiosk.store.store import Store
from kiosk.store.transaction import Transaction

MAX_FAULTS = 50


@dataclass(frozen=True)
class Witness:
    """A receipt or checkpoint, held elsewhere, which says that the log reached this entry."""

    token: str
    entry_id: str
    previous: str

    @classmethod
    def of(cls, token: str, keys: PublicKeys) -> Self:
        claims = verified_claims(token, keys, RECEIPT, CHECKPOINT)
        log = claims["log"]
        return cls(token, f"{claims['terminal']}:{log['sequence']}", log["previous"])


class ChainCheck:
    """A check of the chains, which takes entries in the order stored.

    A link covers the signature before it, so signatures are checked only at a chain's end and where
    a link breaks. With a `period`, which is in words, each chain may begin anywhere.
    """

    def __init__(self, keys: PublicKeys, witnesses: Iterable[Witness] = ()) -> None:
        self.count = 0
        self.period: str | None = None
        self.faults: list[str] = []
        self.ends: dict[str, tuple[Entry, str]] = {}
        self.witnesses = {witness.entry_id: witness for witness in witnesses}
        self._unmet = set(self.witnesses)
        self._keys = keys
        self._in_fleet = False

    def fault(self, message: str) -> None:
        if len(self.faults) < MAX_FAULTS and message not in self.faults:
            self.faults.append(message)

    def add(self, entry: Entry) -> None:
        self.count += 1
        if entry.terminal not in self._keys:
            self.fault(f"entry {entry.id} is by an unknown terminal")
            return
        last, last_hash = self.ends.get(entry.terminal, (None, NO_PREVIOUS))
        expected = last.sequence + 1 if last else 1
        # A restored terminal's first entry links to the end of the chain before it.
        # In a fleet that chain may have gone on, or not be here yet: `fleet audit` covers it.
        restored = last is None and (
            self._in_fleet or any(entry.previous == end for _, end in self.ends.values())
        )
        self._in_fleet |= entry.kind == EventKind.FLEET_JOINED
        is_linked = entry.sequence == expected and (entry.previous == last_hash or restored)
        if not is_linked and (last or not self.period):
            self._explain_break(last, entry, expected)
        self.ends[entry.terminal] = entry, entry.hash
        if self.witnesses and (witness := self.witnesses.get(entry.id)):
            self._unmet.discard(entry.id)
            if witness.previous != entry.previous:
                self.rewritten(entry)

    def rewritten(self, entry: Entry) -> None:
        self.fault(f"entry {entry.id} is not the one that was vouched for: the log was rolled back")

    def _explain_break(self, last: Entry | None, entry: Entry, expected: int) -> None:
        if not self._is_genuine(entry) or (last and not self._is_genuine(last)):
            return
        if entry.sequence != expected:
            self.fault(f"entry {entry.id} stands where {expected} should: removed or reordered")
        elif last:
            self.fault(f"entry {entry.id} does not follow the entry before it")
        else:
            self.fault(f"entry {entry.id} names an earlier chain, whose end is cut or altered")

    def _is_genuine(self, entry: Entry) -> bool:
        if not (genuine := entry.is_signed_by(self._keys[entry.terminal])):
            self.fault(f"entry {entry.id} was edited: its signature does not hold")
        return genuine

    def finish(self) -> None:
        if not (self.count or self.period):
            self.fault("the log is empty")
        for last, _ in self.ends.values():
            self._is_genuine(last)
        cause = "it is outside the period, or was cut" if self.period else "the log's tail was cut"
        for entry_id in sorted(self._unmet):
            self.fault(f"entry {entry_id} was vouched for and is not here: {cause}")


@dataclass(frozen=True)
class AuditReport:
    """How many entries were checked, what was wrong with them, and if so, of which period."""

    entries: int
    faults: list[str]
    period: str | None = None

    @property
    def whole(self) -> bool:
        return not self.faults


def verify_log(store: Store, vouchers: Sequence[str] = ()) -> AuditReport:
    """Checks the store's pages, every chain and every payload.

    `vouchers` are receipts or checkpoints. Only they show that a whole copy is an old one.
    """
    store.check_pages()
    with store.reading() as tx:
        keys = tx.peers.public_keys()
    check = ChainCheck(keys, [Witness.of(token, keys) for token in vouchers])
    gaps = MissingPayloads()
    events: list[StoredEvent] = []
    while True:
        with store.reading() as tx:
            head = tx.log.head
            if not (events := tx.log.page_after(events)):
                break
            for event in events:
                check.add(event.entry)
                try:
                    _check_payload(tx, event, check, gaps)
                except StoreDamagedError:
                    check.fault(f"entry {event.entry.id} can no longer be decrypted")
    check.finish()
    _, last_hash = check.ends.get(tx.identity.terminal, (None, None))
    if last_hash != head.hash:
        check.fault(f"the log should end with entry {head.sequence}: its tail was cut or altered")
    for entry_id in gaps.unexplained():
        check.fault(f"entry {entry_id} has lost its payload, and no erasure accounts for that")
    return AuditReport(check.count, check.faults)


class MissingPayloads:
    """Missing payloads, each of which another entry must account for."""

    def __init__(self) -> None:
        self.by_subject: dict[str, list[str]] = defaultdict(list)
        self.deleted: set[str] = set()
        self.erased: set[str] = set()

    def add(self, entry: Entry, has_payload: bool) -> None:
        # In a fleet, a late terminal's entries can come after the tombstone.
        if entry.kind == EventKind.TOMBSTONE:
            self.erased.add(entry.subject)
            self.by_subject.pop(entry.subject, None)
        elif entry.payload_sha256 and not has_payload and entry.subject not in self.erased:
            self.by_subject[entry.subject].append(entry.id)

    def unexplained(self) -> Iterator[str]:
        missing = (entry_id for ids in self.by_subject.values() for entry_id in ids)
        return (entry_id for entry_id in missing if entry_id not in self.deleted)


def _check_payload(
    tx: Transaction, event: StoredEvent, check: ChainCheck, gaps: MissingPayloads
) -> None:
    entry = event.entry
    gaps.add(entry, event.sealed is not None)
    is_back = entry.kind == EventKind.TOMBSTONE and tx.subjects.kind_of(entry.subject)
    if is_back and entry.subject not in erasures_put_off(tx):
        check.fault(f"entry {entry.id} erased someone whose key has been put back")
    if event.sealed is None:
        return
    if sha256_hex(event.sealed) != entry.payload_sha256:
        check.fault(f"entry {entry.id} has an edited payload")
        return
    # Destroying a key would do away with evidence as surely as deleting it.
    tx.keyring.key_of(entry.subject)
    witness = check.witnesses.get(entry.id)
    if not (witness or entry.kind == EventKind.PAYLOADS_DELETED):
        return
    facts = tx.log.facts(event, Facts)
    if isinstance(facts, PayloadsDeletedFacts):
        gaps.deleted.update(facts.entries)
    if witness and not _is_same(witness.token, _token_in(facts)):
        check.rewritten(entry)


def _token_in(facts: Facts | None) -> str | None:
    """The receipt or checkpoint that an event holds."""
    if isinstance(facts, VisitFinishedFacts):
        return facts.receipt
    return facts.checkpoint if isinstance(facts, CheckpointFacts) else None


def _is_same(token: str, logged: str | None) -> bool:
    return logged is not None and token.rpartition(".")[0] == logged.rpartition(".")[0]
