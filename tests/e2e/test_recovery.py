"""`growler verify` and `growler backup`. Restoring is in test_restore.py."""

import re
import shutil

import pytest

from tests.support.client import SCHEMA, Client, identifier, set_properties, update_table
from tests.support.growler import StartFailed
from tests.support.manifests import MODES, ON_LOAD, local, rows, unwritten_entry
from tests.support.mocks.aws import Aws
from tests.support.mocks.objects import Stored
from tests.support.recovery import balances, fold, open_accounts, recover, transfers
from tests.support.roots import flip, named_segments, read_root, root_path, segments_folder
from tests.support.system import files_under


def faults(output):
    return re.findall(r"(?m)^FAULT +(.*)", output)


def state_of(store):
    state = ("registry", "catalogs/")
    return {name: data for name, data in files_under(store).items() if name.startswith(state)}


@pytest.fixture
def segmented(growler, store):
    """A stopped store whose root has segments and three frames."""
    open_accounts(growler)
    with growler.without("compactor"):
        for name in "abc":
            Client(growler).CreateNamespace(namespace=[name])
    growler.stop()
    return store


def test_verify_passes_a_sound_store_with_notes_and_writes_nothing(segmented, tmp_path):
    path, last = root_path(segmented), read_root(segmented).offsets[-1]
    stray = segments_folder(segmented) / f"{0:020}-00000000-0000-4000-8000-000000000000"
    stray.write_bytes(b"left by a compaction that lost")
    path.write_bytes(path.read_bytes()[:-5])
    unnamed = path.parent.with_name("00000000-0000-4000-8000-000000000001")
    shutil.copytree(path.parent, unnamed)
    before = files_under(tmp_path)
    output = recover("verify", segmented, environment={"XDG_STATE_HOME": str(tmp_path / "keys")})
    assert f"{path}: a torn tail at offset {last}" in output
    assert f"segment {stray.name} is unreferenced" in output
    assert f"{unnamed}/root: the registry does not name it" in output
    assert "24 tables and views" in output and "is sound" in output
    assert files_under(tmp_path) == before


def test_verify_names_every_damaged_segment_and_the_tables_in_it(segmented):
    first, second, *_ = named_segments(segmented, "tables")
    [keys] = named_segments(segmented, "keys")
    (segments_folder(segmented) / first.name).unlink()
    flip(segments_folder(segmented) / second.name, -1)
    flip(segments_folder(segmented) / keys.name, 20)
    found = faults(recover("verify", segmented, exit_code=1))
    about_root = f"catalog default.main: file://{root_path(segmented)}: segment"
    assert sorted(found[:3]) == sorted(
        [
            f"{about_root} {first.name} is missing",
            f"{about_root} {second.name}: checkpoint at offset 80: its checksum does not match",
            f"{about_root} {keys.name}: header at offset 0: its checksum does not match",
        ]
    )
    tables = [re.match(r"catalog default.main: table db\.(\w+): ", each)[1] for each in found[3:]]
    assert tables == [f"t{number}" for number in range(first.table_count + second.table_count)]


def test_verify_goes_on_past_a_damaged_registry_and_names_offsets(segmented):
    frame = read_root(segmented).offsets[1]
    flip(root_path(segmented), frame + 45)
    flip(segmented / "registry", 3)
    registry, catalog = faults(recover("verify", segmented, exit_code=1))
    assert f"{segmented}/registry: header at offset 0" in registry
    assert f"{root_path(segmented)}: frame at offset {frame}" in catalog


def test_verify_finds_missing_and_unreadable_table_files(growler, client, store):
    catalog = growler.iceberg()
    catalog.create_namespace("db")
    client.UpdateCatalog(properties={"set": ON_LOAD})
    tables = {name: catalog.create_table(f"db.{name}", rows([]).schema) for name in ("a", "late")}
    tables["a"].append(rows([1]))
    added = [unwritten_entry(f"{tables['late'].location()}/m.avro")]
    append = {"commit_manifests": {"operation": "append", "added": added}}
    client.commit(update_table("db.late", append), request_id="k")
    assert not local(client.table("db.late").metadata.snapshots[0].manifest_list).exists()
    client.UpdateCatalog(properties={"set": MODES["pointer"]})
    tables |= {name: catalog.create_table(f"db.{name}", rows([]).schema) for name in "bcd"}
    tables["d"].append(rows([1]))
    version = {"representations": [{"type": "sql", "sql": "select 1", "dialect": "spark"}]}
    view = client.CreateView(
        view=identifier("db.v"), definition={"schema": SCHEMA, "version": version}
    ).view
    recover("verify", store)

    lists = {name: tables[name].current_snapshot().manifest_list for name in "ad"}
    for url in (*lists.values(), tables["b"].metadata_location):
        local(url).unlink()
    for url in (tables["c"].metadata_location, view.metadata_location):
        local(url).write_text("{")
    expected = {
        "table db.a": f"manifest list of its current snapshot is missing: {lists['a']}",
        "table db.b": f"File does not exist: {tables['b'].metadata_location}",
        "table db.c": f"{tables['c'].metadata_location}: ",
        "table db.d": f"missing: {lists['d']}",
        "view db.v": f"{view.metadata_location}: ",
    }
    found = dict(each.split(": ", 2)[1:] for each in faults(recover("verify", store, exit_code=1)))
    assert found.keys() == expected.keys()
    assert [name for name in expected if expected[name] not in found[name]] == []
    assert "not checked" in recover("verify", store, "--skip-files")


