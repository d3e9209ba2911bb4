"""A purge that is killed, paused, run twice or refused by storage."""

import contextlib
import threading
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from tests.support.client import Client, new_table, refused, set_properties, update_table
from tests.support.manifests import MODES, SharedTable, configure, local
from tests.support.mocks.aws import Aws, Key
from tests.support.system import TIMEOUT_S, files_under, wait_for
from tests.support.vending import with_table

PLACE = "s3://lake/t"


class HoldingAws(Aws):
    """Holds one file's deletion by the root key until it is let go, as a pause would."""

    def __init__(self):
        super().__init__()
        self.buckets = {"lake": {}}
        self.is_holding, self.let_go = threading.Event(), threading.Event()

    def _answer(self, request):
        is_held = request.method == "DELETE" and "/t/metadata/00003-" in request.path
        if is_held and self.signer_of(request) is self.root:
            self.is_holding.set()
            self.let_go.wait(TIMEOUT_S)
        return super()._answer(request)

    def another_environment(self):
        key = self.add_key(Key("another"))
        return {**self.site, "AWS_ACCESS_KEY_ID": key.id, "AWS_SECRET_ACCESS_KEY": key.secret}

    def files(self, folder):
        with self.lock:
            return [name for name in self.buckets["lake"] if name.startswith(f"{folder}/")]


@pytest.fixture
def aws():
    with HoldingAws() as server:
        yield server
        server.let_go.set()


@pytest.fixture
def first(start_growler, aws):
    """A Growler that purges at once, with `db.t` in eight files and `db.beside` in one."""
    growler = start_growler(environment=aws.environment)
    configure(growler, MODES["pointer"])
    client = with_table(growler, {"growler.undrop.retention-ms": "0"}, PLACE)
    client.CreateTable(**new_table("db.beside", location=f"{PLACE}2"))
    for number in range(7):
        client.commit(update_table("db.t", set_properties(n=str(number))))
    assert len(aws.files("t")) == 8
    return growler


@contextlib.contextmanager
def purge_under_way(growler, aws):
    with ThreadPoolExecutor() as pool:
        dropping = pool.submit(Client(growler).drop, "db.t", purge=True)
        try:
            assert aws.is_holding.wait(TIMEOUT_S)
            yield dropping
        finally:
            aws.let_go.set()


def check_closed(client, why):
    """Not even a longer time takes the purge back."""
    client.keep_dropped_tables(2**63 - 1)
    with refused("TABLE_NOT_FOUND", "its purge has begun"):
        client.undrop(client.last_dropped_id(), "db.t")
    with refused("INVALID_ARGUMENT", why):
        client.CreateTable(**new_table("db.t", location=PLACE))


def test_a_purge_that_is_killed_is_irreversible_and_is_resumed(start_growler, first, aws):
    with purge_under_way(first, aws) as dropping:
        wait_for(lambda: len(aws.files("t")) < 8, "a file to go")
        check_closed(Client(first), "db.t, which is being purged")
        first.kill()
        assert dropping.exception().code() == grpc.StatusCode.UNAVAILABLE
        assert len(aws.files("t")) >= 2

        client = Client(start_growler(environment=aws.another_environment()))
        wait_for(lambda: client.dropped() == [("db.t", "PURGED")], "the compactor")
        assert (aws.files("t"), len(aws.files("t2"))) == ([], 1)
        check_closed(client, "closed for a day")
        client.CreateTable(**new_table("db.t", location=f"{PLACE}3"))


def test_the_place_stays_closed_until_a_paused_purger_has_finished_too(start_growler, first, aws):
    with first.without("compactor"), purge_under_way(first, aws) as dropping:
        client = Client(start_growler(environment=aws.another_environment()))
        wait_for(lambda: client.dropped() == [("db.t", "PURGED")], "the second purger")
        assert aws.files("t") == []
        check_closed(client, "may yet go on")
        aws.let_go.set()
        dropping.result()
    assert client.dropped() == []
    client.CreateTable(**new_table("db.t", location=PLACE))
    first.compact()
    assert (len(aws.files("t")), len(aws.files("t2"))) == (1, 1)


def test_a_purge_that_storage_refuses_keeps_the_way_to_what_is_left(growler, client):
    configure(growler, MODES["pointer"])
    table = SharedTable(growler)
    for number in range(3):
        table.append([number])
    folder = local(table.created.location())
    stuck = next(folder.rglob("*.parquet"))
    stuck.unlink()
    (stuck / "in the way").mkdir(parents=True)
    client.keep_dropped_tables(0)
    with growler.without("compactor"):
        client.drop("db.events", purge=True)
        assert client.dropped() == [("db.events", "PURGING")]
        wait_for(lambda: "a purge is left for the compactor" in growler.log, "the warning")
        (stuck / "in the way").rmdir()
        stuck.rmdir()
        stuck.write_text("rows")
    growler.compact()
    assert files_under(folder) == {}
