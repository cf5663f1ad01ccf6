"""Kills a busy terminal at random moments, and checks that nothing it acknowledged is lost.

    python -m tests.benchmarks.kills [KILLS] [SEED]

The verifier is scripted, so that the time goes into writing. A kill leaves the system's cache
alive, so this does not test syncing to disk.
"""

import json
import mmap
import os
import random
import signal
import sys
import tempfile
import time
import traceback
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

from kiosk.service.log_check import verify_log
from kiosk.service.service import Service
from kiosk.service.signers.enrolment_request import Enrolment
from kiosk.service.visits.visit import Outcome, Request
from kiosk.store.maintenance import rotate_key
from kiosk.store.store import Store
from tests.benchmarks import signing_together
from tests.kiosk.records_support import (
    ACCEPT,
    CONFIDENT,
    REFER,
    REJECT,
    STAFF,
    Desk,
    ScriptedVerifier,
    scribble,
)

KILLS_PER_STORE = 20
MOST_STEPS = 10
LONGEST_DELAY_S = 0.02
STEPS = {"enrol": 8, "visit": 12, "erase": 1, "rotate": 1, "group": 2, "document": 2}


def work(data, rng, say):
    """`say` acknowledges: it is called only after the service has returned."""
    verifier = ScriptedVerifier()
    service = Service.open(data, create=True, verifier=verifier)
    signing_together.clear_the_screen(service)
    signers = [standing.signer.id for standing in service.signers.search()]

    def acknowledge(visit):
        say("visit", visit.signer, visit.id, len(visit.tries), visit.receipt)

    while True:
        step = rng.choices(list(STEPS), STEPS.values())[0]
        if step == "enrol" or len(signers) < 2:
            writer = rng.getrandbits(40)
            samples = [scribble(writer, attempt) for attempt in range(3)]
            acknowledge(service.signers.enrol(Enrolment(str(writer)), samples, STAFF).visit)
            signers.append(str(writer))
        elif step == "visit":
            visit = service.visits.open(Request(signer=rng.choice(signers)), claim=True)
            while visit.tries_left and not visit.hold:
                acknowledge(visit)
                verifier.otherwise = rng.choice([ACCEPT, CONFIDENT, REFER, REJECT])
                visit = service.visits.submit(visit.id, scribble(1, rng.getrandbits(40)))
            acknowledge(visit)
            acknowledge(service.visits.leave(visit.id, Outcome.EXPIRED))
        elif step == "erase":
            say("erasing", signer := signers.pop(rng.randrange(len(signers))))
            service.signers.erase(signer, STAFF)
            say("erased", signer)
        elif step == "rotate":
            rotate_key(service.store, "Tess")
        else:
            for told in signing_together.sign_together(
                service, verifier, rng.sample(signers, 2), rng, on_document=step == "document"
            ):
                say("group", told)


def live_and_die(data, seed):
    """Gives what the child acknowledged, and whether it died inside a write."""
    rng, writing = random.Random(seed), mmap.mmap(-1, 1)
    read_end, write_end = os.pipe()
    if not (child := os.fork()):
        try:
            mark_writes(writing)
            os.write(write_end, b"\n")
            work(data, rng, lambda *said: os.write(write_end, f"{json.dumps(said)}\n".encode()))
        except Exception:
            traceback.print_exc()
        finally:
            os._exit(1)
    os.close(write_end)
    with os.fdopen(read_end) as pipe:
        # Counting steps first keeps the kills spread over the work on a fast or a loaded machine.
        lines = [pipe.readline() for _ in range(rng.randint(1, MOST_STEPS))]
        time.sleep(rng.uniform(0, LONGEST_DELAY_S))
        os.kill(child, signal.SIGKILL)
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL
        return [json.loads(line) for line in [*lines[1:], *pipe]], writing[0]


def mark_writes(flag):
    unmarked = Store.writing

    @contextmanager
    def marked(store, **how):
        flag[0] = 1
        with unmarked(store, **how) as tx:
            yield tx
        flag[0] = 0

    Store.writing = marked


def groups_in(acknowledged):
    """The last that was told of each."""
    return {said[1]["id"]: said[1] for said in acknowledged if said[0] == "group"}.values()


def check(data, acknowledged):
    erasing = {said[1] for said in acknowledged if said[0] == "erasing"}
    visits = {said[2]: said for said in acknowledged if said[0] == "visit"}
    with Service.open(data, create=True) as service:
        for what, signer, *_ in acknowledged:
            assert what != "erased" or not service.signers.exists(signer)
        for _, signer, visit_id, tries, receipt in visits.values():
            if signer not in erasing or service.signers.exists(signer):
                visit = service.visits.get(visit_id)
                assert len(visit.tries) >= tries
                assert receipt in (None, visit.receipt)
                assert service.visits.review(visit_id).references
        for told in groups_in(acknowledged):
            signing_together.require_kept(service, told)
        receipts = [said[4] for said in visits.values() if said[4]]
        assert verify_log(service.store, receipts[-3:]).faults == []


def warm_up():
    """Children inherit all imports and compiled code, and no open database."""
    with tempfile.TemporaryDirectory() as folder:
        desk = Desk(Path(folder))
        desk.enrol()
        desk.visits.get(desk.once(CONFIDENT).id)
        desk.service.close()


def main(kills=1000, seed=0):
    warm_up()
    totals = Counter()
    for first in range(0, kills, KILLS_PER_STORE):
        with tempfile.TemporaryDirectory() as folder:
            acknowledged = []
            for kill in range(first, min(first + KILLS_PER_STORE, kills)):
                said, was_writing = live_and_die(Path(folder), f"{seed} {kill}")
                acknowledged += said
                check(Path(folder), acknowledged)
                totals.update(kills=1, inside_a_write=was_writing, acknowledgements=len(said))
            totals.update(signing_together.totals_of(groups_in(acknowledged)))
    print(json.dumps(totals))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
