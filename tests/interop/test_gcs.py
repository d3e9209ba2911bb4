"""The store contract, stock PyIceberg and racing replicas on fake-gcs-server."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.contract import suite
from tests.contract.store import open_store
from tests.support import weather
from tests.support.client import Client, set_properties, update_table
from tests.support.fake_gcs import FakeGcs


@pytest.fixture(scope="module")
def gcs(tmp_path_factory):
    with FakeGcs(tmp_path_factory.mktemp("gcs")) as server:
        yield server


@pytest.fixture(scope="module")
def opened(gcs, tmp_path_factory):
    """With no identity, as Google's libraries reach an emulator."""
    url, home = f"gs://{gcs.new_bucket()}/state", tmp_path_factory.mktemp("home")
    environment = {"STORAGE_EMULATOR_HOST": f"127.0.0.1:{gcs.port}"}
    with open_store(url, home, environment=environment) as store:
        yield store


class TestFakeGcsServer(suite.SwapContract):
    pass


def test_pyiceberg_needs_only_what_the_catalog_gives(start_growler, gcs, tmp_path):
    bucket = gcs.new_bucket()
    settings = {"credential-providers": "gcs-token", "warehouse": f"gs://{bucket}/tables"}
    settings |= gcs.catalog_properties(tmp_path / "secrets")
    flags = [f"--secrets-dir={tmp_path / 'secrets'}"]
    growler = start_growler(flags=flags, environment=gcs.tokens.environment(gcs.endpoint))
    Client(growler).UpdateCatalog(properties={"set": settings})
    probe = growler.iceberg()
    probe.create_namespace("db")
    # With no token or no endpoint, PyArrow would go looking for the real cloud.
    given = probe.create_table("db.t", weather.SCHEMA).io.properties
    assert given["gcs.service.host"] == gcs.endpoint and given["gcs.oauth2.token"]
    history = weather.write_history(growler.iceberg())
    table = weather.check_history(growler.restart().iceberg(), history)
    assert gcs.tokens.issued[table.io.properties["gcs.oauth2.token"]].boundary is not None
    assert any(key.endswith(".parquet") for key in gcs.objects(bucket))


def test_two_replicas_lose_no_commit(start_growler, gcs):
    url = f"gs://{gcs.new_bucket()}/state"
    replicas = [
        start_growler(url, flags=flags, environment=gcs.environment)
        for flags in ([], ["--store-role=self"])
    ]
    Client(replicas[0]).create_tables("db", "t")
    marks = [f"mark-{number}" for number in range(8)]

    def write(number):
        Client(replicas[number % 2]).commit(
            update_table("db.t", set_properties(**{marks[number]: "x"}))
        )

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(write, range(8)))
    replicas[0].kill()
    assert set(marks) <= set(Client(replicas[0].start()).properties("db.t"))
