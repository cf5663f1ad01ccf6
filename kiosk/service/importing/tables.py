"""Who is in a table of ids, names and files. A fault in any of their rows fails a signer whole."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path, PureWindowsPath

from kiosk.service.errors import BadValueError
from kiosk.service.importing.file_names import are_other_people, owner_in
from kiosk.service.importing.headings import TableColumn, columns_in
from kiosk.service.importing.listing import ImportList, ListedFile, ListedSigner, PassedOver
from kiosk.service.importing.paths import PathFinder, listed_in
from kiosk.service.importing.sheets import SheetRow, sheets_in
from kiosk.service.importing.tree import tree_of
from kiosk.store.tables.names import folded
from models.scans.region import Region

_NO_HEADER = "it has no row of headings, such as id, name, file. Give a table that has, or a folder"
_AS_A_NUMBER = re.compile(
    r"\d+([.,]\d+)?E[+-]\d+|\d[.,]\d+E\d+|\d+[.,]00?|\d{1,3}(,\d{3})+|#.*[#!?]|#N/A|.* 00:00:00",
    re.IGNORECASE,
)
# The two ways to make a spreadsheet keep leading zeros.
_KEPT_AS_TEXT = re.compile(r"""="(.*)"|'(\d.*)""")
_POSITION = re.compile(r"([1-9])(?:[.,]0+| of ([1-9]))?")
_MOST_ON_A_CARD = 12


@dataclass(frozen=True)
class _TableRow:
    """One row's values. `files` are its cells, each of which may name several."""

    place: str
    id: str
    name: str
    files: list[str]
    region: str
    position: str
    is_too_long: bool


@dataclass(frozen=True)
class _FileUse:
    """A row's claim to a signature in a file."""

    row: _TableRow
    signer: ListedSigner
    file: ListedFile


def is_a_table(path: Path) -> bool:
    """Whether a file among signatures is a table of signers, in whatever encoding."""
    try:
        is_text = path.suffix.lower() in (".csv", ".tsv", ".txt") and path.is_file()
        return is_text and any(sheets_in(path, "windows-1252").values())
    except (BadValueError, OSError):
        return False


def signers_listed(
    table: Path,
    folder: Path | None = None,
    region: Region | None = None,
    encoding: str | None = None,
) -> ImportList:
    """Paths start from `folder`, by default the table's. `region` is for rows that give none."""
    found = ImportList()
    try:
        sheets = sheets_in(table, encoding)
        if not any(sheets.values()):
            raise BadValueError(_NO_HEADER)
        rows = [row for name, sheet in sheets.items() for row in _rows_of(name, sheet, found)]
        if not rows:
            raise BadValueError("it has nothing under its headings")
    except BadValueError as error:
        raise BadValueError(f"{table}: {error}") from None
    tree = tree_of(folder or table.parent, found.passed_over)
    finder = PathFinder(tree, (one for row in rows for c in row.files for one in listed_in(c)))
    if finder.moved_from:
        found.notes.append(f"{PureWindowsPath(*finder.moved_from)} is taken to be {tree.path}.")
    found.signers, uses = _signers_of(rows, finder, region)
    for sharing in uses.values():
        _share_out(sharing)
    found.passed_over = [one for one in found.passed_over if one.what != str(table)] + [
        PassedOver(str(path), "no row names it")
        for path in tree.files
        if path.resolve() not in uses and path.resolve() != table.resolve()
    ]
    return found


def _rows_of(name: str, sheet: list[SheetRow], found: ImportList) -> Iterator[_TableRow]:
    if not sheet:
        found.passed_over.append(PassedOver(f"sheet {name!r}", "it is hidden, or has no headings"))
        return
    header, *rows = sheet
    rows = [row for row in rows if row.cells != header.cells]
    columns = _columns_of(header, rows, found)
    width = max(at for at, heading in enumerate(header.cells) if heading) + 1
    for row in rows:
        cells = {kind: _cells(row, places) for kind, places in columns.items()}
        one = {kind: "".join(values) for kind, values in cells.items()}
        folder, files = one[TableColumn.FOLDER], cells[TableColumn.FILE]
        signer_id = _KEPT_AS_TEXT.sub(r"\1\2", one[TableColumn.ID])
        if not columns[TableColumn.FILE]:
            files = [folder or signer_id] if folder or signer_id else []
        elif folder:
            files = [str(PureWindowsPath(folder, f)) for cell in files for f in listed_in(cell)]
        if not signer_id and files:
            raise BadValueError(f"{row.place} has a file and no id: give every row its id")
        if not signer_id or (len(list(filter(None, row.cells))) == 1 and " " in signer_id):
            found.passed_over.append(PassedOver(row.place, "it has no id and no file"))
            continue
        place, is_too_long = (one[TableColumn.REGION], one[TableColumn.POSITION]), row.cells[width:]
        yield _TableRow(row.place, signer_id, _name(one), files, *place, any(is_too_long))


def _cells(row: SheetRow, places: list[int]) -> list[str]:
    return [row.cells[at] for at in places if at < len(row.cells) and row.cells[at]]


def _columns_of(
    header: SheetRow, rows: list[SheetRow], found: ImportList
) -> dict[TableColumn, list[int]]:
    """Also notes which are used, and which are not."""
    columns = columns_in(header.cells)
    for kind in (TableColumn.REGION, TableColumn.POSITION):
        # A bank's own table may have "North" or "Director" there.
        values = "".join(cell for row in rows for cell in _cells(row, columns[kind]))
        columns[kind] = columns[kind] if re.search(r"\d", values) else []
    used = {at: kind for kind, places in columns.items() for at in places}
    unused = [one for at, one in enumerate(header.cells) if one and at not in used]
    if unused and not (columns[TableColumn.NAME] or columns[TableColumn.LAST_NAME]):
        raise BadValueError(
            f"no column is known to hold names, of {', '.join(map(repr, unused))}:"
            " head one 'name', even if it is empty"
        )
    found.passed_over += [PassedOver(f"column {one!r}", "it is not used") for one in unused]
    meanings = (f"{header.cells[at]!r} is the {used[at]}" for at in sorted(used))
    found.notes.append(f"In {header.place}, {', '.join(meanings)}.")
    return columns


