"""The settings, the `till` command and TLS."""

import shutil
import socket
import ssl
import subprocess
from contextlib import suppress
from pathlib import Path

import httpx
import pytest
from cryptography import x509

from drivers.emulators.live import EmulatedPad
from kiosk.api.server import CannotListenError, serving
from kiosk.cli.main import run
from kiosk.service.service import Service
from kiosk.settings import SettingsError, TillSettings, settings_from
from tests.kiosk.api.support import PATIENCE_S, Caller, eventually, refusal
from tests.kiosk.records_support import Desk, command
from tests.kiosk.screens.x11 import HAVE_X, x_server

TLS = "tls_on_loopback = true"


@pytest.mark.parametrize(
    ("given", "url"),
    [
        ({}, "http://127.0.0.1:8750"),
        ({"address": "localhost"}, "http://127.0.0.1:8750"),
        ({"address": "::1"}, "http://[::1]:8750"),
        ({"address": "192.0.2.7"}, "https://192.0.2.7:8750"),
        ({"address": "192.0.2.7", "tls_on_loopback": False}, "https://192.0.2.7:8750"),
        ({"address": "0.0.0.0", "names": ["Desk.lan"]}, "https://desk.lan:8750"),
        ({"address": "::", "names": ["2001:db8::1"]}, "https://[2001:db8::1]:8750"),
    ],
)
def test_only_loopback_goes_without_tls(given, url):
    assert TillSettings(**given).url == url


@pytest.mark.parametrize(
    "given",
    [
        {"address": "0.0.0.0"},
        {"address": ""},
        {"address": "desk.lan"},
        {"names": ["desk.lan:8750"]},
        {"origins": ["*"]},
        {"origins": ["null"]},
        {"origins": ["https://*.example.com"]},
        {"origins": ["https://example.com/till"]},
        {"origins": "https://example.com"},
    ],
)
def test_settings_that_would_mislead_are_refused(given):
    with pytest.raises(SettingsError, match="till"):
        settings_from({"till": given}, Path())


def till(capsys, counter, *arguments):
    return command(capsys, "--data", counter.desk.data, "till", *arguments)


def test_tokens_are_added_listed_and_revoked_while_the_kiosk_runs(counter, capsys):
    _, added = till(capsys, counter, "add", "lane-2")
    assert "certificate" not in added
    assert till(capsys, counter, "add", "LANE-2")[1]["error"] == "name-taken"
    _, desk = till(capsys, counter, "add", "desk", "--staff")
    assert desk["link"].endswith(f"/staff/#token={desk['token']}")
    _, listed = till(capsys, counter, "list")
    scopes = {token["name"]: token["scope"] for token in listed["tokens"]}
    assert scopes == {"lane-1": "till", "lane-2": "till", "desk": "staff"}
    assert added["token"] not in str(listed)

    with Caller(counter.url, added["token"]) as lane:
        request = lane.create(signer="nobody")
        assert till(capsys, counter, "revoke", "lane-2")[0] == 0
        assert refusal(lane.get("/v1/status")) == (401, "bad-token")
    assert till(capsys, counter, "revoke", "lane-2")[0] == 2
    with Caller(counter.url, till(capsys, counter, "add", "lane-2")[1]["token"]) as renewed:
        assert renewed.read(request) == request


def trusting(pem):
    context = ssl.create_default_context(cadata=pem)
    context.verify_flags |= ssl.VERIFY_X509_STRICT
    return context


