"""The check that a signer has not changed since staff saw their page."""

from kiosk.service.errors import StandingChangedError
from kiosk.service.signers.finding import require_uncontested
from kiosk.service.signers.signer import Signer
from kiosk.store.log.entry import sha256_hex
from kiosk.store.transaction import Transaction


def require_as_seen(
    tx: Transaction, signer_id: str, subject: str | None, seen: str | None
) -> Signer:
    """The signer, if their page still has the version that staff saw."""
    signer = require_uncontested(tx, signer_id, subject)
    if seen not in (None, page_version(signer)):
        raise StandingChangedError(
            "nothing was done, since their record has changed: look at it again"
        )
    return signer


def page_version(signer: Signer) -> str:
    references = (entry for one in signer.signatures for entry in one.references)
    state = (signer.subject, signer.name, *references, *signer.suspensions, *signer.cannot_sign)
    return sha256_hex(" ".join(state).encode())[:8]
