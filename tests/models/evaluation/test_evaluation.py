import shutil

import numpy as np
import pytest

from models.corpora.corpus import CorpusWriter, load_corpora, load_corpus
from models.corpora.protocols import Draw, Protocol, Truth, draws, queries_for
from models.corpora.rates import equal_error_rate, share
from models.evaluation.summary import outcomes, summarise
from models.evaluation.trials import Conditions, Trial, run_protocol
from models.evaluation.visits import visits_needing_staff
from models.ink.ink import Channels, UnusableInkError
from models.synthetic.writer import Writer
from models.verification.calibration import scan_calibration, shipped_calibration
from models.verification.decision import Preset, Verdict
from models.verification.verifier import Verifier
from tests.models.marks import dot, samples, write_corpus


@pytest.mark.parametrize(
    ("genuine", "impostor", "rate"),
    [
        ([2, 3], [0, 1], 0),
        ([0, 1], [2, 3], 1),
        ([1, 1], [1, 1], 0.5),
        ([1, 5, 6, 7], [0, 2, 3, 5.5], 0.25),
    ],
)
def test_equal_error_rate(genuine, impostor, rate):
    assert equal_error_rate(genuine, impostor) == pytest.approx(rate)


def test_equal_error_rate_of_two_normal_curves():
    genuine, impostor = np.random.default_rng(0).normal([[1], [-1]], 1, (2, 50_000))
    assert equal_error_rate(genuine, impostor) == pytest.approx(0.1587, abs=0.004)


def test_intervals_are_over_writers_and_not_trials():
    estimate = share(["a"] * 500 + ["b"] * 500, [True] * 500 + [False] * 500)
    assert (estimate.percent, estimate.low, estimate.high) == (50, 0, 100)


def test_the_protocols_choose_their_references():
    rng = np.random.default_rng(0)
    assert draws(Protocol.FIRST_5, 20, rng) == [Draw((0, 1, 2, 3, 4))]
    assert draws(Protocol.PAPER, 20, rng) == [Draw((0, 1, 2, 3, 4), (5, 10, 15, 19))]
    drawn = draws(Protocol.RANDOM_5, 20, rng)
    assert len(set(drawn)) == 5
    assert all(sorted([*draw.enrolled, *draw.queries(20)]) == list(range(20)) for draw in drawn)


def test_other_day_tries_each_enrolment_on_the_other_sitting_only():
    drawn = draws(Protocol.OTHER_DAY, 20, np.random.default_rng(0))
    assert [draw.enrolled for draw in drawn] == [tuple(range(at, at + 5)) for at in (0, 5, 10, 15)]
    first, second = list(range(10)), list(range(10, 20))
    assert [draw.queries(20) for draw in drawn] == [second, second, first, first]
    assert draws(Protocol.OTHER_DAY, 4, np.random.default_rng(0)) == []


def test_a_visit_needs_staff_only_if_all_three_tries_fail():
    own, strangers = samples(1, 7), samples(2, 5)
    later = [*strangers[:2], own[5], *strangers[2:], own[6], dot(), dot()]
    writer = CorpusWriter("w", [*own[:5], *[dot()] * 4, *later])
    assert visits_needing_staff(Verifier(), Channels.TIMING, writer)[:3] == [False, True, False]


def test_queries_keep_the_order_written_and_hold_no_reference():
    writer = CorpusWriter("w", samples(0, 12), [Writer(0).forgery(each) for each in range(7)])
    queries = queries_for(writer, Draw((0, 1, 2), (4,)), [], np.random.default_rng(0), {})
    genuine = [ink for truth, ink in queries if truth is Truth.GENUINE]
    assert genuine == [writer.genuine[3], *writer.genuine[5:]]
    assert len(queries) == 15
    assert [truth for truth, _ in queries] != sorted(truth for truth, _ in queries)


def test_a_visit_passes_if_any_of_three_tries_does():
    verdicts = [Verdict.REJECT, Verdict.REFER, Verdict.ACCEPT] + [Verdict.REJECT] * 3
    alone = [{Preset.FAR_2: each} for each in [*verdicts[:5], Verdict.ACCEPT]]
    trials = [
        Trial("w", 0, Truth.SKILLED, True, 0, own, verdicts_in_a_visit={Preset.FAR_2: pooled})
        for own, pooled in zip(alone, verdicts, strict=True)
    ]
    found = outcomes(trials, Preset.FAR_2)
    assert found.accepted[Truth.SKILLED].percent == pytest.approx(100 / 3)
    assert found.accepted_in_a_visit[Truth.SKILLED].percent == 50
    assert found.accepted[Truth.GENUINE] is None


def test_what_cannot_be_scored_or_enrolled_counts_as_rejected():
    writers = [
        CorpusWriter("one dot", [*samples(1, 6), dot()]),
        CorpusWriter("cannot enrol", [dot()] * 3 + samples(2, 4)),
    ]
    verifier = Verifier()
    runs = [run_protocol(verifier, Protocol.FIRST_5, Conditions(), each, []) for each in writers]
    summary = summarise(runs[0] + runs[1])
    assert (summary.unscored, summary.failed_enrolments) == (1, 1)
    assert summary.presets[Preset.FAR_2].accepted[Truth.GENUINE].percent == 25


def test_a_folder_for_each_signer_is_read_in_natural_order(tmp_path):
    write_corpus(tmp_path / "shop", writers=2, genuine=11, forgeries=1)
    (tmp_path / "shop/signer 0/.DS_Store").write_bytes(b"\0")
    (tmp_path / "shop/signer 1/cut.csv").write_text("x_mm,y_mm,stroke\n1,")
    (corpus,) = load_corpora(tmp_path / "shop")
    first, second = corpus.writers
    assert [len(ink) for ink in first.genuine] == [len(ink) for ink in samples(0, 11)]
    assert (len(first.forgeries), first.unreadable) == (1, [])
    assert "cut.csv" in second.unreadable[0]
    write_corpus(tmp_path / "bank", writers=2, genuine=1, forgeries=1)
    assert [corpus.name for corpus in load_corpora(tmp_path)] == ["bank", "shop"]


def test_an_empty_folder_is_no_corpus(tmp_path):
    with pytest.raises(UnusableInkError, match="no readable signatures"):
        load_corpus(tmp_path)


def test_every_real_writer_in_the_fit_is_scored_by_a_fit_without_them(shared):
    corpora = load_corpora(shared / "corpora/pen")
    counts = {
        corpus.name: (len(corpus.writers), sum(len(each.forgeries) for each in corpus.writers))
        for corpus in corpora
    }
    assert counts == {
        "sigcomp2009-nfi": (41, 268),
        "sigwicomp2013-japanese": (11, 396),
        "svc2004-sample": (5, 100),
        "svc2004-task1": (20, 400),
        "svc2004-task2": (40, 800),
    }
    verifier = Verifier()
    forged = {each.digest for corpus in corpora for each in corpus.writers if each.forgeries}
    assert forged == {digest for fold in shipped_calibration().folds for digest in fold.left_out}
    assert all(verifier.leaving_out(digest).fusions != verifier.fusions for digest in forged)


def test_the_shipped_fit_for_scans_knows_its_writers_as_they_are_traced_today(shared, tmp_path):
    for name in ("001", "002"):
        shutil.copytree(shared / "corpora/scans/bhsig260-hindi" / name, tmp_path / name)
    left_out = {digest for fold in scan_calibration().folds for digest in fold.left_out}
    unknown = {writer.digest for writer in load_corpus(tmp_path).writers} - left_out
    assert not unknown, "fit the scans' calibration again, as docs/models.md says"
