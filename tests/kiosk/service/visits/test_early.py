"""Ink that was compared before "Done" ends just as it would have without that."""

import gc
import random
import shutil
import weakref
from contextlib import suppress
from dataclasses import replace
from itertools import chain

import pytest
from msgspec import structs

from kiosk.errors import KioskError
from kiosk.service.service import Service
from kiosk.service.signers.enrolment_request import Enrolment
from kiosk.service.signers.signer import EnrolMode
from kiosk.service.visits.tries import RECENT_FAILURE_MS
from kiosk.service.visits.visit import Outcome, Request
from kiosk.store.codec import encode_inks
from kiosk.store.log.facts import CapturedFacts
from kiosk.store.tables.subjects import SubjectKind
from models.synthetic.writer import Writer
from models.verification.decision import Preset
from tests.kiosk.records_support import (
    ACCEPT,
    CONFIDENT,
    DAY_S,
    REFER,
    REJECT,
    STAFF,
    Desk,
    ScriptedVerifier,
    scribble,
)


class TellingVerifier(ScriptedVerifier):
    """Its decision spells out all that it was given, so a stale one differs from a fresh one."""

    def at(self, preset):
        self.preset = preset
        return self

    def verify_any(self, templates, ink, earlier_scores=()):
        best, decision = super().verify_any(templates, ink, earlier_scores)
        given = {
            "ink": ink.x_mm.sum(),
            "templates": len(templates),
            "references": sum(self.compared_with),
            "earlier": len(earlier_scores),
            "preset": self.preset.false_accept_rate,
        }
        return best, replace(decision, experts=given)


def stricter(desk, visit, ink):
    settings = desk.service.settings
    verification = structs.replace(settings.verification, preset=Preset.FAR_HALF)
    desk.service.change_settings(structs.replace(settings, verification=verification))


def copy_as_a_stranger(desk, visit, ink):
    """As from a terminal that does not know Ana yet. Her own records stay as they were."""
    with desk.service.transactions.writing() as tx:
        stranger = tx.subjects.add(SubjectKind.STRANGER, "ana")
        tx.log.append(stranger, CapturedFacts(visit="0" * 32), encode_inks([ink]))


def suspend_from_elsewhere(desk, visit, ink):
    with desk.another() as other:
        other.signers.suspend("ana", STAFF)


CHANGES = {
    "nothing": lambda desk, visit, ink: None,
    "stricter": stricter,
    "copy as a stranger": copy_as_a_stranger,
    "copy": lambda desk, visit, ink: desk.once(REJECT, ink=replace(ink)),
    "suspended": suspend_from_elsewhere,
    "resumed": lambda desk, visit, ink: desk.signers.resume("ana", STAFF),
    "erased": lambda desk, visit, ink: desk.signers.erase("ana", STAFF),
    "withdrawn": lambda desk, visit, ink: desk.signers.withdraw_biometrics("ana", STAFF),
    "removed": lambda desk, visit, ink: desk.signers.remove_signature("ana", "second", STAFF),
    "replaced": lambda desk, visit, ink: desk.enrol("ana", 4, mode=EnrolMode.REPLACE),
    "failed elsewhere": lambda desk, visit, ink: desk.once(REJECT),
    "locked": lambda desk, visit, ink: [desk.once(REJECT) for _ in range(6)],
    "tried": lambda desk, visit, ink: desk.sign(visit, REFER),
    "failure lapsed": lambda desk, visit, ink: desk.clock.wait(RECENT_FAILURE_MS / 1000),
    "signature lapsed": lambda desk, visit, ink: desk.clock.wait(2 * DAY_S),
    "cancelled": lambda desk, visit, ink: desk.visits.cancel(visit.id),
}
_random = random.Random(1)
STORIES = [
    *(([name], ACCEPT) for name in CHANGES),
    *(
        (_random.sample(list(CHANGES), 3), _random.choice([CONFIDENT, REFER, REJECT]))
        for _ in range(12)
    ),
]


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    """Ana has a second signature that lasts a day, and one recent failure."""
    desk = Desk(tmp_path_factory.mktemp("early") / "data")
    desk.enrol("ana")
    desk.enrol("ana", 2, mode=EnrolMode.ADD, label="second", valid_days=1)
    desk.once(REJECT, ink=scribble(1, 50))
    desk.service.close()
    return desk.data


