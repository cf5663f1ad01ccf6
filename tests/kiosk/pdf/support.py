"""PDFs of our own making, and the checks that other programs make of a signed one."""

import io
import shutil
import subprocess
from contextlib import contextmanager, suppress
from functools import cache

import jwt
import numpy as np
import pypdfium2
import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from msgspec import msgpack
from PIL import Image
from pyhanko.pdf_utils.incremental_writer import IncrementalPdfFileWriter
from pyhanko.pdf_utils.reader import PdfFileReader
from pyhanko.sign import signers
from pyhanko.sign.fields import SigFieldSpec
from pyhanko.sign.validation import validate_pdf_signature
from pyhanko_certvalidator import ValidationContext

from kiosk.pdf import messages, seal_key
from kiosk.pdf.document import Document, memory_file
from kiosk.pdf.pages import AskedPlace
from kiosk.pdf.signature import PlacedSignature
from kiosk.pdf.verdict import judge
from kiosk.pdf.worker.requests import Handler
from kiosk.pdf.worker.sealing import Sealer
from models.synthetic.population import draw_signer

_TERMINAL = Ed25519PrivateKey.generate()
NOON_MS = 1_800_014_400_000
CAPTIONS = ("Carla Ruiz",), ("Žofia Müller", "on behalf of Ana Ruiz")
needs_poppler = pytest.mark.skipif(not shutil.which("pdfsig"), reason="needs poppler-utils")


def pdf_of(objects, trailer=""):
    """A file of these objects, numbered from 1. A pair is a stream's entries and its data."""
    file, offsets = bytearray(b"%PDF-1.7\n%\xe2\xe3\xcf\xd3\n"), []
    for number, body in enumerate(objects, 1):
        offsets.append(len(file))
        if isinstance(body, tuple):
            entries, data = body[0].encode(), body[1]
            body = b"<<%s/Length %d>>\nstream\n%s\nendstream" % (entries, len(data), data)
        file += b"%d 0 obj\n%s\nendobj\n" % (number, body.encode() if type(body) is str else body)
    size, table = len(offsets) + 1, "".join(f"{offset:010} 00000 n \n" for offset in offsets)
    end = f"trailer\n<</Size {size}/Root 1 0 R{trailer}>>\nstartxref\n{len(file)}\n%%EOF"
    return bytes(file) + f"xref\n0 {size}\n0000000000 65535 f \n{table}{end}".encode()


def text_at(x, y, text):
    return f"BT /F 11 Tf {x} {y} Td ({text}) Tj ET\n"


def agreement(pages=("",), content=None, fields=(), root="", form=""):
    """A4 pages, each with its own extra entries, and the fields' entries on the first of them."""
    content = content or text_at(72, 700, "I will pay 100 euros.") + text_at(72, 300, "{{sign}}")
    kids = " ".join(f"{5 + n} 0 R" for n in range(len(pages)))
    widgets = " ".join(f"{5 + len(pages) + n} 0 R" for n in range(len(fields)))
    root += f"/AcroForm<</Fields[{widgets}]{form}>>" if fields or form else ""
    inherited = "/MediaBox[0 0 595 842]/Resources<</Font<</F 3 0 R>>>>"
    return pdf_of(
        [
            f"<</Type/Catalog/Pages 2 0 R{root}>>",
            f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}{inherited}>>",
            "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
            ("", content.encode()),
            *(
                f"<</Type/Page/Parent 2 0 R/Contents 4 0 R{extra}"
                f"{f'/Annots[{widgets}]' if fields and not n else ''}>>"
                for n, extra in enumerate(pages)
            ),
            *(f"<</Type/Annot/Subtype/Widget/P 5 0 R{entries}>>" for entries in fields),
        ]
    )


def field(name, y, more=""):
    return f"/FT/Sig/T({name})/Rect[300 {y} 500 {y + 50}]{more}"


def box(left=20, top=30, width=60, height=25, page=1):
    return AskedPlace(page=page, box_mm=(left, top, width, height))


@cache
def ink(seed):
    rng = np.random.default_rng(seed)
    return draw_signer(rng).sign(rng)


@cache
def key(name="Harbour Credit Union"):
    pem = seal_key.new_key()
    return seal_key.SealKey(pem, seal_key.self_signed(pem, name))


