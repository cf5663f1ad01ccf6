"""From a path as a table has it to the files on this disk, with no guess between two."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath

from kiosk.service.errors import BadValueError
from kiosk.service.importing.tree import TreeEntry
from kiosk.store.tables.names import caseless

_Parts = tuple[str, ...]


class PathFinder:
    """Finds a table's paths in a folder, in any letter case and with either kind of slash.

    Whole paths from another computer, such as D:\\Cards\\1001.tif, all lose the same start, which
    is `moved_from`. Cutting each until it fitted could turn North\\1.tif into South's 1.tif.
    """

    def __init__(self, tree: TreeEntry, all_written: Iterable[str]) -> None:
        self._folder = tree.path
        self._by_path: dict[_Parts, list[TreeEntry]] = defaultdict(list)
        self._by_name: dict[_Parts, list[TreeEntry]] = defaultdict(list)
        for entry in list(tree.walk())[1:]:
            *above, name = map(caseless, entry.path.relative_to(tree.path).parts)
            for spelling in {name, caseless(entry.stem)}:
                self._by_path[*above, spelling].append(entry)
                self._by_name[spelling,].append(entry)
        starts = Counter(
            parts[:cut]
            for parts in map(_parts, filter(_is_from_elsewhere, all_written))
            for cut in range(1, len(parts))
            if parts[cut:] in self._by_path
        ).most_common(2)
        is_clear = len(starts) == 1 or (len(starts) > 1 and starts[0][1] > starts[1][1])
        self.moved_from = starts[0][0] if is_clear else ()

    def files(self, written: str) -> list[Path]:
        """The file, or all in the folder, that a cell names."""
        parts = _parts(written)
        if _is_from_elsewhere(written):
            cut = len(self.moved_from)
            is_moved = cut and parts[:cut] == self.moved_from
            found = self._by_path.get(parts[cut:], []) if is_moved else []
        elif PureWindowsPath(written).anchor or ".." in parts:
            path = self._folder / written.replace("\\", "/")
            found = [TreeEntry(path)] if _is_a_file(path) else []
        else:
            found = self._by_path.get(parts) or self._by_name.get(parts, [])
        if len(found) > 1:
            raise BadValueError(f"{written} could be {found[0].path} or {found[1].path}")
        if not found:
            raise BadValueError(f"{written} is not in {self._folder}, or was passed over")
        return found[0].files

    def files_in_cell(self, cell: str) -> list[Path]:
        """A cell may list several, unless it is itself the name of one."""
        try:
            return self.files(cell)
        except BadValueError:
            if len(several := listed_in(cell)) == 1:
                raise
        return [path for written in several for path in self.files(written)]


def listed_in(cell: str) -> list[str]:
    pieces = re.split(r"[;|\n]|(?<=\.\w{3}),|(?<=\.\w{4}),", cell)
    return [piece.strip() for piece in pieces if piece.strip()] or [cell]


def _parts(written: str) -> _Parts:
    return tuple(map(caseless, PureWindowsPath(written).parts))


def _is_from_elsewhere(written: str) -> bool:
    return bool(PureWindowsPath(written).anchor) and not _is_a_file(Path(written))


def _is_a_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:  # The name is too long, or its folder is closed to this user.
        return False
