"""The signatures and the stores that the parts share. Each is made when first asked for."""

import itertools
import shutil
from dataclasses import replace
from functools import cached_property

import numpy as np

from kiosk.service.access.staff import Staff
from kiosk.service.service import Service
from kiosk.service.signer_admin.enrolment import record_enrolment
from kiosk.service.signers.enrolment_request import Enrolment
from kiosk.service.signers.identification import keep_vectors, vectors_for
from kiosk.service.visits.lifecycle import open_visit
from kiosk.service.visits.visit import Request, Source, VisitKind
from kiosk.store.codec import encode_inks
from kiosk.store.log.facts import IdentifiedFacts
from models.corpora.corpus import CorpusWriter, load_corpus
from models.ink.ink import Ink
from models.synthetic.writer import Writer
from models.verification.decision import VerifierKind

FUSED = VerifierKind.FUSED
STAFF, PIN = Staff("Tess"), "2580"
# Made-up signers who are in every store, with five references each.
REGULARS = {f"regular-{n}": Writer(7000 + n) for n in range(10)}
_CROWD_HANDS = 500
_ENTRIES_PER_SIGNER = 10


class Setting:
    def __init__(self, folder, options):
        self.folder = folder
        self.options = options
        self.rounds = options.rounds
        self.writers_are = (
            "SVC2004" if options.corpus.is_dir() else "synthetic, for want of SVC2004"
        )
        self._serial = itertools.count()

    def new_path(self, suffix=""):
        return self.folder / f"{next(self._serial)}{suffix}"

    @cached_property
    def writers(self):
        """Twenty genuine signatures and twenty forgeries each."""
        if self.options.corpus.is_dir():
            return load_corpus(self.options.corpus).writers[: self.options.writers]
        return [
            CorpusWriter(str(one.seed), *([*map(f, range(20))] for f in (one.genuine, one.forgery)))
            for one in map(Writer, range(8000, 8000 + self.options.writers))
        ]

    def small_store(self):
        data = self.new_path()
        with Service.open(data, create=True) as service:
            _add_regulars(service)
        return data

    def large_store(self):
        """As an import leaves it, with no templates. Parts use it in turn."""
        return self._large_store

    @cached_property
    def _large_store(self):
        data, signers = self.new_path(), self.options.signers
        kept = self.options.keep and self.options.keep / str(signers)
        if kept and kept.exists():
            return shutil.copytree(kept, data)
        with Service.open(data, create=True) as service:
            _add_crowd(service, signers - len(REGULARS))
            _add_regulars(service)
        if kept:
            shutil.copytree(data, kept)
        return data

    def stores(self):
        """By the words for their size."""
        return {
            f"{len(REGULARS)} signers": self.small_store(),
            f"{self.options.signers:,} signers": self.large_store(),
        }


def fresh(ink):
    """A copy with nothing computed about it yet."""
    return replace(ink)


def lasting(seconds, seed, attempt):
    """Made-up signatures side by side, cut to that length."""
    words, start_ms, random = [], 0, np.random.default_rng([seed, attempt])
    while start_ms < 1000 * seconds:
        n = len(words)
        word = Writer(seed + 100 * n).genuine(attempt)
        # Words in the very same places each time would be taken for a copy.
        place_mm = random.normal([90 * (n % 4), 45 * (n // 4)], 6)
        x_mm, y_mm = (word.xy_mm + place_mm).T
        stroke = np.where(word.down, word.stroke + 100 * n, 0)
        words.append((x_mm, y_mm, stroke, word.time_ms + start_ms, word.pressure))
        start_ms += word.time_ms[-1] + 200
    ink = Ink(*map(np.concatenate, zip(*words, strict=True)))
    return ink.select(ink.time_ms <= 1000 * seconds)


def _add_regulars(service):
    service.operators.add(STAFF.name, PIN, STAFF)
    for signer, writer in REGULARS.items():
        service.signers.enrol(Enrolment(signer), [*map(writer.genuine, range(5))], STAFF)


def _add_crowd(service, count):
    """Real, signed entries with five full references, but no checks and few commits."""
    hands = map(Writer, range(min(count, _CROWD_HANDS)))
    references = ([*map(hand.genuine, range(5))] for hand in hands)
    samples = itertools.cycle((encode_inks(one), vectors_for([one], FUSED)) for one in references)
    for start in range(0, count, 1000):
        with service.transactions.writing() as tx:
            for number in range(start, min(start + 1000, count)):
                request = Request(VisitKind.ENROL, str(number), source=Source.FILE)
                visit, _ = open_visit(tx, request, "")
                inks, vector = next(samples)
                signer, _ = record_enrolment(tx, visit, Enrolment(str(number)), inks, STAFF)
                keep_vectors(tx, signer.subject, FUSED, vector)
                while tx.log.position < _ENTRIES_PER_SIGNER * (number + 1):
                    tx.note(IdentifiedFacts(None, "bench"))
