import os

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kiosk.store.codec import encode_inks
from kiosk.store.errors import WrongKeyError
from kiosk.store.keys.keyring import Keyring
from kiosk.store.keys.master_key import KeyFile
from kiosk.store.log.facts import CapturedFacts
from kiosk.store.log.kinds import Payload, pack_payload
from kiosk.store.maintenance import rotate_key
from models.ink.ink import Ink
from tests.kiosk.records_support import ACCEPT, Desk


def test_rotation_rewraps_keys_only_while_the_kiosk_runs(desk):
    desk.enrol()
    old_key, payloads = (desk.data / "master.key").read_text(), desk.sql("SELECT * FROM payloads")
    with desk.another() as command_line:
        rotate_key(command_line.store, "Tess")
    assert desk.sql("SELECT * FROM payloads")[: len(payloads)] == payloads
    assert desk.once(ACCEPT).outcome == "accept"
    assert old_key not in (desk.data / "master.key").read_text()
    (desk.data / "master.key").write_text(old_key)
    with pytest.raises(WrongKeyError):
        desk.another()


@pytest.mark.parametrize(("step", "survives"), [((Keyring, "rewrap"), 0), ((KeyFile, "put"), 1)])
def test_a_rotation_cut_short_leaves_a_store_that_opens(desk, monkeypatch, step, survives):
    desk.enrol()
    real, calls = getattr(*step), []

    def cut(*arguments):
        if len(calls) == survives:
            raise KeyboardInterrupt
        calls.append(real(*arguments))

    monkeypatch.setattr(*step, cut)
    with pytest.raises(KeyboardInterrupt):
        rotate_key(desk.service.store, "Tess")
    desk.restart()
    assert desk.once(ACCEPT).outcome == "accept"


def test_the_key_can_be_moved_off_the_card(desk, tmp_path, monkeypatch):
    desk.enrol()
    rotate_key(desk.service.store, "Tess", tmp_path / "on-a-stick.key")
    with pytest.raises(WrongKeyError):
        desk.another()
    monkeypatch.setenv("SIGKIOSK_KEY_FILE", str(tmp_path / "on-a-stick.key"))
    desk.restart()
    assert desk.signers.exists("ana")


def test_the_key_is_not_moved_to_a_disk_that_it_could_not_be_read_from(desk, tmp_path, monkeypatch):
    desk.enrol()
    (tmp_path / "stick").mkdir()
    with monkeypatch.context() as fat:
        fat.setattr(os, "fsync", lambda descriptor: os.fchmod(descriptor, 0o755))
        with pytest.raises(WrongKeyError, match="umask=077"):
            rotate_key(desk.service.store, "Tess", tmp_path / "stick" / "key")
    assert list((tmp_path / "stick").iterdir()) == []
    desk.restart()
    assert desk.signers.exists("ana")


def test_rotation_does_not_bring_a_linked_key_onto_the_card(desk, tmp_path):
    link = desk.data / "master.key"
    link.symlink_to(link.rename(tmp_path / "on-a-stick.key"))
    rotate_key(desk.service.store, "Tess")
    assert link.is_symlink()
    desk.restart()
    assert desk.faults() == []


def test_a_systemd_credential_keeps_the_key_out_of_the_data_folder(tmp_path, monkeypatch):
    (tmp_path / "sigkiosk-key").write_text("ab" * 32)
    (tmp_path / "sigkiosk-key").chmod(0o440)
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(tmp_path))
    Desk(tmp_path / "data").service.close()
    assert sorted(path.name for path in (tmp_path / "data").iterdir()) == [
        "store.db",
        "terminal.pem",
    ]


def test_a_key_that_others_can_read_is_refused(desk):
    (desk.data / "master.key").chmod(0o644)
    with pytest.raises(WrongKeyError, match="chmod 600"):
        desk.another()


@given(st.lists(st.floats(-2000, 2000), min_size=1), st.booleans(), st.text())
def test_stored_ink_and_text_come_back_bit_for_bit(values, timed, text):
    x = np.array(values)
    ink = Ink(x, -x, np.ones(len(x), int), x if timed else None, true_size=timed)
    payload = Payload.unpack("captured", pack_payload(CapturedFacts(text), encode_inks([ink, ink])))
    assert payload.facts(CapturedFacts).visit == text
    columns = [
        {name: v.tobytes() for name, v in one.measured.items()} for one in [ink, *payload.inks]
    ]
    assert columns == [columns[0]] * 3
    assert all(one.true_size is timed for one in payload.inks)
