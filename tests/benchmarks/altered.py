"""How often a sped-up forgery, a tracing or a signature cut short is accepted, under `other-day`.

python -m tests.benchmarks.altered CORPUS [--no-pressure] [--calibration FILE]
"""

from collections import defaultdict
from pathlib import Path

import click

from models.corpora.alterations import Alteration, altered_queries
from models.corpora.corpus import load_corpus
from models.corpora.protocols import Protocol, Truth, draws
from models.evaluation.trials import enrolled
from models.ink.ink import ALL_CHANNELS, Channels
from models.verification.decision import Verdict
from models.verification.verifier import Verifier

LIMITS = {Truth.GENUINE: 3, Truth.SKILLED: 5}


def accepted(verifier, writers, channels):
    found = defaultdict(list)
    for writer in writers:
        judge, rng = verifier.leaving_out(writer.digest), writer.rng()
        genuine = [ink.keeping(channels) for ink in writer.genuine]
        for draw in draws(Protocol.OTHER_DAY, len(genuine), rng):
            adaptive = enrolled(judge, genuine, draw)
            for alteration, ink in altered_queries(writer, draw, rng, LIMITS) if adaptive else ():
                decision = judge.verify(adaptive.template, ink.keeping(channels))
                found[alteration].append(decision.verdict is Verdict.ACCEPT)
    return found


@click.command()
@click.argument("corpus", type=Path)
@click.option("--no-pressure", is_flag=True)
@click.option("--calibration", type=Path)
def main(corpus, no_pressure, calibration):
    writers = [writer for writer in load_corpus(corpus).writers if writer.forgeries]
    channels = Channels.TIMING if no_pressure else ALL_CHANNELS
    found = accepted(Verifier(calibration=calibration), writers, channels)
    for alteration in Alteration:
        passed, tried = sum(found[alteration]), len(found[alteration])
        print(f"{alteration}: {passed} of {tried} ({100 * passed / max(tried, 1):.1f} %)")


if __name__ == "__main__":
    main()
