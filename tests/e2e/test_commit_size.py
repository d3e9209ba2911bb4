"""The bytes that an append adds to the root. `tools/bench commit_bytes` prints them."""

import pytest

from tests.bench.commit_size import measure
from tests.support.manifests import SharedTable, frame_sizes, root_of


@pytest.mark.parametrize(
    ("writer", "version", "at", "most", "writes"),
    [
        ("gRPC", 2, 10, 215, 1),
        ("gRPC", 3, 10_000, 225, 1),
        ("REST, PyIceberg", 2, 10, 300, 2),
        ("REST, Spark", 3, 10_000, 300, 2),
    ],
)
def test_a_typical_append(growler, writer, version, at, most, writes):
    cost = measure(growler, "lists", writer, version=version, at=at, runs=2)
    assert max(cost.root_bytes) <= most and cost.writes == writes


def test_real_writers_that_take_turns(growler, store):
    table = SharedTable(growler, partitioned=True)
    for id in range(0, 20, 2):
        table.stock_append([id])
        table.append([id + 1])
    last_ten = frame_sizes(root_of(store))[-10:]
    assert max(last_ten[0::2]) <= 300 and max(last_ten[1::2]) <= 380
