"""The chart, installed by helm on a real control plane. Its pods run in sandboxes, on MinIO."""

import contextlib
import itertools
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import grpc
import pyarrow as pa
import pytest
import requests
from pyiceberg.catalog.rest import RestCatalog

from tests.deploy.chart import from_the_readme, helm_with, render
from tests.deploy.cluster import Namespace, control_plane
from tests.deploy.node import Node
from tests.deploy.programs import output_of, run, server
from tests.deploy.relay import relay
from tests.deploy.sandbox import Container
from tests.deploy.traefik import traefik
from tests.support import protos
from tests.support.callers import UNKNOWN
from tests.support.client import identifier, new_table, set_properties, update_table
from tests.support.growler import SERVICES, run_growler
from tests.support.system import TIMEOUT_S, free_port, wait_for

ROWS = pa.table({"id": [1, 2, 3]})
WAIT = "--timeout=4m"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with control_plane(tmp_path_factory.mktemp("cluster")) as cluster:
        yield cluster


@pytest.fixture
def namespace(cluster):
    return Namespace(cluster)


class Release:
    """With the chart's defaults, but for a shorter preStop and listeners that stay on loopback."""

    def __init__(self, node, minio, bucket):
        self.node, self.namespace, self.minio = node, node.namespace, minio
        self.authority = node.folder / "ca.crt"
        self.output = ""
        self.values = {
            "store": f"s3://{bucket}/lake",
            "listen": "podIP",
            "preStopSeconds": 3,
            "vendor": {"envFrom": [{"secretRef": {"name": "cloud"}}]},
        }
        cloud = {"metadata": {"name": "cloud"}, "stringData": minio.environment}
        self.namespace.request("POST", "secrets", cloud).raise_for_status()

    def try_install(self, *flags, **values):
        words = ["upgrade", "--install", f"--namespace={self.namespace.name}", *flags, "growler"]
        result = helm_with(self.namespace.cluster.home, {**self.values, **values}, *words)
        self.output += result.stdout + result.stderr
        return result

    def install(self, **values):
        result = self.try_install("--wait", WAIT, **values)
        assert (result.returncode, result.stderr) == (0, "")  # Pod Security would warn there.
        self.authority.write_text(self.namespace.get("configmaps/growler-ca")["data"]["ca.crt"])

    @property
    def key(self):
        return self.namespace.secret("growler-admin")["api-key"].strip()

    def growler(self, *words, stdin=""):
        """The command, in a pod of the cluster."""
        address = f"--address=growler-catalog.{self.namespace.name}.svc:8091"
        command = ["growler", *words, address, "--tls-ca=/ca.crt"]
        pod = Container(command, {"GROWLER_TOKEN": self.key}, {"/ca.crt": self.authority})
        return output_of(pod.run(self.node.network, stdin))

    def seal_a_key(self):
        self.growler(
            *(
                "catalog",
                "set",
                "main",
                f"--vendor-address=growler-vendor.{self.namespace.name}.svc:8092",
            ),
            *("credential-providers=s3-token", f"s3-role-arn={self.minio.role_arn}"),
            *(f"s3-endpoint={self.minio.endpoint}", f"s3-access-key-id={self.minio.access_key}"),
            "s3-secret-access-key@-",
            stdin=self.minio.secret_key,
        )

    def with_pyiceberg(self, use):
        """Through a forwarded port, as the notes suggest."""
        with relay(("127.0.0.1", 0), lambda: self.node.choose("growler-catalog", "http")) as port:
            uri, trust = f"https://127.0.0.1:{port}/iceberg", {"cabundle": str(self.authority)}
            return use(RestCatalog("growler", uri=uri, token=self.key, ssl=trust))


@pytest.fixture
def release(namespace, minio, bucket, tmp_path, monkeypatch):
    for name in ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"):  # They would override `cabundle`.
        monkeypatch.delenv(name, raising=False)
    with Node(namespace, tmp_path / "node") as node:
        yield Release(node, minio, bucket)
        lines = node.logs().splitlines()
        print(*(line for line in lines if '"audit"' not in line), sep="\n")  # Shown on failure.


def write_rows(catalog):
    catalog.create_namespace("db")
    catalog.create_table("db.rows", ROWS.schema).append(ROWS)


def read_rows(catalog):
    return catalog.load_table("db.rows").scan().to_arrow()


