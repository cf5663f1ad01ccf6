import json
import re

import pytest

from kiosk.cli.main import run
from models.calibrating import calibrate as calibrating
from models.calibrating import examples
from models.corpora.protocols import Draw
from models.formats.files import write_ink
from models.synthetic.writer import Writer
from models.verification.verifier import Verifier
from tests.models.marks import dot, samples, write_corpus


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    inks = {f"{number}.csv": ink for number, ink in enumerate(samples(1, 9))}
    for name, ink in (inks | {"other.csv": Writer(2).genuine(0), "dot.csv": dot()}).items():
        write_ink(ink, name)
    return list(inks)


def scored(capsys, tmp_path, signers, *options):
    lines = [json.dumps({"references": refs, "queries": queries}) for refs, queries in signers]
    (tmp_path / "trials").write_text("\ufeff" + "\r\n\r\n".join(lines), encoding="utf-8")
    assert run(["score", "trials", *options]) == 0
    return [json.loads(line) for line in capsys.readouterr().out.splitlines()]


def test_score_answers_every_query_in_order(capsys, tmp_path, files):
    queries = [files[5], "dot.csv", "missing.csv", "other.csv"]
    signers = [(files[:5], queries), (["dot.csv"], files[:1]), ([], files[:1])]
    lines = scored(capsys, tmp_path, signers)
    assert [line["query"] for line in lines] == [*queries, files[0], files[0]]
    assert [line.get("verdict") for line in lines] == ["accept", None, None, "reject", None, None]
    assert set(lines[0]) == {"query", "verdict", "score", "experts"}
    assert "only a dot" in lines[1]["error"]
    assert "No such file" in lines[2]["error"]
    assert lines[4]["error"].startswith("references: dot.csv")


def test_score_with_the_papers_alone(capsys, tmp_path, files):
    signers = [(files[:5], [files[0], "other.csv"])]
    own, other = scored(capsys, tmp_path, signers, "--verifier", "papers")
    assert set(own["experts"]) == {"hmm-nat", "hmm-len", "seven-features"}
    assert (own["verdict"], other["verdict"]) == ("accept", "reject")


def test_score_learns_only_when_asked(capsys, tmp_path, files):
    signers = [(files[:5], [*files[5:], files[5]])]
    fixed, adapting = (scored(capsys, tmp_path, signers, *flag) for flag in ([], ["--adapt"]))
    assert fixed[0] == fixed[-1] == adapting[0]
    assert adapting[-1]["score"] != adapting[0]["score"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [('\n{"references": []}', "line 2, queries"), ("{", "line 1: Invalid JSON"), ("[]", "object")],
)
def test_a_bad_list_names_its_line(capsys, tmp_path, text, cause):
    (tmp_path / "trials").write_text(text)
    assert run(["score", str(tmp_path / "trials")]) == 2
    assert cause in capsys.readouterr().err


def test_evaluate_writes_one_self_contained_page(capsys, tmp_path):
    corpus = write_corpus(tmp_path / "<b>shop", writers=3)
    report = tmp_path / "report.html"
    protocols = [f"--protocol={name}" for name in ("first5", "lifelong", "identification")]
    assert (
        run(["evaluate", str(corpus), *protocols, f"--report={report}", "--jobs=1", "--json"]) == 0
    )
    printed = capsys.readouterr()
    fields = json.loads(printed.out)
    first5 = fields["results"][0]
    assert first5["trials"] == {"genuine": 9, "skilled": 9, "random": 6}
    assert first5["random_eer"]["percent"] == 0
    assert fields["identification"]["ranked_first"]["percent"] == 100
    assert "100%" in printed.err
    page = report.read_text(encoding="utf-8")
    assert page.count("<svg") == 4
    assert "&lt;b&gt;shop" in page
    assert "<b>" not in page
    assert not re.search(r'(src|href)="[^#]', page)


def test_calibrate_refuses_too_little_data(capsys, tmp_path):
    corpus = write_corpus(tmp_path / "shop", writers=2)
    assert run(["calibrate", str(corpus), "--out", str(tmp_path / "out.json")]) == 2
    assert "found 2 such signers and 6 forgeries" in capsys.readouterr().err


def test_calibrate_writes_a_file_that_the_verifier_uses(capsys, tmp_path, monkeypatch):
    monkeypatch.setattr(calibrating, "LEAST_FORGERIES", 30)
    monkeypatch.setattr(examples, "_enrolments", lambda count, rng: [(Draw((0, 1, 2)), False)])
    corpus, out = write_corpus(tmp_path / "shop", writers=10, genuine=7), tmp_path / "out.json"
    assert run(["calibrate", str(corpus), "--out", str(out), "--jobs=1", "--json"]) == 0
    assert len(json.loads(capsys.readouterr().out)["skilled_eer"]) == 4
    refitted = Verifier(calibration=out)
    assert refitted.version != Verifier().version
    own = refitted.build_template(samples(50))
    assert refitted.verify(own, samples(50)[0]).verdict == "accept"
    assert refitted.verify(own, Writer(51).genuine(0)).verdict == "reject"
