"""Every kind of pad, and how it is opened, greeted and decoded. A new kind is one entry."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, TypeVar

from drivers.links.link import Link
from drivers.links.serial_port import open_serial
from drivers.protocols import wacom4, wacom_commands
from drivers.protocols.decoder import Decoder, Replies

_Link = TypeVar("_Link", bound=Link)


@dataclass(frozen=True)
class Family(Generic[_Link]):
    open: Callable[[str], _Link]
    decoder: Callable[[Replies], Decoder]
    greet: Callable[[_Link], Replies] = lambda _: {}
    clear_screen: Callable[[_Link], None] = lambda _: None


FAMILIES: dict[str, Family[Any]] = {
    "wacom4": Family(
        partial(open_serial, baud=wacom_commands.BAUD), wacom4.Wacom4Decoder, wacom4.greet
    ),
}
