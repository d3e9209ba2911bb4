"""Catalogs that have outgrown their root."""

from pathlib import Path

import pytest

from tests.support.client import (
    Client,
    add_snapshot,
    new_table,
    refused,
    set_properties,
    update_table,
    uuid7,
)
from tests.support.growler import StartFailed
from tests.support.recovery import fold
from tests.support.roots import named_segments, read_root, root_path, segments_folder
from tests.support.system import wait_for
from tests.support.writers import race_with_kills

LIMIT = 4096
NAMES = [f"t{number}" for number in range(60)]


def limit_root(client, size=LIMIT, **others):
    client.UpdateCatalog(properties={"set": {"growler.root.max-bytes": str(size), **others}})


def change(client, name, **values):
    return client.commit(update_table(f"db.{name}", set_properties(**values)), request_id=uuid7())


def everything(client):
    return {name: client.table(f"db.{name}") for name in NAMES}


def names_of(references):
    return {each.name for each in references}


def await_collection(growler, store):
    """A compaction that lost may write its segments after the winner's were collected."""

    def holds_only_what_is_named():
        growler.compact()
        stored = {path.name for path in segments_folder(store).iterdir()}
        return stored == names_of(named_segments(store))

    wait_for(holds_only_what_is_named, "old segments to be collected")


@pytest.fixture
def large(growler, client):
    """A client of a catalog whose tables are in several segments."""
    limit_root(client, **{"growler.derived-files": "on-load"})
    client.create_tables("db", *NAMES)
    for number, name in enumerate(NAMES):
        client.commit(update_table(f"db.{name}", *add_snapshot(number + 1, 1)))
    fold(growler)
    return client


