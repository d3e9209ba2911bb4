"""Appends a Parquet file's rows to an Iceberg table, with one small commit over gRPC.

    pip install grpcio-tools "pyiceberg[pyarrow,pyiceberg-core]"
    python -m grpc_tools.protoc -Iprotos --python_out=examples --grpc_python_out=examples \\
        protos/growler/v1/*.proto
    python examples/grpc_append.py sales.orders rows.parquet

PyIceberg writes the data files and their manifest. Growler makes the snapshot and its manifest
list, on top of whatever the table holds by then, so writers never conflict.
"""

import argparse
import os
import time
import uuid
from typing import Any

import grpc
import pyarrow as pa
import pyarrow.parquet as pq
from growler.v1 import catalog_pb2, catalog_pb2_grpc
from pyiceberg.catalog.rest import RestCatalog
from pyiceberg.io.pyarrow import _check_pyarrow_schema_compatible, _dataframe_to_data_files
from pyiceberg.manifest import ManifestEntry, ManifestFile, ManifestWriterV2
from pyiceberg.table import Table
from pyiceberg.typedef import TableVersion

COUNTS = [f"{a}_{b}_count" for a in ("added", "existing", "deleted") for b in ("files", "rows")]
SUMMARY_FIELDS = ["contains_null", "contains_nan", "lower_bound", "upper_bound"]
# After these the commit may or may not have landed. Its request id makes it safe to send again.
RETRIED = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.UNKNOWN, grpc.StatusCode.DEADLINE_EXCEEDED)


class ManifestWriter(ManifestWriterV2):
    """Leaves the snapshot id null in each entry, so that it inherits the one that Growler picks."""

    def __init__(self, table: Table) -> None:
        if table.format_version == 1:
            raise ValueError("a format 1 manifest must name its snapshot: upgrade the table first")
        self._version = table.format_version
        path = table.location_provider().new_metadata_location(f"{uuid.uuid4()}-m0.avro")
        no_id: Any = None
        super().__init__(table.spec(), table.schema(), table.io.new_output(path), no_id, "deflate")

    @property
    def version(self) -> TableVersion:
        return self._version


def list_entry(manifest: ManifestFile) -> dict[str, Any]:
    """A growler.v1.ManifestFile. Protobuf takes a dict for a message, and None for unset."""
    fields = ["manifest_path", "manifest_length", "partition_spec_id", "min_sequence_number"]
    summaries = [{f: getattr(s, f) for f in SUMMARY_FIELDS} for s in manifest.partitions or []]
    entry = {field: getattr(manifest, field) for field in fields + COUNTS}
    return {**entry, "partitions": {"fields": summaries}}


def new_request_id() -> str:
    """A version 7 UUID, which is `uuid.uuid7()` from Python 3.14 on."""
    raw = bytearray((time.time_ns() // 1_000_000).to_bytes(6, "big") + os.urandom(10))
    raw[6], raw[8] = 0x70 | raw[6] & 0x0F, 0x80 | raw[8] & 0x3F
    return str(uuid.UUID(bytes=bytes(raw)))


def commit(
    stub: Any, table: Table, commit_manifests: dict[str, Any], catalog: str = "", token: str = ""
) -> Any:
    update = {
        "table": {"namespace": table.name()[:-1], "name": table.name()[-1]},
        "requirements": [{"assert_table_uuid": str(table.metadata.table_uuid)}],
        "updates": [{"commit_manifests": commit_manifests}],
    }
    request = catalog_pb2.CommitRequest(
        catalog=catalog, changes=[{"update_table": update}], request_id=new_request_id()
    )
    options = {"timeout": 30, "metadata": [("authorization", f"Bearer {token}")] if token else []}
    for pause in (0.1, 0.5, 2, 5):
        try:
            return stub.Commit(request, **options)
        except grpc.RpcError as error:
            if error.code() not in RETRIED:
                raise
            time.sleep(pause)
    return stub.Commit(request, **options)


def write_files(table: Table, rows: pa.Table) -> dict[str, Any]:
    """Writes data files and their manifest. Returns the CommitManifests that appends them."""
    if len(rows) == 0:
        raise ValueError("there are no rows to append")
    _check_pyarrow_schema_compatible(table.schema(), rows.schema, False, table.format_version)
    files = list(_dataframe_to_data_files(table.metadata, rows, table.io))
    with ManifestWriter(table) as writer:
        for file in files:
            writer.add(ManifestEntry.from_args(data_file=file))
    summary = {"added-files-size": str(sum(file.file_size_in_bytes for file in files))}
    return {"added": [list_entry(writer.to_manifest_file())], "summary": summary}


def main() -> None:
    parser = argparse.ArgumentParser(description="Appends a Parquet file's rows to a table.")
    parser.add_argument("table", help="such as sales.orders")
    parser.add_argument("file", help="a Parquet file with the table's columns")
    parser.add_argument("--catalog", default="main")
    parser.add_argument("--rest", default="http://127.0.0.1:8090/iceberg")
    parser.add_argument("--grpc", default="127.0.0.1:8091")
    given = parser.parse_args()

    token = os.environ.get("GROWLER_TOKEN", "")
    identity = {"token": token} if token else {}
    catalog = RestCatalog("growler", uri=given.rest, warehouse=given.catalog, **identity)
    # One load gives the schema and the storage credentials. Any number of appends can follow it.
    table = catalog.load_table(given.table)
    rows = pq.read_table(given.file)
    with grpc.insecure_channel(given.grpc) as channel:
        stub = catalog_pb2_grpc.CatalogServiceStub(channel)
        reply = commit(stub, table, write_files(table, rows), given.catalog, token)
    print(f"appended {len(rows)} rows at position {reply.position}")


if __name__ == "__main__":
    main()
