"""Numbers as spreadsheets spell them: decimal commas, grouped thousands, percentages."""

import contextlib
import re
import unicodedata
from collections.abc import Mapping, Sequence

import numpy as np

from models.arrays import Floats
from models.formats.text import are_sane, finite_number
from models.ink.ink import UnusableInkError

_TYPOGRAPHY = str.maketrans({"\N{MINUS SIGN}": "-", "\N{RIGHT SINGLE QUOTATION MARK}": "'"})
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(?P<mark>[.,'\s])\d{3}(?:(?P=mark)\d{3})*")


def decimal_mark(columns: Mapping[str, Sequence[str]], lines: Sequence[int], delimiter: str) -> str:
    """Whether this file's decimal mark is a point or a comma."""
    # Only time runs into thousands, so elsewhere 1.234 can only be a fraction.
    for name, cells in sorted(columns.items(), key=lambda column: column[0] == "time_ms"):
        for cell in cells:
            last_mark = max(cell.rfind("."), cell.rfind(","))
            if last_mark >= 0 and not (name == "time_ms" and _GROUPED.fullmatch(cell)):
                return cell[last_mark]
    for line, cell in zip(lines, columns.get("time_ms", ()), strict=False):
        if "," in cell or ("." in cell and delimiter != ","):
            raise UnusableInkError(
                f"time_ms on line {line} is {cell!r}, which is ambiguous: it may be a fraction "
                "or thousands; save the file without thousands separators"
            )
    return "."


def to_numbers(name: str, cells: Sequence[str], lines: Sequence[int], mark: str) -> Floats:
    if mark == ".":
        with contextlib.suppress(ValueError):  # plain numbers are read ten times as fast
            values = np.array(cells, float)
            if are_sane(values):
                return values
    return np.array(
        [_to_number(name, cell, line, mark) for cell, line in zip(cells, lines, strict=True)]
    )


def _to_number(name: str, cell: str, line: int, mark: str) -> float:
    place = f"{name} on line {line}"
    if not cell:
        raise UnusableInkError(f"{place} is empty")
    if name == "pressure" and cell.endswith("%") and cell.count("%") == 1:
        return _to_number(name, cell[:-1].strip(), line, mark) / 100
    plain = unicodedata.normalize("NFKC", cell).translate(_TYPOGRAPHY)
    whole, found, fraction = plain.partition(mark)
    if name == "time_ms" and (grouped := _GROUPED.fullmatch(whole)):
        whole = whole.replace(grouped["mark"], "")
    if re.fullmatch(r"[-+]?\d*[.,]\d+", whole):
        raise UnusableInkError(
            f"{place} is {cell[:30]!r}, which is ambiguous: the file mixes decimal points and "
            "decimal commas; use one of them throughout"
        )
    return finite_number(f"{whole}.{fraction}" if found else whole, place)
