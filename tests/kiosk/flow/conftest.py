import pytest

from tests.kiosk.flow.counter import open_counter


@pytest.fixture
def counter(tmp_path):
    with open_counter(tmp_path) as made:
        yield made
