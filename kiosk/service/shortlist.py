"""The vectors that `identify` shortlists by, cached so that it need not read everyone's ink."""

from collections.abc import Sequence

import numpy as np

from kiosk.service import history
from kiosk.service.judge import reference_inks
from kiosk.service.records import Records
from kiosk.service.signer import Signer
from kiosk.store.tables.subjects import SubjectKind
from kiosk.store.transaction import Transaction
from models.ink.ink import Ink
from models.verification.decision import VerifierKind
from models.verification.identification import signer_vector
from models.verification.verifier import experts_version

_BATCH = 200


def vectors_for(signatures: Sequence[Sequence[Ink]], kind: VerifierKind) -> bytes:
    """One for each of a signer's signatures, in their order."""
    return np.array([signer_vector(inks, kind) for inks in signatures], np.float32).tobytes()


def keep_vectors(tx: Transaction, subject: str, kind: VerifierKind, vectors: bytes) -> None:
    tx.derived.put(subject, *_name_and_stamp(kind), vectors)


def all_vectors(records: Records, kind: VerifierKind) -> dict[str, bytes]:
    """By subject."""
    with records.reading() as tx:
        cached = dict(tx.derived.of_all(SubjectKind.SIGNER, *_name_and_stamp(kind)))
    missing = [subject for subject, data in cached.items() if data is None]
    # In batches, so that a running kiosk's commits get their turn.
    for start in range(0, len(missing), _BATCH):
        cached |= work_out_vectors(records, kind, missing[start : start + _BATCH])
    return {subject: data for subject, data in cached.items() if data}


def work_out_vectors(
    records: Records, kind: VerifierKind, subjects: Sequence[str]
) -> dict[str, bytes]:
    """Keeps and gives those of the signers who have not changed meanwhile."""
    computed, kept = {}, {}
    with records.reading() as tx:
        for subject in filter(tx.subjects.kind_of, subjects):
            signatures = history.current(tx, Signer, subject).signatures
            inks = [reference_inks(tx, [one.enrolment]) for one in signatures]
            computed[subject] = signatures, vectors_for(inks, kind)
    with records.writing() as tx:
        for subject, (signatures, data) in computed.items():
            if signatures and history.current(tx, Signer, subject).signatures == signatures:
                keep_vectors(tx, subject, kind, data)
                kept[subject] = data
    return kept


def _name_and_stamp(kind: VerifierKind) -> tuple[str, str]:
    return f"vectors {kind}", experts_version()
