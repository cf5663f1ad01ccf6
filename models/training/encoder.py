"""Trains the encoder on synthetic writers. Run as `python -m models.training.encoder`."""

from pathlib import Path

import click
import numpy as np
import torch
from numpy.random import Generator
from tqdm import trange

from models.arrays import Floats
from models.ink.specimen import Specimen
from models.motion.encoder import NAMES, PRESSURE, WEIGHTS, encoder_inputs, framed
from models.synthetic.population import draw_signer
from models.training.network import FORGED, GENUINE, REFERENCES, Network, export, loss

WRITERS_PER_STEP = 8
LEARNING_RATE = 3e-3
WEIGHT_DECAY = 0.05
PRESSURE_DROPOUT = 0.4
FORGER_FLUENCY = 0.6


def train(writers: int, steps: int, seed: int) -> Network:
    torch.set_num_threads(1)  # the same sums in the same order, whatever the machine's cores
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    population = [_signatures_of_one(rng) for _ in trange(writers, desc="Signing", disable=None)]
    network = Network()
    optimiser = torch.optim.AdamW(
        network.parameters(), LEARNING_RATE, betas=(0.9, 0.98), weight_decay=WEIGHT_DECAY
    )
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, LEARNING_RATE, total_steps=steps, pct_start=0.1, cycle_momentum=False
    )
    for _ in trange(steps, desc="Training", disable=None):
        drawn = rng.integers(writers, size=WRITERS_PER_STEP)
        optimiser.zero_grad()
        loss(network, [_as_inputs(rng, population[index]) for index in drawn]).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
        schedule.step()
    return network


def _signatures_of_one(rng: Generator) -> list[Floats]:
    """References from one sitting, one more from it, some from other days, and forgeries."""
    signer = draw_signer(rng)
    hands = [signer.on_a_day(rng)] * (REFERENCES + 1)
    hands += [signer.on_a_day(rng) for _ in range(GENUINE - 1)]
    hands += [signer.forger(rng, FORGER_FLUENCY) for _ in range(FORGED)]
    return [encoder_inputs(Specimen(hand.sign(rng))).astype(np.float16) for hand in hands]


def _as_inputs(rng: Generator, signatures: list[Floats]) -> list[Floats]:
    kept = np.ones(len(NAMES), np.float32)
    kept[PRESSURE] = rng.random() >= PRESSURE_DROPOUT
    return [framed(rows * kept) for rows in signatures]


@click.command(context_settings={"show_default": True})
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), default=WEIGHTS)
@click.option("--writers", type=click.IntRange(1), default=4000)
@click.option("--steps", type=click.IntRange(20), default=3000)
@click.option("--seed", type=click.IntRange(0), default=0)
def main(out: Path, writers: int, steps: int, seed: int) -> None:
    """Train the encoder and write it as ONNX. The defaults make the shipped weights."""
    export(train(writers, steps, seed), out)


if __name__ == "__main__":
    main()
