"""`commit_manifests`, judged by what stock PyIceberg then reads."""

import os
import subprocess
import sys
import uuid
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path

import grpc
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyiceberg.manifest import DataFile, DataFileContent, FileFormat, ManifestEntry
from pyiceberg.typedef import Record

from tests.support import protos
from tests.support.manifests import (
    MODES,
    ON_LOAD,
    SharedTable,
    configure,
    example,
    local,
    pairs,
    read_list,
    rows,
    scan,
    unwritten_entry,
)
from tests.support.system import REPOSITORY, TIMEOUT_S

TOTALS = ["records", "data-files", "delete-files", "position-deletes"]


@pytest.fixture(params=MODES)
def moded(request, growler):
    configure(growler, MODES[request.param])
    return growler


def refusal(action):
    with pytest.raises(grpc.RpcError) as raised:
        action()
    return dict(raised.value.trailing_metadata())["growler-reason"], raised.value.details()


def totals(table):
    return [int(table.head().summary[f"total-{name}"]) for name in TOTALS]


def live_entries(table, *paths):
    loaded = table.load()
    manifests = {m.manifest_path: m for m in loaded.current_snapshot().manifests(loaded.io)}
    return [entry for path in paths for entry in manifests[path].fetch_manifest_entry(loaded.io)]


def rewritten(table, *, existing=(), deleted=()):
    with example().ManifestWriter(table.created) as writer:
        for entry in existing:
            writer.existing(entry)
        for entry in deleted:
            writer.delete(entry)
    return example().list_entry(writer.to_manifest_file())


def position_deletes(table, data_file, positions):
    class DeleteWriter(example().ManifestWriter):
        @property
        def _meta(self):
            return {**super()._meta, "content": "deletes"}

    path = f"{table.created.location()}/data/{uuid.uuid4()}-deletes.parquet"
    columns = {"file_path": [data_file.file_path] * len(positions), "pos": positions}
    pq.write_table(pa.table(columns), local(path))
    file = DataFile.from_args(
        content=DataFileContent.POSITION_DELETES,
        file_path=path,
        file_format=FileFormat.PARQUET,
        partition=Record(),
        record_count=len(positions),
        file_size_in_bytes=local(path).stat().st_size,
    )
    with DeleteWriter(table.created) as writer:
        writer.add(ManifestEntry.from_args(data_file=file))
    entry = example().list_entry(writer.to_manifest_file())
    return {**entry, "content": "MANIFEST_CONTENT_DELETES"}


def test_the_example_runs_as_a_program(growler, tmp_path):
    table = SharedTable(growler, partitioned=True)
    pq.write_table(rows(range(5)), tmp_path / "rows.parquet")
    stubs = Path(protos.load("growler.v1.catalog_pb2").__file__).parents[2]
    command = [sys.executable, REPOSITORY / "examples/grpc_append.py", table.name, "rows.parquet"]
    command += [f"--rest={growler.iceberg_url}", f"--grpc={growler.grpc_address}"]
    environment = {**os.environ, "PYTHONPATH": str(stubs)}
    printed = subprocess.check_output(command, cwd=tmp_path, env=environment, timeout=TIMEOUT_S)

    assert printed.startswith(b"appended 5 rows")
    assert scan(table.load()) == pairs(range(5))


def test_the_example_commits_once_when_a_reply_is_lost(growler):
    table = SharedTable(growler)

    class Lost(grpc.RpcError):
        def code(self):
            return grpc.StatusCode.UNAVAILABLE

    class LosesFirstReply:
        def Commit(self, request, **options):
            reply = table.stub.Commit(request, **options)
            if not reply.replayed:
                raise Lost
            return reply

    example().commit(LosesFirstReply(), table.created, table.write([1]))
    assert scan(table.load()) == pairs([1])


