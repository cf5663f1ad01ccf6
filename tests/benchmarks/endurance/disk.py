"""A disk that the kiosk's own writes can fill."""

import os
import resource
import shutil
import subprocess
import sys

_PRIVATE = ["unshare", "--map-root-user", "--mount"]
_HAS_PRIVATE_MOUNTS = "SIGKIOSK_ENDURANCE_MOUNTS"


def restart_with_private_mounts(folder):
    """Returns only once that is done, or cannot be. The mounts then go with the process."""
    trial = [*_PRIVATE, "mount", "-t", "tmpfs", "none", folder]
    if _HAS_PRIVATE_MOUNTS in os.environ or not shutil.which("unshare"):
        return
    if subprocess.run(trial, capture_output=True).returncode == 0:
        os.execvpe("unshare", [*_PRIVATE, *sys.orig_argv], os.environ | {_HAS_PRIVATE_MOUNTS: "1"})


def disk_at(folder):
    return Tmpfs(folder) if os.environ.get(_HAS_PRIVATE_MOUNTS) else FileSizeLimit(folder)


class Tmpfs:
    name = "tmpfs"

    def __init__(self, folder):
        self._folder = folder
        subprocess.run(["mount", "-t", "tmpfs", "-o", "mode=700", "none", folder], check=True)

    def leave_room(self, room_bytes):
        self._resize(shutil.disk_usage(self._folder).used + room_bytes)

    def free(self):
        self._resize("50%")

    def close(self):
        subprocess.run(["umount", "--lazy", self._folder], check=True)

    def _resize(self, size):
        options = ["--options-source", "disable", "-o", f"remount,size={size}"]
        subprocess.run(["mount", *options, self._folder], check=True)


class FileSizeLimit:
    """Where nothing may be mounted. Writes fail with EFBIG, which SQLite takes for an I/O error."""

    name = "RLIMIT_FSIZE"

    def __init__(self, folder):
        self._folder = folder
        self._usual = resource.getrlimit(resource.RLIMIT_FSIZE)

    def leave_room(self, room_bytes):
        limit = (self._folder / "store.db-wal").stat().st_size // 2 + room_bytes
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, self._usual[1]))

    def free(self):
        resource.setrlimit(resource.RLIMIT_FSIZE, self._usual)

    close = free
