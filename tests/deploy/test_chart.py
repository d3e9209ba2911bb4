"""What the chart renders, and what it refuses."""

import ipaddress
import json
import re

import pytest
import yaml

from tests.deploy.chart import CHART, from_the_readme, helm_with, render, selects
from tests.deploy.node import container_of
from tests.deploy.programs import output_of
from tests.deploy.relay import relay
from tests.deploy.sandbox import Network, Running, answers
from tests.support import protos
from tests.support.callers import INTERNAL_CALLS, Caller
from tests.support.growler import SERVICES, run_growler
from tests.support.mocks.mesh import HEADER, hop
from tests.support.system import wait_for

MESHED = {"istio": {"enabled": True}}
IDENTITY = {
    "serviceAccount": {"annotations": {"eks.amazonaws.com/role-arn": "the-role"}},
    "env": [{"name": "AWS_REGION", "value": "the-region"}],
    "envFrom": [{"secretRef": {"name": "the-cloud-key"}}],
    "podLabels": {"azure.workload.identity/use": "true"},
}
CERTIFICATES = {"existingSecrets": {name: f"own-{name}" for name in SERVICES}}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("helm")


@pytest.fixture(scope="module")
def standalone(home):
    return render(home, {"vendor": IDENTITY})


@pytest.fixture(scope="module")
def meshed(home):
    return render(home, {"vendor": IDENTITY, **MESHED})


@pytest.fixture(params=["standalone", "meshed"])
def rendered(request):
    return request.getfixturevalue(request.param)


def pod_of(rendered, name):
    kind = "Job" if name == "create-admin" else "Deployment"
    return rendered[f"{kind}/{name}"]["spec"]["template"]


def container(rendered, name):
    return pod_of(rendered, name)["spec"]["containers"][0]


def chosen_by(rendered, selector):
    names = (*SERVICES, "create-admin")
    return {name for name in names if selects(selector, pod_of(rendered, name))}


def mentioning(rendered, text):
    return {key for key, each in rendered.items() if text in json.dumps(each)}


@pytest.mark.parametrize("values", [{}, MESHED, from_the_readme("# lake.yaml")])
def test_helm_lint_finds_nothing(home, values):
    result = helm_with(home, values, "lint", "--strict")
    assert (result.returncode, result.stderr) == (0, ""), result.stdout


def test_the_chart_is_for_this_version():
    version = yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"]
    assert version in run_growler("--version").stdout.split()


def test_only_the_vendors_account_has_a_cloud_identity_or_the_sealing_key(rendered):
    vendors = {"Deployment/vendor", "Job/create-admin"}
    assert mentioning(rendered, '"serviceAccountName": "growler-vendor"') == vendors
    assert mentioning(rendered, "the-role") == {"ServiceAccount/vendor"}
    for text in "the-region", "the-cloud-key", "azure.workload":
        assert mentioning(rendered, text) == vendors
    assert mentioning(rendered, "sealing-key") == {"Deployment/vendor", "Secret/sealing-key"}
    assert mentioning(rendered, "growler-admin") == {"Job/create-admin", "Secret/admin"}


def test_each_service_has_its_own_certificate_and_none_has_the_authority(standalone):
    for name in SERVICES:
        users = {f"Deployment/{name}", f"Secret/{name}-tls"}
        assert mentioning(standalone, f"growler-{name}-tls") == users
    assert mentioning(standalone, '"growler-ca"') == {"Secret/ca", "ConfigMap/ca"}
    assert "PRIVATE" not in json.dumps(standalone["ConfigMap/ca"])


def test_every_pod_is_confined(rendered):
    for name in *SERVICES, "create-admin":
        spec = pod_of(rendered, name)["spec"]
        assert spec["automountServiceAccountToken"] is spec["enableServiceLinks"] is False
        assert spec["securityContext"]["runAsNonRoot"]
        assert container(rendered, name)["securityContext"]["readOnlyRootFilesystem"]
    for name in SERVICES:
        assert "--auth" in container(rendered, name)["args"]
        sleep = container(rendered, name)["lifecycle"]["preStop"]["sleep"]["seconds"]
        assert pod_of(rendered, name)["spec"]["terminationGracePeriodSeconds"] > sleep + 3


