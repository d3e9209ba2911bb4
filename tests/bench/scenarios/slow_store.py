"""256 writers on a store that takes one write a second to an object, as GCS does."""

from tests.bench.figures import drained_rate, failures, latency, rate
from tests.bench.load import Result
from tests.bench.report import Figure, Section, Target
from tests.bench.rig import L_MS, Rig

SECONDS = 6
WRITERS = 256
WRITE_MS = 1000 + L_MS  # The store's interval, and the write itself.
SETUPS = {
    "gRPC": ("append-grpc", 1),
    "REST": ("append-rest", 1),
    "gRPC, three replicas with --peers": ("append-grpc", 3),
}


def measure(rig: Rig) -> list[Section]:
    section = Section(f"{WRITERS} writers, one write a second, L = {L_MS} ms")
    for name, (work, count) in SETUPS.items():
        with rig.replicas("gs", count, with_peers=count > 1) as replicas:
            # Each append that fills a table over REST takes a second.
            order = {"work": work, "writers": WRITERS, "filled": 1}
            rounds: list[Result] = [
                rig.drive_replicas(replicas, seconds=SECONDS, **order) for _ in range(rig.rounds)
            ]
        throttled = [each.traffic.requests["REFUSED root"] for each in rounds]
        section.figures += [
            rate(name, rounds),
            drained_rate(name, rounds),
            latency(f"{name}, median", rounds, 50),
            Figure(f"{name}, refused by the store", "writes", list(map(float, throttled))),
        ]
        slowest = Figure("", "writes", [max(each.took_ms) / WRITE_MS for each in rounds])
        errors = Figure("", "in all", [sum(each.errors for each in rounds)])
        section.targets += [
            Target(f"{name}, slowest commit", slowest, 2, at_least=False),
            Target(f"{name}, errors", errors, 0, at_least=False),
        ]
        section.notes.append(failures(name, rounds))
    return [section]
