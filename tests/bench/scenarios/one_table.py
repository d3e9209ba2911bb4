"""Many writers on one table: gRPC appends beside an engine's refresh-and-retry."""

from tests.bench.figures import drained_rate, failures, rate
from tests.bench.load import Result
from tests.bench.report import Figure, Section, Target, ratio
from tests.bench.rig import L_MS, Rig

WRITERS = 64
# These writers merge no manifests, and a list holds 25,000 at most.
SECONDS = 5


def measure(rig: Rig) -> list[Section]:
    grpc: list[Result] = []
    rest: list[Result] = []
    for _ in range(rig.rounds):
        for work, rounds in (("append-grpc", grpc), ("append-rest", rest)):
            with rig.growler() as growler:
                rounds.append(
                    rig.drive(
                        growler, work=work, writers=WRITERS, tables=["shared"], seconds=SECONDS
                    )
                )
    appends, retries = rate("Growler, gRPC appends", grpc), rate("Refresh and retry, REST", rest)
    figures = [
        appends,
        drained_rate(appends.label, grpc),
        retries,
        ratio("gRPC drained, over refresh and retry", drained_rate("", grpc), retries),
        Figure("the next REST load", "ms", [each.drain_seconds * 1000 for each in grpc]),
        Figure("  files written", "", [r.drain_traffic.requests["PUT file"] for r in grpc]),
        Figure("  their size", "MB", [r.drain_traffic.bytes["PUT file"] / 1e6 for r in grpc]),
    ]
    conflicts = Figure("", "", [each.conflicts for each in grpc])
    targets = [
        Target("gRPC conflicts", conflicts, 0, at_least=False),
        Target("gRPC over refresh and retry", ratio("", appends, retries), 30, at_least=True),
    ]
    notes = [failures("gRPC", grpc), failures("REST", rest)]
    return [Section(f"{WRITERS} writers on one table, L = {L_MS} ms", figures, targets, notes)]
