"""Stock Spark's statements and procedures, on tables that gRPC writers also append to."""

import os
import time
from datetime import UTC, datetime

import pytest

from tests.support.manifests import MODES, ON_LOAD, SharedTable, configure, local, pairs, scan
from tests.support.spark import Spark
from tests.support.system import files_under

WEEK_S = 7 * 24 * 3600


@pytest.fixture
def spark(growler):
    # So that no compactor writes a file that a reply should have waited for.
    configure(growler, ON_LOAD)
    return Spark(growler)


def select(spark, source):
    return sorted(spark.sql(f"SELECT id, kind FROM {source}"))


def values(ids):
    return "VALUES " + ", ".join(map(str, pairs(ids)))


def names(table, pattern):
    return {path.name for path in local(table.created.location()).rglob(pattern)}


def moment(time_ms):
    return f"TIMESTAMP '{datetime.fromtimestamp(time_ms / 1000, UTC).isoformat()}'"


@pytest.mark.parametrize(
    ("mode", "version", "merges"),
    [
        ("pointer", 1, "copy-on-write"),
        ("inline", 2, "merge-on-read"),
        ("lists", 3, "merge-on-read"),
    ],
)
def test_create_as_select_merge_and_replace(growler, spark, mode, version, merges):
    configure(growler, MODES[mode])
    spark.sql("CREATE NAMESPACE db")
    spark.sql(f"""
        CREATE TABLE db.t USING iceberg PARTITIONED BY (kind)
        TBLPROPERTIES ('format-version' = '{version}', 'write.merge.mode' = '{merges}')
        AS SELECT * FROM {values(range(6))} AS given(id, kind)""")
    assert select(spark, "db.t") == pairs(range(6))

    spark.sql("""
        MERGE INTO db.t
        USING (SELECT * FROM VALUES (1, 'drop'), (2, 'changed'), (9, 'new') AS v(id, kind)) AS s
        ON t.id = s.id
        WHEN MATCHED AND s.kind = 'drop' THEN DELETE
        WHEN MATCHED THEN UPDATE SET *
        WHEN NOT MATCHED THEN INSERT *""")
    merged = sorted([*pairs([0, 3, 4, 5]), (2, "changed"), (9, "new")])
    assert select(spark, "db.t") == merged
    loaded = growler.restart().iceberg().load_table("db.t")
    assert loaded.format_version == version and scan(loaded) == merged

    spark.sql("REPLACE TABLE db.t USING iceberg AS SELECT 7 AS id, 'odd' AS kind")
    assert select(spark, "db.t") == pairs([7])


def test_branches_and_time_travel(growler, spark):
    table = SharedTable(growler)
    table.append([1])
    first = table.head()
    spark.sql("ALTER TABLE db.events CREATE TAG start")
    spark.sql("ALTER TABLE db.events CREATE BRANCH audit")
    spark.sql(f"INSERT INTO db.events.branch_audit {values([2])}")
    table.append([3], branch="audit")
    assert select(spark, "db.events") == pairs([1])
    assert select(spark, "db.events VERSION AS OF 'audit'") == pairs([1, 2, 3])

    spark.sql("CALL system.fast_forward('db.events', 'main', 'audit')")
    table.append([4])
    assert select(spark, "db.events") == pairs([1, 2, 3, 4])
    for past in ["VERSION AS OF 'start'", f"VERSION AS OF {first.snapshot_id}"]:
        assert select(spark, f"db.events {past}") == pairs([1])
    assert select(spark, f"db.events TIMESTAMP AS OF {moment(first.timestamp_ms)}") == pairs([1])

    spark.sql(f"CALL system.rollback_to_snapshot('db.events', {first.snapshot_id})")
    table.append([5])
    assert select(spark, "db.events") == pairs([1, 5])


def test_metadata_tables(growler, spark):
    table = SharedTable(growler, partitioned=True)
    table.append([1, 2])
    spark.sql(f"INSERT INTO db.events {values([3])}")
    newest = table.append([4, 6, 8])
    now = table.get()
    ids = [snapshot.snapshot_id for snapshot in now.metadata.snapshots]

    def query(columns, source):
        return sorted(spark.sql(f"SELECT {columns} FROM db.events.{source}"))

    totals = query("summary['total-records'], snapshot_id, parent_id", "snapshots")
    assert totals == [("2", ids[0], None), ("3", ids[1], ids[0]), ("6", ids[2], ids[1])]
    assert query("snapshot_id, is_current_ancestor", "history") == [(i, True) for i in sorted(ids)]
    assert query("name, type, snapshot_id", "refs") == [("main", "BRANCH", ids[2])]
    assert query("file", "metadata_log_entries") == [(now.metadata_location,)]
    assert query("partition.kind, record_count", "partitions") == [("even", 4), ("odd", 2)]
    assert query("record_count", "files") == [(1,), (1,), (1,), (3,)]
    assert query("count(DISTINCT file_path)", "all_data_files") == [(4,)]
    assert query("count(*)", "all_manifests") == [(1 + 2 + 3,)]
    entries = query("sequence_number, snapshot_id", "entries")
    assert entries == [(1, ids[0]), (1, ids[0]), (2, ids[1]), (3, ids[2])]
    found = query("added_snapshot_id, partition_summaries", f"manifests WHERE path = '{newest}'")
    assert found == [(ids[2], [(False, False, "even", "even")])]


@pytest.mark.parametrize(("mode", "version"), [("pointer", 2), ("lists", 2), ("lists", 3)])
def test_maintenance_and_purge(growler, spark, mode, version):
    configure(growler, MODES[mode])
    table = SharedTable(growler, version=version)
    for id in range(6):
        table.append([id])

    rewritten, added, *_ = spark.sql("CALL system.rewrite_data_files('db.events')")[0]
    assert (rewritten, added) == (6, 1)
    table.append([6])
    table.append([7])

    tomorrow = moment((time.time() + 24 * 3600) * 1000)
    spark.sql(f"CALL system.expire_snapshots('db.events', older_than => {tomorrow})")
    assert spark.sql("SELECT snapshot_id FROM db.events.snapshots") == [(table.head().snapshot_id,)]
    assert names(table, "snap-*") == {local(table.head().manifest_list).name}
    assert len(names(table, "*.parquet")) == 3

    table.append([8])
    live = names(table, "*.parquet")
    never_committed = local(table.write([99])["added"][0]["manifest_path"])
    for path in local(table.created.location()).rglob("*"):
        os.utime(path, (time.time() - WEEK_S,) * 2)
    spark.sql("CALL system.remove_orphan_files('db.events')")
    assert names(table, "*.parquet") == live and not never_committed.exists()
    assert names(table, "*.metadata.json") >= {local(table.get().metadata_location).name}
    assert select(spark, "db.events") == scan(table.load()) == pairs(range(9))

    spark.sql("CALL system.rewrite_manifests('db.events')")
    table.append([9])
    assert select(spark, "db.events") == pairs(range(10))

    table.append([10])
    spark.sql("DROP TABLE db.events PURGE")
    assert spark.sql("SHOW TABLES IN db") == []
    left = [name for name in files_under(local(table.created.location())) if "/." not in name]
    # A gRPC commit to an inline table empties `metadata-log`, so nothing names the earlier files.
    assert [name for name in left if mode == "pointer" or not name.endswith(".json")] == []
