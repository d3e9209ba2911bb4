"""Commit, with the generated Python client."""

import threading
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from tests.support.client import (
    Client,
    add_snapshot,
    identifier,
    main_is_at,
    new_table,
    reason_of,
    refused,
    set_properties,
    update_table,
)
from tests.support.roots import read_root
from tests.support.system import TIMEOUT_S, files_under


@pytest.fixture(params=["inline", "pointer"])
def client(growler, request):
    client = Client(growler)
    inline = request.param == "inline"
    client.configure({"inline": inline, "inline.manifests": inline})
    client.UpdateCatalog(properties={"set": {"growler.derived-files": "on-load"}})
    client.create_tables("db", "a", "b")
    return client


def rename(source, destination):
    return {"rename_table": {"source": identifier(source), "destination": identifier(destination)}}


def test_two_tables_change_in_one_record_or_not_at_all(growler, client, store):
    def advance(snapshot, parent_of_a, parent_of_b):
        return client.commit(
            update_table("db.a", *add_snapshot(snapshot, snapshot), requires=(parent_of_a,)),
            update_table("db.b", *add_snapshot(snapshot, snapshot), requires=(parent_of_b,)),
            include_metadata=True,
        )

    records = len(read_root(store).records)
    reply = advance(1, main_is_at(None), main_is_at(None))
    assert [result.table.metadata.current_snapshot_id for result in reply.results] == [1, 1]
    assert [len(record.versions) for record in read_root(store).records[records:]] == [2]

    before = files_under(store)
    with refused("REQUIREMENT_FAILED", "main"):
        advance(2, main_is_at(1), main_is_at(None))
    assert files_under(store) == before
    growler.restart()
    assert [client.table("db.a"), client.table("db.b")] == [each.table for each in reply.results]


def test_a_transaction_uses_what_it_has_made(growler, client):
    old = client.table("db.a").metadata.table_uuid
    client.commit(
        {"create_namespace": {"levels": ["new", "inner"]}},
        {"create_table": new_table("new.inner.draft")},
        update_table("new.inner.draft", *add_snapshot(1, 1)),
        rename("db.a", "new.inner.retired"),
        rename("new.inner.draft", "db.a"),
        update_table("db.a", set_properties(live="yes"), requires=(main_is_at(1),)),
        {"create_table": new_table("db.scratch")},
        {"drop_table": {"table": identifier("db.scratch")}},
        {"drop_table": {"table": identifier("db.b")}},
        {"create_table": new_table("db.b", properties={"reborn": "yes"})},
        {"rename_namespace": {"source": ["new", "inner"], "destination": ["attic"]}},
        {"drop_namespace": {"namespace": ["new"]}},
    )
    for upset in (growler.is_ready, growler.restart, growler.compact, growler.restart):
        upset()
        assert client.namespaces() == ["attic", "db"]
        assert client.ListTables(namespace=["db"]).names == ["a", "b"]
        assert client.table("attic.retired").metadata.table_uuid == old
        table = growler.iceberg().load_table("db.a")
        assert (table.metadata.current_snapshot_id, table.properties["live"]) == (1, "yes")
        assert client.properties("db.b")["reborn"] == "yes"


def test_a_failure_in_the_last_step_undoes_the_others(client, store):
    for table in ("db.a", "db.b"):
        client.table(table, ensure_files=True)
    before = files_under(store)
    with refused("TABLE_NOT_FOUND", r"db\.a"):
        client.commit(
            {"create_namespace": {"levels": ["new"]}},
            {"create_table": new_table("new.t")},
            {"drop_table": {"table": identifier("db.b"), "purge": True}},
            rename("db.a", "new.a"),
            update_table("db.a", set_properties(x="1")),
        )
    assert files_under(store) == before
    assert client.namespaces() == ["db"]


def test_write_skew_is_refused_across_replicas(start_growler, client):
    """Each reads the table that the other writes, so at most one of them may commit."""
    other = Client(start_growler())
    together = threading.Barrier(2, timeout=TIMEOUT_S)

    def commit(via, read, seen, written, snapshot):
        dependency = update_table(read, requires=(main_is_at(seen),))
        together.wait()
        try:
            via.commit(dependency, update_table(written, *add_snapshot(snapshot, snapshot)))
        except grpc.RpcError as error:
            return reason_of(error)
        return "COMMITTED"

    with ThreadPoolExecutor(2) as pool:
        for snapshot in range(1, 21):
            a, b = (client.table(x).metadata.current_snapshot_id or None for x in ("db.a", "db.b"))
            outcomes = [
                pool.submit(commit, client, "db.a", a, "db.b", snapshot),
                pool.submit(commit, other, "db.b", b, "db.a", snapshot),
            ]
            assert sorted(each.result() for each in outcomes) == ["COMMITTED", "REQUIREMENT_FAILED"]


def test_a_read_is_checked_on_current_state_and_writes_nothing(start_growler, client, store):
    Client(start_growler()).commit(update_table("db.a", *add_snapshot(1, 1)))
    before = files_under(store)
    client.commit(update_table("db.a", requires=(main_is_at(1),)))
    with refused("REQUIREMENT_FAILED"):
        client.commit(update_table("db.a", requires=(main_is_at(None),)))
    assert files_under(store) == before


def test_the_most_changes_commit_and_one_more_is_refused(client):
    changes = [{"create_namespace": {"levels": ["db", str(number)]}} for number in range(1001)]
    with refused("LIMIT_EXCEEDED", "1000"):
        client.commit(*changes)
    client.commit(*changes[1:])
    assert len(client.namespaces("db")) == 1000
