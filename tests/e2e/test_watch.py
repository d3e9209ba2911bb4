"""The Watch stream."""

import contextlib
import itertools
import time

import grpc
import pytest

from tests.support import protos
from tests.support.client import (
    Client,
    identifier,
    new_table,
    refused,
    set_properties,
    update_table,
)
from tests.support.roots import read_root
from tests.support.system import wait_for


def events_of(stream):
    return (event for reply in stream for event in reply.events)


def summary(event):
    api = protos.messages()
    return sorted(
        (
            api.ObjectAction.Name(each.action).removeprefix("OBJECT_ACTION_"),
            api.ObjectType.Name(each.type).removeprefix("OBJECT_TYPE_"),
            ".".join(each.path),
            ".".join(each.previous_path),
        )
        for each in event.objects
    )


def create(client, name):
    return client.commit({"create_namespace": {"levels": [name]}}).position


def positions(stream, count):
    return [event.position for event in itertools.islice(events_of(stream), count)]


def test_commits_on_another_replica_arrive_in_order(start_growler):
    writer = Client(start_growler())
    create(writer, "earlier")
    stream = Client(start_growler()).Watch()
    assert next(stream).events == []

    writer.create_tables("db", "a", "b")
    updated = writer.commit(update_table("db.a", set_properties(x="1")))
    with refused("ALREADY_EXISTS"):
        writer.CreateTable(**new_table("db.a"), request_id="recorded, but no event")
    writer.RenameTable(source=identifier("db.a"), destination=identifier("db.c"))
    writer.DropTable(table=identifier("db.b"))
    writer.configure({"inline.strict": True})

    events = list(itertools.islice(events_of(stream), 5))
    assert list(map(summary, events)) == [
        [
            ("CREATED", "NAMESPACE", "db", ""),
            ("CREATED", "TABLE", "db.a", ""),
            ("CREATED", "TABLE", "db.b", ""),
        ],
        [("UPDATED", "TABLE", "db.a", "")],
        [("RENAMED", "TABLE", "db.c", "db.a")],
        [("DROPPED", "TABLE", "db.b", "")],
        [("UPDATED", "CATALOG", "", "")],
    ]
    assert events[1].position == updated.position
    assert events[1].objects[0].metadata_location == updated.results[0].table.metadata_location


def test_it_resumes_after_a_restart_and_runs_on_through_a_compaction(growler, client):
    committed = [create(client, name) for name in "abc"]
    growler.restart()
    stream = client.Watch(after_position=committed[0])
    assert positions(stream, 2) == committed[1:]
    growler.compact()
    committed.append(create(client, "d"))
    assert positions(stream, 1) == committed[3:]
    assert positions(client.Watch(after_position=0), 4) == committed


def test_a_position_that_is_too_old_or_yet_to_come_is_refused(growler, client):
    old, folded = create(client, "a"), create(client, "b")
    growler.compact()
    latest = create(client, "c")
    growler.restart()
    with refused("POSITION_TOO_OLD", f"the oldest that can be resumed from is {folded}"):
        next(client.Watch(after_position=old))
    with refused("INVALID_ARGUMENT", "past the catalog's latest"):
        next(client.Watch(after_position=latest + 1))
    assert positions(client.Watch(after_position=folded), 1) == [latest]


def test_the_compactor_leaves_the_last_second_for_other_replicas_to_read(client, store):
    client.configure({"max.append.count": 1000})
    sent_at = {}
    while len(sent_at) < 500 or not (root := read_root(store)).generation:
        assert len(sent_at) < 2000, "nothing was compacted"
        time.sleep(0.02 * (len(sent_at) >= 500))
        now = time.monotonic()
        sent_at[create(client, f"n{len(sent_at)}")] = now
    assert time.monotonic() - sent_at[root.checkpoint.position] > 0.99


def test_a_replica_that_missed_folded_commits_says_so_rather_than_skip_them(start_growler):
    first, second = start_growler(), start_growler()
    stream = Client(second).Watch()
    next(stream)
    with second.without("catalog"):
        create(Client(first), "missed")
        first.compact()
        create(Client(first), "after")
    with refused("POSITION_TOO_OLD"):
        next(stream)


def test_it_ends_when_the_catalog_is_dropped(client):
    stream = client.Watch()
    next(stream)
    client.DropCatalog(catalog="main")
    assert summary(next(events_of(stream))) == [("DROPPED", "CATALOG", "", "")]
    with refused("CATALOG_NOT_FOUND"):
        next(stream)


def test_streams_are_limited_and_cancelling_frees_them(growler, client):
    streams = [client.Watch() for _ in range(256)]
    for stream in streams:
        next(stream)
    with refused("OVERLOADED", "256"):
        next(client.Watch())
    position = create(client, "served")
    assert [positions(stream, 1) for stream in streams] == [[position]] * 256
    for stream in streams[1:]:
        stream.cancel()

    def admitted():
        with contextlib.suppress(grpc.RpcError):
            return next(client.Watch())

    assert wait_for(admitted, "a stream to be admitted").position == position
    assert growler.stop() == 0
    with pytest.raises(grpc.RpcError) as ended:
        next(streams[0])
    assert ended.value.code() == grpc.StatusCode.UNAVAILABLE


def test_events_are_listed_from_the_newest_and_paging_goes_on_through_commits(client):
    committed = [create(client, name) for name in "abcde"]
    first = client.ListEvents(page_size=2)
    assert (first.position, first.kept_after_position) == (committed[-1], 0)
    create(client, "later")
    rest = client.ListEvents(page_size=3, page_token=first.next_page_token)
    assert [each.position for each in [*first.events, *rest.events]] == committed[::-1]
    assert rest.next_page_token == ""
    for token in ("x", "0", "-1"):
        with refused("INVALID_ARGUMENT", "page token"):
            client.ListEvents(page_token=token)


def test_a_path_narrows_the_list_and_the_stream(client):
    client.create_tables("db", "a", "ab")
    client.RenameTable(source=identifier("db.a"), destination=identifier("db.c"))
    assert list(map(summary, client.ListEvents(path=["db", "a"]).events)) == [
        [("RENAMED", "TABLE", "db.c", "db.a")],
        [("CREATED", "TABLE", "db.a", "")],
    ]
    stream = client.Watch(path=["db"])
    next(stream)
    elsewhere = create(client, "other")
    passed = next(stream)
    assert (passed.position, passed.events) == (elsewhere, [])
    client.DropTable(table=identifier("db.ab"))
    assert summary(next(events_of(stream))) == [("DROPPED", "TABLE", "db.ab", "")]
