"""Checks an enrolment's samples: which are kept, and whether they are one person's."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from kiosk.service.errors import EnrolmentFailedError
from kiosk.service.signers.enrolment_request import require_sample_limit
from kiosk.service.signers.identification import vectors_for
from kiosk.store.codec import encode_inks
from models.ink.ink import Ink
from models.parallel import as_they_finish
from models.verification.decision import VerifierKind
from models.verification.enrolment import MIXED, OUTLIER, PRINT, EnrolmentReview, review_enrolment
from models.verification.references import SAMPLES_NEEDED

# Starting other processes takes as long as checking this many.
_FEW_ENROLMENTS = 20


@dataclass(frozen=True)
class Samples:
    """Checked samples, ready to store.

    They need no store, so an import makes them on every core.
    """

    review: EnrolmentReview
    kept: bytes
    outliers: bytes
    vector: bytes


def reviewed(
    inks: Sequence[Ink], names: Sequence[str] = (), review: EnrolmentReview | None = None
) -> Samples:
    """The samples that may be enrolled. Raises if they will not do; `names` are for its message."""
    require_sample_limit(len(inks))
    review = review or review_enrolment(inks)
    names = names or [f"sample {number}" for number in range(1, len(inks) + 1)]
    if review.groups:
        one, other = (", ".join(names[at] for at in group) for group in review.groups)
        message = f"the samples seem to be by different people: {one} against {other}"
        raise EnrolmentFailedError(f"{message}. Enrol each person by themselves", review)
    if printed := [why for why in review.dropped.values() if why.code == PRINT]:
        raise EnrolmentFailedError(printed[0].message, review)
    if not review.enough:
        causes = (f"; {names[at]}: {why.message}" for at, why in review.dropped.items())
        message = f"an enrolment needs {SAMPLES_NEEDED} usable samples, and has {len(review.kept)}"
        raise EnrolmentFailedError(message + "".join(causes), review)
    kept = [inks[at] for at in review.kept]
    odd = [inks[at] for at, why in review.dropped.items() if why.code == OUTLIER]
    vector = vectors_for([kept], VerifierKind.FUSED)
    return Samples(review, encode_inks(kept), encode_inks(odd), vector)


def faults_in(enrolments: Sequence[list[Ink]]) -> Iterable[str]:
    """For each stored enrolment, why it would be refused today. Empty if it would not."""
    jobs = -1 if len(enrolments) > _FEW_ENROLMENTS else 1
    return as_they_finish(_fault_in, [[references] for references in enrolments], jobs)


def _fault_in(references: list[Ink]) -> str:
    for scan in (ink for ink in references if ink.scanned):
        # Deferred: it loads SciPy, which a terminal with no scans never needs.
        from models.scans.contents import more_than_a_signature

        if cause := more_than_a_signature(scan):
            return cause
    dropped = review_enrolment(references).dropped.values()
    if printed := [each for each in dropped if each.code == PRINT]:
        return printed[0].message
    if any(each.code == MIXED for each in dropped):
        return "the references seem to be by different people"
    if any(each.code == OUTLIER for each in dropped):
        return "a reference is unlike the others, and may be someone else's"
    return ""
