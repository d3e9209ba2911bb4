"""The three services with their metrics ports open, and what they show and log."""

import contextlib
import json
import re
import secrets
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import requests

from tests.support import protos
from tests.support.client import Client
from tests.support.growler import SERVICES, Growler
from tests.support.mocks.aws import Aws
from tests.support.services import service
from tests.support.system import TIMEOUT_S, free_port, wait_for

_SAMPLE = re.compile(r"(\w+)(?:\{(.*)\})? (\S+)")
_LABEL = re.compile(r'(\w+)="([^"]*)"')


class Scrape:
    """One reading of /metrics."""

    def __init__(self, port: int) -> None:
        reply = requests.get(f"http://127.0.0.1:{port}/metrics", timeout=TIMEOUT_S)
        reply.raise_for_status()
        self.text = reply.text
        self.families = set(re.findall(r"(?m)^# TYPE (\w+)", self.text))
        self.samples: list[tuple[str, dict[str, str], float]] = []
        for line in self.text.splitlines():
            if not line.startswith("#"):
                sample = _SAMPLE.fullmatch(line)
                assert sample is not None, line
                labels = dict(_LABEL.findall(sample[2] or ""))
                self.samples.append((sample[1], labels, float(sample[3])))

    def total(self, name: str, **labels: str) -> float:
        """The sum of the series that have these labels."""
        return sum(
            value
            for each, own, value in self.samples
            if each == name and labels.items() <= own.items()
        )


class Deployment:
    """Each service by itself, on the S3 mock, so that every storage request needs the vendor."""

    def __init__(self, home: Path) -> None:
        self.home = home
        self.aws = Aws()
        self.aws.buckets = {"lake": {}}
        self.token = secrets.token_hex(32)
        self.http_ports = {name: free_port() for name in SERVICES}
        self.grpc_ports = {name: free_port() for name in SERVICES}
        self.growler = self._way_to(self.http_ports["catalog"], self.grpc_ports["catalog"])
        self.replica = self._way_to(free_port(), free_port())

    def _way_to(self, http_port: int, grpc_port: int) -> Growler:
        """It is never started, and only lends its clients."""
        way = Growler(None, self.home, grpc_port=grpc_port)
        way.http_port, way.vendor_port = http_port, self.grpc_ports["vendor"]
        return way

    @contextlib.contextmanager
    def running(
        self,
        flags: Sequence[str] = (),
        environment: Mapping[str, str] | None = None,
        *,
        replicated: bool = False,
    ) -> Iterator["Deployment"]:
        """`replicated` adds `replica`, a second catalog process that is the first's peer."""

        def start(name: str, http_port: int, grpc_port: int) -> None:
            words = ["--store=s3://lake/state", f"--port={http_port}", f"--grpc-port={grpc_port}"]
            for other in {"vendor", "catalog"} - {name}:
                words.append(f"--{other}-address=127.0.0.1:{self.grpc_ports[other]}")
            if replicated and name == "catalog":
                words.append(f"--peers={self.growler.grpc_address},{self.replica.grpc_address}")
            own = {"GROWLER_SERVICE_TOKEN": self.token, **(environment or {})}
            own |= self.aws.environment if name == "vendor" else {}
            stack.enter_context(service(name, self.home, [*words, *flags], own))

        with self.aws, contextlib.ExitStack() as stack:
            for name in SERVICES:
                start(name, self.http_ports[name], self.grpc_ports[name])
            if replicated:
                start("catalog", self.replica.http_port, self.replica.grpc_port)
                met = f"commits may be forwarded to {self.growler.grpc_address}"
                wait_for(lambda: self.log("catalog", message=met), "the replicas to meet")
            stack.callback(self.growler.close)
            stack.callback(self.replica.close)
            yield self

    def vending_client(self) -> Client:
        """Of the catalog `main`, once that vends credentials and has the table `db.t`."""
        client = Client(self.growler)
        settings = {"credential-providers": "s3-token", "s3-role-arn": Aws.role_arn}
        client.UpdateCatalog(properties={"set": settings})
        client.create_tables("db", "t")
        return client

    def compactor_stub(self) -> Any:
        channel = self.growler.channel(f"127.0.0.1:{self.grpc_ports['compactor']}")
        return protos.load("growler.v1.compactor_pb2_grpc").CompactorServiceStub(channel)

    def scrape(self, name: str = "catalog") -> Scrape:
        return Scrape(self.http_ports[name])

    def log(self, name: str, **fields: Any) -> list[dict[str, Any]]:
        return log_lines((self.home / f"{name}.log").read_text(), **fields)


def log_lines(log: str, **fields: Any) -> list[dict[str, Any]]:
    """The whole lines that have these fields. Every line must be JSON."""
    lines = map(json.loads, log.split("\n")[:-1])
    return [line for line in lines if fields.items() <= line.items()]
