"""The three modes, and the files that are derived from inline metadata."""

import itertools
import json
import shutil

import grpc
import pytest

from tests.support.manifests import (
    MODES,
    ON_LOAD,
    SharedTable,
    configure,
    frame_sizes,
    local,
    pairs,
    root_of,
    scan,
    unwritten_entry,
)
from tests.support.system import files_under, wait_for


@pytest.fixture
def table(growler):
    """In a catalog where no file is written until it is needed."""
    configure(growler, ON_LOAD)
    return SharedTable(growler)


def written(table):
    """Whether its metadata.json exists, and whether its current manifest list does."""
    return local(table.get().metadata_location).exists(), local(table.head().manifest_list).exists()


def check_files(reply):
    """Every file that a REST reply names exists, and the metadata.json says the same."""
    reply.raise_for_status()
    metadata = reply.json()["metadata"]
    assert json.loads(local(reply.json()["metadata-location"]).read_bytes()) == metadata
    named = [snapshot["manifest-list"] for snapshot in metadata["snapshots"]]
    named += [entry["metadata-file"] for entry in metadata["metadata-log"]]
    assert [path for path in named if not local(path).exists()] == []
    return metadata


def load(growler, name="events"):
    return growler.rest("GET", f"namespaces/db/tables/{name}")


def stamps(folder):
    """Changes if a file is written, even with the bytes that it had."""
    found = {path: path.stat() for path in folder.rglob("*") if path.is_file()}
    return {path: (stat.st_ino, stat.st_mtime_ns, stat.st_size) for path, stat in found.items()}


def test_every_switch_of_mode_on_a_live_catalog(growler, table):
    expected = {"pointer": (True, True), "inline": (False, True), "lists": (False, False)}
    idle = SharedTable(growler, "idle")
    idle.append([0])
    history = {}
    ids = itertools.count()
    # Each mode follows each other one, first for a gRPC writer and then for a stock one.
    tour = ["pointer", "inline", "lists", "inline", "pointer", "lists"]
    for is_stock, mode in itertools.product([False, True], tour):
        configure(growler, MODES[mode])
        for append in [table.stock_append] * is_stock + [table.append]:
            append([last := next(ids)])
            history[table.head().snapshot_id] = pairs(range(last + 1))
        assert written(table) == expected[mode], mode

    configure(growler, MODES["pointer"])
    growler.restart()
    check_files(load(growler))
    loaded = table.load()
    assert {id: scan(loaded, id) for id in history} == history
    assert scan(idle.load()) == pairs([0])


def test_inline_lists_need_inline_metadata(growler):
    with pytest.raises(grpc.RpcError, match=r"fileio\.catalog\.inline\.manifests"):
        configure(growler, {"fileio.catalog.inline": "false"})


def test_mixed_lists_get_one_warning_or_a_refusal(growler, table):
    strict = "fileio.catalog.inline.strict"
    warning = "table db.events has both inline and file manifest lists"
    configure(growler, {strict: "true"})
    for id in range(3):
        table.append([id])
        table.load()
    table.stock_append([3])

    refused = load(growler)
    assert refused.status_code == 500 and strict in refused.json()["error"]["message"]
    with pytest.raises(grpc.RpcError, match="both inline and file"):
        table.get()
    assert warning not in growler.stderr

    configure(growler, {strict: "false"})
    inline = [snapshot.snapshot_id for snapshot in table.load().snapshots()[:3]]
    table.load()
    configure(growler, {strict: "true"})
    table.update({"remove_snapshots": {"snapshot_ids": inline}})
    assert scan(table.load()) == pairs(range(4))
    growler.stop()
    assert growler.stderr.count(warning) == 1


