"""What a chain's tills and browsers need: who is enrolled, files, and the owner's certificate."""

import io
import ssl
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import httpx
import numpy as np
import PIL.Image
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from kiosk.api.certificate import certificate_of
from kiosk.api.owner_certificate import load_owner_certificate
from kiosk.appliance.doctor import machine
from kiosk.appliance.doctor.result import DoctorContext
from kiosk.flow.states import FlowEvent, State
from kiosk.settings import SettingsError, TillSettings
from tests.kiosk.api.support import OPERATOR, PIN, refusal
from tests.kiosk.records_support import ACCEPT, STAFF

OWN = 'certificate = "chain.pem"\nkey = "key.pem"'


def test_a_till_asks_who_is_enrolled_and_enrols_someone_by_name(counter):
    till, stage = counter.till, counter.stage

    def is_enrolled(signer):
        return till.get("/v1/enrolled", params={"signer": signer}).json()

    assert is_enrolled(" ANA") == {"signer": "ANA", "enrolled": True}
    assert not is_enrolled("7/1")["enrolled"]
    staff_token = counter.caller("desk-1", "staff")
    assert refusal(staff_token.get("/v1/enrolled?signer=ana")) == (403, "wrong-scope")
    assert refusal(till.ask(signer="ana", name="Ana")) == (422, "bad-value")
    assert refusal(till.ask(kind="enrol", name="Bo")) == (422, "bad-value")

    counter.service.operators.add(OPERATOR, PIN, STAFF)
    request = till.create(kind="enrol", signer="7/1", name="Bo Ek")
    stage.until(State.ENROL_REQUEST)
    stage.press(FlowEvent.STAFF)
    stage.enter(OPERATOR)
    stage.enter(PIN)
    while stage.state is not State.ENROL_ID:
        stage.press(FlowEvent.NEXT)
    assert "Bo Ek" in repr(stage.view())
    for state in (State.HAND_OVER, State.CONSENT, State.SAMPLE):
        stage.press(FlowEvent.NEXT)
        assert stage.state is state
    while stage.state is State.SAMPLE:
        stage.sign(counter.desk.ink(2))
    assert till.outcome(request) == "enrolled"
    assert counter.service.signers.get("7/1").signer.name == "Bo Ek"
    assert is_enrolled("7/1")["enrolled"]


def test_files_come_smooth_if_asked_and_in_a_type_that_every_generator_knows(counter):
    till = counter.till
    request = till.create(signer="ana")
    counter.sign(ACCEPT)
    assert till.outcome(request) == "accept"
    png = f"/v1/requests/{request['id']}/signature.png"
    plain = PIL.Image.open(io.BytesIO(till.get(png).content))
    smooth = PIL.Image.open(io.BytesIO(till.get(png, params={"width": 1024}).content))
    assert (plain.size, plain.mode, smooth.size) == ((512, 256), "L", (1024, 512))
    assert smooth.info["dpi"][0] == pytest.approx(2 * plain.info["dpi"][0], rel=0.01)
    alpha = np.asarray(smooth.getchannel("A"))
    assert (alpha[0, 0], alpha.max()) == (0, 255)
    assert ((alpha > 0) & (alpha < 255)).any()
    assert (np.asarray(smooth.getchannel("A").reduce(2))[np.asarray(plain) == 0] > 0).mean() > 0.9
    assert refusal(till.get(png, params={"width": 10**5})) == (422, "bad-value")

    any_file = "application/octet-stream"
    for path, operations in till.get("/openapi.json").json()["paths"].items():
        for operation in operations.values():
            content = operation["responses"].get("200", {}).get("content", {})
            assert not content or any(
                kind.startswith("text/") or kind in (any_file, "application/json")
                for kind in content
                if "schema" in content[kind]
            ), path
    assert till.get(png).headers["Content-Type"] == "image/png"
    assert till.get(png, headers={"Accept": any_file}).headers["Content-Type"] == any_file


def issue(folder, name="localhost", days=90):
    """Writes a certificate as an owner's authority would. Gives a client that trusts only it."""
    key, pem = ec.generate_private_key(ec.SECP256R1()), serialization.Encoding.PEM
    subject, now = x509.Name.from_rfc4514_string(f"CN={name}"), datetime.now(UTC)
    dates = now - timedelta(days=100), now + timedelta(days=days)
    builder = x509.CertificateBuilder(subject, subject, key.public_key(), 1, *dates)
    names = x509.SubjectAlternativeName(
        [x509.IPAddress(ip_address(name)) if name[0].isdigit() else x509.DNSName(name)]
    )
    chain = builder.add_extension(names, critical=False).sign(key, hashes.SHA256())
    (folder / "chain.pem").write_bytes(chain.public_bytes(pem))
    plain = serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    (folder / "key.pem").write_bytes(key.private_bytes(pem, *plain))
    return ssl.create_default_context(cadata=chain.public_bytes(pem).decode())


def test_a_certificate_for_one_of_two_addresses_is_refused(tmp_path):
    def load(*names):
        files = {"certificate": tmp_path / "chain.pem", "key": tmp_path / "key.pem"}
        return load_owner_certificate(TillSettings(address="0.0.0.0", names=names, **files))

    issue(tmp_path, "192.0.2.1")
    assert load("192.0.2.1", "kiosk.example").is_for(None)
    with pytest.raises(SettingsError, match=r"but not 192\.0\.2\.2"):
        load("192.0.2.1", "192.0.2.2")
    issue(tmp_path, "kiosk.example")
    assert not load("kiosk.example", "192.0.2.2").is_for(None)


def test_the_owners_certificate_serves_its_names_and_is_renewed_in_place(stopped_counter):
    data = stopped_counter.desk.data
    first = issue(data)
    counter = stopped_counter.start(OWN)
    pinned = ssl.create_default_context(cadata=certificate_of(counter.service).pem)

    def trusts(context, host):
        url = f"https://{host}:{counter.server.settings.port}/staff/"
        try:
            return httpx.get(url, verify=context, trust_env=False).is_success
        except httpx.ConnectError:
            return False

    assert (trusts(first, "localhost"), trusts(pinned, "localhost")) == (True, False)
    assert trusts(pinned, "127.0.0.1")
    assert machine.certificate(DoctorContext(data)).level == "ok"

    renewed = issue(data, days=5)
    assert (trusts(renewed, "localhost"), trusts(first, "localhost")) == (True, False)
    assert machine.certificate(DoctorContext(data)).level == "warning"
    (data / "key.pem").write_text("half written")
    assert trusts(renewed, "localhost")

    with pytest.raises(SettingsError, match="private key"):
        counter.start(OWN)
    issue(data, "other.example")
    with pytest.raises(SettingsError, match="covers none"):
        counter.start(OWN)
