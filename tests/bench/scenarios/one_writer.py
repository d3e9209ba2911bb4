"""One writer on a slow store: a commit should take one round trip."""

from tests.bench.figures import failures, latency
from tests.bench.load import Result
from tests.bench.report import Section, Target
from tests.bench.rig import L_MS, Rig

SECONDS = 4


def measure(rig: Rig) -> list[Section]:
    grpc: list[Result] = []
    rest: list[Result] = []
    bare: list[Result] = []
    with rig.growler() as growler:
        for _ in range(rig.rounds):
            grpc.append(rig.drive(growler, work="append-grpc", writers=1, seconds=SECONDS))
            rest.append(rig.drive(growler, work="append-rest", writers=1, seconds=SECONDS))
            bare.append(rig.drive_baseline(writers=1, seconds=SECONDS))
    return [
        Section(
            f"One writer, L = {L_MS} ms",
            [
                latency("a bare conditional write, median", bare, 50),
                latency("gRPC, p99", grpc, 99),
                latency("REST, p99", rest, 99),
            ],
            [
                Target("gRPC, median", latency("", grpc, 50), L_MS + 3, at_least=False),
                Target("REST, median", latency("", rest, 50), 1.15 * L_MS, at_least=False),
            ],
            [failures("gRPC", grpc), failures("REST", rest)],
        )
    ]
