"""Eight writers on two `growler up`, which are killed in turn."""

import itertools
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import grpc
import requests

from tests.support.client import (
    Client,
    add_snapshot,
    main_is_at,
    reason_of,
    set_properties,
    update_table,
    uuid7,
)
from tests.support.growler import Growler
from tests.support.system import wait_for

WRITERS = 8
TABLES = ("race.left", "race.right")


class Race:
    """Every commit changes both tables, and leaves a mark of its own on each."""

    def __init__(self, replicas: list[Growler]) -> None:
        self.replicas = replicas
        self.marked: list[str] = []  # Acknowledged.
        self.snapshots: list[int] = []
        self.rejected: list[int] = []
        self.progress = [0] * WRITERS
        self.over = threading.Event()

    def mark_over_rest(self, writer: int) -> None:
        """As a stock engine does, it takes a lost reply for an unknown outcome and goes on."""
        growler = self.replicas[writer % 2]
        for number in itertools.takewhile(lambda _: not self.over.is_set(), itertools.count()):
            mark = f"rest-{writer}-{number}"
            updates = [{"action": "set-properties", "updates": {mark: "x"}}]
            changes = [
                {
                    "identifier": {"namespace": ["race"], "name": table.partition(".")[2]},
                    "requirements": [],
                    "updates": updates,
                }
                for table in TABLES
            ]
            try:
                reply = growler.rest("POST", "transactions/commit", json={"table-changes": changes})
            except requests.RequestException:
                self.over.wait(0.02)
                continue
            assert reply.status_code in (204, 500, 503), reply.text
            assert reply.headers.get("Growler-Reason") not in ("INTERNAL", "STORE_DAMAGED")
            if reply.ok:
                self.marked.append(mark)
                self.progress[writer] += 1

    def _settle(self, call: Callable[..., Any], *arguments: Any, **fields: Any) -> Any:
        """Sends the same request until it has an outcome."""
        while True:
            try:
                return call(*arguments, **fields)
            except grpc.RpcError as error:
                passing = error.code() == grpc.StatusCode.UNAVAILABLE
                if not passing and reason_of(error) != "COMMIT_STATE_UNKNOWN":
                    raise

    def mark_over_grpc(self, writer: int) -> None:
        client = Client(self.replicas[writer % 2])
        while not self.over.is_set():
            mark = f"grpc-{writer}-{self.progress[writer]}"
            changes = [update_table(table, set_properties(**{mark: "x"})) for table in TABLES]
            self._settle(client.commit, *changes, request_id=uuid7())
            self.marked.append(mark)
            self.progress[writer] += 1

    def extend_main(self, writer: int) -> None:
        """Competes to add the next snapshot, so a lost update would fork the line."""
        client = Client(self.replicas[writer % 2])
        while not self.over.is_set():
            seen = self._settle(client.table, TABLES[0], referenced_snapshots_only=True).metadata
            parent = seen.current_snapshot_id or None
            own = self.progress[writer] * WRITERS + writer + 1
            updates = add_snapshot(own, seen.last_sequence_number + 1, parent_snapshot_id=parent)
            changes = [
                update_table(table, *updates, requires=(main_is_at(parent),)) for table in TABLES
            ]
            try:
                self._settle(client.commit, *changes, request_id=uuid7())
                self.snapshots.append(own)
            except grpc.RpcError as error:
                assert reason_of(error) == "REQUIREMENT_FAILED", error
                self.rejected.append(own)
            self.progress[writer] += 1

    def run(self, *upsets: Callable[[], object], commits_between: int = 5) -> None:
        """Every writer makes progress before, between and after the upsets."""
        roles = [self.mark_over_rest] * 2 + [self.mark_over_grpc] * 2 + [self.extend_main] * 4
        with ThreadPoolExecutor(WRITERS) as pool:
            writers = [pool.submit(role, number) for number, role in enumerate(roles)]

            def await_progress() -> None:
                goals = [count + commits_between for count in self.progress]
                wait_for(
                    lambda: (
                        any(writer.done() for writer in writers)
                        or all(map(int.__ge__, self.progress, goals))
                    ),
                    "every writer to commit",
                )

            try:
                for upset in upsets:
                    await_progress()
                    upset()
                await_progress()
            finally:
                self.over.set()
            for writer in writers:
                writer.result()

    def check(self, growler: Growler) -> None:
        client = Client(growler)
        left, right = (client.table(table, ensure_files=True).metadata for table in TABLES)
        assert set(self.marked) <= set(left.properties)
        assert left.properties == right.properties
        line = [snapshot.snapshot_id for snapshot in left.snapshots]
        assert line == [snapshot.snapshot_id for snapshot in right.snapshots]
        assert sorted(line) == sorted(self.snapshots)
        assert [snapshot.parent_snapshot_id for snapshot in left.snapshots] == [0, *line[:-1]]
        assert self.snapshots and self.rejected


def race_with_kills(first: Growler, second: Growler) -> None:
    """Fails if an acknowledged commit is lost, or a refused or partial one is found."""
    client = Client(first)
    client.create_tables("race", "left", "right")
    client.configure({"max.append.count": 20, "max.append.size": 20000})

    def kill_both() -> None:
        first.kill()
        second.kill()
        first.start()
        second.start()

    def kill_first() -> None:
        first.kill()
        first.start()

    race = Race([first, second])
    race.run(
        kill_first,
        lambda: second.kill_service("catalog"),
        lambda: first.kill_service("vendor"),
        second.restart,
        kill_both,
    )
    race.check(first)
    race.check(second.restart())
