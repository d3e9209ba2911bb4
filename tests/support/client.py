"""The generated gRPC client, with requests written as keywords and dicts."""

import contextlib
import re
import secrets
import time
import uuid
from collections.abc import Callable, Iterator
from typing import Any

import grpc
import pytest

from tests.support import protos
from tests.support.growler import Growler
from tests.support.system import TIMEOUT_S

Message = dict[str, Any]
SCHEMA: Message = {"fields": [{"name": "id", "type": "long"}]}


def identifier(path: str) -> Message:
    *namespace, name = path.split(".")
    return {"namespace": namespace, "name": name}


def new_table(path: str, **definition: Any) -> Message:
    return {"table": identifier(path), "definition": {"schema": SCHEMA, **definition}}


def update_table(path: str, *updates: Message, requires: tuple[Message, ...] = ()) -> Message:
    return {
        "update_table": {"table": identifier(path), "requirements": requires, "updates": updates}
    }


def set_properties(**values: str) -> Message:
    return {"set_properties": {"updates": values}}


def add_snapshot(snapshot_id: int, sequence_number: int, **fields: Any) -> list[Message]:
    """The updates that move `main` to a new snapshot, whose files nothing will open."""
    snapshot = {
        "snapshot_id": snapshot_id,
        "sequence_number": sequence_number,
        "timestamp_ms": time.time_ns() // 10**6,
        "manifest_list": f"file:///nowhere/snap-{snapshot_id}.avro",
        "operation": "append",
        **fields,
    }
    ref = {"name": "main", "snapshot_id": snapshot_id}
    return [{"add_snapshot": snapshot}, {"set_snapshot_ref": ref}]


def main_is_at(snapshot_id: int | None) -> Message:
    return {"assert_ref_snapshot_id": {"ref": "main", "snapshot_id": snapshot_id}}


def uuid7() -> str:
    bits = (time.time_ns() // 10**6) << 80 | 7 << 76 | 2 << 62 | secrets.randbits(62)
    return str(uuid.UUID(int=bits))


def reason_of(error: Any) -> str | None:
    return dict(error.trailing_metadata() or ()).get("growler-reason")


@contextlib.contextmanager
def refused(reason: str, pattern: str = "") -> Iterator[None]:
    with pytest.raises(grpc.RpcError) as caught:
        yield
    assert reason_of(caught.value) == reason, caught.value.details()
    assert re.search(pattern, caught.value.details()), caught.value.details()


class Client:
    """`client.ListTables(namespace=["a"])` calls that method of the catalog process."""

    def __init__(self, growler: Growler, catalog: str = "") -> None:
        self.stub = growler.catalog_stub()
        channel = growler.channel(growler.grpc_address)
        self.stubs = [
            self.stub,
            protos.load("growler.v1.governance_pb2_grpc").GovernanceServiceStub(channel),
            protos.load("growler.v1.maintenance_pb2_grpc").MaintenanceServiceStub(channel),
        ]
        self.catalog = catalog

    def request(self, method: str, **fields: Any) -> Any:
        kind = getattr(protos.messages(), f"{method}Request")
        if "catalog" in kind.DESCRIPTOR.fields_by_name:
            fields.setdefault("catalog", self.catalog)
        return kind(**fields)

    def __getattr__(self, method: str) -> Callable[..., Any]:
        def call(timeout: float = TIMEOUT_S, **fields: Any) -> Any:
            request = self.request(method, **fields)
            stub = next(each for each in self.stubs if hasattr(each, method))
            return getattr(stub, method)(request, timeout=timeout, wait_for_ready=True)

        return call

    def commit(self, *changes: Message, **fields: Any) -> Any:
        return self.Commit(changes=changes, **fields)

    def create_tables(self, namespace: str, *names: str) -> None:
        """With their namespace."""
        tables = [{"create_table": new_table(f"{namespace}.{name}")} for name in names]
        self.commit({"create_namespace": {"levels": namespace.split(".")}}, *tables)

    def table(self, path: str, **fields: Any) -> Any:
        return self.GetTable(table=identifier(path), **fields).table

    def properties(self, path: str) -> dict[str, str]:
        return dict(self.table(path).metadata.properties)

    def namespaces(self, *parent: str) -> list[str]:
        return [each.levels[-1] for each in self.ListNamespaces(parent=parent).namespaces]

    def configure(self, settings: dict[str, object]) -> None:
        """Sets catalog properties, named without their `fileio.catalog.`."""
        values = {f"fileio.catalog.{key}": str(value) for key, value in settings.items()}
        self.UpdateCatalog(properties={"set": values})

    def keep_dropped_tables(self, duration_ms: int) -> None:
        """With 0, a purge is over when its drop returns."""
        self.UpdateCatalog(properties={"set": {"growler.undrop.retention-ms": str(duration_ms)}})

    def drop(self, path: str, *, purge: bool = False) -> Any:
        return self.DropTable(table=identifier(path), purge=purge)

    def dropped(self) -> list[tuple[str, str]]:
        """The path and the state of each dropped table."""
        states = protos.load("growler.v1.catalog_pb2").DroppedState
        return [
            (
                ".".join([*each.table.namespace, each.table.name]),
                states.Name(each.state).removeprefix("DROPPED_STATE_"),
            )
            for each in self.ListDroppedTables().tables
        ]

    def last_dropped_id(self) -> int:
        return int(self.ListDroppedTables().tables[-1].id)

    def undrop(self, dropped_id: int, path: str, **fields: Any) -> Any:
        change = {"undrop_table": {"id": dropped_id, "table": identifier(path)}}
        return self.commit(change, **fields)