class _WorkerInThisProcess:
    """The worker's own code without its process, which takes half a second to start."""

    has_ended = False

    def __init__(self, descriptor):
        self._handler = Handler(descriptor, key().sign)

    def exchange(self, request):
        request = msgpack.decode(msgpack.encode(request), type=messages.Request)
        return msgpack.decode(msgpack.encode(self._handler.reply_to(request)), type=messages.Reply)

    def close(self):
        del self._handler

    def kill(self):
        pass


@contextmanager
def opened(data, own_process=False):
    with memory_file() as file, pytest.MonkeyPatch.context() as patch:
        file.write(data)
        if not own_process:
            patch.setattr("kiosk.pdf.document._Worker", _WorkerInThisProcess)
        document = Document(file)
    with document:
        yield document


def sign(data, asked, utc_ms=NOON_MS, **more):
    """The signed file, the original's pages, and the places. Each place has its own signer."""
    with opened(data) as document:
        contents, places = document.inspect(), document.resolve(asked)
        receipts = more.pop("receipts", None) or receipts_for(contents.sha256, key().key_sha256)
        update = document.seal(signatures_in(places), key(), receipts, utc_ms, **more)
    return data + update, contents.pages, places


def receipts_for(document_sha256, seal_key_sha256):
    part = {"document_sha256": document_sha256}
    whole = {**part, "seal_key_sha256": seal_key_sha256}
    return [jwt.encode(claims, _TERMINAL, "EdDSA") for claims in (part, whole)]


def checked(data):
    def claims_of(token):
        with suppress(jwt.InvalidTokenError):
            return jwt.decode(token, _TERMINAL.public_key(), ["EdDSA"])

    with opened(data) as document:
        return judge(document.seals(), claims_of)


def sealed_by_another(data, name, box=None, **settings):
    """The file with pyHanko's ordinary signature in that field, under someone else's key."""
    other = key("Someone else")
    signer = signers.PdfSigner(
        signers.PdfSignatureMetadata(name, **settings),
        Sealer(other.chain_der, other.sign, NOON_MS),
        new_field_spec=SigFieldSpec(name, box=box),
    )
    writer = IncrementalPdfFileWriter(io.BytesIO(data), strict=False)
    return signer.sign_pdf(writer).getvalue()


def signatures_in(places):
    return [PlacedSignature(ink(n), [place], CAPTIONS[n % 2]) for n, place in enumerate(places)]


def assert_others_accept(signed, folder, count=None):
    """pdfsig and pyHanko find every seal valid, and the last one covers the whole file."""
    (path := folder / "signed.pdf").write_bytes(signed)
    reader = PdfFileReader(io.BytesIO(signed), strict=False)
    if reader.encrypted:
        reader.decrypt("")
    seals = reader.embedded_regular_signatures
    assert len(seals) == count if count else seals
    for seal in seals:
        context = ValidationContext(trust_roots=[seal.signer_cert])
        status = validate_pdf_signature(seal, context)
        assert status.bottom_line, status.pretty_print_details()
    said = subprocess.run(["pdfsig", "-nocert", path], capture_output=True, text=True).stdout
    assert said.count("Signature is Valid") == len(seals), said
    assert "- Total document signed" in said


def by_pdfium(data, page):
    document = pypdfium2.PdfDocument(data)
    document.init_forms()
    picture = document[page - 1].render(scale=0.7).to_numpy().copy()
    document.close()
    return picture


def by_poppler(data, page):
    command = ["pdftoppm", "-cropbox", "-r", "50", "-f", str(page), "-l", str(page), "-"]
    ppm = subprocess.run(command, input=data, capture_output=True, check=True).stdout
    return np.asarray(Image.open(io.BytesIO(ppm)))


def assert_only_boxes_differ(original, signed, sizes, places, renderers=(by_pdfium, by_poppler)):
    for draw in renderers:
        for page, size in enumerate(sizes, 1):
            differs = (draw(original, page) != draw(signed, page)).any(axis=2)
            scale = differs.shape[1] / size.width
            for box in (place.box_mm for place in places if place.page == page):
                left, top = (max(int(mm * scale) - 1, 0) for mm in box[:2])
                inside = differs[
                    top : int(box.bottom * scale) + 2, left : int(box.right * scale) + 2
                ]
                assert inside.sum() > 20, (draw.__name__, page)
                inside[:] = False
            assert not differs.any(), (draw.__name__, page)
