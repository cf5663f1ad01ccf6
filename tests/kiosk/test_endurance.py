import json
import subprocess
import sys

import pytest


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_a_short_endurance_run(pytestconfig):
    from tests.benchmarks.endurance.sales import WEIGHTS

    line = [sys.executable, "-m", "tests.benchmarks.endurance", "200", "1"]
    done = subprocess.run(line, cwd=pytestconfig.rootpath, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout.splitlines()[-1])  # pygame greets first.
    assert result["visits"] == 200
    assert all(result["done"][kind.__name__] for kind in WEIGHTS)
