"""What one append writes: the bytes that it adds to the root, and any other files."""

import random
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pyiceberg.manifest import ManifestContent, ManifestFile, write_manifest_list

from tests.support import manifests
from tests.support.growler import Growler
from tests.support.manifests import MODES, ON_LOAD, SharedTable, configure, frame_sizes, root_of

HISTORY_PER_COMMIT = 500
NO_COMPACTION = {
    "fileio.catalog.max.append.count": "1000000",
    "fileio.catalog.max.append.size": "1000000000",
}


def spark_summary(application: int) -> dict[str, str]:
    """What Spark adds to the counts."""
    app_id = f"application_1766000000000_{application:04}"
    return {
        "spark.app.id": app_id,
        "app-id": app_id,
        "app-name": "load-orders-hourly",
        "engine-name": "spark",
        "engine-version": "4.1.4",
        "iceberg-version": f"Apache Iceberg 1.12.0 (commit {'0123456789' * 4})",
        "changed-partition-count": "1",
        "manifests-created": "1",
        "manifests-kept": str(application),
        "manifests-replaced": "0",
    }


class Workload:
    """Appends of a few files each to a partitioned table. No data file or manifest is written."""

    def __init__(self, growler: Growler, name: str, version: int) -> None:
        self.growler = growler
        self.table = SharedTable(growler, name, version=version, partitioned=True)
        self.folder = f"{self.table.created.location()}/metadata"
        self.version = version
        self.random = random.Random(1)
        self.head: int | None = None
        self.count = 0
        self.totals = {"data-files": 0, "records": 0, "files-size": 0}

    def added(self) -> dict[str, int]:
        files = self.random.randint(1, 8)
        records = files * self.random.randint(100_000, 1_000_000)
        return {"data-files": files, "records": records, "files-size": records * 60}

    def commit_manifests(self) -> dict[str, Any]:
        """As examples/grpc_append.py sends it, with bounds of 4 bytes, as a day has."""
        added = self.added()
        bounds = {"contains_nan": False, "lower_bound": b"sale", "upper_bound": b"sale"}
        entry = manifests.unwritten_entry(
            f"{self.folder}/{uuid.uuid4()}-m0.avro",
            added_files_count=added["data-files"],
            added_rows_count=added["records"],
            partitions={"fields": [bounds]},
        )
        summary = {"added-files-size": str(added["files-size"])}
        return {"commit_manifests": {"added": [entry], "summary": summary}}

    def snapshot(self, extra: dict[str, str]) -> dict[str, Any]:
        """The next snapshot as a stock writer makes it, with the field names of gRPC."""
        added = self.added()
        first_row_id = self.totals["records"]
        self.totals = {key: total + added[key] for key, total in self.totals.items()}
        deletes = dict.fromkeys(["delete-files", "position-deletes", "equality-deletes"], 0)
        summary = {f"added-{key}": str(value) for key, value in added.items()}
        summary |= {f"total-{key}": str(value) for key, value in (self.totals | deletes).items()}
        parent, self.head, self.count = self.head, self.random.getrandbits(63), self.count + 1
        made = {
            "snapshot_id": self.head,
            "parent_snapshot_id": parent,
            "sequence_number": self.count,
            "timestamp_ms": time.time_ns() // 1_000_000,
            "manifest_list": f"{self.folder}/snap-{self.head}-1-{uuid.uuid4()}.avro",
            "summary": {"operation": "append", **summary, **extra},
            "schema_id": 0,
        }
        row_ids = {"first_row_id": first_row_id, "added_rows": added["records"]}
        return made | row_ids if self.version == 3 else made

    def grow_inline(self, snapshots: int) -> None:
        for done in range(0, snapshots, HISTORY_PER_COMMIT):
            count = min(HISTORY_PER_COMMIT, snapshots - done)
            self.table.update(*(self.commit_manifests() for _ in range(count)))

    def grow_stock(self, snapshots: int) -> None:
        """Only the newest list is written. It has one manifest for each snapshot."""
        updates = []
        for _ in range(snapshots):
            made = self.snapshot(spark_summary(self.count))
            made["operation"] = made["summary"].pop("operation")
            ref = {"name": "main", "snapshot_id": self.head}
            updates += [{"add_snapshot": made}]
        self.table.update(*updates, {"set_snapshot_ref": ref})
        output = self.table.created.io.new_output(made["manifest_list"])
        with write_manifest_list(2, output, made["snapshot_id"], None, snapshots, "deflate") as out:
            out.add_manifests([self.listed(made["snapshot_id"]) for _ in range(snapshots)])

    def listed(self, snapshot_id: int) -> ManifestFile:
        entry = manifests.unwritten_entry(f"{self.folder}/{uuid.uuid4()}-m0.avro")
        entry |= {"sequence_number": 1, "min_sequence_number": 1, "added_snapshot_id": snapshot_id}
        return ManifestFile.from_args(**entry, partition_spec_id=0, content=ManifestContent.DATA)

    def append_over_grpc(self) -> None:
        self.table.update(self.commit_manifests())

    def append_over_rest(self, extra: dict[str, str]) -> None:
        was_at = {"type": "assert-ref-snapshot-id", "ref": "main", "snapshot-id": self.head}
        snapshot = {key.replace("_", "-"): value for key, value in self.snapshot(extra).items()}
        ref = {"ref-name": "main", "type": "branch", "snapshot-id": self.head}
        updates = [
            {"action": "add-snapshot", "snapshot": snapshot},
            {"action": "set-snapshot-ref", **ref},
        ]
        self.growler.rest(
            "POST",
            f"namespaces/db/tables/{self.table.identifier['name']}",
            json={"requirements": [was_at], "updates": updates},
            headers={"Idempotency-Key": manifests.example().new_request_id()},
        ).raise_for_status()


WRITERS: dict[str, Callable[[Workload], None]] = {
    "gRPC": Workload.append_over_grpc,
    "REST, PyIceberg": lambda load: load.append_over_rest({"changed-partition-count": "1"}),
    # The costlier case: every append comes from a new application.
    "REST, Spark": lambda load: load.append_over_rest(spark_summary(load.count)),
}
CASES = [("lists", writer) for writer in WRITERS] + [
    ("pointer", "gRPC"),
    ("pointer", "REST, Spark"),
]


@dataclass
class Cost:
    root_bytes: list[int]  # One for each append.
    writes: float  # For each append, the root's included.
    other_bytes: float


def measure(growler: Growler, mode: str, writer: str, *, version: int, at: int, runs: int) -> Cost:
    """Makes a table with `at` snapshots in a Growler on a folder, then appends `runs` times."""
    configure(growler, {**MODES[mode], **ON_LOAD, **NO_COMPACTION})
    load = Workload(growler, uuid.uuid4().hex[:8], version)
    (load.grow_inline if (mode, writer) == ("lists", "gRPC") else load.grow_stock)(at)
    WRITERS[writer](load)  # The first may have to catch up with how the history was made.

    store = Path(str(growler.store))
    files, frames = set(store.rglob("*")), len(frame_sizes(root_of(store)))
    for _ in range(runs):
        WRITERS[writer](load)
    sizes = frame_sizes(root_of(store))[frames:]
    others = [path.stat().st_size for path in set(store.rglob("*")) - files]
    return Cost(sizes, (len(sizes) + len(others)) / runs, sum(others) / runs)
