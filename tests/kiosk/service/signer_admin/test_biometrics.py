"""Withdrawing biometrics takes all ink, and leaves what was signed."""

import pytest

from kiosk.evidence.dispute import dispute_page
from kiosk.service import history
from kiosk.service.documents.checking import check_pdf
from kiosk.service.documents.sealing import SealOrder
from kiosk.service.errors import SignerGoneError
from kiosk.service.receipts import RECEIPT, verified_claims
from kiosk.service.signers.signer import EnrolMode, Signer
from kiosk.service.visits.groups import Party
from kiosk.service.visits.visit import Request, VisitKind
from kiosk.store.codec import decode
from tests.kiosk.documents_support import PDF, read_and_sign
from tests.kiosk.pdf.support import box
from tests.kiosk.records_support import ACCEPT, CONFIDENT, REFER, REJECT, STAFF, snapshot


def test_no_ink_is_left_on_the_disk_and_the_receipts_still_check(desk):
    unenrolled = desk.sign(desk.start(allow_capture=True), ACCEPT)
    subject = desk.enrol(name="Ana Lima").signer.subject
    accepted, _, waiting = desk.once(CONFIDENT), desk.once(REJECT), desk.once(REFER)
    desk.sign(desk.start(kind=VisitKind.CAPTURE), ACCEPT)
    desk.signers.prepare("ana")
    before, needles = desk.signers.get("ana").signer, desk.sealed_ink(subject)
    # What was captured before the enrolment is not theirs, and stays with its fingerprint.
    cached = desk.sql("SELECT sealed FROM derived WHERE subject != ?", unenrolled.subject)
    needles += [sealed for (sealed,) in cached]

    assert desk.signers.withdraw_biometrics("ana", STAFF).visits == [unenrolled.id]

    files = snapshot(desk.data).values()
    assert len(needles) > 7
    assert not any(needle[:32] in content for needle in needles for content in files)
    keys = desk.service.replica.identity().public_keys
    claims = verified_claims(desk.visits.get(accepted.id).receipt, keys, RECEIPT)
    assert claims["signer_name"] == "Ana Lima"
    assert desk.faults(accepted.receipt) == []
    assert desk.visits.get(waiting.id).outcome == "cancelled"
    assert "Ana Lima" in dispute_page(desk.service, accepted.id, STAFF)
    assert desk.log("biometrics-withdrawn")[0]["facts"]["consents"][0]["by"] == STAFF.name
    with desk.service.store.reading() as tx:
        assert history.replayed(tx, Signer, subject) == history.current(tx, Signer, subject)
    with pytest.raises(SignerGoneError):  # A template that was being built is not cached either.
        desk.service._models.matcher.template(subject, before.signatures[0])

    assert desk.signers.get("ana").state == "withdrawn"
    assert desk.once(ACCEPT).outcome == "suspended"
    assert desk.visits.approve(desk.start().id, STAFF, "passport").outcome == "staff-approved"
    desk.enrol(mode=EnrolMode.REPLACE)
    assert desk.once(ACCEPT).outcome == "accept"
    assert desk.signers.get("ana").signer.withdrawn_utc is None


def test_a_signed_document_stays_and_one_half_signed_is_cancelled(desk):
    desk.enrol("ana"), desk.enrol("bob", writer=2)
    documents = desk.service.documents
    parties = [Party("ana", places=(box(page=2),)), Party("bob", places=(box(top=90, page=3),))]
    document, wholes = documents.add(PDF).id, []
    for signatures in (2, 1):
        wholes.append(desk.visits.open_group(Request(), parties, document=document))
        for _ in range(signatures):
            read_and_sign(desk, wholes[-1].id, ACCEPT)
    signed = b"".join(documents.signed(wholes[0].id).chunks())
    desk.signers.withdraw_biometrics("ana", STAFF)
    assert b"".join(documents.signed(wholes[0].id).chunks()) == signed
    assert [desk.visits.get(one.id).outcome for one in wholes] == ["accept", "cancelled"]


def test_a_document_that_waits_for_its_seal_keeps_only_the_picture(desk, monkeypatch):
    desk.enrol("ana"), desk.enrol("bob", writer=2)
    documents = desk.service.documents
    monkeypatch.setattr(documents, "_seal_all_due", lambda: None)
    parties = [Party("ana", places=(box(page=2),)), Party("bob", places=(box(top=90, page=3),))]
    whole = desk.visits.open_group(Request(), parties, document=documents.add(PDF).id)
    for _ in parties:
        read_and_sign(desk, whole.id, ACCEPT)
    ((before,),) = desk.sql("SELECT sealed FROM seals")

    desk.signers.withdraw_biometrics("ana", STAFF)

    with desk.service.store.reading() as tx:
        order = decode(SealOrder, tx.documents.content(tx.documents.seal_of(whole.id)))
    assert ["time_ms" in one.ink for one in order.signatures] == [False, True]
    assert not any(before[:32] in content for content in snapshot(desk.data).values())
    (path := desk.data / "signed.pdf").write_bytes(b"".join(documents.signed(whole.id).chunks()))
    assert check_pdf(path, desk.service.replica.identity().public_keys)[0].result == "valid"
