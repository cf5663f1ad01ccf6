"""Prometheus metrics. Every label comes from a fixed set, so none can hold a name."""

import threading

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    disable_created_metrics,
    generate_latest,
)

from kiosk.api.status import TerminalStatus
from kiosk.service.service import Service
from kiosk.service.visits.visit import Outcome

MEDIA_TYPE = "text/plain; version=0.0.4; charset=utf-8"

_BUCKETS_S = (0.005, 0.025, 0.1, 0.5, 2.5)


class Metrics:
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
        self._gauges: dict[str, Gauge] = {}

    def count_call(self, operation: str, status: int, taken_s: float) -> None:
        self._calls.labels(operation, status).inc()
        self._call_seconds.observe(taken_s)

    def scrape(self, status: TerminalStatus, long_polls: int) -> bytes:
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
            return generate_latest(self._registry)

    def _set(self, name: str, meaning: str, value: float) -> None:
        if name not in self._gauges:
            self._gauges[name] = Gauge(f"sigkiosk_{name}", meaning, registry=self._registry)
        self._gauges[name].set(value)
