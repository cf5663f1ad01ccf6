"""The demo's PDF: a made-up agreement of three pages, which both sample signers sign."""

import textwrap
from collections.abc import Iterator
from functools import cache
from io import BytesIO

from kiosk.demo.sample_signers import SHOP, SIGNERS
from kiosk.pdf.pages import AskedPlace, Box, Size

PAGE_MM = Size(210, 297)
PAGE_COUNT = 3
BOXES_MM = dict(zip(SIGNERS, (Box(25, 72, 72, 26), Box(113, 72, 72, 26)), strict=True))
PLACES = {signer: AskedPlace(page=PAGE_COUNT, box_mm=box) for signer, box in BOXES_MM.items()}

_POINTS_PER_MM = 72 / 25.4
_MARGIN_MM = 25
_HOLDERS = " and ".join(name for name, _writer in SIGNERS.values())
_TERMS = {
    "1. The account": f"{SHOP} opens one account for {_HOLDERS}. Either may buy on it, up to a "
    "balance of 2,500.00 EUR, and each answers for the whole of that balance.",
    "2. Paying": "A statement is sent on the first day of each month. What is paid within 30 days "
    "costs nothing more. What is paid later bears interest at the rates on the next page.",
    "3. Signing": "Each purchase is signed for at the counter, where the signature is compared "
    "with those on file. Staff may ask for other proof of identity.",
    "4. Closing it": "Either holder may close the account at any time, once its balance is paid.",
}
_RATES = (
    ("Paid within", "Yearly rate", "Cost of 100.00 EUR"),
    ("30 days", "0.0 %", "0.00 EUR"),
    ("90 days", "4.5 %", "1.11 EUR"),
    ("180 days", "6.0 %", "2.96 EUR"),
    ("365 days", "7.5 %", "7.50 EUR"),
)


@cache
def agreement_pdf() -> bytes:
    # Deferred: only a demo that shows the agreement needs to write a PDF.
    from pyhanko.pdf_utils.generic import DictionaryObject, StreamObject, pdf_name
    from pyhanko.pdf_utils.writer import PageObject, PdfFileWriter

    def font(name: str) -> DictionaryObject:
        entries = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": name}
        return DictionaryObject({pdf_name(key): pdf_name(value) for key, value in entries.items()})

    fonts = {pdf_name("/Plain"): font("/Helvetica"), pdf_name("/Bold"): font("/Helvetica-Bold")}
    resources = DictionaryObject({pdf_name("/Font"): DictionaryObject(fonts)})
    media_box = (0, 0, *(mm * _POINTS_PER_MM for mm in PAGE_MM))
    writer, file = PdfFileWriter(), BytesIO()
    for number, page in enumerate((_terms(), _rates(), _signatures()), 1):
        footer = _text(f"An example that binds nobody. Page {number} of {PAGE_COUNT}.", 280, size=9)
        contents = StreamObject(stream_data="\n".join([*page, footer]).encode())
        writer.insert_page(PageObject(writer.add_object(contents), media_box, resources))
    writer.write(file)
    return file.getvalue()


def _terms() -> Iterator[str]:
    yield _text("Joint account agreement", 30, size=22, font="Bold")
    down_mm = 46
    for heading, clause in _TERMS.items():
        yield _text(heading, down_mm, font="Bold")
        for line in textwrap.wrap(clause, 80):
            down_mm += 6
            yield _text(line, down_mm)
        down_mm += 13


def _rates() -> Iterator[str]:
    yield _text("Rates", 30, size=18, font="Bold")
    for index, row in enumerate(_RATES):
        down_mm = 46 + 11 * index
        for column, cell in enumerate(row):
            yield _text(cell, down_mm, _MARGIN_MM + 55 * column, font="Plain" if index else "Bold")
        yield _rule(_MARGIN_MM, PAGE_MM.width - _MARGIN_MM, down_mm + 4)


def _signatures() -> Iterator[str]:
    yield _text("Signatures", 30, size=18, font="Bold")
    yield _text("We have read the terms and the rates, and we agree to them.", 46)
    yield _text("Each of us has been offered a copy of this agreement.", 53)
    for signer, box in BOXES_MM.items():
        yield _rule(box.left, box.right, box.bottom + 2)
        yield _text(SIGNERS[signer][0], box.bottom + 8, box.left)


def _text(
    words: str, down_mm: float, left_mm: float = _MARGIN_MM, size: int = 12, font: str = "Plain"
) -> str:
    """Drawing operators for one line. Our own words hold no bracket or backslash to escape."""
    return f"BT /{font} {size} Tf {_point(left_mm, down_mm)} Td ({words}) Tj ET"


def _rule(left_mm: float, right_mm: float, down_mm: float) -> str:
    return f"0.5 w {_point(left_mm, down_mm)} m {_point(right_mm, down_mm)} l S"


def _point(left_mm: float, down_mm: float) -> str:
    return f"{left_mm * _POINTS_PER_MM:.1f} {(PAGE_MM.height - down_mm) * _POINTS_PER_MM:.1f}"
