"""What staff are told and shown: python -m tests.benchmarks.explanations FOLDER...

How often a sentence is said, whether it still holds against the writer's other signatures, and
whether a signature that is rebuilt from the desk's drawings is accepted.
"""

import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

from models.corpora.corpus import load_corpora
from models.ink.drawings import laid_together
from models.verification.differences import Measure, differences
from models.verification.verifier import Verifier
from tests.benchmarks.wrong_accepts.__main__ import report
from tests.benchmarks.wrong_accepts.pen import passes
from tests.models.copies.disguises import averaged, earlier_signatures, played_from_drawing

REFERENCES, PROBES = 5, 6
# Taken from the samples as they were recorded, by other code than the product's.
RAW = {
    Measure.DURATION: lambda ink: np.ptp(ink.time_ms[ink.down]),
    Measure.PAUSES: lambda ink: sum(
        ink.time_ms[after.start] - ink.time_ms[before.stop - 1]
        for before, after in zip(ink.strokes, ink.strokes[1:], strict=False)
    ),
    Measure.STROKES: lambda ink: len(set(ink.stroke) - {0}),
    Measure.WIDTH: lambda ink: np.ptp(ink.x_mm[ink.down]),
    Measure.PROPORTION: lambda ink: np.ptp(ink.y_mm[ink.down]) / np.ptp(ink.x_mm[ink.down]),
    Measure.PRESSURE: lambda ink: ink.pressure[ink.down].mean(),
}


def sentences(writer, rows):
    """The genuine ones are the writer's last, which in SVC2004 are from a later day."""
    references, later = writer.genuine[:REFERENCES], writer.genuine[REFERENCES:]
    forgeries = writer.rng().permutation(len(writer.forgeries))[:PROBES]
    probes = {"genuine": later[-PROBES:], "forged": [writer.forgeries[at] for at in forgeries]}
    for kind, inks in probes.items():
        for ink in inks:
            found = {one.measure: one for one in differences(ink, references)}
            rows[f"{kind}: any sentence"].append(bool(found))
            for measure in Measure:
                rows[f"{kind}: {measure}"].append(measure in found)
            for measure in found.keys() & RAW.keys():
                raw, is_more = RAW[measure], found[measure].is_more
                rows["beyond every reference, by the raw samples"].append(
                    all((raw(ink) > raw(one)) == is_more for one in references)
                )
                others = np.median([raw(one) for one in later if one is not ink])
                rows["on that side of their other signatures' median"].append(
                    (raw(ink) > others) == is_more
                )


def rebuilt(writer, judge, rows):
    references = writer.genuine[:REFERENCES]
    template, earlier = judge.build_template(references), earlier_signatures(references)
    played = [played_from_drawing(one) for one in laid_together(writer.genuine[: REFERENCES + 1])]
    for name, ink in (
        ("a reference", played[0]),
        ("a try that is no longer held", played[-1]),
        ("the average of two references", averaged(played[1], played[2])),
    ):
        accepted = passes(judge, template, ink) and not earlier.has_original_of(ink)
        rows[f"accepted when rebuilt: {name}"].append(accepted)


def main(corpora):
    verifier, totals = Verifier(), defaultdict(lambda: defaultdict(list))
    for corpus in corpora:
        rows = defaultdict(list)
        for writer in (one for one in corpus.writers if len(one.genuine) > REFERENCES + 1):
            sentences(writer, rows)
            if not corpus.has_scans:
                rebuilt(writer, verifier.leaving_out(writer.digest), rows)
        report(corpus.name, rows)
        for row, trials in rows.items():
            totals["all scans" if corpus.has_scans else "all pens"][row] += trials
    for name, rows in totals.items():
        report(name, rows)


if __name__ == "__main__":
    main(corpus for folder in sys.argv[1:] for corpus in load_corpora(Path(folder)))