def test_an_install_serves_and_its_keys_outlast_upgrade_rollback_and_uninstall(release):
    namespace, node = release.namespace, release.node
    release.install()
    assert [len(node.present(name)) for name in SERVICES] == [2, 2, 1]
    assert json.loads(release.growler("whoami", "--json"))["principal"] == "admin"
    release.seal_a_key()
    release.with_pyiceberg(write_rows)

    def stored():
        listed = namespace.get("secrets")["items"]
        return {
            each["metadata"]["name"]: each["data"]
            for each in listed
            if "sh.helm" not in each["metadata"]["name"]
        }

    # A rotation, as the manual has it.
    first_key = namespace.secret("growler-sealing-key")["sealing.key"]
    file = node.folder / "sealing.key"
    file.touch(0o600)
    file.write_text(first_key)
    output_of(run_growler("keygen", "--rotate", str(file)))
    rotated = {"sealing.key": file.read_text()}
    create = ["create", "secret", "generic", "growler-sealing-key", f"--from-file={file}"]
    secret = namespace.command("kubectl", *create, "--dry-run=client", "--output=yaml")
    namespace.command("kubectl", "replace", "--filename=-", stdin=secret)
    before, pods = stored(), [node.present(name) for name in SERVICES]

    release.install(tls={"dnsNames": ["lake.example.com"]})
    changed = {name for name, data in stored().items() if data != before[name]}
    assert changed == {"growler-catalog-tls", "growler-vendor-tls"}
    namespace.command("helm", "rollback", "growler", "1")
    assert stored() == before
    assert [node.present(name) for name in SERVICES] == pods

    token = namespace.secret("growler-service-token")["token"]
    namespace.command("helm", "uninstall", "growler")
    assert stored().keys() == {"cloud", "growler-sealing-key", "growler-admin"}
    wait_for(lambda: not any(map(node.present, SERVICES)), "the pods to go")
    release.install()
    assert namespace.secret("growler-sealing-key") == rotated
    assert release.with_pyiceberg(read_rows) == ROWS  # With a credential from the sealed key.
    assert len(json.loads(release.growler("key", "list", "--json"))) == 1

    shown = node.logs() + release.output + json.dumps([pod.resource for pod in node.pods.values()])
    assert "Made the first administrator" in shown and "port-forward" in shown
    for secret in release.key[-64:], first_key.strip(), token, release.minio.secret_key:
        assert secret not in shown


def test_an_install_that_failed_gets_its_administrator_from_the_next_try(release):
    few = {"catalog": {"replicas": 1}, "compactor": {"replicas": 0}}
    missing = release.try_install("--timeout=3s", store="s3://no-such-bucket/lake", **few)
    assert missing.returncode != 0
    wait_for(lambda: "NoSuchBucket" in release.node.logs(), "the cause in a pod's log")
    release.install(**few)
    assert json.loads(release.growler("whoami", "--json"))["principal"] == "admin"


def test_prometheus_scrapes_every_pod_with_the_readmes_job(release):
    release.install()
    home, address = release.node.folder, f"127.0.0.1:{free_port()}"
    job = from_the_readme("job_name:")
    job["kubernetes_sd_configs"][0] |= {
        "namespaces": {"names": [release.namespace.name]},
        "kubeconfig_file": str(release.namespace.cluster.home / ".kube/config"),
    }
    settings = {"global": {"scrape_interval": "1s"}, "scrape_configs": [job]}
    (home / "prometheus.yml").write_text(json.dumps(settings))

    def query(expression, label):
        with contextlib.suppress(requests.RequestException):
            url = f"http://{address}/api/v1/query"
            reply = requests.get(url, {"query": expression}, timeout=TIMEOUT_S)
            reply.raise_for_status()
            found = [each["metric"] for each in reply.json()["data"]["result"]]
            return {each["instance"]: each[label] for each in found}

    pods = {f"{pod.address}:8090": name for name in SERVICES for pod in release.node.present(name)}
    assert len(pods) == 5
    with server(home, "prometheus", f"--web.listen-address={address}"):
        wait_for(lambda: query("growler_build_info", "component") == pods, "every pod's metrics")
        assert query("up", "job").keys() == pods.keys()  # Neither a gRPC port nor the job's pod.


class Writers:
    """Nothing is retried and no commit has an idempotency key, so every failure counts."""

    count = 6

    def __init__(self, caller):
        self.caller = caller
        self.marks = [[] for _ in range(self.count)]
        self.failures = []
        self.over = threading.Event()

    def write(self, writer):
        table, headers = f"t{writer}", self.caller.headers
        url = (
            f"http://127.0.0.1:{self.caller.http_port}/iceberg/v1/main/namespaces/db/tables/{table}"
        )
        with requests.Session() as session, self.caller.channel(self.caller.grpc_port) as channel:
            stub = protos.load("growler.v1.catalog_pb2_grpc").CatalogServiceStub(channel)

            def over_rest(mark):
                updates = [{"action": "set-properties", "updates": {mark: "x"}}]
                body = {"requirements": [], "updates": updates}
                reply = session.post(url, json=body, headers=headers, timeout=TIMEOUT_S)
                if not reply.ok:
                    raise requests.HTTPError(f"{reply.status_code} {reply.text}")

            def over_grpc(mark):
                change = update_table(f"db.{table}", set_properties(**{mark: "x"}))
                request = protos.messages().CommitRequest(changes=[change])
                stub.Commit(request, timeout=TIMEOUT_S, metadata=list(headers.items()))

            for number in itertools.takewhile(lambda _: not self.over.is_set(), itertools.count()):
                try:
                    (over_rest if writer % 2 else over_grpc)(f"mark-{number}")
                    self.marks[writer].append(f"mark-{number}")
                except (grpc.RpcError, requests.RequestException) as error:
                    self.failures.append(str(error))

    def await_progress(self):
        goals = [len(marks) + 10 for marks in self.marks]
        wait_for(
            lambda: self.failures or all(map(int.__ge__, map(len, self.marks), goals)),
            "every writer to commit",
        )


