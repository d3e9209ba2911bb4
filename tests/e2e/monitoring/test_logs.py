"""Logs are JSON, and one trace id runs through them."""

import os
import pty
import re
import secrets
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from tests.support import protos
from tests.support.client import Client, identifier, refused
from tests.support.growler import PROGRAM, SERVICES, StartFailed
from tests.support.mocks.server import Response
from tests.support.monitoring import Deployment, log_lines
from tests.support.replicas import await_peers, peer_options
from tests.support.roots import locked, root_path
from tests.support.services import service
from tests.support.system import TIMEOUT_S, free_port, wait_for

TRACE_ID = secrets.token_hex(16)
PARENT = f"00-{TRACE_ID}-{secrets.token_hex(8)}-01"
TRACED = {"traceparent": PARENT, "tracestate": "mesh=a-private-state"}
TABLE = "/iceberg/v1/main/namespaces/db/tables/t"


@pytest.fixture
def audited(tmp_path):
    with Deployment(tmp_path).running(["--audit-log=/dev/stderr"]) as running:
        yield running


@pytest.mark.parametrize("door", ["grpc", "rest"])
def test_one_trace_id_is_in_the_catalogs_log_and_the_vendors_and_reaches_no_cloud(audited, door):
    audited.vending_client()
    audited.growler.headers = TRACED
    client = Client(audited.growler)
    audited.aws.inject(Response(403), when=lambda each: each.method == "POST")
    if door == "grpc":
        with refused("CREDENTIALS_UNAVAILABLE"):
            client.GetStorageAccess(table=identifier("db.t"))
        client.GetStorageAccess(table=identifier("db.t"))
    else:
        replies = [audited.growler.http("GET", f"{TABLE}/credentials") for _ in range(2)]
        assert [reply.ok for reply in replies] == [False, True]
    client.create_tables("traced", "t")

    [failure] = audited.log("vendor", trace_id=TRACE_ID)
    assert "`s3-token` failed" in failure["message"]
    events = [line["event"] for line in audited.log("catalog", trace_id=TRACE_ID)]
    assert events == ["credential", "change", "change"]
    assert all("trace_id" not in line for line in audited.log("catalog", object=["db"]))
    sent = repr(audited.aws.requests)
    assert "traced" in sent and TRACE_ID not in sent and "a-private-state" not in sent


def test_the_vendor_and_the_compactor_pass_it_to_the_catalog(start_governed):
    root = start_governed()
    stranger = root.growler.acting_as("nonsense")
    stranger.headers |= TRACED
    with refused("UNAUTHENTICATED"):
        request = protos.messages().GetCredentialsRequest(namespace=["db"], table="t")
        stranger.vendor_stub().GetCredentials(request, timeout=TIMEOUT_S)
    with refused("UNAUTHENTICATED"):
        stranger.compact()
    with refused("PERMISSION_DENIED"):
        Client(stranger).IdentifyReplica()
    wait_for(lambda: len(root.audit(service="catalog", trace_id=TRACE_ID)) == 3, "three denials")


def test_a_forwarded_commit_keeps_its_trace(start_growler):
    options = peer_options(2, ["--audit-log=/dev/stderr"])
    writer, other = replicas = [start_growler(**each) for each in options]
    await_peers(replicas)
    Client(writer).create_tables("db", "t")
    Client(other).table("db.t")
    other.headers = TRACED
    Client(other).CreateNamespace(namespace=["by_grpc"])
    assert other.rest("POST", "namespaces", json={"namespace": ["by_rest"]}).ok
    wait_for(lambda: len(log_lines(writer.stderr, trace_id=TRACE_ID)) == 2, "the writer's lines")


class Recorder(grpc.GenericRpcHandler):
    """Stands in for a service, to show the headers of the calls that it gets."""

    def __init__(self):
        self.calls = []

    def service(self, details):
        seen = {key: value for key, value in details.invocation_metadata if "trace" in key}
        self.calls.append((details.method.rpartition("/")[2], seen))


@pytest.fixture
def recorder():
    handler = Recorder()
    server = grpc.server(ThreadPoolExecutor(1), [handler])
    handler.address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    server.start()
    yield handler
    server.stop(None).wait()


def test_valid_headers_are_passed_on_and_others_are_dropped(recorder, tmp_path, store):
    port = free_port()
    flags = [f"--store={store}", f"--grpc-port={port}", f"--catalog-address={recorder.address}"]
    parent = ("traceparent", PARENT)
    cases = [
        ([parent, ("tracestate", "a=1 , b=2"), ("tracestate", "c=3")], "a=1,b=2,c=3"),
        ([parent, ("tracestate", "NOT VALID")], ""),
        ([("traceparent", f"01{PARENT[2:]}-later")], ""),
        ([("traceparent", PARENT.replace(TRACE_ID, "0" * 32)), ("tracestate", "a=1")], None),
        ([], None),
    ]
    with service("vendor", tmp_path, flags), grpc.insecure_channel(f"127.0.0.1:{port}") as channel:
        stub = protos.load("growler.v1.vendor_pb2_grpc").VendorServiceStub(channel)
        for number, (sent, state) in enumerate(cases):
            request = protos.messages().GetCredentialsRequest(namespace=["db"], table=f"t{number}")
            with pytest.raises(grpc.RpcError):
                stub.GetCredentials(request, timeout=TIMEOUT_S, metadata=sent)
            wanted = {"traceparent": PARENT, **({"tracestate": state} if state else {})}
            assert recorder.calls.pop() == ("ResolveScope", {} if state is None else wanted)


def test_the_compactor_starts_a_trace_for_its_own_work(recorder, growler, client, tmp_path, store):
    client.configure({"max.append.count": 8})
    flags = [f"--store={store}", "--grpc-port=0", f"--catalog-address={recorder.address}"]
    with locked(root_path(store)):
        os.kill(growler.pids()["compactor"], signal.SIGSTOP)
    try:
        for number in range(5):
            client.CreateNamespace(namespace=[f"n{number}"])
        with service("compactor", tmp_path, flags):
            log = tmp_path / "compactor.log"
            [line] = wait_for(lambda: log_lines(log.read_text(), level="warning"), "a warning")
    finally:
        os.kill(growler.pids()["compactor"], signal.SIGCONT)
    method, headers = recorder.calls[0]
    assert method == "OfferCheckpoint"
    assert re.fullmatch(f"00-{line['trace_id']}-[0-9a-f]{{16}}-00", headers["traceparent"])


def test_grpcs_own_lines_are_json_too(tmp_path):
    with Deployment(tmp_path).running(environment={"GRPC_VERBOSITY": "DEBUG"}) as deployment:
        deployment.vending_client()
    for name in SERVICES:
        lines = deployment.log(name)
        assert any(line["message"].startswith("gRPC: ") for line in lines)
        assert all(line["service"] == name and line["time"] and line["level"] for line in lines)


@pytest.mark.parametrize("name", SERVICES)
def test_a_failure_to_start_is_json_except_on_a_terminal(tmp_path, store, name):
    flags = [f"--store={store}", '--listen="\n']
    with pytest.raises(StartFailed) as failure, service(name, tmp_path, flags):
        pass
    [line] = log_lines(failure.value.stderr, level="error", service=name)
    assert line["message"] == '--listen: `"` is not an IP address'

    screen, terminal = pty.openpty()
    program = PROGRAM.parents[1] / "services" / name / f"growler-{name}"
    with open(screen) as shown, open(terminal, "w") as errors:
        subprocess.run([program, *flags], stderr=errors, timeout=TIMEOUT_S)
        assert shown.readline() == f"growler-{name}: {line['message']}\n"
