"""`visits` and `dispute`: look at visits, decide them, and make a page of evidence."""

from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from kiosk.cli import options
from kiosk.cli.dates import period_options
from kiosk.cli.options import OUTPUT_FILE, columns, report
from kiosk.cli.service_access import with_service
from kiosk.service import text
from kiosk.service.access.staff import Staff
from kiosk.service.service import Service
from kiosk.service.signers.standing import Standing
from kiosk.service.visit_search import VisitPage, VisitQuery, find_visits
from kiosk.service.visits.decisions import Case
from kiosk.service.visits.visit import NotLearned, Outcome, Visit

_RELATIONS: dict[Outcome | None, str] = {
    Outcome.ACCEPT: "Matched signature",
    Outcome.ENROLLED: "Enrolled signature",
}
_SHOWN_IN_WORDS = (
    "tries",
    "receipt",
    "signature",
    "holders",
    "near_misses",
    "suspension",
    "despite_suspension",
    "cannot_sign",
    "learned",
    "not_learned",
    "signers",
    "pages_shown",
)

_seen = click.option(
    "--seen",
    metavar="VERSION",
    help="The version that `list` or `show` gave. If the visit has changed, nothing is done.",
)


def _approval_options(command: Callable[..., int | None]) -> Callable[..., int | None]:
    for option in (
        click.option("--despite-suspension", is_flag=True, help="Needed if they are suspended."),
        click.option("--learn-rejected", is_flag=True, help="Keep it even if it was rejected."),
        click.option(
            "--learn/--no-learn",
            default=None,
            help="Whether to keep the signature as a reference. By default a close call is kept.",
        ),
        _seen,
        click.option("--reason", required=True, help="The other proof of identity that you saw."),
    ):
        command = option(command)
    return command


@click.group()
@options.data_group
def visits() -> None:
    """List visits, and decide those that wait for staff. A visit's id is its receipt's id."""


@visits.command("list")
@click.option("--referred", is_flag=True, help="Only the refers that wait for staff.")
@click.option("--signer", help="Only those under this id.")
@click.option("--reference", help="Only those with this reference.")
@click.option("--till", help="Only those that this till asked for.")
@click.option("--outcome", type=click.Choice([one.value for one in Outcome]), help="Only these.")
@period_options()
@click.option("--limit", type=click.IntRange(1, 10**9), default=20, show_default=True)
@click.option("--after", metavar="NEXT", help="Go on from the end of an earlier list.")
@with_service
def list_visits(
    service: Service, limit: int, after: str | None, as_json: bool, **wanted: Any
) -> None:
    """List the visits that are still open, and then the fleet's latest."""
    query = VisitQuery(**wanted)
    page = find_visits(service, query, limit, after)
    if query.signer is not None and not page.cases:
        service.signers.get(query.signer)  # A mistyped id must not look like one with no visits.
    lines = [columns([_row(case, page) for case in page.cases], "No visits.")]
    lines += [f"For more, add --after {page.next}"] if page.next else []
    fields = {"visits": list(map(_fields, page.cases)), "next": page.next}
    report(as_json, fields, "\n".join(lines))


@visits.command()
@click.argument("visit")
@with_service
def show(service: Service, visit: str, as_json: bool) -> None:
    """Show one visit, with its tries."""
    case = service.visits.case(visit)
    fields = _fields(case)
    rows: list[list[object]] = [
        [name, value]
        for name, value in fields.items()
        if name not in _SHOWN_IN_WORDS and value not in (None, "")
    ]
    rows += [["try", f"{t['verdict']} {t['score']:+.2f} {t['reason']}"] for t in fields["tries"]]
    fields["explanation"], said = _explained(service, case.visit)
    report(as_json, fields, "\n".join([columns(rows, ""), *said, *_remarks(case)]))


@visits.command()
@click.argument("visit")
@_approval_options
@with_service
def approve(service: Service, visit: str, as_json: bool, **approval: Any) -> None:
    """Finish a visit as staff-approved.

    One that has already failed gets a follow-up visit, unless it was referred or staff refused
    it: that takes `overturn`.
    """
    _report(service, service.visits.approve(visit, Staff.at_command_line(), **approval), as_json)


