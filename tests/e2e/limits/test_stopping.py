"""SIGTERM drains: a call finishes, or is told to come back and has changed nothing."""

import collections
import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

import grpc
import requests

from tests.support import protos
from tests.support.growler import RECONNECT_QUICKLY, Growler
from tests.support.services import service
from tests.support.system import TIMEOUT_S, free_port, wait_for

RESTARTS = 30


class Writers:
    """Each request makes a namespace of its own, and is never sent again."""

    def __init__(self, catalog):
        self.catalog = catalog
        self.outcomes = collections.defaultdict(set)
        self.over = threading.Event()

    def names(self, writer):
        numbers = itertools.takewhile(lambda _: not self.over.is_set(), itertools.count())
        return (f"w{writer}-{number}" for number in numbers)

    def over_grpc(self, writer):
        """Eight calls at a time, on a connection of its own, so that some always arrive late."""
        options = [("grpc.use_local_subchannel_pool", 1), *RECONNECT_QUICKLY]
        with grpc.insecure_channel(self.catalog.grpc_address, options) as channel:
            create = protos.load("growler.v1.catalog_pb2_grpc").CatalogServiceStub(channel)
            request = protos.messages().CreateNamespaceRequest
            names = self.names(writer)
            while batch := list(itertools.islice(names, 8)):
                calls = [
                    create.CreateNamespace.future(
                        request(namespace=[name]), timeout=TIMEOUT_S, wait_for_ready=True
                    )
                    for name in batch
                ]
                for name, call in zip(batch, calls, strict=True):
                    self.outcomes[call.code().name].add(name)

    def over_rest(self, writer, url):
        with requests.Session() as session:
            for name in self.names(writer):
                try:
                    reply = session.post(url, json={"namespace": [name]}, timeout=TIMEOUT_S)
                    self.outcomes[reply.status_code].add(name)
                except requests.ConnectionError:
                    self.outcomes["no connection"].add(name)
                    self.over.wait(0.01)

    def await_both_kinds(self):
        goals = {kind: len(self.outcomes[kind]) + 3 for kind in ("OK", 200)}
        wait_for(lambda: all(len(self.outcomes[k]) >= n for k, n in goals.items()), "commits")


def test_restarts_under_busy_writers_leave_no_call_in_doubt(store, tmp_path):
    catalog = Growler(store, tmp_path)
    while catalog.http_port == catalog.grpc_port:
        catalog.http_port, catalog.grpc_port = free_port(), free_port()
    flags = [f"--store={store}", f"--port={catalog.http_port}", f"--grpc-port={catalog.grpc_port}"]
    with service("catalog", tmp_path, flags):
        url = catalog.rest("GET", "namespaces").url
    writers = Writers(catalog)
    with ThreadPoolExecutor(6) as pool:
        running = [pool.submit(writers.over_grpc, number) for number in range(4)]
        running += [pool.submit(writers.over_rest, number, url) for number in (4, 5)]
        try:
            for _ in range(RESTARTS):
                with service("catalog", tmp_path, flags):
                    writers.await_both_kinds()
        finally:
            writers.over.set()
        with service("catalog", tmp_path, flags):
            for writer in running:
                writer.result()
            stored = {each[0] for each in catalog.rest("GET", "namespaces").json()["namespaces"]}
    outcomes = writers.outcomes
    assert set(outcomes) <= {"OK", "UNAVAILABLE", 200, 503, "no connection"}
    assert outcomes["UNAVAILABLE"]
    assert stored == outcomes["OK"] | outcomes[200]