def test_the_printed_certificate_is_the_one_served_after_a_restart(stopped_counter, capsys):
    counter = stopped_counter.start(TLS)
    _, added = till(capsys, counter, "add", "lane-2")
    counter.desk.clock.jump(-50 * 365 * 86_400)
    counter.start(TLS)

    with Caller(counter.url, added["token"], trusting(added["certificate"])) as pinned:
        assert pinned.get("/v1/status").json()["time"].startswith("1977")
        counter.stop()  # An idle connection does not hold this up.
    certificate = x509.load_pem_x509_certificate(added["certificate"].encode())
    years = certificate.not_valid_before_utc.year, certificate.not_valid_after_utc.year
    assert years == (1970, 9999)
    assert not certificate.extensions.get_extension_for_class(x509.BasicConstraints).value.ca
    assert run(["--data", str(counter.desk.data), "till", "certificate"]) == 0
    assert capsys.readouterr().out == added["certificate"]


def test_tls_takes_no_plain_call_and_a_pin_takes_no_other_terminal(
    stopped_counter, capsys, tmp_path
):
    counter = stopped_counter.start(TLS)
    other = Desk(tmp_path / "other")
    other.restart(f"[till]\n{TLS}")
    _, elsewhere = command(capsys, "--data", other.data, "till", "certificate")
    other.service.close()
    with pytest.raises(httpx.ConnectError, match="CERTIFICATE_VERIFY_FAILED"):
        counter.caller("lane-1", verify=trusting(elsewhere["certificate"])).get("/v1/status")
    with pytest.raises(httpx.TransportError):
        counter.till.get(f"{counter.url.replace('https', 'http')}/v1/status")


@pytest.mark.skipif(not shutil.which("curl"), reason="no curl on the PATH")
def test_curl_pins_the_certificate_or_a_key_that_outlasts_it(stopped_counter, capsys, tmp_path):
    def curl(*how):
        bearer = ["--oauth2-bearer", added["token"], "--noproxy", "*"]
        return subprocess.run(["curl", "-sf", *how, *bearer, f"{counter.url}/v1/status"]).returncode

    counter = stopped_counter.start(TLS)
    _, added = till(capsys, counter, "add", "lane-2")
    (pem := tmp_path / "terminal.crt").write_text(added["certificate"])
    assert curl("--cacert", pem) == 0
    counter.start(f'{TLS}\nnames = ["localhost", "desk.lan"]')
    assert curl("--cacert", pem) == 60
    assert curl("--insecure", "--pinnedpubkey", added["key_pin"]) == 0


def test_a_port_in_use_is_said_plainly_and_the_api_can_be_turned_off(counter):
    terminal, port = counter.stage.terminal, counter.server.settings.port
    with pytest.raises(CannotListenError, match=f"port {port}: Address already in use"):
        serving(terminal, TillSettings(port=port)).__enter__()
    with serving(terminal, TillSettings(port=port, enabled=False)) as server:
        assert server is None


@pytest.mark.skipif(not HAVE_X, reason="install xvfb and xdotool")
def test_the_running_kiosk_serves_its_first_till_and_ends_a_request_after_a_kill(tmp_path, capsys):
    def start_kiosk():
        return display.sigkiosk("run", "--data", data, "--pad", pad.name)

    def answer_to(call):
        with suppress(httpx.ConnectError):
            return call()

    data = tmp_path / "data"
    Service.open(data, create=True).close()
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (data / "settings.toml").write_text(f"[till]\nport = {port}\n")
    with x_server(tmp_path, (800, 480)) as display, EmulatedPad() as pad:
        with start_kiosk(), Caller(f"http://127.0.0.1:{port}", None) as stranger:
            assert (
                eventually(lambda: answer_to(lambda: stranger.get("/metrics"))).status_code == 401
            )
            _, added = command(capsys, "--data", data, "till", "add", "lane-1")
            with Caller(added["address"], added["token"]) as lane:
                request = lane.until("active", lane.create(key="k", kind="capture"))
        with start_kiosk() as kiosk, Caller(added["address"], added["token"]) as lane:
            again = eventually(lambda: answer_to(lambda: lane.create(key="k", kind="capture")))
            assert (again["id"], lane.outcome(again)) == (request["id"], "failed")
            kiosk.terminate()
            assert kiosk.wait(PATIENCE_S) == 0
