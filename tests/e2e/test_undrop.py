"""Dropped tables: restoring them, taking their place, and the end of their time."""

import itertools
import re
import shutil

import pytest

from tests.support.client import (
    Client,
    identifier,
    new_table,
    refused,
    set_properties,
    update_table,
)
from tests.support.manifests import MODES, ON_LOAD, SharedTable, configure, local, pairs, scan
from tests.support.roots import read_root
from tests.support.system import files_under

EVENTS = "db.events"
WEEK_MS = 7 * 86_400_000


def filled(growler):
    """`db.events`, with a commit from each kind of writer, and its folder."""
    table = SharedTable(growler)
    table.stock_append([1])
    table.append([2])
    return table, local(table.created.location())


def data_files(folder):
    return sorted(folder.rglob("*.parquet"))


def end_their_time(growler):
    Client(growler).keep_dropped_tables(0)
    growler.compact()


@pytest.mark.parametrize("purge", [False, True])
@pytest.mark.parametrize("mode", MODES)
def test_a_dropped_table_comes_back_whole_after_a_compaction_and_a_restart(
    growler, client, mode, purge
):
    configure(growler, {**MODES[mode], **ON_LOAD})
    table, _ = filled(growler)
    location = client.drop(EVENTS, purge=purge).metadata_location
    [listed] = client.ListDroppedTables().tables
    assert (listed.metadata_location, listed.purge) == (location, purge)
    assert listed.expire_time_ms - listed.drop_time_ms == WEEK_MS
    assert client.ListTables(namespace=["db"]).names == []
    growler.compact()
    growler.restart()

    assert client.undrop(listed.id, EVENTS).results[0].table.metadata_location == location
    assert client.dropped() == []
    end_their_time(growler)
    table.append([3])
    assert scan(table.load()) == pairs([1, 2, 3])


def test_its_name_and_its_namespace_are_free_at_once(client):
    client.create_tables("a.b", "t")
    for generation in "1", "2":
        client.commit(update_table("a.b.t", set_properties(generation=generation)))
        client.drop("a.b.t")
        client.CreateTable(**new_table("a.b.t"))
    first, second = (each.id for each in client.ListDroppedTables().tables)
    with refused("ALREADY_EXISTS", r"a\.b\.t"):
        client.undrop(first, "a.b.t")
    client.drop("a.b.t")
    client.DropNamespace(namespace=["a", "b"])
    client.commit({"rename_namespace": {"source": ["a"], "destination": ["z"]}})
    client.DropNamespace(namespace=["z"])
    assert client.dropped() == [("z.b.t", "RESTORABLE")] * 3
    with refused("NAMESPACE_NOT_FOUND", r"z\.b"):
        client.undrop(first, "z.b.t")

    client.create_tables("new")
    client.undrop(first, "new.first")
    client.undrop(second, "new.second")
    assert [client.properties(f"new.{name}")["generation"] for name in ("first", "second")] == [
        "1",
        "2",
    ]
    for unknown in first, 0, 1, 2**64 - 1:
        with refused("TABLE_NOT_FOUND", f"Dropped table does not exist: {unknown}"):
            client.undrop(unknown, "new.again")


def test_the_list_is_paged_in_the_order_of_the_drops(client):
    client.create_tables("db", *"abcde")
    client.commit(*({"drop_table": {"table": identifier(f"db.{name}")}} for name in "edcba"))
    pages, token = [], ""
    for _ in range(3):
        reply = client.ListDroppedTables(page_size=2, page_token=token)
        pages.append("".join(each.table.name for each in reply.tables))
        token = reply.next_page_token
    assert (pages, token) == (["ed", "cb", "a"], "")
    with refused("INVALID_ARGUMENT", "page token"):
        client.ListDroppedTables(page_token="zz")


