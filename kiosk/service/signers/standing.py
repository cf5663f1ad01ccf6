"""A signer's standing: whether they may sign now, and if not, why."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import msgspec

from kiosk.service import history
from kiosk.service.legal_holds import LegalHold, holds_on
from kiosk.service.signers.finding import is_contested
from kiosk.service.signers.signer import Signature, Signer
from kiosk.store.log.facts import SuspendedFacts
from kiosk.store.tables.subjects import SubjectKind
from kiosk.store.transaction import Transaction


@dataclass(frozen=True)
class Suspension:
    """Who suspended a signer, when and why, as far as the log still says."""

    by: str = ""
    utc: str = ""
    reason: str = ""

    @classmethod
    def of(cls, tx: Transaction, signer: Signer) -> Self:
        event = tx.log.get(signer.suspensions[-1])
        if not (event and (facts := tx.log.facts(event, SuspendedFacts))):
            return cls()
        return cls(facts.by, event.entry.utc, facts.reason)


class Standing(msgspec.Struct, frozen=True):
    """A signer as of now. `wait_s` is 0 if they may try, and None if only staff can unlock."""

    signer: Signer
    wait_s: int | None
    barred: bool = False
    expired: tuple[Signature, ...] = ()
    suspension: Suspension | None = None
    legal_holds: tuple[LegalHold, ...] = ()

    @classmethod
    def of(cls, tx: Transaction, signer: Signer) -> "Standing":
        expired = tuple(one for one in signer.signatures if one.has_lapsed(tx.now))
        suspension = Suspension.of(tx, signer) if signer.suspended else None
        wait_s = signer.lockout.wait_s(tx.now)
        holds = tuple(holds_on(tx, signer.subject))
        return cls(signer, wait_s, is_barred(tx, signer), expired, suspension, holds)

    @property
    def valid_signatures(self) -> list[Signature]:
        return [one for one in self.signer.signatures if one not in self.expired]

    @property
    def state(self) -> str:
        if self.signer.withdrawn_utc and not self.signer.suspended:
            return "withdrawn"
        if self.barred or self.signer.suspended:
            return "suspended"
        return "active" if self.wait_s == 0 else "locked"


def standings_of(tx: Transaction, subjects: Sequence[str]) -> list[Standing]:
    """Those of these very people who have not been erased, whoever has their ids now."""
    kept = (one for one in subjects if tx.subjects.kind_of(one) == SubjectKind.SIGNER)
    return [Standing.of(tx, history.current(tx, Signer, subject)) for subject in kept]


def is_barred(tx: Transaction, signer: Signer) -> bool:
    """Whether staff must act before any signature of theirs can be accepted."""
    is_unusable = signer.set_aside or not signer.valid_signatures(tx.now)
    return (
        signer.suspended or is_unusable or is_contested(tx, signer) or _may_be_outdated(tx, signer)
    )


def _may_be_outdated(tx: Transaction, signer: Signer) -> bool:
    """Whether this terminal, new to its fleet or restored, may have yet to read of a suspension."""
    return tx.peers.awaits_history(begun_at=signer.samples[0].partition(":")[0])
