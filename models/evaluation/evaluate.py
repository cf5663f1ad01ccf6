"""Corpora put through protocols, from files to figures."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from models.evaluation.corpus import Corpus
from models.evaluation.identifying import IdentificationRates, measure_identification
from models.evaluation.parallel import in_parallel
from models.evaluation.protocols import Protocol
from models.evaluation.queries import strangers_to
from models.evaluation.summary import Summary, summarise
from models.evaluation.trials import Conditions, Trial, run_protocol
from models.ink.ink import Channels
from models.verification.decision import Preset
from models.verification.verifier import Verifier


@dataclass(frozen=True)
class Run:
    corpus: Corpus
    protocol: Protocol
    trials: list[Trial]
    summary: Summary


@dataclass(frozen=True)
class Evaluation:
    model: str
    preset: Preset
    pressure_removed: bool
    runs: list[Run]
    identification: IdentificationRates | None
    unreadable: list[str]

    def to_fields(self) -> dict[str, Any]:
        return {
            "model": self.model,
            "preset": self.preset,
            "pressure_removed": self.pressure_removed,
            "results": [
                {"corpus": run.corpus.name, "protocol": run.protocol}
                | {"writers": len(run.corpus.writers)}
                | asdict(run.summary)
                for run in self.runs
            ],
            "identification": self.identification and asdict(self.identification),
            "unreadable": self.unreadable,
        }


def trials_of(
    verifier: Verifier, corpus: Corpus, protocol: Protocol, conditions: Conditions, jobs: int
) -> list[Trial]:
    tasks = [
        (verifier, protocol, conditions, writer, strangers_to(writer, corpus))
        for writer in corpus.writers
    ]
    results = in_parallel(run_protocol, tasks, jobs, f"{corpus.name} {protocol}")
    return [trial for trials in results for trial in trials]


def evaluate(
    verifier: Verifier,
    corpora: Sequence[Corpus],
    protocols: Sequence[Protocol],
    channels: Channels,
    with_identification: bool,
    jobs: int,
) -> Evaluation:
    runs = []
    for corpus in corpora:
        for protocol in protocols:
            trials = trials_of(verifier, corpus, protocol, Conditions(channels), jobs)
            runs.append(Run(corpus, protocol, trials, summarise(trials)))
    writers = [writer for corpus in corpora for writer in corpus.writers]
    identification = None
    if with_identification:
        identification = measure_identification(verifier, writers, channels, jobs)
    return Evaluation(
        model=verifier.version,
        preset=verifier.preset,
        pressure_removed=Channels.PRESSURE not in channels,
        runs=runs,
        identification=identification,
        unreadable=[message for writer in writers for message in writer.unreadable],
    )
