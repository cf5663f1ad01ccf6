"""The ASCII commands that Wacom's serial protocols IV and V share."""

import re
from dataclasses import dataclass

from drivers.links.link import SerialLink, no_answer
from drivers.pen import Cause, PadError

BAUD = 9600

_QUERY_TIMEOUT_S = 1.0
_PROTOCOL_V_PREFIXES = ("GD", "XD")
_MODEL = re.compile(r"~#([A-Z]{2}[ -~]*?)(?:[ ,]*V(\d{1,2})\.(\d{1,2})[-,\d]*|(?=\r))")
_SETTINGS = re.compile(r"~R[0-9A-Fa-f]{8},\d+,\d+,(\d{1,5}),(\d{1,5})")
_SIZE = re.compile(r"~C(\d{1,6}), ?(\d{1,6})")


@dataclass(frozen=True)
class WacomModel:
    """What a serial Wacom tablet says of its model."""

    name: str
    rom: tuple[int, int] | None

    @property
    def prefix(self) -> str:
        return self.name[:2]

    @property
    def kind(self) -> str:
        return "wacom5" if self.prefix in _PROTOCOL_V_PREFIXES else "wacom4"


def parse_model(reply: str) -> WacomModel:
    if not (found := _MODEL.search(reply + "\r")):
        raise ValueError(f"{reply!r} names no Wacom model")
    return WacomModel(found[1], (int(found[2]), int(found[3])) if found[2] else None)


def parse_lines_per_inch(reply: str) -> tuple[int, int] | None:
    return _two_positive_numbers(_SETTINGS, reply)


def parse_size(reply: str) -> tuple[int, int] | None:
    return _two_positive_numbers(_SIZE, reply)


def _two_positive_numbers(pattern: re.Pattern[str], reply: str) -> tuple[int, int] | None:
    found = pattern.search(reply)
    return (int(found[1]), int(found[2])) if found and int(found[1]) * int(found[2]) else None


def reset_and_identify(link: SerialLink, kind: str) -> str:
    """Brings a tablet left at any speed to 9600 baud, stopped, and gives its model reply."""
    for baud in (38400, 19200, BAUD):
        link.set_baud(baud)
        link.write(b"\r$")
        link.pause(0.25)
        link.write(b"\r#")
        link.pause(0.075)
    send(link, "SP")
    link.pause(0.03)
    link.discard_input()

    if not (reply := _ask(link, "~#", _MODEL)):
        raise no_answer(link.path, "Wacom tablet")
    if (model := parse_model(reply)).kind != kind:
        raise PadError(
            Cause.WRONG_KIND,
            f"the tablet at {link.path} is a {model.name}, which speaks another protocol",
            f"Name it {model.kind}:{link.path}",
        )
    return reply


def ask_settings(link: SerialLink) -> str:
    return _ask(link, "~R", _SETTINGS)


def ask_size(link: SerialLink) -> str:
    return _ask(link, "~C", _SIZE)


def send(link: SerialLink, *commands: str) -> None:
    link.write("".join(f"{command}\r" for command in commands).encode())


def _ask(link: SerialLink, query: str, reply: re.Pattern[str]) -> str:
    """The reply, or nothing. Other text may surround it, and silence may stand for its CR."""
    send(link, query)
    heard, found = "", None
    deadline_s = link.now_s() + _QUERY_TIMEOUT_S
    while (now_s := link.now_s()) < deadline_s:
        if data := link.read():
            heard = (heard + data.decode("latin-1"))[-1024:]
            if not found and reply.search(heard):
                deadline_s = now_s + 0.2
            found = reply.search(heard)
        if found and "\r" in heard[found.end() :]:
            break
    return found[0] if found else ""
