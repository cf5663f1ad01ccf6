"""What must hold after each sale, and at the end."""

import gc
import hashlib
import logging
import os
import statistics
import sys
import threading
import time
from pathlib import Path

from kiosk.service.log_check import verify_log
from kiosk.service.receipts import RECEIPT, read_public_keys, verified_claims
from kiosk.service.service import Service
from kiosk.store.connections import MAX_READERS

_ID_BYTES, _LINE_BYTES = 16, 48
# From the run's second third to its last. Caches and the allocator settle in the first.
MOST_GROWTH = {
    "private_mib": 8,
    "python_blocks": 5_000,
    "threads": 0,
    "pooled_threads": 2,
    "descriptors": 0,
}
# A shorter run ends while the screen's caches of drawn text are still filling.
_SETTLED_VISITS = 10_000
_WHILE_SETTLING = {"private_mib": 24, "python_blocks": 15_000}


class Ledger:
    """What the till was told. Its memory is taken at the start, so that it is no growth."""

    def __init__(self, sales, public_key):
        self._lines = bytearray(b"\xff" * _LINE_BYTES * sales)
        self._keys = read_public_keys(public_key.decode())
        self._count = 0

    def add(self, sale, answer):
        outcome, receipt = answer["outcome"], answer["receipt"]
        assert outcome in sale.right, f"it ended as {outcome}, and not as one of {sale.right}"
        assert sale.shown in (None, outcome), f"the screen said {sale.shown}, the till {outcome}"
        assert answer["tries"] <= sale.presses, "more was judged than was written"
        if outcome:
            claims = verified_claims(receipt, self._keys, RECEIPT)
            told = sale.id, outcome, sale.body["amount"], sale.key
            assert tuple(claims[name] for name in ("id", "outcome", "amount", "reference")) == told
            if outcome == "accept":
                signed = [(one["signer"], one["outcome"]) for one in claims.get("parts", [claims])]
                people = [sale.customer, sale.other][: 1 + ("signers" in sale.body)]
                assert signed == [(person.id, "accept") for person in people]
        else:
            assert answer["status"] == "referred", "the till waits for ever"
        start = self._count * _LINE_BYTES
        self._lines[start : start + _LINE_BYTES] = _line(sale.id, receipt, sale.signed_pdf)
        self._count += 1

    def compare_with_store(self, data):
        """Opened anew, as after a restart. Gives the number of entries in the log."""
        with Service.open(data) as service:
            receipts = []
            for start in range(0, len(self._lines), _LINE_BYTES):
                line = self._lines[start : start + _LINE_BYTES]
                visit = service.visits.get(line[:_ID_BYTES].hex())
                has_pdf = visit.document and visit.outcome == "accept"
                pdf = b"".join(service.documents.signed(visit.id).chunks()) if has_pdf else b""
                assert _line(visit.id, visit.receipt, pdf) == line, f"{visit.id} is not as told"
                receipts += [visit.receipt] if visit.receipt else []
            outcomes, _ = service.visits.outcomes_since(0)
            extra = outcomes.total() - outcomes["enrolled"] - len(receipts)
            assert not extra, f"the log holds {extra} more outcomes than the till heard of"
            report = verify_log(service.store, receipts)
        assert report.whole, report.faults
        return report.entries


def _line(visit_id, receipt, signed_pdf):
    return bytes.fromhex(visit_id) + hashlib.sha256((receipt or "").encode() + signed_pdf).digest()


class Complaints(logging.Handler):
    """Errors that the terminal logs and survives, and exceptions that end a thread."""

    def __init__(self):
        super().__init__(logging.ERROR)
        self.heard = []
        logging.getLogger().addHandler(self)

    def emit(self, record):
        self.heard.append(self.format(record))

    def require_none(self, but_for=()):
        heard, self.heard = self.heard, []
        assert not (others := [one for one in heard if not one.startswith(but_for)]), others[0]


def resources():
    gc.collect()
    status = dict(line.split(":") for line in Path("/proc/self/status").read_text().splitlines())
    # The server keeps one for each call that it has lately had to answer at the same time.
    pooled = sum(thread.name == "AnyIO worker thread" for thread in threading.enumerate())
    # The store opens its few readers as they are needed, each with the database and its log.
    opened = [Path(os.path.realpath(each)).name for each in Path("/proc/self/fd").iterdir()]
    of_store = sum(name.startswith("store.db") for name in opened)
    assert of_store <= 2 * (MAX_READERS + 1) + 1, f"the database is open {of_store} times"
    return {
        # Not VmRSS: the system may drop libraries' pages, which would hide a leak.
        "private_mib": sum(int(status[name].split()[0]) for name in ("RssAnon", "VmSwap")) // 1024,
        "python_blocks": sys.getallocatedblocks(),
        "threads": int(status["Threads"]) - pooled,
        "pooled_threads": pooled,
        "descriptors": len(opened) - of_store,
        "cpu_s": round(time.process_time(), 1),
    }


def require_flat(readings, visits):
    """Gives each resource's level in the last two thirds of the run."""
    third = len(readings) // 3
    levels = {}
    for name, most in (MOST_GROWTH | (_WHILE_SETTLING if visits < _SETTLED_VISITS else {})).items():
        values = [reading[name] for reading in readings]
        # Connections come and go.
        level = statistics.median_low if most else min
        earlier, later = levels[name] = level(values[third:-third]), level(values[-third:])
        assert later - earlier <= most, f"{name} grew from {earlier} to {later}"
    return levels
