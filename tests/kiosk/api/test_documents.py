"""Several signers and PDFs, through the API."""

import hashlib
import http.client
import io
import json
from urllib.parse import urlsplit

import jwt
import pytest
from playwright.sync_api import expect
from pyhanko.pdf_utils.reader import PdfFileReader

from kiosk.pdf.pages import MAX_BYTES
from tests.kiosk.api.staff_page_support import open_desk, open_review, press, saved
from tests.kiosk.api.support import refusal
from tests.kiosk.documents_support import PDF, read_and_sign
from tests.kiosk.pdf.support import assert_others_accept, needs_poppler
from tests.kiosk.records_support import ACCEPT, REFER, command

AS_PDF = {"Content-Type": "application/pdf"}
SIGNERS = [
    {"signer": "ana", "places": [{"page": 2, "box_mm": [20, 30, 60, 25]}]},
    {"signer": "bob", "on_behalf_of": "dee", "places": [{"field": "Spouse"}]},
]


@pytest.fixture
def counter(stopped_counter):
    stopped_counter.desk.enrol("bob", writer=2, name="Bob Moss")
    return stopped_counter.start()


def upload(caller, pdf=PDF, path="/v1/documents"):
    return caller.post(path, content=pdf, headers=AS_PDF)


def progress(request):
    return request["status"], request["outcome"], [one["outcome"] for one in request["signers"]]


def test_one_outcome_that_does_not_look_finished_before_it_is(counter):
    till, staff = counter.till, counter.staff()
    signers = [{"signer": "ana"}, {"signer": "bob", "on_behalf_of": "dee"}]
    request = till.until("active", till.create(signers=signers, amount="900"))
    address = f"/v1/requests/{request['id']}"
    read_and_sign(counter.desk, request["id"], ACCEPT)
    half = till.read(request, wait=0.05)
    assert progress(half) == ("active", None, ["accept", None])
    assert (half["receipt"], half["need"], half["has_signature"]) == (None, 2, False)
    assert refusal(till.get(f"{address}/receipt")) == (409, "not-finished")

    second = read_and_sign(counter.desk, request["id"], REFER)
    assert progress(till.read(request, wait=60, seen="active"))[0] == "referred"
    listed = {one["request"]["id"]: one for one in staff.get("/v1/staff/desk").json()["open"]}
    turn = listed[second.id]
    assert (turn["request"]["part_of"], turn["request"]["on_behalf_of"]) == (request["id"], "dee")
    approval = {"was_told": True, "seen": turn["seen"], "reason": "passport"}
    staff.post(f"/v1/staff/visits/{second.id}/approve", json=approval).raise_for_status()
    ended = till.read(request, wait=60)
    assert progress(ended) == ("finished", "staff-approved", ["accept", "staff-approved"])
    assert till.get(f"/v1/requests/{second.id}/signature.png").status_code == 200
    assert refusal(till.get(f"{address}/document.pdf")) == (409, "no-document")


