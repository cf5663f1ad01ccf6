"""The rows with paper: altered copies of a card, tracings of one, and honest scans beside them."""

from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from models.copies.paper import is_paper_copy, paper_fingerprint
from models.ink.ink import UnusableInkError, at_radius
from models.verification.decision import Verdict
from tests.models.scans.altering import ALTERATIONS, rescanned

REFERENCES = 5
# Of each kind for each writer. The side that is cropped, and the like, go by turns.
COPIES_EACH = 1
TRACING_MM_PER_S = 15


def measure(writers, verifier):
    """One truth value for each trial of each row. The writers are those of one corpus of scans."""
    rows = {f"{kind} card copies accepted": [] for kind in ALTERATIONS}
    mistaken = rows["genuine scans taken for copies"] = []
    traced = rows["tracings of a card accepted"] = []
    for writer in writers:
        prints = [paper_fingerprint(ink) for ink in writer.genuine]
        for at, ink in enumerate(writer.genuine[1:], 1):
            found = is_paper_copy(ink, prints[:at])
            if not (found and any(_is_same_sheet(ink, other) for other in writer.genuine[:at])):
                mistaken.append(found)
        if len(writer.genuine) < REFERENCES:
            continue
        judge, rng = verifier.leaving_out(writer.digest), writer.rng()
        template = judge.build_template(writer.genuine[:REFERENCES])
        for turn, card in enumerate(writer.genuine[:COPIES_EACH], rng.integers(4)):
            for kind, alter in ALTERATIONS.items():
                try:
                    copy = rescanned(card, alter, turn % 4, rng)
                    accepted = not is_paper_copy(copy, prints) and (
                        judge.verify(template, copy).verdict is Verdict.ACCEPT
                    )
                except UnusableInkError:
                    accepted = False
                rows[f"{kind} card copies accepted"].append(accepted)
            traced.append(judge.verify(template, tracing(card, rng)).verdict is Verdict.ACCEPT)
    return rows


def tracing(card, rng):
    """The card's lines, followed on the pad at an even speed by a hand that wanders a little."""
    along_mm = np.append(0, np.cumsum(np.hypot(*np.diff(card.xy_mm, axis=0).T)))
    x_mm, y_mm = card.xy_mm.T + 0.3 * np.sin(along_mm / 3 + rng.uniform(0, 2 * np.pi, (2, 1)))
    time_ms = min(1000 / TRACING_MM_PER_S, 200_000 / along_mm[-1]) * along_mm
    return replace(card, x_mm=x_mm, y_mm=y_mm, time_ms=time_ms, scanned=False)


def _is_same_sheet(one, other):
    """Whether a corpus holds one signature twice, told without the check that is being measured.

    Such files lie on each other once shifted, turned and sized, with no stretching or bending.
    """
    return abs(len(one) / len(other) - 1) < 0.15 and (_lies_on(one, other) or _lies_on(other, one))


def _lies_on(one, other):
    ours, theirs = (at_radius(ink, 1).xy_mm for ink in (one, other))
    ours, tree = ours[::10] @ [1, 1j], KDTree(theirs)
    terms = np.column_stack([ours, np.ones_like(ours)])
    for _ in range(12):
        gaps, nearest = tree.query(np.column_stack([ours.real, ours.imag]))
        if np.median(gaps) > 0.04:
            return False
        ours = terms @ np.linalg.lstsq(terms, theirs[nearest] @ [1, 1j])[0]
    return bool(np.quantile(gaps, 0.8) < 0.008)
