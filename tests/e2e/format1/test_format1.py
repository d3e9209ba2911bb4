"""A store of format 1 that every later release must open. make.py says what is in it."""

import json
import shutil

import pytest

from tests.e2e.format1.make import HERE, TIMED_KEY, keyed_change
from tests.e2e.format1.reading import BUCKET, CATALOGS, NAMESPACES, read_everything
from tests.support import protos
from tests.support.client import Client, refused, set_properties, update_table
from tests.support.manifests import unwritten_entry
from tests.support.mocks.aws import Aws
from tests.support.mocks.objects import Stored
from tests.support.recovery import fold, recover
from tests.support.roots import HEADER, parse_root
from tests.support.system import files_under

PACKAGE = "growler.format.v1"
NEVER_STORED_HERE = {
    "Checkpoint.writers_forgotten_through": "a writer must first be silent for six hours",
}


@pytest.fixture
def aws():
    with Aws() as server:
        files = files_under(HERE / "bucket")
        server.buckets[BUCKET] = {key: Stored(data) for key, data in files.items()}
        yield server


def test_it_reads_as_it_did_and_takes_commits(start_governed, store, aws):
    shutil.copytree(HERE / "store", store)
    recover("verify", store, environment=aws.environment)
    growler = start_governed(environment=aws.environment).growler
    expected = json.loads((HERE / "expected.json").read_text())

    def read():
        found = read_everything(growler, aws.buckets[BUCKET])
        # The key that this test was given.
        keys = found["keys"]["keys"]
        keys.remove(next(key for key in keys if key not in expected["keys"]["keys"]))
        return found

    assert read() == expected
    with refused("CATALOG_NOT_FOUND"):
        Client(growler, "gone").namespaces()
    for catalog in CATALOGS:
        fold(growler, catalog)
    growler.restart()
    assert read() == expected

    for catalog in CATALOGS:
        client = Client(growler, catalog)
        for namespace in NAMESPACES:
            added = [unwritten_entry(f"s3://{BUCKET}/{catalog}/new.avro")]
            before = client.table(f"{namespace}.appended").metadata
            client.commit(
                update_table(f"{namespace}.appended", {"commit_manifests": {"added": added}}),
                update_table(f"{namespace}.pointer", set_properties(today="yes")),
                request_id=f"new in {namespace}",
            )
            after = client.table(f"{namespace}.appended").metadata
            assert after.snapshots[-1].parent_snapshot_id == before.current_snapshot_id
            assert client.properties(f"{namespace}.pointer")["today"] == "yes"
        client.undrop(client.last_dropped_id(), "logged.back")
        assert client.table("logged.back").metadata.location.endswith("-moved")
    recover("verify", store, environment=aws.environment)


def test_its_idempotency_keys_keep_their_outcomes(start_governed, store, aws):
    shutil.copytree(HERE / "store", store)
    growler = start_governed(environment=aws.environment).growler
    Client(growler, "large").CreateNamespace(namespace=["timed"], request_id=TIMED_KEY)
    for catalog in CATALOGS:
        client = Client(growler, catalog)
        for namespace in NAMESPACES:
            change = keyed_change(namespace)
            assert client.commit(change, request_id=f"applied in {namespace}").replayed
            client.drop(f"{namespace}.keyed")
            with refused("ALREADY_EXISTS"):
                client.commit(change, request_id=f"refused in {namespace}")


def test_its_backup_is_restored(start_governed, store, aws, tmp_path):
    backup = shutil.copytree(HERE / "store", tmp_path / "backup")
    shutil.copy(HERE / "backup-inventory", backup)
    recover("restore", backup, store, environment=aws.environment)
    growler = start_governed(environment=aws.environment).growler
    for catalog in CATALOGS:
        assert set(NAMESPACES) <= set(Client(growler, catalog).namespaces())


def stored_messages():
    stored = protos.messages(PACKAGE)
    for path, data in files_under(HERE / "store").items():
        if "/segments/" in path:
            segment = stored.Segment.FromString(data[HEADER.size :])
            yield segment
            yield from map(stored.Frame.FromString, segment.log)
            yield from (stored.RelationVersion.FromString(each.version) for each in segment.tables)
        else:
            root = parse_root(data)
            yield from (root.checkpoint, *root.frames)


def names_in(message):
    yield message.DESCRIPTOR.full_name
    for field, value in message.ListFields():
        yield field.full_name
        if field.enum_type and isinstance(value, int):
            yield f"{field.enum_type.full_name}.{field.enum_type.values_by_number[value].name}"
        elif field.message_type and not field.message_type.GetOptions().map_entry:
            for each in [value] if hasattr(value, "ListFields") else value:
                yield from names_in(each)


def declared_names():
    for file in ("directory", "journal", "table"):
        declared = protos.load(f"{PACKAGE}.{file}_pb2").DESCRIPTOR
        for message in declared.message_types_by_name.values():
            yield from (message.full_name, *(field.full_name for field in message.fields))
        for enum in declared.enum_types_by_name.values():
            yield from (f"{enum.full_name}.{value.name}" for value in enum.values if value.number)


def test_it_holds_every_message_and_field_of_the_format():
    used = {name for message in stored_messages() for name in names_in(message)}
    absent = {name.removeprefix(f"{PACKAGE}.") for name in set(declared_names()) - used}
    assert absent == NEVER_STORED_HERE.keys()


def test_it_has_a_whole_root_and_one_with_every_kind_of_segment():
    roots = [parse_root(path.read_bytes()) for path in HERE.glob("store/catalogs/*/root")]
    assert any(root.checkpoint.versions and root.frames for root in roots)
    kinds = [{each.WhichOneof("content") for each in root.checkpoint.segments} for root in roots]
    assert {"directory", "log", "keys"} in kinds
