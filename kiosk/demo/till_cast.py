"""The test signers, one for each way in which a till's request can end."""

from collections.abc import Callable, Iterator
from enum import StrEnum
from itertools import count
from zlib import crc32

import numpy as np

from kiosk.demo.cast import OPERATOR, SAMPLES, SIGNERS
from kiosk.service import history
from kiosk.service.access.staff import Staff
from kiosk.service.events import Kind
from kiosk.service.lockout import FAILURES_BEFORE_LOCK
from kiosk.service.service import Service
from kiosk.service.signers.signer import Enrolment, require_signer
from models.ink.ink import Ink
from models.synthetic.writer import Writer

STAFF = Staff(OPERATOR)


class Part(StrEnum):
    """Each value is a signer's id."""

    ACCEPT = "test-accept"
    REJECT = "test-reject"
    REFER = "test-refer"
    STAFF_APPROVED = "test-staff-approved"
    DECLINED = "test-declined"
    EXPIRED = "test-expired"
    LOCKED = "test-locked"
    SUSPENDED = "test-suspended"
    FAILED = "test-failed"
    BUSY = "test-busy"
    NO_PAD = "test-no-pad"
    ENROLMENT_FAILED = "test-enrolment-failed"  # the only one who is not enrolled


_SIGN_WITH_A_DASH = (Part.REFER, Part.STAFF_APPROVED)
_STEADY_WRITER = next(iter(SIGNERS.values()))[1]
_STRANGER = Writer(99)
_CLEAR_OF_REPLAY = 1.25


def enrol_cast(service: Service) -> None:
    for part in Part:
        if part is not Part.ENROLMENT_FAILED:
            inks = [_hand_of(part)(attempt) for attempt in range(SAMPLES)]
            name = f"Test {part.name.replace('_', ' ').title()}"
            service.signers.enrol(Enrolment(part.value, name), inks, STAFF)
    service.signers.suspend(Part.SUSPENDED, STAFF)
    # Real failures would take two hours of waiting between them.
    with service.transactions.writing() as tx:
        signer = require_signer(tx, Part.LOCKED)
        for _ in range(FAILURES_BEFORE_LOCK):
            signer, _entry = history.record(tx, signer, Kind.TRY_FAILED, {"running_ms": 0})


def signatures(signer: str) -> Iterator[Ink]:
    """What whoever gives that id writes on the pad, visit after visit."""
    if signer in _SIGN_WITH_A_DASH:
        return _fresh_dashes()
    return map(_STRANGER.genuine if signer == Part.REJECT else _hand_of(signer), count(SAMPLES))


def _hand_of(signer: str) -> Callable[[int], Ink]:
    if signer in _SIGN_WITH_A_DASH:
        return _dash
    if signer in SIGNERS:
        return SIGNERS[signer][1].genuine
    return (_STEADY_WRITER if signer in tuple(Part) else Writer(crc32(signer.encode()))).genuine


def _dash(attempt: int) -> Ink:
    """A mark too simple to protect anything, which is referred however well it matches."""
    # The enrolled ones vary more, so that each later one lies well within their spread.
    wobble_mm = 0.9 if attempt < SAMPLES else 0.6
    time = np.linspace(0, 1, 90)
    waves = np.sin(np.pi * np.arange(2, 8)[:, None] * time)
    off_x, off_y = np.random.default_rng(attempt).normal(0, wobble_mm, (2, len(waves))) @ waves
    along = time**2 * (3 - 2 * time)
    x_mm = 20 + 50 * along + 0.6 * off_x
    y_mm = 30 - 6 * along + 4 * np.sin(2 * np.pi * along) + off_y
    pressure = 0.3 + 0.4 * np.sin(np.pi * time)
    return Ink(x_mm, y_mm, np.ones(len(time), int), 890 * time, pressure)


def _fresh_dashes() -> Iterator[Ink]:
    """Two dashes can be so alike that one passes for a replay. Those are left out."""
    from models.copies.earlier import EarlierSignatures

    earlier = EarlierSignatures()
    for attempt, ink in enumerate(map(_dash, count())):
        if attempt < SAMPLES or earlier.pen_gap(ink) > _CLEAR_OF_REPLAY:
            earlier.add_ink(ink)
            if attempt >= SAMPLES:
                yield ink