def test_the_example_refuses_before_it_commits(growler):
    with pytest.raises(ValueError, match="format 1"):
        SharedTable(growler, "old", version=1).append([1])
    table = SharedTable(growler)
    with pytest.raises(ValueError, match="no rows"):
        table.append([])
    with pytest.raises(ValueError, match="Mismatch"):
        example().write_files(table.created, pa.table({"id": ["text"]}))


def test_every_operation(moded):
    table = SharedTable(moded)
    history = {}

    def check(operation, ids, expected_totals):
        head = table.head()
        assert (head.operation, totals(table)) == (operation, expected_totals)
        assert head.sequence_number == len(history) + 1
        assert head.parent_snapshot_id == next(reversed(history), 0)
        history[head.snapshot_id] = ids

    def commit(operation, **change):
        table.commit(operation=operation, parent_snapshot_id=table.head().snapshot_id, **change)

    first = table.append([1, 2])
    check("append", [1, 2], [2, 1, 0, 0])
    second = table.append([3, 4, 5])
    check("append", [1, 2, 3, 4, 5], [5, 2, 0, 0])
    third = table.append([6])
    check("append", [1, 2, 3, 4, 5, 6], [6, 3, 0, 0])

    (new,) = table.write([7, 8])["added"]
    gone = rewritten(table, deleted=live_entries(table, first))
    commit("overwrite", added=[new, gone], removed_paths=[first])
    check("overwrite", [3, 4, 5, 6, 7, 8], [6, 3, 0, 0])
    assert table.head().summary["deleted-records"] == "2"

    commit("delete", removed_paths=[third, gone["manifest_path"]])
    check("delete", [3, 4, 5, 7, 8], [5, 2, 0, 0])

    deletes = position_deletes(table, live_entries(table, second)[0].data_file, [0, 2])
    added = [deletes, *table.write([9])["added"]]
    commit("overwrite", added=added, summary={"added-position-deletes": "2"})
    check("overwrite", [4, 7, 8, 9], [6, 3, 1, 2])

    # The deletes still apply, as the merged manifest's files keep their sequence numbers.
    merged = [second, new["manifest_path"]]
    together = rewritten(table, existing=live_entries(table, *merged))
    commit("replace", added=[together], removed_paths=merged)
    check("replace", [4, 7, 8, 9], [6, 3, 1, 2])

    loaded = moded.restart().iceberg().load_table(table.name)
    entry, *_ = read_list(loaded, loaded.current_snapshot().manifest_list)
    assert (entry["sequence_number"], entry["min_sequence_number"]) == (7, 2)
    assert {id: scan(loaded, id) for id in history} == {id: pairs(v) for id, v in history.items()}


def test_partition_summaries_let_a_scan_skip_manifests(growler):
    table = SharedTable(growler, partitioned=True)
    table.append([1, 3])
    local(table.append([2])).unlink()
    found = table.load().scan(row_filter="kind = 'odd'").to_arrow()
    assert sorted(found["id"].to_pylist()) == [1, 3]


def test_concurrent_appends_through_two_replicas_are_all_rebased(moded, start_growler):
    table = SharedTable(moded)
    stubs = [table.stub, start_growler().catalog_stub()]

    def append(id):
        # No retry, so that a conflict would show.
        update = {"table": table.identifier, "updates": [{"commit_manifests": table.write([id])}]}
        request = protos.messages().CommitRequest(
            changes=[{"update_table": update}], request_id=example().new_request_id()
        )
        stubs[id % 2].Commit(request, timeout=TIMEOUT_S)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(append, range(32)))

    loaded = table.load()
    snapshots = loaded.snapshots()
    assert scan(loaded) == pairs(range(32))
    assert [each.sequence_number for each in snapshots] == list(range(1, 33))
    assert [s.parent_snapshot_id for s in snapshots[1:]] == [s.snapshot_id for s in snapshots[:-1]]
    lists = {local(each.manifest_list) for each in snapshots}
    assert set(table.metadata_folder.glob("snap-*")) == lists


