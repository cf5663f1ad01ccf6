"""What staff must know of a visit before they decide it. None of it is for a till."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from kiosk.service.signers.signer import SignatureOrigin, Standing, Suspension, near_misses
from kiosk.service.visits import decisions
from kiosk.service.visits.claims import origin_in
from kiosk.service.visits.visit import NotLearned, Visit
from kiosk.store.transaction import Transaction

if TYPE_CHECKING:
    from models.ink.ink import Ink


@dataclass(frozen=True)
class Case:
    """A visit with the facts around it, which can change while the visit itself does not.

    `overturned_as` is the id of its follow-up. `signature` is the one that it enrolled, or that
    its ink fitted best. `near_misses` are the others whose visit it may be: those who hold its id
    now, and those whose id is a slip away from a stranger's.
    """

    visit: Visit
    suspension: Suspension | None
    may_overturn: bool
    overturned_as: str | None
    signature: SignatureOrigin | None
    near_misses: list[Standing]

    @classmethod
    def of(cls, tx: Transaction, visit: Visit) -> Self:
        possible = decisions.possible_signers(tx, visit)
        suspended = [one for one in possible if one.suspended]
        near = [one for one in possible if one.subject != visit.subject]
        if visit.signer and not visit.enrolled:
            near += near_misses(tx, visit.signer)
        return cls(
            visit,
            suspension=Suspension.of(tx, suspended[0]) if suspended else None,
            may_overturn=decisions.may_overturn(tx, visit),
            overturned_as=decisions.follow_up_of(tx, visit),
            signature=origin_in(tx, visit),
            near_misses=[Standing.of(tx, one) for one in near],
        )


@dataclass(frozen=True)
class Review:
    """A case with its ink, and the references that the ink was compared with."""

    case: Case
    ink: "Ink | None"
    references: list["Ink"]
    why_not_learn: NotLearned | None

    @property
    def visit(self) -> Visit:
        return self.case.visit
