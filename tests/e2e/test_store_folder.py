"""The store contract on a local folder."""

import pytest

from tests.contract import suite
from tests.contract.store import open_store


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    home = tmp_path_factory.mktemp("folder").resolve()
    with open_store(str(home / "store"), home) as store:
        yield store


class TestFolder(suite.AppendContract):
    pass
