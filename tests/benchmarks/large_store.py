"""Start-up and one verification with 100,000 signers and a million entries, against ten signers.

    python -m tests.benchmarks.large_store FOLDER

FOLDER keeps both stores for the next run. All entries are real, signed and chained. The signer who
is measured has real references and the real verifier. The others' ink is a few points long, so that
the store takes 1 GB.
"""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

from kiosk.service import history, visit_steps
from kiosk.service.enrolling import record_enrolment
from kiosk.service.enrolment import Enrolment
from kiosk.service.events import Kind
from kiosk.service.service import Service
from kiosk.service.visit import Request, Status, VisitKind
from kiosk.store.codec import encode_inks
from models.formats.files import write_ink
from models.synthetic.writer import Writer
from models.verification.verifier import Verifier
from tests.kiosk.records_support import STAFF, scribble

ENTRIES_PER_SIGNER = 10
WRITER = Writer(11)


def build(data, signers):
    stub = encode_inks([scribble(1, 0).select(slice(0, 3))])
    with Service.open(data, create=True) as service:
        service.store.db.execute("PRAGMA cache_size=-500000")
        for start in range(1, signers, 5000):
            with service.records.writing() as tx:
                for number in range(start, min(start + 5000, signers)):
                    visit = visit_steps.begin(tx, Request(VisitKind.ENROL), Status.ACTIVE, "")
                    signer, _ = record_enrolment(tx, visit, Enrolment(str(number)), stub, "Tess")
                    for _ in range(ENTRIES_PER_SIGNER - 2):
                        signer, _ = history.record(tx, signer, Kind.TRY_ACCEPTED, {}, stub)
        service.signers.enrol(Enrolment("ana"), [WRITER.genuine(n) for n in range(5)], STAFF)
        with service.records.writing() as tx:
            while tx.log.head.sequence < signers * ENTRIES_PER_SIGNER:
                tx.note(Kind.IDENTIFIED, {})


def seconds(action):
    """Processor time, with that of children, and time on the wall."""
    children, cpu, wall = os.times(), time.process_time(), time.perf_counter()
    action()
    in_children = sum(os.times()[2:4]) - sum(children[2:4])
    return time.process_time() - cpu + in_children, time.perf_counter() - wall


def compare(label, rounds, measure, stores):
    taken = {data: [] for data in stores}
    for number in range(rounds):
        for data in stores if number % 2 else reversed(stores):
            taken[data].append(measure(data, number))
    for index, clock in enumerate(["cpu", "wall"]):
        few, many = (statistics.median(t[index] for t in taken[data]) * 1000 for data in stores)
        print(f"{label:32} {clock:4} {few:8.2f} ms {many:8.2f} ms  x{many / few:.2f}", flush=True)


def main(folder):
    stores = [folder / "10", folder / "100000"]
    for data in stores:
        if not data.exists():
            build(data, int(data.name))
    verifier, fresh = Verifier(), time.time_ns() % 10**9
    verifier.warm_up()

    def start_up(data, _):
        def start():
            with Service.open(data, create=True, verifier=verifier) as service:
                service.recover()
                service.visits.claim_next()

        return seconds(start)

    def verify(data, number):
        ink, service = WRITER.genuine(fresh + number), running[data]
        service.signers.unlock("ana", STAFF)
        service.signers.prepare("ana")
        return seconds(lambda: service.visits.verify_once(Request(signer="ana"), ink))

    def command(data, number):
        write_ink(WRITER.genuine(fresh + 1000 + number), folder / "ink.csv")
        running[data].signers.unlock("ana", STAFF)
        line = [sys.executable, "-m", "kiosk", "verify", "ana", folder / "ink.csv", "--data", data]

        def run():
            assert subprocess.run(line, capture_output=True).returncode in (0, 1)

        return seconds(run)

    compare("opening the store", 101, start_up, stores)
    running = {data: Service.open(data, verifier=verifier) for data in stores}
    print(
        [f"{one.signers.count():,} signers, {one.revision():,} entries" for one in running.values()]
    )
    compare("one verification, with its commit", 201, verify, stores)
    compare("`verify`, from start to exit", 7, command, stores)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
