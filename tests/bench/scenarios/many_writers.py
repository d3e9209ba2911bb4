"""Writers on their own tables on a slow store, beside one write for each commit."""

from tests.bench.figures import Rounds, cpu, drained_rate, failures, harness_load, rate
from tests.bench.load import Result
from tests.bench.report import Figure, Section, Target, ratio
from tests.bench.rig import GROWLER_PROCESSES, L_MS, Rig

SECONDS = 8
GRPC_WRITERS, REST_WRITERS = 256, 64


def share_of_limit(rounds: Rounds, writers: int) -> Figure:
    return Figure("", "%", [100 * each.rate / (writers * 1000 / L_MS) for each in rounds])


def measure(rig: Rig) -> list[Section]:
    grpc: list[Result] = []
    rest: list[Result] = []
    baseline: list[Result] = []
    for _ in range(rig.rounds):
        with rig.growler() as growler:
            grpc += [rig.drive(growler, work="append-grpc", writers=GRPC_WRITERS, seconds=SECONDS)]
        with rig.growler() as growler:
            rest += [rig.drive(growler, work="append-rest", writers=REST_WRITERS, seconds=SECONDS)]
        # More writers would only make its queue longer.
        baseline.append(rig.drive_baseline(writers=8, seconds=SECONDS / 4))
    over_grpc, over_rest = (
        f"Growler, {GRPC_WRITERS} over gRPC",
        f"Growler, {REST_WRITERS} over REST",
    )
    grpc_rate, baseline_rate = rate(over_grpc, grpc), rate("One write for each commit", baseline)
    figures = [
        grpc_rate,
        drained_rate(over_grpc, grpc),
        rate(over_rest, rest),
        drained_rate(over_rest, rest),
        baseline_rate,
        ratio("gRPC drained, over the baseline", drained_rate("", grpc), baseline_rate),
        cpu("Growler's CPU for a gRPC commit", grpc, *GROWLER_PROCESSES),
        cpu("Growler's CPU for a REST commit", rest, *GROWLER_PROCESSES),
    ]
    targets = [
        Target("gRPC, share of N/L", share_of_limit(grpc, GRPC_WRITERS), 45, at_least=True),
        Target("gRPC over the baseline", ratio("", grpc_rate, baseline_rate), 100, at_least=True),
        Target("REST, share of N/L", share_of_limit(rest, REST_WRITERS), 40, at_least=True),
    ]
    notes = [failures("gRPC", grpc), failures("REST", rest), harness_load("gRPC", grpc)]
    return [Section(f"Writers on their own tables, L = {L_MS} ms", figures, targets, notes)]
