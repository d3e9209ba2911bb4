"""Growler beside catalogs on databases, with state on local disk: commits, loads, start, memory."""

import contextlib
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from tests.bench.figures import cpu, drained_rate, failures, harness_load, rate
from tests.bench.load import Order, Result, run_load, table_names
from tests.bench.local_growler import LocalGrowler
from tests.bench.peers import Nessie, Peer
from tests.bench.report import Figure, Section, Target, ratio
from tests.bench.rig import Rig, memory_mb

CLIENTS = 64
COMMIT_SECONDS, LOAD_SECONDS = 6, 3
WARMUP_SECONDS = 15  # For the JVMs, after the 6,400 commits that fill the tables.
REST, GRPC = "Growler", "Growler, gRPC"

Server = LocalGrowler | Peer
ByServer = dict[str, list[Any]]


@dataclass
class Trial:
    """All servers run at once, and take turns at each round."""

    rig: Rig
    growler: LocalGrowler
    grpc_growler: LocalGrowler  # So that the first holds the same tables as each peer.
    peers: Sequence[Peer]
    commits: ByServer = field(default_factory=lambda: defaultdict(list))
    loads: ByServer = field(default_factory=lambda: defaultdict(list))
    memory_mb: ByServer = field(default_factory=lambda: defaultdict(list))
    start_ms: ByServer = field(default_factory=lambda: defaultdict(list))
    restart_ms: ByServer = field(default_factory=lambda: defaultdict(list))

    @property
    def servers(self) -> list[Server]:
        return [self.growler, *self.peers]

    def drive(self, server: Server, order: Order) -> Result:
        order = replace(order, rest=[server.url], seconds=order.seconds * self.rig.length)
        run = (
            self.rig.run
            if isinstance(server, LocalGrowler)
            else partial(run_load, store=self.rig.store)
        )
        try:
            return run(order, processes=lambda: {"server": server.pids()})
        except RuntimeError as failure:
            failure.add_note(f"It was sending {order.work} to {server.name}.")
            raise

    def time_starts(self, found: ByServer) -> None:
        for _ in range(self.rig.rounds):
            for server in self.servers:
                began = time.perf_counter()
                server.start()
                found[server.name].append((time.perf_counter() - began) * 1000)
                server.stop()

    def warm_up(self, server: Server, fill: Order, commit: Order, load: Order) -> None:
        """With few clients, or a JVM's compiler would get a sixty-fourth of the cores."""
        if server is self.growler:
            self.drive(server, fill)
            return
        # Nessie would show only the last snapshot of the hundred, so it gets time in their place.
        first: dict[str, Any] = (
            {"filled": 1, "seconds": 3 * WARMUP_SECONDS} if isinstance(server, Nessie) else {}
        )
        self.drive(server, replace(fill, writers=1, **first))
        self.drive(server, replace(load, writers=1, seconds=WARMUP_SECONDS / 2))
        self.drive(server, replace(commit, writers=2, seconds=WARMUP_SECONDS))

    def run(self) -> None:
        tables = table_names(CLIENTS)
        fill = Order(work="append-rest", writers=CLIENTS, tables=tables, seconds=0)
        commit = replace(fill, creates=False, filled=0, seconds=COMMIT_SECONDS)
        load = replace(commit, work="load", tables=tables[:1], seconds=LOAD_SECONDS)
        for server in self.servers:  # Each makes its store.
            server.start()
            server.stop()
        self.time_starts(self.start_ms)
        for server in self.servers:
            server.start()
            self.warm_up(server, fill, commit, load)
        self.grpc_growler.start()
        for turn in range(self.rig.rounds):
            # New tables, since a gRPC writer merges only manifests that it has added itself.
            over_grpc = replace(
                fill,
                work="append-grpc",
                grpc=[self.grpc_growler.grpc_address],
                namespace=f"grpc{turn}",
                seconds=COMMIT_SECONDS,
            )
            self.commits[GRPC].append(self.drive(self.grpc_growler, over_grpc))
            self.memory_mb[GRPC].append(memory_mb(self.grpc_growler.pids()))
            for server in self.servers:
                self.commits[server.name].append(self.drive(server, commit))
                self.loads[server.name].append(self.drive(server, load))
                self.memory_mb[server.name].append(memory_mb(server.pids()))
        for server in (*self.servers, self.grpc_growler):
            server.stop()
        self.time_starts(self.restart_ms)

    def best_peer(self, figures: Mapping[str, Figure], *, most: bool) -> Figure:
        of_peers = [figures[peer.name] for peer in self.peers]
        return (max if most else min)(of_peers, key=lambda figure: figure.median)


