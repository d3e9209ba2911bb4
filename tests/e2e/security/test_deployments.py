"""The two ways to deploy: on its own with TLS, and in plain text behind a mesh's proxy."""

import contextlib
import json
import os
import signal
import ssl
from dataclasses import replace

import pyarrow as pa
import pytest
import requests
from grpc_health.v1 import health_pb2, health_pb2_grpc
from pyiceberg.catalog.rest import RestCatalog
from pyiceberg.exceptions import UnauthorizedError

from tests.support.callers import ADMITTED, HIDDEN, UNKNOWN, Caller
from tests.support.certificates import Authority, spiffe
from tests.support.client import identifier, new_table, refused
from tests.support.growler import StartFailed, run_growler
from tests.support.mocks.aws import Aws
from tests.support.mocks.mesh import HEADER, hop, relay, sidecar
from tests.support.services import service
from tests.support.system import TIMEOUT_S, free_port, wait_for

SERVICES = ("vendor", "catalog", "compactor")
SERVICE_IDS = "--service-ids=" + ",".join(map(spiffe, SERVICES))
JOB = spiffe("job")
PROXY = "127.0.0.2"
CLOSED = {"PERMISSION_DENIED"}
ROWS = pa.table({"id": [1, 2, 3]})


@pytest.fixture
def authority(tmp_path):
    return Authority(tmp_path / "authority")


@pytest.fixture
def aws():
    with Aws() as server:
        server.buckets = {"lake": {}}
        yield server


@pytest.fixture
def stack(aws):
    """Ends before the mock does."""
    with contextlib.ExitStack() as stack:
        yield stack


def prepare(admin):
    """Creates `db.t`, which the job may read."""
    namespace = {"create_namespace": {"levels": ["db"]}}
    admin.call("Catalog", "Commit", changes=[namespace, {"create_table": new_table("db.t")}])
    admin.add_reader(JOB)


def check_probes(nobody):
    assert [nobody.http("GET", path).status_code for path in ("/healthz", "/readyz")] == [200, 200]
    for port in filter(None, (nobody.grpc_port, nobody.vendor_port, nobody.compactor_port)):
        with nobody.channel(port) as channel:
            question = health_pb2.HealthCheckRequest()
            answer = health_pb2_grpc.HealthStub(channel).Check(question, timeout=TIMEOUT_S)
            assert answer.status == answer.SERVING


class Apart:
    """The three services, each started by itself, on a store that only the vendor can sign for."""

    store = "--store=s3://lake/state"

    def __init__(self, stack, aws, home):
        self.stack, self.aws, self.home = stack, aws, home
        environment = {**aws.environment, "XDG_STATE_HOME": str(home / "state")}
        made = run_growler("create-admin", "root", self.store, environment=environment)
        assert made.returncode == 0, made.stderr
        self.key = made.stdout.strip()
        ports = set()
        while len(ports) < 4:
            ports.add(free_port())
        self.nobody = Caller(*ports)
        self.ports = {
            "vendor": self.nobody.vendor_port,
            "catalog": self.nobody.grpc_port,
            "compactor": self.nobody.compactor_port,
        }

    def start(self, name, flags, route=lambda port: port):
        """`route` gives the port at which this service reaches another's."""
        flags = [self.store, "--auth", SERVICE_IDS, f"--grpc-port={self.ports[name]}", *flags]
        for peer in {"vendor", "catalog"} - {name}:
            flags.append(f"--{peer}-address=127.0.0.1:{route(self.ports[peer])}")
        if name == "catalog":
            flags.append(f"--port={self.nobody.http_port}")
        environment = self.aws.environment if name == "vendor" else {}
        self.stack.enter_context(service(name, self.home, flags, environment))

    def check_work(self, admin, job):
        """Makes each service call each other one that it ever calls."""
        vending = {"credential-providers": "s3-token", "s3-role-arn": Aws.role_arn}
        admin.call("Catalog", "UpdateCatalog", properties={"set": vending})
        before = dict(self.aws.buckets["lake"])
        prepare(admin)
        assert self.aws.buckets["lake"] != before
        assert job.reads_table() == ADMITTED

        [direct] = job.call("Vendor", "GetCredentials", namespace=["db"], table="t").credentials
        [relayed] = job.call("Catalog", "GetStorageAccess", table=identifier("db.t")).access
        for vended in (direct, relayed):
            policy = self.aws.keys[vended.config["s3.access-key-id"]].form["Policy"]
            assert "s3:GetObject" in policy and "s3:PutObject" not in policy

        assert admin.call("Compactor", "Compact").root.generation > 0
        assert job.outcome("Compactor", "Compact") == "PERMISSION_DENIED"
        assert admin.internal_outcomes() == job.internal_outcomes() == CLOSED