def test_verify_names_a_table_as_the_command_reads_it(growler, client, store):
    catalog = growler.iceberg()
    catalog.create_namespace(("a:b", "eu"))
    client.UpdateCatalog(properties={"set": MODES["pointer"]})
    table = catalog.create_table(("a:b", "eu", "v1.2"), rows([]).schema)
    name = '"a:b":eu."v1.2"'
    growler.command("table", "show", name).check_returncode()
    local(table.metadata_location).unlink()
    [fault] = faults(recover("verify", store, exit_code=1))
    assert f"table {name}: " in fault


def test_verify_notices_a_registry_that_is_older_than_a_grant(root, store):
    older = (store / "registry").read_bytes()
    root.new_user("ann", "catalog:main", "USE_CATALOG")
    root.growler.stop()
    (store / "registry").write_bytes(older)
    [fault] = faults(recover("verify", store, exit_code=1))
    assert "registry: it was rolled back" in fault


def test_a_backup_is_the_stores_own_bytes_and_needs_an_empty_place(segmented, tmp_path):
    backup = tmp_path / "backup"
    named = {each.name for each in named_segments(segmented)}
    expected = {
        path: data
        for path, data in state_of(segmented).items()
        if "/segments/" not in path or path.rpartition("/")[2] in named
    }
    with root_path(segmented).open("ab") as root:
        root.write(b"torn")
    assert "neither table files nor the sealing key" in recover("backup", segmented, backup)
    expected["backup-inventory"] = (backup / "backup-inventory").read_bytes()
    assert expected["backup-inventory"].count(b"\n") == 2
    assert files_under(backup) == expected
    assert "is sound" in recover("verify", backup)
    assert "is not empty" in recover("backup", segmented, backup, exit_code=4)
    assert "overlaps" in recover("backup", segmented, segmented / "catalogs/copy", exit_code=1)
    assert "registry: it is missing" in recover(
        "backup", tmp_path / "none", tmp_path / "other", exit_code=1
    )
    assert "STORE DESTINATION" in recover("backup", segmented, exit_code=2)
    assert files_under(backup) == expected


def test_a_backup_that_fails_is_never_taken_for_a_whole_one(
    start_growler, growler, store, tmp_path
):
    uuid = Client(growler).CreateCatalog(name="other").catalog.uuid
    growler.stop()
    flip(store / "catalogs" / uuid / "root", 90)
    backup = tmp_path / "backup"
    output = recover("backup", store, backup, exit_code=1)
    assert re.search("no backup was made: catalog default.other: .*offset 80", output)
    assert root_path(backup).exists()
    assert "registry: it is missing" in recover("verify", backup, exit_code=1)
    assert "not a whole backup" in recover("restore", backup, tmp_path / "new", exit_code=1)
    with pytest.raises(StartFailed, match="registry is missing"):
        start_growler(backup)


def test_backups_amid_transfers_and_collection_keep_the_sum(start_growler, store, tmp_path):
    replicas = [start_growler(), start_growler()]
    open_accounts(replicas[0])
    bounds = []
    with transfers(replicas) as received:
        for number in range(4):
            least = dict(received)
            recover("backup", store, tmp_path / f"backup{number}")
            bounds.append((least, dict(received)))
            recover("verify", store)
    for number, (least, most) in enumerate(bounds):
        recover("restore", tmp_path / f"backup{number}", store, "--force")
        found = balances(Client(replicas[number % 2]))
        assert sum(found.values()) == 0
        assert all(least[name] <= found[name] <= most[name] + 1 for name in least)


class Interrupted(Aws):
    """Calls `interruption` before it answers the first read whose path matches `trigger`."""

    trigger = None

    def route(self, request):
        if self.trigger and request.method == "GET" and re.search(self.trigger, request.path):
            self.trigger = None
            self.interruption()
        return super().route(request)


@pytest.fixture
def aws():
    with Interrupted() as server:
        yield server


def publish(aws, bucket, store):
    """Makes the bucket's `lake` a copy of a folder store."""
    aws.buckets[bucket].clear()
    aws.buckets[bucket] |= {f"lake/{name}": Stored(data) for name, data in state_of(store).items()}


@pytest.mark.parametrize("command", ["backup", "verify"])
def test_a_segment_that_is_collected_meanwhile_is_no_damage(growler, store, aws, tmp_path, command):
    open_accounts(growler)
    bucket = aws.new_bucket()
    publish(aws, bucket, store)
    collected = named_segments(store, "tables")[0].name
    Client(growler).commit(update_table("db.t0", set_properties(balance="7")))
    fold(growler)
    growler.stop()
    aws.trigger, aws.interruption = collected, lambda: publish(aws, bucket, store)
    rest = [tmp_path / "backup"] if command == "backup" else []
    recover(command, f"s3://{bucket}/lake", *rest, environment=aws.environment)
    reads = [each.path for each in aws.requests if "/segments/" in each.path]
    assert aws.trigger is None and len(reads) == len(set(reads))
    assert command == "verify" or state_of(tmp_path / "backup") == state_of(store)


def test_catalogs_that_come_and_go_during_a_backup(start_growler, growler, store, aws, tmp_path):
    client = Client(growler)
    client.CreateCatalog(name="gone")
    bucket = aws.new_bucket()
    publish(aws, bucket, store)
    client.DropCatalog(catalog="gone")
    client.CreateCatalog(name="new")
    aws.trigger, aws.interruption = "/root$", lambda: publish(aws, bucket, store)
    # From one bucket to another, and from there to a folder.
    copy = f"s3://{aws.new_bucket()}/copy"
    recover("backup", f"s3://{bucket}/lake", copy, environment=aws.environment)
    recover("restore", copy, tmp_path / "restored", environment=aws.environment)
    restored = start_growler(tmp_path / "restored")
    assert Client(restored).ListCatalogs().names == ["main", "new"]
    assert Client(restored, "new").namespaces() == []
