"""Months at a shop's counter, with all that goes wrong there. It stops at the first fault.

    python -m tests.benchmarks.endurance [VISITS] [SEED]

The pty, the driver, the flow, the pages, the API, the verifier and the store are real.
A seed fixes what is done, but not who wins each race.
"""

import faulthandler
import json
import logging
import random
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

from kiosk.flow.states import State
from kiosk.flow.transitions import RESULT_S
from kiosk.store.errors import StoreError
from tests.benchmarks.endurance import checks, sales
from tests.benchmarks.endurance.disk import disk_at, restart_with_private_mounts
from tests.benchmarks.endurance.shop import PATIENCE_S, Shop, WriteFailedError
from tests.kiosk.records_support import DAY_S, STAFF

READINGS = 30
MEAN_GAP_S = 400
VISITS_BETWEEN_FULL_DISKS = 200
DISK_ERRORS = ("the disk is full", "the disk failed", "documents: disk-full", "documents: store")


class Run:
    def __init__(self, shop, visits, seed):
        self.shop, self.visits = shop, visits
        self.rng = random.Random(seed)
        # A long run has more than the judge keeps ready in memory.
        people = range(1, 3 + min(6, visits // 1000))
        self.customers = [sales.Customer(seed, shop.service) for seed in people]
        self.ledger = checks.Ledger(visits, shop.till.call("/v1/public-key"))
        self.complaints = checks.Complaints()
        self.done, self.outcomes, self.readings = Counter(), Counter(), []
        self.first_sale = None

    def play(self):
        for number in range(self.visits):
            faulthandler.dump_traceback_later(2 * PATIENCE_S, exit=True)
            if number % min(VISITS_BETWEEN_FULL_DISKS, self.visits // 2) == 10:
                self.shop.leave_room(4096 * self.rng.randrange(1, 40))
            self._sell(number)
            self.complaints.require_none(DISK_ERRORS if self.shop.disk_is_filling else ())
            if (number + 1) % max(20, self.visits // READINGS) == 0:
                self._look_around(number + 1)
        self.shop.disk.free()
        faulthandler.cancel_dump_traceback_later()

    def _sell(self, number):
        rng = self.rng
        sale = sales.Sale(self.shop, rng, number, *self._two_customers())
        # Each kind comes as early as it can, so that a short run has them all.
        kinds = [kind for kind in sales.WEIGHTS if sales.is_possible(kind, sale)]
        (drawn,) = rng.choices(kinds, [sales.WEIGHTS[kind] for kind in kinds])
        kind = next((kind for kind in kinds if not self.done[kind.__name__]), drawn)
        try:
            kind(sale)
            answer = sale.finish()
            self._wait_for_next_customer()
        except WriteFailedError:
            assert self.shop.disk_is_filling, "it went out of service with room on the disk"
            answer = self._live_through_full_disk(sale)
        except AssertionError as error:
            error.add_note(f"In {sale.key}, {kind.__name__}: {self.shop.terminal.status}")
            raise
        self.ledger.add(sale, answer)
        self.first_sale = self.first_sale or (sale, answer)
        self.done[kind.__name__] += 1
        self.done["genuine, accepted"] += kind is sales.genuine and answer["outcome"] == "accept"
        self.done["PDFs sealed"] += bool(sale.signed_pdf)
        self.outcomes[answer["outcome"] or "still referred"] += 1
        if answer["locked_for_s"] is None:
            with suppress(StoreError):
                self.shop.service.signers.unlock(sale.customer.id, STAFF)

    def _two_customers(self):
        """Mostly the day's regulars, as each signer's first accept of a day refits a template."""
        day = self.shop.clock.reading.uptime_ms // (1000 * DAY_S)
        regulars = random.Random(day).sample(self.customers, 2)
        return self.rng.sample(regulars if self.rng.random() < 0.98 else self.customers, 2)

    def _wait_for_next_customer(self):
        shop = self.shop
        shop.settle()
        # The clock stands still, so a cancel must reach the screen by itself and not by a timeout.
        shop.wait(lambda status: status.state in (State.RESULT, State.IDLE, State.FAILSAFE))
        assert shop.pass_time(RESULT_S + 1) is State.IDLE, shop.terminal.status
        shop.pass_time(self.rng.expovariate(1 / MEAN_GAP_S))

    def _live_through_full_disk(self, sale):
        """The till tries again in vain. Once there is room, nobody has to touch the terminal."""
        shop, till = self.shop, self.shop.till
        self.done["disk filled"] += 1
        self.done["disk filled after the customer had signed"] += sale.presses > 0
        with suppress(WriteFailedError):
            shop.pass_time(10)
        with suppress(WriteFailedError):
            till.call("/v1/requests", sale.body, sale.key)
        self.shop.disk.free()
        for _ in range(50):
            with suppress(WriteFailedError):
                if shop.pass_time(10) is State.IDLE and till.call("/v1/status")["ready"]:
                    break
            time.sleep(0.01)
        else:
            raise AssertionError(f"with room again, it is not ready: {till.call('/v1/status')}")
        self.complaints.require_none(but_for=DISK_ERRORS)
        self.shop.disk_is_filling = False
        sale.right |= {"failed", "expired"}
        if not sale.ask()["outcome"]:
            sale.cancel()
        self._wait_for_next_customer()
        return sale.ask()

    def _look_around(self, visits):
        till, (first, answer) = self.shop.till, self.first_sale
        assert first.ask() == answer, "an old request, sent again, got another answer"
        assert b"sigkiosk_visits_total" in till.call("/metrics")
        assert self.shop.terminal.alive
        # They close after a minute of real time, which would blur the count of descriptors.
        workers = self.shop.service.documents._workers
        workers.close(workers.ids)
        self.readings.append(checks.resources())
        with suppress(OSError):  # A limit on the size of files holds for this one too.
            print(f"{visits:,} visits: {self.readings[-1]}", file=sys.stderr, flush=True)


def main(visits=20_000, seed=0):
    restart_with_private_mounts(tempfile.gettempdir())
    threading.excepthook = lambda why: logging.error("a thread died", exc_info=why.exc_value)
    with tempfile.TemporaryDirectory() as folder, closing(disk_at(data := Path(folder))) as disk:
        with Shop(data, disk) as shop:
            run = Run(shop, visits, seed)
            run.play()
        entries = run.ledger.compare_with_store(data)
        store_mib = (data / "store.db").stat().st_size >> 20
    assert run.done["disk filled"] > run.done["disk_full_at_done"], "no disk filled by itself"
    assert run.done["genuine, accepted"] > 0.8 * run.done["genuine"], run.done
    result = {
        "visits": run.outcomes.total(),
        "days": round(shop.clock.reading.uptime_ms / 1000 / DAY_S, 1),
        "disk": disk.name,
        "done": run.done,
        "outcomes": run.outcomes,
        "log_entries": entries,
        "store_mib": store_mib,
        "second_and_last_third": checks.require_flat(run.readings, visits),
        "cpu_s": round(time.process_time()),
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
