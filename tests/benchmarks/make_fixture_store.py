"""Makes the store that every later release must open: one for each released format.

    python -m tests.benchmarks.make_fixture_store tests/kiosk/store/fixtures/format-N

Its signers are synthetic, and its keys guard nothing. A fixture that was released is never remade.
"""

import json
import shutil
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from kiosk.evidence.audit_export import make_checkpoint
from kiosk.service.backups.backup import back_up, make_recovery_key
from kiosk.service.retention import apply_retention
from kiosk.service.signers.enrolment_request import Enrolment
from kiosk.service.signers.signer import EnrolMode
from kiosk.service.visits.groups import Party
from kiosk.service.visits.visit import Request, VisitKind
from kiosk.store.log.entry import sha256_hex
from kiosk.store.maintenance import rotate_key
from models.synthetic.writer import Writer
from tests.kiosk.pdf.support import agreement, box
from tests.kiosk.records_support import ACCEPT, CONFIDENT, DAY_S, REFER, REJECT, STAFF, Desk


def ink(writer, attempt):
    """Thinned and rounded, to keep the files small."""
    thin = Writer(writer).genuine(attempt).select(slice(None, None, 3))
    return replace(thin, **{name: values.round(2) for name, values in thin.measured.items()})


def enrol(desk, writer, *details, **more):
    samples = [ink(writer, attempt) for attempt in range(3)]
    kept = desk.signers.enrol(Enrolment(*details, **more), samples, STAFF).review.kept
    return [samples[index] for index in kept]


def fill(desk):
    """Uses every kind of record, and gives what a later release must find."""
    desk.restart('name = "Corner Shop"\n\n[retention]\nvisit_days = 30\n')
    service, visits = desk.service, desk.visits
    service.set_time(desk.clock().wall_ms, STAFF)
    service.operators.add("Ann", "2580", STAFF)
    references = enrol(desk, 1, "1001", "Zoë Ñandú 王", "I agree.")
    enrol(desk, 2, "1001", mode=EnrolMode.ADD, label="initials", valid_days=3650)
    desk.once(CONFIDENT, "1001", ink(2, 3))
    desk.clock.wait(31 * DAY_S)
    apply_retention(service, STAFF)

    enrol(desk, 3, "gone")
    desk.signers.erase("gone", STAFF)
    enrol(desk, 7, "1002")
    document = service.documents.add(agreement()).id
    loan = visits.open_group(Request(), [Party("1002", "1004", (box(),))], document=document)
    turn = service.screen.note_pages_shown(visits.progress(loan.id).current.id, [1])
    visits.submit(turn.id, ink(7, 4))
    pdf = b"".join(service.documents.signed(loan.id).chunks())
    referred = desk.once(REFER, "1002", ink(7, 3))
    rejected = desk.once(REJECT, "1002", ink(5, 0))
    desk.signers.suspend("1002", STAFF, "card lost")
    paid = {"amount": "12.50", "currency": "EUR", "till": "lane 1", "reference": "order-7"}
    accepted = desk.once(ACCEPT, "1001", signed := ink(2, 4), idempotency_key="k", **paid)
    close_call = desk.once(REFER, "1001", ink(2, 5))
    approved = visits.approve(close_call.id, STAFF, "passport", learn=False)
    captured = visits.submit(visits.open(Request(VisitKind.CAPTURE)).id, ink(6, 0))
    desk.signers.invite(Enrolment("1003"), STAFF)
    service.secret("tls", lambda: "not a real key")
    token = service.tokens.issue("lane 1", "till", STAFF)
    rotate_key(service.store, STAFF.name)
    finished = [rejected, accepted, approved, captured]
    return {
        "terminal": service.terminal,
        "token": token,
        "receipts": {visit.id: visit.receipt for visit in finished},
        "referred": referred.id,
        "documents": {loan.id: sha256_hex(pdf)},
        "signed_x_mm": signed.x_mm.tolist(),
        "reference_points": [len(one) for one in references],
        "checkpoint": make_checkpoint(service.transactions),
    }


def main(out):
    out.mkdir(parents=True)
    # The store remembers where it backed up to, and lists its erasures there while that exists.
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as stick:
        desk = Desk(Path(folder))
        expected = fill(desk)
        make_recovery_key(desk.service, STAFF, lambda key: expected.update(recovery_key=key))
        desk.service.store.connections.writer.execute("VACUUM")
        shutil.copy(back_up(desk.service, Path(stick, "backup.age"), STAFF).path, out)
        desk.service.close()
        shutil.copytree(folder, out / "data", ignore=shutil.ignore_patterns("scratch"))
    (out / "expected.json").write_text(f"{json.dumps(expected)}\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
