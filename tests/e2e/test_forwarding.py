"""Replicas with --peers pass their commits to whichever wrote last."""

import signal
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest

from tests.support.client import (
    SCHEMA,
    Client,
    identifier,
    main_is_at,
    new_table,
    refused,
    set_properties,
    update_table,
    uuid7,
)
from tests.support.growler import StartFailed
from tests.support.replicas import ENVIRONMENT, await_peers, peer_options
from tests.support.roots import locked, read_root, root_path
from tests.support.system import wait_for, waits_for_lock
from tests.support.writers import race_with_kills

TABLE = "namespaces/db/tables/t"


def mark(value):
    return update_table("db.t", set_properties(mark=value))


def rest_mark(value, *requirements):
    updates = [{"action": "set-properties", "updates": {"mark": value}}]
    return {"requirements": requirements, "updates": updates}


def writers(store):
    """Of each frame."""
    return [frame.writer_id for frame in read_root(store).frames]


@pytest.fixture
def pair(start_growler):
    """The first has written last, and the second knows it."""
    replicas = [start_growler(**options) for options in peer_options(2)]
    await_peers(replicas)
    Client(replicas[0]).create_tables("db", "t")
    Client(replicas[1]).table("db.t")
    return replicas


def test_each_kind_of_grpc_commit_is_written_by_the_last_writer(pair, store):
    client = Client(pair[1])
    before = writers(store)
    reply = client.commit(mark("x"), include_metadata=True)
    assert reply.results[0].table.metadata.properties["mark"] == "x"
    client.CreateNamespace(namespace=["other"])
    client.UpdateNamespace(namespace=["other"], properties={"set": {"a": "b"}})
    client.DropNamespace(namespace=["other"])
    client.CreateTable(**new_table("db.a"))
    file = client.table("db.a", ensure_files=True).metadata_location
    client.RenameTable(source=identifier("db.a"), destination=identifier("db.b"))
    client.drop("db.b")
    client.RegisterTable(table=identifier("db.c"), metadata_location=file)
    query = {"representations": [{"sql": "select 1", "dialect": "spark"}]}
    client.CreateView(view=identifier("db.v"), definition={"schema": SCHEMA, "version": query})
    client.CreateFileset(fileset={"identifier": identifier("db.f")})
    client.CreateModel(model={"identifier": identifier("db.m")})
    client.CreateModelVersion(
        model_version={"model": identifier("db.m"), "uris": {"a": "s3://b/c"}}
    )
    assert writers(store) == before + before[-1:] * 12


def test_a_stock_client_commits_through_a_replica_that_never_writes(pair, store):
    before = writers(store)
    catalog, rows = pair[1].iceberg(), pa.table({"id": [1, 2, 3]})
    catalog.create_namespace("shop")
    catalog.create_table("shop.a", rows.schema).append(rows)
    catalog.rename_table("shop.a", "shop.b")
    assert catalog.load_table("shop.b").scan().to_arrow().num_rows == 3
    catalog.drop_table("shop.b")
    assert writers(store) == before + before[-1:] * 5


def test_refusals_and_retries_are_answered_as_the_last_writer_answers_them(pair, store):
    before = writers(store)
    stale = rest_mark("x", {"type": "assert-ref-snapshot-id", "ref": "main", "snapshot-id": 7})
    direct, forwarded = (each.rest("POST", TABLE, json=stale) for each in pair)
    assert (forwarded.status_code, forwarded.json()) == (409, direct.json())
    assert forwarded.headers["Growler-Reason"] == "REQUIREMENT_FAILED"
    with refused("REQUIREMENT_FAILED", "main"):
        Client(pair[1]).commit(update_table("db.t", requires=(main_is_at(7),)))

    keyed = {"json": rest_mark("y"), "headers": {"Idempotency-Key": uuid7()}}
    first, *retries = (each.rest("POST", TABLE, **keyed) for each in (pair[1], *pair))
    assert first.json()["metadata"]["properties"]["mark"] == "y"
    for retry in retries:
        assert (retry.json(), retry.headers["ETag"]) == (first.json(), first.headers["ETag"])
    assert writers(store) == before + before[-1:]


