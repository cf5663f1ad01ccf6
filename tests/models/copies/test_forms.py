"""Print that shows only by repeating from sheet to sheet."""

from functools import cache

import numpy as np
import pytest

from models.copies.forms import share_print, shares_print_with
from models.formats.files import read_ink
from models.ink.ink import Ink
from models.scans.reading import as_if_scanned
from models.synthetic.writer import Writer
from models.verification.decision import Reason, Verdict
from models.verification.enrolment import COPY, PRINT, review_enrolment
from models.verification.ensemble import repeats_print_of
from models.verification.template import Template
from models.verification.verifier import Verifier
from tests.models.scans.altering import rescanned
from tests.models.scans.forms import PRINTS, over_print

ANA, STRANGER = Writer(11), Writer(12)


@cache
def signed(kind):
    return [over_print(kind, ANA.genuine(n), n) for n in range(3)]


@cache
def cards():
    return [as_if_scanned(ANA.genuine(n)) for n in range(5, 8)]


@pytest.mark.parametrize("kind", PRINTS)
def test_sheets_of_one_form_do_not_enrol(kind):
    for samples in (signed(kind)[:2], [over_print(kind, None, n) for n in range(3)]):
        review = review_enrolment(samples)
        assert not review.enough
        assert [why.code for why in review.dropped.values()] == [PRINT] * len(samples)


@pytest.mark.parametrize("kind", PRINTS)
def test_stored_sheets_of_one_form_never_accept(kind):
    verifier = Verifier()
    decision = verifier.verify(verifier.build_template(signed(kind)), over_print(kind, None, 4))
    assert (decision.verdict, decision.reason) == (Verdict.REFER, Reason.UNUSABLE_REFERENCES)


@pytest.mark.parametrize("ink", [None, STRANGER.genuine(0)], ids=["unsigned", "by a stranger"])
def test_print_on_one_reference_alone_shows_in_the_probe(ink):
    verifier, probe = Verifier(), over_print(PRINTS[0], ink, 4)
    built = verifier.build_template([signed(PRINTS[0])[0], *cards()[:2]])
    template = Template.from_bytes(built.to_bytes())
    assert repeats_print_of(template, probe)
    assert not repeats_print_of(template, cards()[2])


def test_a_second_scan_of_one_card_is_a_copy_and_not_print():
    again = rescanned(cards()[0], lambda cover, *_: cover, 0, np.random.default_rng(0))
    review = review_enrolment([*cards(), again])
    assert (review.kept, review.dropped[3].code) == ([0, 1, 2], COPY)


@pytest.mark.parametrize(("x", "y"), [([0, 30], [0, 0]), ([0, 0], [0, 30]), ([5, 5], [5, 5])])
@pytest.mark.filterwarnings("error")
def test_a_dash_or_a_dot_is_compared_without_error(x, y):
    mark = Ink(np.array(x, float), np.array(y, float), np.ones(2, int), scanned=True)
    assert not share_print([mark, cards()[0], mark])


def test_an_emblem_shows_whichever_sheet_is_the_probe(shared):
    """Laid one way round, these two sheets' keypoints pair the wrong petals."""
    folder = shared / "corpora/scans/sigcomp2009-nfi"
    own, strangers = (read_ink(min(folder.glob(f"{one}/genuine/*"))) for one in ("037", "035"))
    one, other = over_print(PRINTS[2], own, 0), over_print(PRINTS[2], strangers, 4)
    assert shares_print_with(one, [other])
    assert shares_print_with(other, [one])
