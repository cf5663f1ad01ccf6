"""Builds the templates of the signers that arrive, while nobody is at the pad.

A signer who is named does not wait in this queue: their visit builds theirs at once.
"""

import shutil
from dataclasses import dataclass

from kiosk.service.signer_admin.calls import Signers
from kiosk.service.signers.deferred import DeferredModels
from kiosk.store.log.kinds import Trait, kinds_with
from kiosk.store.store import Store

# Templates are only a cache. They leave this much for records, beside the room that a backup takes.
_DISK_RESERVE_BYTES = 2_000_000_000
_EVENTS_PER_SEARCH = 1000
_PROGRESS = "templates built"


@dataclass(frozen=True)
class _TemplateProgress:
    """Signers whose references came up to this position in the log have a template."""

    model: str
    position: int


class TemplateQueue:
    """Goes through the log in order, and remembers in the store how far it has come."""

    def __init__(self, store: Store, signers: Signers, models: DeferredModels) -> None:
        self._store = store
        self._signers = signers
        self._models = models
        self._done: _TemplateProgress | None = None

    def build_next(self) -> bool:
        """False when there is nothing to do, or no room."""
        store, verifier = self._store, self._models.verifier
        model = f"{verifier.kind} {verifier.version}"
        if shutil.disk_usage(store.folder).free < _DISK_RESERVE_BYTES + 2 * store.size_bytes():
            return False
        with store.reading() as tx:
            done = self._done or tx.local.get(_PROGRESS, _TemplateProgress)
            start = done.position if done and done.model == model else 0
            end = min(start + _EVENTS_PER_SEARCH, tx.log.position)
            found = tx.log.first_between(start, end, kinds_with(Trait.REFERENCES))
        self._done = _TemplateProgress(model, found.position if found else end)
        if found:
            self._signers.build_templates(found.entry.subject)
            with store.writing() as tx:
                tx.local.put(_PROGRESS, self._done)
        return end > start
