"""Times what a customer waits for, on synthetic signatures and a throwaway store."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from kiosk.service.access.staff import Staff
from kiosk.service.service import Service
from kiosk.service.signers.enrolment_request import Enrolment
from kiosk.service.visits.visit import Outcome, Request
from kiosk.settings import Settings

STEPS = {
    "start": "Loading the models, once at start-up",
    "verdict": "Verdict",
    "recorded_verdict": "Verdict, recorded on the disk",
    "enrolment": "Enrolment, with its template",
    "identify": "Identifying a signer",
    "pin": "Checking a PIN",
}
_REFERENCES, _TRIES = 5, 4
_STAFF, _PIN = Staff("bench"), "2580"


class _Stopwatch:
    """Gathers each step's times, by the wall clock, since waiting for the disk counts."""

    def __init__(self) -> None:
        self.times_ms: dict[str, list[float]] = defaultdict(list)

    @contextmanager
    def timing(self, step: str) -> Iterator[None]:
        start_s = time.perf_counter()
        yield
        self.times_ms[step].append(1000 * (time.perf_counter() - start_s))


def measure(folder: Path, rounds: int, settings: Settings | None = None) -> dict[str, list[float]]:
    """Milliseconds for each of `STEPS`. A round is one more writer."""
    watch = _Stopwatch()
    with Service.open(folder, create=True, throwaway=True, settings=settings) as service:
        with watch.timing("start"):
            service.warm_up()
        service.operators.add(_STAFF.name, _PIN, _STAFF)
        for seed in range(rounds):
            _one_writer(service, seed, watch)
    return {step: watch.times_ms[step] for step in STEPS}


def _one_writer(service: Service, seed: int, watch: _Stopwatch) -> None:
    # Deferred, since `--help` imports this module and must not load numpy.
    from models.synthetic.writer import Writer

    signer, writer = f"writer-{seed}", Writer(seed)
    references = [writer.genuine(attempt) for attempt in range(_REFERENCES)]
    with watch.timing("enrolment"):
        service.signers.enrol(Enrolment(signer), references, _STAFF)
        service.signers.prepare(signer)
    template = service.verifier.build_template(references)
    for attempt in range(_REFERENCES, _REFERENCES + _TRIES):
        ink = writer.genuine(attempt)
        with watch.timing("verdict"):
            service.verifier.verify(template, ink)
        visit = service.visits.open(Request(signer=signer), claim=True)
        service.signers.prepare(signer)
        with watch.timing("recorded_verdict"):
            service.visits.submit(visit.id, ink)
        service.visits.leave(visit.id, Outcome.DECLINED)
        service.signers.unlock(signer, _STAFF)
    with watch.timing("identify"):
        service.identify(ink, _STAFF)
    with watch.timing("pin"):
        service.operators.sign_in(_STAFF.name, _PIN)
