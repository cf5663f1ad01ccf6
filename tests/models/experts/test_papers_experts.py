import numpy as np
import pytest

from models.experts.papers import BlobHmm, SevenFeatures
from models.image.blobs import Order
from models.ink.specimen import Specimen
from models.papers.hmm import HmmDesign
from models.synthetic.writer import Writer
from tests.models.image.shapes import circle, ink_of

EXPERTS = [BlobHmm(Order.NAT), BlobHmm(Order.LEN), SevenFeatures(), BlobHmm(Order.NAT, HmmDesign())]
DEGENERATE = [
    ink_of([(5, 5)]),
    ink_of([(0, 0), (50, 0)]),
    ink_of([(0, 0), (0, 50)], pressure=0),
    ink_of([(0, 0)], [(4000, 4000)]),
    ink_of(*(circle(radius) for radius in range(1, 30))),
    ink_of(np.random.default_rng(0).uniform(0, 90, (400, 2))),
]


def describe(expert, inks):
    return [expert.describe(Specimen(ink)) for ink in inks]


def test_the_experts_have_the_names_that_other_programs_read():
    assert [expert.name for expert in EXPERTS[:3]] == ["hmm-nat", "hmm-len", "seven-features"]


@pytest.mark.parametrize("expert", EXPERTS)
@pytest.mark.parametrize("references", [1, 5])
def test_a_signer_scores_above_other_writers(expert, references):
    wins = []
    for seed in range(4):
        genuine = describe(expert, map(Writer(seed).genuine, range(references + 2)))
        others = describe(expert, (Writer(other).genuine(0) for other in range(10, 15)))
        template = expert.build(genuine[2:], [])
        own, foreign = (
            [expert.compare(template, p).score for p in ps] for ps in (genuine[:2], others)
        )
        wins += [mine > theirs for mine in own for theirs in foreign]
    assert np.mean(wins) > 0.8


@pytest.mark.parametrize("expert", EXPERTS)
def test_a_learned_reference_draws_the_template_toward_it(expert):
    enrolled = describe(expert, map(Writer(1).genuine, range(3)))
    (changed,) = describe(expert, [Writer(2).genuine(0)])
    before, after = expert.build(enrolled, []), expert.build(enrolled, [changed])
    assert expert.compare(after, changed).score > expert.compare(before, changed).score


@pytest.mark.parametrize("expert", EXPERTS)
def test_degenerate_ink_never_gives_nan(expert):
    probes = describe(expert, DEGENERATE)
    for reference in probes:
        template = expert.build([reference], [reference])
        assert all(np.isfinite(array).all() for array in template.values())
        assert np.isfinite([expert.compare(template, probe).score for probe in probes]).all()
