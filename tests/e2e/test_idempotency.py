"""A request id is applied once, whichever replica hears it and whenever."""

from concurrent.futures import ThreadPoolExecutor

from tests.support.client import (
    Client,
    identifier,
    new_table,
    refused,
    set_properties,
    update_table,
    uuid7,
)
from tests.support.roots import read_root
from tests.support.system import TIMEOUT_S, files_under, wait_for


def test_a_retry_gets_the_first_outcome_after_restarts_and_compactions(start_growler):
    first, second = start_growler(), start_growler()
    here, there = Client(first), Client(second)
    here.create_tables("db", "t")
    change, key = update_table("db.t", set_properties(by="first")), uuid7()
    original = here.commit(change, request_id=key)
    assert not original.replayed
    with refused("TABLE_NOT_FOUND"):
        here.DropTable(table=identifier("db.later"), request_id="a refusal")
    here.CreateTable(**new_table("db.later"))
    here.commit(update_table("db.t", set_properties(by="second")))

    for upset in (first.is_ready, second.restart, first.compact, second.restart):
        upset()
        retry = there.commit(change, request_id=key.upper())
        assert (retry.replayed, retry.position) == (True, original.position)
        with refused("TABLE_NOT_FOUND"):
            there.DropTable(table=identifier("db.later"), request_id="a refusal")
        with refused("REQUEST_ID_REUSED"):
            there.commit(update_table("db.t", set_properties(by="third")), request_id=key)
        assert there.properties("db.t")["by"] == "second"
        assert there.ListTables(namespace=["db"]).names == ["later", "t"]


def test_copies_that_race_are_applied_once(start_growler):
    clients = [Client(start_growler()), Client(start_growler())] * 4
    clients[0].CreateNamespace(namespace=["db"])

    def create(client, name):
        change = {"create_table": new_table(f"db.{name}")}
        return client.commit(change, request_id=name, include_metadata=True)

    with ThreadPoolExecutor(len(clients)) as pool:
        for name in "abcdefghij":
            replies = list(pool.map(create, clients, name * len(clients)))
            assert [reply.replayed for reply in replies].count(False) == 1
            assert len({reply.results[0].table.metadata.table_uuid for reply in replies}) == 1


def test_a_retry_is_recognised_whatever_the_order_of_its_maps(growler, client, api):
    """Go writes a map's entries in a different order each time."""
    client.create_tables("db", "t")
    channel = growler.channel(growler.grpc_address)
    values = {"key-a": "same", "key-b": "same"}
    requests = {
        "Commit": {"changes": [update_table("db.t", set_properties(**values))]},
        "CreateTable": new_table("db.u", properties=values),
        "CreateNamespace": {"namespace": ["new"], "properties": values},
        "CreateCatalog": {"name": "new", "properties": values},
        "CreateMetalake": {"name": "new", "properties": values},
        "UpdateCatalog": {"properties": {"set": values}},
    }
    for method, fields in requests.items():
        sent = client.request(method, request_id=method, **fields).SerializeToString()
        swapped = sent.replace(b"key-a", b"key-_").replace(b"key-b", b"key-a")
        call = channel.unary_unary(f"/growler.v1.CatalogService/{method}")
        first = call(sent, timeout=TIMEOUT_S)
        again = call(swapped.replace(b"key-_", b"key-b"), timeout=TIMEOUT_S)
        reply = getattr(api, f"{method}Response").FromString
        expected = reply(first)
        if method == "Commit":
            expected.replayed = True
        assert reply(again) == expected


def test_every_call_with_a_request_id_can_be_repeated(client, store):
    client.UpdateCatalog(properties={"set": {"growler.derived-files": "on-load"}})
    table, renamed = identifier("db.t"), identifier("db.u")
    calls = [
        (client.CreateMetalake, {"name": "lab"}),
        (client.UpdateMetalake, {"metalake": "lab", "new_name": "shop"}),
        (client.DropMetalake, {"metalake": "shop"}),
        (client.CreateCatalog, {"name": "draft"}),
        (client.RenameCatalog, {"catalog": "draft", "new_name": "final"}),
        (client.CreateNamespace, {"namespace": ["db"]}),
        (client.CreateTable, new_table("db.t")),
        (client.RenameTable, {"source": table, "destination": renamed}),
        (client.DropTable, {"table": renamed}),
        (client.DropNamespace, {"namespace": ["db"]}),
    ]
    for call, fields in calls:
        key = uuid7()
        call(request_id=key, **fields)
        before = files_under(store)
        call(request_id=key, **fields)
        assert files_under(store) == before


def test_a_key_past_its_retention_is_forgotten_and_reported_unknown(growler, client, store):
    client.configure({"committed.retention.ms": 2**63 - 1})
    key = uuid7()
    client.CreateNamespace(namespace=["db"], request_id=key)
    growler.compact()
    assert len(read_root(store).checkpoint.requests) == 1

    def forgotten():
        client.UpdateCatalog(comment=uuid7())
        growler.compact()
        return not read_root(store).checkpoint.requests

    client.configure({"committed.retention.ms": 1})
    wait_for(forgotten, "the key to be forgotten")
    growler.restart()
    with refused("COMMIT_STATE_UNKNOWN", "committed.retention.ms"):
        client.CreateNamespace(namespace=["db"], request_id=key)
    client.CreateNamespace(namespace=["fresh"], request_id=uuid7())
