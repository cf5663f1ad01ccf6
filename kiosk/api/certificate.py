"""The terminal's self-signed TLS certificate, which tills pin."""

import base64
import hashlib
import secrets
import ssl
import tempfile
from dataclasses import dataclass
from datetime import UTC, datetime
from ipaddress import ip_address
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from kiosk.api.owner_certificate import CertificateChoice, load_owner_certificate
from kiosk.service.service import Service
from kiosk.settings import TillSettings

# Neither date comes from a clock. The second is RFC 5280's way to say "no expiry".
_VALID_FROM = datetime(1970, 1, 1, tzinfo=UTC)
_VALID_UNTIL = datetime(9999, 12, 31, 23, 59, 59, tzinfo=UTC)

_MAX_COMMON_NAME = 64
_PEM = serialization.Encoding.PEM
_PKCS8 = serialization.PrivateFormat.PKCS8


@dataclass(frozen=True, repr=False)
class Certificate:
    """A certificate, as PEM, with its private key."""

    pem: str
    key: ec.EllipticCurvePrivateKey

    @property
    def key_pin(self) -> str:
        """The key's hash, as curl's --pinnedpubkey takes it. It outlasts a change of names."""
        form = serialization.PublicFormat.SubjectPublicKeyInfo
        public = self.key.public_key().public_bytes(serialization.Encoding.DER, form)
        return f"sha256//{base64.b64encode(hashlib.sha256(public).digest()).decode()}"

    @property
    def fingerprint(self) -> str:
        """The SHA-256 that a browser shows."""
        return hashlib.sha256(ssl.PEM_cert_to_DER_cert(self.pem)).hexdigest()

    def server_context(self) -> ssl.SSLContext:
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        # The ssl module reads keys from files only, so this one goes there under a password.
        password = secrets.token_hex().encode()
        locked = serialization.BestAvailableEncryption(password)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "chain.pem")
            path.write_bytes(self.key.private_bytes(_PEM, _PKCS8, locked) + self.pem.encode())
            context.load_cert_chain(path, password=password)
        return context


def tls_context(service: Service, settings: TillSettings) -> ssl.SSLContext:
    """What the API serves with: this certificate, and the owner's for the names that it covers."""
    context = certificate_of(service).server_context()
    if owners := load_owner_certificate(settings):
        context.sni_callback = CertificateChoice(settings, owners)
    return context


def certificate_of(service: Service) -> Certificate:
    """The terminal's certificate. The key never changes, but new names get a new certificate."""
    key_pem = service.secret("tls key", _new_key)
    key = serialization.load_pem_private_key(key_pem.encode(), None)
    assert isinstance(key, ec.EllipticCurvePrivateKey)
    hosts = sorted(service.settings.till.hosts)
    subject = f"sigkiosk {service.terminal}"[:_MAX_COMMON_NAME]
    pem = service.secret(f"tls certificate {' '.join(hosts)}", lambda: _signed(key, subject, hosts))
    return Certificate(pem, key)


def _new_key() -> str:
    # Browsers do not take Ed25519 certificates.
    key = ec.generate_private_key(ec.SECP256R1())
    return key.private_bytes(_PEM, _PKCS8, serialization.NoEncryption()).decode()


def _signed(key: ec.EllipticCurvePrivateKey, subject: str, hosts: list[str]) -> str:
    """A new certificate. It is no authority, so trusting it trusts this terminal alone."""
    name = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, subject)])
    public = key.public_key()
    builder = (
        x509.CertificateBuilder(
            name, name, public, x509.random_serial_number(), _VALID_FROM, _VALID_UNTIL
        )
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.SubjectAlternativeName(map(_general_name, hosts)), critical=False)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(public), critical=False)
        .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(public), critical=False)
    )
    return builder.sign(key, hashes.SHA256()).public_bytes(_PEM).decode()


def _general_name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ip_address(host))
    except ValueError:
        return x509.DNSName(host)
