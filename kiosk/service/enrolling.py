"""Enrolling: which samples are kept, and when an id may be used again."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from kiosk.service import history, visit_steps
from kiosk.service.enrolment import Enrolment
from kiosk.service.errors import (
    BadValueError,
    EnrolmentFailedError,
    SignerExistsError,
    VisitStateError,
)
from kiosk.service.events import Kind
from kiosk.service.rechecking import note_checked
from kiosk.service.signer import (
    EnrolMode,
    Signer,
    find_signer,
    near_misses,
    remove_signature,
    require_uncontested,
)
from kiosk.service.visit import Outcome, Visit, VisitKind
from kiosk.store.clock import DAY_MS
from kiosk.store.codec import encode_inks
from kiosk.store.log.entry import sha256_hex
from kiosk.store.tables.names import folded
from kiosk.store.tables.subjects import SubjectKind
from kiosk.store.transaction import Transaction
from models.verification.decision import VerifierKind

if TYPE_CHECKING:
    from models.ink.ink import Ink
    from models.verification.enrolment import EnrolmentReview

MAX_SAMPLES = 30
MAX_SIGNATURES = 4


@dataclass(frozen=True)
class Enrolled:
    signer: Signer
    visit: Visit
    review: "EnrolmentReview"


@dataclass(frozen=True)
class Samples:
    """All of an enrolment that needs no store, so that an import can do it on every core."""

    review: "EnrolmentReview"
    kept: bytes
    outliers: bytes
    vector: bytes


def reviewed(inks: Sequence["Ink"], names: Sequence[str] = ()) -> Samples:
    """`names` are what messages call the samples."""
    from kiosk.service.shortlist import vectors_for
    from models.verification.enrolment import OUTLIER, SAMPLES_NEEDED, review_enrolment

    if len(inks) > MAX_SAMPLES:
        raise BadValueError(f"an enrolment takes at most {MAX_SAMPLES} samples")
    review = review_enrolment(inks)
    names = names or [f"sample {number}" for number in range(1, len(inks) + 1)]
    if review.groups:
        one, other = (", ".join(names[at] for at in group) for group in review.groups)
        message = f"the samples seem to be by different people: {one} against {other}"
        raise EnrolmentFailedError(f"{message}. Enrol each person by themselves", review)
    if not review.enough:
        causes = (f"; {names[at]}: {why.message}" for at, why in review.dropped.items())
        message = f"an enrolment needs {SAMPLES_NEEDED} usable samples, and has {len(review.kept)}"
        raise EnrolmentFailedError(message + "".join(causes), review)
    kept = [inks[at] for at in review.kept]
    odd = [inks[at] for at, why in review.dropped.items() if why.code == OUTLIER]
    vector = vectors_for([kept], VerifierKind.FUSED)
    return Samples(review, encode_inks(kept), encode_inks(odd), vector)


def signer_to_enrol(tx: Transaction, enrolment: Enrolment) -> Signer | None:
    """Raises unless the enrolment may go ahead. None stands for someone new."""
    if enrolment.mode is EnrolMode.NEW:
        alike = (folded(one.id) for one in near_misses(tx, enrolment.signer))
        if find_signer(tx, enrolment.signer) or folded(enrolment.signer) in alike:
            raise SignerExistsError(
                f"{enrolment.signer!r} is already enrolled: replace their signatures, or add one"
            )
        return None
    signer = require_uncontested(tx, enrolment.signer, enrolment.subject)
    enrolment.require_name_fits(signer)
    if enrolment.mode is EnrolMode.ADD:
        valid = signer.valid_signatures(tx.now)
        if signer.labelled(enrolment.label) in valid:
            raise SignerExistsError(f"they already have a signature labelled {enrolment.label!r}")
        if len(valid) >= MAX_SIGNATURES:
            raise BadValueError(f"a signer holds at most {MAX_SIGNATURES} signatures: remove one")
    return signer


def _make_room(tx: Transaction, signer: Signer, label: str, by: str) -> Signer:
    """An expired signature gives way to one with its label, or to one that needs its place."""
    replaced = signer.labelled(label)
    if replaced is None and len(signer.signatures) >= MAX_SIGNATURES:
        replaced = next(one for one in signer.signatures if one.has_lapsed(tx.now))
    return remove_signature(tx, signer, replaced, by) if replaced else signer


def record_enrolment(
    tx: Transaction, visit: Visit, enrolment: Enrolment, inks: bytes, by: str, outliers: bytes = b""
) -> tuple[Signer, Visit]:
    asked_for = visit.request.signer or enrolment.signer
    if visit.request.kind is not VisitKind.ENROL or folded(asked_for) != folded(enrolment.signer):
        raise VisitStateError(f"visit {visit.id} is not an enrolment of {enrolment.signer!r}")
    signer = signer_to_enrol(tx, enrolment)
    signer = signer or Signer(tx.subjects.add(SubjectKind.SIGNER, enrolment.signer))
    if enrolment.mode is EnrolMode.ADD:
        signer = _make_room(tx, signer, enrolment.label, by)
    if enrolment.mode is EnrolMode.REPLACE:
        signer, _ = history.record(tx, signer, Kind.SIGNATURES_REPLACED, {"by": by})
    days = enrolment.valid_days
    facts = {
        "visit": visit.id,
        "signer": enrolment.signer,
        "name": signer.name if signer.id and not enrolment.rename else enrolment.name,
        "mode": enrolment.mode,
        "label": enrolment.label,
        "until_utc_ms": days and tx.now.utc_ms + days * DAY_MS,
        "until_running_ms": days and tx.now.running_ms + days * DAY_MS,
        "consent": "given on the screen" if enrolment.consent else "attested by staff",
        "consent_text": enrolment.consent,
        "by": by,
    }
    signer, entry = history.record(tx, signer, Kind.ENROLLED, facts, inks)
    note_checked(tx, signer.subject, entry.id)
    if outliers:
        signer, _ = history.record(tx, signer, Kind.SAMPLES_LEFT_OUT, {"visit": visit.id}, outliers)
    visit = visit_steps.for_signer(tx, visit, signer.id, signer)
    visit = replace(visit, decided_by=by, ink_entry=entry.id, ink_sha256=sha256_hex(inks))
    return signer, visit_steps.finish(tx, visit, Outcome.ENROLLED)
