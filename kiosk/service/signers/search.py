"""Staff's search for signers by any part of an id or a name."""

import re
from collections.abc import Iterator
from itertools import islice

from kiosk.service import history
from kiosk.service.signers.bundled import NAMES, words_of
from kiosk.service.signers.of_everyone import of_everyone
from kiosk.service.signers.signer import Signer
from kiosk.service.signers.standing import Standing
from kiosk.store.store import Store
from kiosk.store.tables.names import unaccented

_PAGE = 25


def search_signers(store: Store, words: str) -> Iterator[Standing]:
    """Those whose id and name hold all the words, in any order and with any accents."""
    plain = unaccented(words)
    terms = [term.encode(errors="replace") for term in re.findall("[^ ,-]+", plain) or [plain]]

    def matches(known: bytes) -> bool:
        return all(term in known for term in terms)

    likely = (
        subject
        for subjects, names in of_everyone(store, NAMES)
        for subject, known in zip(subjects, names, strict=True)
        if terms[0] in known and matches(known)  # The first test alone is quick.
    )
    while page := list(islice(likely, _PAGE)):
        with store.reading() as tx:
            signers = (
                history.current(tx, Signer, one) for one in filter(tx.subjects.kind_of, page)
            )
            found = [Standing.of(tx, one) for one in signers if matches(words_of(one))]
        yield from found
