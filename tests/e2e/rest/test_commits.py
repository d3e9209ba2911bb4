"""Commits, transactions and their retries."""

import json
import os
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.iceberg_rest import (
    SCHEMA,
    TABLE,
    TABLES,
    Rest,
    append,
    commit,
    error_of,
    local_path,
    set_properties,
)
from tests.support.system import files_under


def at_once(rest, requests):
    """Posts each (path, body, options) on a connection of its own."""
    with ThreadPoolExecutor(len(requests)) as pool:
        sent = [pool.submit(Rest(rest.url).send, "POST", *each[:2], **each[2]) for each in requests]
        return [each.result() for each in sent]


def ref_is(name, snapshot_id):
    return {"type": "assert-ref-snapshot-id", "ref": name, "snapshot-id": snapshot_id}


def snapshot_ids(loaded):
    return [snapshot["snapshot-id"] for snapshot in loaded["metadata"]["snapshots"]]


def new_key(age_s=0):
    millis = int((time.time() - age_s) * 1000)
    digits = f"{millis:012x}7{os.urandom(2).hex()[1:]}8{os.urandom(8).hex()[1:]}"
    return {"headers": {"Idempotency-Key": str(uuid.UUID(digits))}}


def test_writers_on_two_branches_cannot_share_a_sequence_number(rest, table):
    rest.ok("POST", TABLE, commit(*append(1, 1)))
    for sequence in range(2, 12):
        branches = {f"a{sequence}": 100 + sequence, f"b{sequence}": 200 + sequence}
        commits = [
            commit(*append(new_id, sequence, 1, branch), requirements=[ref_is(branch, None)])
            for branch, new_id in branches.items()
        ]
        replies = at_once(rest, [(TABLE, body, {}) for body in commits])
        winner, loser = sorted(replies, key=lambda reply: reply.status_code)
        assert winner.status_code == 200
        assert error_of(loser)[:2] == (409, "CommitFailedException")
        assert rest.ok("GET", TABLE)["metadata"] == winner.json()["metadata"]
    assert len(snapshot_ids(rest.ok("GET", TABLE))) == 11


def test_a_stale_row_id_is_a_conflict(rest):
    rest.ok("POST", TABLES, {"name": "t", "schema": SCHEMA, "properties": {"format-version": "3"}})

    def adding(snapshot_id, first_row_id):
        updates = append(snapshot_id, snapshot_id)
        updates[0]["snapshot"] |= {"first-row-id": first_row_id, "added-rows": 10}
        return commit(*updates)

    rest.ok("POST", TABLE, adding(1, 0))
    assert error_of(rest.send("POST", TABLE, adding(2, 9)))[:2] == (409, "CommitFailedException")
    assert rest.ok("POST", TABLE, adding(2, 10))["metadata"]["next-row-id"] == 20


def test_commits_that_do_not_conflict_all_land_and_each_names_a_file_that_exists(rest, table):
    def write(writer):
        own = Rest(rest.url)
        for count in range(5):
            reply = own.ok("POST", TABLE, commit(set_properties(**{f"w{writer}": str(count)})))
            for shown in reply, own.ok("GET", TABLE):
                file = local_path(shown["metadata-location"])
                assert json.loads(file.read_bytes()) == shown["metadata"]
                for entry in shown["metadata"]["metadata-log"]:
                    assert local_path(entry["metadata-file"]).exists()

    assert json.loads(local_path(table["metadata-location"]).read_bytes()) == table["metadata"]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(4)))
    loaded = rest.ok("GET", TABLE)
    assert loaded["metadata"]["properties"].items() >= {f"w{n}": "4" for n in range(4)}.items()
    files = local_path(loaded["metadata-location"]).parent.iterdir()
    assert sorted(int(file.name[:5]) for file in files) == list(range(21))