def ending(store, folder, changes, decision, *, early):
    desk = Desk(shutil.copytree(store, folder))
    desk.verifier = TellingVerifier(otherwise=decision)
    desk.restart()
    with desk.service:
        visit, ink = desk.start(), desk.ink()
        if early:
            desk.visits.compare_early(visit.id, ink)
        for name in changes:
            with suppress(KioskError):
                CHANGES[name](desk, visit, ink)
        desk.verifier.script.clear()
        try:
            visit = desk.visits.submit(visit.id, ink)
        except KioskError as error:
            return type(error)
        tries = [
            structs.replace(one, entry="", references=len(one.references)) for one in visit.tries
        ]
        logged = [row["kind"] for row in desk.log()]
        return visit.outcome, visit.hold, visit.tries_left, visit.ink_sha256, tries, logged


@pytest.mark.parametrize(("changes", "decision"), STORIES)
def test_whatever_happens_before_done_it_ends_as_if_compared_then(
    store, tmp_path, changes, decision
):
    early = ending(store, tmp_path / "early", changes, decision, early=True)
    assert early == ending(store, tmp_path / "late", changes, decision, early=False)


def test_it_writes_nothing_and_is_no_try_until_it_is_submitted(desk):
    desk.enrol()
    visit, inks = desk.start(), [desk.ink() for _ in range(8)]
    logged = desk.log()
    desk.verifier.script.extend(chain([REJECT] * 7, [ACCEPT]))
    desk.verifier.otherwise = REJECT
    assert {desk.visits.compare_early(visit.id, ink) for ink in inks} == {None}
    assert (desk.log(), desk.visits.get(visit.id)) == (logged, visit)
    done = desk.visits.submit(visit.id, inks[-1])
    assert (done.outcome, len(done.tries)) == (Outcome.ACCEPT, 1)


def test_it_serves_only_that_ink_that_visit_and_once(desk):
    desk.enrol()
    visit, other = desk.start(), desk.start()
    for visit_id, pick in ((other.id, lambda ink: ink), (visit.id, replace)):
        desk.verifier.script.extend([ACCEPT, REJECT])
        desk.visits.compare_early(visit.id, ink := desk.ink())
        assert desk.visits.submit(visit_id, pick(ink)).tries[-1].score == REJECT.score
    desk.verifier.script.append(REFER)
    desk.visits.compare_early(visit.id, ink := desk.ink())
    assert desk.visits.submit(visit.id, ink).tries[-1].score == REFER.score
    assert desk.visits.submit(visit.id, ink).tries[-1].reason == "replay"


def test_ink_that_is_never_submitted_is_not_kept(desk):
    desk.enrol()
    desk.visits.compare_early(desk.start().id, ink := desk.ink())
    gone = weakref.ref(ink)
    del ink
    gc.collect()
    assert gone() is None


def test_the_real_verifier_gives_the_same_try_after_every_pause_as_after_none(tmp_path):
    writer, tries = Writer(3), []
    for pauses in ((0.4, 0.7, 1), ()):
        with Service.open(tmp_path / str(len(pauses)), create=True) as service:
            service.signers.enrol(Enrolment("ana"), [*map(writer.genuine, range(3))], STAFF)
            visit = service.visits.open(Request(signer="ana"), claim=True)
            for ink in (writer.forgery(0), writer.genuine(0), writer.genuine(9)):
                for share in pauses:
                    part = ink if share == 1 else ink.select(slice(int(share * len(ink))))
                    service.visits.compare_early(visit.id, part)
                visit = service.visits.submit(visit.id, ink)
            tries.append([structs.replace(one, entry="", references=()) for one in visit.tries])
    assert tries[0] == tries[1]
    assert tries[0][1].reason == "replay"
