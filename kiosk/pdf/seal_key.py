"""The key that seals documents, and its certificate. Both are kept as PEM.

The key is ECDSA P-256, since common readers of PDFs reject the Ed25519 that signs receipts.
"""

import hashlib
from contextlib import suppress
from datetime import UTC, datetime

from cryptography import x509
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat, pkcs7
from cryptography.x509.oid import NameOID

from kiosk.pdf.errors import BadCertificateError

# Neither date comes from a clock. The second is RFC 5280's way to say "no expiry".
_VALID_FROM = datetime(1970, 1, 1, tzinfo=UTC)
_VALID_UNTIL = datetime(9999, 12, 31, 23, 59, 59, tzinfo=UTC)
_MAX_NAME_BYTES = 64
_FOR_SEALING = x509.KeyUsage(
    digital_signature=True,
    content_commitment=True,
    key_encipherment=False,
    data_encipherment=False,
    key_agreement=False,
    key_cert_sign=False,
    crl_sign=False,
    encipher_only=False,
    decipher_only=False,
)


class SealKey:
    """The private key, with its certificate and then those of the authorities above it."""

    def __init__(self, key_pem: str, chain_pem: str) -> None:
        self._key = _private_key(key_pem)
        chain = x509.load_pem_x509_certificates(chain_pem.encode())
        self.certificate = chain[0]
        if self.certificate.public_key() != self._key.public_key():
            raise BadCertificateError("the seal's certificate is for another key")
        self.chain_der = tuple(one.public_bytes(Encoding.DER) for one in chain)

    @property
    def key_sha256(self) -> str:
        """The hash of the public key, which stays the same whoever issues its certificate."""
        return key_sha256_of(self.certificate)

    @property
    def self_signed(self) -> bool:
        return self.certificate.issuer == self.certificate.subject

    def is_valid_at(self, utc_ms: int) -> bool:
        first, last = self.certificate.not_valid_before_utc, self.certificate.not_valid_after_utc
        return first.timestamp() <= utc_ms / 1000 <= last.timestamp()

    def sign(self, data: bytes) -> bytes:
        return self._key.sign(data, ec.ECDSA(hashes.SHA256()))


def key_sha256_of(certificate: x509.Certificate) -> str:
    public = certificate.public_key().public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)
    return hashlib.sha256(public).hexdigest()


def new_key() -> str:
    key = ec.generate_private_key(ec.SECP256R1())
    form = serialization.PrivateFormat.PKCS8
    return key.private_bytes(Encoding.PEM, form, serialization.NoEncryption()).decode()


def self_signed(key_pem: str, name: str) -> str:
    """A certificate that needs no authority. Trusting it trusts this one key."""
    key, subject = _private_key(key_pem), _subject(name)
    public = key.public_key()
    builder = (
        x509.CertificateBuilder(
            subject, subject, public, x509.random_serial_number(), _VALID_FROM, _VALID_UNTIL
        )
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(_FOR_SEALING, critical=True)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(public), critical=False)
    )
    return builder.sign(key, hashes.SHA256()).public_bytes(Encoding.PEM).decode()


def signing_request(key_pem: str, name: str) -> str:
    """A PKCS #10 request, from which the owner's authority issues a certificate."""
    builder = x509.CertificateSigningRequestBuilder(_subject(name))
    builder = builder.add_extension(_FOR_SEALING, critical=True)
    return builder.sign(_private_key(key_pem), hashes.SHA256()).public_bytes(Encoding.PEM).decode()


def issued_chain(key_pem: str, data: bytes) -> str:
    """The chain in an authority's answer, checked and with the seal's own certificate first."""
    public = _private_key(key_pem).public_key()
    others = list(dict.fromkeys(_certificates_in(data)))
    try:
        chain = [one for one in others if one.public_key() == public]
    except (ValueError, UnsupportedAlgorithm):
        raise BadCertificateError("a certificate in the file has an unknown kind of key") from None
    if len(chain) != 1:
        count = "more than one certificate" if chain else "no certificate"
        raise BadCertificateError(f"the file has {count} for this terminal's seal key")
    _require_fit_for_sealing(chain[0])
    others.remove(chain[0])
    while issuer := next((one for one in others if _has_issued(one, chain[-1])), None):
        others.remove(issuer)
        chain.append(issuer)
    if others:
        stray = others[0].subject.rfc4514_string()
        raise BadCertificateError(f"{stray} is not in the chain of the seal's certificate")
    return "".join(one.public_bytes(Encoding.PEM).decode() for one in chain)


def _certificates_in(data: bytes) -> list[x509.Certificate]:
    for read in (
        x509.load_pem_x509_certificates,
        pkcs7.load_pem_pkcs7_certificates,
        pkcs7.load_der_pkcs7_certificates,
    ):
        with suppress(ValueError, UnsupportedAlgorithm):
            return read(data)
    try:
        return [x509.load_der_x509_certificate(data)]
    except ValueError:
        raise BadCertificateError("the file has no certificate as PEM, DER or PKCS #7") from None


def _require_fit_for_sealing(certificate: x509.Certificate) -> None:
    with suppress(x509.ExtensionNotFound):
        usage = certificate.extensions.get_extension_for_class(x509.KeyUsage).value
        if not (usage.digital_signature or usage.content_commitment):
            raise BadCertificateError(
                "the certificate's key usage must allow digitalSignature or nonRepudiation"
            )


def _has_issued(issuer: x509.Certificate, certificate: x509.Certificate) -> bool:
    try:
        certificate.verify_directly_issued_by(issuer)
    except (ValueError, TypeError, InvalidSignature, UnsupportedAlgorithm):
        return False
    return True


def _subject(name: str) -> x509.Name:
    short = name.encode()[:_MAX_NAME_BYTES].decode(errors="ignore")
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, short)])


def _private_key(key_pem: str) -> ec.EllipticCurvePrivateKey:
    key = serialization.load_pem_private_key(key_pem.encode(), None)
    assert isinstance(key, ec.EllipticCurvePrivateKey)
    return key
