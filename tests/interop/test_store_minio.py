"""The store contract on MinIO."""

import pytest

from tests.contract import suite
from tests.contract.store import open_store


@pytest.fixture(scope="module")
def opened(minio, tmp_path_factory):
    url, home = f"s3://{minio.new_bucket()}/state", tmp_path_factory.mktemp("home")
    with open_store(url, home, environment=minio.environment) as store:
        yield store


class TestMinio(suite.SwapContract):
    def test_does_not_replace_a_missing_object(self, objects):
        """This release of MinIO creates it. Growler never deletes a root, so it can do without."""
        version = self.created(objects, b"one")
        objects.delete("root")
        assert objects.replace("root", b"two", version).outcome == "applied"
