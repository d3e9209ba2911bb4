"""`growler verify`, `backup` and `restore`, and accounts whose sum shows a torn copy."""

import itertools
import threading
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from tests.support.client import Client, set_properties, update_table, uuid7
from tests.support.growler import VENDOR_FLAGS, Growler, run_growler
from tests.support.system import wait_for

ACCOUNTS = [f"t{number}" for number in range(24)]
SMALL_ROOT = {"growler.root.max-bytes": "2048", "growler.derived-files": "on-load"}


def recover(
    *arguments: object, exit_code: int = 0, environment: Mapping[str, str] | None = None
) -> str:
    """Runs one of the three commands, and returns all that it printed."""
    result = run_growler(*map(str, arguments), *VENDOR_FLAGS, environment=environment)
    assert result.returncode == exit_code, result.stdout + result.stderr
    return result.stdout + result.stderr


def fold(growler: Growler, catalog: str = "") -> None:
    """A compaction that loses to another leaves the frames that that one carried over."""

    def is_folded() -> bool:
        root = growler.compact(catalog)
        return bool(root.log_frames == root.log_segment_bytes == 0)

    wait_for(is_folded, "the log to be folded")


def open_accounts(growler: Growler) -> None:
    """Makes the tables, in several segments."""
    client = Client(growler)
    client.UpdateCatalog(properties={"set": SMALL_ROOT})
    client.create_tables("db", *ACCOUNTS)
    changes = [update_table(f"db.{name}", set_properties(balance="0")) for name in ACCOUNTS]
    client.commit(*changes, request_id=uuid7())
    fold(growler)


def balances(client: Client) -> dict[str, int]:
    return {name: int(client.properties(f"db.{name}")["balance"]) for name in ACCOUNTS}


@contextmanager
def transfers(replicas: Sequence[Growler]) -> Iterator[dict[str, int]]:
    """Each writer moves ever more between two accounts of its own, while the log is folded and
    collected without a pause. Gives the acknowledged balance of each receiving account."""
    received = dict.fromkeys(ACCOUNTS[:3], 0)
    over = threading.Event()

    def transfer(writer: int) -> None:
        client = Client(replicas[writer % len(replicas)])
        payee, payer = ACCOUNTS[writer], ACCOUNTS[-1 - writer]
        for amount in itertools.takewhile(lambda _: not over.is_set(), itertools.count(1)):
            client.commit(
                update_table(f"db.{payee}", set_properties(balance=str(amount))),
                update_table(f"db.{payer}", set_properties(balance=str(-amount))),
                request_id=uuid7(),
            )
            received[payee] = amount

    def compact() -> None:
        while not over.is_set():
            replicas[0].compact()

    with ThreadPoolExecutor(len(received) + 1) as pool:
        workers = [pool.submit(transfer, each) for each in range(len(received))]
        workers.append(pool.submit(compact))
        try:
            wait_for(
                lambda: all(received.values()) or any(each.done() for each in workers),
                "every writer to commit",
            )
            yield received
        finally:
            over.set()
        for worker in workers:
            worker.result()
