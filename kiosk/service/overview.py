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
from kiosk.service.signers.standing import Standing, standings_of
from kiosk.service.terminal_state import SyncStatus, backup_age_s
from kiosk.service.transactions import Transactions
from kiosk.service.visits import lifecycle, storage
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
_UNDER_WAY = (Listing.QUEUED, Listing.ON_SCREEN, Listing.OFF_SCREEN)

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

    `open` lists the queue, the active visits and the newest refers, those at the pad first, and
    `older_refers` counts the rest. `visits` and `signers` are those that the page asked for, less
    any that were erased. `erasure_mark` changes whenever anyone is.
    """

    terminal: TerminalOverview
    open: list[Case]
    older_refers: int
    recent: list[Case]
    visits: list[Case]
    signers: list[Standing]
    warnings: list[WithdrawalWarning]
    erasure_mark: int


class Overviews:
    """The calls that give an overview."""

    def __init__(self, transactions: Transactions, replica: Replica) -> None:
        self._transactions = transactions
        self._replica = replica
        # By the log's position and the visit's id. Each commit drops them, since it may erase.
        self._cases: dict[tuple[int, str], Case] = {}
        transactions.listeners.append(lambda: self._cases.clear())
        self._is_at_pad: dict[str, bool] = {}
        # The log's position at the last look, and at the last look that found an erasure.
        self._looked_at: tuple[int, int] | None = None

    def of_terminal(self, screen: ScreenState) -> TerminalOverview:
        fault = self._transactions.store.health.fault()
        return self._read(lambda tx: self._terminal(tx, screen, fault))

    def for_staff(
        self, screen: ScreenState, visit_ids: Sequence[str] = (), subjects: Sequence[str] = ()
    ) -> StaffOverview:
        fault = self._transactions.store.health.fault()

        def overview(tx: Transaction) -> StaffOverview:
            position, recent = tx.log.position, _last_to_finish(tx)
            unfinished = storage.listed(tx, *_UNDER_WAY) + self._refers_to_list(tx)
            visits = (storage.find(tx, one) for one in {*unfinished, *recent, *visit_ids})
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
                erasure_mark=self._erasure_mark(tx),
            )

        return self._read(overview)

    def _refers_to_list(self, tx: Transaction) -> list[str]:
        """A batch of cheques must not push those who stand at the counter off the list."""
        known, newest_first = self._is_at_pad, tx.visits.with_status(Listing.REFERRED)[::-1]
        self._is_at_pad = is_at_pad = {
            one: known[one] if one in known else storage.load(tx, one).needs_screen
            for one in newest_first
        }
        return sorted(newest_first, key=lambda one: not is_at_pad[one])[:MAX_REFERS]

    def _erasure_mark(self, tx: Transaction) -> int:
        position = tx.log.position
        looked_at, mark = self._looked_at or (position, 0)
        if tx.log.first_between(looked_at, position, [EventKind.TOMBSTONE]):
            mark = position
        self._looked_at = position, mark
        return mark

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
                lifecycle.catch_up(tx, storage.load(tx, visit.id))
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
    return [storage.load(tx, one) for one in storage.listed(tx, *lifecycle.MAY_BE_OVERDUE)]


def _last_to_finish(tx: Transaction) -> list[str]:
    """The last to end come first, however long ago they began."""
    events = tx.log.latest_own(EventKind.VISIT_FINISHED, RECENT_VISITS)
    return [facts.visit for facts in tx.log.all_facts(events, VisitFinishedFacts)]
