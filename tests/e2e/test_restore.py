"""`growler restore`, and the lost, swapped and older roots that call for it."""

import contextlib
import re
import shutil

import grpc
import pytest

from tests.support.client import Client, new_table, refused, set_properties, update_table
from tests.support.growler import StartFailed
from tests.support.manifests import local
from tests.support.recovery import balances, fold, open_accounts, recover, transfers
from tests.support.roots import flip, locked, named_segments, read_root, root_path, segments_folder
from tests.support.system import files_under, wait_for


@pytest.fixture
def backup(tmp_path):
    return tmp_path / "backup"


def pay(client, amount, **fields):
    return client.commit(update_table("db.t0", set_properties(balance=str(amount))), **fields)


def balance(client):
    return int(client.properties("db.t0")["balance"])


def state_of(store):
    return files_under(store / "catalogs"), (store / "registry").read_bytes()


@pytest.fixture(params=["small", "segmented"])
def accounts(request, growler, client):
    if request.param == "segmented":
        open_accounts(growler)
    else:
        client.create_tables("db", "t0")
    pay(client, 1)


def put_back(source, path):
    """As someone who copies a catalog's folder by hand does."""
    with locked(path):
        shutil.copytree(source.parent, path.parent, dirs_exist_ok=True)


def test_a_deleted_swapped_or_older_root_is_refused_until_it_is_restored(
    growler, client, accounts, store, backup, tmp_path
):
    path = root_path(store)
    other = store / "catalogs" / client.CreateCatalog(name="other").catalog.uuid / "root"
    recover("backup", store, backup)
    older = backup / path.relative_to(store)
    harms = [
        ("rolled back", lambda: put_back(older, path)),
        ("rolled back", lambda: put_back(older, path)),  # Now from before a restore.
        ("belongs to", lambda: put_back(other, path)),
        ("is missing", path.unlink),
        ("is missing", lambda: shutil.rmtree(path.parent)),
    ]
    for cause, harm in harms:
        pay(client, 2)
        fold(growler)
        harm()
        harmed = path.exists() and path.read_bytes()
        for use in (client.namespaces, lambda: pay(client, 3)):
            with refused("STORE_DAMAGED", f"{path}.*{cause}.*`growler restore`"):
                use()
        assert (path.exists() and path.read_bytes()) == harmed
        recover("restore", backup, store, *(["--force"] if cause == "belongs to" else []))
        assert balance(client) == 1
    recover("verify", store)
    assert balance(Client(growler.restart())) == 1


@pytest.mark.parametrize("compacts", [False, True], ids=["appended", "compacted"])
def test_an_older_version_that_was_written_on_is_refused(
    start_growler, growler, client, accounts, store, backup, compacts
):
    recover("backup", store, backup)
    pay(client, 2)
    with pytest.raises(StartFailed, match="is a backup: bring it back"):
        start_growler(backup)
    (backup / "backup-inventory").unlink()
    fork = start_growler(backup)
    for amount in range(10, 14):
        pay(Client(fork), amount)
        if compacts:
            fold(fork)
    fork.stop()
    assert not compacts or read_root(backup).generation > read_root(store).generation
    put_back(root_path(backup), root_path(store))
    for use in (client.namespaces, lambda: pay(client, 3)):
        with refused("STORE_DAMAGED", "rolled back or replaced.*`growler restore`"):
            use()


def test_another_catalogs_root_stops_a_start(growler, client, accounts, store):
    path = root_path(store)
    other = client.CreateCatalog(name="other").catalog.uuid
    client.DropCatalog(catalog="other")
    growler.stop()
    put_back(store / "catalogs" / other / "root", path)
    with pytest.raises(StartFailed, match=f"belongs to {other}.*`growler restore`"):
        growler.start()


