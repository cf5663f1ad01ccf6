"""Finds who made a signature: cached vectors give a shortlist, which the verifier compares."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

import numpy as np

from kiosk.service import history
from kiosk.service.access.staff import Staff
from kiosk.service.errors import SignerGoneError
from kiosk.service.signers.matcher import Matcher
from kiosk.service.signers.of_everyone import of_everyone
from kiosk.service.signers.signer import Signature, Signer, is_barred, reference_inks
from kiosk.service.transactions import Transactions
from kiosk.store.log.facts import IdentifiedFacts
from kiosk.store.transaction import Transaction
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
    tx.derived.put(subject, *_name_and_stamp(kind), vectors)


def all_vectors(transactions: Transactions, kind: VerifierKind) -> dict[str, bytes]:
    """Every signer's vectors, by subject. Any that are missing are worked out and cached."""
    name, stamp = _name_and_stamp(kind)

    def read(subjects: Sequence[str]) -> list[bytes]:
        with transactions.reading() as tx:
            cached = {subject: tx.derived.get(subject, name, stamp) for subject in subjects}
        if missing := [subject for subject, data in cached.items() if data is None]:
            cached |= work_out_vectors(transactions, kind, missing)
        return [data or b"" for data in cached.values()]

    found = of_everyone(transactions.store, name, stamp, read)
    return {subject: data for subject, data in found if data}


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


def _name_and_stamp(kind: VerifierKind) -> tuple[str, str]:
    return f"vectors {kind}", experts_version()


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
    width = len(signer_vector([ink], matcher.verifier.kind))
    vector_bytes = width * np.dtype(np.float32).itemsize
    cached = all_vectors(transactions, matcher.verifier.kind)
    # A signer has one vector for each signature, in the order of their signatures.
    keys = [
        (subject, n) for subject, data in cached.items() for n in range(len(data) // vector_bytes)
    ]
    vectors = np.frombuffer(b"".join(cached.values()), np.float32).reshape(-1, width)

    @cache
    def listed(key: tuple[str, int]) -> tuple[Signer, Signature]:
        with transactions.reading() as tx:
            signer = history.current(tx, Signer, key[0])
        if key[1] >= len(signer.signatures):
            with transactions.writing() as tx:  # or stale vectors would lead here again for ever
                tx.derived.clear(key[0])
            raise SignerGoneError
        return signer, signer.signatures[key[1]]

    def template_of(key: tuple[str, int]) -> Template:
        return matcher.template(key[0], listed(key)[1])

    found = identify(matcher.verifier, ink, keys, vectors, template_of)
    scores: dict[str, float] = {}
    for key, score in found.candidates:
        scores.setdefault(listed(key)[0].id, float(score))
    with transactions.writing() as tx:
        match = label = None
        if found.match is not None:
            signer, signature = listed(found.match)
            if not is_barred(tx, signer) and signature in signer.valid_signatures(tx.now):
                match, label = signer, signature.label
        tx.note(IdentifiedFacts(match=match.subject if match else None, by=by.checked(tx)))
    return Identified(list(scores.items()), match.id if match else None, label)
