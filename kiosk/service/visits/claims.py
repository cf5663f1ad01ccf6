"""What a visit's receipt says. docs/audit.md lists the claims, and `receipts` signs them.

A till keeps its receipts, so they hold no score and none of staff's reasons.
"""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from kiosk.service import text
from kiosk.service.signers.signatures import SignatureOrigin, origin_of
from kiosk.service.visits.groups import Progress
from kiosk.service.visits.visit import SUCCESSES, Outcome, Visit
from kiosk.store.transaction import Transaction


def receipt_claims(
    tx: Transaction, visit: Visit, members: Sequence[Visit | None]
) -> dict[str, Any]:
    """The claims of a visit that has just ended. `members` are its group's, None once erased."""
    request, judged = visit.request, visit.deciding_try
    # Otherwise a till could turn any id into a name by asking and cancelling.
    is_proven = visit.outcome in (Outcome.ACCEPT, Outcome.ENROLLED, Outcome.STAFF_APPROVED)
    signature = (
        origin_in(tx, visit) if visit.outcome in (Outcome.ACCEPT, Outcome.ENROLLED) else None
    )
    # Words from the settings, or stored by 0.1.0, may hold marks that the screen leaves out.
    return {
        "id": visit.id,
        "kind": request.kind,
        "source": request.source,
        "outcome": visit.outcome,
        "verdict": judged and judged.verdict,
        "signer": visit.signer,
        "signer_name": text.visible(visit.signer_name) if is_proven else "",
        "signature": signature and asdict(signature),
        "merchant": text.visible(visit.merchant),
        "amount": text.visible(request.amount),
        "currency": text.visible(request.currency),
        "text": text.visible(request.text),
        "shown": _was_shown(visit, members),
        "amount_shown": visit.amount_shown,
        "languages_shown": list(visit.languages_shown),
        "document_sha256": request.document_sha256,
        "ink_sha256": visit.ink_sha256,
        "model": judged and judged.model,
        "preset": judged and judged.preset,
        "check": visit.check and asdict(visit.check),
        "operator": visit.decided_by,
        "supervisor": visit.supervisor,
        "till": request.till,
        "reference": request.reference,
        "follows": visit.follows,
        **_group_claims(visit, members),
        **_document_claims(visit, members),
    }


def _was_shown(visit: Visit, members: Sequence[Visit | None]) -> bool | None:
    """Whether the screen showed the request: for a group, to everyone whose turn counts."""
    if visit.group is None:
        return visit.shown
    counted = Progress(visit, members).signed
    return len(counted) >= visit.group.need and all(one.shown for one in counted)


def _group_claims(visit: Visit, members: Sequence[Visit | None]) -> dict[str, Any]:
    """Each person's receipt names the whole, and that of the whole names each person's."""
    if turn := visit.turn:
        part_of = {"id": turn.group, "turn": turn.number, "of": turn.of}
        return {"part_of": part_of, "on_behalf_of": turn.on_behalf_of}
    if group := visit.group:
        parts = zip(group.visits, members, strict=True)
        return {"need": group.need, "parts": [_part(visit_id, one) for visit_id, one in parts]}
    return {}


def _part(visit_id: str, member: Visit | None) -> dict[str, Any]:
    """One person's line in the whole's receipt, which names only those who signed."""
    part = {"id": visit_id, "outcome": member and member.outcome}
    if member and member.outcome in SUCCESSES:
        return {**part, "signer": member.signer, "on_behalf_of": member.on_behalf_of}
    return part


def _document_claims(visit: Visit, members: Sequence[Visit | None]) -> dict[str, Any]:
    """The pages that were shown: for a group, to every one of those who signed."""
    if (document := visit.document) is None:
        return {}
    readers = Progress(visit, members).signed if visit.group else [visit]
    seen = [set(one.document.pages_shown) for one in readers if one.document]
    return {
        "pages": document.page_count,
        "pages_shown": sorted(set.intersection(*seen)) if seen else [],
        # A signed PDF is genuine only if this key sealed it, so no other outcome names one.
        "seal_key_sha256": (
            document.seal_key_sha256 if visit.group and visit.outcome in SUCCESSES else None
        ),
    }


def origin_in(tx: Transaction, visit: Visit) -> SignatureOrigin | None:
    """The signature that a visit enrolled, or that its ink fitted best, whatever the verdict."""
    if visit.deciding_try:
        return origin_of(tx, visit.deciding_try.references[0])
    if visit.outcome is Outcome.ENROLLED and visit.ink_entry:
        return origin_of(tx, visit.ink_entry)
    return None
