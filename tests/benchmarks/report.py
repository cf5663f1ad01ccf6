"""Times a report and searches on a month of visits, and verdicts while a report is being made.

python -m tests.benchmarks.report [VISITS]

Each visit is real events under a real key, copied from one that was judged. To be built quickly,
the store has no ink for them and no state for their 10,000 signers, which no report reads.
"""

import random
import resource
import statistics
import subprocess
import sys
import tempfile
import threading
import time
import uuid
from datetime import datetime, timedelta
from itertools import count
from pathlib import Path

from msgspec.structs import replace

from kiosk.evidence.report.process import ReportForm, write_report
from kiosk.process import prepare_process
from kiosk.service.period import Period
from kiosk.service.reports.making import make_report
from kiosk.service.service import Service
from kiosk.service.signers.enrolment_request import Enrolment
from kiosk.service.visit_search import VisitQuery, find_visits
from kiosk.service.visits.visit import Outcome, Request
from kiosk.store.log.facts import VisitFinishedFacts
from kiosk.store.tables.subjects import SubjectKind
from models.synthetic.writer import Writer
from tests.kiosk.records_support import ACCEPT, DAY_S, STAFF, Desk

SIGNERS, PER_COMMIT, VERDICTS = 10_000, 100, 40
OUTCOMES = {"accept": 930, "reject": 30, "staff-approved": 25, "declined": 15}


def fill(desk, visits):
    """Gives the 30 days over which they are spread."""
    desk.enrol()
    model, rng = desk.once(ACCEPT), random.Random(1)
    desk.clock.wait(DAY_S)
    first = datetime.fromtimestamp(desk.clock().wall_ms / 1000).date()
    with desk.service.store.writing() as tx:
        facts = tx.log.payload(model.finish_entry).facts(VisitFinishedFacts)
        people = [tx.subjects.add(SubjectKind.STRANGER, str(one)) for one in range(SIGNERS)]
    for start in range(0, visits, PER_COMMIT):
        with desk.service.store.writing() as tx:
            for number in range(start, start + PER_COMMIT):
                (outcome,) = rng.choices(list(OUTCOMES), OUTCOMES.values())
                signer, by = rng.randrange(SIGNERS), f"Teller {rng.randrange(12)}"
                request = replace(
                    facts.request,
                    amount=f"{rng.randrange(500_000) / 100:.2f}",
                    currency=rng.choice(["EUR", "EUR", "USD"]),
                    till=f"lane {rng.randrange(18)}",
                    reference=f"order-{number}",
                )
                ended = replace(
                    facts,
                    visit=uuid.uuid4().hex,
                    signer=str(signer),
                    outcome=outcome,
                    request=request,
                    tries=() if outcome == "declined" else (f"{tx.identity.terminal}:1",),
                    by=by if outcome == "staff-approved" else None,
                    reason="Passport seen" if outcome == "staff-approved" else None,
                )
                tx.log.append_packed("try-accepted", people[signer], None)
                tx.finished_visits.add(tx.log.append(people[signer], ended), ended)
        desk.clock.wait(29 * DAY_S * PER_COMMIT / visits)
    return Period(first, first + timedelta(days=29))


def timed(name, action):
    began_s, began = time.perf_counter(), processor_s()
    action()
    taken_s, used_s = time.perf_counter() - began_s, processor_s() - began
    print(f"{name:44} {taken_s:7.3f} s ({used_s:.3f} s of processor time)", flush=True)


def processor_s():
    own, children = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return own.ru_utime + own.ru_stime + children.ru_utime + children.ru_stime


def time_reading(service, period, folder):
    def sigkiosk(*arguments):
        days = ["--from", str(period.first_day), "--to", str(period.last_day)]
        line = [sys.executable, "-m", "kiosk", "--data", service.store.folder, *arguments, *days]
        subprocess.run(line, check=True, stdout=subprocess.DEVNULL)

    timed("sigkiosk report", lambda: sigkiosk("report", "--json"))
    for form in ReportForm:
        with (folder / f"report.{form}").open("wb") as file:
            timed(f"The API's {form}", lambda: write_report(service, period, form, file))  # noqa: B023
    for name, query in {
        "the latest": VisitQuery(),
        "a signer": VisitQuery(signer="77", period=period),
        "a reference": VisitQuery(reference="order-7", period=period),
        "the month": VisitQuery(period=period),
        "an outcome that none has": VisitQuery(outcome=Outcome.FAILED),
    }.items():
        timed(f"A page of 20 visits: {name}", lambda query=query: find_visits(service, query, 20))


def queued_s():
    """How long this thread has been ready to run, with no core free."""
    return int(Path("/proc/thread-self/schedstat").read_text().split()[1]) / 1e9


def time_verdicts(service, period):
    """With the real verifier, by the wall clock less any wait for a core.

    So waits for locks and the disk count. Rounds alternate, so other load falls on each alike.
    """
    writer, attempts = Writer(11), count(5)
    service.signers.enrol(Enrolment("real"), [writer.genuine(n) for n in range(5)], STAFF)
    service.warm_up()

    def in_its_process():
        with tempfile.TemporaryFile() as file:
            write_report(service, period, ReportForm.JSON, file)

    meanwhile = {
        "with no report": lambda: time.sleep(3),
        "during a report, as the API makes it": in_its_process,
        "during a report on one of the kiosk's threads": lambda: make_report(service.store, period),
    }
    taken_ms = {name: [] for name in meanwhile}
    for name, job in 3 * list(meanwhile.items()):
        inks = [writer.genuine(next(attempts)) for _ in range(VERDICTS)]
        (thread := threading.Thread(target=job)).start()
        for ink in inks:
            time.sleep(0.05)
            if not thread.is_alive():
                break
            began_s, queued = time.perf_counter(), queued_s()
            visit = service.visits.verify_once(Request(signer="real"), ink)
            if visit.tries:
                taken_ms[name].append(1000 * (time.perf_counter() - began_s - queued_s() + queued))
            if visit.outcome != "accept":
                service.signers.unlock("real", STAFF)
        thread.join()
    usual_ms = statistics.median(taken_ms["with no report"])
    for name, times in taken_ms.items():
        median, tail = statistics.median(times), statistics.quantiles(times, n=20)[-1]
        print(
            f"A verdict {name}: {median:.1f} ms (x {median / usual_ms:.2f}),"
            f" 95 % within {tail:.1f} ms, of {len(times)}"
        )


def main(visits):
    prepare_process(sys.exit)
    with tempfile.TemporaryDirectory() as name:
        desk = Desk(Path(name) / "data")
        period = fill(desk, visits)
        desk.service.close()
        with Service.open(desk.data) as service:
            assert make_report(service.store, period).total.visits == visits
            time_reading(service, period, Path(name))
            time_verdicts(service, period)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100_000)
