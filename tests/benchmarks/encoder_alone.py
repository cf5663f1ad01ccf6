"""The encoder's skilled-forgery EER on its own, beside plain warping of its inputs.

python -m tests.benchmarks.encoder_alone FOLDER_OF_PEN_CORPORA [WEIGHTS]
"""

import sys
from functools import cache, partial
from pathlib import Path

import numpy as np

from models.corpora.corpus import load_corpus
from models.corpora.other_pads import OtherPad
from models.corpora.protocols import Protocol, draws
from models.corpora.rates import equal_error_rate, over_writers
from models.ink.ink import Channels
from models.ink.specimen import Specimen
from models.ink.timing import at_100_hz
from models.motion.encoder import WEIGHTS, embed, encoder_inputs, framed
from models.motion.warping import warping_path

PROTOCOLS = (Protocol.FIRST_5, Protocol.RANDOM_5)


def scores_of(references, probes, genuine_count, rng):
    """For each protocol, rows of (score, is genuine). `probes` lists the genuine ones first."""

    def distance(a, b):
        path = warping_path(a, b)
        return np.linalg.norm(a[path[:, 0]] - b[path[:, 1]], axis=1).mean()

    to_probe = cache(lambda probe, at: distance(probes[probe], references[at]))
    between = cache(lambda a, b: distance(references[a], references[b]))
    for protocol in PROTOCOLS:
        rows = []
        for draw in draws(protocol, genuine_count, rng):
            spread = np.mean([between(a, b) for a in draw.enrolled for b in draw.enrolled if a < b])
            for probe in draw.queries(len(probes)):
                found = [to_probe(probe, at) for at in draw.enrolled]
                rows.append((-(np.mean(found) + min(found)) / spread**0.5, probe < genuine_count))
        yield np.array(rows)


def estimates(writers, describe, other_pads=False):
    rng, pad_rng = np.random.default_rng(0), np.random.default_rng(1)
    scored = []
    for writer in writers:
        inks = writer.genuine + writer.forgeries
        probes = references = [describe(at_100_hz(ink)) for ink in inks]
        if other_pads:
            inks = [OtherPad.any(pad_rng).record(ink, pad_rng) for ink in inks]
            probes = [describe(at_100_hz(ink)) for ink in inks]
        scored.append(list(scores_of(references, probes, len(writer.genuine), rng)))
    for each in zip(*scored, strict=True):
        names = [str(number) for number, rows in enumerate(each) for _ in rows]
        yield over_writers(names, partial(rate, np.concatenate(each)))


def rate(rows, counted):
    scores, genuine = rows[counted].T
    return equal_error_rate(scores[genuine > 0], scores[genuine == 0])


def main(shelf, weights=WEIGHTS):
    def forged(name):
        return [writer for writer in load_corpus(shelf / name).writers if writer.forgeries]

    task2 = forged("svc2004-task2")
    groups = {
        "Steering writers": task2[:20] + forged("svc2004-sample"),
        "Task 2, writers 21-40": task2[20:],
        "Task 2, all": task2,
        "SigComp2009": forged("sigcomp2009-nfi"),
        "Japanese": forged("sigwicomp2013-japanese"),
    }
    systems = {
        "encoder": lambda ink: embed(Specimen(ink), weights),
        "plain": lambda ink: framed(encoder_inputs(Specimen(ink))),
    }
    print("| Writers | Pressure | Frames | `first5` | `random5` |\n|---|---|---|---|---|")
    for name, writers in groups.items():
        for channels in dict.fromkeys([writers[0].genuine[0].channels, Channels.TIMING]):
            for system, describe in systems.items():
                found = estimates(writers, lambda ink, d=describe, c=channels: d(ink.keeping(c)))
                pressure = "yes" if Channels.PRESSURE in channels else "no"
                print(f"| {name} | {pressure} | {system} |", *(f"{e} |" for e in found), flush=True)
    for system, describe in systems.items():
        found = estimates(task2, describe, other_pads=True)
        print(f"| Task 2, other pads | yes | {system} |", *(f"{e} |" for e in found), flush=True)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
