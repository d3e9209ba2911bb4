"""Tables that come from another catalog, or leave for one."""

import gzip
import json

import pytest

from tests.support.iceberg_rest import (
    MODES,
    TABLE,
    TABLES,
    VIEW,
    append,
    commit,
    compact,
    error_of,
    local_path,
    new_catalog,
    set_properties,
    view_definition,
)

OLD, NEW = 2**63 - 1, -(2**53) - 1
COLUMNS = [
    {"id": 1, "name": "id", "required": True, "type": "long", "doc": "ключ"},
    {"id": 4, "name": "at", "required": False, "type": "timestamptz"},
]
TAGS = {"type": "list", "element-id": 6, "element": "decimal(9, 2)", "element-required": True}
BY_DAY = [{"name": "day", "transform": "day", "source-id": 4, "field-id": 1000}]
SORTED = {"transform": "bucket[8]", "source-id": 1, "direction": "desc", "null-order": "nulls-last"}


def minimal_v1(location):
    """As the first writers left it, with no lists of schemas, specs or orders, and no refs."""
    snapshot = {"snapshot-id": OLD, "timestamp-ms": 1000, "manifests": [f"{location}/m.avro"]}
    return {
        "format-version": 1,
        "location": location,
        "last-updated-ms": 2000,
        "last-column-id": 4,
        "schema": {"type": "struct", "schema-id": 0, "fields": COLUMNS},
        "partition-spec": BY_DAY,
        "current-snapshot-id": OLD,
        "snapshots": [snapshot],
    }


def full_v2(location):
    columns = [*COLUMNS, {"id": 5, "name": "tags", "required": False, "type": TAGS}]
    file = {"snapshot-id": NEW, "statistics-path": f"{location}/s", "file-size-in-bytes": 2**40}
    blob = {"type": "theta", "snapshot-id": NEW, "sequence-number": 9, "fields": [4, 1]}
    puffin = {"file-footer-size-in-bytes": 7, "key-metadata": "AAEC"}
    return {
        "format-version": 2,
        "table-uuid": "5e0f6a52-1c3b-4f0e-9d77-0a4b8c2d6e19",
        "location": location,
        "last-sequence-number": 12,
        "last-updated-ms": 4000,
        "last-column-id": 9,
        "current-schema-id": 3,
        "schemas": [
            {"type": "struct", "schema-id": 1, "fields": COLUMNS},
            {"type": "struct", "schema-id": 3, "identifier-field-ids": [1], "fields": columns},
        ],
        "default-spec-id": 2,
        "partition-specs": [{"spec-id": 0, "fields": []}, {"spec-id": 2, "fields": BY_DAY}],
        "last-partition-id": 1004,
        "default-sort-order-id": 5,
        "sort-orders": [{"order-id": 5, "fields": [SORTED]}],
        "properties": {"": "", "note": 'a "b"\n'},
        "current-snapshot-id": NEW,
        "refs": {
            "main": {"snapshot-id": NEW, "type": "branch", "min-snapshots-to-keep": 2},
            "first": {"snapshot-id": OLD, "type": "tag", "max-ref-age-ms": 2**40},
        },
        "snapshots": [
            {
                "snapshot-id": OLD,
                "sequence-number": 0,
                "timestamp-ms": 1000,
                "manifest-list": "s3://b/old.avro",
            },
            {
                "snapshot-id": NEW,
                "parent-snapshot-id": OLD,
                "sequence-number": 9,
                "timestamp-ms": 3000,
                "schema-id": 1,
                "summary": {"operation": "delete", "total-records": "007"},
                "manifest-list": f"{location}/metadata/new.avro",
                "written-by": {"engine": ["x", 1.5, None]},
            },
        ],
        "statistics": [file | puffin | {"blob-metadata": [blob | {"properties": {"ndv": "3"}}]}],
        "partition-statistics": [file],
        "snapshot-log": [
            {"timestamp-ms": 1000, "snapshot-id": OLD},
            {"timestamp-ms": 3000, "snapshot-id": NEW},
        ],
        "metadata-log": [{"timestamp-ms": 1000, "metadata-file": "s3://b/v1.metadata.json"}],
        "from-a-later-release": {"big": 2**63 - 1, "nothing": None},
    }


def full_v3(location):
    table = full_v2(location) | {"format-version": 3, "next-row-id": 2**60}
    table["encryption-keys"] = [{"key-id": "k", "encrypted-key-metadata": "AAEC"}]
    table["snapshots"][1] |= {"first-row-id": 5, "added-rows": 0, "key-id": "k"}
    table["schemas"][1]["fields"] += [
        {"id": 7, "name": "v", "required": False, "type": "variant"},
        {"id": 8, "name": "f", "required": True, "type": "double", "initial-default": 0.1},
    ]
    return table


