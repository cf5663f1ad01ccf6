"""A signer's page: all that is on file for them, and the changes that staff make from it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from kiosk.service import history, text
from kiosk.service.access.roles import SupervisorCause
from kiosk.service.access.staff import Staff
from kiosk.service.errors import UnknownNameError
from kiosk.service.legal_holds import LegalHold, once_each
from kiosk.service.signer_admin.as_seen import page_version, require_as_seen
from kiosk.service.signer_admin.past import PastEvents, past_of
from kiosk.service.signers.finding import require_signer
from kiosk.service.signers.signatures import SignatureOrigin, origin_of
from kiosk.service.signers.signer import Signature, Signer
from kiosk.service.signers.standing import Standing
from kiosk.service.transactions import Transactions
from kiosk.service.visits.held import holds_keeping
from kiosk.store.log.facts import (
    CannotSignFacts,
    CanSignFacts,
    LearnedFacts,
    ReferenceRemovedFacts,
    RenamedFacts,
)
from kiosk.store.transaction import Transaction

if TYPE_CHECKING:
    from models.ink.ink import Ink


@dataclass(frozen=True)
class LearnedReference:
    """A visit's signature that became a reference. `by` is None if the terminal chose it."""

    id: str
    utc: str
    by: str | None
    visit: str


@dataclass(frozen=True)
class SignatureOnFile:
    signature: Signature
    origin: SignatureOrigin | None
    learned: list[LearnedReference]


@dataclass(frozen=True)
class CannotSign:
    """Who marked a signer to go straight to staff, when and why."""

    by: str
    utc: str
    reason: str


@dataclass(frozen=True)
class SignerPage:
    """A signer as of one moment. Staff send `version` back with a change, as `seen`.

    `others_holds` are on someone else, and keep a request in which this signer had a part.
    """

    standing: Standing
    version: str
    cannot_sign: CannotSign | None
    signatures: list[SignatureOnFile]
    others_holds: list[LegalHold]


class SignerPages:
    """The calls of a signer's page. `subject` is as in `Signers`. Each change takes a supervisor.

    One that would change nothing logs nothing.
    """

    def __init__(self, transactions: Transactions) -> None:
        self._transactions = transactions

    def get(self, signer_id: str, *, subject: str | None = None) -> SignerPage:
        with self._transactions.reading() as tx:
            signer = require_signer(tx, signer_id, subject)
            signatures = [_on_file(tx, one) for one in signer.signatures]
            standing, cannot_sign = Standing.of(tx, signer), cannot_sign_of(tx, signer)
            own = {hold.id for hold in standing.legal_holds}
            others = once_each(
                one for one in holds_keeping(tx, signer.subject) if one.id not in own
            )
            return SignerPage(standing, page_version(signer), cannot_sign, signatures, others)

    def inks(self, page: SignerPage) -> dict[str, list["Ink"]]:
        """The ink of the page's references by entry id, less any that was deleted since."""
        entries = [entry for one in page.signatures for entry in one.signature.references]
        with self._transactions.reading() as tx:
            return {one: payload.inks for one in entries if (payload := tx.log.payload(one))}

    def past(
        self, signer_id: str, *, subject: str | None = None, before: int | None = None, limit: int
    ) -> PastEvents:
        with self._transactions.reading() as tx:
            return past_of(tx, require_signer(tx, signer_id, subject).subject, before, limit)

    def rename(
        self,
        signer_id: str,
        name: str,
        by: Staff,
        reason: str = "",
        *,
        subject: str | None = None,
        seen: str | None = None,
    ) -> None:
        """Visits that have begun, and their receipts, keep the name that they had."""
        name, reason = text.line("name", name, required=True), _reason(reason)
        with self._transactions.writing() as tx:
            who = by.supervised(tx, SupervisorCause.OTHER)
            signer = require_as_seen(tx, signer_id, subject, seen)
            if name != signer.name:
                facts = RenamedFacts(signer.id, name, who, reason, supervisor=by.supervisor_name)
                history.record(tx, signer, facts)
                tx.derived.bundles.drop(signer.subject)

    def remove_reference(
        self,
        signer_id: str,
        reference: str,
        by: Staff,
        reason: str = "",
        *,
        subject: str | None = None,
        seen: str | None = None,
    ) -> None:
        """Takes a learned reference out of use. Its ink stays while a visit that it judged does."""
        reason = _reason(reason)
        with self._transactions.writing() as tx:
            who = by.supervised(tx, SupervisorCause.CHANGE_SIGNATURE)
            signer = require_as_seen(tx, signer_id, subject, seen)
            if not any(reference in one.learned for one in signer.signatures):
                raise UnknownNameError(f"{signer.id!r} has no such learned reference in use")
            facts = ReferenceRemovedFacts(
                signer.id, reference, who, reason, supervisor=by.supervisor_name
            )
            tx.derived.clear(signer.subject)
            history.record(tx, signer, facts)

    def set_cannot_sign(
        self,
        signer_id: str,
        by: Staff,
        reason: str = "",
        *,
        cannot: bool = True,
        subject: str | None = None,
        seen: str | None = None,
    ) -> None:
        """Marks them to go straight to staff, which needs a reason, or takes the mark off."""
        reason = _reason(reason, required=cannot)
        with self._transactions.writing() as tx:
            who = by.supervised(tx, SupervisorCause.OTHER)
            signer = require_as_seen(tx, signer_id, subject, seen)
            if cannot != bool(signer.cannot_sign):
                kind = CannotSignFacts if cannot else CanSignFacts
                facts = kind(signer.id, who, reason, supervisor=by.supervisor_name)
                history.record(tx, signer, facts)


def cannot_sign_of(tx: Transaction, signer: Signer) -> CannotSign | None:
    if not signer.cannot_sign:
        return None
    event = tx.log.get(signer.cannot_sign[-1])
    if not (event and (facts := tx.log.facts(event, CannotSignFacts))):
        return CannotSign("", "", "")
    return CannotSign(facts.by, event.entry.utc, facts.reason)


def _on_file(tx: Transaction, signature: Signature) -> SignatureOnFile:
    learned = [
        LearnedReference(event.entry.id, event.entry.utc, facts.by, facts.visit)
        for event in map(tx.log.get, signature.learned)
        if event and (facts := tx.log.facts(event, LearnedFacts))
    ]
    return SignatureOnFile(signature, origin_of(tx, signature.enrolment), learned)


def _reason(reason: str, *, required: bool = False) -> str:
    return text.line("reason", reason, text.MAX_REASON, required=required)
