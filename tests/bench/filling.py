"""Fills a catalog quickly, with large gRPC commits whose derived files are left for a load."""

import random
import uuid
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from tests.support.client import Client, new_table, uuid7
from tests.support.growler import Growler
from tests.support.system import TIMEOUT_S

NAMESPACE = "filled"
TABLES_IN_A_COMMIT = 250
COLUMNS = {
    "id": "long",
    "at": "timestamptz",
    "customer": "string",
    "amount": "decimal(12, 2)",
    "note": "string",
}
SCHEMA = {"fields": [{"name": name, "type": kind} for name, kind in COLUMNS.items()]}


def open_catalog(growler: Growler) -> Client:
    client = Client(growler)
    client.UpdateCatalog(properties={"set": {"growler.derived-files": "on-load"}})
    client.commit({"create_namespace": {"levels": [NAMESPACE]}})
    return client


def create_tables(client: Client, names: Sequence[str]) -> list[Any]:
    changes = ({"create_table": new_table(f"{NAMESPACE}.{name}", schema=SCHEMA)} for name in names)
    return [each.table for each in client.commit(*changes, include_metadata=True).results]


def append(client: Client, tables: Sequence[Any], snapshots: int) -> None:
    """Each snapshot is what the load generator appends: a manifest with one data file."""
    request = client.request("Commit", request_id=uuid7())
    for table in tables:
        change = request.changes.add().update_table
        change.table.CopyFrom(table.identifier)
        folder = f"{table.metadata.location}/metadata"
        for _ in range(snapshots):
            rows = random.randrange(100_000, 1_000_000)
            commit = change.updates.add().commit_manifests
            commit.summary["added-files-size"] = str(60 * rows)
            commit.added.add(
                manifest_path=f"{folder}/{uuid.uuid4()}-m0.avro",
                manifest_length=7000,
                added_files_count=1,
                existing_files_count=0,
                deleted_files_count=0,
                added_rows_count=rows,
                existing_rows_count=0,
                deleted_rows_count=0,
            )
    client.stub.Commit(request, timeout=TIMEOUT_S)


def fill(client: Client, names: Sequence[str], snapshots: int) -> None:
    def fill_some(first: int) -> None:
        append(client, create_tables(client, names[first : first + TABLES_IN_A_COMMIT]), snapshots)

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(fill_some, range(0, len(names), TABLES_IN_A_COMMIT)))
