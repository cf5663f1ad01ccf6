"""Every kind of pad, and the connection to one from its greeting until it goes away."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Generic, TypeVar

from drivers.links.link import Link
from drivers.links.linux import EventNode, Hidraw
from drivers.links.serial_port import open_serial
from drivers.pen import PenEvent, PenSample
from drivers.protocols import epad, evdev, isdv4, stu, stu_serial, topaz, wacom4, wacom5
from drivers.protocols.decoder import Decoder, Replies
from drivers.protocols.wacom_commands import BAUD as WACOM_BAUD

_Link = TypeVar("_Link", bound=Link)


@dataclass(frozen=True)
class Family(Generic[_Link]):
    """A kind of pad: how it is opened, greeted and decoded."""

    open: Callable[[str], _Link]
    decoder: Callable[[Replies], Decoder]
    greet: Callable[[_Link], Replies] = lambda _: {}
    clear_screen: Callable[[_Link], None] = lambda _: None


FAMILIES: dict[str, Family[Any]] = {
    "wacom4": Family(partial(open_serial, baud=WACOM_BAUD), wacom4.Wacom4Decoder, wacom4.greet),
    "wacom5": Family(partial(open_serial, baud=WACOM_BAUD), wacom5.Wacom5Decoder, wacom5.greet),
    "isdv4": Family(partial(open_serial, baud=isdv4.BAUDS[0]), isdv4.Isdv4Decoder, isdv4.greet),
    **{
        kind: Family(
            partial(open_serial, baud=model.baud, odd_parity=True),
            partial(topaz.TopazDecoder, kind),
            clear_screen=partial(topaz.clear_screen, model),
        )
        for kind, model in topaz.SERIAL_MODELS.items()
    },
    **{kind: Family(Hidraw, partial(topaz.TopazHsbDecoder, kind)) for kind in topaz.HSB_MODELS},
    "stu": Family(partial(Hidraw, writable=True), stu.StuDecoder, stu.greet, stu.clear_screen),
    "stu-serial": Family(
        partial(open_serial, baud=stu_serial.BAUDS[0]),
        stu_serial.StuSerialDecoder,
        stu_serial.greet,
        stu_serial.clear_screen,
    ),
    "epad": Family(Hidraw, epad.EpadDecoder),
    "evdev": Family(EventNode, evdev.EvdevDecoder, evdev.greet),
}


# A still pen may send nothing, so a stroke outlasts far more silence than hovering does.
_SILENT_STROKE_S = 1.0
_IDLE_CHECK_S = 0.5
# A pad at the wrong speed makes noise only while it is written on, and staff must read why.
_NOISE_LASTS_S = 10.0
# With no pen near there is no silence to time, and waking is all that an idle pad costs.
_DOZE_S = 0.2


class Connection:
    """A pad that has answered its greeting, and whose samples can be read."""

    def __init__(self, family: Family[Any], link: Link) -> None:
        """Greets the pad. From here on the link is this connection's to close."""
        try:
            self.replies = family.greet(link)
            self._decoder = family.decoder(self.replies)
        except BaseException:
            link.close()
            raise
        self.pad = self._decoder.pad
        self.link = link
        self.on_bytes: Callable[[float, bytes], None] = lambda _time_s, _data: None
        self.when_idle: Callable[[], None] = lambda: None
        self._family = family
        self._last: PenSample | None = None
        self._heard_s = self._idle_s = link.now_s()

    def poll(self) -> list[PenEvent]:
        """Waits briefly for the pad. Raises PadError once it is gone."""
        if not self._pen_is_near and self.link.now_s() - self._heard_s > _SILENT_STROKE_S:
            self.link.doze(_DOZE_S)
        data = self.link.read()
        now_s = self.link.now_s()
        if not data:
            return self._after_silence(now_s)
        self._heard_s = now_s
        self.on_bytes(now_s, data)
        events = self._decoder.feed(data, now_s)
        for event in events:
            if isinstance(event, PenSample):
                self._last = event
        return events

    @property
    def is_noisy(self) -> bool:
        """Whether what has come lately was mostly junk."""
        return self._decoder.is_noisy

    @property
    def _pen_is_near(self) -> bool:
        return self._last is not None and self._last.in_range

    def _after_silence(self, now_s: float) -> list[PenEvent]:
        """Not every pad says that the pen has left."""
        if now_s - self._heard_s > _NOISE_LASTS_S:
            self._decoder.forget_noise()
        last = self._last
        if last is None or not last.in_range:
            if now_s - self._idle_s > _IDLE_CHECK_S:
                self._idle_s = now_s
                self.when_idle()
            return []
        # The kernel passes on only changes, but it always reports a lift.
        kernel_will_tell = self.pad.kind == "evdev"
        if last.touching and (kernel_will_tell or now_s - self._heard_s < _SILENT_STROKE_S):
            return []
        self._last = None
        gone = replace(last, time_s=now_s, touching=False, in_range=False, assumed=True)
        return [replace(gone, pressure=last.pressure and 0.0, junk_bytes=0)]

    def clear_screen(self) -> None:
        self._family.clear_screen(self.link)

    def close(self) -> None:
        self.link.close()