@pytest.mark.parametrize("rest", ["inline", "inline-manifests"], indirect=True)
def test_a_load_writes_the_file_that_a_grpc_commit_left_out(server, api, rest, table):
    catalog = rest.url.rpartition("/")[2]
    assert server.catalog_command("set", catalog, "growler.derived-files=on-load").returncode == 0
    change = {"table": {"namespace": ["db"], "name": "t"}}
    change["updates"] = [{"set_properties": {"updates": {"by": "grpc"}}}]
    server.catalog_stub().Commit(
        api.CommitRequest(catalog=catalog, changes=[{"update_table": change}])
    )
    first = local_path(table["metadata-location"])
    assert list(first.parent.iterdir()) == [first]

    loaded = rest.ok("GET", TABLE)
    assert loaded["metadata"]["properties"]["by"] == "grpc"
    assert json.loads(local_path(loaded["metadata-location"]).read_bytes()) == loaded["metadata"]


def test_a_commit_that_changes_nothing_makes_no_version(rest, table):
    first = rest.ok("POST", TABLE, commit(set_properties(a="1")))
    assert first["metadata-location"] != table["metadata-location"]
    assert rest.ok("POST", TABLE, commit(set_properties(a="1"))) == first
    assert rest.ok("POST", TABLE, commit()) == first


def test_old_metadata_files_are_deleted_if_the_table_asks(rest, table):
    settings = {
        "write.metadata.previous-versions-max": "2",
        "write.metadata.delete-after-commit.enabled": "true",
    }
    for count in range(5):
        last = rest.ok("POST", TABLE, commit(set_properties(count=str(count), **settings)))
    named = [entry["metadata-file"] for entry in last["metadata"]["metadata-log"]]
    files = [local_path(url) for url in [*named, last["metadata-location"]]]
    assert len(files) == 3
    assert sorted(files[0].parent.iterdir()) == files


def test_a_staged_table_exists_only_once_it_is_committed(rest):
    request = {"name": "t", "schema": SCHEMA, "stage-create": True}
    staged = rest.ok("POST", TABLES, request | {"properties": {"format-version": "1"}})
    assert staged.get("metadata-location") is None
    assert rest.send("HEAD", TABLE).status_code == 404
    assert files_under(local_path(staged["metadata"]["location"])) == {}

    column = {"id": 7, "name": "later", "required": False, "type": "int"}
    schema = {"type": "struct", "schema-id": 0, "fields": [*SCHEMA["fields"], column]}
    body = commit(
        {"action": "assign-uuid", "uuid": staged["metadata"]["table-uuid"]},
        {"action": "upgrade-format-version", "format-version": 1},
        {"action": "add-schema", "schema": schema},
        {"action": "set-current-schema", "schema-id": -1},
        {"action": "add-spec", "spec": staged["metadata"]["partition-specs"][0]},
        {"action": "set-default-spec", "spec-id": -1},
        {"action": "add-sort-order", "sort-order": staged["metadata"]["sort-orders"][0]},
        {"action": "set-default-sort-order", "sort-order-id": -1},
        {"action": "set-location", "location": staged["metadata"]["location"]},
        *append(5, 0),
        requirements=[{"type": "assert-create"}],
    )
    replies = at_once(rest, [(TABLE, body, {})] * 2)
    winner, loser = sorted(replies, key=lambda reply: reply.status_code)
    assert error_of(loser)[:2] == (409, "CommitFailedException")
    made = winner.json()["metadata"]
    for member in "table-uuid", "location", "format-version":
        assert made[member] == staged["metadata"][member]
    assert (made["schema"], made["last-column-id"], made["current-snapshot-id"]) == (schema, 7, 5)
    file = local_path(winner.json()["metadata-location"])
    assert file.name.startswith("00000-") and list(file.parent.iterdir()) == [file]


def test_ids_keep_all_64_bits(rest, table):
    ids = [2**63 - 1, 2**63 - 2, -(2**63), 2**53 + 1, 0]
    for sequence, (parent, new_id) in enumerate(zip([None, *ids], ids, strict=False), 2**62):
        body = commit(*append(new_id, sequence, parent), requirements=[ref_is("main", parent)])
        rest.ok("POST", TABLE, body)
        near_miss = commit(requirements=[ref_is("main", new_id ^ 1)])
        assert rest.send("POST", TABLE, near_miss).status_code == 409
    loaded = rest.ok("GET", TABLE)
    assert snapshot_ids(loaded) == ids
    assert loaded["metadata"]["last-sequence-number"] == 2**62 + 4


