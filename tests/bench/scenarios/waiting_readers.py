"""A thousand readers who wait at once should share at most two storage requests."""

from typing import Any

from tests.bench.figures import failures, latency
from tests.bench.load import Order, Result
from tests.bench.report import Figure, Section, Target
from tests.bench.rig import Rig, rest_url
from tests.support import protos
from tests.support.growler import Growler

READERS = 1000
ARRIVAL_S = 0.5
DELAY_MS = 1500  # So that the last reader arrives before the first is answered.
GET_TABLE = "/growler.v1.CatalogService/GetTable"


def load_once_each(rig: Rig, growler: Growler, **order: Any) -> Result:
    return rig.run(
        Order(
            rest=[rest_url(growler)],
            grpc=[growler.grpc_address],
            tables=["t"],
            writers=READERS,
            rate=READERS / ARRIVAL_S,
            seconds=ARRIVAL_S,
            warmup=ARRIVAL_S,
            **order,
        ),
        delay_ms=DELAY_MS,
    )


def storage_requests(result: Result) -> int:
    """The registry is read once a second, whoever is waiting."""
    return result.traffic.requests.total() - result.traffic.requests["GET registry"]


def measure(rig: Rig) -> list[Section]:
    api = protos.load("growler.v1.catalog_pb2")
    results: dict[str, list[Result]] = {"REST": [], "gRPC": []}
    # The compactor's reads of the root could not be told from the catalog's.
    with rig.growler() as growler, growler.without("compactor"):
        for number in range(rig.rounds):
            namespace = f"n{number}"
            request = api.GetTableRequest(table={"namespace": [namespace], "name": "t"})
            call = {"method": GET_TABLE, "request": request.SerializeToString()}
            results["REST"].append(load_once_each(rig, growler, work="load"))
            results["gRPC"].append(
                load_once_each(rig, growler, work="call", namespace=namespace, **call)
            )
    section = Section(f"{READERS:,} readers of one table, while a read takes {DELAY_MS:,} ms")
    for name, rounds in results.items():
        served = Figure("", "readers", [each.count for each in rounds])
        requests = Figure("", "requests", [storage_requests(each) for each in rounds])
        section.figures.append(latency(f"{name}, the longest wait", rounds, 100))
        section.targets.append(Target(f"{name}, served", served, READERS, at_least=True))
        section.targets.append(Target(f"{name}, to storage", requests, 2, at_least=False))
        section.notes.append(failures(name, rounds))
    return [section]
