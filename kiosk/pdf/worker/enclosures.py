"""How receipts and encrypted pen data are kept in a PDF.

They are always in the last seal's own dictionary, which neither PDF/A nor an earlier seal forbids,
and that copy is the one that is checked. Where the file allows it they are attachments too, which
any reader can show.
"""

from typing import Any

from pyhanko.pdf_utils import embed
from pyhanko.pdf_utils.writer import BasePdfFileWriter

from kiosk.pdf.messages import Enclosures
from kiosk.pdf.worker.structure import entry

KEY = "/Sigkiosk"
_FORMAT = 1
# PDF/A allows a string 32,767 bytes.
_PIECE_BYTES = 32_000


def seal_entries(enclosures: Enclosures, original_length: int) -> dict[str, Any]:
    return {
        KEY: {
            "/Format": _FORMAT,
            "/OriginalLength": original_length,
            "/Receipts": [_pieces(receipt.encode()) for receipt in enclosures.receipts],
            "/PenData": [_pieces(record) for record in enclosures.pen_data],
        }
    }


def read_entries(seal: Any) -> tuple[Enclosures, int]:
    """What a seal's dictionary holds, and the length of the document as it was sent."""
    own = seal[KEY]
    receipts = tuple(data.decode(errors="replace") for data in _joined(own, "/Receipts"))
    return Enclosures(receipts, _joined(own, "/PenData")), int(entry(own, "/OriginalLength", 0))


def attach(writer: BasePdfFileWriter, enclosures: Enclosures) -> None:
    # The names of attachments must be in order and differ, so a file's own list is left alone.
    if entry(entry(writer.root, "/Names"), "/EmbeddedFiles") is not None:
        return
    files = {f"pen-data-{n}.inkml.age": data for n, data in enumerate(enclosures.pen_data, 1)}
    files |= {f"receipt-{n}.jws": text.encode() for n, text in enumerate(enclosures.receipts, 1)}
    for name, data in sorted(files.items()):
        stream = embed.EmbeddedFileObject.from_file_data(writer, data, compress=False)
        embed.embed_file(writer, embed.FileSpec(name, name, stream))


def _pieces(data: bytes) -> list[bytes]:
    return [data[start : start + _PIECE_BYTES] for start in range(0, len(data), _PIECE_BYTES)]


def _joined(own: Any, key: str) -> tuple[bytes, ...]:
    return tuple(
        b"".join(piece.get_object().original_bytes for piece in pieces.get_object())
        for pieces in entry(own, key, ())
    )
