"""What an owner watches on each terminal: its pad, its refers, its sync and its backups."""

from dataclasses import dataclass

from kiosk.service.backup_folders import LAST_BACKUP, Backup
from kiosk.store.clock import DAY_MS, Moment
from kiosk.store.transaction import Transaction

# Backups are nightly, so one may fail before anyone is troubled.
BACKUP_DUE_S = 2 * DAY_MS // 1000


@dataclass(frozen=True)
class TerminalState:
    """What a running terminal tells the others in its fleet. It names no person.

    `branch` is the name in its settings. The fields are part of the hub's format.
    """

    branch: str = ""
    pad: str | None = None
    referred: int = 0
    backup_age_s: int | None = None


@dataclass(frozen=True)
class SyncStatus:
    """Whether a terminal is in step with its hub, and how long ago it last was."""

    ok: bool
    age_s: int | None


def backup_age_s(tx: Transaction) -> int | None:
    last = tx.local.get(LAST_BACKUP, Backup)
    return age_s(tx.now, last.made) if last else None


def age_s(now: Moment, then: Moment) -> int:
    """Even a clock that is not trusted is believed when it says that something is old."""
    return max(now.proven_ms_since(then), now.utc_ms - then.utc_ms) // 1000
