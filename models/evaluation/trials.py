"""One writer put through one protocol, by the kiosk's own verifier."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from models.corpora.corpus import CorpusWriter
from models.corpora.other_pads import OtherPad
from models.corpora.protocols import Draw, Protocol, Truth, draws, queries_for
from models.ink.ink import ALL_CHANNELS, Channels, Ink, UnusableInkError
from models.verification.decision import Preset, Verdict
from models.verification.enrolment import review_enrolment
from models.verification.ensemble import Findings
from models.verification.verifier import AdaptiveTemplate, Verifier

# What could not be scored, or had no enrolment to be scored against, is a reject at any threshold.
UNSCORED = -1e9
TRIES_A_VISIT = 3


@dataclass(frozen=True)
class Conditions:
    """What is done to the signatures before a run.

    `channels` are kept in references and queries. `query_pad` re-records the queries only.
    """

    channels: Channels = ALL_CHANNELS
    query_pad: OtherPad | None = None


@dataclass(frozen=True)
class Trial:
    """One signature, tried against one enrolment.

    `quickness` is all that a stopwatch would know: the log of usual duration over this one.
    `verdicts_in_a_visit` are with each three queries of a kind taken as the tries of one visit.
    """

    writer: str
    draw: int
    truth: Truth
    enrolled: bool
    score: float = UNSCORED
    verdicts: Mapping[Preset, Verdict] = field(default_factory=dict)
    findings: Findings | None = None
    quickness: float = UNSCORED
    verdicts_in_a_visit: Mapping[Preset, Verdict] = field(default_factory=dict)


def run_protocol(
    verifier: Verifier,
    protocol: Protocol,
    conditions: Conditions,
    writer: CorpusWriter,
    strangers: Sequence[Ink],
) -> list[Trial]:
    verifier, rng = verifier.leaving_out(writer.digest), writer.rng()
    genuine = [ink.keeping(conditions.channels) for ink in writer.genuine]
    planned = draws(protocol, len(genuine), rng)
    limits = {Truth.RANDOM: math.ceil(len(strangers) / max(len(planned), 1))}
    trials = []
    for number, draw in enumerate(planned):
        adaptive = enrolled(verifier, genuine, draw)
        visits: dict[Truth, list[float]] = {truth: [] for truth in Truth}
        for truth, ink in queries_for(writer, draw, strangers, rng, limits):
            if len(visits[truth]) == TRIES_A_VISIT:
                visits[truth].clear()
            earlier = [score for score in visits[truth] if score != UNSCORED]
            visits[truth].append(UNSCORED)
            unscored = Trial(writer.name, number, truth, enrolled=adaptive is not None)
            if adaptive is None:
                trials.append(unscored)
                continue
            try:
                probe = conditions.query_pad.record(ink, rng) if conditions.query_pad else ink
                probe = probe.keeping(conditions.channels)
                template = adaptive.template
                findings = verifier.ensemble.compare(template, probe)
                decisions = {each: verifier.at(each).decide(template, findings) for each in Preset}
            except UnusableInkError:
                trials.append(unscored)
                continue
            decision = decisions[verifier.preset]
            visits[truth][-1] = decision.score
            pooled = {
                each: verifier.at(each).decide(template, findings, 1, earlier).verdict
                for each in Preset
            }
            if protocol is Protocol.LIFELONG:
                adaptive.learn_from(probe, decision)
            verdicts = {preset: each.verdict for preset, each in decisions.items()}
            usual = np.mean([_log_duration(genuine[at]) for at in draw.enrolled])
            quickness = float(usual - _log_duration(probe))
            trials.append(
                Trial(
                    writer.name,
                    number,
                    truth,
                    True,
                    decision.score,
                    verdicts,
                    findings,
                    quickness,
                    pooled,
                )
            )
    return trials


def enrolled(verifier: Verifier, genuine: Sequence[Ink], draw: Draw) -> AdaptiveTemplate | None:
    """The draw's template, through the enrolment check, or None if it does not enrol."""
    samples = [genuine[at] for at in draw.enrolled]
    review = review_enrolment(samples)
    if not review.enough:
        return None
    try:
        kept = [samples[at] for at in review.kept]
        return AdaptiveTemplate(verifier, kept, [genuine[at] for at in draw.learned])
    except UnusableInkError:
        return None


def _log_duration(ink: Ink) -> float:
    return 0.0 if ink.time_ms is None else math.log1p(np.ptp(ink.time_ms[ink.down]))
