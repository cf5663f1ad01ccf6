"""What a folder or a table says should be enrolled, before any signature is read."""

from dataclasses import dataclass, field
from pathlib import Path

from models.scans.region import Region


@dataclass(frozen=True)
class ListedFile:
    """A file, and which signature in it is meant: that `position` of `count`, in reading order."""

    path: Path
    region: Region | None = None
    position: int = 1
    count: int = 1


@dataclass
class ListedSigner:
    """One signer's id, name and files. With any `faults`, they are not enrolled.

    `whole_names` are the names of files or folders from which the id was cut. The signer may
    be enrolled, or erased, under one of those.
    """

    id: str
    name: str = ""
    files: list[ListedFile] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    whole_names: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class PassedOver:
    """A file, folder, line or column that the import does not use."""

    what: str
    why: str


@dataclass
class ImportList:
    """All that was found. `notes` say how a table was understood."""

    signers: list[ListedSigner] = field(default_factory=list)
    passed_over: list[PassedOver] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