def test_a_replica_that_allows_stale_reads_sees_what_it_forwarded(pair):
    Client(pair[0]).UpdateCatalog(properties={"set": {"growler.read.max-staleness-ms": "60000"}})
    client = Client(pair[1])
    for value in "abc":
        client.commit(mark(value))
        assert client.properties("db.t")["mark"] == value


def commit_while_the_peer_dies(pair, store, commit):
    """The peer has the commit, and is waiting to write it. Returns the outcome's future."""
    victim = pair[0].pids()["catalog"]
    with ThreadPoolExecutor(1) as pool, locked(root_path(store)):
        sent = pool.submit(commit)
        wait_for(lambda: waits_for_lock(victim), "the peer to begin its write")
        pair[0].kill()
    return sent


def test_a_commit_whose_peer_dies_is_unknown_without_a_key(pair, store):
    before = writers(store)
    sent = commit_while_the_peer_dies(pair, store, lambda: Client(pair[1]).commit(mark("x")))
    with refused("COMMIT_STATE_UNKNOWN", "forwarded"):
        sent.result()
    assert writers(store) == before


def test_over_rest_that_is_a_commit_state_unknown_exception(pair, store):
    url = f"/iceberg/v1/main/{TABLE}"
    reply = commit_while_the_peer_dies(
        pair, store, lambda: pair[1].http("POST", url, json=rest_mark("x"))
    ).result()
    assert reply.status_code == 500
    assert reply.json()["error"]["type"] == "CommitStateUnknownException"


def test_a_commit_whose_peer_dies_is_written_by_its_sender_with_a_key(pair, store):
    before, client = writers(store), Client(pair[1])
    commit_while_the_peer_dies(
        pair, store, lambda: client.commit(mark("x"), request_id=uuid7())
    ).result()
    *earlier, last = writers(store)
    assert earlier == before and last != before[-1]
    assert client.properties("db.t")["mark"] == "x"


def test_a_frozen_peer_is_given_up_and_its_copy_is_not_applied_again(pair, store):
    before, client = len(read_root(store).records), Client(pair[1])
    with pair[0].without("catalog"):
        client.commit(mark("first"), request_id=uuid7())
        client.commit(mark("second"))
        wait_for(lambda: "no commits are forwarded" in pair[1].stderr, "a warning")
    Client(pair[0]).CreateNamespace(namespace=["thawed"])
    assert pair[0].stop() == 0  # So it has finished whatever it had.
    assert len(read_root(store).records) == before + 3
    assert client.properties("db.t")["mark"] == "second"


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_peer_that_has_gone_is_passed_over(pair, store, how):
    pair[0].stop(how)
    wait_for(lambda: "no commits are forwarded" in pair[1].stderr, "the peer to be missed")
    Client(pair[1]).commit(mark("x"))
    assert len(set(writers(store)[-2:])) == 2


def test_a_checkpoint_that_is_offered_to_another_replica_is_installed(pair, store):
    generation = read_root(store).generation
    pair[1].compact()
    assert read_root(store).generation == generation + 1


def test_eight_writers_and_kill_9_lose_no_forwarded_commit(start_growler):
    replicas = [start_growler(**options) for options in peer_options(2)]
    await_peers(replicas)
    race_with_kills(*replicas)


@pytest.mark.parametrize(
    "peers", ["8091", ":8091", "localhost", "localhost:0", "localhost:65536", "http://localhost:1"]
)
def test_a_peer_that_is_not_a_host_and_a_port_is_refused(start_growler, peers):
    # The second value stops the start too, so nothing is ever dialled.
    with pytest.raises(StartFailed, match=f"`{peers}` is not HOST:PORT"):
        start_growler(flags=[f"--peers={peers},no-port"], environment=ENVIRONMENT)


def test_peers_need_a_way_to_know_each_other(start_growler):
    with pytest.raises(StartFailed, match="--peers needs GROWLER_SERVICE_TOKEN or --service-ids"):
        start_growler(flags=["--peers=127.0.0.1:0"])
