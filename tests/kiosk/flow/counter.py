"""A whole terminal on an emulated pad and a real store. Only its verdicts are scripted."""

import time
from contextlib import contextmanager
from itertools import count

from kiosk.demo.emulated_kiosk import EmulatedKiosk
from kiosk.demo.sample_signers import OPERATOR, PIN
from kiosk.flow.jobs.job import no_fonts
from kiosk.flow.states import FlowEvent, State
from kiosk.locale.phrases import translate
from kiosk.service.service import Service
from kiosk.service.signers.enrolment_request import Enrolment
from kiosk.service.visits.visit import Request
from kiosk.settings import ScreenSettings, Settings
from models.synthetic.writer import Writer
from tests.kiosk.records_support import STAFF, ScriptedVerifier

WRITER = Writer(3)


class Counter(EmulatedKiosk):
    """Its clock stands still until `pass_time`, so that a slow machine times nothing out."""

    def __init__(self, service, device=None, load_fonts=no_fonts):
        self.now_s = 1000.0
        super().__init__(service, device, clock=lambda: self.now_s, load_fonts=load_fonts)
        self.pump = lambda: self.terminal.step(0.01)
        self.attempts = count(100)
        self.flow = self.terminal.flow
        self.asked = None

    def wait(self, condition):
        give_up_s = time.monotonic() + 60

        def met():
            assert time.monotonic() < give_up_s, f"stuck in {self.state}"
            return condition()

        super().wait(met)

    def pass_time(self, seconds):
        self.now_s += seconds
        self.until_quiet()

    def until_quiet(self):
        """The worker takes its work in order, so this outlasts all that it was given."""
        for _ in range(2):
            self._settle()
            done = []
            self.terminal.worker.submit(lambda: True, done.append)
            self.wait(done.__len__)
        self._settle()

    def ink(self):
        return WRITER.genuine(next(self.attempts))

    def sign_for(self, decision):
        self._settle()  # A touch may still be opening the signing screen, which takes no ink yet.
        with self.service.verifier.deciding(decision):
            self.sign(self.ink())

    def till_asks(self, **request):
        self.asked = self.service.visits.open(Request(till="till", **request))
        self.until_quiet()

    def walk_up(self, signer="42"):
        self.press(FlowEvent.NEXT)
        self.enter(signer)

    @property
    def visit(self):
        """As it stands on disk."""
        self.until_quiet()
        visits = self.service.visits
        return visits.get(self.asked.id) if self.asked else visits.latest(1)[0]

    @property
    def problem(self):
        return translate(self.flow.view().body.problem, "en")


@contextmanager
def open_counter(data, device=None, operator=True, load_fonts=no_fonts, **screen):
    consent = {name: screen.pop(name) for name in list(screen) if name.startswith("consent_")}
    settings = Settings(name="Shop", **consent, screen=ScreenSettings(**screen))
    with Service.open(data, create=True, settings=settings, verifier=ScriptedVerifier()) as service:
        if operator:
            service.operators.add(OPERATOR, PIN, STAFF)
        samples = [WRITER.genuine(attempt) for attempt in range(5)]
        service.signers.enrol(Enrolment("42", "Ana Private"), samples, STAFF)
        with Counter(service, device, load_fonts) as counter:
            counter.until(State.IDLE)
            yield counter
