from dataclasses import replace

import numpy as np
import pytest

from models.ink.ink import Channels, Ink, UnusableInkError
from models.ink.timing import at_100_hz
from models.ink.usability import require_usable
from models.motion.pose import turned
from models.synthetic.writer import Writer
from models.verification.template import Template
from models.verification.verifier import Verifier

WRITER = Writer(3)
REFERENCES = [WRITER.genuine(attempt) for attempt in range(3)]
PROBE = WRITER.genuine(7)


def scaled(ink, scale, true_size=False):
    return replace(ink, x_mm=ink.x_mm * scale, y_mm=ink.y_mm * scale, true_size=true_size)


def scores(references, probes):
    verifier = Verifier()
    template = Template.from_bytes(verifier.build_template(references).to_bytes())
    decisions = [verifier.verify(template, probe) for probe in probes]
    return [{"fused": decision.score, **decision.experts} for decision in decisions]


def test_a_sizeless_probe_scores_the_same_at_any_scale_while_a_true_size_counts():
    sizeless = [scaled(PROBE, scale) for scale in (1, 0.001, 0.37, 30)]
    true, large, first, *others = scores(REFERENCES, [PROBE, scaled(PROBE, 3, True), *sizeless])
    assert others == [pytest.approx(first, abs=1e-4)] * 3
    assert large["seven-features"] < min(true["seven-features"], first["seven-features"]) - 0.5


def test_against_sizeless_references_no_size_counts():
    mixed = [scaled(ink, scale) for ink, scale in zip(REFERENCES, (0.01, 1, 20), strict=True)]
    [expected] = scores([scaled(ink, 1) for ink in REFERENCES], [PROBE])
    probes = [scaled(PROBE, 0.5, True), scaled(PROBE, 3, True), scaled(PROBE, 30)]
    assert scores(mixed, probes) == [pytest.approx(expected, abs=1e-4)] * 3


def test_ink_stays_sizeless_through_every_change():
    ink = scaled(PROBE, 1)
    changed = [ink.select(ink.down), ink.keeping(Channels.SHAPE), at_100_hz(ink), turned(ink, 0.1)]
    assert not any(each.true_size for each in changed)


def test_a_sizeless_dot_is_still_a_dot():
    with pytest.raises(UnusableInkError, match="only a dot"):
        require_usable(Ink(np.full(21, 0.1), np.full(21, 0.7), np.ones(21, int), true_size=False))
