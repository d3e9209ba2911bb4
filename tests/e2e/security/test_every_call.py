"""Every RPC and route, for every kind of caller. The tables are in tests/support/access."""

import pytest

from tests.support.access import console_table, gravitino_table, iceberg_table, rpc_table
from tests.support.access.routes import served_routes
from tests.support.access.rpcs import declared_rpcs, served_rpcs
from tests.support.access.world import World, expected_changers
from tests.support.governance import Governor, create_admin
from tests.support.growler import Growler
from tests.support.mocks.aws import Aws

ROWS = [*rpc_table.ROWS, *iceberg_table.ROWS, *iceberg_table.PROBES, *gravitino_table.ROWS]
ROWS += console_table.ROWS


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    folder = tmp_path_factory.mktemp("access").resolve()
    key = create_admin(folder / "store")
    with Aws() as aws:
        aws.buckets["bucket"] = {}
        options = {"flags": ["--auth"], "environment": aws.environment}
        with Growler(folder / "store", folder / "home", **options) as growler:
            growler.headers["authorization"] = f"Bearer {key}"
            yield World(Governor(growler), aws)
    assert growler.crashes() == []


def names(rows):
    return {row.name for row in rows}


def test_every_rpc_has_a_row(world):
    assert served_rpcs(world) == names(rpc_table.ROWS)
    assert declared_rpcs() == {n.split()[1] for n in names(rpc_table.ROWS) if " growler." in n}


def test_every_kind_of_change_has_a_row(api):
    kinds = api.Change.DESCRIPTOR.fields_by_name
    assert set(kinds) == {row.case for row in rpc_table.CHANGES}


def test_every_iceberg_route_has_a_row(world):
    assert served_routes(world, "/iceberg/v1/routes") == names(iceberg_table.ROWS)


def test_every_gravitino_route_has_a_row(world):
    assert served_routes(world, "/api/routes") == names(gravitino_table.ROWS)


def test_every_console_route_has_a_row(world):
    assert served_routes(world, "/ui/data/routes") == names(console_table.ROWS)


@pytest.mark.parametrize("row", ROWS, ids=lambda row: f"{row.name} {row.case}".strip())
def test_each_caller_gets_its_due(world, row):
    outcomes, changers = world.play(row)
    assert outcomes == row.outcomes
    # A refusal and a read store nothing, and a change that is allowed is stored.
    assert changers == expected_changers(row)
