"""What a scenario is given: a folder, a store, and Growler on either."""

import contextlib
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from tests.bench.load import Order, Result, run_load, table_names
from tests.bench.store import ROLE, Store
from tests.support.growler import SERVICES, Growler

L_MS = 60  # The store's delay: about what a conditional write to S3 takes.
GROWLER_PROCESSES = ("up", *SERVICES)


def processes_of(growler: Growler) -> dict[str, list[int]]:
    return {"up": [growler.pid]} | {name: [pid] for name, pid in growler.pids().items()}


def rest_url(growler: Growler) -> str:
    return f"{growler.iceberg_url}/v1/main"


@dataclass(frozen=True)
class Rig:
    folder: Path
    store: Store
    rounds: int  # How often to repeat each measurement.
    length: float  # A factor for each measurement's time.

    def new_folder(self) -> Path:
        return self.folder / uuid.uuid4().hex[:8]

    @contextlib.contextmanager
    def growler(
        self, where: Literal["s3", "gs", "folder"] = "s3", flags: Sequence[str] = ()
    ) -> Iterator[Growler]:
        """`growler up` on a new store, with its default settings and on S3 a `--store-role`."""
        home = self.new_folder()
        url = home / "store" if where == "folder" else f"{where}://bench/{home.name}"
        role = [f"--store-role={ROLE}"] if where == "s3" else []
        environment = self.store.environment
        with Growler(url, home, flags=[*role, *flags], environment=environment) as growler:
            yield growler
        if growler.crashes():
            raise RuntimeError(f"Growler crashed:\n{growler.log}")

    def drive(
        self, growler: Growler, *, seconds: float, delay_ms: float = L_MS, **order: Any
    ) -> Result:
        """Runs an Order against one Growler. By default each writer has a new table."""
        order.setdefault("tables", table_names(order["writers"]))
        order.setdefault("rest", [rest_url(growler)])
        order.setdefault("grpc", [growler.grpc_address])
        return run_load(
            Order(seconds=seconds * self.length, **order),
            self.store,
            delay_ms=delay_ms,
            processes=lambda: processes_of(growler),
        )

    def drive_baseline(self, *, writers: int, seconds: float) -> Result:
        """The protocol that spends one conditional write on each commit."""
        place = f"{self.store.endpoint}/bench/{self.new_folder().name}"
        order = Order(
            work="baseline",
            rest=[place],
            writers=writers,
            seconds=seconds * self.length,
            creates=False,
        )
        return run_load(order, self.store, delay_ms=L_MS)
