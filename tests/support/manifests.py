"""A table that is written over gRPC, as examples/grpc_append.py does, and by stock PyIceberg."""

import struct
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyiceberg.avro.file import AvroFile
from pyiceberg.manifest import MANIFEST_LIST_FILE_SCHEMAS
from pyiceberg.partitioning import PartitionField, PartitionSpec
from pyiceberg.schema import Schema
from pyiceberg.table import Table
from pyiceberg.transforms import IdentityTransform
from pyiceberg.typedef import Record
from pyiceberg.types import LongType, NestedField, StringType

from tests.support import protos
from tests.support.growler import Growler
from tests.support.system import TIMEOUT_S

MODES = {
    "pointer": {"fileio.catalog.inline": "false", "fileio.catalog.inline.manifests": "false"},
    "inline": {"fileio.catalog.inline": "true", "fileio.catalog.inline.manifests": "false"},
    "lists": {"fileio.catalog.inline": "true", "fileio.catalog.inline.manifests": "true"},
}
ON_LOAD = {"growler.derived-files": "on-load"}
SCHEMA = Schema(NestedField(1, "id", LongType()), NestedField(2, "kind", StringType()))
BY_KIND = PartitionSpec(PartitionField(2, 1000, IdentityTransform(), "kind"))


def example() -> Any:
    """The module examples/grpc_append.py."""
    return protos.load("examples.grpc_append")


def configure(growler: Growler, properties: dict[str, str], catalog: str = "main") -> None:
    request = protos.messages().UpdateCatalogRequest(
        catalog=catalog, properties={"set": properties}
    )
    growler.catalog_stub().UpdateCatalog(request, timeout=TIMEOUT_S)


def root_of(store: Path) -> Path:
    (root,) = store.glob("catalogs/*/root")
    return root


def frame_sizes(root: Path) -> list[int]:
    """The bytes of each write since the root's checkpoint, by the layout in docs/format.md."""
    data = root.read_bytes()
    at = 80 + struct.unpack_from("<Q", data, 56)[0]
    sizes = []
    while at < len(data):
        sizes.append(40 + struct.unpack_from("<I", data, at)[0])
        at += sizes[-1]
    return sizes


def local(location: str) -> Path:
    return Path(location.removeprefix("file:").removeprefix("//"))


def pairs(ids: Iterable[int]) -> list[tuple[int, str]]:
    """The rows that have these ids, in order."""
    return [(id, "odd" if id % 2 else "even") for id in sorted(ids)]


def rows(ids: Iterable[int]) -> pa.Table:
    made = [{"id": id, "kind": kind} for id, kind in pairs(ids)]
    return pa.Table.from_pylist(made, SCHEMA.as_arrow())


def scan(table: Table, snapshot_id: int | None = None) -> list[tuple[int, str]]:
    found = table.scan(snapshot_id=snapshot_id).to_arrow().to_pylist()
    return sorted((row["id"], row["kind"]) for row in found)


def read_list(table: Table, path: str) -> list[dict[str, Any]]:
    """A manifest list's entries, with the fields of format 3 that PyIceberg's own type omits."""
    schema = MANIFEST_LIST_FILE_SCHEMAS[3]
    with AvroFile[Record](table.io.new_input(path), schema) as entries:
        return [{f.name: entry[i] for i, f in enumerate(schema.fields)} for entry in entries]


class SharedTable:
    """A new table of SCHEMA. Only `load` and the `stock_` methods make a REST request."""

    def __init__(
        self,
        growler: Growler,
        name: str = "events",
        *,
        catalog: str = "main",
        version: int = 2,
        partitioned: bool = False,
        properties: dict[str, str] | None = None,
    ) -> None:
        self.name = f"db.{name}"
        self.identifier = {"namespace": ["db"], "name": name}
        self.stub = growler.catalog_stub()
        self.catalog = growler.iceberg(warehouse=catalog)
        self._catalog_name = catalog
        self.catalog.create_namespace_if_not_exists("db")
        self.created = self.catalog.create_table(
            self.name,
            SCHEMA,
            partition_spec=BY_KIND if partitioned else PartitionSpec(),
            properties={"format-version": str(version), **(properties or {})},
        )
        self.metadata_folder = local(self.created.location()) / "metadata"

    def load(self) -> Table:
        table: Table = self.catalog.load_table(self.name)
        return table

    def stock_append(self, ids: Iterable[int], **options: Any) -> None:
        self.load().append(rows(ids), **options)

    def get(self, **options: Any) -> Any:
        """Its growler.v1.Table."""
        request = protos.messages().GetTableRequest(
            catalog=self._catalog_name, table=self.identifier, **options
        )
        return self.stub.GetTable(request, timeout=TIMEOUT_S).table

    def head(self, branch: str = "main") -> Any:
        """The growler.v1.Snapshot that a ref points at."""
        metadata = self.get(referenced_snapshots_only=True).metadata
        (ref,) = (ref for ref in metadata.refs if ref.name == branch)
        return next(each for each in metadata.snapshots if each.snapshot_id == ref.snapshot_id)

    def update(self, *updates: dict[str, Any], request_id: str | None = None) -> Any:
        request = protos.messages().CommitRequest(
            catalog=self._catalog_name,
            changes=[{"update_table": {"table": self.identifier, "updates": updates}}],
            request_id=example().new_request_id() if request_id is None else request_id,
        )
        return self.stub.Commit(request, timeout=TIMEOUT_S)

    def commit(self, **commit_manifests: Any) -> Any:
        return self.update({"commit_manifests": commit_manifests})

    def write(self, ids: Iterable[int]) -> dict[str, Any]:
        """Writes data files and a manifest, and gives the CommitManifests that appends them."""
        return dict(example().write_files(self.created, rows(ids)))

    def append(self, ids: Iterable[int], branch: str = "") -> str:
        """Returns the path of the manifest."""
        written = self.write(ids)
        example().commit(self.stub, self.created, {**written, "branch": branch}, self._catalog_name)
        return str(written["added"][0]["manifest_path"])


def unwritten_entry(path: str, **fields: Any) -> dict[str, Any]:
    """A list's entry for a manifest of one file. The server never opens a manifest."""
    counts = dict.fromkeys(example().COUNTS, 0) | {"added_files_count": 1, "added_rows_count": 1}
    return {"manifest_path": path, "manifest_length": 7000, **counts, **fields}
