"""Who may keep the check of a pad, which decides where its buttons are and which way is up."""

from msgspec import structs

from kiosk.errors import RefusedError
from kiosk.service.access.roles import SupervisorCause
from kiosk.service.access.staff import Staff
from kiosk.service.transactions import Transactions
from kiosk.store.log.facts import PadCalibratedFacts, PadCheckedFacts
from kiosk.store.tables.subjects import SubjectKind
from kiosk.store.transaction import Transaction


class StaffNeededError(RefusedError):
    """The terminal is in use, so the check is kept only with a PIN."""


class PadChecks:
    """Allows and logs a pad's check or calibration."""

    def __init__(self, transactions: Transactions) -> None:
        self._transactions = transactions

    def has_signers(self) -> bool:
        with self._transactions.reading() as tx:
            return _has(tx, SubjectKind.SIGNER)

    def note(self, facts: PadCheckedFacts, by: Staff | None, turns_ink: bool) -> None:
        """Logs a check that is about to take effect, or raises if it may not.

        It needs nobody's PIN on a terminal that has no staff and has served no one. It needs a
        supervisor's if it turns the ink, since whoever enrolled on that pad may then not match.
        """
        with self._transactions.writing() as tx:
            has_signers = _has(tx, SubjectKind.SIGNER)
            if by:
                causes = [SupervisorCause.OTHER] if turns_ink and has_signers else []
                facts = structs.replace(facts, by=by.supervised(tx, *causes))
            elif has_signers or _has(tx, SubjectKind.OPERATOR) or tx.visits.latest(1):
                raise StaffNeededError("a member of staff must give their PIN")
            tx.note(facts)

    def note_calibration(self, facts: PadCalibratedFacts) -> None:
        with self._transactions.writing() as tx:
            tx.note(facts)


def _has(tx: Transaction, kind: SubjectKind) -> bool:
    return tx.subjects.count(kind) > 0
