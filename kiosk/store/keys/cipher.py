"""Authenticated encryption. ChaCha20-Poly1305, because a Pi 4 has no AES instructions."""

import os

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305

from kiosk.store.errors import StoreDamagedError

KEY_BYTES = 32
_NONCE_BYTES = 12
_TAG_BYTES = 16
SEALED_KEY_BYTES = _NONCE_BYTES + KEY_BYTES + _TAG_BYTES


def new_key() -> bytes:
    return os.urandom(KEY_BYTES)


def seal(key: bytes, purpose: str, plain: bytes) -> bytes:
    """`purpose` is authenticated too, so that a value moved to another place does not open."""
    nonce = os.urandom(_NONCE_BYTES)
    return nonce + ChaCha20Poly1305(key).encrypt(nonce, plain, purpose.encode())


def unseal(key: bytes, purpose: str, sealed: bytes) -> bytes:
    try:
        nonce, rest = sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:]
        return ChaCha20Poly1305(key).decrypt(nonce, rest, purpose.encode())
    except (InvalidTag, ValueError, TypeError):
        raise StoreDamagedError(f"a record does not decrypt: {purpose}") from None
