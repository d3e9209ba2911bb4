"""Three engines read a table that 200 gRPC appends and their own commits have written."""

import pytest

from tests.support.duck import Duck
from tests.support.manifests import ON_LOAD, SharedTable, configure, pairs, scan
from tests.support.spark import Spark

APPENDS = 200


@pytest.mark.parametrize("version", [2, 3])
def test_every_engine_reads_the_exact_rows(growler, version):
    configure(growler, ON_LOAD)
    table = SharedTable(growler, version=version, properties={"write.delete.mode": "merge-on-read"})
    spark, duck = Spark(growler), Duck(growler)

    def insert(engine, name):
        return lambda id: engine.sql(f"INSERT INTO {name} VALUES {pairs([id])[0]}")

    def delete(engine, name):
        return lambda id: engine.sql(f"DELETE FROM {name} WHERE id = {id}")

    in_spark, in_duck = (spark, table.name), (duck, f"growler.{table.name}")
    # PyIceberg can't write format 3.
    third = insert(*in_spark) if version == 3 else lambda id: table.stock_append([id])
    # After so many appends: the commit, and the id that it adds or deletes.
    stock_commits = {
        10: (insert(*in_spark), 1000),
        40: (insert(*in_duck), 1001),
        70: (third, 1002),
        100: (delete(*in_spark), 7),
        130: (delete(*in_duck), 210),
        160: (third, 1003),
    }
    ids = set()
    history = {}
    for count in range(1, APPENDS + 1):
        ids |= (new := {2 * count, 2 * count + 1})
        table.append(new)
        if count in (1, 55, APPENDS) or count - 1 in stock_commits:
            history[table.head().snapshot_id] = pairs(ids)
        if count in stock_commits:
            commit, id = stock_commits[count]
            commit(id)
            ids ^= {id}
            if count in (40, 100):
                history[table.head().snapshot_id] = pairs(ids)

    loaded = growler.restart().iceberg().load_table(table.name)
    assert len(loaded.snapshots()) == APPENDS + len(stock_commits)
    duck = Duck(growler)
    for id, expected in [(None, pairs(ids)), *list(history.items())[:-1]]:
        assert scan(loaded, id) == expected
        at = f"VERSION AS OF {id}" if id else ""
        assert sorted(spark.sql(f"SELECT id, kind FROM {table.name} {at}")) == expected
        at = f"AT (VERSION => {id})" if id else ""
        assert duck.sql(f"SELECT id, kind FROM growler.{table.name} {at} ORDER BY id") == expected

    totals = loaded.current_snapshot().summary
    assert (totals["total-records"], totals["total-delete-files"]) == (str(2 * APPENDS + 4), "2")
    if version == 3:
        row_ids = dict(spark.sql(f"SELECT id, _row_id FROM {table.name}"))
        assert [row_ids[id] for id in (2, 3, 4, 1000, 22)] == [0, 1, 2, 20, 21]
        assert len(set(row_ids.values())) == len(ids)
        assert max(row_ids.values()) == loaded.metadata.next_row_id - 1
