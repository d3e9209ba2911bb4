"""Stands in for a kubelet, kube-proxy and the cluster's DNS, in one namespace.

It runs each pod that the real controllers make, from the spec that the real API server holds.
"""

import contextlib
import random
import re
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, Self

from tests.deploy.chart import Resource, selects
from tests.deploy.cluster import Namespace
from tests.deploy.relay import Address, relay
from tests.deploy.sandbox import Container, Network, Running, answers

_POLL_S = 0.2


def container_of(
    spec: Resource, address: str, secret: Callable[[str], Mapping[str, str]], folder: Path
) -> Container:
    """Writes the pod's volumes in `folder`. What the chart is not known to use is an error."""
    [own] = spec["containers"]
    environment: dict[str, str] = {}
    for source in own.get("envFrom", []):
        environment |= secret(source["secretRef"]["name"])
    for variable in own.get("env", []):
        match variable:
            case {"value": value}:
                pass
            case {"valueFrom": {"secretKeyRef": {"name": name, "key": key}}}:
                value = secret(name)[key]
            case {"valueFrom": {"fieldRef": {"fieldPath": "status.podIP"}}}:
                value = address
            case _:
                raise ValueError(variable)
        environment[variable["name"]] = value
    for volume in spec["volumes"]:
        files = secret(volume["secret"]["secretName"])
        (folder / volume["name"]).mkdir(parents=True)
        for item in volume["secret"].get("items") or [{"key": key, "path": key} for key in files]:
            (folder / volume["name"] / item["path"]).write_text(files[item["key"]])

    def expand(found: re.Match[str]) -> str:
        return "$" if found[0] == "$$" else environment.get(found[1], found[0])

    command = [re.sub(r"\$\$|\$\((\w+)\)", expand, word) for word in own["command"] + own["args"]]
    if own["command"] != ["/usr/bin/growler", "create-admin"]:
        assert f"--listen={address}" in command, "give the value `listen: podIP`"
    mounts = {each["mountPath"]: folder / each["name"] for each in own["volumeMounts"]}
    return Container(command, environment, mounts)


class Pod:
    def __init__(self, node: "Node", resource: Resource) -> None:
        self.node = node
        self.resource = resource
        self.name: str = resource["metadata"]["name"]
        self.component: str = resource["metadata"]["labels"]["app.kubernetes.io/component"]
        [self.own] = resource["spec"]["containers"]
        self.address = node.network.new_address()
        self.log = node.folder / f"{self.name}.log"
        self.is_ready = False
        self.is_deleted = False
        self.is_unlisted = threading.Event()  # Deleted, and in no Service.
        self.exit_codes: list[int] = []

    def port(self, name: str) -> int:
        [number] = [each["containerPort"] for each in self.own["ports"] if each["name"] == name]
        return int(number)

    def _passes(self, probe: str) -> bool:
        get = self.own[probe]["httpGet"]
        return answers(
            self.address, self.port(get["port"]), get["path"], tls=get["scheme"] == "HTTPS"
        )

    def _report(self, phase: str) -> None:
        ready = {"type": "Ready", "status": str(self.is_ready)}
        status = {"phase": phase, "podIP": self.address, "conditions": [ready]}
        reply = self.node.namespace.request("PATCH", f"pods/{self.name}/status", {"status": status})
        assert reply.status_code in (200, 404), reply.text

    def _attend(self, running: Running) -> None:
        while running.process.poll() is None:
            if self.is_unlisted.wait(_POLL_S):
                if "lifecycle" in self.own and not self.node.is_closing:
                    time.sleep(self.own["lifecycle"]["preStop"]["sleep"]["seconds"])
                return
            probes = ("startupProbe", "livenessProbe", "readinessProbe")
            if "ports" in self.own and not self.is_ready and all(map(self._passes, probes)):
                self.is_ready = True
                self.node.await_round()  # So that it is in its Services before another leaves.
                self._report("Running")

    def live(self) -> None:
        namespace, spec = self.node.namespace, self.resource["spec"]
        # Only a pod that is bound to a node is deleted gracefully.
        binding = {"metadata": {"name": self.name}, "target": {"name": "sandbox"}}
        namespace.request("POST", f"pods/{self.name}/binding", binding)
        container = container_of(spec, self.address, namespace.secret, self.node.folder / self.name)
        while not self.is_unlisted.is_set():
            running = Running(container, self.node.network, self.log)
            try:
                self._attend(running)
            finally:
                self.exit_codes.append(running.stop())
                self.is_ready = False
            if spec["restartPolicy"] == "Never":
                break
            self.is_unlisted.wait(1)
        self._report("Succeeded" if self.exit_codes[-1:] == [0] else "Failed")
        self.is_unlisted.wait()
        if not self.node.is_closing:
            namespace.request("DELETE", f"pods/{self.name}?gracePeriodSeconds=0")


