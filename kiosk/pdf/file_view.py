"""A file that is only read, with a place in memory for what is added to its end."""

import io
import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer, WriteableBuffer


class FileView(io.RawIOBase):
    """The file behind a descriptor, followed by `update`. Only the update can be written to.

    It keeps its own position, since processes that share a descriptor share the descriptor's.
    """

    def __init__(self, descriptor: int, update: bytes = b"") -> None:
        self._descriptor = descriptor
        self._position = 0
        self.original_length = os.fstat(descriptor).st_size
        self.update = bytearray(update)
        self.bytes_read = 0

    def readable(self) -> bool:
        return True

    def writable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        position = offset + (0, self._position, self.original_length + len(self.update))[whence]
        self._position = max(position, 0)
        return self._position

    def readinto(self, buffer: "WriteableBuffer") -> int:
        view = memoryview(buffer).cast("B")
        count = 0
        if (left := self.original_length - self._position) > 0:
            count = os.preadv(self._descriptor, [view[:left]], self._position)
        if (start := self._position + count - self.original_length) >= 0:
            added = self.update[start : start + len(view) - count]
            view[count : count + len(added)] = added
            count += len(added)
        self._position += count
        self.bytes_read += count
        return count

    def write(self, data: "ReadableBuffer") -> int:
        start, added = self._position - self.original_length, bytes(data)
        if not 0 <= start <= len(self.update):
            raise io.UnsupportedOperation("only the update can be written to")
        self.update[start : start + len(added)] = added
        self._position += len(added)
        return len(added)
