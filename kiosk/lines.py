"""Reading a text file line by line in bounded memory, whatever file was named."""

from collections.abc import Iterator
from functools import partial
from typing import TextIO

from kiosk.errors import RefusedError

MAX_LINE_CHARACTERS = 10_000_000


def bounded_lines(file: TextIO) -> Iterator[str]:
    for number, line in enumerate(iter(partial(file.readline, MAX_LINE_CHARACTERS + 1), ""), 1):
        if len(line) > MAX_LINE_CHARACTERS:
            raise RefusedError(
                f"{file.name}: line {number} has over {MAX_LINE_CHARACTERS:,} characters"
            )
        yield line
