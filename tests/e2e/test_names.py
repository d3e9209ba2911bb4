"""Odd names and large ids, through both front ends."""

import pyarrow as pa
import pytest

from tests.support.client import SCHEMA, add_snapshot, main_is_at, refused, update_table
from tests.support.system import files_under

NAMES = ["a.b", "a b", " padded ", "a+b", "a/b", "100%", "%2F", "a?b#c&d=e", "../up", 'q"\\']
NAMES += ["Größe", "é", "e\u0301", "销售", "مبيعات", "🍺", "Case", "case", "é" * 512]
ROWS = pa.table({"id": [1]})


def test_names_made_over_grpc_survive_a_compaction_and_a_restart(growler, client, store):
    for name in [*NAMES, ".", ".."]:
        client.CreateNamespace(namespace=["top", name])
        table = {"namespace": ["top", name], "name": name}
        client.CreateTable(table=table, definition={"schema": SCHEMA})
    growler.compact()
    growler.restart()
    assert client.namespaces("top") == sorted([*NAMES, ".", ".."], key=str.encode)
    for name in [*NAMES, ".", ".."]:
        assert client.ListTables(namespace=["top", name]).names == [name]
        table = client.GetTable(table={"namespace": ["top", name], "name": name}, ensure_files=True)
        assert table.table.metadata.location.startswith(f"file://{store}/warehouse/")
        assert ".." not in table.table.metadata_location


def test_names_made_with_pyiceberg_are_the_same_over_grpc(growler, client):
    catalog = growler.iceberg()
    for name in NAMES:
        catalog.create_namespace(("top", name))
        catalog.create_table(("top", name, name), ROWS.schema).append(ROWS)
        assert catalog.list_tables(("top", name)) == [("top", name, name)]
        assert catalog.load_table(("top", name, name)).scan().to_arrow() == ROWS
        assert client.ListTables(namespace=["top", name]).names == [name]
    assert sorted(catalog.list_namespaces("top")) == sorted(("top", name) for name in NAMES)


def test_a_name_that_cannot_be_kept_is_refused(client, store):
    client.create_tables("db", "t")
    client.table("db.t", ensure_files=True)
    before = files_under(store)
    bad = dict.fromkeys(["", "a\nb", "a\x1fb", "a\x7f", "a\x85", "a\0b"], "INVALID_ARGUMENT")
    for name, reason in {**bad, "x" * 1025: "LIMIT_EXCEEDED"}.items():
        table = {"namespace": ["db"], "name": name}
        with refused(reason):
            client.CreateNamespace(namespace=["db", name])
        with refused(reason):
            client.CreateTable(table=table, definition={"schema": SCHEMA})
        with refused(reason):
            client.RenameTable(source={"namespace": ["db"], "name": "t"}, destination=table)
    assert files_under(store) == before


@pytest.mark.parametrize("settings", [{}, {"inline.tm.codec": "gzip"}, {"inline": False}])
def test_ids_keep_all_64_bits(growler, client, settings):
    client.configure({"inline.manifests": False, **settings})
    client.create_tables("db", "t")
    ids = [2**63 - 1, -(2**63), 2**53 + 1, 2**53, 2**63 - 2]
    for number, (parent, own) in enumerate(zip([None, *ids], ids, strict=False)):
        updates = add_snapshot(own, 2**62 + number, parent_snapshot_id=parent)
        client.commit(update_table("db.t", *updates, requires=(main_is_at(parent),)))
    with refused("REQUIREMENT_FAILED", str(ids[-1])):
        client.commit(update_table("db.t", requires=(main_is_at(ids[-1] + 1),)))

    for upset in (growler.restart, growler.compact, growler.restart):
        upset()
        for table in (client.table("db.t"), growler.iceberg().load_table("db.t")):
            assert [each.snapshot_id for each in table.metadata.snapshots] == ids
            assert [each.parent_snapshot_id for each in table.metadata.snapshots[1:]] == ids[:-1]
            assert table.metadata.last_sequence_number == 2**62 + 4