def test_losing_commits_needs_force_and_every_replica_follows(
    start_growler, client, accounts, store, backup
):
    second = Client(start_growler())
    client.CreateTable(**new_table("db.old"))
    client.keep_dropped_tables(0)
    kept = pay(client, 2, request_id="kept")
    recover("backup", store, backup)
    lost = pay(second, 3, request_id="lost")
    client.drop("db.old")
    client.CreateTable(**new_table("db.new"))
    client.CreateCatalog(name="later")
    losses = {
        "  table db.t0 goes back to the backup's version",
        "  table db.new is not in the backup",
        "  table db.old comes back",
        "  catalog name default.later is not in the backup",
    }
    output = recover("restore", backup, store, exit_code=4)
    assert set(re.findall("(?m)^  .*", output)) == losses and "--force" in output
    assert balance(client) == 3 and "later" in client.ListCatalogs().names

    assert set(re.findall("(?m)^  .*", recover("restore", backup, store, "--force"))) == losses
    assert (balance(client), balance(second)) == (2, 2)
    assert second.ListCatalogs().names == ["main"]
    assert pay(second, 2, request_id="kept").position == kept.position
    again = pay(client, 3, request_id="lost")
    assert not again.replayed and again.position > lost.position and balance(second) == 3
    with refused("POSITION_TOO_OLD"):
        next(client.Watch(after_position=lost.position))


def test_a_restore_wins_against_running_writers(growler, client, store, backup):
    open_accounts(growler)
    recover("backup", store, backup)
    client.CreateNamespace(namespace=["later"])
    with transfers([growler]) as received:
        recover("restore", backup, store, "--force")
        goal = received["t0"] + 3
        wait_for(lambda: received["t0"] > goal, "commits to go on")
    assert client.namespaces() == ["db"] and sum(balances(client).values()) == 0
    recover("verify", store)


def test_a_store_that_was_deleted_comes_back_under_its_services(growler, client, store, backup):
    open_accounts(growler)
    pay(client, 5)
    recover("backup", store, backup)
    for _ in range(3):
        pay(client, 6)
        fold(growler)
    seen = read_root(store).generation
    shutil.rmtree(store / "catalogs")
    (store / "registry").unlink()
    assert "first the registry" in recover("restore", backup, store, "--catalog=main", exit_code=1)
    recover("restore", backup, store)
    # A collector that was paused on the lost root deletes only segments of earlier generations.
    assert min(int(each.name[:20]) for each in named_segments(store)) > seen
    assert balance(client) == 5
    recover("restore", backup, store)  # Again, as after an interruption: nothing is lost.
    pay(client, 7)
    fold(growler)
    assert {path.name for path in segments_folder(store).iterdir()} == {
        each.name for each in named_segments(store)
    }
    assert balance(Client(growler.restart())) == 7


def test_a_damaged_root_needs_force_and_its_fault_is_shown(growler, client, store, backup):
    recover("backup", store, backup)
    for name in "ab":
        client.CreateNamespace(namespace=[name])
    first, second = read_root(store).offsets
    flip(root_path(store), second + 45)
    assert "namespace a is not in the backup" in recover("restore", backup, store, exit_code=4)
    flip(root_path(store), first + 45)
    assert f"frame at offset {first}" in recover("restore", backup, store, exit_code=4)
    assert f"frame at offset {first}" in recover("restore", backup, store, "--force")
    assert client.namespaces() == []


def test_a_backup_is_never_written_over_and_is_refused_if_cut_short(
    client, store, backup, tmp_path
):
    for name in "ab":
        client.CreateNamespace(namespace=[name])
    recover("backup", store, backup)
    client.DropNamespace(namespace=["b"])
    before = files_under(backup)
    assert "is a backup" in recover("restore", store, backup, "--force", exit_code=1)
    assert files_under(backup) == before
    whole = root_path(backup).read_bytes()
    for size in (len(whole) - 1, read_root(backup).offsets[-1]):
        root_path(backup).write_bytes(whole[:size])
        cause = "cut short: it ends at position 1, and was backed up at 2"
        assert cause in recover("verify", backup, exit_code=1)
        assert cause in recover("restore", backup, tmp_path / "new", exit_code=1)


def test_the_setting_catalog_chooses_no_catalog(start_growler, client, store, backup):
    client.CreateNamespace(namespace=["saved"])
    recover("backup", store, backup)
    recover("restore", backup, store.with_name("new"), environment={"GROWLER_CATALOG": "other"})
    assert Client(start_growler(store.with_name("new"))).namespaces() == ["saved"]


