"""TLS, and the password. Every connection here goes to the tests' own server."""

import datetime

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from kiosk.fleet.errors import BadHubAddressError, HubError
from kiosk.fleet.hub import Hub, connection_settings, parse_address
from tests.kiosk.fleet.postgres import PASSWORD
from tests.kiosk.screens.x11 import until


@pytest.mark.parametrize(
    ("url", "verified"),
    [
        ("postgresql://u@127.0.0.1/d", False),
        ("postgres://u@[::1]:5433/d?sslmode=disable", False),
        (" postgresql://u@LOCALHOST/d\r\n", False),
        ("postgresql:///d?host=/run/postgresql", False),
        ("postgresql:///d", False),
        ("host=localhost dbname=d", False),
        ("postgresql://u@hub.test/d", True),
        ("postgresql://u@localhost.test/d", True),
        ("postgresql://u@127.0.0.1.test/d", True),
        ("postgresql://u@localhost,hub.test/d", True),
        ("postgresql://u@localhost/d?host=hub.test", True),
        ("postgresql://u@localhost/d?hostaddr=192.0.2.1", True),
        ("postgresql:///d?service=hub", True),
    ],
)
def test_only_loopback_and_sockets_go_without_verified_tls(url, verified):
    assert (connection_settings(parse_address(url)).get("sslmode") == "verify-full") == verified


def test_the_environment_cannot_lead_round_the_rule(monkeypatch):
    stored = parse_address("postgresql://u@localhost/d")
    monkeypatch.setenv("PGHOSTADDR", "192.0.2.1")
    monkeypatch.setenv("PGSSLMODE", "disable")
    assert connection_settings(stored)["sslmode"] == "verify-full"


def test_what_the_environment_gave_is_kept_for_the_kiosk(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PGPASSFILE", "passwords")
    monkeypatch.setenv("PGPORT", "5433")
    stored = parse_address("postgresql://u@localhost/d")
    assert (stored["passfile"], stored["port"]) == (str(tmp_path / "passwords"), "5433")
    with pytest.raises(BadHubAddressError, match="sslrootcert"):
        parse_address("postgresql://u@localhost/d?sslrootcert=nowhere.pem")


@pytest.mark.parametrize("mode", ["disable", "allow", "prefer", "require", "verify-ca"])
def test_a_weaker_mode_is_refused(mode):
    with pytest.raises(BadHubAddressError, match="verified TLS"):
        parse_address(f"postgresql://u@hub.test/d?sslmode={mode}")


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://u:top@secret@hub.test/d",
        "postgresql://u:top@@secret@hub.test/d",
        "postgresql://u:secret/top@hub.test/d",
        "postgresql://u:12/secret@hub.test/d",
        "postgresql://u:12/secret?top@hub.test/d",
        "postgresql://u:secret%zz@hub.test/d",
        "postgresql://u:secret/d",
        "postgres:/u:secret@hub.test/d",
        "mysql://u:secret@hub.test/d",
        "",
    ],
)
def test_a_malformed_url_is_refused_without_being_quoted(url):
    with pytest.raises(BadHubAddressError) as raised:
        parse_address(url)
    assert "secret" not in str(raised.value)


def test_a_password_that_the_server_says_back_is_hidden(server):
    url = server.url("postgres").replace("branch:", f"{PASSWORD}:")
    with pytest.raises(HubError, match="authentication failed") as raised:
        Hub(parse_address(url))
    assert PASSWORD not in str(raised.value)


def write_certificate(path, host):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name, day = x509.Name.from_rfc4514_string(f"CN={host}"), datetime.timedelta(days=1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    pem, pkcs8 = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    path.write_bytes(builder.sign(key, hashes.SHA256()).public_bytes(pem))
    path.with_suffix(".key").write_bytes(
        key.private_bytes(pem, pkcs8, serialization.NoEncryption())
    )
    path.with_suffix(".key").chmod(0o600)
    return path


def test_a_hub_elsewhere_must_prove_its_name(server, tmp_path):
    def connect(host, authority):
        # With hostaddr, the name is only checked, and never looked up.
        where = f"{host}:{server.port}/postgres?hostaddr=127.0.0.1&sslrootcert={authority}"
        hub = Hub(parse_address(f"postgresql://branch:{PASSWORD}@{where}"))
        is_encrypted = hub._db.pgconn.ssl_in_use
        hub.close()
        return is_encrypted

    ours = write_certificate(server.folder / "data" / "server.crt", "hub.test")
    with pytest.raises(HubError, match="does not support SSL"):
        connect("hub.test", ours)
    server.give(ours), server.give(ours.with_suffix(".key"))
    server.sql("ALTER SYSTEM SET ssl = on")
    server.sql("SELECT pg_reload_conf()")
    until(lambda: server.sql("SHOW ssl") == [("on",)], "TLS")
    assert connect("hub.test", ours)
    with pytest.raises(HubError, match="does not match host name"):
        connect("other.test", ours)
    with pytest.raises(HubError, match="certificate verify failed"):
        connect("hub.test", write_certificate(tmp_path / "other.crt", "hub.test"))
    server.sql("ALTER SYSTEM RESET ssl")
    server.sql("SELECT pg_reload_conf()")
