"""A terminal on a real store, with a clock and a verifier that a test can steer."""

import json
import sqlite3
import subprocess
import tarfile
from collections import deque
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import cache
from io import BytesIO
from itertools import count

import numpy as np
import pytest
from msgspec import structs

from kiosk.cli.main import run
from kiosk.evidence.audit_export import log_rows
from kiosk.service.access.staff import Staff
from kiosk.service.log_check import verify_log
from kiosk.service.service import Service
from kiosk.service.signers.enrolment_request import Enrolment
from kiosk.service.signers.samples import reviewed
from kiosk.service.visits.visit import Request
from kiosk.store.clock import ClockReading
from kiosk.store.log.kinds import Trait, kinds_with
from models.ink.ink import Ink
from models.verification.decision import DEFAULT_PRESET, Decision, Reason, Verdict

STAFF = Staff("Tess")
DAY_S = 86_400

ACCEPT = Decision(Verdict.ACCEPT, 4.0, Reason.MATCH, {"scripted": 1.0})
CONFIDENT = replace(ACCEPT, score=9.0, confident=True)
REFER = Decision(Verdict.REFER, 0.5, Reason.CLOSE_CALL, {"scripted": 0.0})
REJECT = Decision(Verdict.REJECT, -6.0, Reason.SHAPE_DIFFERS, {"scripted": -3.0})


def scribble(writer, attempt):
    """Two strokes of loops. A writer's attempts are alike, and none is a replay of another."""
    shape = np.random.default_rng(writer).uniform(0, 1, (3, 2, 4))
    wobble = np.random.default_rng([writer, attempt]).normal(0, 1, (2, 2, 4))
    t = np.linspace(0, 1, 200)[:, None, None]
    phases = 2 * np.pi * ((3 + 6 * shape[0]) * t + shape[1]) + 0.15 * wobble[0]
    x, y = ((2 + 2 * shape[2]) * (1 + 0.1 * wobble[1]) * np.sin(phases)).sum(axis=2).T
    # A hand's fine variation, without which one smooth line can be bent onto any other.
    ripples = np.random.default_rng([writer, attempt, 1]).uniform([10, 0], [25, 1], (2, 4, 2))
    fine_x, fine_y = 0.1 * np.sin(2 * np.pi * (ripples[..., 0] * t + ripples[..., 1])).sum(axis=2).T
    x, y, t = x + fine_x, y + fine_y, t.ravel()
    stroke = 1 + (t > 0.5)
    time_ms = np.arange(200) * 10.0 + 100 * (stroke - 1)
    return Ink(x + 20 + 60 * t, y + 30, stroke, time_ms, 0.5 + 0.3 * np.sin(9 * t + writer))


@cache
def _samples(writer):
    """Checked once, since hundreds of tests enrol the same three."""
    return reviewed([scribble(writer, attempt) for attempt in range(3)])


class FakeClock:
    def __init__(self):
        self.reading = ClockReading(1_800_000_000_000, 50_000, "boot-0", False)

    def __call__(self):
        return self.reading

    def _change(self, **changes):
        self.reading = structs.replace(self.reading, **changes)

    def wait(self, seconds):
        self.jump(seconds)
        self._change(uptime_ms=self.reading.uptime_ms + round(seconds * 1000))

    def jump(self, seconds):
        self._change(wall_ms=self.reading.wall_ms + round(seconds * 1000))

    def reboot(self):
        self._change(uptime_ms=0, boot=f"{self.reading.boot}+", synchronised=False)

    def synchronise(self):
        self._change(synchronised=True)


@dataclass
class _Template:
    references: int

    def to_bytes(self):
        return b"scripted"


class ScriptedVerifier:
    """Gives the decisions in `script`, and then `otherwise`. An item may be a function."""

    kind = "scripted"
    version = "scripted-1"
    preset = DEFAULT_PRESET

    def __init__(self, *script, otherwise=ACCEPT):
        self.script = deque(script)
        self.otherwise = otherwise
        self.built = 0
        self.compared_with = []
        self.earlier_scores = []

    @contextmanager
    def deciding(self, decision):
        """For ink from the screen, which may be compared both before and after "Done"."""
        usual, self.otherwise = self.otherwise, decision
        try:
            yield
        finally:
            self.otherwise = usual

    def at(self, preset):
        self.judged_at = preset
        return self

    def warm_up(self):
        pass

    def build_template(self, enrolled, learned=()):
        self.built += 1
        return _Template(len(enrolled) + len(learned))

    def verify_any(self, templates, ink, earlier_scores=()):
        self.earlier_scores = list(earlier_scores)
        self.compared_with = [template.references for template in templates]
        decision = self.script.popleft() if self.script else self.otherwise
        return len(templates) - 1, decision() if callable(decision) else decision


class Desk:
    """A service on `data`, and the steps that most tests take with it."""

    def __init__(self, data):
        self.data = data
        self.clock = FakeClock()
        self.verifier = ScriptedVerifier()
        self._attempts = count(100)
        self.service = self.another(create=True)

    def another(self, **how):
        """A second connection, as another process would have."""
        return Service.open(self.data, clock=self.clock, verifier=self.verifier, **how)

    def restart(self, settings=None):
        self.service.close()
        if settings is not None:
            (self.data / "settings.toml").write_text(settings)
        self.service = self.another()

    @property
    def visits(self):
        return self.service.visits

    @property
    def signers(self):
        return self.service.signers

    def ink(self, writer=1):
        return scribble(writer, next(self._attempts))

    def enrol(self, signer="ana", writer=1, visit_id=None, **details):
        enrolment = Enrolment(signer, **details)
        return self.signers.enrol_reviewed(enrolment, _samples(writer), STAFF, visit_id)

    def start(self, signer="ana", **request):
        return self.visits.open(Request(signer=signer, **request), claim=True)

    def sign(self, visit, *decisions):
        for decision in decisions:
            self.verifier.script = deque([decision])
            visit = self.visits.submit(visit.id, self.ink())
        return visit

    def once(self, decision, signer="ana", ink=None, **request):
        self.verifier.script = deque([decision])
        return self.visits.verify_once(Request(signer=signer, **request), ink or self.ink())

    def log(self, kind=None):
        return [row for row in log_rows(self.service.store) if kind in (None, row["kind"])]

    def sealed_ink(self, subject):
        """The payloads that hold a subject's ink, as they lie in the store."""
        query = "SELECT kind, sealed FROM events JOIN payloads USING (position) WHERE subject = ?"
        return sorted(
            one for kind, one in self.sql(query, subject) if kind in kinds_with(Trait.INK)
        )

    def faults(self, *vouchers):
        return verify_log(self.service.store, vouchers).faults

    def sql(self, statement, *values):
        with closing(sqlite3.connect(self.data / "store.db")) as db, db:
            return db.execute(statement, values).fetchall()


@pytest.fixture
def desk(tmp_path):
    made = Desk(tmp_path / "data")
    yield made
    made.service.close()


def command(capsys, *arguments):
    """Runs `sigkiosk ... --json`, and gives its exit status and the one object that it printed."""
    capsys.readouterr()
    status = run([*map(str, arguments), "--json"])
    printed = capsys.readouterr()
    assert "Traceback" not in printed.err
    return status, json.loads(printed.out)


def snapshot(folder):
    """Every file's bytes. Another process reads them: closing a file would drop SQLite's locks."""
    packed = subprocess.run(["tar", "-C", folder, "-c", "."], capture_output=True, check=True)
    with tarfile.open(fileobj=BytesIO(packed.stdout)) as tar:
        return {one.name[2:]: tar.extractfile(one).read() for one in tar if one.isfile()}
