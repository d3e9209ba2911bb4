"""Tables on a real HDFS under Kerberos, which Growler reaches over WebHDFS."""

import subprocess
from pathlib import Path

import pytest

from tests.contract import suite
from tests.contract.store import open_store
from tests.support.client import identifier, refused
from tests.support.hdfs import REALM, kerberized_hdfs
from tests.support.system import TIMEOUT_S
from tests.support.vending import config_of, with_table


@pytest.fixture(scope="module")
def hdfs(tmp_path_factory):
    with kerberized_hdfs(tmp_path_factory.mktemp("hdfs")) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def opened(hdfs, tmp_path_factory):
    """With the vendor's own identity."""
    own = {"HADOOP_CONF_DIR": str(hdfs.folder), "KRB5_CLIENT_KTNAME": f"{hdfs.folder}/lake.keytab"}
    options = {"environment": {**hdfs.kerberos_environment, **own}, "catalog": {}}
    with open_store(f"{hdfs.url}/lake", tmp_path_factory.mktemp("home"), **options) as store:
        yield store


@pytest.fixture
def growler(start_growler, hdfs):
    flags = [f"--secrets-dir={hdfs.folder}"]
    return start_growler(flags=flags, environment=hdfs.kerberos_environment)


def login(user, keytab=None):
    return {
        "config.resources": "core-site.xml",
        "authentication.type": "kerberos",
        "authentication.kerberos.principal": f"{user}@{REALM}",
        "authentication.kerberos.keytab-uri": f"{keytab or user}.keytab",
    }


class TestHdfs(suite.FileContract):
    page_size = 20  # The cluster's dfs.ls.limit.


def test_a_table_is_written_read_and_purged(growler, hdfs, opened):
    settings = {**login("lake"), "credential-providers": "gcs-token"}
    client = with_table(growler, settings, f"{hdfs.url}/lake/t")
    assert config_of(client) == {}
    engine = hdfs.java("Engine", growler.iceberg_url)
    done = subprocess.run(engine, capture_output=True, text=True, timeout=TIMEOUT_S)
    assert sorted(done.stdout.split()) == ["1", "2"], done.stderr
    assert sum(name.endswith(".metadata.json") for name in opened.names("t")) == 3
    for service in ("catalog", "compactor"):
        assert "KRB5" not in Path(f"/proc/{growler.pids()[service]}/environ").read_text()
    assert not (hdfs.folder / "tickets").exists()
    client.keep_dropped_tables(0)
    client.DropTable(table=identifier("db.t"), purge=True)
    assert opened.names("t") == []


@pytest.mark.parametrize(
    ("settings", "reason", "cause"),
    [
        (login("guest"), "STORAGE_REFUSED", "Permission denied: user=guest"),
        (login("lake", "guest"), "STORAGE_UNAVAILABLE", "cannot log in to Kerberos as lake"),
    ],
)
def test_a_wrong_login_is_explained(growler, hdfs, settings, reason, cause):
    with refused(reason, cause):
        with_table(growler, settings, f"{hdfs.url}/lake/u").table("db.t", ensure_files=True)
