"""What a protocol may ask of the way to its pad. Any method may raise PadError."""

import errno
import os
import time
from abc import ABC, abstractmethod
from contextlib import suppress
from pathlib import Path

from drivers.pen import Cause, PadError

# An empty read means that the pad has been silent for this long.
READ_WAIT_S = 0.05


class Link(ABC):
    """The way to a pad, from which its bytes are read."""

    path: str

    @abstractmethod
    def read(self) -> bytes:
        """Whatever has arrived, as soon as there is some; nothing after READ_WAIT_S."""

    @abstractmethod
    def close(self) -> None: ...

    def doze(self, seconds: float) -> None:  # noqa: B027
        """Sleeps until there is something to read, for at most that long. A link may decline."""

    def now_s(self) -> float:
        return time.monotonic()

    def pause(self, seconds: float) -> None:
        time.sleep(seconds)


class SerialLink(Link):
    """A link over a serial line, whose settings a greeting may change."""

    @abstractmethod
    def write(self, data: bytes) -> None: ...

    @abstractmethod
    def set_baud(self, baud: int) -> None: ...

    @abstractmethod
    def discard_input(self) -> None: ...


class HidLink(Link):
    """A link to a HID device. Each read is one report."""

    @abstractmethod
    def get_feature(self, report_id: int, length: int) -> bytes | None:
        """The report, id first, or None if the pad refuses."""

    @abstractmethod
    def set_feature(self, report: bytes) -> bool:
        """Whether the pad took the report."""


class EvdevLink(Link):
    """A link to a Linux input device. Reads are the kernel's event records."""

    @abstractmethod
    def describe(self) -> str:
        """The device, in evemu's text format."""


def cannot_open(path: str, code: int | None, access_remedy: str) -> PadError:
    if code in (errno.EACCES, errno.EPERM):
        return PadError(Cause.NO_PERMISSION, f"no permission to open {path}", access_remedy)
    if code in (errno.EBUSY, errno.EAGAIN):
        return PadError(Cause.BUSY, f"another program is using {path}", "Stop that program")
    remedy = "Plug in the pad; `sigkiosk pad list` shows what is there"
    if code in (errno.ENOENT, errno.ENODEV, errno.ENXIO, errno.EIO):
        return PadError(Cause.NOT_FOUND, f"there is no pad at {path}", remedy)
    why = os.strerror(code) if code else "it is another kind of file"
    return PadError(Cause.WRONG_KIND, f"{path} cannot be opened as this pad: {why}", remedy)


def group_remedy(path: str, usual_group: str) -> str:
    group = usual_group
    with suppress(OSError, KeyError, NotImplementedError):
        if (owner := Path(path).group()) != "root":
            group = owner
    return f"Join the group {group} (sudo usermod -aG {group} $USER), then log in again"


def unplugged(path: str) -> PadError:
    return PadError(Cause.UNPLUGGED, f"the pad at {path} was unplugged", "Plug it in again")


def only_noise(path: str) -> PadError:
    return PadError(
        Cause.NOISE,
        f"only noise comes from {path}",
        "Check the cable, and name the pad's kind, which sets the line's speed (see docs/pads.md)",
    )


def no_answer(path: str, expected: str) -> PadError:
    return PadError(
        Cause.NO_ANSWER,
        f"no {expected} answers at {path}",
        "Check the pad's power and cable, and that its kind is named rightly",
    )
