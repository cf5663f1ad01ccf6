"""Carries kernels and bytecode from one release to another, for `--quick`.

As a script, it packs its own release's into that folder. In place of a release's rehearsal, it
unpacks them. Whatever has a changed source is left to be compiled when it is needed.
"""

import hashlib
import importlib.util
import struct
import sys
import sysconfig
import zipfile
from pathlib import Path

_LIBRARIES = Path(sysconfig.get_path("purelib")).resolve()
_PYC_HEADER = struct.Struct("<4s4xII")


def _kernel_folders(cache):
    """Where numba keeps each package's kernels. It names them after the package's whole path."""
    for package in {path.parent for path in _LIBRARIES.glob("models/**/*.py")}:
        name = f"{package.name}_{hashlib.sha1(bytes(package)).hexdigest()}"
        yield f"kernels/{package.relative_to(_LIBRARIES)}", cache / "numba" / name


def _bytecode_files():
    for source in _LIBRARIES.rglob("*.py"):
        digest = hashlib.sha1(source.read_bytes()).hexdigest()
        yield f"bytecode/{digest}", source, Path(importlib.util.cache_from_source(source))


def pack(archive):
    for name, folder in _kernel_folders(Path(sys.prefix, "cache")):
        for file in folder.glob("*"):
            archive.write(file, f"{name}/{file.name}")
    for name, file in {name: file for name, _, file in _bytecode_files() if file.exists()}.items():
        archive.writestr(name, file.read_bytes()[_PYC_HEADER.size :])


def unpack(archive, cache):
    packed = {*archive.namelist()}
    folders = dict(_kernel_folders(cache))
    for package, _, name in (name.rpartition("/") for name in packed):
        if package in folders:
            folders[package].mkdir(parents=True, exist_ok=True)
            (folders[package] / name).write_bytes(archive.read(f"{package}/{name}"))
    for name, source, file in _bytecode_files():
        if name in packed:
            stat = source.stat()
            header = _PYC_HEADER.pack(importlib.util.MAGIC_NUMBER, int(stat.st_mtime), stat.st_size)
            file.parent.mkdir(exist_ok=True)
            file.unlink(missing_ok=True)  # It may be a hard link into the running release.
            file.write_bytes(header + archive.read(name))


if __name__ == "__main__":
    if Path(__file__).name == "rehearsal.py":
        with zipfile.ZipFile("/run/rig/compiled.zip") as given:
            unpack(given, Path(sys.argv[1]))
    else:
        with zipfile.ZipFile(Path(sys.argv[1], "compiled.zip"), "w") as made:
            pack(made)
