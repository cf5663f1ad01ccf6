"""A recording as a pad: played once in real time, after which the pad lies idle."""

import time
from collections import deque

from drivers.connection import Connection
from drivers.families import Family
from drivers.links.link import READ_WAIT_S, Link
from drivers.recordings.recording import Recording


class _ReplayLink(Link):
    path = "a recording"

    def __init__(self, recording: Recording) -> None:
        self._unplayed = deque(recording.received)
        self._now_s = time.monotonic()
        self._shift_s = self._now_s - (self._unplayed[0][0] if self._unplayed else 0)

    def read(self) -> bytes:
        data = b""
        if self._unplayed and self._unplayed[0][0] + self._shift_s <= self._now_s + READ_WAIT_S:
            recorded_s, data = self._unplayed.popleft()
            self._now_s = max(self._now_s, recorded_s + self._shift_s)
        else:
            self._now_s += READ_WAIT_S
        time.sleep(max(0, self._now_s - time.monotonic()))
        return data

    def now_s(self) -> float:
        """The recorded time, so that a busy machine changes nothing."""
        return self._now_s

    def close(self) -> None:
        self._unplayed.clear()


def replay(recording: Recording) -> Connection:
    link = _ReplayLink(recording)
    family = Family(lambda _: link, lambda _: recording.decoder(), lambda _: recording.replies)
    return Connection(family, link)
