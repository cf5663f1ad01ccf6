"""A recording of a pad, our own file format for it, and playing it once as a pad."""

import json
import time
from collections import deque
from dataclasses import dataclass, field
from typing import Any

from drivers.families import FAMILIES, Connection, Family
from drivers.links.link import READ_WAIT_S, Link, only_noise
from drivers.pen import PadInfo, PenEvent
from drivers.protocols.decoder import Decoder, Replies
from drivers.protocols.intuos_pro import IntuosProDecoder

FORMAT, VERSION = "sigkiosk-pad-recording", 1

_DECODERS = {kind: family.decoder for kind, family in FAMILIES.items()}
_DECODERS["intuos-pro"] = IntuosProDecoder


@dataclass(frozen=True)
class Recording:
    """The bytes that a pad sent, with their times and what is needed to decode them."""

    kind: str
    replies: Replies
    received: list[tuple[float, bytes]] = field(default_factory=list)  # seconds, and one read

    def decoder(self) -> Decoder:
        """Raises ValueError if the recording does not say enough about its pad."""
        if self.kind not in _DECODERS:
            raise ValueError(f"it comes from an unknown kind of pad, {self.kind!r}")
        try:
            return _DECODERS[self.kind](self.replies)
        except KeyError as error:
            raise ValueError(f"it lacks the pad's reply {error}") from error

    def decode(self) -> tuple[PadInfo, list[PenEvent]]:
        """Raises PadError if the line gave only noise."""
        decoder = self.decoder()
        events = [event for time_s, data in self.received for event in decoder.feed(data, time_s)]
        if decoder.is_noisy:
            raise only_noise("the recorded pad")
        return decoder.pad, events


def to_json(recording: Recording) -> str:
    start_s = recording.received[0][0] if recording.received else 0
    document = {
        "format": FORMAT,
        "version": VERSION,
        "kind": recording.kind,
        "replies": dict(recording.replies),
        "received": [f"{time_s - start_s:.6f} {data.hex()}" for time_s, data in recording.received],
    }
    return json.dumps(document, indent=1) + "\n"


def from_json(document: dict[str, Any]) -> Recording:
    if document["version"] != VERSION:
        raise ValueError(f"it is of version {document['version']!r}; a newer sigkiosk may read it")
    replies = {name: str(reply) for name, reply in document["replies"].items()}
    received = []
    for line in document["received"]:
        time_s, _, data = line.strip().partition(" ")
        try:
            received.append((float(time_s), bytes.fromhex(data)))
        except ValueError:
            raise ValueError(f"this is not a time followed by hex bytes: {line[:60]!r}") from None
    return Recording(str(document["kind"]), replies, received)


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
