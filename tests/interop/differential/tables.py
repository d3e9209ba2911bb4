"""Random requests about a table, made to suit its metadata most of the time."""

import copy
import time
import uuid
from collections.abc import Callable
from typing import Any

from tests.interop.differential.layouts import (
    Dice,
    evolved_schema,
    new_order,
    new_schema,
    new_spec,
)
from tests.support.iceberg_rest import Json, commit

_REFS = ["main", "main", "main", "dev", "v1.0", "ветка"]
_PROPERTIES = {
    "owner": ["ann", "", "Zoë\n"],
    "a.b": ["1", "2"],
    "uuid": ["reserved"],
    "write.metadata.previous-versions-max": ["0", "2", "5", "3", "many"],
    "write.metadata.delete-after-commit.enabled": ["true", "false"],
    "commit.retry.num-retries": ["1", "2", "3", "-1"],
}
_ID_REQUIREMENTS = {
    "last-assigned-field-id": "last-column-id",
    "current-schema-id": "current-schema-id",
    "last-assigned-partition-id": "last-partition-id",
    "default-spec-id": "default-spec-id",
    "default-sort-order-id": "default-sort-order-id",
}


def update(action: str, **members: Any) -> Json:
    return {"action": action} | {key.replace("_", "-"): value for key, value in members.items()}


def random_uuid(dice: Dice) -> str:
    return str(uuid.UUID(int=dice.getrandbits(128)))


def _properties(dice: Dice) -> dict[str, str]:
    return {key: dice.choice(_PROPERTIES[key]) for key in dice.some(list(_PROPERTIES), 2)}


def creation(dice: Dice, name: str, location: str) -> tuple[str, Json]:
    """A path and a body: a plain create, or the commit that follows a staged one."""
    version = dice.randint(1, 3)
    schema = new_schema(dice, version)
    spec, order = new_spec(dice, schema, 1000), new_order(dice, schema)
    properties = _properties(dice)
    if dice.chance(0.7):
        properties["format-version"] = str(version)
        body = {"name": name, "location": location + dice.choice(["", "/"]), "schema": schema}
        return "", body | {"partition-spec": spec, "write-order": order, "properties": properties}
    updates = [
        update("assign-uuid", uuid=random_uuid(dice)),
        update("upgrade-format-version", format_version=version),
        update("add-schema", schema=schema),
        update("set-current-schema", schema_id=-1),
        update("add-spec", spec=spec),
        update("set-default-spec", spec_id=-1),
        update("add-sort-order", sort_order=order),
        update("set-default-sort-order", sort_order_id=-1),
        update("set-properties", updates=properties),
    ]
    if dice.chance(0.1):
        del updates[dice.randrange(1, len(updates))]
    updates.append(update("set-location", location=location))
    return f"/{name}", commit(*updates, requirements=[{"type": "assert-create"}])


