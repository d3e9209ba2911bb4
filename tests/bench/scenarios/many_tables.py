"""100, 10,000 and 100,000 tables of 10 snapshots: a commit should cost the same in each."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from tests.bench.figures import cpu, drained_rate, failures, latency, rate
from tests.bench.filling import NAMESPACE, fill, open_catalog
from tests.bench.load import Result, table_names
from tests.bench.report import Figure, Section, Target, ratio
from tests.bench.rig import L_MS, Rig, memory_mb, processes_of
from tests.support.client import Client
from tests.support.growler import Growler
from tests.support.system import peak_mib

COUNTS = (100, 10_000, 100_000)
SNAPSHOTS = 10
WRITERS = 100
RATE = 500
SECONDS = 6
MB_IN_MIB = 2**20 / 1e6


@dataclass
class Findings:
    ready_unfolded_s: list[float] = field(default_factory=list)
    ready_s: list[float] = field(default_factory=list)
    first_load_ms: list[float] = field(default_factory=list)
    loads: list[Result] = field(default_factory=list)
    resident_mb: list[float] = field(default_factory=list)
    peak_mb: list[float] = field(default_factory=list)


def load_table(growler: Growler, name: str) -> None:
    metadata = Client(growler).table(f"{NAMESPACE}.{name}").metadata
    if metadata.last_sequence_number < SNAPSHOTS:
        raise RuntimeError(f"{name} has lost snapshots")


def time_start(rig: Rig, growler: Growler, table: str) -> float:
    """Leaves the store's delay on."""
    growler.stop()
    rig.store.set_delay(L_MS)
    began = time.monotonic()
    growler.start()
    load_table(growler, table)
    return time.monotonic() - began


def run_round(rig: Rig, growler: Growler, names: Sequence[str], found: Findings) -> None:
    found.ready_s.append(time_start(rig, growler, names[0]))
    ready = time.monotonic()
    load_table(growler, names[len(names) // 2])
    found.first_load_ms.append((time.monotonic() - ready) * 1000)
    rig.store.set_delay(0)
    found.loads.append(
        rig.drive(
            growler,
            work="append-grpc",
            writers=WRITERS,
            rate=RATE,
            seconds=SECONDS,
            namespace=NAMESPACE,
            tables=names[:: len(names) // WRITERS],
            creates=False,
            filled=0,
            retained=SNAPSHOTS,
        )
    )
    pids = [pid for each in processes_of(growler).values() for pid in each]
    found.resident_mb.append(memory_mb(pids))
    found.peak_mb.append(sum(map(peak_mib, pids)) * MB_IN_MIB)


def measure_count(rig: Rig, count: int) -> tuple[Findings, list[str]]:
    """Starts are timed on the log that the filling left, and again once that is folded.

    The commits come after the fold, or they would be charged with the filling's compaction.
    """
    names, found = table_names(count), Findings()
    with rig.growler() as growler:
        fill(open_catalog(growler), names, SNAPSHOTS)
        filled_mb = memory_mb(pid for each in processes_of(growler).values() for pid in each)
        root = growler.roots()[-1]
        found.ready_unfolded_s = [time_start(rig, growler, names[0]) for _ in range(rig.rounds)]
        rig.store.set_delay(0)
        growler.compact(timeout_s=600)
        for _ in range(rig.rounds):
            run_round(rig, growler, names, found)
    state, log = root.state_segment_bytes / 1e6, root.log_segment_bytes / 1e6
    return found, [
        f"Stored after the filling: {state:,.1f} MB of state, and {log:,.1f} MB of log.",
        f"The load is on {WRITERS} tables. After filling all, memory was {filled_mb:,.0f} MB.",
        "A round is seldom long enough for a fold, which writes up to four times the log's bytes.",
    ]


def costs(found: Findings) -> list[Figure]:
    written = [each.traffic.state_bytes_written / each.count for each in found.loads]
    return [
        latency("commit, median", found.loads, 50),
        latency("commit, p99", found.loads, 99),
        Figure("written for each commit", "bytes", written),
    ]


def compare(rig: Rig, counts: Sequence[int]) -> list[Section]:
    """The first count is the yardstick, and the targets are for 100,000."""
    sections = []
    yardsticks: list[Figure] = []
    for count in counts:
        found, notes = measure_count(rig, count)
        yardsticks = yardsticks or costs(found)
        ratios = [
            ratio(f"{own.label}, over that at {counts[0]}", own, yardstick)
            for own, yardstick in zip(costs(found), yardsticks, strict=True)
        ]
        bounded = [
            *((each, 1.5) for each in ratios if count != counts[0]),
            (Figure("from the start to the first table loaded", "s", found.ready_s), 2),
            (
                Figure("the same, before the filling's log is folded", "s", found.ready_unfolded_s),
                2,
            ),
            (Figure("memory of all processes after the load", "MB", found.resident_mb), 500),
        ]
        section = Section(
            f"{count:,} tables of {SNAPSHOTS} snapshots, {RATE} commits a second, L = {L_MS} ms",
            [
                *costs(found),
                rate("acknowledged", found.loads),
                drained_rate("the same", found.loads),
                cpu("CPU for each commit", found.loads, "catalog", "compactor", "vendor"),
                Figure("first load of another table", "ms", found.first_load_ms),
                Figure("the sum of each process's peak memory", "MB", found.peak_mb),
            ],
            notes=[*notes, failures("gRPC", found.loads)],
        )
        if count == COUNTS[-1]:
            section.targets = [Target(f.label, f, bound, at_least=False) for f, bound in bounded]
        else:
            section.figures += [figure for figure, _ in bounded]
        sections.append(section)
    return sections


def measure(rig: Rig) -> list[Section]:
    return compare(rig, COUNTS)
