"""Checks a signed PDF. It needs no store, only the terminal's public key."""

from contextlib import suppress
from pathlib import Path

from kiosk.pdf.document import Document
from kiosk.pdf.errors import UnusablePdfError
from kiosk.pdf.verdict import Claims, PdfCheck, judge
from kiosk.service.receipts import (
    RECEIPT,
    ForgedError,
    NotAReceiptError,
    PublicKeys,
    verified_claims,
)

# Readers allow this much before the header, and mail programs do put bytes there.
_HEADER_WITHIN_BYTES = 1024


def is_pdf(path: Path) -> bool:
    with path.open("rb") as file:
        return b"%PDF-" in file.read(_HEADER_WITHIN_BYTES)


def check_pdf(path: Path, keys: PublicKeys) -> tuple[PdfCheck, tuple[bytes, ...]]:
    """The verdict on the file and, if it is valid, each signer's encrypted pen data.

    The verdict's first receipt is the whole request's.
    """

    def claims_of(token: str) -> Claims | None:
        with suppress(ForgedError, NotAReceiptError):
            return verified_claims(token, keys, RECEIPT)
        return None

    with path.open("rb") as file, Document(file) as document:
        seals = document.seals()
    check = judge(seals, claims_of)
    return check, seals[-1].pen_data if check.result == "valid" else ()


def is_signed_copy(path: Path, claims: Claims, keys: PublicKeys) -> bool:
    """Whether it is the valid PDF that holds this receipt, which names the unsigned one's hash."""
    if claims.get("pages") and path.is_file():
        with suppress(UnusablePdfError):
            check, _ = check_pdf(path, keys)
            return check.result == "valid" and claims in check.receipts
    return False
