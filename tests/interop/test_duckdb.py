"""Stock DuckDB, reading and writing."""

import pytest

from tests.support.duck import Duck
from tests.support.manifests import MODES, ON_LOAD, SharedTable, configure, pairs, scan


@pytest.mark.parametrize("mode", MODES)
def test_create_insert_update_delete_and_drop(growler, mode):
    configure(growler, MODES[mode])
    duck = Duck(growler)
    duck.sql("CREATE SCHEMA growler.db")
    duck.sql("CREATE TABLE growler.db.t AS SELECT 1::BIGINT AS id, 'odd' AS kind")
    duck.sql("INSERT INTO growler.db.t VALUES (2, 'even'), (3, 'odd'), (4, 'even')")
    duck.sql("UPDATE growler.db.t SET kind = 'changed' WHERE id = 3")
    duck.sql("DELETE FROM growler.db.t WHERE id = 2")

    expected = [(1, "odd"), (3, "changed"), (4, "even")]
    assert duck.sql("FROM growler.db.t ORDER BY id") == expected
    assert scan(growler.restart().iceberg().load_table("db.t")) == expected
    Duck(growler).sql("DROP TABLE growler.db.t")
    assert growler.iceberg().list_tables("db") == []


def test_a_transaction_changes_two_tables(growler):
    tables = [SharedTable(growler, name) for name in ("a", "b")]
    duck = Duck(growler)
    duck.sql("BEGIN")
    for table in tables:
        duck.sql(f"INSERT INTO growler.{table.name} VALUES (1, 'odd')")
    assert [scan(table.load()) for table in tables] == [[], []]
    duck.sql("COMMIT")
    assert [scan(table.load()) for table in tables] == [pairs([1])] * 2


@pytest.mark.parametrize("writer", ["append", "stock_append"])
def test_a_transaction_does_not_see_later_commits(growler, writer):
    """DuckDB goes back to its transaction's start through `metadata-log`, if there is one."""
    configure(growler, ON_LOAD)
    other, table = SharedTable(growler, "other"), SharedTable(growler)
    table.append([1])
    duck = Duck(growler)
    duck.sql("BEGIN")
    duck.sql(f"FROM growler.{other.name}")
    table.write([0])  # Time must pass, as DuckDB compares milliseconds.
    getattr(table, writer)([2])
    assert duck.sql(f"FROM growler.{table.name}") == pairs([1])
    duck.sql("COMMIT")
    assert duck.sql(f"FROM growler.{table.name} ORDER BY id") == pairs([1, 2])
