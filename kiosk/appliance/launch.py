"""How an installed terminal's `sigkiosk` starts: with a private copy of the release's caches.

numba refuses a cache that it cannot write to, and the release is read-only. A copy in memory
also keeps root from ever loading code that the service's user could have changed.
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path

from kiosk import host
from kiosk.cli.main import main
from kiosk.host import keep_out_of_swap


def cache_variables(folder: Path) -> dict[str, str]:
    return {
        "XDG_CACHE_HOME": str(folder),
        "NUMBA_CACHE_DIR": str(folder / "numba"),
    }


if __name__ == "__main__":
    keep_out_of_swap()
    in_memory = os.environ.get("RUNTIME_DIRECTORY", "/dev/shm")
    with tempfile.TemporaryDirectory(prefix="sigkiosk-", dir=in_memory) as private:
        copy = shutil.copytree(Path(sys.prefix, host.CACHE), Path(private, host.CACHE))
        os.environ.update(cache_variables(copy))
        os.environ.setdefault("SIGKIOSK_DATA", str(host.DATA))
        main()
