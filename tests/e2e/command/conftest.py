import pytest

from tests.support.command import Command


@pytest.fixture
def cli(growler):
    return Command(growler)


@pytest.fixture
def sales(cli, client):
    """The same, with the table sales.orders."""
    client.create_tables("sales", "orders")
    return cli
