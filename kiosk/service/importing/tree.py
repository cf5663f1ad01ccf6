"""The files and folders of an archive, less those that systems and people leave among them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from kiosk.service.importing.listing import PassedOver
from models.corpora.corpus import FORGERY_FOLDERS, natural_order
from models.formats.files import READERS, is_signature_extension

_OF_THE_SYSTEM = re.compile(
    r"\$recycle\.bin|recycle[rd]|[#@]recycle|#snapshot|system volume information|found\.\d{3}"
    r"|__macosx|@eadir|lost\+found|(eh)?thumbs\.db|desktop\.ini|~\$.*|icon\r",
    re.IGNORECASE,
)
_NOTE = re.compile(r"(readme|licen[cs]e)(\..*)?", re.IGNORECASE)
_OFFICE_FILE = re.compile(r"\.(docx?|xls[xm]?|od[st]|rtf|md|html?|zip|log|lnk|ini|db|exe)", re.I)


@dataclass(frozen=True)
class TreeEntry:
    """A file or, if it has `children`, even none, a folder."""

    path: Path
    children: "tuple[TreeEntry, ...] | None" = None

    @property
    def stem(self) -> str:
        """Its name, less a file's extensions.

        A converter leaves 1003.tif.jpg, while the dot in j.smith.jpg is part of the id.
        """
        if self.children is not None:
            return self.path.name
        stem = Path(self.path.stem)
        while is_signature_extension(stem.suffix):
            stem = Path(stem.stem)
        return stem.name

    def walk(self) -> Iterator["TreeEntry"]:
        yield self
        for child in self.children or ():
            yield from child.walk()

    @property
    def files(self) -> list[Path]:
        return [entry.path for entry in self.walk() if entry.children is None]


def tree_of(folder: Path, passed_over: list[PassedOver], above: tuple[Path, ...] = ()) -> TreeEntry:
    """Adds to `passed_over` whatever it leaves out."""
    above = (*above, folder.resolve())
    children = []
    for path in sorted(folder.iterdir(), key=lambda path: natural_order(path.name)):
        try:
            if why := _why_not(path, above):
                passed_over.append(PassedOver(str(path), why))
            else:
                is_folder = path.is_dir()
                children.append(tree_of(path, passed_over, above) if is_folder else TreeEntry(path))
        except OSError as error:
            passed_over.append(PassedOver(str(path), error.strerror or "it cannot be read"))
    return TreeEntry(folder, tuple(children))


def _why_not(path: Path, above: tuple[Path, ...]) -> str:
    if _OF_THE_SYSTEM.fullmatch(path.name):
        return "the system made it"
    if path.name.startswith("."):
        return "it is hidden"
    if path.name.lower() in FORGERY_FOLDERS:
        return "forgeries are never enrolled"
    if path.is_dir():
        return "it links to a folder that it is in" if path.resolve() in above else ""
    extension = path.suffix.lower()
    # At the top, License.png is a signer's card. In their folder, it is their driving licence.
    is_card = len(above) == 1 and is_signature_extension(extension) and extension not in READERS
    if _NOTE.fullmatch(path.name) and not is_card:
        return "it is named like a note or a licence: rename it if it is a signature"
    return "it is no signature file" if _OFFICE_FILE.fullmatch(extension) else ""
