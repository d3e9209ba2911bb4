"""Kubernetes's control plane on loopback: etcd, the API server and the workloads' controllers."""

import base64
import contextlib
import json
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import requests

from tests.deploy.chart import Resource
from tests.deploy.programs import output_of, run, server
from tests.support.certificates import Authority
from tests.support.system import TIMEOUT_S, free_port, wait_for


class Cluster:
    def __init__(self, home: Path) -> None:
        self.home = home
        self.authority = Authority(home / "authority")
        self.port = free_port()
        self.token = secrets.token_hex()

    def request(self, method: str, path: str, body: Any = None) -> requests.Response:
        kind = "merge-patch+json" if method == "PATCH" else "json"
        return requests.request(
            method,
            f"https://127.0.0.1:{self.port}{path}",
            json=body,
            headers={
                "Authorization": f"Bearer {self.token}",
                "Content-Type": f"application/{kind}",
            },
            verify=str(self.authority.file),
            timeout=TIMEOUT_S,
        )

    def is_ready(self) -> bool:
        with contextlib.suppress(requests.ConnectionError):
            return self.request("GET", "/readyz").ok
        return False

    def write_config(self) -> Path:
        address = f"https://127.0.0.1:{self.port}"
        cluster = {"server": address, "certificate-authority": str(self.authority.file)}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": {"token": self.token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "current-context": "test",
        }
        path = self.home / ".kube/config"
        path.parent.mkdir()
        path.touch(0o600)
        path.write_text(json.dumps(config))
        return path


class Namespace:
    """A new one, in which Pod Security enforces its strictest level."""

    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self.name = f"lake-{secrets.token_hex(3)}"
        labels = {
            f"pod-security.kubernetes.io/{mode}": "restricted" for mode in ("enforce", "warn")
        }
        made = {"metadata": {"name": self.name, "labels": labels}}
        cluster.request("POST", "/api/v1/namespaces", made).raise_for_status()

    def request(self, method: str, path: str, body: Any = None) -> requests.Response:
        return self.cluster.request(method, f"/api/v1/namespaces/{self.name}/{path}", body)

    def get(self, path: str) -> Resource:
        reply = self.request("GET", path)
        reply.raise_for_status()
        return dict(reply.json())

    def secret(self, name: str) -> dict[str, str]:
        data = self.get(f"secrets/{name}")["data"]
        return {key: base64.b64decode(value).decode() for key, value in data.items()}

    def command(self, program: str, *words: str, stdin: str = "") -> str:
        command = [program, f"--namespace={self.name}", *words]
        return output_of(run(self.cluster.home, *command, stdin=stdin))


@contextlib.contextmanager
def control_plane(home: Path) -> Iterator[Cluster]:
    cluster = Cluster(home)
    own = cluster.authority.issue()
    clients, peers = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
    (home / "tokens.csv").write_text(f"{cluster.token},test,test,system:masters\n")
    etcd = [
        f"--listen-client-urls={clients}",
        f"--advertise-client-urls={clients}",
        f"--listen-peer-urls={peers}",
        f"--initial-advertise-peer-urls={peers}",
        f"--initial-cluster=default={peers}",
    ]
    api_server = [
        f"--etcd-servers={clients}",
        f"--secure-port={cluster.port}",
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        "--endpoint-reconciler-type=none",  # Which refuses to advertise loopback.
        f"--tls-cert-file={own.certificate}",
        f"--tls-private-key-file={own.key}",
        "--token-auth-file=tokens.csv",
        "--authorization-mode=RBAC",
        "--service-cluster-ip-range=192.0.2.0/24",  # Only ever written down.
        "--service-account-issuer=https://cluster.invalid",
        f"--service-account-key-file={own.certificate}",
        f"--service-account-signing-key-file={own.key}",
    ]
    controllers = [
        f"--kubeconfig={cluster.write_config()}",
        "--secure-port=0",
        "--leader-elect=false",
        "--controllers=deployment,replicaset,job,disruption,garbagecollector,serviceaccount",
    ]
    with server(home, "etcd", *etcd), server(home, "kube-apiserver", *api_server):
        wait_for(cluster.is_ready, f"the API server, whose log is in {home}")
        with server(home, "kube-controller-manager", *controllers):
            yield cluster
