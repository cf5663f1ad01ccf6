"""How many samples an enrolment on the pad takes, and when one is asked for again."""

from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property
from typing import TYPE_CHECKING

from models.ink.ink import Ink
from models.ink.usability import require_usable
from models.verification.references import SAMPLES_ASKED

if TYPE_CHECKING:
    from models.verification.enrolment import EnrolmentReview

# After this many, asking again is unkind, and the enrolment is decided on what there is.
MOST_REPEATS = 3


class SamplingStep(Enum):
    """What an enrolment needs next."""

    NEXT_SAMPLE = auto()
    REPEAT_UNUSABLE = auto()
    REPEAT_UNLIKE = auto()
    START_AGAIN = auto()  # the samples seem to be by different people
    OFFER_FULLER = auto()  # it is easy to copy: keep the set, or go on with `for_fuller`
    ENROL = auto()  # no more are asked for: give them to `Signers.enrol`, which may still refuse


@dataclass(frozen=True, repr=False)
class SampleSet:
    """The samples that one person has given so far. Nothing is stored until they are enrolled.

    `was_mixed` says that an earlier set seemed to be by different people. That is allowed once.
    `was_weak` says that a fuller signature has been asked for, which is also done only once.
    """

    inks: tuple[Ink, ...] = ()
    repeats: int = 0
    was_mixed: bool = False
    was_weak: bool = False

    @property
    def progress(self) -> tuple[int, int]:
        """How many samples there are, and how many are asked for."""
        return len(self.inks), SAMPLES_ASKED

    @cached_property
    def review(self) -> "EnrolmentReview":
        # Deferred: it loads the models, which the kiosk does on its worker thread.
        from models.verification.enrolment import review_enrolment

        return review_enrolment(self.inks)

    def with_sample(self, ink: Ink) -> "SampleSet":
        """Raises UnusableInkError, after which the caller goes on with `after_unusable`."""
        require_usable(ink)
        return replace(self, inks=(*self.inks, ink))

    def for_fuller(self) -> "SampleSet":
        """An empty set, for the fuller signature that the customer has agreed to give."""
        return replace(self, inks=(), repeats=0)

    def after_unusable(self) -> tuple[SamplingStep, "SampleSet"]:
        if self.repeats >= MOST_REPEATS:
            return SamplingStep.ENROL, self
        return SamplingStep.REPEAT_UNUSABLE, replace(self, repeats=self.repeats + 1)

    def next_step(self) -> tuple[SamplingStep, "SampleSet"]:
        """Checks a full set. Gives what to do, and the set less any samples to be given again."""
        if len(self.inks) < SAMPLES_ASKED:
            return SamplingStep.NEXT_SAMPLE, self
        review = self.review
        if review.groups and not self.was_mixed:
            # Nobody can tell which group is the customer's, so none is kept.
            return SamplingStep.START_AGAIN, SampleSet(was_mixed=True, was_weak=self.was_weak)
        if review.dropped and not review.groups and self.repeats < MOST_REPEATS:
            kept = tuple(self.inks[index] for index in review.kept)
            return SamplingStep.REPEAT_UNLIKE, replace(self, inks=kept, repeats=self.repeats + 1)
        if (review.weak or review.too_simple) and review.enough and not self.was_weak:
            return SamplingStep.OFFER_FULLER, replace(self, was_weak=True)
        return SamplingStep.ENROL, self
