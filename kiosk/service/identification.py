"""Who signed? The signers' cached vectors feed the shortlist, and their templates the verifier."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from kiosk.service import history
from kiosk.service.events import Kind
from kiosk.service.judge import Judge, SignerGoneError, reference_inks
from kiosk.service.records import Records
from kiosk.service.signer import Signature, Signer, is_barred
from kiosk.service.staff import Staff
from kiosk.store.subjects import SubjectKind
from models.ink.ink import Ink
from models.ink.usability import require_usable
from models.verification.identification import identify, signer_vector

if TYPE_CHECKING:
    from models.verification.template import Template

_BATCH = 200


@dataclass(frozen=True)
class Identified:
    """`candidates` are signers' ids with their scores, best first."""

    candidates: list[tuple[str, float]]
    match: str | None


def identify_signer(records: Records, judge: Judge, ink: Ink, by: Staff) -> Identified:
    while True:
        with suppress(SignerGoneError):
            return _identify(records, judge, ink, by)


def _identify(records: Records, judge: Judge, ink: Ink, by: Staff) -> Identified:
    require_usable(ink)
    width = len(signer_vector([ink], judge.verifier.kind))
    cached = _vectors(records, judge)
    # A signer has one vector for each signature, in the order of their signatures.
    keys = [
        (subject, n) for subject, data in cached.items() for n in range(len(data) // 4 // width)
    ]
    vectors = np.frombuffer(b"".join(cached.values()), np.float32).reshape(-1, width)

    @cache
    def listed(key: tuple[str, int]) -> tuple[Signer, Signature]:
        with records.reading() as tx:
            signer = history.current(tx, Signer, key[0])
        if key[1] >= len(signer.signatures):
            with records.writing() as tx:  # or stale vectors would lead here again for ever
                tx.derived.clear(key[0])
            raise SignerGoneError
        return signer, signer.signatures[key[1]]

    def template_of(key: tuple[str, int]) -> "Template":
        return judge.template(key[0], listed(key)[1])

    found = identify(judge.verifier, ink, keys, vectors, template_of)
    scores: dict[str, float] = {}
    for key, score in found.candidates:
        scores.setdefault(listed(key)[0].id, float(score))
    with records.writing() as tx:
        match = None
        if found.match is not None:
            signer, signature = listed(found.match)
            if not is_barred(tx, signer) and signature in signer.valid_signatures(tx.now):
                match = signer
        tx.note(Kind.IDENTIFIED, {"match": match and match.subject, "by": by.checked(tx)})
    return Identified(list(scores.items()), match.id if match else None)


def _vectors(records: Records, judge: Judge) -> dict[str, bytes]:
    kind = judge.verifier.kind
    name, stamp = f"vectors {kind}", judge.verifier.version
    with records.reading() as tx:
        cached = dict(tx.derived.of_all(SubjectKind.SIGNER, name, stamp))
    missing = [subject for subject, data in cached.items() if data is None]
    # In batches, so that a running kiosk's commits get their turn.
    for start in range(0, len(missing), _BATCH):
        computed = {}
        with records.reading() as tx:
            for subject in filter(tx.subjects.kind_of, missing[start : start + _BATCH]):
                signer = history.current(tx, Signer, subject)
                inks = (reference_inks(tx, [one.enrolment]) for one in signer.signatures)
                vectors = np.array([signer_vector(samples, kind) for samples in inks], np.float32)
                computed[subject] = signer.signatures, vectors.tobytes()
        with records.writing() as tx:
            for subject, (signatures, data) in computed.items():
                if history.current(tx, Signer, subject).signatures == signatures:
                    tx.derived.put(subject, name, stamp, data)
                    cached[subject] = data
    return {subject: data for subject, data in cached.items() if data}
