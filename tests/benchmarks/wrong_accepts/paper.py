"""The rows with paper: altered copies of a card, tracings, printed forms, and honest scans."""

from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from models.copies.forms import share_print
from models.copies.paper import is_paper_copy, paper_fingerprint
from models.ink.ink import UnusableInkError, at_radius
from models.verification.decision import Verdict
from models.verification.ensemble import repeats_print_of
from tests.models.scans.altering import ALTERATIONS, rescanned, spliced_with
from tests.models.scans.forms import PRINTS, over_print

REFERENCES = 5
# Of each kind for each writer. The side that is cropped, and the like, go by turns.
COPIES_EACH = 1
# Each form takes five pictures, so only one writer in this many signs one.
FORM_EVERY = 3
TRACING_MM_PER_S = 15


def measure(writers, verifier):
    """One truth value for each trial of each row. The writers are those of one corpus of scans."""
    rows = {f"{kind} card copies accepted": [] for kind in (*ALTERATIONS, "spliced")}
    printed = rows["honest enrolments taken for print"] = []
    formed = rows["unsigned forms, and forms signed by a stranger, accepted"] = []
    mistaken = rows["genuine scans taken for copies"] = []
    traced = rows["tracings of a card accepted"] = []
    for number, writer in enumerate(writers):
        prints = [paper_fingerprint(ink) for ink in writer.genuine]
        for at, ink in enumerate(writer.genuine[1:], 1):
            found = is_paper_copy(ink, prints[:at])
            if not (found and any(_is_same_sheet(ink, other) for other in writer.genuine[:at])):
                mistaken.append(found)
        if len(writer.genuine) < REFERENCES:
            continue
        judge, rng = verifier.leaving_out(writer.digest), writer.rng()
        template = judge.build_template(writer.genuine[:REFERENCES])
        printed.append(share_print(writer.genuine[:REFERENCES]))
        if number % FORM_EVERY == 0:
            kind = PRINTS[number // FORM_EVERY % len(PRINTS)]
            formed += _forms_accepted(judge, kind, writer.genuine, writers[number - 1].genuine[0])
        alterations = ALTERATIONS | {"spliced": spliced_with(writer.genuine[COPIES_EACH])}
        for turn, card in enumerate(writer.genuine[:COPIES_EACH], rng.integers(4)):
            for kind, alter in alterations.items():
                try:
                    copy = rescanned(card, alter, turn % 4, rng)
                    accepted = not is_paper_copy(copy, prints) and _passes(judge, template, copy)
                except UnusableInkError:
                    accepted = False
                rows[f"{kind} card copies accepted"].append(accepted)
            traced.append(judge.verify(template, tracing(card, rng)).verdict is Verdict.ACCEPT)
    return rows


def _passes(judge, template, scan):
    accepted = judge.verify(template, scan).verdict is Verdict.ACCEPT
    return accepted and not repeats_print_of(template, scan)


def _forms_accepted(judge, kind, own, strangers):
    """With the print on all three references, and on one. They are stored without any check."""
    try:
        *signed, blank, forged = (
            over_print(kind, ink, seed) for seed, ink in enumerate([*own[:3], None, strangers])
        )
    except UnusableInkError:
        return []
    return [
        _passes(judge, template, probe)
        for template in map(judge.build_template, (signed, [signed[0], *own[1:3]]))
        for probe in (blank, forged)
    ]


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