def register(rest, name, file, **members):
    body = {"name": name, "metadata-location": f"file://{file}"}
    return rest.send("POST", "namespaces/db/register", body | members)


@pytest.mark.parametrize("mode", MODES)
def test_a_registered_table_keeps_every_value(growler, tmp_path, mode):
    rest = new_catalog(growler, mode)
    expected = {}
    for make in minimal_v1, full_v2, full_v3:
        for suffix, pack in ("metadata.json", bytes), ("gz.metadata.json", gzip.compress):
            name = f"{make.__name__}.{suffix}"
            expected[name] = make(f"file://{tmp_path}/tables/{name}")
            (tmp_path / name).write_bytes(pack(json.dumps(expected[name]).encode()))
            reply = register(rest, name, tmp_path / name)
            assert reply.json()["metadata-location"] == f"file://{tmp_path / name}"

    def check_after_restart():
        growler.restart()
        for name, metadata in expected.items():
            loaded = rest.ok("GET", f"{TABLES}/{name}")["metadata"]
            assert {member: loaded[member] for member in metadata} == metadata

    check_after_restart()
    for name, metadata in expected.items():
        reply = rest.ok("POST", f"{TABLES}/{name}", commit(set_properties(new="1")))
        assert json.loads(local_path(reply["metadata-location"]).read_bytes()) == reply["metadata"]
        metadata.setdefault("properties", {})["new"] = "1"
        logged = {"timestamp-ms": metadata.pop("last-updated-ms")}
        logged["metadata-file"] = f"file://{tmp_path / name}"
        metadata.setdefault("metadata-log", []).append(logged)
    check_after_restart()
    compact(growler, rest)
    check_after_restart()


def test_unknown_members_of_a_new_snapshot_are_kept(server, rest, table):
    updates = append(1, 1)
    updates[0]["snapshot"]["from-a-later-release"] = {"k": [1, "é"]}
    rest.ok("POST", TABLE, commit(*updates) | {"also-new": True})
    server.restart()
    assert rest.ok("GET", TABLE)["metadata"]["snapshots"] == [updates[0]["snapshot"]]


def test_a_faulty_file_is_refused_with_its_cause(rest, tmp_path):
    sound = full_v3(f"file://{tmp_path}/t")
    required = [
        *("format-version", "table-uuid", "location", "last-updated-ms", "last-column-id"),
        *("last-sequence-number", "next-row-id", "last-partition-id"),
        *("schemas", "partition-specs", "sort-orders"),
        *("current-schema-id", "default-spec-id", "default-sort-order-id"),
    ]
    changes = [(member, None) for member in required]
    changes += [("format-version", 4), ("last-sequence-number", 8), ("current-snapshot-id", 3)]
    changes += [("current-schema-id", 2), ("default-spec-id", 1), ("default-sort-order-id", 0)]
    files = [(member, json.dumps(sound | {member: value}).encode()) for member, value in changes]
    whole = json.dumps(sound).encode()
    files += [("Malformed JSON", whole[:-1]), ("cut short", gzip.compress(whole)[:-9])]
    files += [("empty", b"")]
    file = tmp_path / "faulty.metadata.json"
    for cause, contents in files:
        file.write_bytes(contents)
        code, _, message = error_of(register(rest, "t", file))
        assert code == 400 and str(file) in message and cause in message.replace(str(file), "")
    assert error_of(register(rest, "t", tmp_path / "none"))[:2] == (404, "NotFoundException")
    assert rest.ok("GET", TABLES)["identifiers"] == []


def test_an_unregistered_table_moves_to_a_catalog_of_any_mode(server, rest, table):
    last = rest.ok("POST", TABLE, commit(*append(1, 1)))
    for mode in MODES:
        assert rest.ok("POST", f"{TABLE}/unregister") == last
        assert error_of(rest.send("POST", TABLE, commit()))[:2] == (404, "NoSuchTableException")
        rest = new_catalog(server, mode)
        moved = register(rest, "t", local_path(last["metadata-location"]))
        assert moved.json()["metadata"] == last["metadata"]
        last = rest.ok("POST", TABLE, commit(set_properties(mode=mode)))


def test_only_overwrite_replaces_a_table(rest, table):
    rest.ok("POST", TABLE, commit(*append(1, 1)))
    first = local_path(table["metadata-location"])
    assert error_of(register(rest, "t", first))[:2] == (409, "AlreadyExistsException")
    assert register(rest, "t", first, overwrite=True).status_code == 200
    assert rest.ok("GET", TABLE) == table


def test_a_view_registers_but_not_as_a_table(rest):
    view = rest.ok("POST", "namespaces/db/views", view_definition("v"))
    assert rest.send("DELETE", VIEW).status_code == 204
    assert register(rest, "v", local_path(view["metadata-location"])).status_code == 400
    body = {"name": "v", "metadata-location": view["metadata-location"]}
    assert rest.ok("POST", "namespaces/db/register-view", body) == view
