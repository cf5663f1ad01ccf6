"""Makes the fleet member that every later release must open, and rebuild a hub from.

    python -m tests.benchmarks.make_fixture_fleet tests/kiosk/fleet/fixtures/format-N

Its signers are scribbles, and its keys guard nothing. A fixture that was released is never remade.
"""

import shutil
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

from tests.kiosk.fleet.branch import Branch, settle
from tests.kiosk.fleet.postgres import running_postgres
from tests.kiosk.records_support import REJECT


def main(out):
    with running_postgres() as server, tempfile.TemporaryDirectory() as folder:
        branch = Branch(server, Path(folder))
        first, dead = branch.first, branch.add()
        (first.data / "settings.toml").write_text('[verification]\npreset = "far-0.5"\n')
        dead.enrol("1001", name="Zoë")
        dead.once(REJECT, "1001")
        settle(dead, first)
        branch.revoke(dead)
        first.service.store.connections.writer.execute("VACUUM")
        branch.close()
        shutil.copytree(first.data, out)


if __name__ == "__main__":
    with patch("socket.gethostname", lambda: "desk"):
        main(Path(sys.argv[1]))
