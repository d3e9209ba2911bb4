"""Three replicas behind round-robin, with --peers and without, beside one."""

from tests.bench.figures import Rounds, cpu, drained_rate, failures, latency, rate
from tests.bench.load import Result
from tests.bench.report import Figure, Section, Target, ratio
from tests.bench.rig import L_MS, Rig

SECONDS = 3
SNAPSHOTS = 10  # Few, as writing each one's files afterwards takes most of a round.
ONE, FORWARDING, RACING = "one replica", "three with --peers", "three without"
SETUPS = {ONE: (1, False), FORWARDING: (3, True), RACING: (3, False)}


def slowest_share(label: str, rounds: Rounds) -> Figure:
    """The commits of the slowest writer, over those of the average one."""
    samples = [100 * min(each.by_writer) * len(each.by_writer) / each.count for each in rounds]
    return Figure(label, "%", samples)


def refused_writes(label: str, rounds: Rounds) -> Figure:
    counts = [each.traffic.requests for each in rounds]
    return Figure(label, "%", [100 * each["REFUSED root"] / each["PUT root"] for each in counts])


def compare(rig: Rig, door: str, writers: int) -> Section:
    found: dict[str, list[Result]] = {name: [] for name in SETUPS}
    order = {"work": f"append-{door.lower()}", "writers": writers, "filled": SNAPSHOTS}
    for number in range(rig.rounds):
        # No target rests on the racing replicas, so they get one round.
        for name in SETUPS if number == 0 else (ONE, FORWARDING):
            count, with_peers = SETUPS[name]
            with rig.replicas("s3", count, with_peers=with_peers) as replicas:
                result = rig.drive_replicas(replicas, seconds=SECONDS, retained=SNAPSHOTS, **order)
            found[name].append(result)
    section = Section(
        f"Replicas: {writers} writers over {door}, {SNAPSHOTS} snapshots, L = {L_MS} ms"
    )
    for name, rounds in found.items():
        section.figures += [
            rate(name, rounds),
            drained_rate(name, rounds),
            latency(f"{name}, slowest commit", rounds, 100),
            cpu(f"{name}, catalogs' CPU for a commit", rounds, "catalog"),
            refused_writes(f"{name}, writes that lost a race", rounds),
        ]
        section.notes.append(failures(name, rounds))
    section.figures.append(slowest_share(f"{RACING}, slowest writer's share", found[RACING]))
    kept = ratio("", rate("", found[FORWARDING]), rate("", found[ONE]))
    share = slowest_share("", found[FORWARDING])
    section.targets += [
        Target(f"{FORWARDING}, over one", kept, 0.7, at_least=True),
        Target(f"{FORWARDING}, slowest writer's share", share, 50, at_least=True),
    ]
    return section


def measure(rig: Rig) -> list[Section]:
    return [compare(rig, "gRPC", 256), compare(rig, "REST", 64)]
