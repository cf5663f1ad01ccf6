"""Searching and identifying through bundles, which must never show or keep what has gone."""

import pytest

from kiosk.service.signers import of_everyone, search
from kiosk.service.signers.identification import all_vectors
from kiosk.service.signers.signer import EnrolMode
from kiosk.store.errors import StoreDamagedError
from kiosk.store.keys.keyring import unseal
from kiosk.store.maintenance import rotate_key
from models.verification.decision import VerifierKind
from tests.kiosk.records_support import STAFF

BUNDLES = "SELECT name, stamp, sealed FROM derived WHERE subject LIKE 'bundle %' ORDER BY name"


@pytest.fixture
def bundled(desk, monkeypatch):
    monkeypatch.setattr(of_everyone, "_FEWEST_BUNDLED", 1)
    desk.enrol("1", name="Ana Lima")
    desk.enrol("2", 2, name="Bo Lima")
    return desk


def found(at, words):
    return [one.signer.id for one in at.signers.search(words)]


def vectors(at):
    return all_vectors(at.service.transactions, VerifierKind.FUSED)


def test_a_bundle_follows_each_change_of_a_name_or_a_signature(bundled):
    before = vectors(bundled)
    assert found(bundled, "lima") == found(bundled, "lima") == ["1", "2"]
    assert (len(bundled.sql(BUNDLES)), vectors(bundled)) == (2, before)
    bundled.service.signer_pages.rename("1", "Ana Ruiz", STAFF)
    assert (found(bundled, "ruiz"), found(bundled, "lima")) == (["1"], ["2"])
    bundled.enrol("3", 3, name="Cy Lima")
    assert found(bundled, "lima") == ["2", "3"]
    before = vectors(bundled)
    bundled.enrol("2", 4, mode=EnrolMode.REPLACE)
    assert [vectors(bundled)[one] == before[one] for one in before] == [True, False, True]


def test_an_erasure_deletes_the_bundle_and_leaves_no_key_to_an_old_copy(bundled):
    def keys():
        with bundled.service.store.reading() as tx:
            return [bundle.key for bundle in tx.derived.bundles.of_kind("signer")]

    found(bundled, "lima")
    ((name, stamp, sealed),) = bundled.sql(BUNDLES)
    assert b"ana lima" in unseal(*keys(), f"{name} {stamp}", sealed)
    bundled.signers.erase("1", STAFF)
    assert bundled.sql(BUNDLES) == []
    with pytest.raises(StoreDamagedError):
        unseal(*keys(), f"{name} {stamp}", sealed)
    assert found(bundled, "lima") == ["2"]


def test_a_withdrawal_takes_its_vectors_out_and_leaves_the_others_bundled(bundled):
    before = vectors(bundled)
    bundled.signers.withdraw_biometrics("1", STAFF)
    assert bundled.sql(BUNDLES) == []
    assert vectors(bundled) == vectors(bundled) == dict(list(before.items())[1:])
    assert len(bundled.sql(BUNDLES)) == 1
    bundled.enrol("1", mode=EnrolMode.REPLACE)
    assert vectors(bundled) == before


def test_a_bundle_is_made_anew_under_a_rotated_key(bundled):
    found(bundled, "lima")
    before = bundled.sql(BUNDLES)
    rotate_key(bundled.service.store, "Tess")
    assert found(bundled, "lima") == ["1", "2"]
    (after,) = bundled.sql(BUNDLES)
    assert [after] != before


def test_someone_who_is_erased_during_a_search_is_neither_found_nor_bundled(bundled, monkeypatch):
    def erase_first(store, name, stamp, read):
        def late(subjects):
            values = read(subjects)
            bundled.signers.erase("1", STAFF)
            return values

        return of_everyone.of_everyone(store, name, stamp, late)

    monkeypatch.setattr(search, "of_everyone", erase_first)
    assert (found(bundled, "lima"), bundled.sql(BUNDLES)) == (["2"], [])
