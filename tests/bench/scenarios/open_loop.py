"""gRPC commits that arrive on a schedule, for five minutes, with all that compaction costs."""

from collections import Counter

from tests.bench.figures import cpu, drained_rate, failures, harness_load, latency, rate
from tests.bench.load import Result
from tests.bench.report import Figure, Section, Target
from tests.bench.rig import GROWLER_PROCESSES, L_MS, Rig, memory_mb, processes_of

RATE = 3000
SECONDS = 300
LIGHTER_RATE, LIGHTER_SECONDS = 1500, 60  # To tell the protocol from a shortage of cores.
# Enough that a writer's next commit is not due until 200 ms after its last.
WRITERS = 600
# S3 Standard in us-east-1, in dollars for a million requests. A DELETE is free.
PRICES = {"PUT": 5.0, "LIST": 5.0, "GET": 0.4, "HEAD": 0.4}


def storage_figures(result: Result) -> list[Figure]:
    counts: Counter[tuple[str, str]] = Counter()
    for key, count in (result.traffic.requests + result.drain_traffic.requests).items():
        method, kind = key.split()
        if method in PRICES:
            counts["table files" if kind == "file" else "state", method] += count
    each = {key: count / result.count for key, count in sorted(counts.items())}
    figures = [
        Figure(f"{method}s of {what}, for a million commits", "", [round(share * 1e6)])
        for (what, method), share in each.items()
    ]
    for wanted in ("state", "table files"):
        price = sum(PRICES[of] * share for (what, of), share in each.items() if what == wanted)
        figures.append(Figure(f"list price of those of {wanted}", "$", [price]))
    return figures


def measure_rate(rig: Rig, per_second: int, seconds: int) -> Section:
    """One round, for its length."""
    with rig.growler() as growler:
        result = rig.drive(
            growler, work="append-grpc", writers=WRITERS, rate=per_second, seconds=seconds, warmup=3
        )
        memory = memory_mb(pid for pids in processes_of(growler).values() for pid in pids)
    rounds = [result]
    written = result.traffic.bytes + result.drain_traffic.bytes
    figures = [
        rate("acknowledged", rounds),
        drained_rate("acknowledged", rounds),
        latency("median", rounds, 50),
        latency("p99.9", rounds, 99.9),
        cpu("CPU for a commit, all processes", rounds, *GROWLER_PROCESSES),
        cpu("  the catalog's", rounds, "catalog"),
        cpu("  the compactor's", rounds, "compactor"),
        *(
            Figure(
                f"bytes written for a commit: {kind}s", "B", [written[f"PUT {kind}"] / result.count]
            )
            for kind in ("root", "segment", "file")
        ),
        *storage_figures(result),
        Figure("memory afterwards", "MB", [memory]),
    ]
    target = Target("p99", latency("", rounds, 99), 2.5 * L_MS, at_least=False)
    title = (
        f"Open loop: {per_second:,} gRPC commits a second for {result.seconds:.0f} s, L = {L_MS} ms"
    )
    notes = [failures("gRPC", rounds), harness_load("gRPC", rounds)]
    notes.append("A snapshot that expires before its manifest list is written saves that PUT.")
    return Section(title, figures, [target], notes)


def measure(rig: Rig) -> list[Section]:
    return [measure_rate(rig, RATE, SECONDS), measure_rate(rig, LIGHTER_RATE, LIGHTER_SECONDS)]
