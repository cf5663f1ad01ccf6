"""Write a file so that a failure or a power cut leaves the old one or the new one."""

import errno
import glob
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


@contextmanager
def replacing(
    path: Path, *, private: bool = False, owner_as: Path | None = None
) -> Iterator[BinaryIO]:
    """Gives a file that takes the place of `path` once it is whole and on disk.

    A `private` one is its owner's alone. A link is written through, and stays a link. Under sudo
    it goes to whoever owns `owner_as`, or else its folder, unless that is root.
    """
    target = path.resolve()
    _refuse_a_planted_link(path, target)
    draft = target.with_name(f"{_draft_prefix(target)}{secrets.token_hex(8)}")
    mode = 0o600 if private else 0o666
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            if not private and target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        move_into_place(draft, target, owner_as)
    except OSError as error:
        if error.errno is None or error.filename not in (None, draft, str(draft)):
            raise
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        if draft.exists():
            draft.unlink()


def write_atomically(path: Path, data: bytes, *, private: bool = False) -> None:
    with replacing(path, private=private) as file:
        file.write(data)


def remove_drafts(path: Path) -> None:
    """Removes what a power cut left of earlier writes to `path`."""
    target = path.resolve()
    for draft in target.parent.glob(f"{glob.escape(_draft_prefix(target))}*"):
        draft.unlink()


def move_into_place(source: Path, path: Path, owner_as: Path | None = None) -> None:
    give_to_folder_owner(source, path.parent)
    if owner_as:
        with suppress(PermissionError):  # A FAT disk has one owner for all its files.
            give_to_folder_owner(source, owner_as)
    source.replace(path)
    if os.name == "posix" and os.access(path.parent, os.R_OK):
        descriptor = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def give_to_folder_owner(path: Path, folder: Path) -> None:
    """A command run with sudo must not leave files that the kiosk's own user cannot open."""
    if os.name == "posix" and os.geteuid() == 0 and (owner := folder.stat()).st_uid != 0:
        os.chown(path, owner.st_uid, owner.st_gid, follow_symlinks=False)


def _refuse_a_planted_link(path: Path, target: Path) -> None:
    """Under sudo, a link made by the kiosk's own user must not aim the write at others' files."""
    linked_as_root = os.name == "posix" and os.geteuid() == 0 and path.is_symlink()
    if linked_as_root and path.lstat().st_uid not in (0, target.parent.stat().st_uid):
        raise OSError(errno.EPERM, "It is another user's link to a folder not theirs", str(path))


def _draft_prefix(target: Path) -> str:
    return f".{target.name[:50]}.partial-"  # cut, so that the longest name still has room