def commit_section(trial: Trial, where: str) -> Section:
    rates = {name: rate(name, rounds) for name, rounds in trial.commits.items()}
    fastest = trial.best_peer(rates, most=True)
    drained = drained_rate(GRPC, trial.commits[GRPC])
    figures = [rates[GRPC], drained, *(rates[server.name] for server in trial.servers)]
    figures.append(ratio("gRPC drained, over the fastest peer", drained, fastest))
    figures += [cpu(f"{name}: CPU", rounds, "server") for name, rounds in trial.commits.items()]
    targets = [
        Target("REST over the fastest peer", ratio("", rates[REST], fastest), 5, at_least=True),
        Target("gRPC over the fastest peer", ratio("", rates[GRPC], fastest), 20, at_least=True),
    ]
    notes = [failures(name, rounds) for name, rounds in trial.commits.items()]
    notes += [harness_load(name, trial.commits[name]) for name in (REST, GRPC)]
    notes += ["A REST commit has written its files when it is acknowledged."]
    notes += [f"{peer.name}: {peer.version}" for peer in trial.peers]
    return Section(f"{CLIENTS} writers, local state, warehouse {where}", figures, targets, notes)


def load_section(trial: Trial, where: str) -> Section:
    rates = {name: rate(name, rounds, "loads/s") for name, rounds in trial.loads.items()}
    lead = ratio("", rates[REST], trial.best_peer(rates, most=True))
    return Section(
        f"{CLIENTS} readers of a table with 100 snapshots, warehouse {where}",
        list(rates.values()),
        [Target("over the fastest peer", lead, 5, at_least=True)],
        [
            *(failures(name, rounds) for name, rounds in trial.loads.items()),
            harness_load(REST, trial.loads[REST]),
        ],
    )


def size_section(trial: Trial, where: str) -> Section:
    section = Section(f"Start to ready, and memory after the load, warehouse {where}")
    section.notes.append("The JVMs have their default heaps, and keep garbage for a while.")
    for what, unit, samples, bound in (
        ("start", "ms", trial.start_ms, 0.1),
        ("memory", "MB", trial.memory_mb, 0.2),
    ):
        figures = {name: Figure(name, unit, each, charted=True) for name, each in samples.items()}
        share = ratio("", figures[REST], trial.best_peer(figures, most=False))
        section.figures += figures.values()
        section.targets.append(
            Target(f"{what}, over the best peer's", share, bound, at_least=False)
        )
    section.figures += [
        Figure(f"{name}, start after the load", "ms", each)
        for name, each in trial.restart_ms.items()
    ]
    return section


def compare(rig: Rig, where: str, warehouse: str, kinds: Sequence[type[Peer]]) -> list[Section]:
    with contextlib.ExitStack() as running:
        growler, grpc_growler = (
            running.enter_context(LocalGrowler(rig.new_folder(), f"{warehouse}/{name}", rig.store))
            for name in ("growler", "grpc")
        )
        peers = [
            running.enter_context(
                kind(rig.new_folder(), f"{warehouse}/{kind.__name__}", rig.store.endpoint)
            )
            for kind in kinds
        ]
        trial = Trial(rig, growler, grpc_growler, peers)
        trial.run()
    return [describe(trial, where) for describe in (commit_section, load_section, size_section)]
