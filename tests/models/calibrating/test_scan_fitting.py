import math
from functools import cache

import numpy as np
import pytest

from models.calibrating.examples import RUNS, Example
from models.calibrating.scans import fit_scans
from models.corpora.protocols import Truth
from models.experts.expert import Evidence
from models.experts.table import PUBLISHED_EXPERTS
from models.ink.ink import Channels
from models.verification.ensemble import Findings, Pairing


def findings(match, count):
    """More references bring any signature nearer to one of them."""
    evidence = {each.name: Evidence(match + math.log(count)) for each in PUBLISHED_EXPERTS}
    return Findings(Channels.SHAPE, count, 0, None, evidence, Pairing.SCAN_TO_SCANS)


@cache
def corpus(name, writers, skill):
    """As in a real one, the more references there are, the fewer genuine queries are left."""
    rng = np.random.default_rng(writers)
    forged = rng.normal(skill, 1, (writers, 20))
    return [
        Example(f"{name}{writer}", RUNS.index((0, count)), truth, findings(match, count))
        for writer in range(writers)
        for count in (3, 12)
        for truth, matches in {
            Truth.GENUINE: rng.normal(3, 1, 14 - count),
            Truth.SKILLED: forged[writer],
            Truth.RANDOM: [-5],
        }.items()
        for match in matches
    ]


@cache
def fitted():
    found = {"usual": corpus("usual", 24, 0), "skilful": corpus("skilful", 4, 1.5)}
    return fit_scans(found).fusions["fused scan-to-scans several"]


def test_the_same_match_scores_alike_against_few_references_and_many():
    few, many = (fitted().fusion.score(findings(2, count)) for count in (3, 12))
    assert many == pytest.approx(few, abs=0.1)


def test_the_rate_holds_in_a_small_corpus_of_skilful_forgers():
    forged = [each for each in corpus("skilful", 4, 1.5) if each.truth is Truth.SKILLED]
    scores = np.array([fitted().fusion.score(each.findings) for each in forged])
    assert (scores >= fitted().thresholds.accept_far_2).mean() <= 0.025