class _Commit:
    """Each public method gives the updates of one kind of change."""

    def __init__(self, dice: Dice, table: Json) -> None:
        self.dice = dice
        self.table = table
        self.version = table["format-version"]
        self.sequence = table.get("last-sequence-number", 0)
        self.next_row = table.get("next-row-id", 0)
        self.snapshot_ids = [snapshot["snapshot-id"] for snapshot in table["snapshots"]]
        current_id = table["current-schema-id"]
        self.schema = next(s for s in table["schemas"] if s["schema-id"] == current_id)

    def _snapshot_id(self) -> int:
        known = self.snapshot_ids and self.dice.chance(0.92)
        return int(self.dice.choice(self.snapshot_ids)) if known else 404

    def _id_in(self, member: str, key: str) -> int:
        known = [each[key] for each in self.table[member]]
        return int(self.dice.choice(known if self.dice.chance(0.85) else [-1, 77]))

    def _and_select(self, added: Json, action: str, key: str) -> list[Json]:
        return [added, {"action": action, key: -1}] if self.dice.chance(0.7) else [added]

    def identity(self) -> list[Json]:
        same = self.dice.chance(0.9)
        own = self.table["table-uuid"]
        return [update("assign-uuid", uuid=own if same else random_uuid(self.dice))]

    def upgrade(self) -> list[Json]:
        wanted = self.dice.choice([self.version] * 4 + [0, 1, 2, 3, 9])
        self.version = max(self.version, min(wanted, 3))
        return [update("upgrade-format-version", format_version=wanted)]

    def add_schema(self) -> list[Json]:
        schema = evolved_schema(self.dice, self.schema, self.table["last-column-id"], self.version)
        if self.dice.chance(0.1):
            schema = self.dice.choice(self.table["schemas"])
        added = update("add-schema", schema=schema)
        return self._and_select(added, "set-current-schema", "schema-id")

    def add_spec(self) -> list[Json]:
        sequential = self.dice.chance(0.9 if self.version == 1 else 0.1)
        first_id = 1000 if sequential else self.table["last-partition-id"] + 1
        added = update("add-spec", spec=new_spec(self.dice, self.schema, first_id))
        return self._and_select(added, "set-default-spec", "spec-id")

    def add_order(self) -> list[Json]:
        added = update("add-sort-order", sort_order=new_order(self.dice, self.schema))
        return self._and_select(added, "set-default-sort-order", "sort-order-id")

    def select_or_remove(self) -> list[Json]:
        schema_id = self._id_in("schemas", "schema-id")
        spec_id = self._id_in("partition-specs", "spec-id")
        choices = [
            update("set-current-schema", schema_id=schema_id),
            update("set-default-spec", spec_id=spec_id),
            update("set-default-sort-order", sort_order_id=self._id_in("sort-orders", "order-id")),
            update("remove-schemas", schema_ids=[schema_id]),
            update("remove-partition-specs", spec_ids=[spec_id]),
        ]
        return [self.dice.choice(choices)]

    def _summary(self) -> dict[str, str]:
        values = ["0", "1", "12345", "007", "-3", str(2**63 - 1), str(2**64), "", "1.5", "é"]
        keys = ["added-records", "total-records", "total-data-files", "spark.app.id", "x"]
        operation = self.dice.choice(["append", "append", "overwrite", "delete", "replace"])
        counts = {key: self.dice.choice(values) for key in self.dice.some(keys, 4)}
        return {"operation": "merge" if self.dice.chance(0.005) else operation} | counts

    def add_snapshot(self) -> list[Json]:
        dice = self.dice
        new_id = dice.choice([dice.getrandbits(63)] * 6 + [-dice.getrandbits(63), 2**63 - 1])
        # In the past, so that it can't be taken for the time of a commit.
        age_ms = dice.choice([600_000, -600_000]) if dice.chance(0.02) else dice.randint(1000, 9000)
        folder = dice.choice([f"{self.table['location']}/metadata"] * 3 + ["s3://else/where"])
        attempt = dice.randint(0, 2)
        snapshot: Json = {
            "snapshot-id": self._snapshot_id() if dice.chance(0.02) else new_id,
            "timestamp-ms": time.time_ns() // 1_000_000 - age_ms,
            "manifest-list": f"{folder}/snap-{new_id}-{attempt}-{random_uuid(dice)}.avro",
        }
        if dice.chance(0.95):
            snapshot["summary"] = self._summary()
        if dice.chance(0.9):
            snapshot["schema-id"] = self.schema["schema-id"] if dice.chance(0.9) else 77
        if self.snapshot_ids and dice.chance(0.9):
            snapshot["parent-snapshot-id"] = self._snapshot_id()
        if dice.chance(0.99 if self.version > 1 else 0.01):
            self.sequence += dice.choice([1] * 20 + [5, 0, -1])
            snapshot["sequence-number"] = self.sequence
        if dice.chance(0.98 if self.version == 3 else 0.02):
            rows = dice.choice([0, 10, 2**40])
            snapshot["first-row-id"] = self.next_row + dice.choice([0] * 20 + [3, -1])
            if dice.chance(0.98):
                snapshot["added-rows"] = rows
            self.next_row += rows
        if dice.chance(0.05):
            snapshot["key-id"] = "k1"
        self.snapshot_ids.append(snapshot["snapshot-id"])
        ref = self._ref(snapshot["snapshot-id"])
        return [update("add-snapshot", snapshot=snapshot), *([ref] if dice.chance(0.85) else [])]

    def _ref(self, snapshot_id: int) -> Json:
        name = self.dice.choice(_REFS)
        kind = "tag" if self.dice.chance(0.02 if name == "main" else 0.4) else "branch"
        ref = update("set-snapshot-ref", ref_name=name, type=kind, snapshot_id=snapshot_id)
        for limit in "max-ref-age-ms", "max-snapshot-age-ms", "min-snapshots-to-keep":
            if self.dice.chance(0.07):
                ref[limit] = self.dice.choice([1, 5, 1000, 2**31 - 1] * 3 + [0])
        return ref

    def move_ref(self) -> list[Json]:
        if self.dice.chance(0.3):
            return [update("remove-snapshot-ref", ref_name=self.dice.choice(_REFS))]
        return [self._ref(self._snapshot_id())]

    def expire(self) -> list[Json]:
        ids = [self._snapshot_id() for _ in range(self.dice.choice([1, 1, 1, 2, 0]))]
        if self.dice.chance(0.9):  # The reference refuses more ids than there are snapshots.
            ids = ids[: len(self.snapshot_ids)]
        return [update("remove-snapshots", snapshot_ids=ids)]

    def relocate(self) -> list[Json]:
        suffix = self.dice.choice(["", "/moved", "/ü", "/"])
        return [update("set-location", location=self.table["location"] + suffix)]

    def properties(self) -> list[Json]:
        if self.dice.chance(0.3):
            return [update("remove-properties", removals=list(_properties(self.dice)))]
        return [update("set-properties", updates=_properties(self.dice))]

    def statistics(self) -> list[Json]:
        snapshot_id = self._snapshot_id()
        size = self.dice.randint(1, 3)
        file = {
            "snapshot-id": snapshot_id,
            "statistics-path": "s3://b/s",
            "file-size-in-bytes": size,
        }
        blob = {"type": "theta", "snapshot-id": snapshot_id, "sequence-number": 1, "fields": [2, 1]}
        blobs = self.dice.some([blob, blob | {"properties": {"ndv": "3"}}], 2)
        whole = file | {"file-footer-size-in-bytes": 1, "blob-metadata": blobs}
        choices = [
            update("set-statistics", statistics=whole),
            update("set-partition-statistics", partition_statistics=file),
            update("remove-statistics", snapshot_id=snapshot_id),
            update("remove-partition-statistics", snapshot_id=snapshot_id),
        ]
        return [self.dice.choice(choices)]

    def keys(self) -> list[Json]:
        key_id = self.dice.choice(["k2", "k1", "k3"])
        if self.dice.chance(0.4):
            return [update("remove-encryption-key", key_id=key_id)]
        secret = self.dice.choice(["AAEC", "a2V5cw==", "/+8="] * 4 + ["not base 64"])
        key: Json = {"key-id": key_id, "encrypted-key-metadata": secret}
        key |= dict(self.dice.some([("encrypted-by-id", "k1"), ("properties", {"a": "b"})], 2))
        return [update("add-encryption-key", encryption_key=key)]