def test_no_commit_fails_behind_a_proxy_while_every_service_is_restarted(release, tmp_path):
    node = release.node
    release.install()
    old = [pod for name in SERVICES for pod in node.present(name)]
    with traefik(node, release.authority, tmp_path / "traefik") as nobody:
        assert nobody.reads_table() == UNKNOWN
        admin = nobody.bearing(release.key)
        assert admin.internal_outcomes() == {"PERMISSION_DENIED"}
        tables = [{"create_table": new_table(f"db.t{each}")} for each in range(Writers.count)]
        admin.call("Catalog", "Commit", changes=[{"create_namespace": {"levels": ["db"]}}, *tables])
        often = {"fileio.catalog.max.append.count": "50"}  # So that the compactor has work.
        admin.call("Catalog", "UpdateCatalog", properties={"set": often})

        writers = Writers(admin)
        with ThreadPoolExecutor(Writers.count) as pool:
            running = [pool.submit(writers.write, each) for each in range(Writers.count)]
            try:
                writers.await_progress()
                codes = [len(pod.exit_codes) for pod in old]
                release.namespace.command("kubectl", "rollout", "restart", "deployment")
                release.namespace.command("kubectl", "rollout", "status", "deployment", WAIT)
                wait_for(lambda: not any(pod.is_ready for pod in old), "the old pods to end")
                writers.await_progress()
            finally:
                writers.over.set()
        for each in running:
            each.result()

        print(f"{sum(map(len, writers.marks))} commits")
        assert writers.failures == []
        assert [pod.exit_codes[since:] for pod, since in zip(old, codes, strict=True)] == [[0]] * 5
        for writer, marks in enumerate(writers.marks):
            table = admin.call("Catalog", "GetTable", table=identifier(f"db.t{writer}")).table
            assert {key for key in table.metadata.properties if "mark" in key} == set(marks)
    assert [len(node.present(name)) for name in SERVICES] == [2, 2, 1]
    one, other = node.present("catalog")
    wait_for(lambda: f"forwarded to {other.address}:" in one.log.read_text(), "a new peer")


def test_the_api_server_accepts_every_option_and_refuses_a_pod_that_is_root(namespace):
    placed = {
        "autoscaling": {"enabled": True},
        "disruptionBudget": {"maxUnavailable": "25%"},
        "nodeSelector": {"pool": "lake"},
        "tolerations": [{"key": "lake", "operator": "Exists"}],
        "affinity": {"podAntiAffinity": {}},
        "priorityClassName": "high",
        "podLabels": {"team": "data"},
        "podAnnotations": {"note": "1"},
        "env": [{"name": "SSL_CERT_FILE", "value": "/trust/ca.crt"}],
        "volumes": [{"name": "trust", "configMap": {"name": "trust"}}],
        "volumeMounts": [{"name": "trust", "mountPath": "/trust"}],
    }
    everything = {
        **dict.fromkeys(SERVICES, placed),
        "catalog": {**placed, "service": {"type": "LoadBalancer", "annotations": {"a": "b"}}},
        "image": {"repository": "registry.example/growler", "pullSecrets": ["pull"]},
        "networkPolicy": {"scrapers": [{"namespaceSelector": {}}]},
    }
    meshed = {"istio": {"enabled": True}, "networkPolicy": {"clients": [], "metadataNetworks": []}}

    def apply(values):
        rendered = render(namespace.cluster.home, values, namespace.name).values()
        items = [each for each in rendered if "istio.io" not in each["apiVersion"]]
        flags = ["--dry-run=server", "--validate=strict", "--warnings-as-errors", "--filename=-"]
        text = json.dumps({"apiVersion": "v1", "kind": "List", "items": items})
        return run(namespace.cluster.home, "kubectl", "create", *flags, stdin=text)

    assert output_of(apply(everything)).count("horizontalpodautoscaler") == 3
    output_of(apply(meshed))
    as_root = apply({"podSecurityContext": {"runAsUser": 0}})
    assert as_root.returncode != 0 and 'PodSecurity "restricted' in as_root.stderr