def test_anything_but_a_pure_append_conflicts(growler):
    table = SharedTable(growler)
    first = table.append([1])
    seen = table.head().snapshot_id
    table.append([2])

    for parent, words in [(seen, "has changed"), (None, "must name it as parent_snapshot_id")]:
        change = {"operation": "delete", "removed_paths": [first], "parent_snapshot_id": parent}
        reason, message = refusal(lambda change=change: table.commit(**change))
        assert reason == "REQUIREMENT_FAILED" and words in message
    table.commit(**table.write([3]), parent_snapshot_id=seen)
    assert scan(table.load()) == pairs([1, 2, 3])


def test_branches(moded):
    table = SharedTable(moded)
    table.append([1])
    table.append([2], branch="audit")
    table.append([3])
    table.stock_append([4], branch="audit")
    table.append([5], branch="audit")
    table.load().manage_snapshots().create_tag(table.head().snapshot_id, "v1").commit()
    table.append([6])

    assert "v1 is a tag" in refusal(lambda: table.append([7], branch="v1"))[1]
    loaded = table.load()
    found = {name: scan(loaded, ref.snapshot_id) for name, ref in loaded.refs().items()}
    assert found == {"main": pairs([1, 3, 6]), "audit": pairs([1, 2, 4, 5]), "v1": pairs([1, 3])}


def test_an_append_follows_a_rollback(moded):
    table = SharedTable(moded)
    table.append([1])
    early = table.head().snapshot_id
    for id in (2, 3):
        table.append([id])
    table.load().manage_snapshots().rollback_to_snapshot(early).commit()
    table.append([4])
    assert scan(moded.restart().iceberg().load_table(table.name)) == pairs([1, 4])


def test_stock_and_grpc_writers_alternate_in_every_codec(moded):
    table = SharedTable(moded, partitioned=True)
    codecs = {"gzip": "deflate", "zstd": "zstandard"} | {c: c for c in ("snappy", "bzip2", "null")}
    for turn, (setting, codec) in enumerate(codecs.items()):
        table.update({"set_properties": {"updates": {"write.avro.compression-codec": setting}}})
        table.stock_append([3 * turn, 3 * turn + 1])
        header = b"avro.codec" + bytes([2 * len(codec)]) + codec.encode()
        assert header in local(table.head().manifest_list).read_bytes()
        table.append([3 * turn + 2])

    loaded = table.load()
    assert scan(loaded) == pairs(range(15))
    lists = [read_list(loaded, each.manifest_list) for each in loaded.snapshots()]
    for before, after in pairwise(lists):
        assert after[1:] == before


def test_format_3_numbers_rows_without_gaps_or_overlaps(moded):
    table = SharedTable(moded, version=3)
    table.append([1, 2, 3])
    table.append([4, 5], branch="audit")
    # In the order in which they are given, which here is not the order of their names.
    added = [*table.write([6])["added"], *table.write([7, 8])["added"]]
    added.sort(key=lambda entry: entry["manifest_path"], reverse=True)
    table.commit(added=added)

    loaded = moded.restart().iceberg().load_table(table.name)
    assert loaded.metadata.next_row_id == 8
    assert [(s.first_row_id, s.added_rows) for s in loaded.snapshots()] == [(0, 3), (3, 2), (5, 3)]
    entries = read_list(loaded, loaded.current_snapshot().manifest_list)
    assert [entry["first_row_id"] for entry in entries] == [5 + added[0]["added_rows_count"], 5, 0]
    assert scan(loaded) == pairs([1, 2, 3, 6, 7, 8])


def test_the_first_append_after_an_upgrade_numbers_the_older_rows(moded):
    table = SharedTable(moded, version=1)
    table.stock_append([1, 2])
    table.update({"upgrade_format_version": 2})
    table.created.refresh()
    table.append([3])
    table.update({"upgrade_format_version": 3})
    table.append([4])

    loaded = table.load()
    _, before, after = (read_list(loaded, each.manifest_list) for each in loaded.snapshots())
    assert [(e["sequence_number"], e["first_row_id"]) for e in before] == [(1, None), (0, None)]
    assert [entry["first_row_id"] for entry in after] == [0, 1, 2]
    assert loaded.metadata.next_row_id == 4
    assert scan(loaded) == pairs([1, 2, 3, 4])


