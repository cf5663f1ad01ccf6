"""What the formats made of rows of numbers have in common."""

import math
import re
from collections.abc import Iterator

import numpy as np
import webencodings

from models.arrays import Bools, Floats, Ints
from models.formats.limits import require_at_most
from models.ink.ink import MAX_POINTS, Flaw, UnusableInkError

MAX_LINE_CHARACTERS = 10_000
# Room for an empty line after every point, and for a title.
MAX_LINES = 2 * MAX_POINTS + 1_000
# Above any clock's milliseconds, and far below where arithmetic overflows.
LARGEST_NUMBER = 1e15
DECIMALS_WRITTEN = 6

# What surrounds a file that was pasted from a chat or a wiki.
_MARKDOWN_FENCE = re.compile(r"^```\w*", re.MULTILINE)


def decode(data: bytes) -> str:
    """UTF-8, or the UTF-16 of a spreadsheet. Other encodings differ only in titles and notes."""
    text, _ = webencodings.decode(data, "utf-8")
    return _MARKDOWN_FENCE.sub("", text, count=2) if "```" in text else text


def numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    """The lines that hold anything, each with its number in the file."""
    require_at_most(max(map(text.count, "\r\n")), MAX_LINES, "lines")
    for number, line in enumerate(re.split(r"\r\n?|\n", text), start=1):
        if len(line) > MAX_LINE_CHARACTERS:
            raise UnusableInkError(
                f"line {number} is longer than {MAX_LINE_CHARACTERS:,} characters", Flaw.TOO_LARGE
            )
        if line.strip():
            yield number, line


def ends_mid_line(text: str) -> bool:
    return not text[-1:].isspace()


def finite_number(cell: str, place: str) -> float:
    try:
        value = float(cell)
    except ValueError:
        raise UnusableInkError(f"{place} is {cell[:30]!r}, not a number") from None
    if not math.isfinite(value):
        raise UnusableInkError(f"{place} is {'NaN' if math.isnan(value) else 'infinite'}")
    if abs(value) > LARGEST_NUMBER:
        raise UnusableInkError(f"{place} is {value:g}, which is far too large", Flaw.TOO_LARGE)
    return value


def rounded(values: Floats) -> list[int | float]:
    """Each as it is written. NumPy's rounding would blur the milliseconds of a wall clock."""
    numbers = (round(value, DECIMALS_WRITTEN) for value in values.astype(float).tolist())
    return [int(number) if number.is_integer() else number for number in numbers]


def to_decimals(values: Floats) -> list[str]:
    return [np.format_float_positional(number, trim="-") for number in rounded(values)]


def are_sane(values: Floats) -> bool:
    """Whether `finite_number` would take them all."""
    return bool((np.abs(values) <= LARGEST_NUMBER).all())


def number_strokes(down: Bools) -> Ints:
    """Count each unbroken run of pen-down samples as a stroke; the rest are 0."""
    starts = np.diff(down.astype(int), prepend=0) > 0
    return np.where(down, np.cumsum(starts), 0)


def no_points() -> UnusableInkError:
    return UnusableInkError("it is blank: it has no points", Flaw.BLANK)
