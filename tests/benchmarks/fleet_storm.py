"""Terminals work and sync side by side through outages, kills and hub crashes. Then all must agree.

    python -m tests.benchmarks.fleet_storm [TERMINALS] [SHIFTS] [SEED]

A shift is a process that serves customers and syncs until it is killed. It reports each step once
the service has acknowledged it. The seed fixes the choices, though not the system's scheduling.
"""

import json
import os
import random
import signal
import sys
import tempfile
import time
import traceback
from collections import Counter
from contextlib import suppress
from pathlib import Path

from kiosk.errors import KioskError
from kiosk.fleet.errors import HubError
from kiosk.fleet.exchange import Exchange
from kiosk.service.signer_admin.calls import conflicts, keep_enrolment
from kiosk.service.signers.signer import EnrolMode
from kiosk.store.errors import StoreError
from tests.benchmarks import signing_together
from tests.kiosk.fleet.branch import Branch, settle
from tests.kiosk.fleet.postgres import running_postgres
from tests.kiosk.records_support import ACCEPT, CONFIDENT, DAY_S, REJECT, STAFF, scribble

AT_ONCE = 4


def act_as_group(desk, rng, ids):
    signing_together.clear_the_screen(desk.service)
    known = [signer for n in range(ids) if desk.signers.exists(signer := f"id {n}")]
    if len(known) > 1:
        for told in signing_together.sign_together(
            desk.service, desk.verifier, rng.sample(known, 2), rng, on_document=rng.random() < 0.4
        ):
            yield {"group": told, "at": desk.service.terminal}


def act(desk, rng, ids):
    signer, ink = f"id {rng.randrange(ids)}", scribble(1, rng.randrange(10**9))
    if not desk.signers.exists(signer):
        return {"enrolled": desk.enrol(signer).signer.subject}
    subject = desk.signers.get(signer).signer.subject
    match rng.choices(range(8), [8, 8, 1, 2, 1, 1, 1, 2])[0]:
        case 0:
            desk.once(rng.choice([ACCEPT, CONFIDENT]), signer, ink)
        case 1:
            desk.once(REJECT, signer, ink)
        case 2:
            desk.signers.suspend(signer, STAFF)
        case 3:
            rng.choice([desk.signers.resume, desk.signers.unlock])(signer, STAFF)
        case 4:
            desk.enrol(signer, 2, mode=EnrolMode.REPLACE)
        case 5:
            desk.enrol(signer, 3, mode=EnrolMode.ADD, label=str(rng.random()), valid_days=3)
        case 6:
            desk.signers.erase(signer, STAFF, subject=subject)
            return {"erased": subject}
        case 7:
            for rivals in conflicts(desk.service.transactions)[:1]:
                keep_enrolment(desk.service.transactions, rivals[0].id, rivals[0].subject, STAFF)
    return {}


def shift(desk, rng, ids, online, report):
    desk.service = desk.another()
    while True:
        try:
            is_group = rng.random() < 0.1
            for done in act_as_group(desk, rng, ids) if is_group else [act(desk, rng, ids)]:
                with desk.service.store.reading() as tx:
                    entry = f"{tx.identity.terminal}:{tx.log.head.sequence}"
                    report(entry=entry, hash=tx.log.head.hash, **done)
        except StoreError:
            raise
        except KioskError:
            continue
        if online and rng.random() < 0.6:
            report(syncing=True)
            with suppress(HubError), Exchange(desk.service.replica) as exchange:
                exchange.sync()
            report(syncing=False)


def start_shift(desk, seed, ids, online):
    reader, writer = os.pipe()
    if pid := os.fork():
        os.close(writer)
        return pid, os.fdopen(reader)
    try:
        shift(
            desk,
            random.Random(seed),
            ids,
            online,
            lambda **said: os.write(writer, f"{json.dumps(said)}\n".encode()),
        )
    except BaseException:
        traceback.print_exc()
    os._exit(1)


