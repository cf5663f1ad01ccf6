"""A signed PDF is the same document with ink in its places, and other programs accept it."""

import io
import re
import subprocess

import numpy as np
import pyrage
import pytest
from pyhanko.pdf_utils.reader import PdfFileReader
from pyhanko.pdf_utils.writer import copy_into_new_writer
from pyhanko.sign.fields import MDPPerm

from kiosk.errors import RefusedError
from kiosk.pdf.errors import UnusablePdfError
from kiosk.pdf.pages import AskedPlace, Box
from kiosk.pdf.signature import PlacedSignature
from kiosk.pdf.worker.caption import lettering
from models.formats.inkml import read_inkml
from models.ink.ink import Ink
from tests.kiosk.pdf.support import (
    NOON_MS,
    agreement,
    assert_only_boxes_differ,
    assert_others_accept,
    box,
    by_pdfium,
    checked,
    field,
    ink,
    key,
    needs_poppler,
    opened,
    sealed_by_another,
    sign,
    signatures_in,
)

TWO_BOXES = box(20, 130), box(100, 160)
TWO_FIELDS = AskedPlace(field="A"), AskedPlace(field="B")
FORM = field("A", 100), field("B", 200)
SAMPLES = {
    "acroform-sigfields": [AskedPlace(field=f"{who} Signature") for who in ("Your", "Spouse")],
    "rotated-four-ways": [box(20, 130, page=page) for page in (1, 2, 3, 4)],
    **dict.fromkeys(
        [
            "excel-hybrid",
            "latex",
            "libreoffice",
            "libreoffice-form",
            "owner-password",
            "pdfa-ghostscript",
            "scan-epson",
            "xfa-static-ur3",
        ],
        TWO_BOXES,
    ),
}


def assert_signs(data, asked, folder, seals=None):
    signed, sizes, places = sign(data, asked)
    assert_others_accept(signed, folder, seals)
    assert_only_boxes_differ(data, signed, sizes, places)
    assert checked(signed).result == "valid"
    return signed


def reader_of(data):
    return PdfFileReader(io.BytesIO(data), strict=False)


@needs_poppler
@pytest.mark.parametrize("name", SAMPLES)
def test_other_peoples_files_are_signed(shared, tmp_path, name):
    assert_signs((shared / "pdfs" / f"{name}.pdf").read_bytes(), SAMPLES[name], tmp_path)


def test_the_only_other_file_needs_a_password(shared):
    (path,) = (one for one in (shared / "pdfs").glob("*.pdf") if one.stem not in SAMPLES)
    with pytest.raises(UnusablePdfError, match="needs a password"):
        sign(path.read_bytes(), TWO_BOXES)


def rewritten(data, password=None):
    """With a cross-reference stream, and encrypted if there is an owner's password."""
    writer, output = copy_into_new_writer(reader_of(data)), io.BytesIO()
    if password:
        writer.encrypt(password, "")
    writer.write(output)
    return output.getvalue()


LOCK = "/Lock<</Type/SigFieldLock/Action/All>>"
OWN_FILES = {
    "a page that never restores": (lambda: agreement(content="2 0 0 2 0 0 cm q"), TWO_BOXES, 2),
    "pages that share all": (lambda: agreement(["", ""]), TWO_BOXES, 1),
    "encrypted": (lambda: rewritten(agreement(), "owner"), TWO_BOXES, 1),
    "a field and a tag": (
        lambda: agreement(fields=FORM),
        [TWO_FIELDS[0], AskedPlace(text="{{sign}}")],
        1,
    ),
    "the first field locks all": (
        lambda: agreement(fields=[field("A", 100, LOCK), FORM[1]]),
        TWO_FIELDS,
        2,
    ),
    "sealed": (lambda: sealed_by_another(rewritten(agreement()), "Bank"), TWO_BOXES, 3),
    "sealed here": (lambda: sign(agreement(), [box()])[0], TWO_BOXES, 3),
    "certified": (
        lambda: sealed_by_another(
            agreement(fields=FORM), "Bank", certify=True, docmdp_permissions=MDPPerm.FILL_FORMS
        ),
        TWO_FIELDS,
        3,
    ),
}


