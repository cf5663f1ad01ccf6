import io
import random
import sqlite3
from contextlib import closing

import pytest

from kiosk.evidence.personal_export import export_person
from kiosk.service.errors import BadValueError, ErasedVisitError, UnknownSignerError
from kiosk.service.visits.visit import Request, VisitKind
from kiosk.store import database
from kiosk.store.errors import StoreBusyError
from kiosk.store.maintenance import rotate_key
from kiosk.store.store import Store
from kiosk.store.tables.subjects import SubjectKind
from tests.kiosk.records_support import ACCEPT, CONFIDENT, REFER, STAFF, snapshot

ID, NAME = "CUSTOMER-4711", "Zenobia Quill"


def wrapped_key(desk, subject):
    query = "SELECT wrapped FROM keys JOIN subjects USING (slot) WHERE id = ?"
    return desk.sql(query, subject)[0][0]


def found_in(folder, needles):
    return [name for name, data in snapshot(folder).items() if any(n in data for n in needles)]


def test_nothing_personal_is_ever_on_disk_in_the_clear(desk):
    desk.enrol(ID, name=NAME)
    ink = desk.ink()
    desk.once(ACCEPT, ID, ink, text="a mortgage", reference="order-77", idempotency_key="key-77")
    desk.service.operators.add("Annabel", "25802580", STAFF)
    words = [
        ID,
        ID.lower(),
        NAME,
        "mortgage",
        "order-77",
        "key-77",
        "Annabel",
        "x_mm",
        "scripted\0",
    ]
    needles = [*(word.encode() for word in words), ink.x_mm[:2].tobytes()]
    assert found_in(desk.data, needles) == []


def test_erasure_leaves_neither_the_key_nor_anything_sealed_under_it(desk):
    early = desk.visits.submit(desk.start(ID, allow_capture=True).id, desk.ink())
    subject = desk.enrol(ID, name=NAME).signer.subject
    desk.enrol("bo", writer=2)
    desk.signers.prepare(ID)
    accepted, referred = desk.once(CONFIDENT, ID), desk.once(REFER, ID)
    needles = [wrapped_key(desk, subject), wrapped_key(desk, early.subject)]
    for query in (
        "SELECT sealed FROM payloads JOIN events USING (position) WHERE subject IN (?, ?)",
        "SELECT sealed FROM derived WHERE subject IN (?, ?)",
        "SELECT sealed FROM visits WHERE subject IN (?, ?)",
        "SELECT name FROM subjects WHERE id IN (?, ?)",
    ):
        rows = desk.sql(query, subject, early.subject)
        assert rows
        needles += [part for (sealed,) in rows for part in (sealed[:24], sealed[-24:])]
    (desk.data / "scratch").mkdir()
    (desk.data / "scratch" / "left-by-a-killed-backup").write_bytes(needles[0])
    assert "store.db-wal" in found_in(desk.data, needles)

    with desk.another() as command_line:
        assert command_line.signers.erase(ID, STAFF).visits == [early.id]
        command_line.signers.erase_strangers(ID, STAFF)

    assert found_in(desk.data, needles) == []
    assert ID not in str(desk.log())
    assert desk.faults(accepted.receipt) == []
    for visit in (early, accepted, referred):
        with pytest.raises(ErasedVisitError):
            desk.visits.get(visit.id)
    with pytest.raises(UnknownSignerError):
        desk.once(ACCEPT, ID)
    assert desk.enrol(ID).signer.subject != subject
    assert desk.once(ACCEPT, "bo").outcome == "accept"


def test_no_stale_copy_of_a_key_survives_in_a_table_that_grew_shrank_and_was_rotated(desk):
    store, rng, alive, needles = desk.service.store, random.Random(1), [], []
    for _ in range(3):
        with store.writing() as tx:
            alive += [tx.subjects.add(SubjectKind.SIGNER, str(rng.random())) for _ in range(400)]
        needles += [wrapped for (wrapped,) in desk.sql("SELECT wrapped FROM keys") if any(wrapped)]
        rotate_key(store, "Tess")
        rng.shuffle(alive)
        keys = dict(desk.sql("SELECT id, wrapped FROM keys JOIN subjects USING (slot)"))
        with store.writing() as tx:
            for _ in range(250):
                needles.append(keys[alive[-1]])
                tx.erase(alive.pop())
        assert found_in(desk.data, needles) == []


def test_an_erasure_that_a_crash_cut_short_is_finished_at_the_next_start(desk, monkeypatch):
    needles = [wrapped_key(desk, desk.enrol().signer.subject)]
    with monkeypatch.context() as crash:
        crash.setattr(Store, "scrub", lambda *_: None)
        desk.signers.erase("ana", STAFF)
    assert found_in(desk.data, needles)
    desk.another().close()
    assert found_in(desk.data, needles) == []


def test_an_erasure_says_so_when_a_reader_keeps_old_pages_alive(desk, monkeypatch):
    desk.enrol()
    monkeypatch.setattr(database, "PATIENCE_S", 0)
    with closing(sqlite3.connect(desk.data / "store.db")) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM keys").fetchall()
        with pytest.raises(StoreBusyError, match="old copies stay"):
            desk.signers.erase("ana", STAFF)
    assert not desk.signers.exists("ana")


def test_a_signer_erased_during_the_verdict_is_not_accepted_and_leaves_nothing(desk):
    subject = desk.enrol().signer.subject

    def erase_meanwhile():
        desk.signers.erase("ana", STAFF)
        return ACCEPT

    with pytest.raises(UnknownSignerError):
        desk.once(erase_meanwhile)
    assert [row["facts"] for row in desk.log() if row["subject"] == subject] == [None] * 3


def test_a_stranger_is_erased_by_receipt_and_a_late_retry_does_not_start_again(desk):
    request = Request(VisitKind.CAPTURE, idempotency_key="k")
    visit = desk.visits.submit(desk.visits.open(request).id, desk.ink())
    needles = [wrapped_key(desk, visit.subject)]
    desk.signers.erase_stranger(visit.id, STAFF)
    assert found_in(desk.data, needles) == []
    with pytest.raises(ErasedVisitError):
        desk.visits.open(request)
    with pytest.raises(BadValueError, match="who is enrolled"):
        desk.signers.erase_stranger(desk.enrol().visit.id, STAFF)


def test_an_export_in_the_middle_of_an_enrolment_leaves_the_log_whole(desk):
    visit = desk.start(ID, kind=VisitKind.ENROL, reference="form-7")
    export_person(desk.service, io.BytesIO(), STAFF, receipt_id=visit.id)
    enrolled = desk.enrol(ID, visit_id=visit.id).visit
    assert desk.faults() == []
    assert desk.visits.with_reference("", "form-7") == [enrolled]


def test_erasing_a_signer_takes_a_tills_failed_enrolment_that_has_their_name(desk):
    failed = desk.start("zed", kind=VisitKind.ENROL, name="Zed Okoro", till="lane-1")
    desk.visits.cancel(failed.id)
    desk.enrol("zed", name="Zed Okoro")
    assert desk.signers.erase("zed", STAFF).visits == []