def test_a_large_update_takes_a_table_out_of_inline_storage(growler, table, store):
    configure(growler, {"fileio.catalog.inline.max.update.size": "2000"})
    table.append([1])
    assert written(table) == (False, False)

    table.update({"set_properties": {"updates": {"note": "x" * 2000}}})
    assert written(table) == (True, True)
    table.append([2])  # A small change, but the table doesn't fit in full.
    assert written(table) == (True, True)
    assert max(frame_sizes(root_of(store))) < 2000

    table.update({"remove_properties": {"removals": ["note"]}})
    table.append([3])
    assert written(table) == (False, False)
    growler.restart()
    check_files(load(growler))
    assert scan(table.load()) == pairs([1, 2, 3])


def test_a_large_list_is_written_as_a_file(growler, table):
    configure(growler, {"fileio.catalog.inline.max.update.size": "2000"})
    table.append([1])
    table.commit(added=[unwritten_entry(f"/manifests/{n}.avro") for n in range(100)])
    assert written(table) == (True, True)
    loaded = table.load()
    assert [len(each.manifests(loaded.io)) for each in loaded.snapshots()] == [1, 101]


def test_files_exist_before_any_rest_reply_names_them(growler, table):
    path = "namespaces/db/tables/events"
    update = {"requirements": [], "updates": [{"action": "set-properties", "updates": {"a": "b"}}]}
    key = {"Idempotency-Key": "4f1c2d3e-0000-4000-8000-000000000001"}
    requests = {
        "load": lambda: load(growler),
        "commit": lambda: growler.rest("POST", path, json=update, headers=key),
        "replayed commit": lambda: growler.rest("POST", path, json=update, headers=key),
        "commit that changes nothing": lambda: growler.rest("POST", path, json=update),
        "unregister": lambda: growler.rest("POST", f"{path}/unregister"),
    }
    for turn, (name, request) in enumerate(requests.items()):
        table.append([2 * turn], branch="audit")
        table.append([2 * turn + 1])
        assert written(table) == (False, False), name
        assert len(check_files(request())["snapshots"]) == 2 * turn + 2, name


def test_a_load_of_refs_writes_the_other_snapshots_lists_too(growler, table):
    table.append([1])
    table.append([2])
    reply = growler.rest("GET", "namespaces/db/tables/events", params={"snapshots": "refs"}).json()
    assert len(reply["metadata"]["snapshots"]) == 1
    in_file = json.loads(local(reply["metadata-location"]).read_bytes())["snapshots"]
    assert [local(each["manifest-list"]).exists() for each in in_file] == [True, True]


def test_a_dropped_table_can_be_registered_and_appended_to(growler, table):
    table.append([1])
    location = table.get().metadata_location
    table.catalog.drop_table(table.name)
    table.catalog.register_table(table.name, location)
    table.append([2])
    assert scan(table.load()) == pairs([1, 2])


def test_a_purge_finds_the_files_of_unwritten_lists(table, client):
    client.keep_dropped_tables(0)
    table.append([1])
    table.stock_append([2])
    table.append([3])
    table.catalog.purge_table(table.name)
    left = files_under(table.metadata_folder.parent)
    assert [name for name in left if not name.endswith(".metadata.json")] == []


def test_a_load_fails_while_its_files_cannot_be_written(growler, table):
    table.append([1])
    aside = table.metadata_folder.rename(table.metadata_folder.with_name("aside"))
    table.metadata_folder.write_text("a file where the folder should be")
    assert load(growler).status_code == 503

    table.metadata_folder.unlink()
    aside.rename(table.metadata_folder)
    check_files(load(growler))


def test_the_metadata_log_has_no_gap(growler, table):
    def logged():
        return [entry["metadata-file"] for entry in check_files(load(growler))["metadata-log"]]

    table.stock_append([1])
    assert logged() == [table.created.metadata_location]
    table.append([2])
    unwritten = table.get().metadata_location
    assert logged() == []
    table.stock_append([3])
    assert logged() == [unwritten]


