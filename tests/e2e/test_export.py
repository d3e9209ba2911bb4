"""`growler export`, judged by what PyIceberg reads from the files with no catalog at all."""

import json
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from pyiceberg.table import StaticTable

from tests.support.client import Client, new_table
from tests.support.iceberg_rest import view_definition
from tests.support.manifests import MODES, ON_LOAD, SharedTable, configure, local, pairs, scan
from tests.support.mocks.aws import Aws
from tests.support.mocks.server import HANG_UP
from tests.support.moving import export, label
from tests.support.system import TIMEOUT_S


@pytest.mark.parametrize("mode", MODES)
def test_every_snapshot_can_be_read_once_growler_is_gone(growler, store, mode):
    configure(growler, MODES[mode] | ON_LOAD)
    table = SharedTable(growler)
    for number in range(3):
        table.append([number])
    growler.rest("POST", "namespaces/db/views", json=view_definition("v")).raise_for_status()
    assert local(table.get().metadata_location).exists() == (mode == "pointer")

    done, listed = export(growler)
    assert (done.returncode, listed["skipped"], listed["changed_meanwhile"]) == (0, [], False)
    growler.stop()
    shutil.rmtree(store / "catalogs")
    [entry], [view] = listed["tables"], listed["views"]
    assert (label(entry), label(view)) == ("db.events", "db.v")
    alone = StaticTable.from_metadata(entry["metadata_location"])
    history = [scan(alone, snapshot.snapshot_id) for snapshot in alone.snapshots()]
    assert history == [pairs(range(count)) for count in (1, 2, 3)]
    assert "view-uuid" in json.loads(local(view["metadata_location"]).read_text())


def test_it_lists_past_one_page_with_parents_before_children(growler, client):
    configure(growler, ON_LOAD)
    client.CreateNamespace(namespace=["a", "b", "c"], properties={"owner": "ops"})
    names = [f"a.b.c.t{number:04}" for number in range(1001)]
    for start in range(0, len(names), 100):
        client.commit(*({"create_table": new_table(name)} for name in names[start : start + 100]))
    _, listed = export(growler)
    assert listed["namespaces"] == [
        {"namespace": ["a"], "properties": {}},
        {"namespace": ["a", "b"], "properties": {}},
        {"namespace": ["a", "b", "c"], "properties": {"owner": "ops"}},
    ]
    assert [".".join([*each["namespace"], each["name"]]) for each in listed["tables"]] == names
    assert all(local(each["metadata_location"]).exists() for each in listed["tables"])


def test_a_table_whose_file_cannot_be_written_is_reported_and_left_out(growler, client):
    configure(growler, ON_LOAD)
    client.create_tables("db", "blocked", "fine")
    folder = local(client.table("db.blocked").metadata.location)
    folder.parent.mkdir(parents=True, exist_ok=True)
    folder.write_text("in the way")
    done, listed = export(growler)
    assert (done.returncode, "Skipped the table db.blocked" in done.stderr) == (1, True)
    assert [*map(label, listed["tables"]), *map(label, listed["skipped"])] == [
        "db.fine",
        "db.blocked",
    ]
    folder.unlink()
    shown = growler.command("export")
    assert (shown.returncode, shown.stderr) == (0, "Exported 1 namespace, 2 tables and 0 views.\n")
    row = ["table", "db.blocked", client.table("db.blocked").metadata_location]
    assert row in [line.split() for line in shown.stdout.splitlines()]


def test_it_says_when_commits_came_meanwhile(start_growler):
    with Aws() as aws, ThreadPoolExecutor() as pool:
        aws.buckets["lake"] = {}
        growler = start_growler(environment=aws.environment)
        configure(growler, ON_LOAD)
        client = Client(growler)
        client.CreateNamespace(namespace=["db"])
        client.commit({"create_table": new_table("db.t", location="s3://lake/t")})
        asked = threading.Event()
        committed = threading.Event()

        def hold(_):
            asked.set()
            return not committed.wait(TIMEOUT_S)

        aws.inject(HANG_UP, when=hold)
        running = pool.submit(export, growler)
        assert asked.wait(TIMEOUT_S)
        client.CreateNamespace(namespace=["late"])
        committed.set()
        done, listed = running.result()
    assert (listed["changed_meanwhile"], "export again" in done.stderr) == (True, True)
