"""As many_tables, with 1,000,000. It takes far longer, and many gigabytes."""

from tests.bench.report import Section
from tests.bench.rig import Rig
from tests.bench.scenarios.many_tables import compare

BY_DEFAULT = False


def measure(rig: Rig) -> list[Section]:
    return compare(rig, (100, 1_000_000))
