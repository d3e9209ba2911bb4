"""One Growler serves a whole file, and each test has a catalog of its own in it."""

import sys

import pytest

from tests.support.growler import Growler
from tests.support.iceberg_rest import SCHEMA, new_catalog


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rest").resolve()
    with Growler(folder / "store", folder / "home") as growler:
        yield growler
    sys.stderr.write(growler.stderr)


@pytest.fixture(params=["pointer", "inline-manifests"])
def rest(server, request):
    """A catalog with the namespace `db`."""
    return new_catalog(server, request.param)


@pytest.fixture
def table(rest):
    """The reply that created `db.t`."""
    return rest.ok("POST", "namespaces/db/tables", {"name": "t", "schema": SCHEMA})
