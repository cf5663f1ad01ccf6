"""Checking the seals that a PDF has: who made each one, and what has happened to the file since."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import Any

from cryptography import x509
from pyhanko.pdf_utils.misc import PdfReadError, chunked_digest
from pyhanko.pdf_utils.reader import PdfFileReader
from pyhanko.sign.diff_analysis import DiffResult, ModificationLevel
from pyhanko.sign.fields import enumerate_sig_fields
from pyhanko.sign.validation import EmbeddedPdfSignature, SignatureCoverageLevel
from pyhanko.sign.validation.generic_cms import validate_sig_integrity

from kiosk.pdf.file_view import FileView
from kiosk.pdf.seal_key import key_sha256_of
from kiosk.pdf.verdict import FoundSeal
from kiosk.pdf.worker import enclosures
from kiosk.pdf.worker.structure import entry, in_full, read_structure
from kiosk.pdf.worker.viewer import Viewer

_HASH_CHUNK_BYTES = 256 * 1024
# Mail programs and editors add a line's end.
_SPARE_BYTES = 16
# A reader draws the values of a form with these.
_FORM_STYLE = "/DA", "/DR", "/Q"


def first_broken_seal(reader: PdfFileReader) -> str | None:
    """The field of the first seal that does not hold. Whose certificate it has does not matter."""
    for seal in reader.embedded_signatures:
        seal.compute_integrity_info()
        # A timestamp signs its own record of the file's hash, which pyHanko checks otherwise.
        is_timestamp = seal.sig_object_type == "/DocTimeStamp"
        holds = is_timestamp or all(_intact_and_genuine(seal))
        if not (holds and seal.summarise_integrity_info()["docmdp_ok"]):
            return str(seal.field_name)
    return None


def find_seals(descriptor: int) -> tuple[FoundSeal, ...]:
    reader = read_structure(FileView(descriptor))
    seals = reader.embedded_regular_signatures
    return tuple(
        _found(descriptor, seal, later=len(seals) - number)
        for number, seal in enumerate(seals, 1)
        if enclosures.KEY in seal.sig_object
    )


def _found(descriptor: int, seal: EmbeddedPdfSignature, later: int) -> FoundSeal:
    enclosed, original_length = enclosures.read_entries(seal.sig_object)
    intact, genuine = _intact_and_genuine(seal)
    certificate = x509.load_der_x509_certificate(seal.signer_cert.dump())
    digest = hashlib.sha256()
    seal.reader.stream.seek(0)
    chunked_digest(bytearray(_HASH_CHUNK_BYTES), seal.reader.stream, digest, original_length)
    return FoundSeal(
        receipts=enclosed.receipts,
        pen_data=enclosed.pen_data,
        document_sha256=digest.hexdigest(),
        key_sha256=key_sha256_of(certificate) if genuine else None,
        intact=intact,
        change=_first_change(descriptor, seal) if intact else None,
        later_signatures=later,
    )


def _intact_and_genuine(seal: EmbeddedPdfSignature) -> tuple[bool, bool]:
    """Whether the sealed bytes are the same, and whether the certificate's key made the seal."""
    return validate_sig_integrity(seal.signer_info, seal.signer_cert, "data", seal.compute_digest())


def _first_change(descriptor: int, seal: EmbeddedPdfSignature) -> str | None:
    """What happened after this seal or a later one, so that a later one hides nothing."""
    seals = seal.reader.embedded_signatures
    since = (one for one in seals if one.signed_revision >= seal.signed_revision)
    return next(filter(None, (_change_since(descriptor, one) for one in since)), None)


def _change_since(descriptor: int, seal: EmbeddedPdfSignature) -> str | None:
    """pyHanko's comparison of revisions, made stricter.

    pyHanko allows a form to be filled in later, a new signature field to cover any text, and a
    form's font to be swapped for one that draws 100 as 900.
    """
    try:
        seal.compute_integrity_info()
    except PdfReadError:
        return "what was added to it cannot be compared with the sealed part"
    if seal.coverage == SignatureCoverageLevel.ENTIRE_FILE:
        return None
    reader, difference = seal.reader, seal.diff_result
    # A reader that repairs a file takes objects that no table lists, which pyHanko never sees.
    with closing(Viewer(FileView(descriptor), user_units=())) as viewer:
        was_repaired = viewer.was_repaired
    if was_repaired or not isinstance(difference, DiffResult):
        return "its pages or other parts were edited"
    if seal.signed_revision == reader.xrefs.total_revisions - 1:
        reader.stream.seek(seal.byte_range[2] + seal.byte_range[3])
        added = reader.stream.read(_SPARE_BYTES + 1)
        return "data was added to its end" if added.strip() or len(added) > _SPARE_BYTES else None
    sealed: Any = reader.get_historical_resolver(seal.signed_revision)
    if difference.modification_level > ModificationLevel.LTA_UPDATES:
        waiting = {name for name, _, _ in enumerate_sig_fields(sealed, filled_status=False)}
        unseen = {one.field_name for one in reader.embedded_signatures if not _shows(one.sig_field)}
        if changed := sorted(difference.changed_form_fields - waiting - unseen):
            return f'the field "{changed[0]}" was added or filled in'
    if _style_of_values(sealed.root) != _style_of_values(reader.root):
        return "the values in its form are no longer drawn in the same way"
    # Only the data that checks a certificate is added with no seal after it.
    if seal is reader.embedded_signatures[-1] and "/DSS" not in reader.root:
        return "its title or other details were edited"
    return None


def _style_of_values(root: Any) -> object:
    """All that decides how a form's values look, besides the values. None if it can have none."""
    form = entry(root, "/AcroForm")
    if not (flags := list(_flags_of(entry(form, "/Fields", ())))):
        return None
    is_redrawn = bool(entry(form, "/NeedAppearances"))
    return flags, is_redrawn, [in_full(entry(form, key)) for key in _FORM_STYLE]


def _flags_of(fields: Iterable[Any]) -> Iterator[int]:
    """Those of each field that is not for a signature. One flag hides a value as a password."""
    for field in (one.get_object() for one in fields):
        if entry(field, "/FT") != "/Sig":
            yield entry(field, "/Ff", 0)
            yield from _flags_of(entry(field, "/Kids", ()))


def _shows(field: Any) -> bool:
    if "/Kids" in field or "/Rect" not in field:
        return "/Kids" in field
    left, bottom, right, top = (side.get_object() for side in field["/Rect"])
    return bool(left != right and bottom != top)