def _name(cells: dict[TableColumn, str]) -> str:
    """Beside only a first or only a last name, "Name" or "Nom" is the other one."""
    name, first = cells[TableColumn.NAME], cells[TableColumn.FIRST_NAME]
    middle, last = cells[TableColumn.MIDDLE_NAME], cells[TableColumn.LAST_NAME]
    words = set(re.split(r"[\s,]+", name))
    is_whole = (first and last) or (len(words) > 1 and words >= set(f"{first} {last}".split()))
    if not (name and is_whole):
        name = f"{first} {middle} {last or name}" if first else f"{name} {middle} {last}"
    return " ".join(name.split())


def _signers_of(
    rows: list[_TableRow], finder: PathFinder, region: Region | None
) -> tuple[list[ListedSigner], dict[Path, list[_FileUse]]]:
    signers: dict[str, ListedSigner] = {}
    named_at: dict[str, str] = {}
    uses, ids = defaultdict(list), {row.id for row in rows}
    for row in rows:
        signer = signers.setdefault(row.id, ListedSigner(row.id))
        if row.name and not signer.name:
            signer.name, named_at[row.id] = row.name, row.place
        elif row.name and folded(row.name) != folded(signer.name):
            signer.faults.append(
                f"{named_at[row.id]} calls this id {signer.name!r}, and {row.place} {row.name!r}:"
                " each person needs an id of their own"
            )
        try:
            paths = [path for cell in row.files for path in finder.files_in_cell(cell)]
            for path in paths:
                use = _FileUse(row, signer, _listed(path, row, region))
                uses[path.resolve()].append(use)
            _require_sound(row, paths)
            _require_own(row, paths, ids)
        except (BadValueError, ValueError) as error:
            signer.faults.append(f"{row.place}: {error}")
    return list(signers.values()), uses


def _listed(path: Path, row: _TableRow, region: Region | None) -> ListedFile:
    if not (written := _POSITION.fullmatch(row.position or "1")):
        raise BadValueError(f"the position is {row.position!r}, and must be such as 2, or 1 of 2")
    position, region = int(written[1]), Region.parse(row.region) if row.region else region
    return ListedFile(path, region, position, max(position, int(written[2] or 1)))


def _require_sound(row: _TableRow, paths: list[Path]) -> None:
    as_text = "Make the column text, and fill it again from where the ids came from"
    if row.is_too_long:
        raise BadValueError("it has more cells than there are headings")
    if _AS_A_NUMBER.fullmatch(row.id):
        raise BadValueError(f"a spreadsheet has turned the id into {row.id}. {as_text}")
    if re.search("[?\ufffd]", row.name + row.id):
        raise BadValueError(f'{row.name!r} has lost letters: save the original as "CSV UTF-8"')
    if not row.files:
        raise BadValueError("it names no file")
    for path in paths if row.id.isdigit() else ():
        if padded := re.search(rf"(?:^|/)(0+{row.id})(?!\d)", f"{path.parent.name}/{path.name}"):
            raise BadValueError(
                f"the id is {row.id} and its file has {padded[1]}, so zeros may be lost. {as_text},"
                " or rename the file"
            )


def _require_own(row: _TableRow, paths: list[Path], ids: set[str]) -> None:
    """Sorting one column by itself gives everybody a neighbour's card, or a neighbour's name."""
    owners = {path: owner_in(path.stem) for path in paths}
    go_by_ids = any(owner and owner.id == row.id for owner in owners.values())
    for path, owner in () if row.position or row.region else owners.items():
        named = {one.id for one in (owner, owner_in(path.parent.name)) if one}
        if row.id not in named and (others := named & ids):
            whom = f"{min(others)}, who has another row"
        elif owner and row.id not in named and go_by_ids:
            whom = f"{owner.id}, not {row.id}"
        elif owner and are_other_people(owner.name, row.name):
            whom = f"{owner.name!r}, not {row.name!r}"
        else:
            continue
        raise BadValueError(f"{path} is named for {whom}. If it is right, give its position as 1")


def _share_out(uses: list[_FileUse]) -> None:
    """Gives each signer their signature in one file, unless two could get the same one."""
    uses = list({(use.signer.id, use.file): use for use in uses}.values())
    if len(uses) > _MOST_ON_A_CARD:
        for use in uses:
            use.signer.faults.append(f"{use.row.place}: {len(uses)} rows name {use.file.path}")
        return
    for one, other in combinations(uses, 2):
        if one.signer is not other.signer and not _are_apart(one, other):
            for use in (one, other):
                use.signer.faults.append(
                    f"{one.row.place} and {other.row.place} both name {use.file.path}: give each"
                    " its own position, or regions that do not overlap"
                )
    for use in uses:
        count = max(each.file.count for each in uses if each.file.region == use.file.region)
        use.signer.files.append(replace(use.file, count=count))


def _are_apart(one: _FileUse, other: _FileUse) -> bool:
    a, b = one.file.region, other.file.region
    if a == b:
        are_stated = bool(one.row.position and other.row.position)
        return are_stated and one.file.position != other.file.position
    if a is None or b is None:
        return False
    if a.page and b.page and a.page != b.page:
        return True
    return a.right <= b.left or b.right <= a.left or a.bottom <= b.top or b.bottom <= a.top
