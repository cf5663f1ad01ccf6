"""The events' structs are a permanent format: what was stored reads, and is written the same."""

import json
import shutil
from contextlib import closing
from pathlib import Path

import pytest

from kiosk.store.clock import system_clock
from kiosk.store.errors import MalformedFactsError
from kiosk.store.log.facts import Facts, StateFacts, SuspendedFacts, TryFacts
from kiosk.store.log.kinds import EventKind, Payload, Trait, kind_for, kinds_with, pack_payload
from kiosk.store.store import Store
from tests.kiosk.records_support import ACCEPT

HERE = Path(__file__).parent
OLD_STORES = sorted(path.parent for path in HERE.parent.rglob("store.db"))
# A kind and its facts on each line, as 0.1.0 wrote them: every kind, in each of its shapes.
RELEASED = [line.split(b" ", 1) for line in (HERE / "facts-format-1.txt").read_bytes().splitlines()]
KINDS_IN_FORMAT_1 = 36


def assert_written_the_same(kind, stored):
    payload = Payload.unpack(kind, stored)
    facts = payload.facts(Facts)
    assert kind_for(facts) == kind
    assert pack_payload(facts).removesuffix(b"\n") == stored.partition(b"\n")[0]
    return payload


def check_every_event(folder):
    """Gives the number of payloads."""
    with closing(Store.open(folder, system_clock)) as store, store.reading() as tx:
        events = [event for event in tx.log.page_after([]) if event.sealed]
        for event in events:
            kind = event.entry.kind
            stored = tx.keyring.unseal(event.entry.subject, f"event {kind}", event.sealed)
            payload = assert_written_the_same(kind, stored)
            assert bool(payload.inks) == (kind in kinds_with(Trait.INK))
    return len(events)


@pytest.mark.parametrize("folder", OLD_STORES, ids=lambda one: str(one.relative_to(HERE.parent)))
def test_every_event_of_an_old_store_is_written_as_it_was_stored(folder, tmp_path):
    shutil.copytree(folder, tmp_path / "data")
    (tmp_path / "data/master.key").chmod(0o600)
    assert check_every_event(tmp_path / "data") > 2


def test_so_is_every_kind_of_the_first_release():
    assert len({kind for kind, _ in RELEASED}) == KINDS_IN_FORMAT_1
    for kind, stored in RELEASED:
        assert_written_the_same(kind.decode(), stored)


def test_each_kind_has_its_own_struct_and_an_inert_one_cannot_change_a_state():
    assert len({kind.facts_type for kind in EventKind}) == len(EventKind)
    assert not any(issubclass(kind.facts_type, StateFacts) for kind in kinds_with(Trait.INERT))
    assert set(kinds_with(Trait.OF_A_VISIT)) < set(kinds_with(Trait.PERISHABLE))


def test_a_later_versions_kinds_and_fields_are_passed_over_and_exported(desk):
    subject = desk.enrol().signer.subject
    later = {"signer": "ana", "by": "Tess", "until": [2031, 1], "reason": "card lost"}
    with desk.service.store.writing() as tx:
        tx.log.append_packed("from-a-later-version", subject, b'{"x":1}\n')
        entry = tx.log.append_packed("suspended", subject, f"{json.dumps(later)}\n".encode())
        assert tx.log.payload(entry.id).facts(Facts) == SuspendedFacts("ana", "Tess", "card lost")
        assert tx.log.payload(entry.id).facts(TryFacts) is None
    assert [row["facts"] for row in desk.log()[-2:]] == [{"x": 1}, later]
    assert desk.once(ACCEPT).outcome == "suspended"
    assert desk.faults() == []


def test_malformed_facts_give_no_accept_and_are_not_quoted(desk):
    subject = desk.enrol().signer.subject
    with desk.service.store.writing() as tx:
        tx.log.append_packed("signature-removed", subject, b'{"enrolment":["zelda"]}\n')
    with pytest.raises(MalformedFactsError, match="signature-removed") as raised:
        desk.once(ACCEPT)
    assert "zelda" not in str(raised.value)
