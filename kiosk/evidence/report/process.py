"""Has a report made by a process of its own, at a low priority.

On one of the kiosk's threads, its seconds of Python would make a verdict wait for the interpreter's
lock again and again. The process only reads the store, so no writer waits for it either.
"""

import os
import subprocess
import sys
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import IO

from kiosk.errors import CannotRunError
from kiosk.service.period import Period
from kiosk.service.service import Service
from kiosk.store.codec import encode

_NICENESS = 10
_DONE_WITHIN_S = 600


class ReportForm(StrEnum):
    JSON = "json"
    HTML = "html"
    CSV = "csv"


class ReportFailedError(CannotRunError):
    code = "report-failed"


@dataclass(frozen=True)
class ReportOrder:
    """What the process reads on its input. It gets the key, since unsealing that can be slow."""

    database: Path
    master_key: bytes = field(repr=False)
    period: Period
    form: ReportForm
    shop: str


def write_report(service: Service, period: Period, form: ReportForm, file: IO[bytes]) -> None:
    with service.store.reading() as tx:
        master_key = tx.keyring.master
    order = ReportOrder(service.store.path, master_key, period, form, service.settings.name)
    try:
        with subprocess.Popen(
            [sys.executable, "-P", "-m", "kiosk.evidence.report"],
            env={**os.environ, "PYTHONPATH": str(Path(__file__).parents[3])},
            stdin=subprocess.PIPE,
            stdout=file,
            stderr=subprocess.DEVNULL,  # A traceback could quote a name into the journal.
        ) as process:
            try:
                os.setpriority(os.PRIO_PROCESS, process.pid, max(_NICENESS, os.nice(0)))
                process.communicate(encode(order), _DONE_WITHIN_S)
            finally:
                process.kill()
    except subprocess.TimeoutExpired:
        raise ReportFailedError("the report took too long: ask for a shorter period") from None
    except OSError as error:
        raise ReportFailedError(f"the report could not be started: {error}") from None
    if process.returncode:
        raise ReportFailedError("the report could not be made: `sigkiosk report` will say why")
