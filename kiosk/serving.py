"""The whole server: a terminal's API and fleet sync, with no screen and no pad."""

import signal
import time
from collections.abc import Callable

from kiosk.api.headless import Headless
from kiosk.api.server import ApiServer
from kiosk.errors import CannotRunError
from kiosk.fleet.background import syncing
from kiosk.service.service import Service
from kiosk.service.withdrawals import copying_when_possible
from kiosk.watchdog import notify_systemd

_LOOK_EVERY_S = 0.2


def serve_until_stopped(service: Service, jobs: int, on_ready: Callable[[str], None]) -> None:
    """Serves with that many workers until SIGTERM. `on_ready` gets the address."""
    signals: list[int] = []
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda received, _: signals.append(received))
    terminal = Headless(service, jobs)
    # It listens first, so that beside a running kiosk it fails before it ends that one's visit.
    server = ApiServer(terminal, service.settings.till, {})

    def wait_until(condition: Callable[[], bool]) -> bool:
        while not (signals or condition()):
            if terminal.fault:
                raise terminal.fault
            if not server.alive:
                raise CannotRunError("the API has stopped")
            time.sleep(_LOOK_EVERY_S)
        return not signals

    try:
        service.recover()
        with syncing(service.replica, lambda: True), copying_when_possible(service.store):
            if wait_until(lambda: terminal.has_started):
                notify_systemd("READY=1")
                on_ready(server.url)
                wait_until(lambda: False)
    finally:
        server.stop()
