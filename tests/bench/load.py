"""Runs the load generator in generator/, and reads the meters around it."""

import base64
import contextlib
import dataclasses
import json
import subprocess
import uuid
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from tests.bench.program import program
from tests.bench.store import Store, Traffic
from tests.support.system import cpu_seconds

SNAPSHOTS = 100

Processes = Callable[[], Mapping[str, Sequence[int]]]


def table_names(count: int) -> list[str]:
    return [f"t{number}" for number in range(count)]


@dataclass(frozen=True, kw_only=True)
class Order:
    """`writers` clients each repeat the work, and send each request to the next of the servers.

    Tables are dealt out to the writers, who share them if there are too few. At the end each table
    is loaded over REST, and the run fails unless it holds every acknowledged commit.
    """

    work: Literal["append-grpc", "append-rest", "load", "call", "baseline"]
    rest: Sequence[str] = ()  # Up to the prefix. For the baseline, a folder in the store.
    grpc: Sequence[str] = ()
    writers: int
    seconds: float
    warmup: float = 1
    rate: float = 0  # Requests a second from all writers. With 0, each goes as fast as it can.
    namespace: str = field(default_factory=lambda: f"n{uuid.uuid4().hex[:8]}")
    tables: Sequence[str] = ()
    creates: bool = True  # The namespace and the tables.
    filled: int = SNAPSHOTS  # Appends to each table beforehand.
    retained: int = SNAPSHOTS
    method: str = ""  # Of a call.
    request: bytes = b""


@dataclass(frozen=True)
class Result:
    seconds: float  # Until the last reply.
    drain_seconds: float  # From then until every table had been loaded.
    ended: list[float]  # When each request succeeded.
    took_ms: list[float]
    by_writer: list[int]
    conflicts: int
    errors: int  # With those of the warm-up.
    first_error: str
    cpu_s: Counter[str]  # By process, until the last reply.
    traffic: Traffic  # Likewise.
    drain_traffic: Traffic

    @property
    def count(self) -> int:
        return len(self.took_ms)

    @property
    def rate(self) -> float:
        return self.count / self.seconds

    @property
    def drained_rate(self) -> float:
        return self.count / (self.seconds + self.drain_seconds)

    def percentile_ms(self, percent: float) -> float:
        return sorted(self.took_ms)[min(int(self.count * percent / 100), self.count - 1)]

    def cpu_us(self, *processes: str) -> float:
        """For each request."""
        return sum(self.cpu_s[name] for name in processes) / self.count * 1e6


def _cpu(processes: Mapping[str, Sequence[int]]) -> Counter[str]:
    used: Counter[str] = Counter()
    for name, pids in processes.items():
        for pid in pids:
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                used[name] += cpu_seconds(pid)  # type: ignore[assignment]
    return used


def run_load(
    order: Order,
    store: Store,
    *,
    delay_ms: float = 0,
    processes: Processes = dict,
    meanwhile: Callable[[], contextlib.AbstractContextManager[object]] = contextlib.nullcontext,
) -> Result:
    """The store delays from the warm-up to the drain. `meanwhile` surrounds the measured part."""
    fields = dataclasses.asdict(order) | {"request": base64.b64encode(order.request).decode()}
    pipe = subprocess.PIPE
    with subprocess.Popen([program(), "run"], stdin=pipe, stdout=pipe, text=True) as load:
        assert load.stdin is not None and load.stdout is not None
        orders, reports = load.stdin, load.stdout

        def go_on(text: str = "\n") -> str:
            orders.write(text)
            orders.flush()
            if not (line := reports.readline()):
                raise RuntimeError(f"the load generator exited with {load.wait()}")
            return line

        def read_meters() -> tuple[Counter[str], Traffic]:
            return _cpu({"load": [load.pid], "store": [store.pid], **processes()}), store.traffic()

        try:
            go_on(json.dumps(fields))
            store.set_delay(delay_ms)
            go_on()
            cpu_before, traffic_before = read_meters()
            with meanwhile():
                go_on()
                cpu_after, traffic_after = read_meters()
            found = json.loads(go_on())
        finally:
            load.kill()
            store.set_delay(0)
    return Result(
        **found | {name: found[name] or [] for name in ("ended", "took_ms")},
        cpu_s=cpu_after - cpu_before,
        traffic=traffic_after - traffic_before,
        drain_traffic=store.traffic() - traffic_after,
    )
