"""Growler against Iceberg's reference REST server. docs/compatibility.md describes the test."""

import re
from itertools import product

import pytest

from tests.interop.differential.differences import DIFFERENCES
from tests.interop.differential.history import History, Servers
from tests.support.iceberg_rest import Rest, compact, new_catalog
from tests.support.reference import reference_server
from tests.support.system import REPOSITORY

SHARED_UPDATES = "assign-uuid upgrade-format-version add-schema set-location set-properties"
TABLE_UPDATES = f"""{SHARED_UPDATES} remove-properties set-current-schema remove-schemas
    add-spec set-default-spec remove-partition-specs add-sort-order set-default-sort-order
    add-snapshot remove-snapshots set-snapshot-ref remove-snapshot-ref
    set-statistics remove-statistics set-partition-statistics remove-partition-statistics
    add-encryption-key remove-encryption-key""".split()
VIEW_UPDATES = (
    f"{SHARED_UPDATES} remove-properties add-view-version set-current-view-version".split()
)
REQUIREMENTS = [
    "assert-create",
    "assert-table-uuid",
    "assert-ref-snapshot-id",
    "assert-last-assigned-field-id",
    "assert-current-schema-id",
    "assert-last-assigned-partition-id",
    "assert-default-spec-id",
    "assert-default-sort-order-id",
]
STEPS_PER_PHASE = {"tables": 16, "views": 4}


@pytest.fixture(scope="module")
def reference():
    with reference_server() as url:
        rest = Rest(f"{url}/v1")
        rest.ok("POST", "namespaces", {"namespace": ["db"]})
        yield rest


@pytest.fixture
def servers(reference, growler, tmp_path):
    modes = ["pointer", "inline", "inline-manifests-gzip"]
    catalogs = {mode: new_catalog(growler, mode) for mode in modes}
    return Servers(reference, catalogs, f"file://{tmp_path}/tables")


def test_random_histories_agree(servers, growler, pytestconfig):
    first = pytestconfig.getoption("first_seed")
    seeds = range(first, first + pytestconfig.getoption("seeds"))
    histories = [(kind, History(servers, kind, seed)) for seed in seeds for kind in STEPS_PER_PHASE]

    def go_on():
        for kind, history in histories:
            history.check_loads()
            for _ in range(STEPS_PER_PHASE[kind]):
                history.step()

    go_on()
    growler.restart()
    go_on()
    compact(growler, *servers.growlers.values())
    growler.restart()
    go_on()
    print(f"{servers.requests} requests, and these differences: {dict(servers.tolerated)}")

    if len(seeds) >= 30:  # Enough to expect that nothing was left out.
        expected = {(version, name, 200) for version in (1, 2, 3) for name in TABLE_UPDATES}
        expected |= set(product([1, 2, 3], REQUIREMENTS, [200, 409]))
        expected |= {("view", name, 200) for name in VIEW_UPDATES}
        assert expected - servers.agreed == set()
    assert servers.tolerated.total() < servers.requests / 5


def test_the_docs_list_each_difference_that_is_tolerated():
    docs = (REPOSITORY / "docs/compatibility.md").read_text()
    section = docs.partition("### Deliberate differences")[2].partition("\n#")[0]
    assert re.findall(r"^\| \*\*(.*?)\*\*", section, re.MULTILINE) == list(DIFFERENCES)
