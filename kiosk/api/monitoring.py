"""How the terminal is, as a status message and as Prometheus metrics. Neither names a person."""

import math
import threading

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    Info,
    ProcessCollector,
    disable_created_metrics,
    generate_latest,
)
from pydantic import BaseModel, Field

from drivers.pen import Cause
from kiosk.api.headless import Headless
from kiosk.flow.states import State
from kiosk.flow.terminal import Terminal
from kiosk.host import version
from kiosk.service.overview import TerminalOverview
from kiosk.service.service import Service
from kiosk.service.terminal_state import BACKUP_DUE_S
from kiosk.service.visits.visit import Outcome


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


class HubStatus(BaseModel):
    ok: bool = Field(description="In step with the hub within the last minute, with no fault.")
    age_s: int | None = Field(description="Since it was last in step. Null if it never was.")


class BackupStatus(BaseModel):
    age_s: int | None = Field(description="Null if no backup has been made.")
    overdue: bool = Field(description="There is none from the last two days.")


class TerminalStatus(BaseModel):
    ready: bool = Field(description="It has started, and has a sound store and any pad it needs.")
    has_screen: bool = Field(description="False for a server, which takes only remote ink.")
    has_fault: bool = Field(description="Its screen says that it is out of service.")
    busy: bool = Field(description="A new request would be refused as `busy`.")
    terminal: str = Field(description="Its id, as in receipts.")
    name: str
    version: str
    time: str
    clock_trusted: bool
    pad: PadStatus
    store: StoreStatus
    queue: QueueStatus
    sync: HubStatus | None = Field(description="Null for a terminal that is in no fleet.")
    backup: BackupStatus


def status_of(terminal: Terminal | Headless, overview: TerminalOverview) -> TerminalStatus:
    screen, fault = terminal.status, overview.store_fault
    sync, backup_age_s = overview.sync, overview.backup_age_s
    return TerminalStatus(
        ready=screen.ready and (screen.pad is not None or not screen.has_screen) and fault is None,
        has_screen=screen.has_screen,
        has_fault=screen.state is State.FAILSAFE,
        busy=overview.busy,
        terminal=overview.terminal,
        name=terminal.service.settings.name,
        version=version(),
        time=overview.now.utc,
        clock_trusted=overview.now.trusted,
        pad=PadStatus(
            connected=screen.pad is not None,
            model=screen.pad_model,
            problem=screen.no_pad.cause if screen.no_pad else None,
        ),
        store=StoreStatus(ok=fault is None, problem=fault, free_bytes=overview.free_bytes),
        queue=QueueStatus(
            waiting=overview.waiting, active=overview.active, referred=overview.referred
        ),
        sync=sync and HubStatus(ok=sync.ok, age_s=sync.age_s),
        backup=BackupStatus(
            age_s=backup_age_s, overdue=backup_age_s is None or backup_age_s > BACKUP_DUE_S
        ),
    )


METRICS_MEDIA_TYPE = "text/plain; version=0.0.4; charset=utf-8"

_BUCKETS_S = (0.005, 0.025, 0.1, 0.5, 2.5)


class Metrics:
    """The Prometheus metrics. Every label comes from a fixed set, so none can hold a name."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._counted_to = service.revision()
        self._scraping = threading.Lock()
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._calls = Counter(
            "sigkiosk_api_calls", "Calls answered.", ["operation", "status"], registry=registry
        )
        self._call_seconds = Histogram(
            "sigkiosk_api_call_seconds",
            "Time to answer a call, less a long poll's wait.",
            buckets=_BUCKETS_S,
            registry=registry,
        )
        self._outcomes = Counter(
            "sigkiosk_visits", "Visits that ended, however begun.", ["outcome"], registry=registry
        )
        self._open = Gauge(
            "sigkiosk_open_visits", "Visits with no outcome yet.", ["status"], registry=registry
        )
        Info("sigkiosk_build", "The running version.", registry=registry).info(
            {"version": version()}
        )
        self._gauges: dict[str, Gauge] = {}

    def count_call(self, operation: str, status: int, taken_s: float) -> None:
        self._calls.labels(operation, status).inc()
        self._call_seconds.observe(taken_s)

    def scrape(self, status: TerminalStatus, long_polls: int, remote_calls: int) -> bytes:
        """The text of /metrics."""
        with self._scraping:
            outcomes, self._counted_to = self._service.visits.outcomes_since(self._counted_to)
            for outcome in Outcome:
                self._outcomes.labels(outcome).inc(outcomes[outcome])
            for name, count in status.queue:
                self._open.labels(name).set(count)
            self._set("ready", "1 when it can take a signature.", status.ready)
            self._set("pad_connected", "1 when a pad is connected.", status.pad.connected)
            self._set("store_ok", "0 from a failure until a write works.", status.store.ok)
            self._set("store_free_bytes", "Room on the store's disk.", status.store.free_bytes)
            self._set("clock_trusted", "1 when the network or staff set it.", status.clock_trusted)
            self._set("long_polls", "Calls that are waiting for a request.", long_polls)
            self._set("remote_calls", "Calls with files that have no answer yet.", remote_calls)
            self._set_age("backup", "Since the last backup.", status.backup.age_s)
            if status.sync:
                self._set("sync_ok", "1 when in step with the hub.", status.sync.ok)
                self._set_age("sync", "Since it was last in step with the hub.", status.sync.age_s)
            return generate_latest(self._registry)

    def _set_age(self, name: str, meaning: str, age_s: int | None) -> None:
        # Infinite if it never happened, so that an alert on the age fires then too.
        self._set(f"{name}_age_seconds", meaning, math.inf if age_s is None else age_s)

    def _set(self, name: str, meaning: str, value: float) -> None:
        if name not in self._gauges:
            self._gauges[name] = Gauge(f"sigkiosk_{name}", meaning, registry=self._registry)
        self._gauges[name].set(value)
