"""The log for an auditor, as JSON Lines or CSV. It holds no ink."""

import csv
import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from pathlib import Path
from typing import Any, TextIO

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from kiosk.errors import RefusedError
from kiosk.lines import bounded_lines
from kiosk.service.log_check import AuditReport, ChainCheck, Witness
from kiosk.service.receipts import CHECKPOINT, PublicKeys, sign_for_next_entry
from kiosk.service.transactions import Transactions
from kiosk.store.log.entry import COLUMNS, Entry, canonical, signature_holds
from kiosk.store.log.facts import CheckpointFacts
from kiosk.store.log.log import StoredEvent
from kiosk.store.store import Store
from kiosk.store.transaction import Transaction

Row = dict[str, Any]
SEAL = "seal"

_ENTRY_COLUMNS = ("terminal", "sequence", "utc", "zone", "trusted", "kind", "subject", "visit")
_FACT_COLUMNS = ("signer", "verdict", "outcome", "reason", "by")
# A spreadsheet in a language that splits at semicolons starts new cells in the middle of ours.
_FORMULA_AFTER_BREAK = re.compile(r'(?<=[;\t\r\n])(?=[\s"]*[=+\-@])')


class ExportSeal:
    """A signature over an export's rows. An entry itself signs only its encrypted payload."""

    def __init__(self) -> None:
        self._digest = hashlib.sha256()

    def add(self, row: Row) -> None:
        self._digest.update(canonical(row) + b"\n")

    def _signed_bytes(self) -> bytes:
        return f"sigkiosk-export {self._digest.hexdigest()}".encode()

    def signed_by(self, key: Ed25519PrivateKey) -> str:
        return key.sign(self._signed_bytes()).hex()

    def holds(self, signature: object, keys: Iterable[Ed25519PublicKey]) -> bool:
        return any(signature_holds(key, str(signature), self._signed_bytes()) for key in keys)


def row_of(tx: Transaction, event: StoredEvent) -> Row:
    """One event as the export shows it.

    `facts` is None where the payload was erased. PIN and token hashes are left out.
    """
    payload = tx.log.open(event)
    facts = payload and {
        name: fact for name, fact in payload.for_export.items() if name != "secret"
    }
    return {**vars(event.entry), "hash": event.entry.hash, "facts": facts}


def log_rows(store: Store) -> Iterator[Row]:
    """Rows are handed over between transactions, so a slow reader holds nothing up."""
    events: list[StoredEvent] = []
    while True:
        with store.reading() as tx:
            events = tx.log.page_after(events)
            rows = [row_of(tx, event) for event in events]
        if not events:
            return
        yield from rows


def write_json_lines(store: Store, file: TextIO) -> int:
    with store.reading() as tx:
        key = tx.identity.signing_key
    seal, count = ExportSeal(), 0
    for row, following in pairwise(chain(log_rows(store), [None])):
        if row is not None:
            seal.add(row)
            sealed = row if following else {**row, SEAL: seal.signed_by(key)}
            file.write(f"{json.dumps(sealed)}\n")
            count += 1
    return count


def write_csv(store: Store, file: TextIO) -> int:
    # Without the byte-order mark, spreadsheets garble names that are not ASCII.
    file.write("\ufeff")
    writer = csv.writer(file)
    writer.writerow([*_ENTRY_COLUMNS, *_FACT_COLUMNS, "details", "hash"])
    count = 0
    for row in log_rows(store):
        facts = dict(row["facts"] or {})
        entry = {**row, "zone": _as_text(row["zone"]), "visit": facts.pop("visit", "")}
        named = [_as_text(facts.pop(name, None) or "") for name in _FACT_COLUMNS]
        details = _guarded(json.dumps(facts, ensure_ascii=False)) if facts else ""
        writer.writerow([*(entry[name] for name in _ENTRY_COLUMNS), *named, details, row["hash"]])
        count += 1
    return count


def _guarded(text: str) -> str:
    return _FORMULA_AFTER_BREAK.sub("'", text)


def _as_text(text: str) -> str:
    """A cell that a spreadsheet leaves as text.

    An apostrophe stops a spreadsheet running `=...`, and turning 007 or 1-2 into a number.
    """
    return _guarded(text if not text or text[0].isalpha() else f"'{text}")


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


def make_checkpoint(transactions: Transactions) -> str:
    """Signs the log's present end. Kept off the board, that later proves how far it reached."""
    with transactions.writing() as tx:
        token = sign_for_next_entry(tx, CHECKPOINT, {})
        tx.note(CheckpointFacts(checkpoint=token))
    return token
