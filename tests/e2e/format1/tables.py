"""Tables whose histories use every kind of change in table.proto."""

import json
import time
import uuid
from typing import Any

from tests.e2e.format1.reading import BUCKET
from tests.support.client import (
    Client,
    Message,
    add_snapshot,
    identifier,
    new_table,
    set_properties,
    update_table,
)
from tests.support.growler import Growler
from tests.support.manifests import unwritten_entry
from tests.support.mocks.objects import Bucket, Stored

COLUMNS = [{"id": 1, "name": "id", "type": "long"}, {"id": 2, "name": "kind", "type": "string"}]


class Table:
    def __init__(self, client: Client, path: str, **definition: Any) -> None:
        self.client, self.path = client, path
        created = client.CreateTable(**new_table(path, schema={"fields": COLUMNS}, **definition))
        self.folder = f"{created.table.metadata.location}/metadata"

    def update(self, *updates: Message) -> None:
        self.client.commit(update_table(self.path, *updates), request_id=uuid.uuid4().hex[:8])

    def append(self, branch: str = "", **entry: Any) -> Message:
        added = [unwritten_entry(f"{self.folder}/{uuid.uuid4()}-m1.avro", **entry)]
        return {"commit_manifests": {"branch": branch, "added": added}}

    def snapshot_ids(self) -> list[int]:
        return [each.snapshot_id for each in self.client.table(self.path).metadata.snapshots]


def evolve(client: Client, namespace: str) -> None:
    """Schemas, specs, orders, properties and locations."""
    table = Table(client, f"{namespace}.evolved", properties={"goes": "soon"})
    middle = {"id": 3, "name": "added", "type": "int"}
    by_kind = {"source_id": 2, "field_id": 1000, "name": "kind", "transform": "identity"}
    order = {"source_id": 1, "transform": "identity", "direction": 1, "null_order": 1}
    table.update(
        {"add_schema": {"schema_id": 1, "fields": [COLUMNS[0], middle, COLUMNS[1]]}},
        {"set_current_schema": -1},
        {"add_spec": {"spec_id": 1, "fields": [by_kind]}},
        {"set_default_spec": -1},
        {"add_sort_order": {"order_id": 1, "fields": [order]}},
        {"set_default_sort_order": -1},
    )
    table.update(
        {"remove_schemas": {"schema_ids": [0]}},
        {"remove_partition_specs": {"spec_ids": [0]}},
        {"remove_properties": {"removals": ["goes"]}},
        {"set_location": table.folder.removesuffix("/metadata") + "-moved"},
    )
    unknown_bounds = {"fields": [{"contains_null": True}]}
    table.update(table.append(partition_spec_id=1, partitions=unknown_bounds))


def append_inline(client: Client, namespace: str) -> None:
    """Manifest lists that are held, released, rewritten and outlived by their format."""
    table = Table(client, f"{namespace}.appended")
    first = table.append()
    table.update(first, table.append(), table.append())
    client.table(table.path, ensure_files=True)
    table.update(table.append("side"), table.append("side"))
    table.update(table.append(), table.append())
    ids = table.snapshot_ids()
    table.update({"remove_snapshots": {"snapshot_ids": [ids[0], ids[3], ids[5]]}})
    table.update({"upgrade_format_version": 3})
    deletion = {
        "operation": "delete",
        "removed_paths": [first["commit_manifests"]["added"][0]["manifest_path"]],
        "parent_snapshot_id": ids[-1],
    }
    table.update({"commit_manifests": deletion})
    table.update(table.append())


def add_engine_snapshots(growler: Growler, client: Client, namespace: str) -> None:
    """Snapshots as engines make them, and all that hangs on one."""
    table = Table(client, f"{namespace}.engines", properties={"format-version": "3"})
    spark = {"engine-name": "spark", "app-id": "a" * 40, "spark.app.id": "a" * 40, "job": "x" * 40}
    summaries = [spark | {"added-records": "5"}, {"engine-name": "flink"}, spark, {}]
    for number, summary in enumerate(summaries, 1):
        fields: Message = {
            "manifest_list": f"{table.folder}/snap-{number}-1-{uuid.uuid4()}.avro",
            "summary": summary,
            "first_row_id": 10 * number,
            "added_rows": 5,
        }
        if number < len(summaries):
            fields |= {"schema_id": 0, "parent_snapshot_id": number - 1 or None}
        else:
            fields["manifest_list"] = f"s3://{BUCKET}/elsewhere/list.avro"
            fields |= {"key_id": "kept", "other_json": '{"unknown":1}'}
        table.update(*add_snapshot(number, 2 * number, **fields))
    for number in (1, 2):
        statistics = {"snapshot_id": number, "statistics_path": f"{table.folder}/{number}.stats"}
        key = {"key_id": ("gone", "kept")[number - 1], "encrypted_key_metadata": "AAAA"}
        table.update(
            {"set_statistics": statistics},
            {"set_partition_statistics": statistics},
            {"add_encryption_key": key},
            {"set_snapshot_ref": {"name": f"tag{number}", "snapshot_id": number, "type": 2}},
        )
    table.update(
        {"remove_statistics": 1},
        {"remove_partition_statistics": 1},
        {"remove_encryption_key": "gone"},
        {"remove_snapshot_ref": "tag1"},
        {"set_snapshot_ref": {"name": "main", "snapshot_id": 2}},
        set_properties(**{"write.metadata.previous-versions-max": "2"}),
    )
    table.update({"remove_snapshot_ref": "main"}, {"remove_snapshots": {"snapshot_ids": [3]}})
    # Only a REST commit keeps `metadata-log`.
    for turn in "abc":
        body = {
            "requirements": [],
            "updates": [{"action": "set-properties", "updates": {"t": turn}}],
        }
        path = f"namespaces/{namespace}/tables/engines"
        growler.rest("POST", path, warehouse=client.catalog, json=body).raise_for_status()


def register_old(client: Client, namespace: str, bucket: Bucket) -> None:
    """Iceberg's format 1, with a member that no release knows and a snapshot with no list."""
    key = f"{client.catalog}/{namespace}/old/metadata/v1.metadata.json"
    location = f"s3://{BUCKET}/{key}".partition("/metadata/")[0]
    now_ms = time.time_ns() // 10**6
    fields = [{"id": 1, "name": "id", "type": "long", "required": False}]
    metadata = {
        "format-version": 1,
        "table-uuid": str(uuid.uuid4()),
        "location": location,
        "last-updated-ms": now_ms,
        "last-column-id": 1,
        "schema": {"type": "struct", "fields": fields},
        "partition-spec": [],
        "snapshots": [{"snapshot-id": 1, "timestamp-ms": now_ms, "manifests": [f"{location}/m"]}],
        "unknown": {"is": "kept"},
    }
    bucket[key] = Stored(json.dumps(metadata).encode())
    path = f"{namespace}.old"
    client.RegisterTable(table=identifier(path), metadata_location=f"s3://{BUCKET}/{key}")
    client.commit(update_table(path, set_properties(now="inline")))
