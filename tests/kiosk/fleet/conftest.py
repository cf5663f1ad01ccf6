import pytest

pytest.importorskip("psycopg", reason="psycopg is not installed: pip install '.[fleet]'")

from tests.kiosk.fleet.branch import Branch
from tests.kiosk.fleet.postgres import find_programs, running_postgres


@pytest.fixture(scope="session")
def server():
    if not find_programs():
        pytest.skip("no PostgreSQL server is installed: apt-get install postgresql")
    with running_postgres() as running:
        yield running


@pytest.fixture
def branch(server, tmp_path):
    made = Branch(server, tmp_path)
    yield made
    made.close()
    server.sql(f"DROP DATABASE IF EXISTS {made.database} WITH (FORCE)")


@pytest.fixture
def pair(branch):
    """Two desks that both know ana."""
    branch.first.enrol("ana", name="Ana Ruiz")
    return branch.first, branch.add()
