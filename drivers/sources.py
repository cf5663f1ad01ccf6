"""From the way a person names a pad, or does not, to a connection."""

from collections.abc import Callable
from pathlib import Path

from drivers.discovery import FoundPad, Rank, find_pads
from drivers.families import FAMILIES, Connection
from drivers.links.linux import RULES_REMEDY
from drivers.pen import Cause, PadError

_REPLAY = "replay"


def source(name: str | None) -> Callable[[], Connection]:
    """How to connect to `KIND:PATH`, or with no name to the best pad found.

    Raises ValueError for a name that could never work.
    """
    if name is None:
        return Finder()
    kind, _, path = name.strip().partition(":")
    if kind == _REPLAY and path:
        from drivers.recordings.files import load_recording
        from drivers.recordings.recording import replay

        recording = load_recording(Path(path).expanduser())
        return lambda: replay(recording)
    if kind not in FAMILIES or not path:
        kinds = ", ".join([*FAMILIES, _REPLAY])
        raise ValueError(f"{name!r} names no pad: write KIND:PATH, with KIND one of {kinds}")
    return lambda: connect(kind, path)


def connect(kind: str, path: str) -> Connection:
    return Connection(FAMILIES[kind], FAMILIES[kind].open(path))


def no_node(pad: FoundPad) -> PadError:
    """Linux's `wacom` driver claims every Wacom device, and then fails on STU pads."""
    message = f"the {pad.description} is plugged in, but the kernel gave it no hidraw node"
    return PadError(Cause.CLAIMED, message, RULES_REMEDY)


class Finder:
    """Connects to the best known pad, and moves up when a better one is plugged in.

    It never moves down: pulling out the pen pad must not leave the touch screen to stand in.
    """

    def __init__(self, root: Path = Path("/")) -> None:
        self._root = root
        self._worst_allowed = Rank.TOUCH_SCREEN
        self._nodes_changed: list[int] | None = None
        self._found: list[FoundPad] = []

    def __call__(self) -> Connection:
        if not (pad := self._best()):
            raise PadError(
                Cause.NOT_FOUND,
                "no known pad is plugged in",
                "Plug one in, or name a serial one, such as --pad wacom4:/dev/ttyUSB0",
            )
        self._worst_allowed = pad.rank
        self._nodes_changed = None  # a pad caught half plugged in must be looked at again
        if not pad.path:
            raise no_node(pad)
        connection = connect(pad.kind, pad.path)
        if pad.rank is not Rank.SIGNATURE_PAD:
            connection.when_idle = self._give_way
        return connection

    def _give_way(self) -> None:
        if (pad := self._best()) and pad.rank < self._worst_allowed:
            raise PadError(Cause.BUSY, f"changing to the {pad.description}", "Wait a moment")

    def _best(self) -> FoundPad | None:
        """Looks through sysfs only when device nodes have come or gone, so waiting is cheap."""
        folders = (self._root / "dev" / name for name in ("", "input", "char"))
        changed = [folder.stat().st_mtime_ns for folder in folders if folder.exists()]
        if changed != self._nodes_changed:
            self._nodes_changed, self._found = changed, find_pads(self._root)
        return next((pad for pad in self._found if pad.rank <= self._worst_allowed), None)
