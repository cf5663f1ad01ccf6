"""The rows with the pen: disguised copies, honest signatures beside them, and a till's SVG."""

from collections import defaultdict

import numpy as np

from models.formats.svg import to_svg
from models.ink.ink import UnusableInkError
from tests.benchmarks.wrong_accepts.enrolments import enrolled, is_accepted
from tests.models.copies.disguises import DISGUISES, earlier_signatures, played_from_svg

REFERENCES = 5
SVGS_EACH = 3


def measure(writers, verifier):
    rows = defaultdict(list)
    for writer in writers:
        judge, rng = verifier.leaving_out(writer.digest), writer.rng()
        earlier = earlier_signatures([])
        for at, ink in enumerate(writer.genuine):
            if not any(np.array_equal(ink.xy_mm, other.xy_mm) for other in writer.genuine[:at]):
                rows["genuine signatures taken for copies"].append(earlier.has_original_of(ink))
            earlier.add_ink(ink)
        if len(writer.genuine) <= REFERENCES:
            continue
        template = enrolled(judge, writer.genuine[:REFERENCES])
        for name, disguise in DISGUISES.items():
            # A reference, and a signature that was given later.
            for at in (rng.integers(REFERENCES), rng.integers(REFERENCES, len(writer.genuine))):
                copy = disguise(writer.genuine[at], rng)
                accepted = not earlier.has_original_of(copy) and passes(judge, template, copy)
                rows[f"copies accepted: {name}"].append(accepted)
        # By the verifier alone, as at a terminal that never held the original.
        for ink in writer.genuine[REFERENCES:][:SVGS_EACH]:
            played = played_from_svg(to_svg(ink))
            rows["signatures rebuilt from an SVG accepted"].append(passes(judge, template, played))
    return dict(rows)


def passes(verifier, template, ink):
    try:
        return is_accepted(verifier, template, ink)
    except UnusableInkError:
        return False