def transaction(**commits):
    changes = [
        body | {"identifier": {"namespace": ["db"], "name": name}} for name, body in commits.items()
    ]
    return {"table-changes": changes}


def test_a_transaction_applies_all_or_nothing(rest, table):
    other = rest.ok("POST", TABLES, {"name": "u", "schema": SCHEMA})
    good = commit(*append(1, 1))
    for code, bad in [
        (409, {"u": commit(requirements=[ref_is("main", 9)])}),
        (400, {"u": commit(append(9, 1)[1])}),
        (404, {"missing": good}),
    ]:
        assert (
            rest.send("POST", "transactions/commit", transaction(t=good, **bad)).status_code == code
        )
        assert rest.ok("GET", TABLE) == table
    first = local_path(table["metadata-location"])
    assert list(first.parent.iterdir()) == [first]

    reads_u = commit(requirements=[ref_is("main", None)])
    assert (
        rest.send("POST", "transactions/commit", transaction(t=good, u=reads_u)).status_code == 204
    )
    assert snapshot_ids(rest.ok("GET", TABLE)) == [1]
    assert rest.ok("GET", f"{TABLES}/u") == other


def test_transactions_that_each_read_what_the_other_writes_cannot_both_land(rest, table):
    rest.ok("POST", TABLES, {"name": "u", "schema": SCHEMA})
    for turn in range(1, 11):
        branch = f"turn{turn}"
        writes = commit(*append(turn, turn, branch=branch))
        reads = commit(requirements=[ref_is(branch, None)])
        bodies = [transaction(t=writes, u=reads), transaction(u=writes, t=reads)]
        replies = at_once(rest, [("transactions/commit", body, {}) for body in bodies])
        assert sorted(reply.status_code for reply in replies) == [204, 409]
    assert sum(len(snapshot_ids(rest.ok("GET", f"{TABLES}/{name}"))) for name in "tu") == 10


def test_a_request_with_a_key_is_applied_once(server, rest):
    requests = [
        (200, "POST", "namespaces", {"namespace": ["other"]}),
        (200, "POST", TABLES, {"name": "t", "schema": SCHEMA}),
        (200, "POST", TABLE, commit(*append(1, 1))),
        (204, "POST", "transactions/commit", transaction(t=commit(*append(2, 2, 1)))),
        (204, "DELETE", "namespaces/other", None),
    ]
    keys = [new_key() for _ in requests]
    for attempt in range(3):
        if attempt == 2:
            server.restart()
        for (code, *request), key in zip(requests, keys, strict=True):
            assert rest.send(*request, **key).status_code == code, request
        assert snapshot_ids(rest.ok("GET", TABLE)) == [1, 2]
        assert rest.ok("GET", "namespaces")["namespaces"] == [["db"]]


def test_copies_of_a_request_that_arrive_together_are_applied_once(rest, table):
    replies = at_once(rest, [(TABLE, commit(*append(1, 1)), new_key())] * 4)
    assert [reply.status_code for reply in replies] == [200] * 4
    loaded = rest.ok("GET", TABLE)
    assert snapshot_ids(loaded) == [1]
    assert len(list(local_path(loaded["metadata-location"]).parent.iterdir())) == 2


def test_a_key_replays_a_refusal_and_serves_one_request_only(rest, table):
    key = new_key()
    early = commit(set_properties(a="1"), requirements=[ref_is("main", 1)])
    refusal = error_of(rest.send("POST", TABLE, early, **key))
    assert refusal[0] == 409
    current = rest.ok("POST", TABLE, commit(*append(1, 1)))
    assert error_of(rest.send("POST", TABLE, early, **key)) == refusal

    reused = rest.send("POST", TABLE, commit(set_properties(a="2")), **key)
    assert (reused.status_code, reused.headers["Growler-Reason"]) == (400, "REQUEST_ID_REUSED")
    assert rest.ok("GET", TABLE)["metadata"] == current["metadata"]
