"""Several `growler up` that forward commits to each other."""

import secrets
from collections.abc import Sequence
from typing import Any

from tests.support.growler import Growler
from tests.support.system import free_port, wait_for

TOKEN = secrets.token_hex(32)
ENVIRONMENT = {"GROWLER_SERVICE_TOKEN": TOKEN}
_MET = "commits may be forwarded to"


def peer_options(count: int, flags: Sequence[str] = ()) -> list[dict[str, Any]]:
    """The options of a Growler, for each replica."""
    ports: set[int] = set()
    while len(ports) < count:
        ports.add(free_port())
    peers = "--peers=" + ",".join(f"127.0.0.1:{port}" for port in ports)
    return [
        {
            "flags": [peers, f"--grpc-port={port}", "--vendor-port=0", *flags],
            "environment": ENVIRONMENT,
        }
        for port in ports
    ]


def await_peers(replicas: Sequence[Growler]) -> None:
    wait_for(
        lambda: all(
            f"{_MET} {other.grpc_address}" in each.stderr
            for each in replicas
            for other in replicas
            if other is not each
        ),
        "the replicas to meet",
    )
