from models.corpora.corpus import load_corpus
from models.training.realism import quartiles, synthetic_writers


def test_synthetic_writers_move_and_vary_about_as_real_ones_do(shared):
    real = quartiles(load_corpus(shared / "corpora/pen/svc2004-sample").writers)
    synthetic = quartiles(synthetic_writers(15))
    compared = [name for name in real if name.startswith(("residual", "speed peaks", "mean freq"))]
    assert len(compared) > 20
    for name in compared:
        assert 0.5 < synthetic[name][1] / real[name][1] < 2, name
