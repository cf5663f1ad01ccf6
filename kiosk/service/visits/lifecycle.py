"""The life of a visit: its states, and the steps that move it, each inside one transaction.

                 a turn comes          the screen takes it             a refer
    BEFORE_TURN -------------> QUEUED --------------------> ON_SCREEN ------> REFERRED
         |                                                      |                 |
         +-------------------> OFF_SCREEN -> REFERRED           +--> FINISHED <---+

These are `Listing`s. Any of them can go straight to FINISHED, and nothing leaves FINISHED.

Opening. `open_visit` makes every visit, and gives the earlier one for a repeated idempotency key.
A request for the pad is QUEUED, or ON_SCREEN at once if the screen itself asks. One whose ink comes
from a file or another program is OFF_SCREEN: it never makes the counter busy, and the kiosk's
restart leaves it alone. Each person in a group starts BEFORE_TURN (see `groups`).

Tries. `tries` records each signature. An accept finishes the visit. A refer makes it REFERRED,
which waits for staff through timeouts and restarts, while the customer may use their other tries.
The visit of someone who is marked as unable to sign is REFERRED as it begins, with no tries.

Holds. A visit that cannot go on, since its signer is locked or suspended or its tries are spent,
gets a `hold` (see `whose`): the outcome that it will have unless staff step in. It keeps its state,
so that the screen can offer staff's help. If no staff are there (`unattended`), it ends at once.

Ending. `finish` alone ends a visit: it signs the receipt and logs it in the same commit. Staff end
one through `decisions`. Leaving, a restart of the kiosk and expiry all go through `abandon`, which
never makes a failed try look like anything else. An outcome never changes: to overturn it, staff
make a follow-up visit.

Time. No timer runs. A QUEUED or OFF_SCREEN visit expires when it is next looked at, and a group
then also finds that one of its people was erased: see `is_overdue` and `catch_up`.
"""

import uuid
from collections.abc import Callable, Sequence

import msgspec
from msgspec.structs import replace

from kiosk.service import history
from kiosk.service.access.staff import is_tellers_word
from kiosk.service.errors import BusyError, IdempotencyError, NoPadError
from kiosk.service.receipts import RECEIPT, sign_for_next_entry
from kiosk.service.signers.finding import holders_of
from kiosk.service.signers.signer import Signer
from kiosk.service.visits import checks, groups, on_document
from kiosk.service.visits.claims import receipt_claims
from kiosk.service.visits.groups import Party, Progress
from kiosk.service.visits.storage import (
    find,
    listed,
    load,
    members_of,
    save,
    with_key,
    with_same_key,
)
from kiosk.service.visits.visit import (
    SUCCESSES,
    Group,
    Listing,
    Outcome,
    Request,
    Source,
    Status,
    Turn,
    Visit,
    VisitDocument,
)
from kiosk.service.visits.whose import for_id, signer_of, with_present_holder, with_standing
from kiosk.store.log.facts import VisitFinishedFacts
from kiosk.store.transaction import Transaction


class ScreenState(msgspec.Struct, frozen=True):
    """Whether the screen can take a new request now, and if not, why.

    `places` is how many requests may wait behind the one that is being served. The rest is what
    only the screen knows: the visit that it shows, and why it has no pad.
    """

    places: int
    on_screen: str | None = None
    no_pad: str | None = None

    def is_full(self, tx: Transaction) -> bool:
        ahead = queue_length(tx) + tx.visits.count(Listing.ON_SCREEN)
        # A refer counts only while its customer is still at the screen.
        ahead += self.on_screen is not None and tx.visits.status(self.on_screen) == Listing.REFERRED
        return ahead > self.places

    def require_room(self, tx: Transaction) -> None:
        if self.no_pad:
            raise NoPadError(f"the terminal has no pad: {self.no_pad}")
        if self.is_full(tx):
            raise BusyError("the terminal is serving someone else")


def queue_length(tx: Transaction) -> int:
    return sum(not _has_expired(tx, load(tx, one)) for one in listed(tx, Listing.QUEUED))


# Opening


def open_visit(
    tx: Transaction,
    request: Request,
    merchant: str,
    *,
    claim: bool = False,
    screen_state: ScreenState | None = None,
    is_same: Callable[[Visit], bool] = lambda earlier: not (earlier.group or earlier.invitation),
) -> tuple[Visit, bool]:
    """The visit for a checked request, and whether it is new. It writes nothing.

    A repeated idempotency key gives the earlier visit, whatever has become of the pad or the queue
    since. `is_same` compares whatever else came with the request, such as ink.
    """
    if earlier := with_same_key(tx, request):
        if earlier.request != request or not is_same(earlier):
            raise IdempotencyError("that idempotency key was used for another request")
        return earlier, False
    needs_screen = request.source is Source.PAD
    if screen_state and needs_screen:
        screen_state.require_room(tx)
    status = Status.WAITING if needs_screen and not claim else Status.ACTIVE
    visit = Visit(
        uuid.uuid4().hex, request, tx.now, status, request.merchant or merchant, shown=False
    )
    return (visit if request.signer is None else for_id(tx, visit, request.signer)), True


