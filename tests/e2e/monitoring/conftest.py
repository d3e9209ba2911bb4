import pytest

from tests.support.monitoring import Deployment


@pytest.fixture
def deployment(tmp_path):
    with Deployment(tmp_path).running() as running:
        yield running