def test_refusals_name_their_cause_and_change_nothing(growler):
    table = SharedTable(growler, partitioned=True)
    held = table.append([1])
    parent = {"parent_snapshot_id": table.head().snapshot_id}
    before = table.get().metadata_location

    def adding(**fields):
        return {"added": [unwritten_entry("/m.avro") | fields], **parent}

    cases = [
        ({"operation": "merge"}, "Unknown operation 'merge'"),
        ({"removed_paths": ["/none.avro"], **parent}, "/none.avro: it is not in the list"),
        (adding(manifest_path=held), "already in the list"),
        (adding(manifest_path=""), "manifest_path is empty"),
        (adding(manifest_length=0), "manifest_length"),
        (adding(partition_spec_id=7), "no partition spec 7"),
        (adding(partitions={"fields": []}), "partitions summarises 0 fields"),
        (adding(added_rows_count=None), "added_rows_count is required"),
        (adding(added_files_count=-1), "added_files_count is negative"),
        (adding(added_snapshot_id=5), "another snapshot added it"),
        (adding(added_snapshot_id=5, sequence_number=9), "ahead of the snapshot's"),
        (adding(first_row_id=0), "first_row_id is only for"),
    ]
    for change, words in cases:
        reason, message = refusal(lambda change=change: table.commit(**change))
        assert reason == "INVALID_ARGUMENT" and words in message
    keyless = refusal(lambda: table.update({"commit_manifests": adding()}, request_id=""))
    assert "needs a `request_id`" in keyless[1]
    assert table.get().metadata_location == before

    table.update({"set_properties": {"updates": {"encryption.key-id": "key"}}})
    assert "encrypted table" in refusal(lambda: table.commit(**adding()))[1]


def test_a_parents_list_that_cannot_be_read_is_named(growler):
    table = SharedTable(growler)
    table.stock_append([1])
    path = local(table.head().manifest_list)
    sound = path.read_bytes()

    path.write_bytes(sound[:-20])
    assert path.name in refusal(lambda: table.append([2]))[1]
    path.unlink()
    assert path.name in refusal(lambda: table.append([2]))[1]
    path.write_bytes(sound)
    table.append([2])
    assert scan(table.load()) == pairs([1, 2])


def test_a_list_holds_25000_manifests_and_can_always_shrink(growler):
    table = SharedTable(growler)
    paths = [f"{table.metadata_folder}/{number}.avro" for number in range(25_001)]
    table.commit(added=[unwritten_entry(path) for path in paths[:-1]])

    last = [unwritten_entry(paths[-1])]
    reason, message = refusal(lambda: table.commit(added=last))
    assert reason == "LIMIT_EXCEEDED" and "limit is 25000" in message and "Merge" in message
    parent = table.head().snapshot_id
    table.commit(added=last, removed_paths=paths[:2], parent_snapshot_id=parent)
    assert table.head().summary["total-data-files"] == "24999"


def test_a_load_writes_a_long_run_of_lists_and_accepts_those_that_are_there(growler):
    configure(growler, ON_LOAD)
    table = SharedTable(growler)
    for number in range(150):
        table.commit(added=[unwritten_entry(f"{table.metadata_folder}/{number}.avro")])
    loaded = table.load()
    lists = [local(each.manifest_list) for each in loaded.snapshots()]
    written = [path.read_bytes() for path in lists]
    assert len(written) == 150
    for path in [local(loaded.metadata_location), *lists[:70], lists[140]]:
        path.unlink()
    growler.restart().iceberg().load_table(table.name)
    assert [path.read_bytes() for path in lists] == written
