"""Things that happen at a counter, for the journeys' tables."""

import numpy as np

from kiosk.flow.states import FlowEvent as E
from models.ink.ink import Ink
from tests.kiosk.records_support import STAFF

DOT = Ink(np.full(12, 40.0), np.full(12, 20.0), np.ones(12, int), np.arange(12) * 10.0)


def press(event, value=""):
    return lambda c: c.press(event, value)


def enter(text):
    return lambda c: c.enter(text)


def sign(decision):
    return lambda c: c.sign_for(decision)


def till(**request):
    return lambda c: c.till_asks(amount="9.99", currency="EUR", **request)


def wait(seconds):
    return lambda c: c.pass_time(seconds)


def sample(c):
    c.sign(c.ink())


def dot(c):
    c.sign(DOT)


def scribble(c):
    c.write(c.ink())


def unplug(c):
    c.pad.unplug()
    c.wait(lambda: c.terminal.status.pad is None)


def replug(c):
    c.pad.plug_in()
    c.wait(lambda: c.terminal.status.pad)


def till_cancels(c):
    c.service.visits.cancel(c.visit.id)


def staff_page_approves(c):
    c.service.visits.approve(c.visit.id, STAFF, "passport")


def choose_oldest(c):
    c.press(E.CHOOSE, c.flow.view().body.choices[-1].value)


def crash():
    raise RuntimeError("the model fell over")
