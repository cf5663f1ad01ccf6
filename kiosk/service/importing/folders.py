"""Who is in a folder, by the names in it. Where those leave a doubt, a table is asked for."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from kiosk.service.errors import BadValueError
from kiosk.service.importing.file_names import (
    NamedOwner,
    are_other_people,
    is_a_name,
    is_a_part,
    is_by_a_machine,
    owner_in,
)
from kiosk.service.importing.listing import ImportList, ListedFile, ListedSigner
from kiosk.service.importing.tables import is_a_table
from kiosk.service.importing.tree import TreeEntry, tree_of
from kiosk.store.tables.names import folded, loose, unaccented
from models.formats.files import READERS
from models.scans.region import Region

_USE_A_TABLE = "A table of ids, names and files is needed"
_BRANCH = re.compile(r"\b(branch|filiale?|sucursal|agenc(e|ia)|box|drawer|batch)(\b|\d)")
_LETTERS = re.compile(r"([^\W\d])(?:\s*-\s*([^\W\d]))?")
_DATE = re.compile(r"(19|20)\d\d([-.]?[01]\d([-.]?[0-3]\d([-.]?\d{4,6})?)?)?")
_SMALL_NUMBER = re.compile(r"\D*0*\d{1,3}")
_NUMBERED = re.compile(r"(.*\d{3})(?:[\s_-]+(?:\d{1,2}|[A-Za-z])|\s*\(\d{1,2}\))")


def signers_in(folder: Path, region: Region | None = None) -> ImportList:
    found = ImportList()
    top = tree_of(folder, found.passed_over).children or ()
    for path in (entry.path for entry in top if entry.children is None):
        if is_a_table(path):
            raise BadValueError(
                f"{path} is a table: import that, so that the signers get their names,"
                " or move it out of the folder"
            )
    signers: dict[str, ListedSigner] = {}
    first_at: dict[str, Path] = {}
    for entry, doubt in _signers_among(top):
        owner = owner_in(entry.stem)
        if doubt or not (owner and owner.is_certain):
            owner = NamedOwner(entry.stem)
        signer = signers.setdefault(owner.id, ListedSigner(owner.id))
        first = first_at.setdefault(owner.id, entry.path)
        if first.parent != entry.path.parent:
            doubt = f"{first} has the same id, and may be someone else's"
        elif signer.name and owner.name and folded(signer.name) != folded(owner.name):
            doubt = f"this id is also called {signer.name!r}"
        signer.name = signer.name or owner.name
        signer.files += [ListedFile(path, region) for path in entry.files]
        signer.faults += [f"{entry.path}: {doubt}. {_USE_A_TABLE}"] if doubt else []
        signer.whole_names += [entry.stem] if entry.stem != owner.id else []
    if not signers:
        left = "".join(f"\nPassed over {one.what}: {one.why}" for one in found.passed_over)
        raise BadValueError(f"{folder} is empty: it needs a folder or a file for each signer{left}")
    found.signers = list(signers.values())
    return found


def _signers_among(entries: Sequence[TreeEntry]) -> Iterator[tuple[TreeEntry, str]]:
    """Each file or folder that is one signer's, with any doubt of that."""
    without_numbers = Counter(map(_without_number, {entry.stem for entry in entries}))
    ids = {owner.id for entry in entries if (owner := owner_in(entry.stem))}
    for entry in entries:
        owner = owner_in(entry.stem)
        if _holds_signers(entry):
            yield from _signers_among(entry.children or ())
        elif _may_hold_signers(entry):
            yield entry, "it may hold several signers: if so, import it by itself or by a table"
        elif misfiled := _misfiled_in(entry, ids):
            yield entry, f"{misfiled.path.name} is named for someone else"
        elif is_by_a_machine(entry.stem):
            yield entry, "a scanner or a camera named it, so it has no id"
        elif _NUMBERED.fullmatch(entry.stem):
            is_one_of_several = without_numbers[_without_number(entry.stem)] > 1
            yield entry, "it may be a second scan or a second holder" if is_one_of_several else ""
        elif owner and len(owner.unexplained) > 2 and not owner.unexplained.isdigit():
            yield entry, f"{owner.unexplained!r} may be a name, a remark or part of the id"
        else:
            yield entry, ""


def _without_number(stem: str) -> str:
    return numbered[1] if (numbered := _NUMBERED.fullmatch(stem)) else stem


def _others_in(folder: TreeEntry) -> list[tuple[TreeEntry, NamedOwner]]:
    """What it holds under an id that is not its own. A pen file is never a signer by itself."""
    own = owner_in(folder.stem)
    return [
        (child, owner)
        for child in folder.children or ()
        if child.path.suffix.lower() not in READERS
        and (owner := owner_in(child.stem))
        and loose(owner.id) not in loose(own.id if own else folder.stem)
        and (owner.name or not _SMALL_NUMBER.fullmatch(owner.id))
        and (owner.name or not _DATE.fullmatch(owner.id))
    ]


def _misfiled_in(folder: TreeEntry, ids: set[str]) -> TreeEntry | None:
    """What it holds under a neighbour's id, or under another person's name."""
    name = own.name if (own := owner_in(folder.stem)) else ""
    for child, owner in _others_in(folder):
        if owner.id in ids or are_other_people(owner.name, name):
            return child
    return None


def _holds_signers(folder: TreeEntry) -> bool:
    """Whether it is surely a branch's or a letter's folder."""
    if not folder.children:
        return False
    others, own = _others_in(folder), owner_in(folder.stem)
    if _BRANCH.search(unaccented(folder.stem).replace("_", " ")) and others:
        return True
    if own:
        return not own.name and len({owner.id for _, owner in others if owner.name}) > 1
    if letters := _LETTERS.fullmatch(unaccented(folder.stem)):
        stems = [unaccented(child.stem) for child in folder.children]
        first, last = letters[1], letters[2] or letters[1]
        are_filed_by_it = all(first <= one[:1] <= last and one[1:3].isalpha() for one in stems)
        if others or (are_filed_by_it and not all(map(is_a_part, stems))):
            return True
    if any(owner.name and folded(owner.name) != folded(folder.stem) for _, owner in others):
        return True
    marked = {owner.id for child, owner in others if owner.is_certain or child.children}
    return len(marked) > 1 or any(map(_holds_signers, folder.children))


def _may_hold_signers(folder: TreeEntry) -> bool:
    others = {owner.id for _, owner in _others_in(folder)}
    if owner_in(folder.stem):
        return len(others) > 1
    unexplained = [
        child
        for child in folder.children or ()
        if not is_a_part(child.stem) and loose(folder.stem) not in loose(child.stem)
    ]
    folders = [one for one in unexplained if one.children and not _DATE.fullmatch(one.stem)]
    is_named = not folder.stem.isdigit() and any(is_a_name(one.stem) for one in unexplained)
    return bool(others) or is_named or len(folders) > 1 or any(map(_may_hold_signers, folders))