# On its own


@pytest.fixture
def on_tls(start_governed, authority):
    """`growler up` with TLS: the Growler, its certificate, and an anonymous caller."""
    own = authority.issue(spiffe("growler"))
    growler = start_governed(own.flags(authority.file)).growler
    nobody = Caller.of(growler, authority.file)
    prepare(nobody.bearing(growler.token))
    return growler, own, nobody


def test_every_listener_speaks_only_tls_and_probes_need_no_identity(on_tls):
    growler, _, nobody = on_tls
    check_probes(nobody)
    assert nobody.reads_table() == UNKNOWN
    admin = nobody.bearing(growler.token)
    assert admin.reads_table() == ADMITTED
    plain = replace(admin, trusts=None)
    assert plain.outcome("Governance", "GetCaller") == "UNAVAILABLE"
    assert plain.outcome("Vendor", "GetSealingKey") == "UNAVAILABLE"
    with pytest.raises(requests.ConnectionError):
        plain.http("GET", "/healthz")


def test_a_large_table_arrives_whole_over_tls(on_tls):
    growler, _, nobody = on_tls
    admin, path = nobody.bearing(growler.token), "/iceberg/v1/main/namespaces/db/tables/t"
    values = {f"k{number}": f"{number:04}" * 25_000 for number in range(60)}
    change = {"requirements": [], "updates": [{"action": "set-properties", "updates": values}]}
    for reply in (admin.http("POST", path, json=change), admin.http("GET", path)):
        assert values.items() <= reply.json()["metadata"]["properties"].items()


def test_a_client_certificate_names_its_caller(on_tls, authority):
    growler, _, nobody = on_tls
    job = nobody.showing(authority.issue(JOB))
    assert job.whoami().principal == JOB
    assert job.reads_table() == ADMITTED
    assert nobody.showing(authority.issue(spiffe("other"))).reads_table() == HIDDEN
    # A token comes first, and a bad one does not fall back on the certificate.
    assert job.bearing(growler.token).whoami().principal == "root"
    assert job.bearing("wrong").reads_table() == UNKNOWN
    assert nobody.sending(HEADER, hop(JOB)).reads_table() == UNKNOWN


def test_a_certificate_that_proves_nothing_names_nobody(on_tls, authority, tmp_path):
    _, _, nobody = on_tls
    for name, identity in {
        "no id": authority.issue(),
        "not SPIFFE": authority.issue("https://growler.test/job"),
        "two ids": authority.issue(JOB, spiffe("other")),
    }.items():
        assert nobody.showing(identity).reads_table() == UNKNOWN, name
    no_handshake = {**UNKNOWN, "grpc": "UNAVAILABLE", "vendor": "UNAVAILABLE"}
    for name, identity in {
        "another authority": Authority(tmp_path / "other").issue(JOB),
        "expired": authority.issue(JOB, days=-1),
        "for servers only": authority.issue(JOB, for_clients=False),
    }.items():
        assert nobody.showing(identity).reads_table() == no_handshake, name


def test_the_command_and_pyiceberg_use_a_client_certificate(on_tls, authority, monkeypatch):
    for name in ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"):  # They would override `cabundle`.
        monkeypatch.delenv(name, raising=False)
    growler, _, _ = on_tls
    job, trust = authority.issue(JOB), f"--tls-ca={authority.file}"
    result = growler.acting_as(None).command("whoami", "--json", *job.flags(authority.file))
    assert json.loads(result.stdout)["principal"] == JOB, result.stderr
    assert growler.command("admin", trust, "add", JOB).returncode == 0
    # Sealing a secret takes the command to the vendor too.
    secret = ["s3-access-key-id=a", "s3-secret-access-key@-"]
    result = growler.catalog_command(trust, "set", "main", *secret, stdin="b")
    assert result.returncode == 0, result.stderr

    uri = f"https://127.0.0.1:{growler.http_port}/iceberg"
    assert uri in growler.stdout
    client = {"cert": str(job.certificate), "key": str(job.key)}
    files = {"cabundle": str(authority.file), "client": client}
    with pytest.raises(UnauthorizedError, match="noop"):
        RestCatalog("job", uri=uri, ssl=files)
    catalog = RestCatalog("job", uri=uri, ssl=files, auth={"type": "noop"})
    catalog.create_table("db.new", ROWS.schema).append(ROWS)
    assert catalog.load_table("db.new").scan().to_arrow() == ROWS