def storm(branch, shifts, rng):
    desks, running, heard, counts = branch.desks, {}, [], Counter()
    back_at = dict.fromkeys(range(len(desks)), 0)

    def kill(index):
        pid, pipe = running.pop(index)
        said = [pipe.readline() for _ in range(rng.randrange(1, 10))]
        time.sleep(rng.uniform(0, 0.03))
        os.kill(pid, signal.SIGKILL)
        assert os.waitpid(pid, 0)[1] == signal.SIGKILL, "a terminal failed by itself"
        with pipe:
            said = [json.loads(line) for line in [*said, *pipe]]
        heard.extend(one for one in said if "entry" in one)
        counts.update({"kills": 1, "of them during a sync": bool(said[-1].get("syncing"))})

    try:
        for number in range(shifts):
            index = rng.choice([one for one in back_at if one not in running])
            if rng.random() < 0.1:
                back_at[index] = number + rng.randrange(shifts // 3)
            counts["shifts offline"] += back_at[index] > number
            clock = desks[index].clock
            (
                clock.reboot(),
                clock.jump(rng.uniform(-400, 400) * DAY_S),
                clock.wait(rng.uniform(0, 3000)),
            )
            running[index] = start_shift(
                desks[index], rng.random(), 3 * len(desks), back_at[index] <= number
            )
            if len(running) == AT_ONCE:
                kill(next(iter(running)))
            if number % 20 == 10:
                branch.server.stop()
                kill(next(iter(running)))
                branch.server.start()
                counts["hub crashes"] += 1
        while running:
            kill(next(iter(running)))
    finally:
        for pid, _ in running.values():
            os.kill(pid, signal.SIGKILL)
    return heard, counts


def check(branch, heard):
    settle(*branch.desks)
    assert branch.faults() == []
    logs = [
        set(desk.sql("SELECT terminal, sequence, signature FROM events")) for desk in branch.desks
    ]
    assert all(log == logs[0] for log in logs)
    assert branch.sql("SELECT count(*) FROM sigkiosk.events") == [(len(logs[0]),)]
    erased = {
        row[0] for row in branch.first.sql("SELECT subject FROM events WHERE kind = 'erased'")
    }
    assert {one["erased"] for one in heard if "erased" in one} <= erased
    assert not any(map(branch.bodies_about, erased))
    enrolled = {one["enrolled"] for one in heard if "enrolled" in one}
    for desk in branch.desks:
        with desk.service.store.reading() as tx:
            assert all(tx.log.get(one["entry"]).entry.hash == one["hash"] for one in heard)
            assert not any(map(tx.subjects.kind_of, erased))
            assert all(
                tx.subjects.kind_of(one) in ("signer", "set-aside") for one in enrolled - erased
            )
    services = {desk.service.terminal: desk.service for desk in branch.desks}
    groups = {one["group"]["id"]: one for one in heard if "group" in one}.values()
    for one in groups:
        signing_together.require_kept(services[one["at"]], one["group"])
    totals = {"events": len(logs[0]), "enrolments": len(enrolled), "erasures": len(erased)}
    return totals | signing_together.totals_of([one["group"] for one in groups])


def main(terminals=20, shifts=400, seed=1):
    with running_postgres() as server, tempfile.TemporaryDirectory() as folder:
        branch = Branch(server, Path(folder))
        for _ in range(terminals - 1):
            branch.add()
        # Loaded once here, and not by every shift.
        branch.first.enrol("warm"), branch.first.once(ACCEPT, "warm")
        branch.close()
        heard, counts = storm(branch, shifts, random.Random(seed))
        for desk in branch.desks:
            desk.service = desk.another()
        totals = check(branch, heard)
        branch.close()
    print(f"{terminals} terminals agree, and none of {len(heard):,} acknowledged steps is lost")
    print({**counts, **totals})


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
