"""Whether the screen has room for one more request."""

from dataclasses import dataclass

from kiosk.service.errors import BusyError, NoPadError
from kiosk.service.visit import Status
from kiosk.service.visit_steps import has_expired, load
from kiosk.store.transaction import Transaction


@dataclass(frozen=True)
class Lobby:
    """What no record tells: the visit on the screen, and why there is no pad.

    `places` is how many requests may wait behind the one that is being served.
    """

    places: int
    on_screen: str | None = None
    no_pad: str | None = None

    def is_full(self, tx: Transaction) -> bool:
        waiting = (load(tx, visit_id) for visit_id in tx.visits.with_status(Status.WAITING))
        ahead = sum(not has_expired(tx, visit) for visit in waiting)
        ahead += tx.visits.count(Status.ACTIVE)
        # A refer counts only while its customer is still at the screen.
        ahead += self.on_screen is not None and tx.visits.status(self.on_screen) == Status.REFERRED
        return ahead > self.places

    def require_room(self, tx: Transaction) -> None:
        if self.no_pad:
            raise NoPadError(f"the terminal has no pad: {self.no_pad}")
        if self.is_full(tx):
            raise BusyError("the terminal is serving someone else")
