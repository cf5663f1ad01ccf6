"""Finds who made a signature: cached vectors give a shortlist, which the verifier compares."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property, partial

import numpy as np

from kiosk.service import history
from kiosk.service.access.staff import Staff
from kiosk.service.errors import SignerGoneError
from kiosk.service.signers.bundled import FUSED_VECTORS, cached_vectors
from kiosk.service.signers.matcher import Matcher
from kiosk.service.signers.of_everyone import BundledValue, SignerValues, of_everyone
from kiosk.service.signers.signatures import reference_inks
from kiosk.service.signers.signer import Signature, Signer
from kiosk.service.signers.standing import is_barred
from kiosk.service.transactions import Transactions
from kiosk.store.log.facts import IdentifiedFacts
from kiosk.store.transaction import Transaction
from models.arrays import Floats, Ints
from models.experts.table import experts_version
from models.ink.ink import Ink
from models.ink.usability import require_usable
from models.verification.decision import VerifierKind
from models.verification.identification import identify, signer_vector
from models.verification.template import Template


def vectors_for(signatures: Sequence[Sequence[Ink]], kind: VerifierKind) -> bytes:
    """The vectors of a signer's signatures, in their order."""
    return np.array([signer_vector(inks, kind) for inks in signatures], np.float32).tobytes()


def keep_vectors(tx: Transaction, subject: str, kind: VerifierKind, vectors: bytes) -> None:
    value = _vectors_of(kind)
    tx.derived.put(subject, value.name, value.stamp, vectors)
    tx.derived.bundles.note_change(subject)


def all_vectors(transactions: Transactions, kind: VerifierKind) -> Iterator[SignerValues]:
    """Every signer's vectors. Any that are missing are worked out and cached."""
    work_out = partial(work_out_vectors, transactions, kind)
    return of_everyone(transactions.store, _vectors_of(kind), work_out)


def work_out_vectors(
    transactions: Transactions, kind: VerifierKind, subjects: Sequence[str]
) -> dict[str, bytes]:
    """Keeps and gives those of the signers who have not changed meanwhile."""
    computed, kept = {}, {}
    with transactions.reading() as tx:
        for subject in filter(tx.subjects.kind_of, subjects):
            signatures = history.current(tx, Signer, subject).signatures
            inks = [reference_inks(tx, [one.enrolment]) for one in signatures]
            computed[subject] = signatures, vectors_for(inks, kind)
    with transactions.writing() as tx:
        for subject, (signatures, data) in computed.items():
            if signatures and history.current(tx, Signer, subject).signatures == signatures:
                keep_vectors(tx, subject, kind, data)
                kept[subject] = data
    return kept


def _vectors_of(kind: VerifierKind) -> BundledValue:
    return FUSED_VECTORS if kind is VerifierKind.FUSED else cached_vectors(kind, experts_version())


class _VectorRows:
    """Everyone's vectors, some hundreds of rows at a time, and whose each row was."""

    def __init__(self, vectors: Iterator[SignerValues], width: int) -> None:
        self._vectors = vectors
        self._width = width
        self._subjects: list[str] = []
        self._sizes: list[int] = []

    def __iter__(self) -> Iterator[Floats]:
        for subjects, values in self._vectors:
            self._subjects += subjects
            self._sizes += values.sizes
            yield np.frombuffer(values.joined, np.float32).reshape(-1, self._width)

    @cached_property
    def _first_rows(self) -> Ints:
        row_bytes = self._width * np.dtype(np.float32).itemsize
        return np.cumsum(np.array([0, *self._sizes]) // row_bytes)

    def owner_of(self, row: int) -> tuple[str, int]:
        """The subject, and which of their signatures it is. Ask once all the rows are read."""
        at = self._first_rows.searchsorted(row, side="right") - 1
        return self._subjects[at], row - self._first_rows[at]


@dataclass(frozen=True)
class Identified:
    """Signers' ids with their scores, best first, and the match with its signature's label."""

    candidates: list[tuple[str, float]]
    match: str | None
    signature: str | None


def identify_signer(
    transactions: Transactions, matcher: Matcher, ink: Ink, by: Staff
) -> Identified:
    while True:
        with suppress(SignerGoneError):
            return _identify(transactions, matcher, ink, by)


def _identify(transactions: Transactions, matcher: Matcher, ink: Ink, by: Staff) -> Identified:
    require_usable(ink)
    kind = matcher.verifier.kind
    rows = _VectorRows(all_vectors(transactions, kind), width=len(signer_vector([ink], kind)))

    @cache
    def listed(row: int) -> tuple[Signer, Signature]:
        subject, position = rows.owner_of(row)
        with transactions.reading() as tx:
            signer = history.current(tx, Signer, subject)
        if position >= len(signer.signatures):
            with transactions.writing() as tx:  # or stale vectors would lead here again for ever
                tx.derived.clear(subject)
            raise SignerGoneError
        return signer, signer.signatures[position]

    def template_of(row: int) -> Template:
        signer, signature = listed(row)
        return matcher.template(signer.subject, signature)

    found = identify(matcher.verifier, ink, rows, template_of)
    scores: dict[str, float] = {}
    for row, score in found.candidates:
        scores.setdefault(listed(row)[0].id, float(score))
    with transactions.writing() as tx:
        match = label = None
        if found.match is not None:
            signer, signature = listed(found.match)
            if not is_barred(tx, signer) and signature in signer.valid_signatures(tx.now):
                match, label = signer, signature.label
        tx.note(IdentifiedFacts(match=match.subject if match else None, by=by.checked(tx)))
    return Identified(list(scores.items()), match.id if match else None, label)