@visits.command()
@click.argument("visit")
@_approval_options
@with_service
def overturn(service: Service, visit: str, as_json: bool, **approval: Any) -> None:
    """Approve a visit that has ended badly. That makes a follow-up visit, and a second receipt."""
    follow_up = service.visits.approve(visit, Staff.at_command_line(), overturn=True, **approval)
    _report(service, follow_up, as_json)


@visits.command()
@click.argument("visit")
@click.option("--reason", default="", help="Why, for the log.")
@_seen
@with_service
def refuse(service: Service, visit: str, reason: str, seen: str | None, as_json: bool) -> None:
    """Finish a visit that waits for staff as a reject."""
    refused = service.visits.refuse(visit, Staff.at_command_line(), reason, seen=seen)
    _report(service, refused, as_json)


@visits.command()
@click.argument("visit")
@_seen
@with_service
def cancel(service: Service, visit: str, seen: str | None, as_json: bool) -> None:
    """Cancel a visit that has not ended."""
    _report(service, service.visits.cancel(visit, Staff.at_command_line(), seen=seen), as_json)


@visits.command()
@click.argument("visit")
@click.option("--out", "-o", type=OUTPUT_FILE, required=True, help="The PDF file to write.")
@with_service
def document(service: Service, visit: str, out: Path, as_json: bool) -> None:
    """Save the signed PDF of a request that ended well."""
    signed = service.documents.signed(service.visits.get(visit).whole_id)
    with service.private_output(out) as file:
        file.writelines(signed.chunks())
    report(as_json, {"file": str(out)}, f"Wrote {out}.")


@click.command()
@click.argument("visit")
@click.option("--out", "-o", type=OUTPUT_FILE, required=True, help="The HTML file to write.")
@with_service
def dispute(service: Service, visit: str, out: Path, as_json: bool) -> None:
    """Make one page with VISIT's signature, its references, their plots and the receipt."""
    # Deferred: it loads numpy and the templates, which `visits` does without.
    from kiosk.evidence.dispute import dispute_page

    with service.private_output(out) as file:
        file.write(dispute_page(service, visit, Staff.at_command_line()).encode())
    report(as_json, {"file": str(out)}, f"Wrote {out}.")


def _report(service: Service, visit: Visit, as_json: bool) -> None:
    case = service.visits.case(visit.id)
    lines = [f"Visit {visit.id} ended as {visit.outcome}.", *_remarks(case)]
    report(as_json, _fields(case), "\n".join(lines))


def _explained(service: Service, visit: Visit) -> tuple[dict[str, Any] | None, list[str]]:
    """Why its deciding try got its verdict: as fields, and as lines."""
    # Deferred: it loads numpy, which the other commands here do without.
    from kiosk.service.visits.explanation import explain

    if not (explained := explain(service.transactions, visit)):
        return None, []
    headline, sentences, gauge = explained.headline(), explained.sentences(), explained.gauge
    fields = {"headline": headline, "sentences": sentences, "gauge": gauge and asdict(gauge)}
    return fields, [headline, *sentences, *([str(gauge)] if gauge else [])]


def _row(case: Case, page: VisitPage) -> list[object]:
    visit = case.visit
    marks = {
        "signer suspended": case.suspension,
        "id now enrolled": case.holders,
        "near miss": case.near_misses,
        "one of several signers": visit.turn,
        "overturned": case.overturned_as,
        "not enrolled": visit.is_approved_unenrolled,
        f"at {page.terminal_of(visit)}": visit.elsewhere,
    }
    return [
        visit.id,
        (visit.finished or visit.opened).utc,
        visit.outcome or visit.status,
        visit.request.amount,
        visit.signer or ", ".join(one.signer or "" for one in case.progress.members if one),
        f"version {visit.version}",
        ", ".join(mark for mark, applies in marks.items() if applies),
    ]


