"""Findings with known answers, for each pairing of pen and paper."""

from functools import cache

from models.calibrating.examples import Example
from models.evaluation.protocols import Draw
from models.evaluation.queries import Truth
from models.evaluation.twins import Medium
from models.ink.ink import Ink
from models.verification.enrolment import review_enrolment
from models.verification.pairing import Pairing
from models.verification.scan_panel import ALL_EXPERTS, ScanPanel, on_paper

# A first position and a count. Those that start at 0 are the protocols that the docs report.
RUNS = ((0, 1), (0, 2), (0, 3), (0, 5), (0, 12), (6, 5))
_RUNS_IF_NEVER_FORGED = ((0, 1), (0, 5))


def scan_examples_of(digest: str, paper: Medium, pad: Medium | None) -> list[Example]:
    """A reference's position is never a query's, so no signature meets its own twin."""
    panel, seen = ScanPanel(ALL_EXPERTS), cache(on_paper)
    sides = [(paper, {Pairing.SCAN_TO_SCANS: paper} | ({Pairing.PAD_TO_SCANS: pad} if pad else {}))]
    if pad:
        sides.append((pad, {Pairing.SCAN_TO_PEN: paper}))
    examples = []
    for first, count in RUNS if paper.forgeries else _RUNS_IF_NEVER_FORGED:
        draw, number = Draw(tuple(range(first, first + count))), RUNS.index((first, count))
        for enrolling, probing in sides if first + count < len(paper.genuine) else ():
            samples = [ink for at in draw.enrolled if (ink := enrolling.genuine[at])]
            if not (kept := review_enrolment(samples).kept):
                continue
            parts = panel.parts_from([seen(samples[at]) for at in kept])
            examples += [
                Example(digest, number, truth, panel.hear(parts, len(kept), seen(ink), pairing))
                for pairing, medium in probing.items()
                for truth, ink in _queries(medium, draw)
            ]
    return examples


def _queries(medium: Medium, draw: Draw) -> list[tuple[Truth, Ink]]:
    genuine = [medium.genuine[at] for at in draw.queries(len(medium.genuine))]
    return [
        *((Truth.GENUINE, ink) for ink in genuine if ink),
        *((Truth.SKILLED, ink) for ink in medium.forgeries),
        *((Truth.RANDOM, ink) for ink in medium.strangers),
    ]
