"""What the terminal is doing now, for a status call and for the staff page.

Every open staff page asks once a second, so each overview is one read of the store. That also
makes its parts agree with each other. Most of a read's work is in the facts around each visit,
so those are kept from one poll to the next, until the log grows.
"""

import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

from kiosk.service import withdrawals
from kiosk.service.replication.replica import Replica
from kiosk.service.signers.signer import Standing, standings_of
from kiosk.service.terminal_state import SyncStatus, backup_age_s
from kiosk.service.transactions import Transactions
from kiosk.service.visits import lifecycle
from kiosk.service.visits.decisions import Case
from kiosk.service.visits.lifecycle import ScreenState
from kiosk.service.visits.visit import Listing, Visit
from kiosk.service.withdrawals import WithdrawalWarning
from kiosk.store.clock import Moment
from kiosk.store.errors import StoreBusyError
from kiosk.store.log.facts import VisitFinishedFacts
from kiosk.store.log.kinds import EventKind
from kiosk.store.transaction import Transaction

MAX_REFERS = 20
RECENT_VISITS = 10

_Overview = TypeVar("_Overview")


@dataclass(frozen=True)
class TerminalOverview:
    """The store and the queue, with nothing about any person.

    `busy` means that a new request would be refused. `store_fault` is an error's code.
    """

    terminal: str
    now: Moment
    busy: bool
    store_fault: str | None
    free_bytes: int
    waiting: int
    active: int
    referred: int
    sync: SyncStatus | None
    backup_age_s: int | None


@dataclass(frozen=True)
class StaffOverview:
    """All that a staff page shows.

    `open` lists the queue, the active visits and the newest refers, and `older_refers` counts
    the rest. `visits` and `signers` are those that the page asked for, less any that were erased.
    """

    terminal: TerminalOverview
    open: list[Case]
    older_refers: int
    recent: list[Case]
    visits: list[Case]
    signers: list[Standing]
    warnings: list[WithdrawalWarning]


class Overviews:
    """The calls that give an overview."""

    def __init__(self, transactions: Transactions, replica: Replica) -> None:
        self._transactions = transactions
        self._replica = replica
        # By the log's position and the visit's id. Each commit drops them, since it may erase.
        self._cases: dict[tuple[int, str], Case] = {}
        transactions.listeners.append(lambda: self._cases.clear())

    def of_terminal(self, screen: ScreenState) -> TerminalOverview:
        fault = self._transactions.store.health.fault()
        return self._read(lambda tx: self._terminal(tx, screen, fault))

    def for_staff(
        self, screen: ScreenState, visit_ids: Sequence[str] = (), subjects: Sequence[str] = ()
    ) -> StaffOverview:
        fault = self._transactions.store.health.fault()

        def overview(tx: Transaction) -> StaffOverview:
            position, unfinished, recent = (
                tx.log.position,
                _unfinished(tx, screen),
                _last_to_finish(tx),
            )
            visits = (lifecycle.find(tx, one) for one in {*unfinished, *recent, *visit_ids})
            found = {visit.id: self._case(tx, position, visit) for visit in visits if visit}
            self._cases = {(position, visit_id): case for visit_id, case in found.items()}

            def cases(ids: Sequence[str]) -> list[Case]:
                return [found[visit_id] for visit_id in ids if visit_id in found]

            terminal = self._terminal(tx, screen, fault)
            return StaffOverview(
                terminal,
                open=cases(unfinished),
                older_refers=max(terminal.referred - MAX_REFERS, 0),
                recent=cases(recent),
                visits=cases(visit_ids),
                signers=standings_of(tx, subjects),
                warnings=withdrawals.warnings(tx),
            )

        return self._read(overview)

    def _case(self, tx: Transaction, position: int, visit: Visit) -> Case:
        kept = self._cases.get((position, visit.id))
        # Another signer's wait runs down with no event, and a group's turn can begin with none.
        may_change = kept and (kept.holders or kept.near_misses or visit.group)
        if kept and kept.visit == visit and not may_change:
            return kept
        return Case.of(tx, visit, self._transactions.settings.tellers)

    def _read(self, overview: Callable[[Transaction], _Overview]) -> _Overview:
        """Reads an overview, after ending any request that has waited too long."""
        with self._transactions.reading() as tx:
            if not any(lifecycle.is_overdue(tx, visit) for visit in _may_be_overdue(tx)):
                return overview(tx)
        # A status waits for no writer. The next look can log the expiry.
        with suppress(StoreBusyError), self._transactions.writing(wait=False) as tx:
            for visit in _may_be_overdue(tx):
                # Catching up with one of a group can end the others.
                lifecycle.catch_up(tx, lifecycle.load(tx, visit.id))
        with self._transactions.reading() as tx:
            return overview(tx)

    def _terminal(
        self, tx: Transaction, screen: ScreenState, fault: str | None
    ) -> TerminalOverview:
        return TerminalOverview(
            terminal=tx.identity.terminal,
            now=tx.now,
            busy=screen.is_full(tx),
            store_fault=fault,
            free_bytes=shutil.disk_usage(self._transactions.store.folder).free,
            waiting=lifecycle.queue_length(tx),
            active=tx.visits.count(Listing.ON_SCREEN),
            referred=tx.visits.count(Listing.REFERRED),
            sync=self._replica.sync_status(tx),
            backup_age_s=backup_age_s(tx),
        )


def _may_be_overdue(tx: Transaction) -> list[Visit]:
    return [lifecycle.load(tx, one) for one in lifecycle.listed(tx, *lifecycle.MAY_BE_OVERDUE)]


def _unfinished(tx: Transaction, screen: ScreenState) -> list[str]:
    refers = tx.visits.latest_with_status(Listing.REFERRED, MAX_REFERS)
    # A batch of cheques must not push the customer at the counter off the list.
    on_screen = screen.on_screen
    if on_screen and on_screen not in refers and tx.visits.status(on_screen) == Listing.REFERRED:
        refers = [on_screen, *refers[:-1]]
    return [
        *lifecycle.listed(tx, Listing.QUEUED, Listing.ON_SCREEN, Listing.OFF_SCREEN),
        *refers,
    ]


def _last_to_finish(tx: Transaction) -> list[str]:
    """The last to end come first, however long ago they began."""
    events = tx.log.latest_own(EventKind.VISIT_FINISHED, RECENT_VISITS)
    return [facts.visit for facts in tx.log.all_facts(events, VisitFinishedFacts)]