@needs_poppler
@pytest.mark.parametrize("kind", OWN_FILES)
def test_awkward_files_are_signed(tmp_path, kind):
    make, asked, seals = OWN_FILES[kind]
    assert_signs(make(), asked, tmp_path, seals)


@pytest.mark.parametrize("sealed", [False, True])
def test_ink_is_upright_and_in_proportion_however_a_page_is_turned_cropped_or_scaled(sealed):
    turns = [f"/Rotate {turn}/CropBox[50 70 350 420]/UserUnit 2" for turn in (0, 90, 180, -90)]
    data = agreement(turns, content=" ")
    data = sealed_by_another(data, "Bank") if sealed else data
    letter_l = Ink(np.array([0.0, 0, 20]), np.array([0.0, 40, 40]), np.ones(3, int))
    with opened(data) as document:
        assert document.inspect().pages[1] == (246.94, 211.67)
        places = document.resolve([box(20, 30, 80, 41, page) for page in (1, 2, 3, 4)])
        update = document.seal([PlacedSignature(letter_l, places)], key(), ["receipt"], NOON_MS)
    with opened(data + update) as document:
        for page in (1, 2, 3, 4):
            picture = document.render(page, 4, Box(10, 10, 100, 100))
            dark = np.frombuffer(picture.rgb, np.uint8).reshape(400, 400, 3)[..., 0] < 220
            y, x = np.array(dark.nonzero()) / 4 + 10
            assert [x.min(), y.min(), x.max(), y.max()] == pytest.approx([20, 30, 40, 70], abs=1)
            assert (x[y < 60] < 22).all()


def test_a_forms_values_are_shown_before_and_after():
    name = "/FT/Tx/T(Name)/F 4/V(Alice)/DA(/F 20 Tf 0 g)/Rect[72 500 300 540]"
    data = agreement(
        content=" ", fields=[name], form="/NeedAppearances true/DR<</Font<</F 3 0 R>>>>"
    )
    signed, *_ = sign(data, [box()])
    assert reader_of(signed).root["/AcroForm"]["/NeedAppearances"]
    for file in (data, signed):
        with opened(file) as document:
            assert min(document.render(1, 2, Box(25, 106, 80, 15)).rgb) < 100


def test_a_seal_that_would_change_the_page_is_refused(monkeypatch):
    monkeypatch.setattr(
        "kiosk.pdf.worker.geometry.PageGeometry.rectangle_of", lambda *_: (0, 0, 595, 842)
    )
    with pytest.raises(UnusablePdfError, match="change page 1 outside"):
        sign(agreement(), [box()])


def test_pdfa_keeps_its_metadata_and_gets_no_attachment(shared):
    data = (shared / "pdfs" / "pdfa-ghostscript.pdf").read_bytes()
    before, after = reader_of(data), reader_of(sign(data, TWO_BOXES)[0])
    assert after.root["/Metadata"].data == before.root["/Metadata"].data
    assert after.trailer["/Info"] == before.trailer["/Info"]
    assert "/Names" not in after.root
    assert "/AP" in after.embedded_signatures[0].sig_field


@needs_poppler
def test_any_reader_can_take_out_the_receipts(tmp_path):
    (tmp_path / "signed.pdf").write_bytes(sign(agreement(), [box()], receipts=["a.b.c"])[0])
    subprocess.run(["pdfdetach", "-saveall", "signed.pdf"], cwd=tmp_path, check=True)
    assert {one.name for one in tmp_path.iterdir()} == {"signed.pdf", "receipt-1.jws"}
    assert (tmp_path / "receipt-1.jws").read_text() == "a.b.c"


def test_the_time_is_the_given_one_or_none_at_all():
    known, unknown = (sign(agreement(), [box()], utc_ms)[0] for utc_ms in (NOON_MS, None))
    (seal,) = reader_of(known).embedded_signatures
    assert seal.self_reported_timestamp.timestamp() * 1000 == NOON_MS
    (seal,) = reader_of(unknown).embedded_signatures
    assert seal.self_reported_timestamp is None
    assert "time is not known" in seal.sig_object["/Reason"]
    assert [len(re.findall(rb"\(D(?::|\\072)\d{8}", one)) for one in (known, unknown)] == [1, 0]