class Node:
    def __init__(self, namespace: Namespace, folder: Path) -> None:
        self.namespace = namespace
        self.folder = folder
        self.network = Network(folder)
        self.pods: dict[str, Pod] = {}  # All that there have been.
        self.is_closing = False
        # Called with each round's endpoints in place, before a pod that left them is stopped.
        self.on_endpoints: Callable[[], None] = lambda: None
        self._endpoints: dict[tuple[str, str], list[Address]] = {}
        self._service_addresses: dict[str, str] = {}
        self._rounds = 0
        self._relays = contextlib.ExitStack()
        self._threads = ThreadPoolExecutor(64)
        self._tasks: list[Future[None]] = []

    def __enter__(self) -> Self:
        self._watcher = self._threads.submit(self._watch)
        return self

    def __exit__(self, *_: Any) -> None:
        self.is_closing = True
        self._watcher.exception()
        for pod in self.pods.values():
            pod.is_unlisted.set()
        self._threads.shutdown()
        self._relays.close()
        for task in self._watcher, *self._tasks:
            task.result()

    def endpoints(self, service: str, port: str) -> list[Address]:
        return self._endpoints.get((service, port), [])

    def choose(self, service: str, port: str) -> Address | None:
        return random.choice(self.endpoints(service, port) or [None])

    def present(self, component: str) -> list[Pod]:
        pods = list(self.pods.values())
        return [pod for pod in pods if pod.component == component and not pod.is_deleted]

    def logs(self) -> str:
        return "".join(
            f"== {log.stem}\n{log.read_text()}" for log in sorted(self.folder.glob("*.log"))
        )

    def await_round(self) -> None:
        goal = self._rounds + 2
        while self._rounds < goal and not self._watcher.done():
            time.sleep(0.02)

    def _address_of(self, service: Resource) -> str:
        name = service["metadata"]["name"]
        if name not in self._service_addresses:
            address = self._service_addresses[name] = self.network.new_address()
            for port in service["spec"]["ports"]:
                choose = partial(self.choose, name, port["name"])
                self._relays.enter_context(relay((address, port["port"]), choose))
        return self._service_addresses[name]

    def _publish(self) -> None:
        endpoints, hosts = {}, {}
        ready = [pod for pod in self.pods.values() if pod.is_ready and not pod.is_deleted]
        for service in self.namespace.get("services")["items"]:
            name, spec = service["metadata"]["name"], service["spec"]
            pods = [pod for pod in ready if selects(spec["selector"], pod.resource)]
            for port in spec["ports"]:
                endpoints[name, port["name"]] = [
                    (pod.address, pod.port(port["targetPort"])) for pod in pods
                ]
            is_headless = spec["clusterIP"] == "None"
            hosts[f"{name}.{self.namespace.name}.svc"] = (
                [pod.address for pod in pods] if is_headless else [self._address_of(service)]
            )
        self._endpoints = endpoints
        self.network.name(hosts)
        self.on_endpoints()

    def _watch(self) -> None:
        while not self.is_closing:
            listed = {
                each["metadata"]["name"]: each for each in self.namespace.get("pods")["items"]
            }
            arrived = [Pod(self, listed[name]) for name in listed.keys() - self.pods.keys()]
            self.pods |= {pod.name: pod for pod in arrived}
            for name, pod in self.pods.items():
                pod.is_deleted = (
                    name not in listed or "deletionTimestamp" in listed[name]["metadata"]
                )
            self._publish()
            for pod in self.pods.values():
                if pod.is_deleted:
                    pod.is_unlisted.set()
            self._tasks += [self._threads.submit(pod.live) for pod in arrived]
            self._rounds += 1
            time.sleep(_POLL_S)
