"""`serve` against `score` on the same files and cores, and the pad's verdict under remote load.

    python -m tests.benchmarks.remote_load [--signers 150] [--queries 10] [--only server|pad]

The callers share the two cores. Each call is for another signer than the last, as in a day's
cheques, while `score` takes each signer's files together. `score` is timed less its start.
"""

import argparse
import asyncio
import json
import multiprocessing
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import httpx

from kiosk.api.server import serving
from kiosk.demo.emulated_kiosk import EmulatedKiosk
from kiosk.demo.serve import running_in_background
from kiosk.flow.states import FlowEvent, State
from kiosk.process import prepare_process
from kiosk.service.access.staff import Staff
from kiosk.service.service import Service
from kiosk.service.visits.visit import Request
from models.formats.files import write_ink
from models.synthetic.writer import Writer
from tests.benchmarks.speed import processes

CORES = set(sorted(processes.ALL_CORES)[:2])
REFERENCES = 5
CALLERS = 8
PAD_VISITS = 20
# From the last stroke to Done, and from one customer to the next.
PAUSE_S = 0.5


def make_files(folder, signers, queries):
    """Each signer's reference files and query files, by id."""
    found = {}
    for seed in range(signers):
        paths = [folder / f"references/{seed}/{n}.csv" for n in range(REFERENCES)]
        paths += [folder / f"queries/{seed}/{n}.csv" for n in range(queries)]
        for number, path in enumerate(paths):
            path.parent.mkdir(parents=True, exist_ok=True)
            write_ink(Writer(seed).genuine(number), path)
        found[str(seed)] = paths[:REFERENCES], paths[REFERENCES:]
    return found


def make_store(folder, name):
    """A store with every signer and their template, and a back office's token."""
    (data := folder / name).mkdir()
    (data / "settings.toml").write_text("[till]\nport = 0")
    with Service.open(data, create=True) as service:
        processes.run("--data", data, "import", folder / "references", cores=CORES, statuses=(0, 2))
        for standing in service.signers.search():
            service.signers.build_templates(standing.signer.subject)
        return data, service.tokens.issue("bench", "back-office", Staff("bench"))


def calls_for(files, token, turns):
    """The bytes of each call, made ahead so that the callers cost little."""
    calls = []
    for turn in turns:
        for signer, (_, queries) in files.items():
            headers = {"Authorization": f"Bearer {token}", "Idempotency-Key": f"{signer}-{turn}"}
            file = {"file": ("query.csv", queries[turn].read_bytes())}
            call = httpx.Request(
                "POST", "http://localhost", data={"signer": signer}, files=file, headers=headers
            )
            head = "".join(f"{name}: {value}\r\n" for name, value in call.headers.items())
            calls.append(f"POST /v1/verifications HTTP/1.1\r\n{head}\r\n".encode() + call.read())
    return calls


def send(port, calls, callers, stop=None):
    """Counts the answers: a verdict, or else what came in its place."""
    answers, waiting = Counter(), iter(calls)

    async def caller():
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        for call in waiting:
            if stop and stop.is_set():
                break
            writer.write(call)
            head = await reader.readuntil(b"\r\n\r\n")
            length = int(head.split(b"content-length: ")[1].split()[0])
            answer = json.loads(await reader.readexactly(length))
            answers[answer.get("verdict") or answer.get("outcome") or answer["error"]] += 1
        writer.close()

    async def everyone():
        await asyncio.gather(*(caller() for _ in range(callers)))

    asyncio.run(everyone())
    return answers


def verdicts_in(answers):
    return sum(answers[verdict] for verdict in ("accept", "refer", "reject"))


def score(folder, files, copies):
    """The wall and CPU seconds of `score` on the trials, given that many times."""
    rows = [{"references": r, "queries": q} for r, q in files.values()] * copies
    (trials := folder / "trials.jsonl").write_text(
        "\n".join(json.dumps(r, default=str) for r in rows)
    )
    timings = processes.command_timings()
    timings.time(lambda path: processes.run("score", path, "--jobs", 2, cores=CORES), trials)
    return timings.wall_ms[0] / 1000, timings.cpu_ms[0] / 1000


