"""How the terminal is, with nothing about any person."""

import shutil
from typing import TYPE_CHECKING

from pydantic import BaseModel, Field

from drivers.pen import Cause
from kiosk.service.visits.visit import Status

if TYPE_CHECKING:
    from kiosk.api.context import Context


class PadStatus(BaseModel):
    connected: bool
    model: str | None
    problem: Cause | None


class StoreStatus(BaseModel):
    ok: bool = Field(description="False from a failure until a write works again.")
    problem: str | None = Field(examples=["disk-full"])
    free_bytes: int


class QueueStatus(BaseModel):
    waiting: int
    active: int
    referred: int


class TerminalStatus(BaseModel):
    ready: bool = Field(description="It has started, and has a pad and a sound store.")
    busy: bool = Field(description="A new request would be refused as `busy`.")
    terminal: str = Field(description="Its id, as in receipts.")
    name: str
    time: str
    clock_trusted: bool
    pad: PadStatus
    store: StoreStatus
    queue: QueueStatus


def status_of(here: "Context") -> TerminalStatus:
    service, screen, fault = here.service, here.terminal.status, here.service.store.fault()
    visits, now = service.visits, service.now()
    active, referred = visits.count(Status.ACTIVE), visits.count(Status.REFERRED)
    return TerminalStatus(
        ready=screen.ready and screen.pad is not None and fault is None,
        busy=visits.is_full(here.screen_state),
        terminal=service.terminal,
        name=service.settings.name,
        time=now.utc,
        clock_trusted=now.trusted,
        pad=PadStatus(
            connected=screen.pad is not None,
            model=screen.pad.model if screen.pad else None,
            problem=screen.no_pad.cause if screen.no_pad else None,
        ),
        store=StoreStatus(
            ok=fault is None, problem=fault, free_bytes=shutil.disk_usage(service.store.folder).free
        ),
        queue=QueueStatus(waiting=len(visits.waiting()), active=active, referred=referred),
    )
