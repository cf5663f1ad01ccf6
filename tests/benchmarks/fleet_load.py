"""What a hub spends on many terminals.

    python -m tests.benchmarks.fleet_load [TERMINALS] [SECONDS]

Each terminal is a connection that makes a running kiosk's calls at its pace, with random bytes of a
real visit's size. They keep no store, since hundreds of real ones do not fit on one machine.
"""

import os
import random
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from kiosk.fleet import background
from kiosk.fleet.encryption import OutgoingBatch
from kiosk.fleet.hub import Hub, parse_address
from kiosk.store.log.log import ChainHead
from models.synthetic.writer import Writer
from tests.kiosk.fleet.branch import Branch, sync
from tests.kiosk.fleet.postgres import running_postgres
from tests.kiosk.records_support import ACCEPT


def sizes_of_a_visit(branch):
    branch.first.enrol()
    branch.first.once(ACCEPT, ink=Writer(3).genuine(0), amount="12.50", currency="EUR")
    sync(branch.first)
    query = (
        "SELECT length(header), length(body) FROM sigkiosk.events ORDER BY position DESC LIMIT 2"
    )
    return branch.sql(query)


def terminal(hub, number, sizes, between_visits_s, until_s, sent_at):
    rng, name, end = random.Random(number), f"{number:032x}", ChainHead()
    position, delays_s = hub.state().position, []
    reported_s, has_moved = time.monotonic() - rng.uniform(0, 30), False
    next_visit_s = time.monotonic() + rng.expovariate(1 / between_visits_s)
    while (now_s := time.monotonic()) < until_s:
        state, is_busy = hub.state(), False
        if state.position > position:
            events = hub.events(position, state.position, [name])
            position, is_busy = events[-1].position if events else state.position, bool(events)
            delays_s += [time.monotonic() - sent_at[one.terminal, one.sequence] for one in events]
        if now_s >= next_visit_s:
            headers, bodies = (
                [os.urandom(size) for size in part] for part in zip(*sizes, strict=True)
            )
            last, subjects = (
                ChainHead(end.sequence + 2, os.urandom(32).hex()),
                [os.urandom(16).hex()] * 2,
            )
            sent_at[name, last.sequence] = sent_at[name, last.sequence - 1] = next_visit_s
            assert hub.append(
                state.changes, OutgoingBatch(name, 0, end, last, subjects, headers, bodies)
            )
            end, is_busy = last, True
            next_visit_s += rng.expovariate(1 / between_visits_s)
        has_moved |= is_busy
        due_s = background._REPORT_WHEN_BUSY_S if has_moved else background._REPORT_WHEN_IDLE_S
        if now_s - reported_s >= due_s:
            hub.report(name, "0", end.sequence, position, False)
            reported_s, has_moved = now_s, False
        if not is_busy:
            hub.was_written_to(
                min(background._REPORT_WHEN_BUSY_S, next_visit_s - now_s, until_s - now_s)
            )
    return delays_s


def usage(server):
    """Processor seconds and proportional MiB of all the server's processes."""
    pid, seconds, mib = server.process.pid, 0, 0
    for one in [pid, *Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]:
        with suppress(FileNotFoundError, ProcessLookupError):
            seconds += int(Path(f"/proc/{one}/schedstat").read_text().split()[0]) / 1e9
            mib += (
                int(Path(f"/proc/{one}/smaps_rollup").read_text().split("Pss:")[1].split()[0])
                / 1024
            )
    return seconds, mib


def main(terminals=200, seconds=60):
    with running_postgres(durable=True) as server, tempfile.TemporaryDirectory() as folder:
        branch = Branch(server, Path(folder))
        sizes = sizes_of_a_visit(branch)
        print(f"a visit is two events, {sum(map(sum, sizes)):,} bytes")
        hubs = [Hub(parse_address(branch.url)) for _ in range(terminals)]
        for hub in hubs:
            hub.listen()
        for run, (between_visits_s, lasts_s) in enumerate([(10**9, seconds / 3), (120, seconds)]):
            (cpu_s, _), start_s, sent_at = usage(server), time.monotonic(), {}
            with ThreadPoolExecutor(terminals) as pool:
                how = (sizes, between_visits_s, start_s + lasts_s, sent_at)
                jobs = [
                    pool.submit(terminal, hub, run * terminals + n, *how)
                    for n, hub in enumerate(hubs)
                ]
            delays_s, (cpu_after_s, mib) = [s for job in jobs for s in job.result()], usage(server)
            share = (cpu_after_s - cpu_s) / (time.monotonic() - start_s)
            print(
                f"{len(sent_at) // 2} visits, {lasts_s:.0f} s: {share:.1%} of a core, {mib:.0f} MiB"
            )
            if delays_s:
                cuts = statistics.quantiles(delays_s, n=100)
                print(f"{len(delays_s):,} taken: median {cuts[49]:.2f} s, 99 % in {cuts[98]:.2f} s")
        for hub in hubs:
            hub.close()
        branch.close()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
