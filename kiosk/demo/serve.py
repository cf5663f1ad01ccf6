"""The demo's till API: beside its window, or with no display and a customer who plays along."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from kiosk.api.server import CannotListenError, serving, staff_link
from kiosk.demo import sample_signers
from kiosk.demo.emulated_kiosk import EmulatedKiosk
from kiosk.demo.scripted_customer import STAFF, ScriptedCustomer, SkippingClock
from kiosk.flow.states import State
from kiosk.flow.terminal import Terminal
from kiosk.service.access.tokens import TokenScope
from kiosk.service.service import Service
from kiosk.settings import DEFAULT_PORT, TillSettings

_EXAMPLE = "/example-till"


@dataclass(frozen=True)
class DemoAccess:
    """How to reach the demo. Its tokens are new at each start, like its data."""

    address: str
    token: str
    staff_token: str

    @property
    def fields(self) -> dict[str, str]:
        return {
            **vars(self),
            "example_till": f"{self.address}{_EXAMPLE}#token={self.token}",
            "staff_page": staff_link(self.address, self.staff_token),
            "operator": sample_signers.OPERATOR,
            "pin": sample_signers.PIN,
        }

    def __str__(self) -> str:
        return (
            "Example till: {example_till}\n"
            "Staff page:   {staff_page}\n"
            "              operator {operator}, PIN {pin}\n"
            "For curl:     URL={address} TOKEN={token}"
        ).format_map(self.fields)


@contextmanager
def serving_demo(
    terminal: Terminal, port: int | None, origins: Sequence[str]
) -> Iterator[DemoAccess]:
    """With no `port` it takes the usual one, or any other if that is in use."""
    tokens = terminal.service.tokens
    secrets = [
        tokens.issue(f"demo-{scope}", scope, STAFF) for scope in (TokenScope.TILL, TokenScope.STAFF)
    ]
    pages = {_EXAMPLE: Path(__file__).with_name("till.html")}
    with ExitStack() as stack:

        def serve_on(port: int) -> str:
            settings = TillSettings(port=port, origins=tuple(origins))
            server = stack.enter_context(serving(terminal, settings, pages))
            assert server is not None
            return server.url

        try:
            address = serve_on(DEFAULT_PORT if port is None else port)
        except CannotListenError:
            if port is not None:
                raise
            address = serve_on(0)
        yield DemoAccess(address, *secrets)


def kiosk_with_scripted_customer(service: Service) -> tuple[EmulatedKiosk, ScriptedCustomer]:
    clock = SkippingClock()
    kiosk = EmulatedKiosk(service, clock=clock)
    return kiosk, ScriptedCustomer(kiosk, clock)


@contextmanager
def running_in_background(
    kiosk: EmulatedKiosk, customer: ScriptedCustomer | None
) -> Iterator[None]:
    """Runs the terminal on a thread of its own. It is ready when this yields, or stopping."""

    def is_ready_or_stopped() -> bool:
        status = kiosk.terminal.status
        return kiosk.terminal.stopping or (status.state is not State.STARTING and bool(status.pad))

    kiosk.pump = None
    threads = [threading.Thread(target=kiosk.terminal.run, name="terminal", daemon=True)]
    threads += [customer.thread] if customer else []
    with kiosk:
        for thread in threads:
            thread.start()
        try:
            kiosk.wait(is_ready_or_stopped)
            yield
        finally:
            kiosk.terminal.stop()
            for thread in threads:
                thread.join()
