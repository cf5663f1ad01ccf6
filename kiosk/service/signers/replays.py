"""Every signature that the terminal holds under an id, kept ready for the replay check."""

import threading
from collections.abc import Collection
from contextlib import suppress
from functools import partial

from kiosk.service.signers.signer import Signer
from kiosk.store.log.kinds import Trait, kinds_with
from kiosk.store.store import Store
from kiosk.store.tables.local import name_for_entry
from kiosk.store.tables.subjects import SubjectKind
from kiosk.store.transaction import Transaction
from models.copies.earlier import (
    FINGERPRINT_VERSION,
    EarlierSignatures,
    Fingerprint,
    fingerprint_of,
    pack_fingerprints,
    unpack_fingerprints,
)
from models.copies.paper import PaperFingerprint, is_paper_copy
from models.ink.ink import Ink

_NOT_THE_HOLDER = (SubjectKind.STRANGER, SubjectKind.SET_ASIDE)
_LINES_PRELOADED = 40
# Fewer signatures than this are read again in less time than a commit takes.
_CACHED_AT_ONCE = 3


class ReplayCheck:
    """Tells whether ink copies one of a signer's earlier signatures.

    Each use takes in what the log has gained. Ink that someone else gave under the same id counts
    too, such as a capture from before the enrolment. Fingerprints are cached on the disk, so that a
    long history is read only once.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._earlier = EarlierSignatures()
        self._scans_by_entry: dict[str, PaperFingerprint] = {}
        self._read_up_to: dict[str, int] = {}
        self._lock = threading.Lock()

    @property
    def has_scans(self) -> bool:
        return self._earlier.has_scans

    def prepare(self, signer: Signer) -> None:
        with self._lock:
            self._catch_up(signer)
            self._earlier.preload(_LINES_PRELOADED)

    def is_replay(self, signer: Signer, ink: Ink, but_for: Collection[str] = ()) -> bool:
        """`but_for` are the entry ids of scanned tries that do not count."""
        with self._lock:
            self._catch_up(signer)
            left_out = set(filter(None, map(self._scans_by_entry.get, but_for)))
            return self._earlier.has_original_of(ink, left_out)

    def is_same_picture(self, ink: Ink) -> bool:
        """For a replay: whether it is an earlier scan to the last point."""
        with self._lock:
            return self._earlier.has_very_scan(ink)

    def copied_among(self, entry_ids: Collection[str], ink: Ink) -> tuple[str, ...]:
        """Those of these scanned tries that the ink copies."""
        scans = ((one, self._scans_by_entry.get(one)) for one in entry_ids)
        return tuple(one for one, scan in scans if scan and is_paper_copy(ink, [scan]))

    def _catch_up(self, signer: Signer) -> None:
        uncached = []
        with self._store.reading() as tx:
            others = [one for kind in _NOT_THE_HOLDER for one in tx.subjects.named(kind, signer.id)]
            for subject in (*others, signer.subject):
                after = self._read_up_to.get(subject, 0)
                for entry_id in tx.log.ids_with_payload(subject, kinds_with(Trait.INK), after):
                    if (fingerprints := _cached(tx, subject, entry_id)) is None:
                        fingerprints = [fingerprint_of(ink) for ink in _inks(tx, entry_id)]
                        uncached.append((subject, entry_id, fingerprints))
                    for number, fingerprint in enumerate(fingerprints):
                        self._earlier.add(fingerprint, partial(self._ink, entry_id, number))
                        if fingerprint.paper:
                            self._scans_by_entry[entry_id] = fingerprint.paper
                self._read_up_to[subject] = tx.log.position
        if sum(len(fingerprints) for *_, fingerprints in uncached) >= _CACHED_AT_ONCE:
            with self._store.writing() as tx:
                for subject, entry_id, fingerprints in uncached:
                    if tx.log.payload(entry_id):  # It may have been erased meanwhile.
                        packed = pack_fingerprints(fingerprints)
                        tx.derived.put(
                            subject, name_for_entry(entry_id), FINGERPRINT_VERSION, packed
                        )

    def _ink(self, entry_id: str, number: int) -> Ink | None:
        with self._store.reading() as tx:
            payload = tx.log.payload(entry_id)
        return payload.ink_at(number) if payload else None


def _inks(tx: Transaction, entry_id: str) -> list[Ink]:
    payload = tx.log.payload(entry_id)
    return payload.inks if payload else []


def _cached(tx: Transaction, subject: str, entry_id: str) -> list[Fingerprint] | None:
    if packed := tx.derived.get(subject, name_for_entry(entry_id), FINGERPRINT_VERSION):
        with suppress(ValueError):  # It is only a cache.
            return unpack_fingerprints(packed)
    return None
