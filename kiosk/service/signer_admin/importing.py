"""Enrols a folder of signers. Each is one commit, so a run that was cut short can be repeated."""

from collections import defaultdict
from collections.abc import Generator, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path

from kiosk.errors import RefusedError
from kiosk.service.access.staff import Staff
from kiosk.service.errors import BadValueError
from kiosk.service.signer_admin.calls import Signers
from kiosk.service.signers.cautions import Caution, cautions_in
from kiosk.service.signers.samples import Samples, reviewed
from kiosk.service.signers.signer import MAX_SAMPLES, Enrolment
from kiosk.store.tables.names import folded
from models.corpora.corpus import FORGERY_FOLDERS, is_note, natural_order
from models.formats.files import is_signature_extension, read_signature
from models.ink.ink import UnusableInkError
from models.parallel import as_they_finish

# Starting other processes takes as long as reading this many signers.
_FEW_SIGNERS = 12
# No more than this are read ahead of the store, which bounds the memory.
_BATCH = 200


class ImportResult(StrEnum):
    """What became of one signer in an import."""

    ENROLLED = "enrolled"
    SKIPPED = "skipped"
    FAILED = "failed"


@dataclass(frozen=True)
class Imported:
    """The report on one signer in an import.

    `why` explains a failure, and `left_out` each file that did not become a reference.
    """

    signer: str
    result: ImportResult
    why: str = ""
    references: int = 0
    always_refer: bool = False
    left_out: list[str] = field(default_factory=list)
    cautions: tuple[Caution, ...] = ()


def signers_in(folder: Path) -> list[tuple[str, list[Path]]]:
    """Each signer's id and files.

    A folder inside it is one signer, and so is a file, under its name less the extension.
    """
    found: dict[str, list[Path]] = defaultdict(list)
    for entry in sorted(folder.iterdir(), key=lambda path: natural_order(path.name)):
        if is_note(entry.name):
            continue
        if entry.is_dir():
            found[entry.name] += _files_in(entry)
        else:
            found[_without_extensions(entry)].append(entry)
    if not found:
        raise BadValueError(f"{folder} is empty: it needs a folder or a file for each signer")
    return list(found.items())


def _without_extensions(file: Path) -> str:
    """The id in a file's name.

    A converter leaves 1003.tif.jpg, while the dot in j.smith.jpg is part of the id.
    """
    stem = Path(file.stem)
    return _without_extensions(stem) if is_signature_extension(stem.suffix) else file.stem


def _files_in(folder: Path) -> list[Path]:
    """Forgeries kept beside the references, as `evaluate` takes them, are never enrolled."""
    files = [
        path
        for path in folder.rglob("*")
        if not path.is_dir()
        and not any(
            is_note(part) or part.lower() in FORGERY_FOLDERS
            for part in path.relative_to(folder).parts
        )
    ]
    return sorted(files, key=lambda path: natural_order(str(path)))


def import_signers(
    signers: Signers | None, found: Sequence[tuple[str, list[Path]]], *, dry_run: bool, jobs: int
) -> Generator[Imported, None, None]:
    """Enrols them, and yields a report on each. A dry run needs no store, and changes none."""
    spellings = defaultdict(list)
    for name, _ in found:
        spellings[folded(name.strip())].append(name)
    waiting = []
    for name, files in found:
        try:
            if len(alike := spellings[folded(name.strip())]) > 1:
                raise BadValueError(f"{' and '.join(map(repr, alike))} would be one id")
            if signers and not _is_new(signers, Enrolment(name).checked().signer):
                yield Imported(name, ImportResult.SKIPPED)
            else:
                waiting.append((name, files))
        except RefusedError as error:
            yield Imported(name, ImportResult.FAILED, str(error))
    jobs = jobs if len(waiting) > _FEW_SIGNERS else 1
    for start in range(0, len(waiting), _BATCH):
        batch = waiting[start : start + _BATCH]
        for read, samples in as_they_finish(_read, batch, jobs):
            try:
                if signers and samples and not dry_run:
                    signers.enrol_reviewed(Enrolment(read.signer), samples, Staff.at_command_line())
                yield read
            except RefusedError as error:
                yield replace(read, result=ImportResult.FAILED, why=str(error), references=0)


def _is_new(signers: Signers, signer_id: str) -> bool:
    """Raises for an id that was erased, since the files may be the very person's who asked."""
    if signers.exists(signer_id):
        return False
    if signers.was_erased(signer_id):
        raise BadValueError(
            "someone with this id was erased: delete these files, or, with new consent,"
            " use `sigkiosk enroll`"
        )
    return True


def _read(signer: str, files: Sequence[Path]) -> tuple[Imported, Samples | None]:
    inks, names, left_out = [], [], []
    try:
        Enrolment(signer).checked()
        if len(files) > MAX_SAMPLES:
            raise BadValueError(f"it has {len(files)} files, and {MAX_SAMPLES} is the most")
        for path in files:
            try:
                if not path.is_file():
                    raise UnusableInkError(f"{path}: it is not an ordinary file")
                inks.append(read_signature(path))
                names.append(str(path))
            except UnusableInkError as error:
                left_out.append(str(error))
        if not inks:
            raise BadValueError("it has no usable signature")
        samples = reviewed(inks, names)
    except RefusedError as error:
        return Imported(signer, ImportResult.FAILED, str(error), left_out=left_out), None
    review = samples.review
    left_out += [f"{names[at]}: {why.message}" for at, why in review.dropped.items()]
    enrolled = Imported(
        signer, ImportResult.ENROLLED, "", len(review.kept), review.always_refer, left_out
    )
    return replace(enrolled, cautions=cautions_in(review)), samples
