"""`growler import` and `growler export`, against Iceberg's reference REST server."""

import os
import shutil
import subprocess
import sys

import pytest
from pyiceberg.catalog.rest import RestCatalog
from pyiceberg.types import StringType

from tests.support.iceberg_rest import Rest, commit, set_properties, view_definition
from tests.support.manifests import (
    BY_KIND,
    MODES,
    ON_LOAD,
    SCHEMA,
    SharedTable,
    configure,
    pairs,
    rows,
    scan,
)
from tests.support.moving import Import, documented_registration, export
from tests.support.reference import reference_server
from tests.support.system import TIMEOUT_S, files_under

ODD = "é &+=?"
VIEW = "namespaces/db/views/report"


@pytest.fixture
def folder(tmp_path):
    """The reference server's."""
    (tmp_path / "reference").mkdir()
    return tmp_path.resolve() / "reference"


def fill(url):
    catalog = RestCatalog("old", uri=url)
    catalog.create_namespace("db", {"owner": "ops"})
    for version in "12":
        table = catalog.create_table(
            f"db.v{version}", SCHEMA, partition_spec=BY_KIND, properties={"format-version": version}
        )
        table.append(rows([1, 2]))
        table.manage_snapshots().create_tag(table.current_snapshot().snapshot_id, "first").commit()
        table.append(rows([3, 4]))
        table.delete("id = 1")
        table.update_schema().add_column("note", StringType()).commit()
    catalog.create_table("db.v3", SCHEMA, properties={"format-version": "3"})
    gzipped = {"write.metadata.compression-codec": "gzip"}
    catalog.create_table("db.gzipped", SCHEMA, properties=gzipped).append(rows([5]))
    # Its parent exists only by implication.
    catalog.create_namespace(("db", "implied", ODD), {ODD: ODD})
    odd = ("db", "implied", ODD, ODD)
    catalog.create_table(odd, SCHEMA, f"{table.location()}-odd").append(rows([6]))
    rest = Rest(f"{url}/v1")
    rest.ok("POST", "namespaces/db/views", view_definition("report"))
    rest.ok("POST", VIEW, commit(set_properties(comment="monthly")))


def contents(catalog, parent=()):
    """All that a stock client sees, with the rows of every snapshot."""
    found = {}
    for namespace in catalog.list_namespaces(parent):
        # The reference makes up a `location` from the URL, where PyIceberg's levels arrive as one.
        found[namespace] = catalog.load_namespace_properties(namespace) | {"location": None}
        for name in catalog.list_tables(namespace):
            table = catalog.load_table(name)
            history = {
                each.snapshot_id: scan(table, each.snapshot_id) for each in table.snapshots()
            }
            found[name] = (table.metadata_location, table.metadata, history)
        for name in catalog.list_views(namespace):
            found[name] = catalog.load_view(name).metadata
        if ODD not in namespace:  # PyIceberg encodes such a parent twice, which no server finds.
            found |= contents(catalog, namespace)
    return found


def hand_over(growler, url, tmp_path):
    """Does as docs/moving.md says."""
    done, _ = export(growler)
    assert done.returncode == 0, done.stderr
    (tmp_path / "list.json").write_text(done.stdout)
    growler.stop()
    shutil.rmtree(growler.store / "catalogs")
    subprocess.run(
        [sys.executable, "-c", documented_registration()],
        cwd=tmp_path,
        env={**os.environ, "PYICEBERG_CATALOG__NEW__URI": url},
        check=True,
        timeout=TIMEOUT_S,
    )
    return RestCatalog("new", uri=url)


def test_an_import_serves_the_same_rows_once_the_source_is_gone(growler, store, folder):
    with reference_server(folder) as url:
        fill(url)
        expected = contents(RestCatalog("old", uri=url))
        files = files_under(folder)
        planned = Import(growler, url, "--dry-run")
        assert growler.iceberg().list_namespaces() == []
        done = Import(growler, url)
        assert (done.code, done.stderr) == (0, "")
        names = ["db", "db.v1", "db.v2", "db.v3", "db.gzipped", "db.report", "db:implied"]
        names += [f"db:implied:{ODD}", f"db:implied:{ODD}.{ODD}"]
        assert planned.outcomes == dict.fromkeys(names, "planned")
        assert done.outcomes == dict.fromkeys(names, "imported")
        assert Import(growler, url).outcomes == dict.fromkeys(names, "present")
    assert (files_under(folder), files_under(store / "warehouse")) == (files, {})

    catalog = growler.restart().iceberg()
    assert contents(catalog) == expected
    implied = catalog.load_namespace_properties("db.implied")
    assert implied == {"location": f"file:{folder}/warehouse/db/implied"}
    for name in "db.v1", "db.v2":
        catalog.load_table(name).append(rows([9]))
        assert scan(catalog.load_table(name)) == pairs([2, 3, 4, 9])


def test_a_later_run_brings_what_is_new_from_every_page_and_reports_the_rest(growler, folder):
    with reference_server(folder) as url:
        old = RestCatalog("old", uri=url)
        old.create_namespace("db")
        old.create_table("db.busy", SCHEMA)
        assert Import(growler, url).code == 0
        old.load_table("db.busy").append(rows([1]))
        shutil.rmtree(old.create_table("db.lost", SCHEMA).location().removeprefix("file:"))
        names = [f"db.t{number}" for number in range(101)]
        for name in names:
            old.create_table(name, SCHEMA)
        again = Import(growler, url)
        assert again.code == 1
        assert again.outcomes == {
            "db": "present",
            "db.busy": "CHANGED_AT_SOURCE",
            "db.lost": "SOURCE_FAILED",
            **dict.fromkeys(names, "imported"),
        }
        growler.iceberg().drop_table("db.busy")
        assert Import(growler, url).outcomes["db.busy"] == "imported"
    assert scan(growler.iceberg().load_table("db.busy")) == pairs([1])


@pytest.mark.parametrize("mode", MODES)
def test_an_export_is_read_and_written_once_growler_is_gone(growler, folder, tmp_path, mode):
    configure(growler, MODES[mode] | ON_LOAD)
    shared = SharedTable(growler, partitioned=True)
    shared.stock_append([0])
    shared.append([1])
    shared.append([2])
    growler.iceberg().create_namespace(("db", ODD), {"owner": "ops"})
    growler.rest("POST", "namespaces/db/views", json=view_definition("report")).raise_for_status()
    view = growler.rest("GET", VIEW).json()["metadata"]

    with reference_server(folder) as url:
        new = hand_over(growler, url, tmp_path)
        table = new.load_table("db.events")
        history = [scan(table, each.snapshot_id) for each in table.snapshots()]
        assert history == [pairs(range(count)) for count in (1, 2, 3)]
        table.append(rows([3]))
        assert scan(new.load_table("db.events")) == pairs(range(4))
        assert new.load_namespace_properties(("db", ODD))["owner"] == "ops"
        registered = Rest(f"{url}/v1").ok("GET", VIEW)["metadata"]
        assert (registered["view-uuid"], registered["versions"]) == (
            view["view-uuid"],
            view["versions"],
        )


def test_tables_come_in_take_commits_and_leave_again(growler, folder, tmp_path):
    with reference_server(folder) as url:
        fill(url)
        assert Import(growler, url).code == 0
    for name in "db.v1", "db.v2", "db.gzipped":
        growler.iceberg().load_table(name).append(rows([9]))
    expected = contents(growler.iceberg())
    (folder / "catalog.db").unlink()
    with reference_server(folder) as url:
        assert contents(hand_over(growler, url, tmp_path)) == expected
