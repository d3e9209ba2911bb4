"""Traefik as an ingress: it balances each gRPC call and REST request over a Service's pods."""

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path

import requests

from tests.deploy.node import Node
from tests.deploy.programs import server
from tests.support.callers import Caller
from tests.support.system import TIMEOUT_S, free_port, wait_for

# Traefik's entry points, each with the Service and the port that it leads to.
_ROUTES = {
    "rest": ("growler-catalog", "http"),
    "grpc": ("growler-catalog", "grpc"),
    "vendor": ("growler-vendor", "grpc"),
}


class _Routes:
    """No middleware retries anything, so a client sees every failure."""

    def __init__(self, node: Node, file: Path, authority: Path, api_port: int) -> None:
        self.node, self.file, self.authority, self.api_port = node, file, authority, api_port
        self.applied: dict[str, list[str]] = {}

    def _in_use(self) -> dict[str, list[str]]:
        with contextlib.suppress(requests.ConnectionError):
            address = f"http://127.0.0.1:{self.api_port}/api/http/services"
            reply = requests.get(address, timeout=TIMEOUT_S)
            return {
                each["name"].removesuffix("@file"): [
                    one["url"] for one in each["loadBalancer"].get("servers", [])
                ]
                for each in (reply.json() if reply.ok else [])
                if each["provider"] == "file"
            }
        return {}

    def follow(self) -> None:
        wanted = {
            name: [f"https://{host}:{port}" for host, port in self.node.endpoints(*target)]
            for name, target in _ROUTES.items()
        }
        if wanted == self.applied:
            return
        http: dict[str, dict[str, object]] = {
            "routers": {},
            "services": {},
            "serversTransports": {},
        }
        for name, (service, _) in _ROUTES.items():
            servers = [{"url": url} for url in wanted[name]]
            http["routers"][name] = {
                "entryPoints": [name],
                "rule": "PathPrefix(`/`)",
                "service": name,
            }
            http["services"][name] = {
                "loadBalancer": {"servers": servers, "serversTransport": name}
            }
            http["serversTransports"][name] = {
                "serverName": f"{service}.{self.node.namespace.name}.svc",
                "rootCAs": [str(self.authority)],
            }
        self.file.with_suffix(".new").write_text(json.dumps({"http": http}))
        self.file.with_suffix(".new").replace(self.file)
        wait_for(lambda: self._in_use() == wanted, "Traefik to take its new routes")
        self.applied = wanted


@contextlib.contextmanager
def traefik(node: Node, authority: Path, home: Path) -> Iterator[Caller]:
    """Gives an anonymous caller whose every call goes through it."""
    (home / "routes").mkdir(parents=True)
    ports: set[int] = set()
    while len(ports) <= len(_ROUTES):
        ports.add(free_port())
    entries = dict(zip([*_ROUTES, "traefik"], ports, strict=True))
    flags = [f"--entrypoints.{name}.address=127.0.0.1:{port}" for name, port in entries.items()]
    flags += ["--global.checknewversion=false", "--global.sendanonymoususage=false"]
    flags += ["--api.insecure", "--api.dashboard=false", "--providers.file.directory=routes"]
    flags += ["--providers.providersthrottleduration=50ms"]
    routes = _Routes(node, home / "routes/growler.yaml", authority, entries["traefik"])
    with server(home, "traefik", *flags):
        routes.follow()
        node.on_endpoints = routes.follow
        try:
            yield Caller(entries["rest"], entries["grpc"], entries["vendor"])
        finally:
            node.on_endpoints = lambda: None
            node.await_round()
