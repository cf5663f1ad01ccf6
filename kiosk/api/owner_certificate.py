"""The owner's own TLS certificate, which tellers' browsers trust without a warning.

It is shown for the names that it covers. Any other name still gets the terminal's self-signed
one, so tills that pinned that need not change. A caller that uses an IP address does not say which,
so the certificate must cover all of the terminal's addresses, or none.
"""

import logging
import ssl
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from cryptography import x509

from kiosk.settings import SettingsError, TillSettings

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class OwnerCertificate:
    """The loaded files. `hosts` are those of the terminal's names that the certificate covers."""

    context: ssl.SSLContext
    hosts: tuple[str, ...]
    expires: datetime

    def is_for(self, server_name: str | None) -> bool:
        if server_name is None:  # A caller that uses an IP address names no server.
            return any(map(_is_address, self.hosts))
        return server_name.lower() in self.hosts


def _is_address(host: str) -> bool:
    return host.replace(".", "").isdigit() or ":" in host


def load_owner_certificate(settings: TillSettings) -> OwnerCertificate | None:
    chain, key = settings.certificate, settings.key
    if chain is None:
        return None
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        # With no password given, OpenSSL would wait for one on the console.
        context.load_cert_chain(chain, key, password="")
        leaf = x509.load_pem_x509_certificates(chain.read_bytes())[0]
        names = leaf.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    except (ssl.SSLError, ValueError, x509.ExtensionNotFound):
        raise SettingsError(
            f"till.certificate: {chain} must be PEM, with its host names as alternative names, and"
            f" {key or 'it'} must hold its private key with no password"
        ) from None
    except OSError as error:
        raise SettingsError(
            f"till.certificate: {chain} or its key cannot be read: {error.strerror}"
        ) from None
    covered = {str(name.value).lower() for name in names}
    hosts = tuple(
        host for host in settings.hosts if covered & {host, f"*.{host.partition('.')[2]}"}
    )
    if not hosts:
        raise SettingsError(f"till.certificate: {chain} covers none of `names` under [till]")
    in_use = [host for host in settings.own_hosts if _is_address(host)]
    if any(map(_is_address, hosts)) and (left := [one for one in in_use if one not in hosts]):
        raise SettingsError(
            f"till.certificate: {chain} covers an IP address but not {', '.join(left)}, whose tills"
            " would be shown it too. Have it made out to every address, or to host names alone"
        )
    return OwnerCertificate(context, hosts, leaf.not_valid_after_utc)


class CertificateChoice:
    """A TLS context's `sni_callback`. It reads the owner's files again when they are renewed."""

    def __init__(self, settings: TillSettings, loaded: OwnerCertificate) -> None:
        self._settings = settings
        self._loaded = loaded
        self._changed = self._times_changed()

    def __call__(
        self, connection: ssl.SSLSocket | ssl.SSLObject, server_name: str | None, _: object
    ) -> None:
        if (changed := self._times_changed()) != self._changed:
            self._changed = changed
            try:
                self._loaded = load_owner_certificate(self._settings) or self._loaded
            except SettingsError as error:
                _log.warning("the earlier certificate stays in use: %s", error)
        if self._loaded.is_for(server_name):
            connection.context = self._loaded.context

    def _times_changed(self) -> list[int]:
        paths: list[Path] = list(filter(None, (self._settings.certificate, self._settings.key)))
        return [path.stat().st_ctime_ns for path in paths if path.exists()]
