"""An enrolled signature in the log: its ink, how it was enrolled, and its removal."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from kiosk.service import history
from kiosk.service.access.roles import SupervisorCause
from kiosk.service.access.staff import Staff
from kiosk.service.signers.signer import EnrolMode, Signature, Signer
from kiosk.store.errors import StoreDamagedError
from kiosk.store.log.facts import EnrolledFacts, SignatureRemovedFacts
from kiosk.store.transaction import Transaction

if TYPE_CHECKING:
    from models.ink.ink import Ink


def reference_inks(tx: Transaction, entry_ids: Sequence[str]) -> list["Ink"]:
    """The ink in those entries, in their order."""
    inks = []
    for entry_id in entry_ids:
        if (payload := tx.log.payload(entry_id)) is None:
            raise StoreDamagedError(f"the references in entry {entry_id} are missing")
        inks += payload.inks
    return inks


def remove_signature(tx: Transaction, signer: Signer, signature: Signature, by: Staff) -> Signer:
    facts = SignatureRemovedFacts(
        signer=signer.id,
        label=signature.label,
        enrolment=signature.enrolment,
        by=by.supervised(tx, SupervisorCause.CHANGE_SIGNATURE),
        supervisor=by.supervisor_name,
    )
    tx.derived.clear(signer.subject)
    return history.record(tx, signer, facts)[0]


@dataclass(frozen=True)
class SignatureOrigin:
    """An enrolled signature. It may be another person's, such as an attorney's."""

    label: str
    enrolled_utc: str
    enrolled_by: str

    def __str__(self) -> str:
        return f"{self.label}, enrolled {self.enrolled_utc} by {self.enrolled_by}"


def was_added(tx: Transaction, signature: Signature) -> bool:
    """Whether it was put beside the signer's own signature, and so may be another person's."""
    facts = _how_enrolled(tx, signature)
    return facts is None or facts.mode == EnrolMode.ADD


def was_enrolled_remotely(tx: Transaction, signature: Signature) -> bool:
    facts = _how_enrolled(tx, signature)
    return facts is None or facts.remote


def _how_enrolled(tx: Transaction, signature: Signature) -> EnrolledFacts | None:
    event = tx.log.get(signature.enrolment)
    return tx.log.facts(event, EnrolledFacts) if event else None


def origin_of(tx: Transaction, enrolment: str) -> SignatureOrigin | None:
    """Reads the entry that enrolled it, which outlives the signature. None once it is erased."""
    if (event := tx.log.get(enrolment)) and (facts := tx.log.facts(event, EnrolledFacts)):
        return SignatureOrigin(facts.label, event.entry.utc, facts.by)
    return None