def test_each_selector_chooses_one_service(rendered):
    checked = 0
    for key, each in rendered.items():
        spec, name = each.get("spec", {}), key.partition("/")[2].replace("peers", "catalog")
        if selector := spec.get("selector") or spec.get("podSelector"):
            assert chosen_by(rendered, selector.get("matchLabels", selector)) == {name}, key
            checked += 1
    assert checked >= 12


def test_ports_are_named_with_their_protocols(standalone, meshed):
    def ports(rendered, name):
        listed = rendered[f"Service/{name}"]["spec"]["ports"]
        return {each["name"]: (each["port"], each["appProtocol"]) for each in listed}

    assert ports(meshed, "catalog") == {"http": (8090, "http"), "grpc": (8091, "grpc")}
    assert ports(meshed, "vendor") == {"grpc": (8092, "grpc")}
    assert ports(meshed, "peers") == {"grpc": (8091, "grpc")}
    assert ports(standalone, "catalog") == {"http": (8090, "https"), "grpc": (8091, "grpcs")}
    assert standalone["Service/peers"]["spec"]["clusterIP"] == "None"


def test_the_services_scale_separately(home):
    scaled = {"autoscaling": {"enabled": True, "minReplicas": 3, "maxReplicas": 9}}
    unguarded = {"replicas": 4, "disruptionBudget": {"enabled": False}}
    rendered = render(home, {"catalog": scaled, "compactor": unguarded})
    replicas = [rendered[f"Deployment/{name}"]["spec"].get("replicas") for name in SERVICES]
    assert replicas == [2, None, 4]  # An upgrade must not undo the autoscaler's work.
    assert mentioning(rendered, "maxReplicas") == {"HorizontalPodAutoscaler/catalog"}
    scaler = rendered["HorizontalPodAutoscaler/catalog"]["spec"]
    assert (scaler["minReplicas"], scaler["maxReplicas"]) == (3, 9)
    assert scaler["scaleTargetRef"]["name"] == "growler-catalog"
    budgets = {key.partition("/")[2] for key in rendered if key.startswith("PodDisruption")}
    assert budgets == {"catalog", "vendor"}


def admitted(rendered, name):
    """Pairs of a port and who may reach it: a service, or a peer from the values."""
    found = set()
    for rule in rendered[f"NetworkPolicy/{name}"]["spec"]["ingress"] or []:
        assert rule["from"] and rule["ports"]  # An empty list means all.
        for peer in rule["from"]:
            labels = peer["podSelector"].get("matchLabels", {"app": "the namespace"})
            callers = chosen_by(rendered, labels) or {labels["app"]}
            found |= {(each["port"], caller) for each in rule["ports"] for caller in callers}
    return found


def test_network_policies_admit_only_the_callers_that_are_needed_or_named(home, standalone):
    inner = {
        "catalog": {(8091, name) for name in SERVICES},
        "vendor": {(8092, "catalog"), (8092, "compactor")},
        "compactor": set(),
    }
    public = {"catalog": (8090, 8091), "vendor": (8092,), "compactor": ()}
    scraper = {"podSelector": {"matchLabels": {"app": "prometheus"}}}
    closed = render(home, {"networkPolicy": {"clients": [], "scrapers": [scraper]}})
    for name in SERVICES:
        clients = {(port, "the namespace") for port in public[name]}
        assert admitted(standalone, name) == inner[name] | clients
        assert admitted(closed, name) == inner[name] | {(8090, "prometheus")}


def test_only_the_vendors_policy_leaves_a_nodes_identity_in_reach(standalone):
    assert standalone["NetworkPolicy/vendor"]["spec"]["policyTypes"] == ["Ingress"]
    for name in "catalog", "compactor":
        policy = standalone[f"NetworkPolicy/{name}"]["spec"]
        names, rest = policy["egress"]
        assert "Egress" in policy["policyTypes"] and {each["port"] for each in names["ports"]} == {
            53
        }
        blocks = [peer["ipBlock"] for peer in rest["to"] if "ipBlock" in peer]
        link_local = ipaddress.ip_network("169.254.0.0/16")
        assert link_local in map(ipaddress.ip_network, blocks[0]["except"])
        assert [block["cidr"] for block in blocks] == ["0.0.0.0/0", "::/0"] and blocks[1]["except"]


