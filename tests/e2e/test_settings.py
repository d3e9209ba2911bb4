"""The commit settings and the inline settings, changed on a live catalog."""

import gzip
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow as pa

from tests.support.client import Client, new_table, refused, set_properties, update_table
from tests.support.roots import read_root, root_path
from tests.support.system import files_under, wait_for

ROWS = pa.table({"id": [1]})


def touch(client, number, padding=0):
    client.commit(update_table("db.t", set_properties(n=str(number), pad=f"{number:{padding}}")))


def stored_as(store):
    """How the latest commit stored its table: "delta", "full", or None for a pointer."""
    return read_root(store).records[-1].versions[-1].WhichOneof("inline_metadata")


def test_a_bad_setting_is_refused_by_name(client, store):
    before = files_under(store)
    bad = {
        "max.append.count": ["-1", "1.5", "", "ten", str(2**63)],
        "max.append.size": ["0", "16MB"],
        "committed.retention.ms": ["-1", "6h", str(2**63)],
        "throttle.retry.min-wait-ms": ["-1", "1e3"],
        "inline": ["yes"],
        "inline.strict": ["1"],
        "inline.max.update.size": ["-1"],
        "inline.tm.codec": ["zstd"],
        "max.apend.count": ["1"],
        "no.such.thing": ["1"],
    }
    for key, values in bad.items():
        for value in values:
            with refused("INVALID_ARGUMENT", f"`fileio.catalog.{key}`"):
                client.configure({key: value})
            with refused("INVALID_ARGUMENT", f"`fileio.catalog.{key}`"):
                client.CreateCatalog(name="new", properties={f"fileio.catalog.{key}": value})
    assert files_under(store) == before


def test_inline_manifests_is_refused_without_inline(client):
    needs = "`fileio.catalog.inline.manifests` needs `fileio.catalog.inline`"
    with refused("INVALID_ARGUMENT", needs):
        client.configure({"inline": False})
    with refused("INVALID_ARGUMENT", needs):
        client.UpdateCatalog(properties={"remove": ["fileio.catalog.inline"]})
    with refused("INVALID_ARGUMENT", needs):
        client.CreateCatalog(name="new", properties={"fileio.catalog.inline.manifests": "true"})


def test_with_no_compactor_the_catalog_compacts_at_the_append_count(growler, client, store):
    with growler.without("compactor"):
        client.create_tables("db", "t")
        client.configure({"max.append.count": " 4 "})
        frames = []
        for number in range(10):
            touch(client, number)
            frames.append(len(read_root(store).frames))
    assert frames == [3, 4, 1, 2, 3, 4, 1, 2, 3, 4]
    growler.restart()
    assert client.properties("db.t")["n"] == "9"


def test_with_no_compactor_the_catalog_compacts_at_the_append_size(growler, client, store):
    with growler.without("compactor"):
        client.create_tables("db", "t")
        client.configure({"max.append.size": 8000})
        sizes = []
        for number in range(30):
            touch(client, number, padding=1000)
            sizes.append(read_root(store).size)
    assert 8000 <= max(sizes) < 8000 + 1200
    assert read_root(store).generation >= 3


def test_an_append_count_of_zero_replaces_the_root_for_each_commit(client, store):
    def appends(number):
        with root_path(store).open("rb") as held:
            touch(client, number)
            return held.read() == root_path(store).read_bytes()

    client.create_tables("db", "t")
    assert appends(1)
    client.configure({"max.append.count": 0})
    assert [appends(2), appends(3)] == [False, False]
    client.configure({"max.append.count": 100})
    assert appends(4)


def test_the_compactor_folds_a_log_that_is_half_full(client, store):
    client.create_tables("db", "t")
    client.configure({"max.append.count": 20})
    for number in range(8):
        touch(client, number)
    root = wait_for(lambda: (seen := read_root(store)).generation and seen, "a compaction")
    assert (root.generation, root.checkpoint.position, root.frames) == (1, 10, [])


