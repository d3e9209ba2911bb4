"""Each metric counts what it says."""

import secrets
import time

import pytest

from tests.support import protos
from tests.support.client import (
    Client,
    identifier,
    main_is_at,
    refused,
    set_properties,
    update_table,
)
from tests.support.mocks.aws import Aws
from tests.support.mocks.server import HANG_UP, Response
from tests.support.monitoring import Scrape
from tests.support.replicas import await_peers, peer_options
from tests.support.roots import locked, read_root, root_path
from tests.support.system import TIMEOUT_S, wait_for, waits_for_lock
from tests.support.vending import UNCACHED, config_of

COMMITS = "growler_commits_total"
TABLE = "namespaces/{namespace}/tables/{table}"


def by_outcome(shown, name, **labels):
    outcomes = {own["outcome"] for each, own, _ in shown.samples if each == name}
    totals = {outcome: shown.total(name, outcome=outcome, **labels) for outcome in outcomes}
    return {outcome: total for outcome, total in totals.items() if total}


def writes_root(request):
    return request.method == "PUT" and request.path.endswith("/root")


def test_calls_are_counted_by_method_or_route_and_by_code(growler, client):
    client.create_tables("db", "t")
    for _ in range(3):
        client.table("db.t")
    with refused("TABLE_NOT_FOUND"):
        client.table("db.u")
    for name in "ttu":
        growler.http("GET", f"/iceberg/v1/main/namespaces/db/tables/{name}")
    growler.http("GET", "/api/metalakes/default")
    growler.http("GET", "/healthz")

    shown = Scrape(growler.http_port)
    get = {"method": "growler.v1.CatalogService/GetTable"}
    calls = "growler_grpc_requests_total"
    assert shown.total(calls, **get, code="OK", reason="OK") == 3
    assert shown.total(calls, **get, code="NOT_FOUND", reason="TABLE_NOT_FOUND") == 1
    assert shown.total("growler_grpc_request_duration_seconds_count", **get) == 4
    assert 0 < shown.total("growler_grpc_request_duration_seconds_sum", **get) < 4 * TIMEOUT_S
    load = {"api": "iceberg", "method": "GET", "route": TABLE}
    requests = "growler_http_requests_total"
    assert shown.total(requests, **load, code="200", reason="OK") == 2
    assert shown.total(requests, **load, code="404", reason="TABLE_NOT_FOUND") == 1
    assert shown.total(requests, api="gravitino", route="metalakes/{metalake}", code="200") == 1
    assert shown.total(requests) == 4
    assert shown.total("growler_http_request_duration_seconds_bucket", **load, le="+Inf") == 3


def test_the_consoles_requests_are_counted_under_its_own_name(growler):
    for path in ("", "data/caller", "data/missing", "missing.js"):
        growler.http("GET", f"/ui/{path}")
    counted = {
        (own["api"], own["route"], own["code"], own["reason"]): value
        for name, own, value in Scrape(growler.http_port).samples
        if name == "growler_http_requests_total"
    }
    assert counted == {
        ("console", "{file}", "200", "OK"): 1,
        ("console", "data/caller", "200", "OK"): 1,
        ("console", "none", "404", "UNIMPLEMENTED"): 1,
        ("console", "{file}", "404", "UNIMPLEMENTED"): 1,
    }


def test_commits_are_counted_by_outcome(deployment):
    start = deployment.scrape()
    assert [value for name, _, value in start.samples if name == COMMITS] == [0] * 5
    client = Client(deployment.growler)
    client.create_tables("db", "t")
    client.CreateMetalake(name="other")
    with refused("REQUIREMENT_FAILED"):
        client.commit(update_table("db.t", requires=(main_is_at(7),)))
    with refused("ALREADY_EXISTS"):
        client.CreateNamespace(namespace=["db"])
    deployment.aws.inject(Response(403), when=writes_root)
    with refused("STORAGE_REFUSED"):
        client.CreateNamespace(namespace=["failed"])
    deployment.aws.inject(HANG_UP, when=writes_root, times=10**6)
    request = client.request("CreateNamespace", namespace=["unknown"])
    in_doubt = client.stub.CreateNamespace.future(request, timeout=TIMEOUT_S)
    wait_for(lambda: deployment.aws.faults_left < 10**6, "the write")
    in_doubt.cancel()
    wait_for(lambda: deployment.scrape().total(COMMITS, outcome="unknown"), "the commit to end")
    deployment.aws.clear_faults()

    shown = deployment.scrape()
    once = dict.fromkeys(("conflict", "refused", "failed", "unknown"), 1)
    assert by_outcome(shown, COMMITS) == {"applied": 2, **once}
    for name, labels in {
        "growler_root_writes_total": {},
        "growler_store_requests_total": {"scheme": "s3", "operation": "replace"},
    }.items():
        assert shown.total(name, outcome="failed", **labels) == 1
        assert shown.total(name, outcome="unknown", **labels) >= 1


def test_a_lost_race_is_counted(deployment):
    deployment.aws.inject(Response(412), when=writes_root)
    Client(deployment.growler).CreateNamespace(namespace=["db"])
    shown = deployment.scrape()
    assert shown.total("growler_root_writes_total", outcome="lost") == 1
    assert by_outcome(shown, "growler_store_requests_total", operation="replace")["ok"] >= 1
    assert shown.total("growler_store_requests_total", outcome="condition_failed") >= 1
    assert shown.total("growler_store_request_duration_seconds_count") > 0
    assert by_outcome(shown, COMMITS) == {"applied": 1}


