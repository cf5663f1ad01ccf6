import json

from kiosk.cli.main import run
from models.corpora.corpus import CorpusWriter
from models.corpora.rates import Estimate
from models.evaluation import paper_report
from models.evaluation.paper_experiments import (
    CASUAL,
    GENUINE,
    SKILLED,
    TABLE_1_DESIGNS,
    TABLE_2_DESIGNS,
    Errors,
    HmmErrors,
    Results,
    run_protocol,
)
from models.experts.papers import TUNED, SevenFeatures
from models.formats.files import write_ink
from models.synthetic.writer import Writer


def test_no_training_signature_is_tested():
    writers = [
        CorpusWriter(str(seed), [w.genuine(i) for i in range(20)], [w.forgery(0), w.forgery(1)])
        for seed, w in enumerate(map(Writer, range(3)))
    ]
    kinds = run_protocol(writers, [SevenFeatures()], with_casual=True).kinds.tolist()
    assert [kinds.count(kind) for kind in (GENUINE, SKILLED, CASUAL)] == [3 * 11, 3 * 2, 3 * 2 * 4]


def test_the_tables_put_each_figure_beside_the_published_one():
    nat, by_length, fused = (Errors(Estimate(n, 0, 50), Estimate(n + 1, 0, 50)) for n in (1, 3, 5))
    designs = [TUNED, *TABLE_1_DESIGNS.values(), *TABLE_2_DESIGNS.values()]
    results = Results("c", 2, [], dict.fromkeys(designs, HmmErrors(nat, by_length, fused)), nat, [])
    text = " ".join(paper_report.to_markdown(results).split())
    assert "| 1500 | 7 | 1.0 (27.58) | 3.0 (30.37) | 5.0 |" in text
    assert "| x, y | 1.0 (27.58) | 2.0 (20.08) | 3.0 (30.37) | 4.0 (22.63) | 5.0 | 6.0 |" in text
    fields = json.loads(json.dumps(paper_report.to_fields(results)))
    assert (len(fields["table_1"]), fields["table_2"][1]["features"]) == (18, ["rho", "theta"])


def write_corpus(folder, signatures_by_writer):
    for seed, count in enumerate(signatures_by_writer):
        (folder / f"w{seed}").mkdir()
        for attempt in range(count):
            write_ink(Writer(seed).genuine(attempt), folder / f"w{seed}" / f"{attempt}.csv")


def test_the_command_reports_on_a_corpus_and_says_who_was_left_out(tmp_path, capsys):
    write_corpus(tmp_path, [9, 9, 9, 6])
    assert run(["tables", str(tmp_path), "--headline", "--jobs", "1", "--json"]) == 0
    fields = json.loads(capsys.readouterr().out)
    assert fields["writers"] == 3
    assert fields["left_out"] == ["writer w3: only 6 genuine signatures"]
    assert fields["tuned"]["fused"]["skilled"] is None
    assert fields["tuned"]["fused"]["casual"]["percent"] < 20
    assert max(row["first_five"] for row in fields["recognition"]) > 80


def test_a_corpus_with_too_few_signatures_is_bad_input(tmp_path, capsys):
    write_corpus(tmp_path, [1, 7])
    assert run(["tables", str(tmp_path)]) == 2
    assert "eight genuine signatures" in capsys.readouterr().err
