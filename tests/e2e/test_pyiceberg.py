"""Stock PyIceberg on a folder."""

import shutil
from pathlib import Path

import pyarrow as pa
import pytest
from pyiceberg.exceptions import CommitFailedException, NoSuchTableError
from pyiceberg.table import StaticTable

from tests.support import weather
from tests.support.client import identifier
from tests.support.system import files_under

ROWS = pa.table({"id": [1, 2, 3]})


@pytest.fixture
def catalog(growler):
    catalog = growler.iceberg()
    catalog.create_namespace("db")
    return catalog


def filled(catalog, name, **options):
    table = catalog.create_table(name, ROWS.schema, **options)
    table.append(ROWS)
    return table


def folder_of(table):
    return Path(table.location().removeprefix("file:"))


@pytest.mark.parametrize("inline", [True, False])
def test_a_real_table_is_written_evolved_overwritten_and_read_at_every_age(growler, client, inline):
    client.configure({"inline": inline, "inline.manifests": inline})
    history = weather.write_history(growler.iceberg())
    weather.check_history(growler.iceberg(), history)
    growler.compact()
    table = weather.check_history(growler.restart().iceberg(), history)

    growler.stop()
    alone = StaticTable.from_metadata(table.metadata_location)
    assert weather.rows(alone.scan().to_arrow()) == list(history.values())[-1]


def test_a_stale_schema_change_is_a_conflict(catalog):
    table = filled(catalog, "db.t")
    stale = catalog.load_table("db.t")
    table.update_schema().union_by_name(pa.schema({"won": pa.int64()})).commit()
    with pytest.raises(CommitFailedException):
        stale.update_schema().union_by_name(pa.schema({"lost": pa.int64()})).commit()
    assert catalog.load_table("db.t").schema().column_names == ["id", "won"]


def test_a_staged_table_appears_only_with_its_rows(catalog):
    with catalog.create_table_transaction("db.t", ROWS.schema) as creation:
        creation.append(ROWS)
        assert catalog.list_tables("db") == []
    assert catalog.load_table("db.t").scan().to_arrow() == ROWS


def test_a_table_is_renamed_dropped_and_registered_in_another_catalog(growler, client, catalog):
    filled(catalog, "db.old")
    catalog.create_namespace("db.nested")
    moved = catalog.rename_table("db.old", "db.nested.new")
    with pytest.raises(NoSuchTableError):
        catalog.load_table("db.old")
    catalog.drop_table("db.nested.new")
    assert catalog.list_tables("db.nested") == []

    client.CreateMetalake(name="lab")
    client.CreateCatalog(metalake="lab", name="other")
    other = growler.iceberg(warehouse="lab.other")
    other.create_namespace("db")
    other.register_table("db.adopted", moved.metadata_location).append(ROWS)
    assert other.load_table("db.adopted").scan().to_arrow().num_rows == 6


@pytest.mark.parametrize("inline", [True, False])
def test_a_purge_deletes_the_files_of_the_table_and_no_others(client, catalog, tmp_path, inline):
    client.configure({"inline": inline, "inline.manifests": inline})
    doomed = filled(catalog, "db.doomed")
    doomed.overwrite(ROWS)
    folder = folder_of(doomed)
    beside = filled(catalog, "db.beside", location=f"{doomed.location()}-beside")
    [borrowed] = [task.file.file_path for task in beside.scan().plan_files()]
    outside = shutil.copy(borrowed.removeprefix("file:"), tmp_path / "outside.parquet")
    doomed.add_files([borrowed, f"file://{outside}"])
    (folder / "notes.txt").write_text("not the table's")

    client.keep_dropped_tables(0)
    client.DropTable(table={"namespace": ["db"], "name": "doomed"}, purge=True)
    assert list(files_under(folder)) == ["notes.txt"]
    assert outside.is_file()
    assert catalog.load_table("db.beside").scan().to_arrow() == ROWS


def test_a_purge_keeps_the_data_of_a_table_with_gc_disabled(client, catalog):
    client.keep_dropped_tables(0)
    folder = folder_of(filled(catalog, "db.t", properties={"gc.enabled": "false"}))
    catalog.purge_table("db.t")
    assert [Path(name).suffix for name in files_under(folder)] == [".parquet"]


def test_a_purge_spares_the_files_that_its_own_transaction_registers_again(client, catalog):
    client.keep_dropped_tables(0)
    table = identifier("db.t")
    again = {"identifier": table, "metadata_location": filled(catalog, "db.t").metadata_location}
    client.commit({"drop_table": {"table": table, "purge": True}}, {"register_table": again})
    assert catalog.load_table("db.t").scan().to_arrow() == ROWS