def test_the_ink_gives_away_no_motion():
    def path(progress):
        angle = 5 * progress
        arc = Ink(20 * np.cos(angle), 10 * np.sin(angle), np.ones(200, int), pressure=progress)
        return np.array(
            re.findall(rb"(\d+) (\d+) l", PlacedSignature(arc, ()).drawing().ink.path), float
        )

    steady, hurried_backwards = path(np.linspace(0, 1, 200)), path(np.linspace(1, 0, 200) ** 2)
    assert steady == pytest.approx(hurried_backwards, abs=3)


def test_pen_data_is_embedded_only_for_the_holder_of_a_key():
    with opened(sign(agreement(), [box()])[0]) as document:
        assert document.seals()[0].pen_data == ()
    notary = pyrage.x25519.Identity.generate()
    signed, *_ = sign(agreement(), TWO_BOXES, pen_data_key=str(notary.to_public()))
    assert b"<trace" not in signed
    with opened(signed) as document:
        (seal,) = document.seals()
    record = pyrage.decrypt(seal.pen_data[1], [notary])
    assert seal.document_sha256.encode() in record
    assert np.ptp(read_inkml(record).time_ms) == pytest.approx(np.ptp(ink(1).time_ms), abs=1)
    with pytest.raises(RefusedError, match="age public key"):
        sign(agreement(), [box()], pen_data_key=str(notary))


@pytest.mark.parametrize(
    ("size", "has_room"), [((60, 25), True), ((105, 3.6), True), ((12, 6), False)]
)
def test_the_caption_is_there_where_it_has_room(size, has_room):
    with opened(data := agreement()) as document:
        places = document.resolve([box(20, 130, *size)])
        with_it, without = (
            by_pdfium(
                data + document.seal([PlacedSignature(ink(0), places, lines)], key(), [], 0), 1
            )
            for lines in (["Carla Ruiz"], [])
        )
    assert (with_it != without).any() == has_room


def test_a_caption_is_never_drawn_with_letters_missing():
    assert lettering("Žofia Ιωάννου Иванова").size.width > lettering("Žofia").size.width
    assert lettering("Ana \U000e01f0") is None


def test_a_short_caption_keeps_its_last_line_and_the_seal_has_all_of_it():
    lines = "Carla Ruiz de la Fuente", "on behalf of Ana Ruiz", "Approved by staff"
    with opened(data := agreement()) as document:
        places = document.resolve([box(20, 130, 22, 10)])
        whole, last, none = (
            data + document.seal([PlacedSignature(ink(0), places, caption)], key(), [], 0)
            for caption in (lines, lines[2:], ())
        )
    assert (by_pdfium(whole, 1) == by_pdfium(last, 1)).all()
    assert (by_pdfium(whole, 1) != by_pdfium(none, 1)).any()
    assert ", ".join(lines) in reader_of(whole).embedded_signatures[0].sig_object["/Reason"]


def test_a_long_receipt_is_kept_in_strings_that_pdfa_allows():
    signed, *_ = sign(agreement(), [box()], receipts=["r" * 70_000])
    (pieces,) = reader_of(signed).embedded_signatures[0].sig_object["/Sigkiosk"]["/Receipts"]
    assert max(map(len, pieces)) <= 32_767
    with opened(signed) as document:
        assert document.seals()[0].receipts == ("r" * 70_000,)


@needs_poppler
@pytest.mark.parametrize("who", [0, 1])
def test_fewer_may_sign_than_were_asked(tmp_path, who):
    with opened(data := agreement(fields=FORM)) as document:
        sizes, places = document.inspect().pages, document.resolve([TWO_FIELDS[0], box()])
        document.prepare(places)
        signed = data + document.seal(signatures_in([places[who]]), key(), [], NOON_MS)
    assert_others_accept(signed, tmp_path, 1)
    assert_only_boxes_differ(data, signed, sizes, [places[who]], [by_pdfium])
