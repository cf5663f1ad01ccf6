"""Reads one value of every signer, such as their name or their vectors, through the bundles."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from kiosk.store.errors import StoreError
from kiosk.store.store import Store
from kiosk.store.tables.subjects import SubjectKind

# So few are quickly read one by one, which spares a small shop's card the writing.
_FEWEST_BUNDLED = 32


def of_everyone(
    store: Store, name: str, stamp: str, read: Callable[[Sequence[str]], Sequence[bytes]]
) -> Iterator[tuple[str, bytes]]:
    """Each signer's subject and value, oldest first. `read` gives those that no bundle holds.

    Whatever changes such a value must clear that signer's cache, which drops their bundle.
    """
    with store.reading() as tx:
        bundles = tx.derived.bundles.of_kind(SubjectKind.SIGNER)
    for bundle in bundles:
        with store.reading() as tx:
            values: Sequence[bytes] | None = tx.derived.bundles.get(bundle, name, stamp)
            before = tx.log.position, tx.peers.all
        if values is None:
            values = read(bundle.subjects)
            if len(values) >= _FEWEST_BUNDLED:
                # It is only a cache, so it waits for no writer, and a full disk is no fault.
                with suppress(StoreError), store.writing(wait=False) as tx:
                    is_whole = all(map(tx.subjects.kind_of, bundle.subjects))
                    if is_whole and before == (tx.log.position, tx.peers.all):
                        tx.derived.bundles.put(bundle, name, stamp, values)
        yield from zip(bundle.subjects, values, strict=True)
