"""Verdicts and enrolment in this process, with no screen."""

import itertools

import numpy as np

from kiosk.service.service import Service
from kiosk.service.signers.enrolment_request import Enrolment
from kiosk.service.visits.visit import Request
from models.verification.decision import VerifierKind
from models.verification.verifier import Verifier
from tests.benchmarks.speed.figures import Timings
from tests.benchmarks.speed.processes import ONE_CORE, on
from tests.benchmarks.speed.setting import REGULARS, STAFF, fresh, lasting


def measure(setting):
    with on(ONE_CORE):
        verifier = Verifier()
        verifier.warm_up()
        yield from against_dtw(verifier, setting.writers)
        yield from long_against_short(verifier, setting.rounds)
        yield from enrolment(setting)
        yield from recorded(setting)


def twelve_channels(ink):
    """Place, velocity, acceleration, speed, direction, pressure and two rates, standardised."""
    velocity = np.gradient(ink.xy_mm, axis=0)
    speed, angle = np.hypot(*velocity.T), np.arctan2(*velocity.T)
    channels = [ink.xy_mm, velocity, np.gradient(velocity, axis=0), speed, np.gradient(speed)]
    channels += [np.cos(angle), np.sin(angle), ink.pressure, np.gradient(ink.pressure)]
    rows = np.column_stack(channels)
    return np.ascontiguousarray((rows - rows.mean(axis=0)) / (rows.std(axis=0) + 1e-9), float)


def against_dtw(verifier, writers):
    from dtaidistance.dtw_ndim import distance_fast

    def warp(probe, references):
        return [distance_fast(probe, one, window=None, use_pruning=False) for one in references]

    papers = Verifier(VerifierKind.PAPERS)
    ours, theirs, by_papers = Timings(), Timings(), Timings()
    for writer in writers:
        references = writer.genuine[:5]
        template, papers_template = (one.build_template(references) for one in (verifier, papers))
        series = [*map(twelve_channels, references)]
        for ink in writer.genuine[5:] + writer.forgeries:
            ours.time(verifier.verify, template, fresh(ink))
            theirs.time(warp, twelve_channels(ink), series)
        by_papers.time(papers.verify, papers_template, fresh(writer.genuine[5]))
    what = "A verdict with five references, against dtaidistance's DTW alone"
    yield ours.against(theirs, what)
    yield ours.figure("A verdict with five references")
    yield theirs.figure("dtaidistance's DTW for the same five pairs")
    yield by_papers.figure("A verdict from the two papers alone")


def long_against_short(verifier, rounds):
    timings = {3: Timings(), 30: Timings()}
    for seed, seconds in itertools.product(range(9000, 9000 + 2 * rounds), timings):
        inks = [lasting(seconds, seed, attempt) for attempt in range(10)]
        template = verifier.build_template(inks[:5])
        for ink in inks[5:]:
            timings[seconds].time(verifier.verify, template, ink)
    what = "A verdict on a 30 s signature, against a 3 s one"
    yield timings[30].against(timings[3], what)
    yield timings[30].figure("A verdict on a 30 s signature")


def enrolment(setting):
    def enrol(signer, inks):
        service.signers.enrol(Enrolment(signer), inks, STAFF)
        service.signers.prepare(signer)

    usual, long = Timings(), Timings()
    with Service.open(setting.small_store()) as service:
        service.warm_up()
        for writer in setting.writers:
            usual.time(enrol, writer.name, [*map(fresh, writer.genuine[:5])])
        for seed in range(9000, 9000 + setting.rounds):
            long.time(enrol, f"long-{seed}", [lasting(30, seed, attempt) for attempt in range(5)])
    yield usual.figure("Enrolment from five signatures, with its template")
    yield long.figure("Enrolment from five signatures of 30 s")


def recorded(setting):
    for size, data in setting.stores().items():
        timings = Timings()
        with Service.open(data) as service:
            service.warm_up()
            for attempt, signer in itertools.product(range(setting.rounds), REGULARS):
                service.signers.prepare(signer)
                ink = REGULARS[signer].genuine(100 + attempt)
                timings.time(service.visits.verify_once, Request(signer=signer), ink)
        yield timings.figure(f"A verdict with its commit and receipt, {size}")
