"""Beside the reference server, with all on local disk. Nessie can't keep a warehouse there."""

from tests.bench.contest import compare
from tests.bench.peers import PEERS, Nessie
from tests.bench.report import Section
from tests.bench.rig import Rig


def measure(rig: Rig) -> list[Section]:
    kinds = [kind for kind in PEERS if kind is not Nessie]
    return compare(rig, "in a folder", rig.new_folder().as_uri(), kinds)
