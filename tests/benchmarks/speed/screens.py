"""Customers and staff at a real `sigkiosk run`, and its memory afterwards."""

import time
from functools import partial

from drivers.pen import PenSample
from kiosk.service.signers.enrolment_request import Enrolment
from models.verification.enrolment import review_enrolment
from tests.benchmarks.speed.counter import Counter
from tests.benchmarks.speed.figures import Figure
from tests.benchmarks.speed.processes import memory_mib
from tests.benchmarks.speed.setting import PIN, REGULARS, STAFF, lasting

_DONE = '"Done" to verdict on screen'


def measure(setting):
    with Counter(setting, setting.small_store()) as counter, counter.running():
        yield from writers(counter, setting)
        yield from other_ways(counter, setting.rounds)
        yield from ink(counter, setting.rounds)
        yield from staff(counter, setting.rounds)
        what = "Resident memory after those visits, with a till"
        yield Figure(what, memory_mib(counter.kiosk), "MiB")
        yield Figure("Resident memory at its highest", memory_mib(counter.kiosk, "VmHWM"), "MiB")
    with Counter(setting, setting.large_store()) as counter, counter.running():
        done, size = counter.timings(), f"{setting.options.signers:,} signers"
        for signer, writer in list(REGULARS.items())[: 3 * setting.rounds]:
            counter.visit(signer, writer.genuine(300), done)
        yield done.figure(f"{_DONE}, five references, {size}")
        yield Figure(f"Resident memory, {size}", memory_mib(counter.kiosk), "MiB")


def ten_references(genuine):
    """The first ten that an enrolment keeps, and the signatures after them."""
    count = next(n for n in range(10, 21) if len(review_enrolment(genuine[:n]).kept) >= 10)
    return genuine[:count], genuine[count:]


def writers(counter, setting):
    asked, done = counter.timings(), counter.timings()
    for number, writer in enumerate(setting.writers):
        references, later = ten_references(writer.genuine)
        counter.service.signers.enrol(Enrolment(writer.name), references, STAFF)
        for turn in range(setting.options.tries):
            inks = later if turn % 2 else writer.forgeries
            ink = inks[(number + turn // 2) % len(inks)]
            counter.visit(writer.name, ink, done, asking=asked)
    what = f"{_DONE}, ten references, {len(done.wall_ms)} visits"
    yield done.figure(f"{what}: median")
    yield done.figure(f"{what}: 99th percentile", percentile=99)
    yield asked.figure("A till's request to the screen for signing")


def other_ways(counter, rounds):
    def hold_button():
        time.sleep(2)  # Signing takes that long, and SDL's events are then looked for less often.
        counter.do("mousedown 1")
        time.sleep(0.08)

    signer, writer = next(iter(REGULARS.items()))
    touch, key, long = (counter.timings() for _ in range(3))
    counter.service.signers.enrol(
        Enrolment("long"), [lasting(30, 9000, n) for n in range(5)], STAFF
    )
    for n in range(rounds):
        release, enter = partial(counter.do, "mouseup 1"), partial(counter.do, "key Return")
        counter.visit(signer, writer.genuine(400 + n), touch, release, hold_button)
        counter.visit(signer, writer.genuine(500 + n), key, enter, partial(time.sleep, 2))
        counter.visit("long", lasting(30, 9000, 5 + n), long)
    yield touch.figure(f"{_DONE}, by mouse, five references")
    yield key.figure(f"{_DONE}, by the Enter key, five references")
    yield long.figure(f"{_DONE}, a 30 s signature")


def ink(counter, rounds):
    path, drawn = counter.ask(next(iter(REGULARS))), counter.timings()
    for n in range(10 * rounds):
        counter.show(partial(counter.touch, 10 + 150 * n / (10 * rounds), 28), drawn)
    yield drawn.figure("From the pen's packets to ink on screen")
    line = [PenSample(0, 10, 20, True, 0.5), PenSample(rounds, 160, 40, True, 0.5)]
    counter.pad.play(line, real_time=True)
    yield Figure("Load while someone writes", counter.share_of_core(rounds), "% of a core")
    counter.pad.wait()
    counter.till.hang_up()
    counter.till.call(f"{path}/cancel", {})


def staff(counter, rounds):
    signer, writer = next(iter(REGULARS.items()))
    pin, review = counter.timings(), counter.timings()
    enter = partial(counter.do, "key Return")
    for n in range(rounds):
        path = counter.ask(signer)
        counter.write(writer.forgery(n))
        counter.show(counter.tap_done)
        counter.show(partial(counter.do, "key F2"))
        counter.type(STAFF.name)
        counter.show(enter)
        counter.type(PIN)
        counter.show(enter, pin)
        counter.show(enter, review)
        counter.till.hang_up()
        counter.till.call(f"{path}/cancel", {})
    yield pin.figure("Staff: checking a PIN on the screen")
    yield review.figure("Staff: opening a review on the screen")
