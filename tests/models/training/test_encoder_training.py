import numpy as np
import pytest

torch = pytest.importorskip("torch", reason="PyTorch comes with the `train` extra")

from models.ink.specimen import Specimen  # noqa: E402
from models.motion.encoder import embed, encoder_inputs, framed  # noqa: E402
from models.synthetic.writer import Writer  # noqa: E402
from models.training import encoder  # noqa: E402
from models.training.network import Network, end_to_end, export, loss  # noqa: E402


def test_the_exported_network_gives_what_training_saw_in_a_batch(tmp_path):
    network, specimens = Network(), [Specimen(Writer(seed).genuine(0)) for seed in range(3)]
    export(network, tmp_path / "encoder.onnx")
    inputs, owner, _ = end_to_end([framed(encoder_inputs(one)) for one in specimens])
    batch = network(inputs, owner).detach()
    for number, specimen in enumerate(specimens, 1):
        expected = batch[owner == number].numpy()
        assert embed(specimen, tmp_path / "encoder.onnx") == pytest.approx(expected, abs=1e-4)


def test_training_lowers_the_loss_on_other_writers_and_repeats_exactly(monkeypatch):
    monkeypatch.setattr(encoder, "WRITERS_PER_STEP", 2)
    rng = np.random.default_rng(99)
    unseen = [[framed(rows) for rows in encoder._signatures_of_one(rng)] for _ in range(4)]
    once, again = (loss(encoder.train(writers=6, steps=20, seed=1), unseen) for _ in range(2))
    assert once == again
    assert once < 0.7 * loss(Network(), unseen)
