"""Ways to an accept that need no forger's skill: python -m tests.benchmarks.wrong_accepts FOLDER...

Each FOLDER is a corpus from the pen or on paper, or a folder of such corpora. Every writer is
judged by weights that were fitted without them.
"""

import sys
from collections import defaultdict
from pathlib import Path

from models.corpora.corpus import load_corpora
from models.verification.verifier import Verifier
from tests.benchmarks.wrong_accepts import enrolments, paper, pen


def report(name, rows):
    print(name, flush=True)
    for row, trials in rows.items():
        if trials:
            share = 100 * sum(trials) / len(trials)
            print(f"  {row}: {sum(trials)} of {len(trials)} ({share:.1f} %)", flush=True)


def main(corpora):
    verifier, totals = Verifier(), defaultdict(lambda: defaultdict(list))
    for corpus in corpora:
        medium = paper if corpus.has_scans else pen
        writers = corpus.writers
        rows = enrolments.measure(writers, verifier) | medium.measure(writers, verifier)
        report(corpus.name, rows)
        for row, trials in rows.items():
            totals["all scans" if corpus.has_scans else "all pens"][row] += trials
    for name, rows in totals.items():
        report(name, rows)


if __name__ == "__main__":
    main(corpus for folder in sys.argv[1:] for corpus in load_corpora(Path(folder)))