def open_group(
    tx: Transaction,
    whole: Visit,
    parties: Sequence[Party],
    need: int,
    documents: Sequence[VisitDocument] = (),
) -> Visit:
    """Makes a new visit stand for those people, opens a visit for each, and calls the first.

    `documents` has one for each person, or none.
    """
    members = []
    for number, party in enumerate(parties, 1):
        request = replace(whole.request, signer=party.signer, reference=None, idempotency_key=None)
        member, _ = open_visit(tx, request, whole.merchant)
        member = replace(member, check=whole.check, tries_left=whole.tries_left)
        # A match shows who the attorney is, but not that they may act for anyone.
        if party.on_behalf_of and is_tellers_word(tx, request.operator):
            member = checks.with_confirming(member)
        principal = _name_of(tx, party.on_behalf_of) if party.on_behalf_of else ""
        turn = Turn(whole.id, number, len(parties), party.on_behalf_of, on_behalf_of_name=principal)
        document = documents[number - 1] if documents else None
        members.append(replace(member, status=Status.WAITING, turn=turn, document=document))
    group = Group(tuple(member.id for member in members), need)
    document = replace(documents[0], asked=(), places=()) if documents else None
    whole = save(tx, replace(whole, status=Status.ACTIVE, group=group, document=document))
    on_document.note_opened(tx, whole)
    for member in members:
        # Known at once, so that nobody is asked to sign what cannot be completed.
        if member.hold is Outcome.UNKNOWN_SIGNER:
            _record_outcome(tx, member, member.hold)
        else:
            save(tx, member)
    return _advance(tx, whole)


def _name_of(tx: Transaction, signer_id: str) -> str:
    holders = holders_of(tx, signer_id)
    return (len(holders) == 1 and history.current(tx, Signer, holders[0]).name) or signer_id


def begin(tx: Transaction, visit: Visit) -> Visit:
    """Starts a visit that has waited. Its signer may have been enrolled or suspended meanwhile."""
    visit = replace(with_present_holder(tx, visit), status=Status.ACTIVE)
    if visit.signer is not None:
        visit = with_standing(tx, visit, signer_of(tx, visit))
    return save_or_end(tx, visit)


def release_held(tx: Transaction, signer: Signer) -> None:
    """Lets a held visit go on, now that staff have changed its signer's standing."""
    for visit_id in listed(tx, Listing.ON_SCREEN, Listing.OFF_SCREEN):
        visit = load(tx, visit_id)
        if visit.subject == signer.subject and visit.hold in (Outcome.LOCKED, Outcome.SUSPENDED):
            save_or_end(tx, with_standing(tx, visit, signer))


# Ending


def save_or_end(tx: Transaction, visit: Visit) -> Visit:
    """Saves the visit. One that is held ends at once if no staff are there to step in."""
    if visit.hold and (visit.request.unattended or visit.hold is Outcome.UNKNOWN_SIGNER):
        return finish(tx, visit, visit.hold)
    if visit.cannot_sign and not visit.hold:
        if visit.request.unattended:
            return finish(tx, visit, Outcome.REJECT)
        if visit.status is not Status.WAITING:
            visit = replace(visit, status=Status.REFERRED, tries_left=0)
    return save(tx, visit)


def abandon(tx: Transaction, visit: Visit, outcome: Outcome) -> Visit:
    """Ends a visit that nobody goes on with. That neither undoes a failed try nor ends a refer.

    But someone who cannot sign has agreed to nothing yet, and so may still decline.
    """
    declines = visit.cannot_sign and not visit.tries and outcome is Outcome.DECLINED
    if visit.status is Status.REFERRED and not declines:
        return save(tx, replace(visit, tries_left=0))
    return finish(tx, visit, visit.hold or (Outcome.REJECT if visit.tries else outcome))


def end_all_unfinished(tx: Transaction, outcome: Outcome) -> None:
    # A group comes before its people's visits, so that no further turn comes.
    for visit_id in listed(
        tx, Listing.OFF_SCREEN, *(one for one in Listing if one != Listing.FINISHED)
    ):
        if not (visit := load(tx, visit_id)).outcome:
            finish(tx, visit, outcome)


def finish(tx: Transaction, visit: Visit, outcome: Outcome) -> Visit:
    """Ends a visit with its receipt, and moves on the group that it is or belongs to."""
    for member in members_of(tx, visit):
        if member and not member.outcome:
            _record_outcome(tx, member, Outcome.CANCELLED)
    visit = _record_outcome(tx, visit, outcome)
    if visit.group and visit.document:
        on_document.note_ended(tx, visit, members_of(tx, visit))
    if visit.turn and (whole := find(tx, visit.turn.group)):
        _advance(tx, whole)
    return visit


