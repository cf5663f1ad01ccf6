"""Enrols a list of signers. Each is one commit, so a run that was cut short can be repeated."""

from collections import defaultdict
from collections.abc import Generator, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum

from kiosk.errors import RefusedError
from kiosk.service.access.staff import Staff
from kiosk.service.errors import BadValueError
from kiosk.service.importing.listing import ListedFile, ListedSigner
from kiosk.service.signer_admin.calls import Signers
from kiosk.service.signers.cautions import Caution, cautions_in
from kiosk.service.signers.enrolment_request import MAX_SAMPLES, Enrolment
from kiosk.service.signers.samples import Samples, reviewed
from kiosk.store.tables.names import folded
from models.formats.files import read_signature
from models.formats.picking import SignaturePicker
from models.ink.ink import Ink, UnusableInkError
from models.parallel import as_they_finish

# Starting other processes takes as long as reading this many signers.
_FEW_SIGNERS = 12
# No more than this are read ahead of the store, which bounds the memory.
_BATCH = 200
_MOST_FAULTS = 5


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
    name: str = ""


@dataclass(frozen=True)
class ShownFile:
    """A file, and a data URL of what was found in it."""

    file: ListedFile
    picture: str


def import_signers(
    signers: Signers | None,
    found: Sequence[ListedSigner],
    *,
    dry_run: bool,
    jobs: int,
    show: bool = False,
) -> Generator[tuple[Imported, list[ShownFile]], None, None]:
    """Enrols them, and yields a report on each, with pictures if asked to `show`.

    A dry run needs no store, and changes none.
    """
    spellings = defaultdict(list)
    for listed in found:
        spellings[folded(listed.id)].append(listed.id)
    waiting = []
    for listed in found:
        try:
            if len(alike := spellings[folded(listed.id)]) > 1:
                raise BadValueError(f"{' and '.join(map(repr, alike))} would be one id")
            if signers and not _is_new(signers, listed):
                yield Imported(listed.id, ImportResult.SKIPPED, name=listed.name), []
            elif listed.faults:
                raise BadValueError("; ".join(listed.faults[:_MOST_FAULTS]))
            else:
                waiting.append((listed, show))
        except RefusedError as error:
            yield Imported(listed.id, ImportResult.FAILED, str(error), name=listed.name), []
    jobs = jobs if len(waiting) > _FEW_SIGNERS else 1
    for start in range(0, len(waiting), _BATCH):
        for read, samples, shown in as_they_finish(_read, waiting[start : start + _BATCH], jobs):
            try:
                if signers and samples and not dry_run:
                    enrolment = Enrolment(read.signer, read.name)
                    signers.enrol_reviewed(enrolment, samples, Staff.at_command_line())
                yield read, shown
            except RefusedError as error:
                yield replace(read, result=ImportResult.FAILED, why=str(error), references=0), shown


def _is_new(signers: Signers, listed: ListedSigner) -> bool:
    """Raises for an id that was erased, since the files may be the very person's who asked."""
    enrolment = Enrolment(listed.id, listed.name).checked()
    if signers.exists(enrolment.signer):
        name = signers.get(enrolment.signer).signer.name
        if name and listed.name and folded(name) != folded(enrolment.name):
            raise BadValueError(f"this id is enrolled as {name!r}, not {listed.name!r}")
        if name and listed.faults:
            raise BadValueError(f"it is enrolled, but {listed.faults[0]}")
        return False
    if any(map(signers.exists, listed.whole_names)):
        return False
    if any(map(signers.was_erased, (enrolment.signer, *listed.whole_names))):
        raise BadValueError(
            "someone with this id was erased: delete these files, or, with new consent,"
            " use `sigkiosk enroll`"
        )
    return True


def _read(listed: ListedSigner, show: bool) -> tuple[Imported, Samples | None, list[ShownFile]]:
    inks, names, left_out = [], [], []
    shown: list[ShownFile] = []
    failed = Imported(listed.id, ImportResult.FAILED, name=listed.name)
    try:
        Enrolment(listed.id, listed.name).checked()
        if (count := len(listed.files)) > MAX_SAMPLES:
            raise BadValueError(f"it has {count} files, and {MAX_SAMPLES} is the most")
        for file in listed.files:
            try:
                inks.append(_signature_in(file, shown if show else None))
                names.append(str(file.path))
            except UnusableInkError as error:
                left_out.append(str(error))
        if not inks:
            raise BadValueError("it has no usable signature")
        samples = reviewed(inks, names)
    except RefusedError as error:
        return replace(failed, why=str(error), left_out=left_out), None, shown
    review = samples.review
    enrolled = replace(
        failed,
        result=ImportResult.ENROLLED,
        references=len(review.kept),
        always_refer=review.always_refer,
        left_out=left_out + [f"{names[at]}: {why.message}" for at, why in review.dropped.items()],
        cautions=cautions_in(review),
    )
    return enrolled, samples, shown


def _signature_in(file: ListedFile, shown: list[ShownFile] | None) -> Ink:
    """Adds what it found to `shown`, even if it raises."""
    if not file.path.is_file():
        raise UnusableInkError(f"{file.path}: it is not an ordinary file")
    picker, ink = SignaturePicker(file.position, file.count), None
    try:
        ink = read_signature(file.path, file.region, picker=picker)
        return ink
    finally:
        if shown is not None and (found := picker.search or ink):
            from models.scans.preview import small_preview  # Deferred: it loads SciPy.

            shown.append(ShownFile(file, small_preview(found)))
