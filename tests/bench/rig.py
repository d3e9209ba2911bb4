"""What a scenario is given: a folder, a store, and Growler on either."""

import contextlib
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from tests.bench.load import Order, Result, run_load, table_names
from tests.bench.store import ROLE, Store
from tests.support.growler import SERVICES, Growler
from tests.support.replicas import await_peers, peer_options

L_MS = 60  # The store's delay: about what a conditional write to S3 takes.
GROWLER_PROCESSES = ("up", *SERVICES)


def processes_of(growler: Growler) -> dict[str, list[int]]:
    return {"up": [growler.pid]} | {name: [pid] for name, pid in growler.pids().items()}


def _kilobytes(pid: int, file: str, label: str) -> int:
    lines = Path(f"/proc/{pid}/{file}").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(label))


def memory_mb(pids: Iterable[int]) -> float:
    """PSS, which splits each shared page among the processes that map it."""
    total = 0
    for pid in pids:
        try:
            total += _kilobytes(pid, "smaps_rollup", "Pss:")
        except PermissionError:  # The vendor hides its memory from all but root.
            total += _kilobytes(pid, "status", "VmRSS:")
    return total * 1024 / 1e6


def rest_url(growler: Growler) -> str:
    return f"{growler.iceberg_url}/v1/main"


@dataclass(frozen=True)
class Rig:
    folder: Path
    store: Store
    rounds: int  # How often to repeat each measurement.
    length: float  # A factor for each measurement's time.
    errors: list[int] = field(default_factory=list)  # Of each run against Growler.

    def run(self, order: Order, **options: Any) -> Result:
        result = run_load(order, self.store, **options)
        self.errors.append(result.errors)
        return result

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
        self,
        growler: Growler,
        *,
        seconds: float,
        delay_ms: float = L_MS,
        meanwhile: Callable[[], contextlib.AbstractContextManager[object]] = contextlib.nullcontext,
        **order: Any,
    ) -> Result:
        """Runs an Order against one Growler. By default each writer has a new table."""
        order.setdefault("tables", table_names(order["writers"]))
        order.setdefault("rest", [rest_url(growler)])
        order.setdefault("grpc", [growler.grpc_address])
        return self.run(
            Order(seconds=seconds * self.length, **order),
            delay_ms=delay_ms,
            processes=lambda: processes_of(growler),
            meanwhile=meanwhile,
        )

    @contextlib.contextmanager
    def replicas(
        self, where: Literal["s3", "gs"], count: int, *, with_peers: bool
    ) -> Iterator[list[Growler]]:
        """Several `growler up` on one new store. One compactor runs, however many catalogs do."""
        home = self.new_folder()
        role = [f"--store-role={ROLE}"] if where == "s3" else []
        alone: list[dict[str, Any]] = [{"flags": role, "environment": {}}] * count
        started = []
        with contextlib.ExitStack() as stack:
            for own in peer_options(count, role) if with_peers else alone:
                options = own | {"environment": self.store.environment | own["environment"]}
                growler = Growler(f"{where}://bench/{home.name}", home, **options)
                started.append(stack.enter_context(growler))
            for each in started[1:]:
                stack.enter_context(each.without("compactor"))
            if with_peers:
                await_peers(started)
            yield started
        if crashed := [each.log for each in started if each.crashes()]:
            raise RuntimeError(f"Growler crashed:\n{crashed[0]}")

    def drive_replicas(
        self, replicas: Sequence[Growler], *, seconds: float, **order: Any
    ) -> Result:
        """Each writer has a new table, and sends its requests to the replicas in turn."""

        def processes() -> dict[str, list[int]]:
            found = list(map(processes_of, replicas))
            return {name: [pid for each in found for pid in each[name]] for name in found[0]}

        order["tables"] = table_names(order["writers"])
        order["rest"] = list(map(rest_url, replicas))
        order["grpc"] = [each.grpc_address for each in replicas]
        whole = Order(seconds=seconds * self.length, **order)
        return self.run(whole, delay_ms=L_MS, processes=processes)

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
