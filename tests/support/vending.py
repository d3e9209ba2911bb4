"""A table that a provider serves, and the checks that every provider must pass."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from tests.support.client import (
    Client,
    identifier,
    new_table,
    refused,
    set_properties,
    update_table,
)
from tests.support.growler import Growler
from tests.support.mocks.server import HANG_UP, STALL, MockServer, Request, Response
from tests.support.system import wait_for

UNCACHED = {"credential-cache-expire-ratio": "0"}


def with_table(
    growler: Growler, settings: Mapping[str, str], location: str, **definition: Any
) -> Client:
    """Configures the catalog `main`, and creates `db.t` in it."""
    client = Client(growler)
    client.UpdateCatalog(properties={"set": settings})
    table = new_table("db.t", location=location, **definition)
    client.commit({"create_namespace": {"levels": ["db"]}}, {"create_table": table})
    return client


def config_of(client: Client, table: str = "db.t", **options: Any) -> dict[str, str]:
    return dict(client.GetStorageAccess(table=identifier(table), **options).access[0].config)


def check_failing_token_service(client: Client, service: MockServer, provider: str) -> None:
    """For a client whose provider must ask `service` for its next credential."""

    def is_token_request(request: Request) -> bool:
        return request.method == "POST"

    for cause, fault in {
        "403": Response(403),
        "": Response(200, "<"),
        "no answer": HANG_UP,
    }.items():
        service.inject(fault, when=is_token_request, times=2)
        with refused("CREDENTIALS_UNAVAILABLE", f"{provider}.*{cause}"):
            config_of(client)
        service.clear_faults()
    service.inject(STALL, when=is_token_request)
    with ThreadPoolExecutor() as pool:
        stalled = pool.submit(config_of, client)
        wait_for(lambda: service.faults_left == 0, "the request to stall")
        client.commit(update_table("db.t", set_properties(goes="on")))
        with refused("CREDENTIALS_UNAVAILABLE", f"{provider}.*timed out"):
            stalled.result()
    assert config_of(client)
