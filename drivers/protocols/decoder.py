"""What all decoders share, and the framing of serial pads, whose packets start with a top bit."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping

from drivers.pen import PadInfo, PenEvent, PenSample

# What a pad said about itself when greeted, as text. A recording keeps it for the decoder.
Replies = Mapping[str, str]

# A pen may reach past the maximum that its pad declares. Beyond this many times that, it is noise.
MOST_REACH = 1.25

# A pen that was silent for this long has been away, whether or not the pad said so.
_AWAY_S = 0.25
# The line is noisy once junk has outnumbered good bytes by this many, and until they catch up.
_NOISE_BYTES = 300


class Decoder(ABC):
    """The base of every pad's decoder.

    Bytes in, samples out. No input raises, and the state has a fixed size.
    """

    def __init__(self, pad: PadInfo) -> None:
        self.pad = pad
        self._junk_bytes = 0
        self._last: PenSample | None = None  # while the pen is in range
        self._events: list[PenEvent] = []
        self._time_s = 0.0
        self._clocked = False
        self._excess_junk = 0
        self.is_noisy = False

    def forget_noise(self) -> None:
        self._excess_junk, self.is_noisy = 0, False

    def feed(self, data: bytes, arrival_s: float) -> list[PenEvent]:
        self._decode(data, arrival_s)
        self._excess_junk = min(max(self._excess_junk - len(data), 0), _NOISE_BYTES)
        self.is_noisy = self._excess_junk >= (1 if self.is_noisy else _NOISE_BYTES)
        events, self._events = self._events, []
        return events

    @abstractmethod
    def _decode(self, data: bytes, arrival_s: float) -> None:
        """Sets `_time_s`, and calls `_pen`, `_leave` and `_skip` for what it finds."""

    def _pen(self, x_mm: float, y_mm: float, touching: bool, pressure: float | None) -> None:
        if pressure is not None and not touching:
            pressure = 0.0  # a resting nib seldom reads zero
        self._last = self._report(x_mm, y_mm, touching, pressure, True, False)

    def _leave(self, was_hand: bool = False) -> None:
        """Pads put zeros or stale numbers in such a packet, so its position is never used."""
        if last := self._last:
            pressure = None if last.pressure is None else 0.0
            self._report(last.x_mm, last.y_mm, False, pressure, False, was_hand)
            self._last = None

    def _skip(self, byte_count: int) -> None:
        self._junk_bytes += byte_count
        self._excess_junk += 2 * byte_count  # `feed` takes one off for every byte

    def _report(
        self,
        x_mm: float,
        y_mm: float,
        touching: bool,
        pressure: float | None,
        in_range: bool,
        was_hand: bool,
    ) -> PenSample:
        sample = PenSample(
            self._time_s,
            x_mm,
            y_mm,
            touching,
            pressure,
            in_range,
            self._clocked,
            self._junk_bytes,
            was_hand=was_hand,
        )
        self._junk_bytes = 0
        self._events.append(sample)
        return sample


class EraserSwitch:
    """One bit is both the second side switch and the eraser.

    It is the eraser only if it has been set ever since the pen came into range.
    """

    def __init__(self) -> None:
        self._erasing = True
        self._seen_s = 0.0

    def leave(self) -> None:
        self._erasing = True

    def is_eraser(self, switch: bool, time_s: float) -> bool:
        self._erasing = switch and (self._erasing or time_s - self._seen_s > _AWAY_S)
        self._seen_s = time_s
        return self._erasing


_PIECE = re.compile(rb"[\x80-\xff][\x00-\x7f]*|[\x00-\x7f]+")


class Framer:
    """Cuts a stream into packets, however it arrives.

    `lengths` gives the lengths, shortest first, that a packet with this start may have. The
    packet is handed over at the shortest. `skip` is told of bytes that fit no packet.
    """

    def __init__(
        self, lengths: Callable[[bytes], tuple[int, ...]], skip: Callable[[int], None]
    ) -> None:
        self._lengths_of = lengths
        self._skip = skip
        self._unfinished = b""
        self._lengths: tuple[int, ...] = (0,)
        self._surplus = 0

    def packets(self, data: bytes) -> Iterator[bytes]:
        for piece in _PIECE.findall(data):
            if piece[0] & 0x80:
                if self._unfinished:
                    self._skip(len(self._unfinished))
                elif self._surplus and self._lengths[0] + self._surplus not in self._lengths:
                    self._skip(self._surplus)
                self._unfinished = piece
            elif self._unfinished:
                self._unfinished += piece
            else:
                self._surplus += len(piece)
                if self._lengths[0] + self._surplus > self._lengths[-1]:
                    # Told at once, since on a line at the wrong speed no packet may ever start.
                    self._skip(self._surplus)
                    self._lengths, self._surplus = (0,), 0
                continue
            self._lengths = self._lengths_of(self._unfinished)
            self._surplus = len(self._unfinished) - self._lengths[0]
            if self._surplus >= 0:
                packet, self._unfinished = self._unfinished[: self._lengths[0]], b""
                yield packet


class FramedDecoder(Decoder):
    """A decoder for packets of which only the first byte has its top bit set."""

    def __init__(self, pad: PadInfo) -> None:
        super().__init__(pad)
        self._framer = Framer(self._lengths, self._skip)

    def _decode(self, data: bytes, arrival_s: float) -> None:
        for packet in self._framer.packets(data):
            self._time_s = arrival_s
            self._packet(packet)

    @abstractmethod
    def _lengths(self, start: bytes) -> tuple[int, ...]: ...

    @abstractmethod
    def _packet(self, b: bytes) -> None: ...