def test_a_retry_and_a_watcher_see_one_drop_and_one_creation(api, client):
    client.create_tables("db", "t")
    stream = client.Watch()
    next(stream)
    for _ in range(2):
        client.DropTable(table=identifier("db.t"), purge=True, request_id="drop")
    [listed] = client.ListDroppedTables().tables
    replies = [client.undrop(listed.id, "db.u", request_id="undrop") for _ in range(2)]
    assert [each.replayed for each in replies] == [False, True]
    assert replies[0].results == replies[1].results
    events = itertools.islice((event for reply in stream for event in reply.events), 2)
    assert [[(each.action, each.path) for each in event.objects] for event in events] == [
        [(api.ObjectEvent(action="OBJECT_ACTION_DROPPED").action, ["db", "t"])],
        [(api.ObjectEvent(action="OBJECT_ACTION_CREATED").action, ["db", "u"])],
    ]


@pytest.mark.parametrize("purge", [False, True])
def test_when_its_time_is_up_it_is_purged_or_forgotten(growler, client, purge):
    configure(growler, MODES["pointer"])
    _, folder = filled(growler)
    before = files_under(folder)
    client.drop(EVENTS, purge=purge)
    dropped_id = client.last_dropped_id()
    growler.compact()
    assert files_under(folder) == before

    client.keep_dropped_tables(1)
    with refused("TABLE_NOT_FOUND", "can no longer be restored|does not exist"):
        client.undrop(dropped_id, EVENTS)
    growler.compact()
    assert client.dropped() == []
    assert files_under(folder) == ({} if purge else before)


def newcomers(folder, file):
    """Every kind of change that can put an object on, above or within a folder."""
    version = {"model": identifier("db.model"), "uris": {"unknown": f"{folder}/data"}}
    fileset = {"identifier": identifier("db.f"), "external": True, "locations": {"a": folder}}
    return {
        "create": {"create_table": new_table("db.new", location=folder)},
        "register": {
            "register_table": {"identifier": identifier("db.new"), "metadata_location": file}
        },
        "move": update_table("db.other", {"set_location": f"{folder}/inner"}),
        "write path": update_table("db.other", set_properties(**{"write.data.path": folder})),
        "fileset": {"create_fileset": fileset},
        "model version": {"create_model_version": version},
    }


@pytest.mark.parametrize("kind", newcomers("", ""))
def test_taking_its_place_cancels_undrop_and_purge_in_one_record(growler, client, store, kind):
    table, folder = filled(growler)
    client.CreateTable(**new_table("db.other"))
    client.CreateModel(model={"identifier": identifier("db.model")})
    file = client.drop(EVENTS, purge=True).metadata_location
    dropped_id = client.last_dropped_id()
    before = files_under(folder)

    change = newcomers(table.created.location(), file)[kind]
    with refused("TABLE_NOT_FOUND"):
        client.commit(change, update_table("db.absent"))
    assert client.dropped() == [(EVENTS, "RESTORABLE")]
    client.commit(change)
    *puts, removal = read_root(store).records[-1].directory
    assert ({each.WhichOneof("kind") for each in puts}, removal.remove_id) == ({"put"}, dropped_id)
    with refused("TABLE_NOT_FOUND"):
        client.undrop(dropped_id, EVENTS)
    end_their_time(growler)
    assert files_under(folder).items() >= before.items()


def test_a_table_that_moved_keeps_its_former_place_and_is_purged_there_too(growler, client):
    table, folder = filled(growler)
    client.commit(update_table(EVENTS, {"set_location": f"{table.created.location()}-moved"}))
    client.drop(EVENTS)
    client.undrop(client.last_dropped_id(), EVENTS)
    with refused("INVALID_ARGUMENT", "overlaps"):
        client.CreateTable(**new_table("db.new", location=table.created.location()))
    client.drop(EVENTS, purge=True)
    assert len(data_files(folder)) == 2
    end_their_time(growler)
    assert data_files(folder) == []


