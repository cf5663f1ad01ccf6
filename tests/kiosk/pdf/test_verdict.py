"""A signed PDF is valid, changed or forged, by what is in the file alone."""

import hashlib
import io

import pytest
from pyhanko.pdf_utils import generic
from pyhanko.pdf_utils.generic import pdf_name
from pyhanko.pdf_utils.incremental_writer import IncrementalPdfFileWriter

from kiosk.pdf.worker.appearance import as_pdf
from tests.kiosk.pdf.support import (
    NOON_MS,
    agreement,
    box,
    checked,
    field,
    key,
    opened,
    receipts_for,
    sealed_by_another,
    sign,
    signatures_in,
    text_at,
)

AMOUNT = "/FT/Tx/T(Amount)/V(100)/Rect[72 500 300 540]"
STYLE = "/DA(/F 9 Tf)/DR<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Courier>>>>>>"
ORIGINAL = agreement(fields=[field("Bank", 100), AMOUNT], form=STYLE)
SHA256 = hashlib.sha256(ORIGINAL).hexdigest()


@pytest.fixture(scope="module")
def signed():
    return sign(ORIGINAL, [box()])[0]


def edited(data, edit):
    writer, output = IncrementalPdfFileWriter(io.BytesIO(data)), io.BytesIO()
    edit(writer)
    writer.write(output)
    return output.getvalue()


def paint_over(writer):
    paint = generic.StreamObject(stream_data=b"1 g 0 0 595 842 re f")
    writer.add_stream_to_page(0, writer.add_object(paint))


def fill_in(writer):
    amount = writer.root["/AcroForm"]["/Fields"][1]
    amount["/V"] = generic.TextStringObject("900")
    writer.update_container(amount)


def draw_ones_as_nines(writer):
    form = writer.root["/AcroForm"]
    form["/DR"]["/Font"]["/F"]["/Encoding"] = as_pdf({"/Differences": [49, pdf_name("/nine")]})
    writer.update_container(form)


def mask_the_value(writer):
    amount = writer.root["/AcroForm"]["/Fields"][1]
    amount["/Ff"] = generic.NumberObject(1 << 13)
    writer.update_container(amount)


def retitle(writer):
    writer.set_info(as_pdf({"/Title": generic.TextStringObject("Paid in full")}))


def add_validation_data(writer):
    writer.root["/DSS"] = writer.add_object(generic.DictionaryObject())
    writer.update_root()


def drop_a_receipt(writer):
    seal = writer.prev.embedded_signatures[0].sig_object
    del seal["/Sigkiosk"]["/Receipts"][0]
    writer.update_container(seal)


LATER = {
    "nothing": (lambda data: data, "valid"),
    "a line's end": (lambda data: data + b"\r\n", "valid"),
    "the waiting field is signed": (lambda data: sealed_by_another(data, "Bank"), "valid"),
    "an unseen seal": (lambda data: sealed_by_another(data, "Archive"), "valid"),
    "a digit": (lambda data: data.replace(b"100 euros", b"900 euros"), "document-changed"),
    "paint": (lambda data: edited(data, paint_over), "document-changed"),
    "a form's value": (lambda data: edited(data, fill_in), "document-changed"),
    "a form's font": (
        lambda data: sealed_by_another(edited(data, draw_ones_as_nines), "Archive"),
        "document-changed",
    ),
    "a value is masked": (
        lambda data: sealed_by_another(edited(data, mask_the_value), "Archive"),
        "document-changed",
    ),
    "its title": (lambda data: edited(data, retitle), "document-changed"),
    "validation data": (lambda data: edited(data, add_validation_data), "valid"),
    "words after a later seal": (
        lambda data: sealed_by_another(data, "Archive") + b"\nPaid in full",
        "document-changed",
    ),
    "a receipt is dropped": (lambda data: edited(data, drop_a_receipt), "document-changed"),
    "loose objects": (
        lambda data: data + b"4 0 obj\n<<>>\nendobj\n" + data[data.rindex(b"startxref") :],
        "document-changed",
    ),
    "a seal over the text": (
        lambda data: sealed_by_another(data, "Cover", (60, 690, 300, 720)),
        "document-changed",
    ),
    "paint and a seal": (
        lambda data: sealed_by_another(edited(data, paint_over), "Bank"),
        "document-changed",
    ),
    "the seal is cut off": (lambda data: data[: len(ORIGINAL)], "forged"),
}


@pytest.mark.parametrize("what", LATER)
def test_what_happened_after_the_seal(signed, what):
    change, result = LATER[what]
    check = checked(change(signed))
    assert check.result == result, check.message
    assert bool(check.receipts) == (result != "forged")


def test_receipts_copied_into_another_document_are_forged():
    other = agreement(content=text_at(72, 700, "I will pay 900 euros."))
    check = checked(sign(other, [box()], receipts=receipts_for(SHA256, key().key_sha256))[0])
    assert (check.result, check.receipts) == ("forged", ())
    assert "another document" in check.message


@pytest.mark.parametrize("kept", [1, 2])
def test_the_same_document_sealed_by_someone_else_is_forged(kept):
    receipts = receipts_for(SHA256, key("The real terminal").key_sha256)[:kept]
    check = checked(sign(ORIGINAL, [box()], receipts=receipts)[0])
    assert check.result == "forged"
    assert "someone else" in check.message


def test_a_seal_that_only_shows_the_terminals_certificate_is_forged():
    real = key("The real terminal")
    with opened(ORIGINAL) as document:  # which signs with `key()`, whatever the certificate
        signatures = signatures_in(document.resolve([box()]))
        update = document.seal(signatures, real, receipts_for(SHA256, real.key_sha256), NOON_MS)
    assert checked(ORIGINAL + update).result == "forged"


def test_one_false_receipt_makes_it_forged():
    receipts = [*receipts_for(SHA256, key().key_sha256), "a.b.c"]
    assert checked(sign(ORIGINAL, [box()], receipts=receipts)[0]).result == "forged"