def _record_outcome(tx: Transaction, visit: Visit, outcome: Outcome) -> Visit:
    visit = replace(
        with_key(tx, visit),
        status=Status.FINISHED,
        outcome=outcome,
        hold=None,
        tries_left=0,
        finished=tx.now,
    )
    receipt = sign_for_next_entry(tx, RECEIPT, receipt_claims(tx, visit, members_of(tx, visit)))
    facts = VisitFinishedFacts(
        visit=visit.id,
        signer=visit.signer,
        outcome=outcome,
        request=visit.request.as_logged(),
        tries=tuple(one.entry for one in visit.tries),
        by=visit.decided_by,
        reason=visit.staff_reason,
        follows=visit.follows,
        despite_suspension=visit.despite_suspension,
        part_of=visit.turn.group if visit.turn else None,
        supervisor=visit.supervisor,
        overrides=visit.overrides,
        receipt=receipt,
    )
    entry = tx.log.append(visit.subject, facts)
    tx.finished_visits.add(entry, facts)
    return save(tx, replace(visit, receipt=receipt, finish_entry=entry.id))


# Groups


def _advance(tx: Transaction, whole: Visit) -> Visit:
    """Ends a group whose outcome is certain, or lets the next turn come."""
    if whole.outcome or not whole.group:
        return whole
    members = members_of(tx, whole)
    if outcome := groups.outcome_of(whole.group.need, members):
        return _end_group(tx, Progress(whole, members), whole.group, outcome)
    member = groups.whose_turn(members)
    if not (member and member.turn) or member.turn.has_come:
        return whole
    if groups.is_too_late_for_a_turn(whole, tx.now):
        return finish(tx, whole, Outcome.EXPIRED)
    member = save(tx, replace(member, opened=tx.now, turn=replace(member.turn, has_come=True)))
    if not member.needs_screen:
        begin(tx, member)
    return load(tx, whole.id)


def _end_group(tx: Transaction, progress: Progress, group: Group, outcome: Outcome) -> Visit:
    whole = progress.visit
    if outcome not in SUCCESSES:
        return finish(tx, whole, outcome)
    if any(_was_suspended_since(tx, one) for one in progress.signed):
        return finish(tx, whole, Outcome.SUSPENDED)
    principals = sorted({one.on_behalf_of for one in progress.signed if one.on_behalf_of})
    represented = tuple(subject for one in principals for subject in holders_of(tx, one))
    for subject in represented:
        tx.local.put(signed_for(subject), [*groups_signed_for(tx, subject), whole.id])
    return finish(tx, replace(whole, group=replace(group, represented=represented)), outcome)


def _was_suspended_since(tx: Transaction, signed: Visit) -> bool:
    signer = signer_of(tx, signed)
    return bool(signer and signer.suspended and not signed.despite_suspension)


def signed_for(subject: str) -> str:
    """The name of the local value that lists the groups in which an attorney signed for them."""
    return f"signed for {subject}"


def groups_signed_for(tx: Transaction, subject: str) -> list[str]:
    return tx.local.get(signed_for(subject), list[str]) or []


# What happens with no call

MAY_BE_OVERDUE = (Listing.OFF_SCREEN, Listing.BEFORE_TURN, Listing.QUEUED)


def is_overdue(tx: Transaction, visit: Visit) -> bool:
    """Whether time or an erasure has moved the visit on, which `catch_up` has yet to record."""
    if visit.outcome:
        return False
    if visit.turn:
        whole = find(tx, visit.turn.group)
        return whole is None or is_overdue(tx, whole)
    if not visit.group:
        return _has_expired(tx, visit)
    members = members_of(tx, visit)
    member = groups.whose_turn(members)
    if member is None or groups.outcome_of(visit.group.need, members):
        return True
    return member.listing is Listing.BEFORE_TURN or _has_expired(tx, member)


def catch_up(tx: Transaction, visit: Visit) -> Visit:
    """The visit as it now stands, once whatever is overdue has been recorded."""
    if not is_overdue(tx, visit):
        return visit
    if not (visit.turn or visit.group):
        return abandon(tx, visit, Outcome.EXPIRED)
    if (whole := find(tx, visit.turn.group) if visit.turn else visit) is None:
        return finish(tx, visit, Outcome.CANCELLED)
    member = groups.whose_turn(members_of(tx, _advance(tx, whole)))
    if member and _has_expired(tx, member):
        abandon(tx, member, Outcome.EXPIRED)
    return load(tx, visit.id)


def _has_expired(tx: Transaction, visit: Visit) -> bool:
    """Whether it has waited too long. Nobody knows how long a board was off, so a reboot counts."""
    if visit.listing not in (Listing.QUEUED, Listing.OFF_SCREEN):
        return False
    waited_ms = tx.now.running_ms - visit.opened.running_ms
    return tx.now.boot != visit.opened.boot or waited_ms >= visit.request.expires_in_s * 1000
