"""Rounds of work that leave a catalog no larger than they found it."""

import itertools
from collections.abc import Callable

import grpc

from tests.support import iceberg_rest, protos
from tests.support.client import (
    add_snapshot,
    new_table,
    update_table,
    uuid7,
)
from tests.support.growler import Growler
from tests.support.iceberg_rest import SCHEMA, TABLES, Rest, append, commit
from tests.support.mocks.oss import Oss
from tests.support.system import TIMEOUT_S
from tests.support.vending import UNCACHED, config_of, with_table

EVENTS_KEPT = 10_000  # For Watch. Memory grows until there are so many.
EVENTS_PER_ROUND = 6
SNAPSHOTS_KEPT = 10
SETTINGS = {
    "credential-providers": "oss-token",
    "oss-role-arn": Oss.role_arn,
    "fileio.catalog.committed.retention.ms": "5000",
    "fileio.catalog.max.append.count": "500",
    "growler.undrop.retention-ms": "2000",
    **UNCACHED,
}


class Workload:
    """The state is in a folder, and the table `db.t` in a cloud, which keeps the vendor busy."""

    def __init__(self, growler: Growler, oss: Oss) -> None:
        self.growler = growler
        self.oss = oss
        self.client = with_table(growler, SETTINGS, "oss://lake/t")
        self.rest = Rest(f"{growler.iceberg_url}/v1/main")
        self.numbers = itertools.count(1)
        tidy = {"write.metadata.delete-after-commit.enabled": "true"}
        for name in ("over-rest", "over-grpc"):
            self.client.CreateTable(**new_table(f"db.{name}", properties=tidy))
        self.kinds: list[Callable[[int], None]] = [
            self.commit_over_rest,
            self.commit_over_grpc,
            self.create_and_drop,
            self.watch_on_a_new_connection,
            self.use_the_vendor,
        ]

    def fill_history(self) -> None:
        """With these same rounds, as an event's size depends on its kind."""
        for _ in range(EVENTS_KEPT // EVENTS_PER_ROUND + 1):
            self.run_round()

    def run_round(self) -> None:
        number = next(self.numbers)
        for kind in self.kinds:
            kind(number)

    def commit_over_rest(self, number: int) -> None:
        expiry = {"action": "remove-snapshots", "snapshot-ids": [number - SNAPSHOTS_KEPT]}
        body = commit(*append(number, number, number - 1 or None), expiry)
        path = f"{TABLES}/over-rest"
        self.rest.ok("POST", path, body, headers={"Idempotency-Key": uuid7()})
        loaded = self.growler.rest("GET", path).json()  # On new connections.
        assert len(loaded["metadata"]["snapshots"]) == min(number, SNAPSHOTS_KEPT)

    def commit_over_grpc(self, number: int) -> None:
        updates = add_snapshot(number, number, parent_snapshot_id=number - 1 or None)
        expiry = {"remove_snapshots": {"snapshot_ids": [number - SNAPSHOTS_KEPT]}}
        self.client.commit(update_table("db.over-grpc", *updates, expiry), request_id=uuid7())
        assert self.client.table("db.over-grpc").metadata.current_snapshot_id == number

    def create_and_drop(self, number: int) -> None:
        name = f"passing-{number}"
        self.rest.ok("POST", TABLES, {"name": name, "schema": SCHEMA})
        self.rest.ok("POST", f"{TABLES}/{name}", commit(iceberg_rest.set_properties(seen="yes")))
        self.client.drop(f"db.{name}", purge=True)
        assert self.rest.send("GET", f"{TABLES}/{name}").status_code == 404

    def watch_on_a_new_connection(self, number: int) -> None:
        own = [("grpc.use_local_subchannel_pool", 1)]
        with grpc.insecure_channel(self.growler.grpc_address, own) as channel:
            stub = protos.load("growler.v1.catalog_pb2_grpc").CatalogServiceStub(channel)
            stream = stub.Watch(self.client.request("Watch"), timeout=TIMEOUT_S)
            next(stream)
            self.client.UpdateNamespace(namespace=["db"], properties={"set": {"at": str(number)}})
            assert any(reply.events for reply in stream)

    def use_the_vendor(self, _: int) -> None:
        assert config_of(self.client)["client.security-token"]
        self.oss.requests.clear()