@contextmanager
def server(data):
    """Gives its port, and what reads the CPU seconds of it and its workers."""
    with processes.launch(
        ["serve", "--data", data, "--json"], CORES, stdout=subprocess.PIPE
    ) as run:
        try:
            port = httpx.URL(json.loads(run.stdout.readline())["address"]).port
            lists = Path(f"/proc/{run.pid}/task").glob("*/children")
            pids = [run.pid, *(int(pid) for one in lists for pid in one.read_text().split())]
            every = [argparse.Namespace(pid=pid) for pid in pids]
            yield port, lambda: [processes.cpu_s(one) for one in every]
            print(
                "MiB of the API and each worker:", [round(processes.memory_mib(p)) for p in every]
            )
        finally:
            run.terminate()


def compare_with_score(folder, files, queries):
    total = len(files) * queries
    start = score(folder, dict(list(files.items())[:2]), 1)
    whole = score(folder, files, 1)
    score_s, score_cpu_s = (
        (w - s) / (total - 2 * queries) for w, s in zip(whole, start, strict=True)
    )
    print(f"score: {1 / score_s:.0f} verdicts/s, {score_cpu_s * 1000:.1f} ms of CPU each", end="")
    print(f" ({total / whole[0]:.0f} verdicts/s with its start)")
    data, token = make_store(folder, "server")
    with server(data) as (port, cpu_s):
        for callers, turns in (
            (CALLERS, range(0, queries, 2)),
            (10 * CALLERS, range(1, queries, 2)),
        ):
            calls = calls_for(files, token, turns)
            cpu_before, began_s = cpu_s(), time.perf_counter()
            answers = send(port, calls, callers)
            each_s = (time.perf_counter() - began_s) / verdicts_in(answers)
            used = [
                (b - a) / verdicts_in(answers) for a, b in zip(cpu_before, cpu_s(), strict=True)
            ]
            print(
                f"serve, {callers} callers: {1 / each_s:.0f} verdicts/s, {score_s / each_s:.0%} of"
                f" score's; {sum(used) * 1000:.1f} ms of CPU each (API: {used[0] * 1000:.1f}),"
                f" which allows {score_cpu_s / sum(used):.0%}; {dict(answers)}"
            )


def pad_times_ms(kiosk, signers, attempt):
    """From Done until the flow has the verdict, on the emulated pad and with nothing drawn."""
    times = []
    for signer in signers:
        visit = kiosk.service.visits.open(Request(signer=signer, unattended=True, tries=1))
        kiosk.until(State.SIGN)
        kiosk.write(Writer(int(signer)).genuine(attempt))
        time.sleep(PAUSE_S)
        began_s = time.perf_counter()
        kiosk.press(FlowEvent.NEXT)
        times.append((time.perf_counter() - began_s) * 1000)
        assert kiosk.service.visits.get(visit.id).tries
        kiosk.press(FlowEvent.NEXT)
        time.sleep(PAUSE_S)
    return f"median {statistics.median(times):.1f} ms, worst {max(times):.1f} ms"


def send_until(port, calls, stop):
    print("remote answers meanwhile:", dict(send(port, calls, CALLERS, stop)))
    if not stop.is_set():
        print("The load ended too soon: give more signers or queries.")


def time_the_pad(folder, files, queries):
    data, token = make_store(folder, "kiosk")
    signers, attempts = list(files)[:PAD_VISITS], count(100)
    first, *calls = calls_for(files, token, range(queries))
    with Service.open(data) as service:
        kiosk = EmulatedKiosk(service)
        prepare_process(kiosk.terminal.stop)
        with serving(kiosk.terminal) as api, running_in_background(kiosk, None):
            send(api.settings.port, [first], 1)
            print("pad, no remote load:", pad_times_ms(kiosk, signers, next(attempts)))
            fresh = multiprocessing.get_context("spawn")
            load = fresh.Process(
                target=send_until, args=(api.settings.port, calls, stop := fresh.Event())
            )
            load.start()
            before = service.revision()
            while service.revision() == before:
                time.sleep(0.1)
            print(f"pad, {CALLERS} remote callers:", pad_times_ms(kiosk, signers, next(attempts)))
            stop.set()
            load.join()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--signers", type=int, default=150)
    parser.add_argument("--queries", type=int, default=10)
    parser.add_argument("--only", choices=["server", "pad"])
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, processes.on(CORES):
        made = make_files(Path(scratch), asked.signers, asked.queries)
        if asked.only != "pad":
            compare_with_score(Path(scratch), made, asked.queries)
        if asked.only != "server":
            time_the_pad(Path(scratch), made, asked.queries)
