"""Replicas without --peers race, and a busy one starves no other."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

from tests.support.client import Client, set_properties, update_table, uuid7
from tests.support.mocks.aws import Aws, Key
from tests.support.system import wait_for


class Distance(Aws):
    """The far replica's writes are slow, and until it writes to the registry, always too slow."""

    def __init__(self):
        super().__init__()
        self.buckets = {"lake": {}}
        self.far = self.add_key(Key("far"))
        self.near_writes = self.far_writes = 0
        self.has_asked = False

    def _answer(self, request):
        is_far = self.far.id in request.headers.get("authorization", "")
        name = request.path.rpartition("/")[2] if request.method == "PUT" else None
        self.has_asked |= is_far and name == "registry"
        if is_far and name == "root":
            self.far_writes += 1
            before = self.near_writes
            wait_for(lambda: self.has_asked or self.near_writes > before, "a rival's write")
            time.sleep(0.04)
        response = super()._answer(request)
        self.near_writes += not is_far and name == "root"
        return response


def test_a_replica_that_keeps_losing_asks_for_a_turn_and_gets_one(start_growler):
    with Distance() as aws:
        near = start_growler("s3://lake/state", environment=aws.environment)
        key = {"AWS_ACCESS_KEY_ID": aws.far.id, "AWS_SECRET_ACCESS_KEY": aws.far.secret}
        far = start_growler("s3://lake/state", environment=aws.environment | key)
        busy, over = Client(near), threading.Event()
        busy.create_tables("db", "t")
        busy.UpdateCatalog(properties={"set": {"growler.derived-files": "on-load"}})

        def stream():
            while not over.is_set():
                busy.commit(update_table("db.t", set_properties(latest=uuid7())))

        with ThreadPoolExecutor(4) as pool:
            streams = [pool.submit(stream) for _ in range(4)]
            try:
                Client(far).CreateNamespace(namespace=["far"])
            finally:
                over.set()
            for each in streams:
                each.result()
        assert aws.has_asked and aws.far_writes > 3
        assert busy.namespaces() == ["db", "far"]
        near.stop()
        far.stop()
