"""Starting `sigkiosk run`, its first customer, and what it costs while nobody signs."""

import itertools
import time

from tests.benchmarks.speed.counter import Counter
from tests.benchmarks.speed.figures import Figure, Timings
from tests.benchmarks.speed.setting import REGULARS
from tests.kiosk.screens.x11 import until

_SIGNER, _WRITER = next(iter(REGULARS.items()))


def measure(setting):
    attempts, first_customer = itertools.count(200), Timings()
    for size, data in setting.stores().items():
        first_screen, ready = Timings(), Timings()
        with Counter(setting, data) as counter:
            with counter.running():  # Compiles, as the installer does.
                if not first_customer.wall_ms:
                    yield from at_rest(counter, 2 * setting.rounds)
            for _ in range(setting.rounds):
                with counter.running() as (to_first_screen, to_ready):
                    first_screen.add(*to_first_screen)
                    ready.add(*to_ready)
                    counter.visit(_SIGNER, _WRITER.genuine(next(attempts)), first_customer)
        yield first_screen.figure(f"Start to first screen, {size}")
        yield ready.figure(f"Start to ready, {size}")
    what = '"Done" to verdict on screen, for the first customer after a start'
    yield first_customer.figure(what)


def at_rest(counter, seconds):
    def status():
        counter.till.hang_up()
        return counter.till.call("/v1/status")

    time.sleep(3)
    counter.rest()
    yield Figure("Load while idle", counter.share_of_core(seconds), "% of a core")
    counter.pad.unplug()
    until(lambda: not status()["ready"], "the pad go")
    counter.rest()
    yield Figure("Load with the pad unplugged", counter.share_of_core(seconds), "% of a core")
    counter.pad.plug_in()
    back = Timings(counter.cpu_s)
    back.time(until, lambda: status()["ready"], "the pad come back", 60, 0.05)
    yield Figure("From plugging the pad in to ready", back.wall_ms[0], "ms")
