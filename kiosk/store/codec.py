"""How records and ink become bytes. All of it is JSON; nothing is pickled."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec

from kiosk.store.errors import StoreDamagedError

if TYPE_CHECKING:
    from models.ink.ink import Ink

_Record = TypeVar("_Record")


def encode(record: object) -> bytes:
    return msgspec.json.encode(record, enc_hook=_plain)


def _plain(value: object) -> object:
    """A numpy float is a float, but msgspec takes no subclass."""
    if isinstance(value, float):
        return float(value)
    if isinstance(value, Path):
        return str(value)
    raise TypeError(f"a {type(value).__name__} cannot be stored")


def parse(shape: type[_Record], content: bytes) -> _Record:
    """Reads JSON that others sent, or raises ValueError. `decode` is for what the store holds."""
    try:
        return msgspec.json.decode(content, type=shape, dec_hook=lambda kind, text: kind(text))
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def decode(shape: type[_Record], content: bytes) -> _Record:
    try:
        return parse(shape, content)
    except ValueError:
        # Not the error's own text, which would quote personal data into the journal.
        raise StoreDamagedError(f"a record is not a valid {shape.__name__}") from None


def encode_inks(inks: Sequence["Ink"]) -> bytes:
    """One line for each ink, with every bit of each number. Receipts hash exactly these bytes."""
    return b"".join(encode(_fields(ink)) + b"\n" for ink in inks)


def _fields(ink: "Ink") -> dict[str, Any]:
    columns = {**ink.measured, "stroke": ink.stroke}
    fields = {name: values.tolist() for name, values in columns.items()}
    if ink.scanned:
        fields["scanned"] = True
    return fields if ink.true_size else {**fields, "true_size": False}


def decode_inks(content: bytes) -> list["Ink"]:
    # Deferred, so that commands which read no ink do not load numpy.
    import numpy as np

    from models.ink.ink import Ink

    inks = []
    for fields in (parse(dict, line) for line in content.splitlines()):
        true_size, scanned = fields.pop("true_size", True), fields.pop("scanned", False)
        columns = {name: np.array(values) for name, values in fields.items()}
        inks.append(Ink(**columns, true_size=true_size, scanned=scanned))
    return inks