def test_one_catalog_or_the_registry_comes_back_alone(growler, client, store, backup):
    client.CreateCatalog(name="other")
    other = Client(growler, "other")
    other.CreateNamespace(namespace=["saved"])
    recover("backup", store, backup)
    client.CreateNamespace(namespace=["later"])
    flip(store / "registry", 20)
    recover("restore", backup, store, "--registry", "--force")
    assert client.namespaces() == ["later"]

    client.DropCatalog(catalog="other", force=True)
    client.CreateCatalog(name="other")
    before = state_of(store)
    alone = ("restore", backup, store, "--catalog=other", "--force")
    assert "another catalog has that name" in recover(*alone, exit_code=4)
    assert "does not exist: none" in recover(*alone[:3], "--catalog=none", exit_code=3)
    assert state_of(store) == before
    client.RenameCatalog(catalog="other", new_name="third")
    recover(*alone)
    assert client.ListCatalogs().names == ["main", "other", "third"]
    assert (other.namespaces(), client.namespaces()) == (["saved"], ["later"])


def test_a_backup_of_another_store_or_catalog_is_never_written(
    start_growler, client, store, backup, tmp_path
):
    main = root_path(store).relative_to(store)
    other = client.CreateCatalog(name="other").catalog.uuid
    start_growler(tmp_path / "foreign").stop()
    recover("backup", store, backup)
    shutil.copy(backup / "catalogs" / other / "root", backup / main)
    before = state_of(store)
    assert f"belongs to {other}" in recover("restore", backup, store, "--force", exit_code=1)
    for flags in ([], ["--catalog=main"]):
        output = recover("restore", tmp_path / "foreign", store, "--force", *flags, exit_code=1)
        assert "registry of another store" in output
    assert state_of(store) == before


@pytest.mark.parametrize("is_lost", [False, True], ids=["readable", "lost"])
def test_a_new_role_gets_no_grant_of_one_that_a_restore_lost(root, store, backup, is_lost):
    root.CreateNamespace(namespace=["db"])
    recover("backup", store, backup)
    ann = root.new_user("ann", "catalog:main", "USE_CATALOG", "USE_SCHEMA")
    assert ann.namespaces() == ["db"]
    if is_lost:
        (store / "registry").unlink()
    recover("restore", backup, store, "--registry", "--force")
    bob = root.new_user("bob")
    with refused("CATALOG_NOT_FOUND"):
        bob.namespaces()
    with refused("UNAUTHENTICATED"):
        ann.namespaces()


def test_a_restore_neither_takes_a_purge_back_nor_starts_one(growler, client, store, backup):
    client.create_tables("db", "undropped", "purged", "live")
    files = {
        name: local(client.table(f"db.{name}", ensure_files=True).metadata_location)
        for name in ("undropped", "purged", "live")
    }
    client.drop("db.undropped", purge=True)
    undropped = client.last_dropped_id()
    client.drop("db.purged", purge=True)
    purged = client.last_dropped_id()
    recover("backup", store, backup)
    client.undrop(undropped, "db.undropped")
    client.drop("db.live", purge=True)
    # Runs that fail stay open, so both purges are still on record.
    for name in ("purged", "live"):
        files[name].unlink()
        files[name].mkdir()
    client.keep_dropped_tables(0)
    with refused("STORAGE_REFUSED"):
        growler.compact()
    assert client.dropped() == [("db.purged", "PURGING"), ("db.live", "PURGING")]

    output = recover("restore", backup, store, "--force")
    assert "the purge of dropped table db.undropped is called off" in output
    for name in ("purged", "live"):
        assert f"the purge of dropped table db.{name} began after the backup" in output
    with refused("TABLE_NOT_FOUND", "its purge has begun"):
        client.undrop(purged, "db.purged")
    client.keep_dropped_tables(0)
    with contextlib.suppress(grpc.RpcError):  # The purge that is open may be tried again.
        growler.compact()
    assert client.dropped() == [("db.purged", "PURGING")] and files["undropped"].exists()