@pytest.mark.parametrize("halfway", ["a new key", "half a certificate"])
def test_certificates_and_authorities_are_replaced_without_a_restart(
    on_tls, authority, tmp_path, halfway
):
    growler, own, nobody = on_tls
    pids = growler.pids()
    old_job = nobody.showing(authority.issue(JOB))
    assert old_job.reads_table() == ADMITTED

    def has_noticed():
        assert old_job.reads_table() == ADMITTED
        return growler.log.count("previous certificate") >= 2

    if halfway == "a new key":
        authority.issue().key.replace(own.key)
    else:
        own.certificate.write_text("half written")
    wait_for(has_noticed, "the catalog and the vendor to notice")
    assert old_job.reads_table() == ADMITTED

    successor = Authority(tmp_path / "successor")
    own.become(successor.issue(spiffe("growler")))
    authority.file.write_bytes(successor.file.read_bytes())
    new_job = replace(nobody, trusts=successor.file).showing(successor.issue(JOB))

    def is_admitted():
        with contextlib.suppress(requests.exceptions.SSLError):
            return new_job.reads_table() == ADMITTED

    wait_for(is_admitted, "the new certificate")
    served = ssl.get_server_certificate(("127.0.0.1", growler.http_port))
    assert served == own.certificate.read_text()
    stale = new_job.showing(old_job.identity).reads_table()
    assert stale == {**UNKNOWN, "grpc": "UNAVAILABLE", "vendor": "UNAVAILABLE"}
    assert growler.pids() == pids

    # Only a new connection shows that the vendor has the new files as a client too.
    os.kill(pids["catalog"], signal.SIGKILL)
    wait_for(lambda: growler.pids().get("catalog", pids["catalog"]) != pids["catalog"], "another")
    admin = new_job.bearing(growler.token)
    wait_for(
        lambda: admin.outcome("Vendor", "GetCredentials", namespace=["db"], table="t") == "OK",
        "the vendor to connect again",
    )
    assert growler.pids()["vendor"] == pids["vendor"]


def test_services_that_run_apart_know_each_other_by_mtls(stack, aws, authority, tmp_path):
    apart = Apart(stack, aws, tmp_path)
    for name in SERVICES:
        apart.start(name, authority.issue(spiffe(name)).flags(authority.file))
    nobody = replace(apart.nobody, trusts=authority.file)
    check_probes(nobody)
    apart.check_work(nobody.bearing(apart.key), nobody.showing(authority.issue(JOB)))
    assert nobody.internal_outcomes() == CLOSED
    assert nobody.sending(HEADER, hop(spiffe("catalog"))).internal_outcomes() == CLOSED

    compactor = nobody.showing(authority.issue(spiffe("compactor")))
    assert compactor.outcome("Vendor", "GetStoreCredential") == "OK"
    assert compactor.reads_table() == HIDDEN
    with refused("PERMISSION_DENIED", "create-admin"):
        compactor.call("Maintenance", "CreateAdministrator", principal="mallory")


def test_a_catalog_with_a_clients_certificate_gets_no_signature(stack, aws, authority, tmp_path):
    apart = Apart(stack, aws, tmp_path)
    apart.start("vendor", authority.issue(spiffe("vendor")).flags(authority.file))
    aws.requests.clear()
    with pytest.raises(StartFailed, match="--service-ids"):
        apart.start("catalog", authority.issue(JOB).flags(authority.file))
    assert aws.requests == []


def test_tls_files_that_cannot_be_used_are_named_at_the_start(start_growler, authority):
    own, other = authority.issue(JOB), authority.issue(JOB)
    for flags, cause in (
        (own.flags(authority.file)[:2], "needs --tls-ca"),
        (own.flags(authority.file)[::2], "both --tls-cert and --tls-key"),
        (own.flags(own.key), "cannot use --tls-ca"),
        (replace(own, key=other.key).flags(authority.file), "cannot use --tls-cert"),
    ):
        with pytest.raises(StartFailed, match=cause):
            start_growler(flags=["--auth", *flags])


# In a mesh


def coming_from(stack, source, caller):
    ports = {
        name: stack.enter_context(relay(getattr(caller, name), source))
        for name in ("http_port", "grpc_port", "vendor_port", "compactor_port")
        if getattr(caller, name)
    }
    return replace(caller, **ports)