_CHANGES: dict[Callable[[_Commit], list[Json]], float] = {
    _Commit.identity: 0.5,
    _Commit.upgrade: 0.7,
    _Commit.add_schema: 3,
    _Commit.add_spec: 2,
    _Commit.add_order: 2,
    _Commit.select_or_remove: 3,
    _Commit.add_snapshot: 7,
    _Commit.move_ref: 3,
    _Commit.expire: 2,
    _Commit.relocate: 0.5,
    _Commit.properties: 2,
    _Commit.statistics: 3,
    _Commit.keys: 1.5,
}


def _requirement(dice: Dice, table: Json) -> Json:
    holds = dice.chance(0.92)
    kind = dice.choice(["table-uuid", "ref-snapshot-id", "ref-snapshot-id", *_ID_REQUIREMENTS])
    members: Json
    if dice.chance(0.05):
        kind, members = "create", {}
    elif kind == "table-uuid":
        members = {"uuid": table["table-uuid"] if holds else random_uuid(dice)}
    elif kind == "ref-snapshot-id":
        name = dice.choice(_REFS)
        actual = table["refs"].get(name, {}).get("snapshot-id")
        members = {"ref": name, "snapshot-id": actual if holds else dice.choice([None, 404])}
    else:
        members = {kind: table[_ID_REQUIREMENTS[kind]] + (0 if holds else 1)}
    return {"type": f"assert-{kind}"} | members


def damaged(dice: Dice, body: Json) -> Json:
    """With one member of an update or a requirement missing, or of the wrong kind."""
    body = copy.deepcopy(body)
    victim = dice.choice(body["updates"] + body["requirements"])
    key = dice.choice(list(victim))
    if dice.chance(0.5):
        del victim[key]
    else:
        victim[key] = 5 if isinstance(victim[key], str) else "five"
    return body


def next_commit(dice: Dice, table: Json) -> Json:
    state = _Commit(dice, table)
    changes = dice.choices(list(_CHANGES), list(_CHANGES.values()), k=dice.choice([1, 1, 2, 2, 4]))
    updates = [each for change in changes for each in change(state)]
    requirements = [_requirement(dice, table) for _ in range(dice.randint(0, 2))]
    body = commit(*updates, requirements=requirements)
    return damaged(dice, body) if dice.chance(0.03) else body
