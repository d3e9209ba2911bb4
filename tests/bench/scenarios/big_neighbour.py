"""A small table beside one with 100,000 snapshots: its load and commit should be no slower."""

import time
from dataclasses import dataclass, field

from tests.bench.figures import cpu, failures, latency
from tests.bench.filling import NAMESPACE, append, create_tables, open_catalog
from tests.bench.load import Result
from tests.bench.report import Figure, Section, Target, ratio
from tests.bench.rig import L_MS, Rig
from tests.support.client import Client, add_snapshot, update_table
from tests.support.growler import Growler

SNAPSHOTS = 100_000
SNAPSHOTS_IN_A_COMMIT = 5_000
SECONDS = 3
NO_SLOWER = 1.05  # Two runs of the same work differ by less.


@dataclass
class Findings:
    first_load_ms: list[float] = field(default_factory=list)
    loads: list[Result] = field(default_factory=list)
    commits: list[Result] = field(default_factory=list)


def prepare(growler: Growler, neighbours_snapshots: int) -> None:
    """The two tables have consecutive ids, so nothing but size keeps them in different segments."""
    client = open_catalog(growler)
    small, _ = create_tables(client, ["small", "neighbour"])
    append(client, [small], 10)
    for first in range(1, neighbours_snapshots + 1, SNAPSHOTS_IN_A_COMMIT):
        numbers = range(first, min(first + SNAPSHOTS_IN_A_COMMIT, neighbours_snapshots + 1))
        updates = [
            update
            for n in numbers
            for update in add_snapshot(n, n, parent_snapshot_id=n - 1 or None)
        ]
        client.commit(update_table(f"{NAMESPACE}.neighbour", *updates))
    growler.compact()


def run_round(rig: Rig, growler: Growler, found: Findings) -> None:
    growler.stop()
    rig.store.set_delay(L_MS)
    client = Client(growler.start())
    client.namespaces()
    began = time.monotonic()
    client.table(f"{NAMESPACE}.small")
    found.first_load_ms.append((time.monotonic() - began) * 1000)
    rig.store.set_delay(0)
    # The neighbour is in memory from here on, and has a change that no fold has taken.
    client.commit(
        update_table(f"{NAMESPACE}.neighbour", {"set_properties": {"updates": {"at": str(began)}}})
    )
    for work, results in (("load", found.loads), ("append-grpc", found.commits)):
        results.append(
            rig.drive(
                growler,
                work=work,
                writers=1,
                seconds=SECONDS,
                namespace=NAMESPACE,
                tables=["small"],
                creates=False,
                filled=0,
                retained=10,
            )
        )


def medians(label: str, found: Findings) -> list[Figure]:
    return [
        latency(f"REST load, median, {label}", found.loads, 50),
        latency(f"gRPC commit, median, {label}", found.commits, 50),
    ]


def measure(rig: Rig) -> list[Section]:
    alone, beside = Findings(), Findings()
    with rig.growler() as plain, rig.growler() as crowded:
        prepare(plain, 10)
        prepare(crowded, SNAPSHOTS)
        for _ in range(rig.rounds):
            run_round(rig, plain, alone)
            run_round(rig, crowded, beside)
    section = Section(f"A small table beside one with {SNAPSHOTS:,} snapshots, L = {L_MS} ms")
    for label, found in (("beside 10", alone), (f"beside {SNAPSHOTS:,}", beside)):
        section.figures += [
            *medians(label, found),
            cpu(f"the catalog's CPU for a commit, {label}", found.commits, "catalog"),
            Figure(f"first load after a start, {label}", "ms", found.first_load_ms),
        ]
        section.notes.append(failures(label, [*found.loads, *found.commits]))
    for name, slow, usual in zip(
        ("load", "commit"), medians("", beside), medians("", alone), strict=True
    ):
        label = f"{name}, beside the large table over beside the small"
        section.targets.append(Target(label, ratio(label, slow, usual), NO_SLOWER, at_least=False))
    return [section]
