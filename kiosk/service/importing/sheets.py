"""A spreadsheet's file as rows of text, under the row that says what its columns are."""

import csv
import io
import re
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import webencodings

from kiosk.service.errors import BadValueError
from kiosk.service.importing.headings import is_header

MAX_TABLE_BYTES = 50_000_000
_MAX_UNPACKED_BYTES = 200_000_000
_MAX_ROWS, _MAX_COLUMNS = 1_048_576, 200
_MOST_TITLE_ROWS = 30
_DELIMITERS = ",;\t|: "
_HOW_TO_SAVE = 'Save it as "CSV UTF-8" or .xlsx'
# Excel keeps 15 digits of a number, and makes the rest zeros.
_EXACT_BELOW = 10**15


@dataclass(frozen=True)
class SheetRow:
    """`place` is how a message names it."""

    place: str
    cells: list[str]


def sheets_in(path: Path, encoding: str | None = None) -> dict[str, list[SheetRow]]:
    """Each sheet's rows from its header on, by its name. One with no header has none."""
    if path.stat().st_size > MAX_TABLE_BYTES:
        raise BadValueError(f"it is over {MAX_TABLE_BYTES // 10**6} MB")
    data = path.read_bytes()
    if data.startswith(b"PK\x03\x04"):
        return _workbook(data)
    if path.suffix.lower() == ".xls" and data.startswith(b"\xd0\xcf"):
        raise BadValueError(f"it is in Excel's old format. {_HOW_TO_SAVE}")
    text = _decoded(data, encoding)
    for delimiter in _DELIMITERS:
        with suppress(csv.Error):
            if _from_header(islice(_rows(text, delimiter, strict=False), _MOST_TITLE_ROWS)):
                break
    else:
        return {}
    return {"": _from_header(_rows(text, delimiter, strict=True))}


def _decoded(data: bytes, encoding: str | None) -> str:
    """Strictly, since a name with a letter lost would be printed on every receipt."""
    try:
        return str(webencodings.decode(data, encoding or "utf-8", "strict")[0])
    except LookupError:
        raise BadValueError(f"{encoding!r} is no encoding: try windows-1252") from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise BadValueError(
            f"line {line} is not {encoding or 'UTF-8'}, so letters would be lost. {_HOW_TO_SAVE},"
            " or say what it is, such as --encoding windows-1252"
        ) from None


def _rows(text: str, delimiter: str, *, strict: bool) -> Iterator[SheetRow]:
    lines = io.StringIO(text, newline=None)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for cells in reader:
            yield SheetRow(f"line {line}", [cell.strip() for cell in cells])
            line = reader.line_num + 1
    except csv.Error as error:
        if not strict:
            raise
        raise BadValueError(f"line {line} has a quotation mark out of place: {error}") from None


def _from_header(rows: Iterable[SheetRow]) -> list[SheetRow]:
    filled = (row for row in rows if any(row.cells))
    for row in islice(filled, _MOST_TITLE_ROWS):
        if is_header(row.cells):
            return [row, *filled]
    return []


def _workbook(data: bytes) -> dict[str, list[SheetRow]]:
    import openpyxl  # Deferred: it is slow to load.

    sheets = {}
    try:
        parts = zipfile.ZipFile(io.BytesIO(data)).infolist()
        if sum(part.file_size for part in parts) > _MAX_UNPACKED_BYTES:
            raise ValueError("it is too large")
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # Some programs state too few rows.
            rows = islice(sheet.iter_rows(), _MAX_ROWS)
            sheets[sheet.title] = _from_header(
                SheetRow(
                    f"row {number} of {sheet.title!r}",
                    [_as_shown(cell.value, cell.number_format) for cell in row[:_MAX_COLUMNS]],
                )
                for number, row in enumerate(rows if sheet.sheet_state == "visible" else (), 1)
            )
    except Exception as error:  # The library has no one class for a damaged file.
        raise BadValueError(f"it cannot be read as .xlsx ({error}). {_HOW_TO_SAVE}") from None
    return sheets


def _as_shown(value: object, number_format: str | None) -> str:
    """A number keeps the zeros that its format shows. One that is not exact is written 1.2E+15."""
    if not isinstance(value, int | float):
        return "" if value is None else str(value).strip()
    if value != int(value) or value >= _EXACT_BELOW:
        return f"{value:E}"
    pattern = (number_format or "").replace("\\", "")
    if not re.fullmatch(r"0[0 -]*", pattern):
        return str(int(value))
    places = pattern.count("0")
    digits = str(int(value)).zfill(places)
    return digits[:-places] + pattern.replace("0", "{}").format(*digits[-places:])
