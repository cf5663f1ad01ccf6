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
_SIGCOMP_NAME = re.compile(r"NFI-(\d{3})\d{2}(\d{3})\.hwr", re.IGNORECASE)
_GENUINE_FOLDERS = {"genuine", "genuines"}
_FORGERY_FOLDERS = {"forged", "forgery", "forgeries"}
_NOTES = re.compile(r"\..*|readme.*|licen[cs]e.*|thumbs\.db|desktop\.ini", re.IGNORECASE)


@dataclass(frozen=True)
class CorpusWriter:
    """`unreadable` has a message for each file that is missing from the two lists."""

    name: str
    genuine: list[Ink] = field(default_factory=list)
    forgeries: list[Ink] = field(default_factory=list)
    unreadable: list[str] = field(default_factory=list)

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
    name: str
    writers: list[CorpusWriter]


def load_corpus(folder: Path) -> Corpus:
    """Reads SVC2004, SigComp2009, SigWiComp2013 or a folder per signer, in natural name order."""
    writers: dict[str, CorpusWriter] = {}
    for name, files in _files_by_writer(folder).items():
        writer = writers[name] = CorpusWriter(name)
        for path, genuine in files:
            try:
                (writer.genuine if genuine else writer.forgeries).append(read_ink(path))
            except UnusableInkError as error:
                writer.unreadable.append(str(error))
    if not any(writer.genuine for writer in writers.values()):
        raise UnusableInkError(
            f"{folder} holds no readable signatures: expected SVC2004 or SigComp files, "
            "or a folder for each signer with any forgeries in a 'forgeries' folder inside it"
        )
    return Corpus(folder.resolve().name, [writers[name] for name in sorted(writers, key=_natural)])


def load_corpora(folder: Path) -> list[Corpus]:
    """The corpus in `folder` or, where it is a shelf of corpora, each of them."""
    parts = sorted(part for part in folder.iterdir() if part.is_dir() and part.name[0] != ".")
    is_shelf = parts and all(
        part.name.lower() not in _GENUINE_FOLDERS | _FORGERY_FOLDERS
        and len(_files_by_writer(part)) > 1
        for part in parts
    )
    return [load_corpus(part) for part in parts] if is_shelf else [load_corpus(folder)]


def _files_by_writer(folder: Path) -> dict[str, list[tuple[Path, bool]]]:
    files = defaultdict(list)
    for path in sorted(folder.rglob("*"), key=lambda path: _natural(str(path))):
        relative = path.relative_to(folder)
        if path.is_file() and not any(_NOTES.fullmatch(part) for part in relative.parts):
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
    folders = relative.parts[:-1]
    names = [name for name in folders if name.lower() not in _GENUINE_FOLDERS | _FORGERY_FOLDERS]
    forged = any(name.lower() in _FORGERY_FOLDERS for name in folders)
    return (names[0] if names else None), not forged


def _natural(text: str) -> list[int | str]:
    """A sort key that puts S2 before S10."""
    parts = re.split(r"(\d+)", text.lower())
    return [int(part) if position % 2 else part for position, part in enumerate(parts)]
