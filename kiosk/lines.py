"""Reading a text file line by line in bounded memory, whatever file was named."""

import io
from collections.abc import Iterator
from functools import partial
from typing import BinaryIO

import webencodings

from kiosk.errors import RefusedError

MAX_LINE_CHARACTERS = 10_000_000
_CHUNK_BYTES = 2**18


def bounded_lines(file: BinaryIO) -> Iterator[str]:
    """The lines without their ends, of whichever kind. The last may be empty."""
    chunks = iter(partial(file.read, _CHUNK_BYTES), b"")
    line_ends = io.IncrementalNewlineDecoder(None, translate=True)
    count, rest = 0, ""
    for text in webencodings.iter_decode(chunks, "utf-8")[0]:
        *lines, rest = (rest + line_ends.decode(text)).split("\n")
        if len(lines[0] if lines else rest) > MAX_LINE_CHARACTERS:
            raise RefusedError(
                f"{file.name}: line {count + 1} has over {MAX_LINE_CHARACTERS:,} characters"
            )
        count += len(lines)
        yield from lines
    yield rest