def test_in_a_mesh_the_proxys_header_names_callers_and_services(stack, aws, tmp_path):
    apart = Apart(stack, aws, tmp_path)
    for name in SERVICES:

        def through_proxy(port, name=name):
            return stack.enter_context(sidecar(port, PROXY, spiffe(name)))

        apart.start(name, [f"--trusted-proxies={PROXY}"], through_proxy)
    proxied = coming_from(stack, PROXY, apart.nobody)
    check_probes(apart.nobody)
    check_probes(proxied)
    apart.check_work(proxied.bearing(apart.key), proxied.sending(HEADER, hop(JOB)))
    assert proxied.reads_table() == UNKNOWN
    assert proxied.internal_outcomes() == CLOSED

    catalog = hop(spiffe("catalog"))
    assert proxied.sending(HEADER, catalog).outcome("Vendor", "GetStoreCredential") == "OK"
    for outsider in (apart.nobody, coming_from(stack, "127.0.0.3", apart.nobody)):
        assert outsider.sending(HEADER, hop(JOB)).reads_table() == UNKNOWN
        assert outsider.sending(HEADER, catalog).internal_outcomes() == CLOSED


def test_a_mangled_token_does_not_fall_back_to_the_workloads_rights(start_governed, stack):
    growler = start_governed([f"--trusted-proxies={PROXY}"]).growler
    prepare(Caller.of(growler).bearing(growler.token))
    job = coming_from(stack, PROXY, Caller.of(growler)).sending(HEADER, hop(JOB))
    assert job.reads_table() == ADMITTED
    assert job.sending("authorization", "").reads_table() == UNKNOWN
    not_utf8 = job.sending("authorization", "Bearer \xff")  # It is sent as Latin-1.
    assert not_utf8.http("GET", "/iceberg/v1/config").status_code == 401


def test_the_command_sends_no_token_to_another_machine_unasked():
    # The name is refused as it stands, and never looked up.
    for flag in "--address", "--vendor-address":
        result = run_growler("catalog", "create", "c", f"{flag}=growler.invalid:8091")
        assert (result.returncode, "--plaintext" in result.stderr) == (2, True)


def test_only_the_last_hop_of_the_header_counts(start_governed, stack):
    growler = start_governed([f"--trusted-proxies={PROXY}"]).growler
    prepare(Caller.of(growler).bearing(growler.token))
    proxied = coming_from(stack, PROXY, Caller.of(growler))
    other = spiffe("other")
    for header, outcome in {
        f"{hop(other)},{hop(JOB)}": ADMITTED,
        f"{hop(JOB)},{hop(other)}": HIDDEN,
        f"{hop(JOB)},By={other};Hash=00ff": UNKNOWN,
        f'URI={other};Subject="CN=a\\";URI={JOB};O=b"': HIDDEN,
        f'URI={JOB};Subject="never closed,{hop(other)}': UNKNOWN,
        f"URI={JOB};URI={other}": UNKNOWN,
        f"URI={other};URI={JOB}": UNKNOWN,
        f"URI=https://growler.test;URI={JOB}": UNKNOWN,
        "URI=root": UNKNOWN,
        JOB: UNKNOWN,
    }.items():
        assert proxied.sending(HEADER, header).reads_table() == outcome, header


def test_a_network_of_proxies_and_another_header_can_be_named(start_governed, stack):
    flags = ["--trusted-proxies=127.0.0.9,127.0.0.4/31", "--identity-header=L5d-Client-Id"]
    growler = start_governed(flags).growler
    prepare(Caller.of(growler).bearing(growler.token))
    for last, outcome in {3: UNKNOWN, 4: ADMITTED, 5: ADMITTED, 6: UNKNOWN, 9: ADMITTED}.items():
        caller = coming_from(stack, f"127.0.0.{last}", Caller.of(growler))
        assert caller.sending("l5d-client-id", JOB).reads_table() == outcome, last
        assert caller.sending(HEADER, hop(JOB)).reads_table() == UNKNOWN


# Neither


def test_an_address_beyond_loopback_is_refused_unless_it_is_protected(start_growler, store):
    for flags, cause in (
        (["--listen=0.0.0.0"], "needs --auth"),
        (["--listen=::"], "needs --auth"),
        (["--listen=0.0.0.0", f"--trusted-proxies={PROXY}"], "needs --auth"),
        (["--listen=0.0.0.0", "--auth"], "--tls-cert"),
        (["--listen=localhost"], "not an IP address"),
        (["--auth", "--trusted-proxies=127.0.0.0/0"], "not an address or a network"),
    ):
        with pytest.raises(StartFailed, match=cause):
            start_growler(flags=flags)
    assert not store.exists()


@pytest.mark.parametrize("name", SERVICES)
def test_each_service_refuses_such_an_address_by_itself(name, store, tmp_path):
    flags = [f"--store={store}", "--grpc-port=0", "--listen=0.0.0.0"]
    with pytest.raises(StartFailed, match="needs --auth"), service(name, tmp_path, flags):
        pass