def test_the_mesh_is_strict_and_keeps_internal_calls_from_clients(meshed, standalone):
    assert not mentioning(standalone, "security.istio.io")
    assert not mentioning(meshed, "tls.key") and not mentioning(meshed, "SERVICE_TOKEN")
    for name in SERVICES:
        assert meshed[f"PeerAuthentication/{name}"]["spec"]["mtls"] == {"mode": "STRICT"}
        assert pod_of(meshed, name)["metadata"]["labels"]["sidecar.istio.io/inject"] == "true"
    assert "rules" not in meshed["AuthorizationPolicy/compactor"]["spec"]

    services, clients = meshed["AuthorizationPolicy/vendor"]["spec"]["rules"]
    callers = [f"cluster.local/ns/lake/sa/growler-{name}" for name in ("catalog", "compactor")]
    assert services["from"] == [{"source": {"principals": callers}}]
    assert clients["from"] == [{"source": {"namespaces": ["lake"]}}]
    vendor = protos.load("growler.v1.vendor_pb2").DESCRIPTOR.services_by_name["VendorService"]
    public = {f"/{vendor.full_name}/{each.name}" for each in vendor.methods} - {
        f"/{vendor.full_name}/{method}" for _, method in INTERNAL_CALLS
    }
    assert set(clients["to"][0]["operation"]["paths"]) == public | {"/grpc.*"}
    _, clients = meshed["AuthorizationPolicy/catalog"]["spec"]["rules"]
    assert clients["to"][0]["operation"]["notPaths"] == ["/growler.v1.MaintenanceService/*"]


def test_in_a_mesh_a_scraper_reaches_each_services_metrics_and_nothing_else(home):
    source = {"principals": ["cluster.local/ns/monitoring/sa/prometheus"]}
    peer = {"podSelector": {"matchLabels": {"app": "prometheus"}}}
    values = {
        "istio": {"enabled": True, "scrapers": [source]},
        "networkPolicy": {"scrapers": [peer]},
    }
    rendered = render(home, values)
    for name in SERVICES:
        rules = rendered[f"AuthorizationPolicy/{name}"]["spec"]["rules"]
        [rule] = [each for each in rules if {"source": source} in each["from"]]
        only_metrics = {"ports": ["8090"], "methods": ["GET"], "paths": ["/metrics"]}
        assert rule["to"] == [{"operation": only_metrics}]
        ports = {port for port, caller in admitted(rendered, name) if caller == "prometheus"}
        assert ports == {8090, 15020}


def test_the_annotations_for_prometheus_lead_to_each_services_http_port(rendered):
    for name in SERVICES:
        said = pod_of(rendered, name)["metadata"]["annotations"]
        arguments = container(rendered, name)["args"]
        has_tls = any(each.startswith("--tls-cert=") for each in arguments)
        assert said["prometheus.io/scrape"] == "true"
        assert f"--port={said['prometheus.io/port']}" in arguments
        assert said["prometheus.io/scheme"] == ("https" if has_tls else "http")


def test_in_a_mesh_the_vendor_believes_only_its_sidecar(home, tmp_path, minio, bucket):
    """Its rendered command line runs. The sidecar is only an address and a header."""
    values = {"listen": "podIP", "store": f"s3://{bucket}/lake", "vendor": IDENTITY, **MESHED}
    secrets = {
        "the-cloud-key": minio.environment,
        "growler-sealing-key": {"sealing.key": "ab" * 32},
    }
    network = Network(tmp_path)
    address = network.new_address()
    spec = pod_of(render(home, values), "vendor")["spec"]
    vendor = Running(container_of(spec, address, secrets.get, tmp_path), network, tmp_path / "log")

    def outcome(source, account):
        header = {HEADER: hop(f"spiffe://cluster.local/ns/lake/sa/{account}")}
        with relay(("127.0.0.1", 0), lambda: (address, 8092), source) as port:
            return Caller(0, 0, port, headers=header).outcome("Vendor", "GetStoreCredential")

    try:
        wait_for(lambda: answers(address, 8090, "/readyz", tls=False), "the vendor")
        assert answers(address, 8090, "/metrics", tls=False)  # Istio's agent shows no identity.
        assert outcome("127.0.0.6", "growler-catalog") == "OK"
        assert outcome("127.0.0.6", "default") == "PERMISSION_DENIED"
        assert outcome("127.0.0.1", "growler-catalog") == "PERMISSION_DENIED"
    finally:
        assert vendor.stop() == 0, (tmp_path / "log").read_text()


