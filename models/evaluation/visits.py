"""A genuine customer's visits to a counter, for the figure that owners ask about."""

from collections.abc import Iterable
from contextlib import suppress

from models.corpora.corpus import CorpusWriter
from models.corpora.protocols import Protocol, draws
from models.evaluation.trials import TRIES_A_VISIT, enrolled
from models.ink.ink import Channels, Ink, UnusableInkError
from models.verification.decision import Reason, Verdict
from models.verification.verifier import AdaptiveTemplate, Verifier


def visits_needing_staff(
    verifier: Verifier, channels: Channels, writer: CorpusWriter
) -> list[bool]:
    """For each visit after one of `other-day`'s enrolments, whether no try was accepted."""
    verifier = verifier.leaving_out(writer.digest)
    genuine = [ink.keeping(channels) for ink in writer.genuine]
    needed = []
    for draw in draws(Protocol.OTHER_DAY, len(genuine), writer.rng()):
        adaptive = enrolled(verifier, genuine, draw)
        waiting = [genuine[at] for at in draw.queries(len(genuine))]
        while len(waiting) >= TRIES_A_VISIT:
            tries = (waiting.pop(0) for _ in range(TRIES_A_VISIT))
            if adaptive is None:
                del waiting[0]  # as many visits as for a customer who passes at once
            needed.append(adaptive is None or not _passes(verifier, adaptive, tries))
    return needed


def _passes(verifier: Verifier, adaptive: AdaptiveTemplate, tries: Iterable[Ink]) -> bool:
    """Whether a try is accepted. If none is, staff confirm the last close call."""
    scores: list[float] = []
    close_call = None
    for ink in tries:
        with suppress(UnusableInkError):
            decision = verifier.verify(adaptive.template, ink, earlier_scores=scores)
            if decision.verdict is Verdict.ACCEPT:
                adaptive.learn_from(ink, decision)
                return True
            scores.append(decision.score)
            close_call = ink if decision.reason is Reason.CLOSE_CALL else close_call
    if close_call:
        adaptive.learn(close_call)
    return False
