"""The seal's certificate, made on the terminal or issued by the owner's authority."""

import io
from datetime import UTC, datetime

import pytest
from asn1crypto.x509 import Certificate
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, pkcs7
from pyhanko.pdf_utils.reader import PdfFileReader
from pyhanko.sign.validation import validate_pdf_signature
from pyhanko_certvalidator import ValidationContext

from kiosk.pdf.errors import BadCertificateError
from kiosk.pdf.seal_key import SealKey, issued_chain, new_key, self_signed, signing_request
from tests.kiosk.pdf.support import NOON_MS, agreement, box, opened, signatures_in

KEY = new_key()
ROOT_KEY, BRANCH_KEY = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))


def issue(subject, public, issuer, issuer_key, usage):
    names = (x509.Name.from_rfc4514_string(one) for one in (issuer, subject))
    years = (datetime(year, 1, 1, tzinfo=UTC) for year in (2020, 2090))
    builder = x509.CertificateBuilder(*names, public, x509.random_serial_number(), *years)
    builder = builder.add_extension(x509.BasicConstraints(usage.key_cert_sign, None), True)
    return builder.add_extension(usage, True).sign(issuer_key, hashes.SHA256())


def usage_for(index):
    return x509.KeyUsage(*(number == index for number in range(9)))


REQUEST = x509.load_pem_x509_csr(signing_request(KEY, "Terminal").encode())
ROOT = issue("CN=Root", ROOT_KEY.public_key(), "CN=Root", ROOT_KEY, usage_for(5))
BRANCH = issue("CN=Branch", BRANCH_KEY.public_key(), "CN=Root", ROOT_KEY, usage_for(5))
OWN, FOR_KEY_AGREEMENT = (
    issue("CN=Terminal", REQUEST.public_key(), "CN=Branch", BRANCH_KEY, usage)
    for usage in (REQUEST.extensions[0].value, usage_for(4))
)


def pem(*certificates):
    return b"".join(one.public_bytes(Encoding.PEM) for one in certificates)


def test_a_reader_that_trusts_the_owners_root_trusts_the_seal():
    key = SealKey(KEY, issued_chain(KEY, pem(BRANCH, OWN)))
    assert key.key_sha256 == SealKey(KEY, self_signed(KEY, "Terminal")).key_sha256
    assert (key.self_signed, key.is_valid_at(NOON_MS), key.is_valid_at(0)) == (False, True, False)
    with opened(data := agreement(), own_process=True) as document:
        data += document.seal(signatures_in(document.resolve([box()])), key, ["receipt"], NOON_MS)
    context = ValidationContext(trust_roots=[Certificate.load(ROOT.public_bytes(Encoding.DER))])
    (seal,) = PdfFileReader(io.BytesIO(data)).embedded_signatures
    assert validate_pdf_signature(seal, context).trusted


@pytest.mark.parametrize(
    "answer",
    [
        b"\xef\xbb\xbfBag Attributes\r\n" + pem(ROOT, OWN, BRANCH, ROOT).replace(b"\n", b"\r\n"),
        pkcs7.serialize_certificates([ROOT, OWN, BRANCH], Encoding.DER),
        pkcs7.serialize_certificates([ROOT, OWN, BRANCH], Encoding.PEM),
    ],
    ids=["PEM", "p7b", "p7b as text"],
)
def test_an_answer_is_taken_in_any_form_and_order(answer):
    assert issued_chain(KEY, answer).encode() == pem(OWN, BRANCH, ROOT)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (signing_request(KEY, "Terminal").encode(), "no certificate as PEM"),
        (BRANCH.public_bytes(Encoding.DER), "no certificate for this terminal"),
        (pem(OWN, ROOT), "CN=Root is not in the chain"),
        (pem(FOR_KEY_AGREEMENT), "key usage"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_answer_is_refused(answer, cause):
    with pytest.raises(BadCertificateError, match=cause):
        issued_chain(KEY, answer)
