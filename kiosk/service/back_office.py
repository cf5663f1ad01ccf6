"""The calls that a back office may make: it sends ink, where a till asks for the pad.

Nobody saw that ink being made, and no member of staff gives a PIN. So beyond the usual rules:

    It enrols only an id that nobody has, and that nobody had who was erased.
    What it enrols is never enough for an accept at the pad.                   `visits/tries`
    Its ink is learned only if staff ask.                                      `visits/learning`
    Its tries neither lock a signer out of the pad nor clear failures there.   `lockout`
"""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from kiosk.service.access.staff import Staff
from kiosk.service.access.tokens import Token
from kiosk.service.erasure import was_erased
from kiosk.service.errors import (
    SignerErasedError,
    SignerExistsError,
    TokenRevokedError,
    UnknownSignerError,
)
from kiosk.service.signer_admin.enrolment import record_samples
from kiosk.service.signers import deferred
from kiosk.service.signers.enrolment_request import Enrolment
from kiosk.service.signers.finding import holders_of
from kiosk.service.transactions import Transactions
from kiosk.service.visits import lifecycle
from kiosk.service.visits.calls import Visits
from kiosk.service.visits.visit import Request, Source, Visit, VisitKind
from kiosk.store.log.entry import sha256_hex
from kiosk.store.transaction import Transaction

if TYPE_CHECKING:
    from models.ink.ink import Ink
    from models.verification.enrolment import EnrolmentReview


class BackOffice:
    """The calls on remote ink. Each is one commit, and a repeated key gives the first visit."""

    def __init__(self, transactions: Transactions, visits: Visits) -> None:
        self._transactions = transactions
        self._visits = visits

    def verify(
        self,
        token: Token,
        request: Request,
        ink: "Ink",
        preview: Callable[[], str | None] | None = None,
    ) -> Visit:
        with self._transactions.reading() as tx:
            _require_in_force(tx, token)
        request = replace(request, kind=VisitKind.VERIFY, till=token.name, source=Source.REMOTE)
        try:
            return self._visits.verify_once(request, ink, preview)
        except UnknownSignerError:
            # Its own message would name an id that is a slip away, which is for staff.
            raise UnknownSignerError(f"nobody is enrolled as {request.signer!r}") from None

    def enrol(
        self,
        token: Token,
        signer_id: str,
        inks: Sequence["Ink"],
        *,
        name: str = "",
        file_names: Sequence[str] = (),
        key: str | None = None,
    ) -> tuple[Visit, "EnrolmentReview"]:
        enrolment = Enrolment(signer_id, name).checked()
        request = Request(VisitKind.ENROL, enrolment.signer, till=token.name, idempotency_key=key)
        request, samples = request.checked(Source.REMOTE), deferred.reviewed(inks, file_names)

        def is_same(earlier: Visit) -> bool:
            sent = sha256_hex(samples.kept), enrolment.name
            return (earlier.ink_sha256, earlier.signer_name) == sent

        with self._transactions.writing() as tx:
            _require_in_force(tx, token)
            merchant = self._transactions.settings.name
            visit, is_new = lifecycle.open_visit(tx, request, merchant, is_same=is_same)
            if is_new:
                _require_not_erased(tx, enrolment.signer)
                by = Staff(f"{token.name} (back office)")
                try:
                    visit = record_samples(tx, visit, enrolment, samples, by).visit
                except SignerExistsError:
                    raise SignerExistsError(
                        f"{enrolment.signer!r} is already enrolled: only staff can change that"
                    ) from None
        return visit, samples.review


def _require_in_force(tx: Transaction, token: Token) -> None:
    if not tx.subjects.kind_of(token.subject):
        raise TokenRevokedError("the token was revoked while this call waited")


def _require_not_erased(tx: Transaction, signer_id: str) -> None:
    """The files may be the very person's who asked to be erased."""
    if not holders_of(tx, signer_id) and was_erased(tx, signer_id):
        raise SignerErasedError(
            "someone with this id was erased: only staff can enrol it again, with new consent"
        )
