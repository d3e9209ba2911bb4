"""Several `growler up` on one folder."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.support.client import Client, new_table, refused, set_properties, update_table, uuid7
from tests.support.roots import read_root
from tests.support.writers import race_with_kills


@pytest.mark.parametrize("inline", [True, False])
def test_eight_writers_and_kill_9_lose_no_acknowledged_commit(start_growler, store, inline):
    first, second = start_growler(), start_growler()
    Client(first).configure({"inline": inline, "inline.manifests": inline})
    race_with_kills(first, second)
    assert read_root(store).generation > 0


def test_a_rest_reply_names_a_file_that_exists_amid_a_stream_of_grpc_commits(start_growler):
    streamed, other = start_growler(), start_growler()
    client = Client(streamed)
    client.create_tables("db", "t")
    over = threading.Event()

    def stream():
        while not over.is_set():
            client.commit(update_table("db.t", set_properties(latest=uuid7())))

    with ThreadPoolExecutor(4) as pool:
        streams = [pool.submit(stream) for _ in range(4)]
        try:
            for number, growler in enumerate([streamed, other] * 10):
                updates = [{"action": "set-properties", "updates": {"rest": str(number)}}]
                body = {"requirements": [], "updates": updates}
                reply = growler.rest("POST", "namespaces/db/tables/t", json=body)
                assert reply.status_code == 200, reply.text
                file = Path(reply.json()["metadata-location"].removeprefix("file:"))
                assert json.loads(file.read_text()) == reply.json()["metadata"]
        finally:
            over.set()
        for each in streams:
            each.result()


def test_first_starts_that_race_make_one_catalog(start_growler, store):
    with ThreadPoolExecutor(4) as pool:
        replicas = list(pool.map(lambda _: start_growler(), range(4)))
    uuids = {Client(replica).GetCatalog().catalog.uuid for replica in replicas}
    assert [folder.name for folder in (store / "catalogs").iterdir()] == list(uuids)


def test_a_read_sees_what_another_replica_has_just_acknowledged(start_growler):
    clients = [Client(start_growler()), Client(start_growler())]
    clients[0].CreateNamespace(namespace=["db"])
    for turn in range(50):
        values = {"turn": str(turn)}
        clients[turn % 2].UpdateNamespace(namespace=["db"], properties={"set": values})
        assert clients[1 - turn % 2].GetNamespace(namespace=["db"]).namespace.properties == values


def test_a_replica_that_is_behind_gives_no_name_or_location_twice(start_growler, tmp_path):
    here, there = Client(start_growler()), Client(start_growler())
    there.CreateNamespace(namespace=["db"])
    here.CreateTable(**new_table("db.a", location=f"{tmp_path}/a"))
    with refused("INVALID_ARGUMENT", "overlaps"):
        there.CreateTable(**new_table("db.b", location=f"{tmp_path}/a/b"))
    here.CreateTable(**new_table("db.c"))
    with refused("ALREADY_EXISTS"):
        there.CreateTable(**new_table("db.c"))


def test_allowed_staleness_applies_to_reads_and_never_to_commits(start_growler):
    here, there = Client(start_growler()), Client(start_growler())
    there.UpdateCatalog(properties={"set": {"growler.read.max-staleness-ms": "3600000"}})
    here.CreateNamespace(namespace=["db"])
    assert there.namespaces() == []
    there.DropNamespace(namespace=["db"])
    assert here.GetCatalog().catalog.position == 3
