"""Trains the image encoder on synthetic writers: `python -m models.training.image_encoder`."""

import warnings
from pathlib import Path

import click
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional
from tqdm import trange

from models.arrays import Floats
from models.experts.scans import ENCODER_WEIGHTS
from models.image.patches import COST_FLOOR, COUNT, PLACE_WEIGHT, SIZE, patches_of
from models.scans.reading import as_if_scanned
from models.synthetic.population import draw_signer

# Each writer's signatures, in this order.
REFERENCES, GENUINE, FORGED = 3, 2, 3
WRITERS_PER_STEP = 6
PROBED_PATCHES = 48
PEN_WIDTHS_PX = (3, 9)
HIDDEN, DIMS = 192, 64
LEARNING_RATE = 2e-3
SHARPNESS = 8
SPREAD_WEIGHT = 0.75
# Left alone, the network keeps only the few cues that best tell synthetic forgers apart.
REDUNDANCY_WEIGHT = 0.1


class ImageNetwork(nn.Module):  # type: ignore[misc]
    """One patch in, a unit vector out: a convolution that is evaluated only on the ink."""

    def __init__(self) -> None:
        super().__init__()
        self.direct = nn.Linear(SIZE, DIMS)
        self.deep = nn.Sequential(nn.Linear(SIZE, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, DIMS))

    def forward(self, maps: Tensor) -> Tensor:
        scaled = maps * SIZE**0.5 - 0.5
        return functional.normalize(self.direct(scaled) + self.deep(scaled), dim=-1)


def signatures_of_one(rng: Generator) -> Floats:
    """Each signature's patches as rows of place and map, every one written with another pen."""
    signer = draw_signer(rng)
    hands = [signer.on_a_day(rng) for _ in range(REFERENCES + GENUINE)]
    hands += [signer.forger(rng) for _ in range(FORGED)]
    scans = (as_if_scanned(hand.sign(rng), int(rng.integers(*PEN_WIDTHS_PX))) for hand in hands)
    rows = [np.hstack([each.places, each.maps]) for each in map(patches_of, scans)]
    return np.array(rows, np.float16)


def train(population: Floats, steps: int, rng: Generator) -> ImageNetwork:
    torch.set_num_threads(1)  # the same sums in the same order, whatever the machine's cores
    torch.manual_seed(int(rng.integers(2**31)))
    network = ImageNetwork()
    optimiser = torch.optim.AdamW(network.parameters(), LEARNING_RATE, weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, total_steps=steps)
    for _ in trange(steps, desc="Training", disable=None):
        drawn = torch.from_numpy(population[rng.integers(len(population), size=WRITERS_PER_STEP)])
        order = [*rng.permutation(REFERENCES + GENUINE), *range(-FORGED, 0)]
        probed = rng.permutation(COUNT)[:PROBED_PATCHES]
        optimiser.zero_grad()
        _loss(network, drawn[:, :, probed][:, order], drawn[:, order[:REFERENCES]]).backward()
        optimiser.step()
        schedule.step()
    return network


def _loss(network: ImageNetwork, probes: Tensor, references: Tensor) -> Tensor:
    """Errors at one threshold for all writers, under the expert's own kind of matching."""
    ours, theirs = (
        torch.cat([rows[..., :2] * PLACE_WEIGHT**0.5, network(rows[..., 2:])], -1).flatten(1, 2)
        for rows in (probes.float(), references.float())
    )
    with torch.no_grad():
        likeness = ours @ theirs.mT - theirs.square().sum(-1)[:, None] / 2
        nearest = likeness.unflatten(2, (REFERENCES, COUNT)).max(-1).indices
        nearest += COUNT * torch.arange(len(theirs) * REFERENCES).view(-1, 1, REFERENCES)
    matched = theirs.flatten(0, 1).index_select(0, nearest.flatten()).view(*nearest.shape, -1)
    costs = (ours[:, :, None] - matched).square().sum(-1) + COST_FLOOR
    distances = costs.log().unflatten(1, (-1, PROBED_PATCHES)).mean(2)
    spread = distances[:, :REFERENCES][:, ~torch.eye(REFERENCES, dtype=torch.bool)].mean(1)
    scores = distances[:, REFERENCES:].mean(2) - SPREAD_WEIGHT * spread[:, None]
    margins = scores[:, :GENUINE].reshape(-1, 1) - scores[:, GENUINE:].reshape(1, -1)
    vectors = theirs[..., 2:].flatten(0, 1)
    redundancy = (vectors.T @ vectors / len(vectors)).square().sum() * DIMS
    return functional.softplus(SHARPNESS * margins).mean() + REDUNDANCY_WEIGHT * redundancy.log()


def export(network: ImageNetwork, path: Path) -> None:
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network,
            (torch.zeros(COUNT, SIZE),),
            path,
            input_names=["inputs"],
            opset_version=17,
            dynamo=False,
        )


@click.command(context_settings={"show_default": True})
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), default=ENCODER_WEIGHTS)
@click.option("--writers", type=click.IntRange(1), default=500)
@click.option("--steps", type=click.IntRange(20), default=800)
@click.option("--seed", type=click.IntRange(0), default=0)
def main(out: Path, writers: int, steps: int, seed: int) -> None:
    """Train the image encoder and write it as ONNX. The defaults make the shipped weights."""
    rng = np.random.default_rng([seed, 0])
    population = [signatures_of_one(rng) for _ in trange(writers, desc="Signing", disable=None)]
    export(train(np.array(population), steps, np.random.default_rng([seed, 1])), out)


if __name__ == "__main__":
    main()
