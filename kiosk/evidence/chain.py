"""Checks that entries form unbroken, signed chains. It needs the public keys and nothing else."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from kiosk.evidence.receipt import CHECKPOINT, RECEIPT, PublicKeys, verified_claims
from kiosk.service.events import Kind
from kiosk.store.log.entry import NO_PREVIOUS, Entry

MAX_FAULTS = 50


@dataclass(frozen=True)
class Witness:
    """A receipt or checkpoint, held elsewhere, which says that the log reached this entry."""

    token: str
    entry_id: str
    previous: str

    @classmethod
    def of(cls, token: str, keys: PublicKeys) -> Self:
        claims = verified_claims(token, keys, RECEIPT, CHECKPOINT)
        log = claims["log"]
        return cls(token, f"{claims['terminal']}:{log['sequence']}", log["previous"])


class ChainCheck:
    """Takes entries in the order stored. A link covers the signature before it, so signatures
    are checked only at a chain's end and where a link breaks."""

    def __init__(self, keys: PublicKeys, witnesses: Iterable[Witness] = ()) -> None:
        self.count = 0
        self.faults: list[str] = []
        self.ends: dict[str, tuple[Entry, str]] = {}
        self.witnesses = {witness.entry_id: witness for witness in witnesses}
        self._unmet = set(self.witnesses)
        self._keys = keys
        self._in_fleet = False

    def fault(self, message: str) -> None:
        if len(self.faults) < MAX_FAULTS and message not in self.faults:
            self.faults.append(message)

    def add(self, entry: Entry) -> None:
        self.count += 1
        if entry.terminal not in self._keys:
            self.fault(f"entry {entry.id} is by an unknown terminal")
            return
        last, last_hash = self.ends.get(entry.terminal, (None, NO_PREVIOUS))
        expected = last.sequence + 1 if last else 1
        # A restored terminal's first entry links to the end of the chain before it.
        # In a fleet that chain may have gone on, or not be here yet: `fleet audit` covers it.
        restored = last is None and (
            self._in_fleet or any(entry.previous == end for _, end in self.ends.values())
        )
        self._in_fleet |= entry.kind == Kind.FLEET_JOINED
        if entry.sequence != expected or (entry.previous != last_hash and not restored):
            self._explain_break(last, entry, expected)
        self.ends[entry.terminal] = entry, entry.hash
        if self.witnesses and (witness := self.witnesses.get(entry.id)):
            self._unmet.discard(entry.id)
            if witness.previous != entry.previous:
                self.rewritten(entry)

    def rewritten(self, entry: Entry) -> None:
        self.fault(f"entry {entry.id} is not the one that was vouched for: the log was rolled back")

    def _explain_break(self, last: Entry | None, entry: Entry, expected: int) -> None:
        if not self._is_genuine(entry) or (last and not self._is_genuine(last)):
            return
        if entry.sequence != expected:
            self.fault(f"entry {entry.id} stands where {expected} should: removed or reordered")
        elif last:
            self.fault(f"entry {entry.id} does not follow the entry before it")
        else:
            self.fault(f"entry {entry.id} names an earlier chain, whose end is cut or altered")

    def _is_genuine(self, entry: Entry) -> bool:
        if not (genuine := entry.is_signed_by(self._keys[entry.terminal])):
            self.fault(f"entry {entry.id} was edited: its signature does not hold")
        return genuine

    def finish(self) -> None:
        if not self.count:
            self.fault("the log is empty")
        for last, _ in self.ends.values():
            self._is_genuine(last)
        for entry_id in sorted(self._unmet):
            self.fault(f"entry {entry_id} was vouched for and is not here: the log's tail was cut")