def _remarks(case: Case) -> Iterator[str]:
    """What staff could not tell from the outcome alone."""
    visit = case.visit
    for number, member in enumerate(case.progress.members, 1):
        yield f"Signer {number}: {_turn_in_words(member) if member else 'erased'}."
    if visit.turn:
        yield f"This is signer {visit.turn.number} of {visit.turn.of}: {_turn_in_words(visit)}."
        yield f"Visit {visit.turn.group} has the outcome of the whole request."
    if case.signature:
        relation = _RELATIONS.get(visit.outcome, "Closest signature")
        yield f"{relation}: {case.signature}."
    for holder in case.holders:
        yield f"The id is now held by {_who(holder)}."
    for near in case.near_misses:
        yield f"Near miss: the id is a slip away from {_who(near)}."
    if suspension := case.suspension:
        details = filter(None, (suspension.by, suspension.utc, suspension.reason))
        yield f"The signer is suspended: {', '.join(details)}."
    for hold in case.legal_holds:
        yield f"It is under {hold}"
    if visit.cannot_sign:
        yield "The signer is marked as unable to sign, and goes straight to staff."
    if visit.despite_suspension:
        yield "It was approved despite a suspension."
    if visit.follows:
        yield f"It overturns visit {visit.follows}, which keeps its own outcome and receipt."
    if visit.is_approved_unenrolled:
        yield "No signature was enrolled."
    if visit.learned:
        yield "The signature was learned as a reference."
    if visit.not_learned:
        yield f"The signature was not learned: {visit.not_learned.explanation}."
    if visit.not_learned is NotLearned.REJECTED:
        yield "If their signature has changed, enrol again, or next time give --learn-rejected."


def _turn_in_words(member: Visit) -> str:
    who = text.who(member.signer or "", member.on_behalf_of)
    pages = f", shown pages {member.document.shown_in_words}" if member.document else ""
    return f"{who}, {member.outcome or member.status}{pages}, visit {member.id}"


def _turn_fields(member: Visit) -> dict[str, Any]:
    return {
        "visit": member.id,
        "signer": member.signer,
        "on_behalf_of": member.on_behalf_of,
        "status": member.status,
        "outcome": member.outcome,
        "pages_shown": member.document.pages_shown if member.document and member.turn else None,
    }


def _who(standing: Standing) -> str:
    id_and_name = " ".join(filter(None, (standing.signer.id, standing.signer.name)))
    return f"{id_and_name}, who is {standing.state}"


def _signer_fields(standing: Standing) -> dict[str, str]:
    return {"signer": standing.signer.id, "name": standing.signer.name, "state": standing.state}


def _fields(case: Case) -> dict[str, Any]:
    visit = case.visit
    request, moment = visit.request, visit.finished or visit.opened
    return {
        "visit": visit.id,
        "version": visit.version,
        "kind": request.kind,
        "status": visit.status,
        "outcome": visit.outcome,
        "signer": visit.signer,
        "on_behalf_of": visit.on_behalf_of,
        "signers": visit.group and [one and _turn_fields(one) for one in case.progress.members],
        "need": visit.group and visit.group.need,
        "part_of": visit.turn and visit.turn.group,
        "document_sha256": request.document_sha256,
        "pages_shown": _turn_fields(visit)["pages_shown"],
        "utc": moment.utc,
        "zone": moment.zone,
        "clock_trusted": moment.trusted,
        "amount": request.amount,
        "currency": request.currency,
        "text": request.text,
        "other_terminal": visit.elsewhere,
        "till": request.till,
        "reference": request.reference,
        "asked_by": request.operator,
        "decided_by": visit.decided_by,
        "supervisor": visit.supervisor,
        "overrides": list(visit.overrides) or None,
        "staff_reason": visit.staff_reason,
        "follows": visit.follows,
        "overturned_as": case.overturned_as,
        "signature": case.signature and asdict(case.signature),
        "holders": list(map(_signer_fields, case.holders)),
        "near_misses": list(map(_signer_fields, case.near_misses)),
        "suspension": case.suspension and asdict(case.suspension),
        "legal_holds": [hold.id for hold in case.legal_holds] or None,
        "despite_suspension": visit.despite_suspension,
        "cannot_sign": visit.cannot_sign,
        "learned": visit.learned,
        "not_learned": visit.not_learned,
        "tries": [
            {"verdict": t.verdict, "score": t.score, "reason": t.reason, "experts": t.experts}
            for t in visit.tries
        ],
        "receipt": visit.receipt,
    }
