"""Staff's search for signers by any part of an id or a name."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from kiosk.service import history
from kiosk.service.signers.of_everyone import of_everyone
from kiosk.service.signers.signer import Signer, Standing
from kiosk.store.store import Store
from kiosk.store.tables.names import unaccented
from kiosk.store.transaction import Transaction

# Raise it when `unaccented` changes.
_NAMES_VERSION = "1"
_PAGE = 25


def search_signers(store: Store, words: str) -> Iterator[Standing]:
    """Those whose id and name hold all the words, in any order and with any accents."""
    plain = unaccented(words)
    terms = [term.encode(errors="replace") for term in re.findall("[^ ,-]+", plain) or [plain]]
    first, others = terms[0], terms[1:]

    def matches(known: bytes) -> bool:
        return first in known and all(term in known for term in others)

    def read(subjects: Sequence[str]) -> list[bytes]:
        with store.reading() as tx:
            return [_known_as(tx, subject) for subject in subjects]

    names = of_everyone(store, "names", _NAMES_VERSION, read)
    likely = (subject for subject, known in names if matches(known))
    while page := list(islice(likely, _PAGE)):
        with store.reading() as tx:
            signers = (
                history.current(tx, Signer, one) for one in filter(tx.subjects.kind_of, page)
            )
            found = [Standing.of(tx, one) for one in signers if matches(_words_of(one))]
        yield from found


def _known_as(tx: Transaction, subject: str) -> bytes:
    return _words_of(history.current(tx, Signer, subject))


def _words_of(signer: Signer) -> bytes:
    return unaccented(f"{signer.id} {signer.name}").encode()