@needs_poppler
def test_a_pdf_comes_back_signed_and_only_to_its_own_till(counter, tmp_path, capsys):
    till, other = counter.till, counter.caller("lane-2")
    sent = upload(till)
    document = sent.json()
    assert (sent.status_code, document["pages"]) == (201, 3)
    assert document["sha256"] == hashlib.sha256(PDF).hexdigest()
    assert [(one["name"], one["page"]) for one in document["fields"]] == [("Spouse", 1)]

    asked = {"document": document["id"], "signers": SIGNERS}
    assert refusal(other.ask(**asked)) == (404, "unknown-document")
    nowhere = [{"signer": "ana", "places": [{"field": "Spouse"}, {"text": "{{missing}}"}]}]
    refused = till.ask(**asked | {"signers": nowhere})
    assert (refusal(refused), refused.json()["place"]) == ((422, "bad-place"), 1)
    for unsound in (
        {"document": document["id"]},
        {"document": document["id"], "signer": "ana"},
        {"document": document["id"], "signers": [{"signer": "ana"}]},
        {"signers": SIGNERS},
        {"signer": "ana", "need": 1},
        asked | {"allow_capture": True},
        asked | {"document_sha256": "0" * 64},
    ):
        assert refusal(till.ask(**unsound)) == (422, "bad-value"), unsound
    assert counter.service.visits.latest()[0].outcome == "enrolled"

    request = till.create(key="loan", **asked)
    address = f"/v1/requests/{request['id']}/document.pdf"
    assert till.create(key="loan", **asked)["id"] == request["id"]
    moved = [SIGNERS[0] | {"places": [{"page": 3, "box_mm": [20, 30, 60, 25]}]}, SIGNERS[1]]
    assert refusal(till.ask("loan", **asked | {"signers": moved})) == (409, "key-reused")
    read_and_sign(counter.desk, request["id"], ACCEPT)
    assert refusal(till.get(address)) == (409, "not-finished")
    read_and_sign(counter.desk, request["id"], ACCEPT, pages=[1, 2])

    ended, signed = till.read(request), till.get(address).raise_for_status().content
    assert (ended["outcome"], ended["has_document"]) == ("accept", True)
    assert [one["pages_shown"] for one in ended["signers"]] == [[1, 2, 3], [1, 2]]
    claims = jwt.decode(ended["receipt"], options={"verify_signature": False})
    assert (claims["pages"], claims["pages_shown"]) == (3, [1, 2])
    assert signed.startswith(PDF)
    assert_others_accept(signed, tmp_path, count=1)
    # The clock was never trusted.
    assert "/M" not in PdfFileReader(io.BytesIO(signed)).embedded_signatures[0].sig_object
    assert refusal(other.get(address)) == (404, "unknown-visit")
    for_staff = counter.staff().get(f"/v1/staff/visits/{request['id']}/document.pdf")
    assert till.get(address).content == for_staff.content == signed

    (key := tmp_path / "terminal.pem").write_text(till.get("/v1/public-key").text)
    verify = "receipt", "verify", tmp_path / "signed.pdf", "--key", key
    status, check = command(capsys, *verify)
    assert (status, check["result"], check["claims"]) == (0, "valid", claims)
    (receipt := tmp_path / "receipt.jws").write_text(ended["receipt"])
    assert command(capsys, *verify[:2], receipt, "--document", *verify[2:])[0] == 0
    (tmp_path / "signed.pdf").write_bytes(signed.replace(b"100 euros", b"900 euros"))
    status, check = command(capsys, *verify)
    assert (status, check["result"]) == (1, "document-changed")
    (tmp_path / "signed.pdf").write_bytes(PDF)
    status, check = command(capsys, *verify)
    assert (status, check["result"], check["claims"]) == (1, "forged", None)


def test_what_cannot_be_signed_is_refused_and_not_kept(counter):
    till = counter.till
    assert refusal(upload(till, b"Dear Sir")) == (422, "unusable-document")
    assert refusal(till.post("/v1/documents", files={"file": PDF})) == (415, "not-pdf")
    assert refusal(upload(counter.caller(None))) == (401, "bad-token")
    desk = counter.caller("desk-2", "staff")
    assert refusal(upload(desk)) == (403, "wrong-scope")
    assert refusal(upload(desk, path="/v1/staff/documents")) == (401, "not-signed-in")

    connection = http.client.HTTPConnection(urlsplit(counter.url).netloc, timeout=60)
    headers = {**AS_PDF, "Authorization": till.headers["Authorization"]}
    # The body is never sent, so an answer shows that none was waited for.
    connection.request("POST", "/v1/documents", None, headers | {"Content-Length": MAX_BYTES + 1})
    answer = connection.getresponse()
    assert (answer.status, json.load(answer)["error"]) == (413, "too-large")
    connection.close()
    assert counter.desk.sql("SELECT * FROM documents") == []


def test_the_staff_page_sends_a_pdf_and_saves_it_signed(counter, page):
    open_desk(page, counter)
    page.get_by_text("Several signers, or a PDF").click()
    form = page.locator("#several")
    form.get_by_label("PDF to sign").set_input_files(
        {"name": "loan.pdf", "mimeType": "application/pdf", "buffer": PDF}
    )
    typed = ["ana", "", "2, 20, 30, 60, 25; 3 20 30 60 25", "bob", "dee", "Spouse"]
    expect(form).to_contain_text("loan.pdf · Pages: 3")
    for box, words in zip(form.locator("fieldset input").all(), typed, strict=True):
        box.fill(words)
    press(form, "Ask them to sign")
    expect(page.locator("#open")).to_contain_text("bob on behalf of dee")
    whole_id = counter.service.visits.latest(1)[0].turn.group
    signers = [read_and_sign(counter.desk, whole_id, ACCEPT) for _ in range(2)]
    assert [[place.page for place in one.document.places] for one in signers] == [[2, 3], [1]]
    expect(page.locator("#recent")).to_contain_text("Signers needed")
    signed = b"".join(counter.service.documents.signed(whole_id).chunks())
    assert saved(page, open_review(page, "Signers needed", "View"), "Signed PDF") == signed
