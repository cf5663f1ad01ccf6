"""What can seal a key so that the card alone does not open it: a TPM, a Pi's device key, a stick.

These need root. The kiosk's own user reaches them through `key_service`.
"""

import hmac
import re
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import StrEnum
from pathlib import Path

from kiosk import host
from kiosk.host import on_same_disk
from kiosk.store.errors import StoreDamagedError, WrongKeyError
from kiosk.store.keys import keyring
from models.formats.atomic import write_atomically

_PURPOSE = "sigkiosk-master-key"
_OTP_TOOL = "rpi-otp-private-key"
_OTP_ROWS = 8
_STICK_FILE = "sigkiosk.secret"
_TIMEOUT_S = 120  # A TPM chip may take a minute over its first key.


class KeyPlace(StrEnum):
    """What keeps the master key from a thief, safest first. `CARD` is nothing."""

    TPM = "tpm"
    DEVICE = "device"
    STICK = "stick"
    CARD = "card"

    @property
    def description(self) -> str:
        return {
            KeyPlace.TPM: "the TPM",
            KeyPlace.DEVICE: "the Pi's device key",
            KeyPlace.STICK: "the key stick",
            KeyPlace.CARD: "the SD card",
        }[self]


def seal(place: KeyPlace, plain: bytes) -> bytes:
    if place is KeyPlace.TPM:
        # Bound to no measurement of the boot, or a firmware update would lose every record.
        # systemd 252 cannot unseal with no register named, and an ordinary boot leaves 22 alone.
        return _systemd_creds("encrypt", plain, "--with-key=tpm2", "--tpm2-pcrs=22")
    return keyring.seal(_sealing_key(place, may_make=True), _PURPOSE, plain)


def unseal(place: KeyPlace, sealed: bytes) -> bytes:
    if place is KeyPlace.TPM:
        return _systemd_creds("decrypt", sealed)
    try:
        return keyring.unseal(_sealing_key(place, may_make=False), _PURPOSE, sealed)
    except StoreDamagedError:
        raise WrongKeyError("it is not the one that sealed it") from None


def device_key_is_blank() -> bool:
    with suppress(WrongKeyError):
        return not any(_read_device_key())
    return False


def write_device_key() -> None:
    """Writes a new key into the Pi's one-time memory, for good. The tool refuses a second one."""
    from cryptography.hazmat.primitives.asymmetric import ec

    # The firmware's own uses of the key need it to be a P-256 private key.
    number = ec.generate_private_key(ec.SECP256R1()).private_numbers().private_value
    try:
        _run(_OTP_TOOL, "-y", "-w", f"{number:064x}")
    except WrongKeyError:
        # The tool's own words may hold the key.
        raise WrongKeyError(f"{_OTP_TOOL} could not write the device key") from None


def _systemd_creds(verb: str, given: bytes, *options: str) -> bytes:
    return _run("systemd-creds", verb, f"--name={_PURPOSE}", *options, "-", "-", given=given)


def _sealing_key(place: KeyPlace, *, may_make: bool) -> bytes:
    secret = _device_key() if place is KeyPlace.DEVICE else _stick_secret(may_make)
    return hmac.digest(secret, _PURPOSE.encode(), "sha256")


def _read_device_key() -> bytes:
    printed = _run(_OTP_TOOL).strip()
    if not re.fullmatch(rb"[0-9a-f]{64}", printed):
        raise WrongKeyError(f"{_OTP_TOOL} printed no key")
    return bytes.fromhex(printed.decode())


def _device_key() -> bytes:
    key = _read_device_key()
    if not any(key):
        raise WrongKeyError("it is blank")
    # A board's maker may have put a model number or the like there, which a thief could guess.
    if len({key[at : at + 4] for at in range(0, len(key), 4)} - {bytes(4)}) < _OTP_ROWS:
        raise WrongKeyError("its memory holds something that is not a random key")
    return key


def _stick_secret(may_make: bool) -> bytes:
    """The stick's secret. It never changes, so copies of a stick stay good, for any store."""
    with _mounted_stick() as folder:
        path = folder / _STICK_FILE
        if may_make and not path.exists():
            write_atomically(path, keyring.new_key(), private=True)
        if not path.exists() or len(secret := path.read_bytes()) != keyring.KEY_BYTES:
            raise WrongKeyError(f"it has no whole {_STICK_FILE}")
        return secret


@contextmanager
def _mounted_stick() -> Iterator[Path]:
    """Mounts the stick only for the block, so that it may be pulled out at any other time."""
    if not host.KEY_STICK.exists():
        raise WrongKeyError(f"no stick labelled {host.KEY_STICK.name} is plugged in")
    # Never removed with their contents, which would be the stick's if it stayed mounted.
    private = Path(tempfile.mkdtemp(dir="/dev/shm"))
    (folder := private / "stick").mkdir()
    try:
        _run("mount", "-o", "nosuid,nodev,noexec,noatime", str(host.KEY_STICK), str(folder))
        try:
            if on_same_disk(folder, host.DATA):
                raise WrongKeyError(f"{host.KEY_STICK.name} is on the store's own disk")
            yield folder
        finally:
            _run("umount", str(folder))
    finally:
        folder.rmdir()
        private.rmdir()


def _run(*command: str, given: bytes = b"") -> bytes:
    try:
        done = subprocess.run(command, input=given, capture_output=True, timeout=_TIMEOUT_S)
    except FileNotFoundError:
        raise WrongKeyError(f"{command[0]} is not installed") from None
    except subprocess.TimeoutExpired:
        raise WrongKeyError(f"{command[0]} does not answer") from None
    if done.returncode:
        last_line = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise WrongKeyError(f"{command[0]} failed: {last_line.rstrip('.')}")
    return done.stdout