def test_batches_are_as_the_root_has_them(growler, client, store):
    def create(name):
        request = client.request("CreateNamespace", namespace=[name])
        return client.stub.CreateNamespace.future(request, timeout=TIMEOUT_S)

    client.GetCatalog()
    before = Scrape(growler.http_port)
    with locked(root_path(store)):
        calls = [create(f"n{n}") for n in range(20)]
        wait_for(lambda: waits_for_lock(growler.pids()["catalog"]), "a write to stall")
    for call in calls:
        call.result()
    after = Scrape(growler.http_port)
    names = ("growler_root_write_commits_sum", "growler_root_write_commits_count")
    grown = [after.total(name) - before.total(name) for name in names]
    assert grown == [20, len(read_root(store).frames)]


def test_a_forwarded_commit_is_counted_once_where_it_ran(start_growler):
    writer, other = replicas = [start_growler(**options) for options in peer_options(2)]
    await_peers(replicas)
    Client(writer).create_tables("db", "t")
    Client(other).table("db.t")
    Client(other).CreateNamespace(namespace=["by_grpc"])
    assert other.rest("POST", "namespaces", json={"namespace": ["db"]}).status_code == 409

    sender = Scrape(other.http_port)
    assert by_outcome(sender, "growler_forwarded_commits_total") == {"answered": 2}
    assert by_outcome(sender, COMMITS) == {}
    assert sender.total("growler_http_requests_total", route="namespaces", reason="ALREADY_EXISTS")
    assert by_outcome(Scrape(writer.http_port), COMMITS) == {"applied": 2, "refused": 1}


@pytest.mark.parametrize("name", ["catalog", "compactor"])
def test_the_log_is_measured_against_its_limit_until_it_is_folded(deployment, name):
    def reaches(metric, value, **labels):
        wait_for(lambda: deployment.scrape(name).total(metric, **labels) == value, metric)

    def roots():
        return compactor.ListRoots(api.ListRootsRequest(), timeout=TIMEOUT_S).roots

    compactor, api = deployment.compactor_stub(), protos.messages()
    client = Client(deployment.growler)
    client.configure({"max.append.size": 100_000})
    client.CreateNamespace(namespace=["large"], properties={"a": secrets.token_hex(10_000)})
    reaches("growler_roots_open", 2)
    reaches("growler_log_bytes", sum(each.log_bytes for each in roots()), place="root")
    size = max(each.log_bytes + each.checkpoint_bytes for each in roots())
    reaches("growler_root_size_max_bytes", size)
    fullness = deployment.scrape(name).total("growler_root_log_fullness_max_ratio")
    assert fullness == pytest.approx(size / 100_000, abs=0.005)

    compactor.Compact(api.CompactRequest(), timeout=TIMEOUT_S)
    reaches("growler_log_bytes", roots()[0].log_bytes, place="root")
    assert deployment.scrape("catalog").total("growler_checkpoints_installed_total") == 1
    shown = deployment.scrape("compactor")
    assert by_outcome(shown, "growler_compactions_total", kind="fold") == {"installed": 1}
    assert shown.total("growler_compaction_duration_seconds_count") == 1


def test_the_backlog_grows_while_files_cannot_be_written(deployment):
    def backlog():
        return deployment.scrape("compactor").total("growler_derived_backlog_tables")

    client = Client(deployment.growler)
    client.configure({"inline": "true"})
    client.create_tables("db", "t", "u")
    deployment.aws.inject(
        Response(403), when=lambda each: each.path.endswith(".metadata.json"), times=10**6
    )
    client.commit(*(update_table(f"db.{name}", set_properties(a="b")) for name in "tu"))
    wait_for(lambda: backlog() == 2, "a backlog")
    wait_for(
        lambda: deployment.scrape("compactor").total("growler_compactor_faults_total"), "a fault"
    )
    deployment.aws.clear_faults()
    wait_for(lambda: backlog() == 0, "the files")


@pytest.mark.parametrize("name", ["catalog", "compactor"])
def test_the_registry_ages_while_it_cannot_be_read(deployment, name):
    def read_at():
        return deployment.scrape(name).total("growler_registry_last_read_timestamp_seconds")

    def await_failures(more):
        wanted = failures() + more
        wait_for(lambda: failures() >= wanted, "failed reads")

    def failures():
        return deployment.scrape(name).total("growler_store_requests_total", outcome="failed")

    assert wait_for(read_at, "a read") == pytest.approx(time.time(), abs=TIMEOUT_S)
    deployment.aws.inject(
        Response(403), when=lambda each: each.path.endswith("/registry"), times=10**6
    )
    await_failures(1)
    last = read_at()
    await_failures(2)
    assert read_at() == last
    deployment.aws.clear_faults()
    wait_for(lambda: read_at() > last, "a fresh read")


def test_credentials_are_counted_by_kind_of_provider(deployment):
    client = deployment.vending_client()
    name, provider = "growler_credentials_total", {"provider": "s3-token"}
    before = deployment.scrape("vendor")
    for _ in range(3):
        config_of(client)
    client.UpdateCatalog(properties={"set": {**UNCACHED, "s3-role-arn": f"{Aws.role_arn}2"}})
    deployment.aws.inject(Response(403), when=lambda each: each.method == "POST")
    with refused("CREDENTIALS_UNAVAILABLE"):
        client.GetStorageAccess(table=identifier("db.t"))

    after = deployment.scrape("vendor")
    grown = {
        outcome: total - before.total(name, outcome=outcome)
        for outcome, total in by_outcome(after, name, **provider).items()
    }
    assert grown == {"minted": 1, "cached": 2, "failed": 1}
    mints = "growler_credential_mint_duration_seconds_count"
    assert after.total(mints, **provider) - before.total(mints) == 2
    assert deployment.aws.root.secret not in after.text and "lake" not in after.text