@pytest.mark.parametrize("codec", ["structural", "gzip"])
@pytest.mark.parametrize("version", [2, 3])
def test_derived_files_are_the_same_whoever_writes_them(
    growler, start_growler, store, codec, version
):
    configure(growler, {**ON_LOAD, "fileio.catalog.inline.tm.codec": codec})
    table = SharedTable(growler, version=version, partitioned=True)
    for id in range(6):
        table.append([2 * id, 2 * id + 1], branch="audit" if id % 3 == 2 else "main")
    given = set(table.metadata_folder.iterdir())

    def derive(server):
        check_files(load(server))
        made = {path: path.read_bytes() for path in set(table.metadata_folder.iterdir()) - given}
        for path in made:
            path.unlink()
        return made

    planned = derive(growler)
    assert len(planned) == 7
    assert derive(start_growler()) == planned
    assert derive(growler.restart()) == planned

    configure(growler, {"fileio.catalog.max.append.count": "1"})
    for name in "abc":
        table.catalog.create_namespace(name)
    assert len(frame_sizes(root_of(store))) < 3
    assert derive(growler.restart()) == planned


def test_the_compactor_writes_the_backlog_in_the_background(growler, table):
    for id in range(5):
        table.append([id])
    configure(growler, {"growler.derived-files": "background"})
    wait_for(lambda: written(table) == (True, True), "the backlog")
    table.append([5])
    wait_for(lambda: written(table) == (True, True), "the next append's files")

    before = stamps(table.metadata_folder)
    assert len(check_files(load(growler))["snapshots"]) == 6
    assert stamps(table.metadata_folder) == before


def test_a_table_that_cannot_be_written_holds_up_no_other(growler, table):
    other = SharedTable(growler, "other")
    table.append([1])
    other.append([1])
    shutil.rmtree(table.metadata_folder)
    table.metadata_folder.write_text("a file where the folder should be")
    configure(growler, {"growler.derived-files": "background"})
    wait_for(lambda: written(other)[1], "the other table's files")
    wait_for(lambda: str(table.metadata_folder) in growler.stderr, "a warning")

    table.metadata_folder.unlink()
    wait_for(lambda: written(table)[1], "another try")


def test_200_appends_are_200_writes_to_the_root_and_no_other(growler, table, store, tmp_path):
    root = root_of(store)
    created = growler.catalog_command("create", "other", f"warehouse={tmp_path}/other")
    assert created.returncode == 0, created.stderr
    configure(growler, MODES["lists"], catalog="other")
    witness = SharedTable(growler, catalog="other")
    witness_root = next(path for path in store.glob("catalogs/*/root") if path != root)
    appends = [table.write([id]) for id in range(200)]

    start, writes, before = root.read_bytes(), len(frame_sizes(root)), stamps(store)
    for append in appends:
        table.commit(**append)
    # Between two visits to another catalog, the compactor has had its chance at this one.
    for id in range(2):
        witness.append([id])
        wait_for(lambda: written(witness)[1], "the compactor")

    changed = {path for path, _ in stamps(store).items() ^ before.items()}
    assert changed == {root, witness_root}
    assert root.read_bytes().startswith(start) and len(frame_sizes(root)) == writes + 200
    assert scan(table.load()) == pairs(range(200))


def test_unwritten_lists_are_capped_until_old_snapshots_go(growler, table):
    def appends(numbers):
        return [{"commit_manifests": {"added": [unwritten_entry(f"/{n}")]}} for n in numbers]

    table.commit(added=[unwritten_entry(f"/m/{n}") for n in range(15_000)])
    table.update(*appends(range(8_600)))  # 8,601 lists of up to 23,600 manifests.
    with pytest.raises(grpc.RpcError, match="not yet written: remove old snapshots"):
        table.update(*appends([-1]))

    oldest = [each.snapshot_id for each in table.get().metadata.snapshots[:1000]]
    table.update({"remove_snapshots": {"snapshot_ids": oldest}})
    table.update(*appends([-1]))
    assert list(table.metadata_folder.glob("snap-*")) == []
