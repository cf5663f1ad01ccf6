"""Which of an account's signatures a visit rests on, and when and by whom it was enrolled."""

from dataclasses import dataclass

from kiosk.service.visit import Outcome, Visit
from kiosk.store.transaction import Transaction


@dataclass(frozen=True)
class SignatureOrigin:
    """An enrolled signature. It may be another person's, such as an attorney's."""

    label: str
    enrolled_utc: str
    enrolled_by: str

    def __str__(self) -> str:
        return f"{self.label}, enrolled {self.enrolled_utc} by {self.enrolled_by}"


def origin_of(tx: Transaction, enrolment: str) -> SignatureOrigin | None:
    """Reads the entry that enrolled it, which outlives the signature. None once it is erased."""
    if (event := tx.log.get(enrolment)) and (payload := tx.log.open(event)):
        return SignatureOrigin(payload.facts["label"], event.entry.utc, payload.facts["by"])
    return None


def origin_in(tx: Transaction, visit: Visit) -> SignatureOrigin | None:
    """The signature that a visit enrolled, or that its ink fitted best, whatever the verdict."""
    if visit.telling_try:
        return origin_of(tx, visit.telling_try.references[0])
    if visit.outcome is Outcome.ENROLLED and visit.ink_entry:
        return origin_of(tx, visit.ink_entry)
    return None
