"""Folders of signatures, sorted into writers with their genuine signatures and forgeries."""

import hashlib
import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from models.formats.files import read_ink
from models.ink.ink import Ink, UnusableInkError

_SVC_NAME = re.compile(r"U(?:SER)?(\d+)[S_](\d+)\.txt", re.IGNORECASE)
_SVC_GENUINE_COUNT = 20
_SIGCOMP_NAME = re.compile(r"NFI-(\d{3})\d{2}(\d{3})\.(?:hwr|png)", re.IGNORECASE)
_CEDAR_NAME = re.compile(r"(original|forgeries)_(\d+)_\d+\.png", re.IGNORECASE)
_BHSIG_NAME = re.compile(r"[BH]-S-(\d+)-([GF])-\d+\.(?:png|tif)", re.IGNORECASE)
_GENUINE_FOLDERS = {"genuine", "genuines", "full_org"}
FORGERY_FOLDERS = {"forged", "forgery", "forgeries", "full_forg"}
_NOTES = re.compile(
    r"\..*|(readme|licen[cs]e)(\..*)?|thumbs\.db|desktop\.ini|__macosx", re.IGNORECASE
)


@dataclass(frozen=True)
class CorpusWriter:
    """One writer's genuine signatures, and the skilled forgeries of them.

    `unreadable` has a message for each file that is missing from the two lists.
    """

    name: str
    genuine: list[Ink] = field(default_factory=list)
    forgeries: list[Ink] = field(default_factory=list)
    unreadable: list[str] = field(default_factory=list)
    genuine_names: list[str] = field(default_factory=list)

    @property
    def digest(self) -> str:
        """Recognises this writer's set of files under any name, and says nothing of the ink."""
        sizes = str(sorted(len(ink) for ink in self.genuine))
        return hashlib.sha256(sizes.encode()).hexdigest()[:12]

    def rng(self) -> np.random.Generator:
        """Seeded by the writer, so that no draw depends on who else is in the corpus."""
        return np.random.default_rng(int(self.digest, 16))


@dataclass(frozen=True)
class Corpus:
    """A named set of writers."""

    name: str
    writers: list[CorpusWriter]

    @property
    def has_scans(self) -> bool:
        return any(ink.scanned for each in self.writers for ink in each.genuine + each.forgeries)


def load_corpus(folder: Path) -> Corpus:
    """Reads a public corpus by its files' names, or a folder per signer, in natural order."""
    writers: dict[str, CorpusWriter] = {}
    for name, files in _files_by_writer(folder).items():
        writer = writers[name] = CorpusWriter(name)
        for path, genuine in files:
            try:
                (writer.genuine if genuine else writer.forgeries).append(read_ink(path))
                writer.genuine_names.extend([path.stem] if genuine else [])
            except UnusableInkError as error:
                writer.unreadable.append(str(error))
    if not any(writer.genuine for writer in writers.values()):
        raise UnusableInkError(
            f"{folder} holds no readable signatures: expected SVC2004, SigComp, CEDAR or BHSig "
            "files, or a folder for each signer with any forgeries in a 'forgeries' folder in it"
        )
    return Corpus(
        folder.resolve().name, [writers[name] for name in sorted(writers, key=natural_order)]
    )


def load_corpora(folder: Path) -> list[Corpus]:
    """The corpus in `folder` or, where it is a shelf of corpora, each of them."""
    parts = sorted(part for part in folder.iterdir() if part.is_dir() and part.name[0] != ".")
    is_shelf = parts and all(
        part.name.lower() not in _GENUINE_FOLDERS | FORGERY_FOLDERS
        and len(_files_by_writer(part)) > 1
        for part in parts
    )
    return [load_corpus(part) for part in parts] if is_shelf else [load_corpus(folder)]


def _files_by_writer(folder: Path) -> dict[str, list[tuple[Path, bool]]]:
    files = defaultdict(list)
    for path in sorted(folder.rglob("*"), key=lambda path: natural_order(str(path))):
        relative = path.relative_to(folder)
        if path.is_file() and not any(is_note(part) for part in relative.parts):
            writer, genuine = _placed(relative)
            if writer:
                files[writer].append((path, genuine))
    return files


def _placed(relative: Path) -> tuple[str | None, bool]:
    """Whose signature a file claims to be, and whether it is."""
    if svc := _SVC_NAME.fullmatch(relative.name):
        return svc[1], int(svc[2]) <= _SVC_GENUINE_COUNT
    if sigcomp := _SIGCOMP_NAME.fullmatch(relative.name):
        return sigcomp[2], sigcomp[1] == sigcomp[2]
    if cedar := _CEDAR_NAME.fullmatch(relative.name):
        return cedar[2], cedar[1].lower() == "original"
    if bhsig := _BHSIG_NAME.fullmatch(relative.name):
        return bhsig[1], bhsig[2].upper() == "G"
    folders = relative.parts[:-1]
    names = [name for name in folders if name.lower() not in _GENUINE_FOLDERS | FORGERY_FOLDERS]
    forged = any(name.lower() in FORGERY_FOLDERS for name in folders)
    return (names[0] if names else None), not forged


def is_note(name: str) -> bool:
    """A file or folder that people and systems leave among signatures."""
    return bool(_NOTES.fullmatch(name))


def natural_order(text: str) -> list[int | str]:
    """A sort key that puts S2 before S10."""
    parts = re.split(r"(\d+)", text.lower())
    return [int(part) if position % 2 else part for position, part in enumerate(parts)]
