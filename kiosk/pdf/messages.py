"""What the kiosk and the PDF worker say to each other over their socket.

Messages are MessagePack of known types, never pickles: a bad PDF may have taken the worker over.
"""

import socket
import struct
from typing import Any

import msgspec

from kiosk.pdf.pages import MAX_PIXELS, AskedPlace, Box, Place, Size

_LENGTH = struct.Struct("!I")
_MAX_MESSAGE_BYTES = 4 * MAX_PIXELS


class Shape(msgspec.Struct, frozen=True):
    """Path operators of a PDF, whose points lie between (0, 0) at the top left and `size`."""

    path: bytes
    size: Size


class Drawing(msgspec.Struct, frozen=True):
    """One signature, ready to be drawn in each of its places."""

    ink: Shape
    caption: tuple[str, ...]
    places: tuple[Place, ...]


class Enclosures(msgspec.Struct, frozen=True):
    """What a seal carries. The pen data is encrypted already."""

    receipts: tuple[str, ...] = ()
    pen_data: tuple[bytes, ...] = ()


class Inspect(msgspec.Struct, tag=True):
    pass


class Resolve(msgspec.Struct, tag=True):
    asked: tuple[AskedPlace, ...]


class Render(msgspec.Struct, tag=True):
    page: int
    pixels_per_mm: float
    part: Box | None


class Prepare(msgspec.Struct, tag=True):
    places: tuple[Place, ...]


class Seal(msgspec.Struct, tag=True):
    drawings: tuple[Drawing, ...]
    enclosures: Enclosures
    chain_der: tuple[bytes, ...]
    utc_ms: int | None


class FindSeals(msgspec.Struct, tag=True):
    pass


Request = Inspect | Resolve | Render | Prepare | Seal | FindSeals


class Done(msgspec.Struct, tag=True):
    """The result stays encoded until its type is known, so that a picture is never copied."""

    result: msgspec.Raw


class WorkerRefusal(msgspec.Struct, tag=True):
    code: str
    message: str
    place: int | None = None


class ToSign(msgspec.Struct, tag=True):
    """The worker's request for a signature over `data`. The seal's key stays in the kiosk."""

    data: bytes


Reply = Done | WorkerRefusal | ToSign


def send(connection: socket.socket, message: object) -> None:
    encoded = msgspec.msgpack.encode(message)
    connection.sendall(_LENGTH.pack(len(encoded)))
    connection.sendall(encoded)


def receive(connection: socket.socket, kind: Any) -> Any:
    """The next message, of that type. Raises EOFError if the other side has gone."""
    (length,) = _LENGTH.unpack(_read(connection, _LENGTH.size))
    if length > _MAX_MESSAGE_BYTES:
        raise msgspec.DecodeError("the message is too long")
    return msgspec.msgpack.decode(_read(connection, length), type=kind)


def _read(connection: socket.socket, length: int) -> bytearray:
    data = bytearray(length)
    left = memoryview(data)
    while left:
        if not (count := connection.recv_into(left)):
            raise EOFError
        left = left[count:]
    return data
