import json
import os
import subprocess
import sys

import pytest


@pytest.mark.skipif(not hasattr(os, "fork"), reason="it forks")
def test_kills_lose_nothing_that_was_acknowledged(pytestconfig):
    line = [sys.executable, "-m", "tests.benchmarks.kills", "30", "7"]
    done = subprocess.run(line, cwd=pytestconfig.rootpath, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    totals = json.loads(done.stdout)
    assert totals["acknowledgements"] > totals["kills"] == 30