def test_a_purge_spares_a_table_that_another_catalog_has_registered_since(growler, client):
    filled(growler)
    file = client.drop(EVENTS, purge=True).metadata_location
    client.CreateCatalog(name="other")
    other = growler.iceberg(warehouse="other")
    other.create_namespace("db")
    other.register_table(EVENTS, file)
    end_their_time(growler)
    assert client.dropped() == []
    assert scan(other.load_table(EVENTS)) == pairs([1, 2])


@pytest.mark.parametrize("restores", [True, False])
def test_a_table_whose_storage_is_broken_is_dropped_with_purge_and_loses_nothing(
    growler, client, restores
):
    configure(growler, ON_LOAD)
    table, folder = filled(growler)
    aside = table.metadata_folder.rename(folder / "aside")
    table.metadata_folder.write_text("a file where the folder should be")
    client.drop(EVENTS, purge=True)
    table.metadata_folder.unlink()
    aside.rename(table.metadata_folder)
    growler.compact()
    growler.restart()
    if restores:
        client.undrop(client.last_dropped_id(), EVENTS)
        assert scan(table.load()) == pairs([1, 2])
    else:
        end_their_time(growler)
        assert (data_files(folder), client.dropped()) == ([], [])


def test_a_table_whose_files_an_engine_deleted_is_not_restored_and_is_still_purged(growler, client):
    _, folder = filled(growler)
    client.drop(EVENTS, purge=True)
    shutil.rmtree(folder)
    with refused("FILE_NOT_FOUND", "Cannot restore the table without its metadata"):
        client.undrop(client.last_dropped_id(), EVENTS)
    end_their_time(growler)
    assert client.dropped() == []


def test_a_catalog_is_not_dropped_with_a_purge_pending_unless_forced(growler, client):
    for name, purge in ("plain", False), ("purging", True), ("forced", True):
        client.CreateCatalog(name=name)
        inner = Client(growler, name)
        inner.create_tables("db", "t")
        inner.drop("db.t", purge=purge)
        inner.DropNamespace(namespace=["db"])
    client.DropCatalog(catalog="plain")
    client.DropCatalog(catalog="forced", force=True)
    with refused("NOT_EMPTY", r"yet to be purged \(1\).*growler.undrop.retention-ms"):
        client.DropCatalog(catalog="purging")
    Client(growler, "purging").keep_dropped_tables(0)
    growler.compact("purging")
    client.DropCatalog(catalog="purging")


def test_the_command_lists_and_restores(growler, client):
    def undrop(*words, succeeds=True):
        done = growler.command("undrop", *words)
        assert (done.returncode == 0) == succeeds, done.stderr
        return done.stdout if succeeds else done.stderr

    client.create_tables("sales.eu", "orders", "größe")
    client.drop("sales.eu.größe", purge=True)
    client.drop("sales.eu.orders")
    older = client.last_dropped_id()
    client.CreateTable(**new_table("sales.eu.orders", properties={"age": "newer"}))
    client.drop("sales.eu.orders")

    heading, *lines = undrop("list").splitlines()
    assert " ".join(heading.split()) == "ID NAME DROP_TIME DROPPER PURGE STATE EXPIRE_TIME"
    assert re.fullmatch(
        r"\d+ +main.sales:eu.größe +\S+Z +anonymous +yes +restorable +\S+Z", lines[0]
    )
    assert [line.index("restorable") for line in lines] == [heading.index("STATE")] * 3

    near = undrop("restore", "sales:eu.order", succeeds=False)
    assert "did you mean `main.sales:eu.orders`" in near
    assert "Restored the table main.sales:eu.orders" in undrop("restore", "sales:eu.orders")
    assert client.properties("sales.eu.orders")["age"] == "newer"
    assert f"restore {older} NEW_NAME" in undrop("restore", str(older), succeeds=False)
    assert "an empty piece" in undrop("restore", str(older), "sales.", succeeds=False)
    assert "create it" in undrop("restore", str(older), "absent.t", succeeds=False)
    undrop("restore", str(older), "sales.old", "--catalog=main")
    assert "age" not in client.properties("sales.old")
    assert "Catalog does not exist" in undrop("list", "--catalog=absent", succeeds=False)
