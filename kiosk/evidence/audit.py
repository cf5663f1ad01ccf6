"""Verifies the log, in the store or exported, and makes checkpoints of it."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from kiosk.errors import RefusedError
from kiosk.evidence.audit_export import SEAL, ExportSeal
from kiosk.evidence.chain import ChainCheck, Witness
from kiosk.evidence.receipt import CHECKPOINT, PublicKeys, sign_for_next_entry
from kiosk.lines import bounded_lines
from kiosk.service.events import Kind
from kiosk.service.records import Records
from kiosk.store.errors import StoreDamagedError
from kiosk.store.log.entry import COLUMNS, TOMBSTONE, Entry, sha256_hex
from kiosk.store.log.log import StoredEvent
from kiosk.store.store import Store
from kiosk.store.transaction import Transaction


@dataclass(frozen=True)
class AuditReport:
    entries: int
    faults: list[str]

    @property
    def whole(self) -> bool:
        return not self.faults


def verify_log(store: Store, vouchers: Sequence[str] = ()) -> AuditReport:
    """`vouchers` are receipts or checkpoints. Only they show that a whole copy is an old one."""
    store.check_pages()
    with store.reading() as tx:
        keys = tx.peers.public_keys()
    check = ChainCheck(keys, [Witness.of(token, keys) for token in vouchers])
    gaps = Gaps()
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


class Gaps:
    """Missing payloads, each of which another entry must account for."""

    def __init__(self) -> None:
        self.by_subject: dict[str, list[str]] = defaultdict(list)
        self.deleted: set[str] = set()
        self.erased: set[str] = set()

    def add(self, entry: Entry, has_payload: bool) -> None:
        # In a fleet, a late terminal's entries can come after the tombstone.
        if entry.kind == TOMBSTONE:
            self.erased.add(entry.subject)
            self.by_subject.pop(entry.subject, None)
        elif entry.payload_sha256 and not has_payload and entry.subject not in self.erased:
            self.by_subject[entry.subject].append(entry.id)

    def unexplained(self) -> Iterator[str]:
        missing = (entry_id for ids in self.by_subject.values() for entry_id in ids)
        return (entry_id for entry_id in missing if entry_id not in self.deleted)


def _check_payload(tx: Transaction, event: StoredEvent, check: ChainCheck, gaps: Gaps) -> None:
    entry = event.entry
    gaps.add(entry, event.sealed is not None)
    if entry.kind == TOMBSTONE and tx.subjects.kind_of(entry.subject):
        check.fault(f"entry {entry.id} erased someone whose key has been put back")
    if event.sealed is None:
        return
    if sha256_hex(event.sealed) != entry.payload_sha256:
        check.fault(f"entry {entry.id} has an edited payload")
        return
    # Destroying a key would do away with evidence as surely as deleting it.
    tx.keyring.key_of(entry.subject)
    witness = check.witnesses.get(entry.id)
    if (witness or entry.kind == Kind.PAYLOADS_DELETED) and (payload := tx.log.open(event)):
        facts = payload.facts
        gaps.deleted.update(facts.get("entries", ()))
        if witness and not _is_same(witness.token, facts.get("receipt", facts.get("checkpoint"))):
            check.rewritten(entry)


def _is_same(token: str, logged: str | None) -> bool:
    return logged is not None and token.rpartition(".")[0] == logged.rpartition(".")[0]


def verify_export(path: Path, keys: PublicKeys, vouchers: Sequence[str] = ()) -> AuditReport:
    """Checks a JSON Lines export: its entries, and the seal over all that it says of them."""
    check = ChainCheck(keys, [Witness.of(token, keys) for token in vouchers])
    seal, signature = ExportSeal(), None
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for number, line in enumerate(bounded_lines(file), 1):
            if not line.strip():
                continue
            try:
                fields = json.loads(line)
                check.add(Entry(*(fields[column] for column in COLUMNS)))
                signature = fields.pop(SEAL, None)
                seal.add(fields)
            except (ValueError, KeyError, TypeError, OverflowError, RecursionError):
                if not check.count:
                    raise RefusedError(f"{path} is not a log in JSON Lines") from None
                check.fault(f"line {number} is not an entry")
    check.finish()
    if signature is None:
        check.fault("the last line has no seal: the export's tail was cut")
    elif not check.faults and not seal.holds(signature, keys.values()):
        check.fault("the seal does not hold: the facts of some entry were edited")
    return AuditReport(check.count, check.faults)


def make_checkpoint(records: Records) -> str:
    """Kept off the board, it later proves that the log once reached this far."""
    with records.writing() as tx:
        token = sign_for_next_entry(tx, CHECKPOINT, {})
        tx.note(Kind.CHECKPOINT, {"checkpoint": token})
    return token
