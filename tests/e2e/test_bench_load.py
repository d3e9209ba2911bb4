"""The benchmarks' load generator and store, briefly. Nothing here is timed."""

import subprocess

import pytest
import requests

from tests.bench.load import Order, run_load
from tests.bench.rig import Rig, rest_url
from tests.bench.store import Store
from tests.support.system import REPOSITORY, TIMEOUT_S, find_program


@pytest.fixture
def rig(tmp_path):
    with Store() as store:
        yield Rig(tmp_path, store, rounds=1, length=1)


def test_the_generators_own_tests_pass():
    folder = REPOSITORY / "tests/bench/generator"
    subprocess.run([find_program("go"), "-C", folder, "test", "."], check=True)


@pytest.mark.parametrize("work", ["append-grpc", "append-rest"])
def test_a_load_leaves_what_it_counted_with_its_files(rig, work):
    with rig.growler() as growler:
        order = {"work": work, "writers": 8, "namespace": "n", "filled": 20, "retained": 20}
        result = rig.drive(growler, seconds=1, warmup=0, **order)
        tables = [growler.rest("GET", f"namespaces/n/tables/t{n}").json() for n in range(8)]
    assert (result.errors, result.conflicts) == (0, 0)
    sequences = [table["metadata"]["last-sequence-number"] for table in tables]
    assert sequences == [20 + count for count in result.by_writer]
    assert 0 < result.traffic.requests["PUT root"] < result.count
    for table in tables:
        key = table["metadata-location"].removeprefix("s3://")
        stored = requests.get(f"{rig.store.endpoint}/{key}", timeout=TIMEOUT_S)
        assert stored.json() == table["metadata"]


def test_a_load_fails_if_an_acknowledged_commit_is_gone(rig):
    class Rollback:
        def __enter__(self):
            pass

        def __exit__(self, *_):
            table = "namespaces/n/tables/t"
            first = growler.rest("GET", table).json()["metadata"]["snapshots"][0]["snapshot-id"]
            back = {"action": "set-snapshot-ref", "ref-name": "main", "type": "branch"}
            body = {"requirements": [], "updates": [back | {"snapshot-id": first}]}
            growler.rest("POST", table, json=body).raise_for_status()

    with rig.growler() as growler, pytest.raises(RuntimeError, match="generator exited with 1"):
        order = Order(
            work="append-rest",
            rest=[rest_url(growler)],
            writers=1,
            seconds=0.1,
            warmup=0,
            namespace="n",
            tables=["t"],
            filled=2,
        )
        run_load(order, rig.store, meanwhile=Rollback)


def test_the_baseline_spends_one_write_on_each_commit(rig):
    result = rig.drive_baseline(writers=4, seconds=0.3)
    assert result.traffic.requests["PUT root"] == result.count > 0
    assert result.errors == 0