@pytest.mark.parametrize("append_count", [0, 10000])
def test_a_large_busy_catalog_keeps_a_small_root(growler, large, store, append_count):
    large.configure({"max.append.count": append_count})
    kinds, sizes = set(), []

    def has_named_every_kind():
        for turn in range(400):
            change(large, NAMES[turn % 7], turn=str(turn))
            root = read_root(store)
            sizes.append(root.size)
            kinds.update(each.WhichOneof("content") for each in root.checkpoint.segments)
        return kinds == {"directory", "log", "keys"}

    wait_for(has_named_every_kind, "a roll and a fold")
    assert sorted(sizes)[len(sizes) // 2] < LIMIT
    before = everything(large)
    assert everything(Client(growler.restart())) == before
    assert before["t0"].metadata.properties["turn"] == "399"


def test_with_no_compactor_the_catalog_writes_segments_itself(growler, client, store):
    with growler.without("compactor"):
        limit_root(client)
        client.create_tables("db", *NAMES)
        wait_for(
            lambda: change(client, "t0", turn=uuid7()) and named_segments(store, "log"),
            "a log segment",
        )
        assert len(named_segments(store, "tables")) > 1


def test_a_fold_rewrites_only_the_tables_that_changed_and_the_rest_is_collected(
    growler, large, store
):
    before = named_segments(store, "tables")
    change(large, "t0", changed="yes")
    fold(growler)
    after = named_segments(store, "tables")
    assert before[0].name not in names_of(after)
    assert names_of(before[1:-1]) <= names_of(after) and len(before) > 2
    await_collection(growler, store)


def test_a_fold_of_more_segments_than_it_reads_at_once_keeps_every_table(growler, large, store):
    limit_root(large, 1024)
    for turn in ("cuts them small", "reads them back"):
        large.commit(*(update_table(f"db.{name}", set_properties(at=turn * 9)) for name in NAMES))
        fold(growler)
        assert len(named_segments(store, "tables")) > 32
    before = everything(large)
    assert everything(Client(growler.restart())) == before


def test_the_backlog_reaches_more_tables_than_it_takes_at_once(large):
    files = [
        Path(table.metadata_location.removeprefix("file://"))
        for table in everything(large).values()
    ]
    assert not any(map(Path.exists, files))
    limit_root(large, **{"growler.derived-files": "background"})
    wait_for(lambda: all(map(Path.exists, files)), "every table's metadata.json")


def test_a_table_is_read_only_when_it_is_needed(growler, large, store):
    lost = segments_folder(store) / named_segments(store, "tables")[0].name
    change(large, "t0", waits="unapplied")
    growler.stop()
    sound = lost.read_bytes()
    lost.unlink()
    client = Client(growler.start())
    assert len(client.ListTables(namespace=["db"]).names) == len(NAMES)
    change(client, NAMES[-1], works="yes")
    for use in (lambda: client.table("db.t0"), lambda: change(client, "t1", a="b")):
        with refused("STORE_DAMAGED", f"missing segment.*{lost.name}"):
            use()
    lost.write_bytes(sound[:-1] + bytes([sound[-1] ^ 1]))
    with refused("STORE_DAMAGED", f"segment {lost.name}: .*checksum"):
        client.table("db.t0")
    lost.write_bytes(sound)
    assert client.properties("db.t0")["waits"] == "unapplied"


def test_a_lost_table_segment_does_not_make_the_root_grow(growler, large, store):
    change(large, "t0", needs="a fold")
    growler.stop()
    lost = named_segments(store, "tables")[0].name
    (segments_folder(store) / lost).unlink()
    client = Client(growler.start())

    def log_bytes_after_a_commit():
        change(client, NAMES[-1], filler=uuid7() * 20)
        return sum(each.size for each in read_root(store).checkpoint.segments if each.log.last)

    wait_for(lambda: log_bytes_after_a_commit() > 16 * LIMIT, "the log to pass the size for a fold")
    wait_for(lambda: "cannot fold the log" in growler.log and lost in growler.log, "a warning")


def test_a_missing_directory_segment_is_named(growler, large, store):
    growler.stop()
    [directory] = named_segments(store, "directory")
    (segments_folder(store) / directory.name).unlink()
    with pytest.raises(StartFailed, match=f"{root_path(store)} is damaged: .*{directory.name}"):
        growler.start()


def test_a_reader_whose_segment_was_collected_reads_the_root_again(start_growler, growler, large):
    limit_root(large, **{"growler.read.max-staleness-ms": "3600000"})
    behind = Client(start_growler())
    behind.namespaces()
    change(large, "t0", moved="yes")
    fold(growler)
    assert behind.properties("db.t0")["moved"] == "yes"


@pytest.mark.parametrize("key", ["not a uuid", uuid7()], ids=["text", "uuid7"])
def test_a_key_in_a_segment_gives_its_first_outcome(growler, large, store, key):
    create = {"create_table": new_table("db.new")}
    first = large.commit(create, request_id=key)
    with refused("ALREADY_EXISTS"):
        large.commit(create, request_id="second")
    large.drop("db.new")
    fold(growler)
    assert named_segments(store, "keys")
    client = Client(growler.restart())
    again = client.commit(create, request_id=key)
    assert again.replayed and again.position == first.position
    with refused("ALREADY_EXISTS"):
        client.commit(create, request_id="second")


def test_a_new_key_needs_no_segment_and_expired_segments_go_whole(growler, large, store):
    old_key = uuid7()
    mark = update_table("db.t0", set_properties(old="key"))
    large.commit(mark, request_id=old_key)
    fold(growler)
    growler.stop()
    for each in named_segments(store, "keys"):
        (segments_folder(store) / each.name).unlink()
    client = Client(growler.start())
    change(client, "t0", new="key")
    with refused("COMMIT_STATE_UNKNOWN", "whether this idempotency key was used.*missing segment"):
        client.commit(mark, request_id=old_key)
    client.configure({"committed.retention.ms": 0})
    wait_for(lambda: growler.compact().key_segment_bytes == 0, "the keys to expire")
    with refused("COMMIT_STATE_UNKNOWN", "older than"):
        client.commit(mark, request_id=old_key)


def test_watch_resumes_from_a_log_segment_after_a_restart(growler, large, store):
    start = large.GetCatalog().catalog.position
    files = []
    while not named_segments(store, "log"):
        change(large, "t3", turn=str(len(files)))
        files.append(large.table("db.t3").metadata_location)
    client = Client(growler.restart())
    stream = client.Watch(after_position=start)
    assert [event.objects[0].metadata_location for event in next(stream).events] == files
    stream.cancel()


def test_a_table_that_moves_is_named_rightly_before_it_is_loaded(growler, large, tmp_path):
    change(large, "t0", **{"write.metadata.path": f"{tmp_path}/elsewhere"})
    change(large, "t0", after="the move")
    before = large.table("db.t0")
    assert "/elsewhere/00003-" in before.metadata_location
    assert Client(growler.restart()).table("db.t0") == before


def test_a_higher_limit_brings_the_catalog_back_into_one_object(growler, large, store):
    mark = update_table("db.t0", set_properties(once="only"))
    large.commit(mark, request_id="kept")
    fold(growler)
    before = everything(large)
    limit_root(large, 1 << 40)
    wait_for(lambda: growler.compact().segment_count == 0, "the segments to go")
    await_collection(growler, store)
    client = Client(growler.restart())
    assert everything(client) == before
    assert client.commit(mark, request_id="kept").replayed


def test_kill_9_amid_segments_loses_no_acknowledged_commit(start_growler, store):
    first, second = start_growler(), start_growler()
    limit_root(Client(first))
    race_with_kills(first, second)
    assert read_root(store).checkpoint.segments