def test_with_ones_own_secrets_the_chart_makes_none_and_renders_the_same_each_time(home):
    own = {
        name: {"existingSecret": f"own-{name.lower()}"}
        for name in ("sealingKey", "serviceToken", "admin")
    }
    rendered = render(home, {**own, "tls": CERTIFICATES})
    assert rendered == render(home, {**own, "tls": CERTIFICATES})
    assert not [key for key in rendered if key.startswith("Secret/")]
    assert mentioning(rendered, "own-sealingkey") == {"Deployment/vendor"}
    assert mentioning(rendered, "own-admin") == {"Job/create-admin"}
    assert mentioning(rendered, "own-compactor") == {"Deployment/compactor"}
    assert len(mentioning(rendered, "own-servicetoken")) == 3


def test_no_two_installs_share_a_key(standalone, meshed):
    for name in "sealing-key", "admin":
        assert standalone[f"Secret/{name}"]["data"] != meshed[f"Secret/{name}"]["data"]


def test_values_reach_the_command_line_as_they_were_given(home, tmp_path):
    odd = 'a b: "c" # $(GROWLER_SERVICE_TOKEN) $$ {{ .d }}'
    settings = {"webhook-url": odd, "allowed-roles": ["a*", "b"], "no-seccomp": True}
    values = {"store": " S3://bucket/lake/ ", "listen": "podIP", "vendor": {"settings": settings}}
    rendered = render(home, values)
    keys = dict.fromkeys(["token", "sealing.key"], "the-secret")
    spec = pod_of(rendered, "vendor")["spec"]
    command = container_of(spec, "127.0.0.9", lambda _: keys, tmp_path).command
    assert command[1] == "--store=S3://bucket/lake/"
    assert command[-3:] == ["--allowed-roles=a*,b", "--no-seccomp", f"--webhook-url={odd}"]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"store": ""}, "set `store`"),
        ({"store": "/var/lib/growler"}, "pods cannot share a folder"),
        ({"store": "oss://bucket/lake"}, "set `store`"),
        ({"image": {}}, "set `image.repository`"),
        ({"catalog": {"replica": 3}}, "/catalog.*replica"),
        ({"catalog": {"replicas": -1}}, "/catalog/replicas"),
        ({"listen": "localhost"}, "/listen"),
        ({"catalog": {"envFrom": []}}, "/catalog.*envFrom"),
        ({"compactor": {"serviceAccount": {}}}, "/compactor.*serviceAccount"),
        ({"catalog": {"env": IDENTITY["env"]}}, "move AWS_REGION .* to `vendor.env`"),
        (
            {"compactor": {"volumes": [{"secret": {"secretName": "growler-sealing-key"}}]}},
            "growler-sealing-key must not reach the compactor",
        ),
        ({"vendor": {"settings": {"auth": False}}}, "remove `vendor.settings.auth`"),
        ({"vendor": {"podLabels": {"sidecar.istio.io/inject": "false"}}}, "vendor.podLabels"),
        ({"vendor": {"autoscaling": {"enabled": True, "minReplicas": 7}}}, "above its `max"),
        (
            {"vendor": {"autoscaling": {"enabled": True}, "resources": {"requests": None}}},
            "needs `vendor.resources.requests.cpu`",
        ),
        ({"tls": {"existingSecrets": {"catalog": "own"}}}, "or for none"),
        ({"tls": {**CERTIFICATES, "dnsNames": ["a"]}}, "`tls.dnsNames` is for"),
        ({"tls": CERTIFICATES, **MESHED}, "remove `tls`"),
    ],
)
def test_a_bad_value_is_refused_by_name(home, values, message):
    result = helm_with(home, values, "template", "growler")
    assert result.returncode != 0 and re.search(message, result.stderr), result.stderr


def test_every_name_fits_up_to_the_longest_release_name(home):
    text = output_of(helm_with(home, MESHED, "template", "a" * 41))
    assert max(len(each["metadata"]["name"]) for each in yaml.safe_load_all(text) if each) <= 63
    assert "shorter name" in helm_with(home, MESHED, "template", "a" * 42).stderr
