"""Beside every peer, with state on local disk and the warehouse in the store, with no delay."""

from tests.bench.contest import compare
from tests.bench.peers import PEERS
from tests.bench.report import Section
from tests.bench.rig import Rig


def measure(rig: Rig) -> list[Section]:
    return compare(rig, "on S3", "s3://bench/warehouse", PEERS)