def test_the_compactor_folds_while_commits_go_on(growler, client, store):
    client.create_tables("db", "t")

    def write(writer):
        marks = []
        while not folding.done():
            marks.append(f"{writer}-{len(marks)}")
            client.commit(update_table("db.t", set_properties(**{marks[-1]: "x"})))
        return marks

    with ThreadPoolExecutor(5) as pool:
        folding = pool.submit(wait_for, lambda: growler.compact().generation >= 15, "compactions")
        acknowledged = [mark for marks in pool.map(write, range(4)) for mark in marks]
        folding.result()
    growler.restart()
    assert set(acknowledged) <= set(client.properties("db.t"))
    assert client.GetCatalog().catalog.position == 1 + len(acknowledged)


def test_tables_move_between_modes_and_coexist(growler, client, store):
    catalog = growler.iceberg()
    catalog.create_namespace("db")
    modes = [(True, True), (False, False), (True, False), (True, True), (False, False)]
    moving = catalog.create_table("db.moving", ROWS.schema)
    stored = []
    for number, (inline, manifests) in enumerate(modes):
        client.configure({"inline": inline, "inline.manifests": manifests})
        catalog.create_table(f"db.left{number}", ROWS.schema).append(ROWS)
        client.commit(update_table("db.moving", set_properties(n=str(number))))
        stored.append(stored_as(store))
        moving.append(ROWS)
        stored.append(stored_as(store))
    assert stored == ["delta", "delta", None, None, "full", "delta", "delta", "delta", None, None]

    growler.compact()
    kinds = [each.WhichOneof("inline_metadata") for each in read_root(store).checkpoint.versions]
    assert kinds == [None, "full", None, "full", "full", None]
    catalog = growler.restart().iceberg()
    counts = [catalog.load_table(name).scan().count() for name in catalog.list_tables("db")]
    assert counts == [1, 1, 1, 1, 1, 5]


def test_a_large_update_leaves_inline_storage_until_the_table_fits(growler, client, store):
    client.create_tables("db", "t")
    client.configure({"inline.max.update.size": 2000})
    touch(client, 1)
    assert stored_as(store) == "delta"
    touch(client, 2, padding=3000)
    assert stored_as(store) is None
    file = Path(client.table("db.t").metadata_location.removeprefix("file:"))
    assert json.loads(file.read_text())["properties"]["n"] == "2"
    client.commit(update_table("db.t", set_properties(small="change")))
    assert stored_as(store) is None

    touch(client, 3)
    assert stored_as(store) == "full"
    touch(client, 4, padding=3000)
    client.configure({"inline.max.update.size": 20000})
    touch(client, 5, padding=3000)
    assert stored_as(store) == "full"
    before = client.table("db.t")
    growler.restart()
    assert client.table("db.t") == before


def test_each_codec_is_read_whatever_the_setting_has_become(start_growler, growler, client, store):
    def codecs(versions):
        return [version.full.WhichOneof("codec") for version in versions]

    client.CreateNamespace(namespace=["db"])
    made = {}
    for name, codec in {"db.a": "structural", "db.b": "GZIP", "db.c": "structural"}.items():
        client.configure({"inline.tm.codec": codec})
        made[name] = client.CreateTable(**new_table(name, properties={"name": name})).table
    versions = [version for record in read_root(store).records for version in record.versions]
    assert codecs(versions) == ["structural", "gzip", "structural"]
    assert json.loads(gzip.decompress(versions[1].full.gzip))["properties"]["name"] == "db.b"

    for codec, tag in {"gzip": "gzip", "structural": "structural"}.items():
        client.configure({"inline.tm.codec": codec})
        fresh = Client(start_growler())
        assert {name: fresh.table(name) for name in made} == made
        growler.compact()
        assert codecs(read_root(store).checkpoint.versions) == [tag] * 3
        assert {name: fresh.table(name) for name in made} == made
