"""Both errors of replay detection on real signatures: python -m tests.benchmarks.replay FOLDER

FOLDER is a pen corpus, or a folder of them.
"""

import sys
import time
from pathlib import Path

import numpy as np

from models.evaluation.corpus import load_corpora
from models.verification.replay import fingerprint, gaps, is_replay, warm_up
from tests.models.verification.disguises import DISGUISES


def report_genuine(corpus):
    nearest, pairs, duplicates = [], 0, 0
    for writer in corpus.writers:
        prints = [fingerprint(ink) for ink in writer.genuine]
        for i, probe in enumerate(prints):
            others = [other for other in prints if not np.array_equal(other, probe)]
            duplicates += any(np.array_equal(other, probe) for other in prints[:i])
            pairs += len(others)
            nearest.append(gaps(probe, others).min(initial=np.inf))
    print(f"{corpus.name}: {len(nearest)} genuine signatures, {pairs} ordered same-writer pairs")
    print(f"  taken for a replay: {np.sum(np.array(nearest) < 1)}; duplicate files: {duplicates}")
    print(f"  the closest pair is at {min(nearest):.2f} times the limit")


def report_copies(corpus):
    random = np.random.default_rng(0)
    inks = [ink for writer in corpus.writers for ink in writer.genuine]
    originals = [fingerprint(ink) for ink in inks]
    for name, disguise in DISGUISES.items():
        found = [
            is_replay(fingerprint(disguise(ink, random)), [original])
            for ink, original in zip(inks, originals, strict=True)
        ]
        print(f"  found, {name}: {100 * np.mean(found):.1f} %")


def report_cost(corpus):
    seconds = []
    for writer in corpus.writers:
        probe, *others = writer.genuine
        earlier = [fingerprint(ink) for ink in others * 30][:30]
        start = time.process_time()
        is_replay(fingerprint(probe), earlier)
        seconds.append(time.process_time() - start)
    print(f"  one check against 30 of the same writer: {1000 * np.median(seconds):.2f} ms")


if __name__ == "__main__":
    warm_up()
    for corpus in load_corpora(Path(sys.argv[1])):
        report_genuine(corpus)
        report_copies(corpus)
        report_cost(corpus)
