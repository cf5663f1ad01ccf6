"""Every kind of pad, and how it is opened, greeted and decoded. A new kind is one entry."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, TypeVar

from drivers.links.link import Link
from drivers.links.linux import EventNode, Hidraw
from drivers.links.serial_port import open_serial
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
    "topaz-hsb": Family(Hidraw, partial(topaz.TopazHsbDecoder, "topaz-hsb")),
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
