import json

import pytest

from kiosk.cli.main import run

DOT = "x_mm,y_mm,stroke\n3,4,1\n"


def convert(tmp_path, text, source, target):
    (tmp_path / source).write_text(text)
    return run(["convert", str(tmp_path / source), str(tmp_path / target), "--json"])


def test_a_corpus_file_becomes_a_signature_csv(tmp_path, capsys):
    assert convert(tmp_path, "2\n100 250 7010 0\n205 100 7020 1\n", "U1S1.TXT", "a.CSV") == 0
    written = (tmp_path / "a.CSV").read_text()
    assert written == "time_ms,x_mm,y_mm,stroke\n7010,1,1,1\n7020,2.05,2.5,1\n"
    assert json.loads(capsys.readouterr().out)["points"] == 2


@pytest.mark.parametrize(("target", "start"), [("a.png", b"\x89PNG"), ("a.svg", b"<svg")])
def test_even_a_dot_converts(tmp_path, target, start):
    assert convert(tmp_path, DOT, "dot.csv", target) == 0
    assert (tmp_path / target).read_bytes().startswith(start)


def test_no_ink_is_bad_input_and_leaves_the_output_alone(tmp_path, capsys):
    (tmp_path / "a.png").write_text("precious")
    assert convert(tmp_path, DOT.replace("4,1", "4,0"), "hover.csv", "a.png") == 2
    assert "hover.csv: it is blank" in capsys.readouterr().err
    assert (tmp_path / "a.png").read_text() == "precious"


@pytest.mark.parametrize(
    ("target", "cause"),
    [("a.doc", "cannot write .doc"), ("nowhere/a.png", "no folder"), ("dot.csv", "same file")],
)
def test_a_bad_output_is_refused_with_its_cause(tmp_path, capsys, target, cause):
    assert convert(tmp_path, DOT, "dot.csv", target) == 2
    assert cause in capsys.readouterr().err


def test_a_device_recording_converts_unless_it_has_no_ink(shared, tmp_path, capsys):
    recordings, target = shared / "recordings" / "hid", str(tmp_path / "a.csv")
    strokes = str(recordings / "pen.pen-three-vertical-strokes.hid")
    assert run(["convert", strokes, target, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["strokes"] == 3
    assert run(["convert", str(recordings / "pen.eraser-ccw-circle.hid"), target]) == 2
