"""Short tunes that confirm a press, warn of a time limit and tell the outcomes apart."""

import logging
from enum import Enum

import numpy as np
import pygame

from kiosk.flow.states import State
from kiosk.flow.view import NoticeBody, Tone, View

_RATE_HZ = 48_000
_VOLUME = 0.4
# A note that starts or stops at once clicks.
_FADE_S = 0.006

_log = logging.getLogger(__name__)


class Tune(Enum):
    """Notes, as (hertz, seconds). They differ in rhythm and direction, and not in pitch alone."""

    PRESS = ((1200, 0.03),)
    TIME_IS_SHORT = ((880, 0.08), (0, 0.08)) * 3
    ACCEPTED = ((523, 0.1), (659, 0.1), (784, 0.25))
    NOT_ACCEPTED = ((440, 0.25), (294, 0.45))
    NEEDS_STAFF = ((587, 0.25), (0, 0.12), (587, 0.25))
    SAVED = ((659, 0.35),)
    ENDED = ((392, 0.12),)


_TUNES = {
    Tone.GOOD: Tune.ACCEPTED,
    Tone.BAD: Tune.NOT_ACCEPTED,
    Tone.CAUTION: Tune.NEEDS_STAFF,
    Tone.BRAND: Tune.SAVED,
    Tone.PLAIN: Tune.ENDED,
}
_OUTCOMES = (
    *(State.RESULT, State.RETRY, State.REFERRED, State.HELD),
    *(State.REFUSED, State.FAILSAFE, State.ENROL_FAILED),
)


def tune_between(before: View, now: View) -> Tune | None:
    """The tune that tells of a change on the screen, if it is one to tell of."""
    if now.state in _OUTCOMES and now.state is not before.state:
        return _TUNES[now.body.tone] if isinstance(now.body, NoticeBody) else None
    starts_counting = now.closing_in_s is not None and before.closing_in_s is None
    return Tune.TIME_IS_SHORT if starts_counting and now.state is not State.RESULT else None


class Speaker:
    """Plays tunes without waiting. It is silent if it is off, or if there is no audio device."""

    def __init__(self, is_on: bool) -> None:
        self._sounds: dict[Tune, pygame.mixer.Sound] = {}
        if not is_on:
            return
        try:
            pygame.mixer.init(_RATE_HZ, -16, channels=1, allowedchanges=0)
        except pygame.error as error:
            _log.warning("no sounds: %s", error)
        else:
            self._sounds = {tune: pygame.mixer.Sound(buffer=_samples(tune)) for tune in Tune}

    def play(self, tune: Tune | None) -> None:
        if tune in self._sounds:
            self._sounds[tune].play()


def _samples(tune: Tune) -> bytes:
    notes = []
    for pitch_hz, length_s in tune.value:
        time_s = np.arange(round(length_s * _RATE_HZ)) / _RATE_HZ
        fade = (np.minimum(time_s, length_s - time_s) / _FADE_S).clip(0, 1)
        notes.append(np.sin(2 * np.pi * pitch_hz * time_s) * fade)
    return bytes((np.concatenate(notes) * _VOLUME * 32767).astype(np.int16))
