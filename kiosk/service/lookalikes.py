"""People who are kept apart, though their ids or names are spellings of one.

Release 0.1.0, or terminals that were apart, can have made them. If they are one person, suspending
or removing one spelling leaves the other in use, so staff must hear of them.
"""

from dataclasses import dataclass

from kiosk.service.transactions import Transactions
from kiosk.store.tables.subjects import SubjectKind

LOOKALIKES_REMEDY = "If they are one person, keep only one spelling"


@dataclass(frozen=True)
class Lookalikes:
    """The spellings of one signer's id or one operator's name."""

    kind: SubjectKind
    spellings: list[str]

    def __str__(self) -> str:
        return f"{self.kind}s {' and '.join(map(repr, self.spellings))} differ only in spelling"


def lookalikes(transactions: Transactions) -> list[Lookalikes]:
    with transactions.reading() as tx:
        return [
            Lookalikes(kind, spellings)
            for kind in (SubjectKind.SIGNER, SubjectKind.OPERATOR)
            for spellings in tx.subjects.spellings_alike(kind)
        ]
