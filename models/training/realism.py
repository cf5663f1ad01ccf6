"""Summary statistics of synthetic signers beside those of real ones.

Run as `python -m models.training.realism CORPUS...`.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import click
import numpy as np

from models.corpora.corpus import CorpusWriter, load_corpus
from models.ink.ink import Ink
from models.ink.specimen import Specimen
from models.ink.timing import at_100_hz
from models.motion.encoder import NAMES, PRESSURE, encoder_inputs
from models.motion.warping import warping_path
from models.synthetic.population import draw_signer

Measures = dict[str, float]

_RESIDUALS = ("x", "y", "speed", "ay", "jy", "turning", "grip", "grip_change")
_PER_DAY = 10


def synthetic_writers(count: int, seed: int = 0) -> list[CorpusWriter]:
    """Writers laid out as in SVC2004: ten signatures on each of two days, and four forgers."""
    rng = np.random.default_rng(seed)
    writers = []
    for number in range(count):
        signer = draw_signer(rng)
        days = [signer.on_a_day(rng) for _ in range(2)]
        forgers = [signer.forger(rng) for _ in range(4)]
        genuine = [day.sign(rng) for day in days for _ in range(_PER_DAY)]
        forged = [forger.sign(rng) for forger in forgers for _ in range(5)]
        writers.append(CorpusWriter(str(number), genuine, forged))
    return writers


def quartiles(writers: Sequence[CorpusWriter]) -> dict[str, tuple[float, ...]]:
    values = defaultdict(list)
    for writer in writers:
        for kind, measures in _measures_of(writer):
            for name, value in measures.items():
                values[f"{name}, {kind}"].append(value)
    return {name: tuple(np.percentile(values[name], [25, 50, 75])) for name in sorted(values)}


def _measures_of(writer: CorpusWriter) -> Iterator[tuple[str, Measures]]:
    genuine = [at_100_hz(ink) for ink in writer.genuine[: 2 * _PER_DAY]]
    half = len(genuine) // 2
    for first, second, late in zip(genuine[:half], genuine[1:half], genuine[half:], strict=False):
        yield "genuine", _alone(first)
        yield "genuine, early", _against(second, first)
        yield "genuine, late", _against(late, first)
    for index, ink in enumerate(writer.forgeries[::2]):
        forgery = at_100_hz(ink)
        yield "forged", _alone(forgery)
        yield "forged", _against(forgery, genuine[index % len(genuine)])


def _alone(ink: Ink) -> Measures:
    column = dict(zip(NAMES, encoder_inputs(Specimen(ink)).T, strict=True))
    down, speed = column["down"] > 0, column["speed"]
    peaks = (speed[1:-1] > speed[:-2]) & (speed[1:-1] > speed[2:]) & down[1:-1]
    power = np.abs(np.fft.rfft(column["vy"] - column["vy"].mean())) ** 2
    hertz = np.fft.rfftfreq(len(down), 0.01)
    steps_mm = np.hypot(*np.diff(ink.written_mm, axis=0).T)
    measures = {
        "duration (s)": len(down) / 100,
        "strokes": len(ink.strokes),
        "share of time in the air": 1 - down.mean(),
        "speed (mm/s)": 100 * np.median(steps_mm),
        "speed peaks a second": 100 * peaks.sum() / down.sum(),
        "mean frequency of vy (Hz)": power @ hertz / power.sum(),
        "share of vy above 10 Hz": power[hertz > 10].sum() / power.sum(),
        "mean turning": np.abs(column["turning"][down]).mean(),
    }
    if ink.pressure is not None:
        pressure, touching = column["grip"][down], ink.pressure[ink.down]
        measures |= {
            "pressure's spread over its mean": touching.std() / touching.mean(),
            "pressure's correlation with speed": np.corrcoef(pressure, speed[down])[0, 1],
            "pressure's correlation with vy": np.corrcoef(pressure, column["vy"][down])[0, 1],
            "pressure's correlation with time": np.corrcoef(pressure, np.flatnonzero(down))[0, 1],
        }
    return measures


def _against(probe: Ink, reference: Ink) -> Measures:
    ours, theirs = (encoder_inputs(Specimen(ink)) for ink in (probe, reference))
    pairs = warping_path(ours, theirs)
    residuals = np.abs(ours[pairs[:, 0]] - theirs[pairs[:, 1]]).mean(axis=0)
    known = [
        name for name in _RESIDUALS if probe.pressure is not None or name not in NAMES[PRESSURE]
    ]
    lead = pairs[:, 0] / len(ours) - pairs[:, 1] / len(theirs)
    return {
        "duration ratio": len(ours) / len(theirs),
        "stroke count difference": abs(len(probe.strokes) - len(reference.strokes)),
        "warp": lead.std(),
    } | {f"residual of {name}": residuals[NAMES.index(name)] for name in known}


@click.command()
@click.argument("corpora", nargs=-1, type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(corpora: tuple[Path, ...]) -> None:
    """Print each statistic's median and quartiles, for the generator and for each corpus."""
    columns = {"synthetic": quartiles(synthetic_writers(100))}
    columns |= {folder.name: quartiles(load_corpus(folder).writers) for folder in corpora}
    click.echo("| | " + " | ".join(columns) + " |\n" + "|---" * (len(columns) + 1) + "|")
    for name in columns["synthetic"]:
        cells = [
            "{1:.3g} ({0:.3g} to {2:.3g})".format(*column[name]) if name in column else ""
            for column in columns.values()
        ]
        click.echo(f"| {name} | " + " | ".join(cells) + " |")


if __name__ == "__main__":
    main()
