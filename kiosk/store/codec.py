"""How records and ink become bytes. All of it is JSON; nothing is pickled."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, Self, TypeVar, cast

from pydantic import TypeAdapter, ValidationError
from pydantic_core import from_json, to_json

from kiosk.store.errors import StoreDamagedError

if TYPE_CHECKING:
    from models.ink.ink import Ink

_Record = TypeVar("_Record")
Facts = Mapping[str, Any]


def encode(record: object) -> bytes:
    return to_json(record)


def decode(shape: type[_Record], content: bytes) -> _Record:
    try:
        record: _Record = adapter(cast(type, shape)).validate_json(content)
    except ValidationError:
        # Not the error's own text, which would quote personal data into the journal.
        raise StoreDamagedError(f"a record is not a valid {shape.__name__}") from None
    return record


@cache
def adapter(shape: type) -> TypeAdapter[Any]:
    return TypeAdapter(shape)


def encode_inks(inks: Sequence["Ink"]) -> bytes:
    """One line for each ink, with every bit of each number. Receipts hash exactly these bytes."""
    return b"".join(to_json(_fields(ink)) + b"\n" for ink in inks)


def _fields(ink: "Ink") -> dict[str, Any]:
    columns = {**ink.measured, "stroke": ink.stroke}
    fields = {name: values.tolist() for name, values in columns.items()}
    if ink.scanned:
        fields["scanned"] = True
    return fields if ink.true_size else {**fields, "true_size": False}


def decode_inks(content: bytes) -> list["Ink"]:
    import numpy as np

    from models.ink.ink import Ink

    inks = []
    for fields in map(from_json, content.splitlines()):
        true_size, scanned = fields.pop("true_size", True), fields.pop("scanned", False)
        columns = {name: np.array(values) for name, values in fields.items()}
        inks.append(Ink(**columns, true_size=true_size, scanned=scanned))
    return inks


@dataclass(frozen=True)
class Payload:
    """What an event says. The ink stays packed until someone asks for it."""

    facts: Facts
    packed_ink: bytes = b""

    @classmethod
    def of(cls, facts: Facts, ink: bytes = b"") -> Self:
        return cls(facts, ink and zlib.compress(ink, level=1))

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        facts, _, packed_ink = content.partition(b"\n")
        return cls(from_json(facts), packed_ink)

    def to_bytes(self) -> bytes:
        return to_json(self.facts) + b"\n" + self.packed_ink

    @property
    def ink_bytes(self) -> bytes:
        return self.packed_ink and zlib.decompress(self.packed_ink)

    @property
    def inks(self) -> list["Ink"]:
        return decode_inks(self.ink_bytes)
