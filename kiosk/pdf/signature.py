"""One person's signature for a document, and what of it may go into the file."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyrage

from kiosk.errors import RefusedError
from kiosk.pdf.messages import Drawing, Shape
from kiosk.pdf.pages import Place, Size
from models.formats.inkml import to_inkml
from models.ink.ink import Ink
from models.ink.outline import outline_of

# A path's points are whole numbers, up to this. PDF/A-1 allows no real number above 32,767.
_STEPS_ACROSS = 10_000


@dataclass(frozen=True)
class PlacedSignature:
    """The ink as the pad gave it, its places, and a few lines that say who signed.

    Where a place has no room for all the lines, the last ones are kept.
    """

    ink: Ink
    places: Sequence[Place]
    caption: Sequence[str] = ()

    def drawing(self) -> Drawing:
        """The shape alone, with no trace of the pen's speed, pressure or order."""
        outline = outline_of(self.ink)
        step_mm = float(outline.extent_mm.max()) / _STEPS_ACROSS or 1
        points = np.rint((outline.xy_mm - outline.corner_mm) / step_mm).astype(int)
        path = b"".join(_line(points[stroke].ravel().tolist()) for stroke in outline.strokes)
        width, height = np.maximum(points.max(axis=0), 1).tolist()
        caption = tuple(filter(str.strip, self.caption))
        return Drawing(Shape(path, Size(width, height)), caption, tuple(self.places))

    def pen_data(self, public_key: str, document_sha256: str) -> bytes:
        """The pen's whole record as InkML, encrypted with age.

        It names its document, so that whoever opens it can tell if it was moved to another.
        """
        record = f"{to_inkml(self.ink)}<!-- document_sha256 {document_sha256} -->\n"
        encrypted: bytes = pyrage.encrypt(record.encode(), [pen_data_recipient(public_key)])
        return encrypted


def pen_data_recipient(public_key: str) -> object:
    """The holder of an age public key. Refuses any other text."""
    try:
        return pyrage.x25519.Recipient.from_str(public_key.strip())
    except pyrage.RecipientError:
        raise RefusedError("the key for pen data must be an age public key: age1...") from None


def _line(coordinates: list[int]) -> bytes:
    # The first point comes twice, so that a stroke of one point is drawn as a dot.
    pattern = b"%d %d m\n" + b"%d %d l\n" * (len(coordinates) // 2)
    return pattern % (*coordinates[:2], *coordinates)
