"""Adding the ink and the seals to a PDF, as an update that leaves its bytes as they are.

A signature field is filled by a seal of its own. Ink for a box is drawn on the page where the file
allows it, and otherwise gets a new field. The last seal covers everything, and has the receipts.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import Enum, auto
from itertools import count
from typing import Any

from asn1crypto import x509
from pyhanko.pdf_utils import generic
from pyhanko.pdf_utils.incremental_writer import IncrementalPdfFileWriter
from pyhanko.pdf_utils.reader import PdfFileReader
from pyhanko.sign import fields, signers
from pyhanko.sign.signers.pdf_byterange import SignatureObject
from pyhanko_certvalidator.registry import SimpleCertificateStore

from kiosk.pdf.messages import Drawing, Enclosures
from kiosk.pdf.pages import Place
from kiosk.pdf.worker import enclosures as enclosing
from kiosk.pdf.worker.appearance import Appearances, as_pdf
from kiosk.pdf.worker.original import Original
from kiosk.pdf.worker.structure import entry, read_structure

_REASON = "Signed by hand on a signature terminal"
_NO_TIME = " whose clock was not set, so the time is not known"
_MAX_REASON = 2000
# Besides the certificates: the signature, its attributes, and the MAC of an encrypted file.
_CMS_BYTES = 2048
_HASH_CHUNK_BYTES = 256 * 1024
_PRINT = 1 << 2


class Method(Enum):
    """How ink gets into a box that is not a field."""

    ON_THE_PAGE = auto()
    IN_A_NEW_FIELD = auto()


class Sealer(signers.Signer):
    """Who seals and when: a chain of certificates, a way to sign, and the time if it is known."""

    def __init__(
        self, chain_der: Sequence[bytes], sign: Callable[[bytes], bytes], utc_ms: int | None
    ) -> None:
        chain = [x509.Certificate.load(der) for der in chain_der]
        registry = SimpleCertificateStore.from_certs(chain)
        super().__init__(signing_cert=chain[0], cert_registry=registry)
        self._sign = sign
        self.time = None if utc_ms is None else datetime.fromtimestamp(utc_ms // 1000, UTC)
        self.hex_digits = 2 * (sum(map(len, chain_der)) + _CMS_BYTES)

    async def async_sign_raw(
        self, data: bytes, digest_algorithm: str, dry_run: bool = False
    ) -> bytes:
        return self._sign(data)


@dataclass(frozen=True)
class _Mark:
    """One signature in one of its places."""

    drawing: Drawing
    place: Place


def seal(
    original: Original,
    drawings: Sequence[Drawing],
    enclosures: Enclosures,
    sealer: Sealer,
    method: Method,
) -> bytes:
    """The update. `Trials` says which method works for these places."""
    marks = [_Mark(drawing, place) for drawing in drawings for place in drawing.places]
    on_pages = [one for one in marks if method is Method.ON_THE_PAGE and one.place.field is None]
    in_fields = [one for one in marks if one not in on_pages]
    in_fields.sort(key=lambda one: one.place.field in original.locking_fields)
    file, reader = original.take_copy()
    names = (f"Seal {number}" for number in count(1))
    new_names = (name for name in names if name not in original.top_field_names)
    seals: list[_Mark | None] = [*in_fields] or [None]
    for number, mark in enumerate(seals, 1):
        revision = _Revision(reader if number == 1 else read_structure(file), original, sealer)
        if number == 1:
            revision.draw_on_pages(on_pages)
            if original.allowed.attachments:
                enclosing.attach(revision, enclosures)
        if number == len(seals):
            revision.seal_entries = enclosing.seal_entries(enclosures, file.original_length)
        revision.seal(mark, new_names, _reason(drawings, sealer))
    return bytes(file.update)


def _reason(drawings: Sequence[Drawing], sealer: Sealer) -> str:
    """What a reader shows beside the seal. It has every caption, also those that had no room."""
    captions = "; ".join(", ".join(one.caption) for one in drawings if one.caption)
    return f"{_REASON}{'' if sealer.time else _NO_TIME}. {captions}".strip()[:_MAX_REASON]


class _Revision(IncrementalPdfFileWriter):
    """One update of the file, which ends in one seal."""

    def __init__(self, reader: PdfFileReader, original: Original, sealer: Sealer) -> None:
        super().__init__(reader.stream, prev=reader)
        self._original = original
        self._sealer = sealer
        self._appearances = Appearances(self)
        self._need_appearances = entry(entry(self.root, "/AcroForm"), "/NeedAppearances")
        self.seal_entries: dict[str, Any] = {}

    def draw_on_pages(self, marks: Sequence[_Mark]) -> None:
        for page in sorted({mark.place.page for mark in marks}):
            forms = [self._appearance(mark) for mark in marks if mark.place.page == page]
            self._draw_on(page, {f"/Signature{form.idnum}": form for form in forms})

    def _draw_on(self, number: int, forms: dict[str, Any]) -> None:
        # Pages may share their resources and their contents, so this one gets copies.
        reference, inherited = self.find_page_for_modification(number - 1)
        page: Any = reference.get_object()
        resources = generic.DictionaryObject(inherited)
        resources["/XObject"] = as_pdf({**entry(resources, "/XObject", {}), **forms})
        contents = entry(page, "/Contents", [])
        earlier = contents if isinstance(contents, list) else [page.raw_get("/Contents")]
        calls = " ".join(f"{name} Do" for name in forms)
        before, after = (
            self.add_object(generic.StreamObject(stream_data=operators.encode()))
            for operators in ("q\n", f"\nQ /Artifact BMC {calls} EMC\n")
        )
        page["/Resources"] = resources
        page["/Contents"] = generic.ArrayObject([before, *earlier, after])
        self.mark_update(reference)

    def _appearance(self, mark: _Mark) -> generic.IndirectObject:
        geometry = self._original.viewer.geometry(mark.place.page)
        return self._appearances.add(mark.drawing, mark.place.box_mm, geometry)

    def seal(self, mark: _Mark | None, new_names: Iterator[str], reason: str) -> None:
        """Seals in the mark's field. With no mark, the seal has a field that no page shows."""
        if mark and mark.place.field:
            self._make_printed(name := mark.place.field)
        else:
            self._add_field(name := next(new_names), mark.place if mark else None)
        metadata = signers.PdfSignatureMetadata(
            field_name=name,
            md_algorithm="sha256",
            subfilter=fields.SigSeedSubFilter.PADES,
            reason=reason,
        )
        # Some files end in "%%EOF" with no new line, and that comment would hide the next object.
        self.prev.stream.seek(0, os.SEEK_END)
        self.prev.stream.write(b"\n")
        style: Any = _ReadyStamp(self._appearance(mark)) if mark else None
        signers.PdfSigner(metadata, self._sealer, stamp_style=style).sign_pdf(
            self,
            existing_fields_only=True,
            in_place=True,
            bytes_reserved=self._sealer.hex_digits,
            chunk_size=_HASH_CHUNK_BYTES,
        )
        self.prev.stream.detach()  # This flushes it, and leaves the file open for the next.

    def _make_printed(self, name: str) -> None:
        _, _, field = next(fields.enumerate_sig_fields(self, with_name=name))
        widget = entry(field.get_object(), "/Kids", [field])[0].get_object()
        widget["/F"] = as_pdf(entry(widget, "/F", 0) | _PRINT)
        self.update_container(widget)

    def _add_field(self, name: str, place: Place | None) -> None:
        spec = fields.SigFieldSpec(name)
        if place:
            box: Any = self._original.viewer.geometry(place.page).rectangle_of(place.box_mm)
            spec = fields.SigFieldSpec(name, on_page=place.page - 1, box=box)
        fields.append_signature_field(self, spec)
        if not place:  # PDF/A-1 wants an appearance even for a field that no page shows.
            field = self.root["/AcroForm"]["/Fields"][-1]
            field["/AP"] = as_pdf({"/N": self._appearances.add_blank()})

    def find_page_for_modification(self, page_ix: int) -> tuple[Any, Any]:
        """A page and its resources. pyHanko would read every page before this one."""
        page = self._original.pages[page_ix]
        reference = generic.IndirectObject(page.idnum, page.generation, self)
        node = reference.get_object()
        while node is not None and entry(node, "/Resources") is None:
            node = entry(node, "/Parent")
        return reference, entry(node, "/Resources", generic.DictionaryObject())

    def _update_meta(self) -> None:
        """Corrects pyHanko's work, just before it is written.

        pyHanko would rewrite the metadata here, which would end PDF/A-1 and state the board's time.
        """
        if self._need_appearances is not None:
            # pyHanko drops this flag, and then readers show none of the form's values.
            self.root["/AcroForm"]["/NeedAppearances"] = self._need_appearances
        seal = next(one for one in self.objects.values() if isinstance(one, SignatureObject))
        seal.update(as_pdf(self.seal_entries))
        del seal["/M"]
        if self._sealer.time:
            seal["/M"] = generic.pdf_date(self._sealer.time)


@dataclass(frozen=True)
class _ReadyStamp:
    """A finished appearance, in the place of both pyHanko's stamp style and its stamp."""

    form: generic.IndirectObject

    def create_stamp(self, *_: object, **__: object) -> "_ReadyStamp":
        return self

    def apply_appearance(self, widget: generic.DictionaryObject) -> None:
        widget["/AP"] = as_pdf({"/N": self.form})
        widget.pop("/AS", None)
