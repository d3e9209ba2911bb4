"""Which provider serves a location, and what it is asked for. The providers here are webhooks."""

from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from tests.support.client import (
    Client,
    identifier,
    new_table,
    refused,
    set_properties,
    update_table,
)
from tests.support.mocks.broker import Broker, asked_for
from tests.support.mocks.server import HANG_UP, STALL, Response
from tests.support.system import TIMEOUT_S, wait_for

ROLE = "arn:aws:iam::123456789012:role/lake"
FILES = identifier("db.files")


@pytest.fixture
def broker():
    with Broker() as server:
        yield server


@pytest.fixture
def growler(start_growler, broker):
    return start_growler(**broker.options(" S3A, gs,"))


@pytest.fixture
def client(growler):
    client = Client(growler)
    client.CreateNamespace(namespace=["db"])
    configure(client, "webhook")
    return client


def configure(client, providers, **others):
    client.UpdateCatalog(properties={"set": {"credential-providers": providers, **others}})


def fileset(client, *urls, name=FILES):
    places = {f"n{number}": url for number, url in enumerate(urls)}
    wanted = {"identifier": name, "external": True, "locations": places}
    client.CreateFileset(fileset={**wanted, "properties": {"default-location-name": "n0"}})


def prefixes(credentials):
    return [asked_for(each)["prefixes"] for each in credentials]


def direct(growler, api, **fields):
    request = api.GetCredentialsRequest(namespace=["db"], **fields)
    return growler.vendor_stub().GetCredentials(request, timeout=TIMEOUT_S).credentials


def local_table_with_data_at(client, url):
    client.CreateTable(**new_table("db.t", properties={"write.data.path": url}))


def test_a_fileset_gets_a_credential_for_each_system_that_is_claimed(growler, client, api):
    fileset(client, "s3://a/f", "gs://b/f/", "s3a://c/f", "oss://d/f", "hdfs://nn/f", "/data/f")
    access = client.GetStorageAccess(fileset=FILES).access
    assert prefixes(access) == [["s3://a/f/", "s3a://c/f/"], ["gs://b/f/"]]
    assert {each.provider for each in access} == {"webhook"}
    assert asked_for(access[0]) == {
        "catalog-uuid": client.GetCatalog().catalog.uuid,
        "account": "",
        "principal": "anonymous",
        "access": "read-write",
        "prefixes": ["s3://a/f/", "s3a://c/f/"],
    }
    straight = direct(growler, api, fileset="files")
    assert [each.config["key"] for each in straight] == [each.config["key"] for each in access]

    (one,) = direct(growler, api, fileset="files", location_name="n1", read_only=True)
    assert (asked_for(one)["prefixes"], asked_for(one)["access"]) == (["gs://b/f/"], "read")
    with refused("INVALID_ARGUMENT", "no location named `n9`"):
        direct(growler, api, fileset="files", location_name="n9")


def test_the_vendor_serves_tables_and_model_versions_too(growler, client, api):
    local_table_with_data_at(client, "gs://b/t")
    model = identifier("db.m")
    client.CreateModel(model={"identifier": model})
    uris = {"a": "s3://a/m", "b": "gs://b/m", "c": "https://example.org/m"}
    client.CreateModelVersion(model_version={"model": model, "uris": uris, "aliases": ["live"]})
    assert prefixes(direct(growler, api, table="t")) == [["gs://b/t/"]]
    assert prefixes(direct(growler, api, model="m", version="live")) == [
        ["s3://a/m/"],
        ["gs://b/m/"],
    ]
    with refused("TABLE_NOT_FOUND"):
        direct(growler, api, table="m")
    with refused("INVALID_ARGUMENT", "name a table"):
        direct(growler, api)
    with refused("INVALID_ARGUMENT", "past a limit"):
        direct(growler, api, table="t" * 1025)

    client.DropTable(table=identifier("db.t"))

    def is_refused():
        try:
            return not direct(growler, api, table="t")
        except grpc.RpcError as error:
            return error.code() == grpc.StatusCode.NOT_FOUND

    wait_for(is_refused, "the vendor to forget the table")


def test_the_longest_prefix_picks_the_account(client):
    accounts = {"wide.locations": "s3://a, gs://b/x", "finance.locations": "S3A://a/finance/"}
    configure(client, "webhook, webhook:wide ,webhook : finance", **accounts)
    fileset(client, "s3://a/finance/f", "s3://a/finance2", "gs://b/x/f", "gs://b/f")
    access = client.GetStorageAccess(fileset=FILES).access
    assert [asked_for(each)["account"] for each in access] == ["finance", "wide", "wide", ""]


@pytest.mark.parametrize(
    ("providers", "others", "message"),
    [
        ("s3-token,webhook", {"s3-role-arn": ROLE}, "Both `s3-token` and `webhook`"),
        (
            "webhook:a,webhook:b",
            {"a.locations": "s3://a/", "b.locations": "s3a://a"},
            "Both `webhook:a` and `webhook:b`",
        ),
    ],
)
def test_two_providers_for_one_location_fail_when_asked(client, broker, providers, others, message):
    configure(client, providers, **others)
    fileset(client, "s3://a/f")
    with refused("CREDENTIALS_UNAVAILABLE", message):
        client.GetStorageAccess(fileset=FILES)
    assert broker.requests == []


@pytest.mark.parametrize(
    ("providers", "others", "message"),
    [
        ("webhook:a", {}, "needs the property `a.locations`"),
        ("webhook:a", {"a.locations": "bucket"}, "`a.locations`"),
        ("s3-token:a", {"a.locations": "s3://a", "s3-role-arn": ROLE}, "`a.s3-role-arn`"),
        ("webhook:a", {"a.locations": "s3://a", "a.s3-region": "x/y"}, r"`a\.\*`.*`s3-region`"),
        ("webhook:a.b", {}, "letters, digits"),
        ("webhook:", {}, "letters, digits"),
    ],
)
def test_a_bad_account_is_refused_when_it_is_set(client, providers, others, message):
    with refused("INVALID_ARGUMENT", message):
        configure(client, providers, **others)


def test_a_named_accounts_secret_is_sealed_and_bound_to_its_own_settings(client, store):
    account = {"f.locations": "s3://a", "f.s3-role-arn": ROLE, "f.s3-access-key-id": "KEY"}
    configure(client, "s3-token:f", **account, **{"f.s3-secret-access-key": "hush-hush"})
    assert not {"f.s3-secret-access-key", "f.s3-access-key-id"} & set(
        client.GetCatalog().catalog.properties
    )
    assert not any(b"hush-hush" in root.read_bytes() for root in store.glob("catalogs/*/root"))
    configure(client, "s3-token:f", **{"s3-region": "eu-west-1"})
    with refused("INVALID_ARGUMENT", "`f.s3-secret-access-key`: it is bound"):
        configure(client, "s3-token:f", **{"f.s3-region": "eu-west-1"})


def test_an_unclaimed_table_is_unavailable_before_anything_is_committed(client):
    table = new_table("db.t", properties={"write.data.path": "oss://d/t"})
    with refused("CREDENTIALS_UNAVAILABLE", "`oss`.*credential-providers=none"):
        client.CreateTable(**table, include_access=True)
    assert client.ListTables(namespace=["db"]).names == []
    configure(client, "none")
    assert client.CreateTable(**table, include_access=True).access.provider == ""


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("gs://b/m", "cannot cover both"),
        ("s3://a/finance/m", "cannot cover both"),
        *((f"s3://a/m{each}", "cannot be limited") for each in "*?$'\"\\"),
        ("s3://a/m/../x", "segment"),
        ("s3://a/m\n", "control character"),
    ],
)
def test_paths_that_one_credential_cannot_cover_are_refused_when_set(client, url, message):
    configure(client, "webhook,webhook:f", **{"f.locations": "s3://a/finance"})
    local_table_with_data_at(client, "s3://a/t")
    with refused("INVALID_ARGUMENT", message):
        client.commit(update_table("db.t", set_properties(**{"write.object-storage.path": url})))


def test_callers_that_miss_together_make_one_call_and_a_ratio_of_zero_keeps_nothing(client, broker):
    fileset(client, "s3://a/f")
    with ThreadPoolExecutor(16) as pool:
        replies = list(pool.map(lambda _: client.GetStorageAccess(fileset=FILES), range(64)))
    assert {reply.access[0].config["key"] for reply in replies} == {"key-1"}
    configure(client, "webhook", **{"credential-cache-expire-ratio": "0"})
    for _ in range(2):
        client.GetStorageAccess(fileset=FILES)
    assert len(broker.requests) == 3


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (Response(403, "hush"), "HTTP 403"),
        (Response(200, '{"config": hush'), "not a JSON object"),
        (Response(200, "{}"), "config"),
        (Response(200, '{"config": {}, "expires-at-ms": 1900000000}'), "milliseconds"),
        (HANG_UP, "no answer"),
    ],
)
def test_a_failing_broker_is_named_and_never_quoted(client, broker, answer, message):
    fileset(client, "s3://a/f")
    broker.inject(answer)
    with refused("CREDENTIALS_UNAVAILABLE", f"^(?!.*hush).*provider `webhook` failed.*{message}"):
        client.GetStorageAccess(fileset=FILES)
    assert client.GetStorageAccess(fileset=FILES).access


def test_a_stalled_provider_holds_up_no_other_and_few_threads(client, broker):
    configure(client, "webhook,webhook:slow", **{"slow.locations": "s3://slow"})
    stuck = identifier("db.stuck")
    fileset(client, "s3://a/f")
    fileset(client, "s3://slow/f", name=stuck)
    broker.inject(STALL, when=lambda request: b"slow" in request.body, times=300)
    request = client.request("GetStorageAccess", fileset=stuck)
    calls = [client.stub.GetStorageAccess.future(request, timeout=TIMEOUT_S) for _ in range(300)]
    wait_for(lambda: any(call.done() for call in calls), "a caller to be turned away")
    assert client.GetStorageAccess(fileset=FILES).access
    messages = [call.exception().details() for call in calls]
    assert all("provider `webhook:slow` failed" in message for message in messages)
    assert any("already waiting" in message for message in messages)
    assert any("no answer" in message for message in messages)


def test_a_staged_table_refreshes_its_credential_before_and_after_it_commits(growler, client):
    body = {
        "name": "t",
        "stage-create": True,
        "schema": {"type": "struct", "fields": []},
        "properties": {"write.data.path": "s3://a/t é+1"},
    }
    vending = {"X-Iceberg-Access-Delegation": "vended-credentials"}
    staged = growler.rest("POST", "namespaces/db/tables", json=body, headers=vending).json()
    endpoint = "/iceberg/" + staged["config"]["client.refresh-credentials-endpoint"]
    (fresh,) = growler.http("GET", endpoint).json()["storage-credentials"]
    assert fresh["config"] == staged["storage-credentials"][0]["config"]

    # The endpoint opens nothing that another object has taken since.
    fileset(client, "s3://a/t é+1/x")
    assert "overlaps" in growler.http("GET", endpoint).json()["error"]["message"]
    local_table_with_data_at(client, "s3://a/other")
    (fresh,) = growler.http("GET", endpoint).json()["storage-credentials"]
    assert fresh["prefix"] == "s3://a/other"


def test_a_304_is_never_the_answer_once_the_credential_has_changed(growler, client, broker):
    local_table_with_data_at(client, "s3://a/t")
    headers = {"X-Iceberg-Access-Delegation": "vended-credentials"}
    first = growler.rest("GET", "namespaces/db/tables/t", headers=headers)
    headers["If-None-Match"] = first.headers["ETag"]
    assert growler.rest("GET", "namespaces/db/tables/t", headers=headers).status_code == 304
    broker.life_ms *= 2
    growler.kill_service("vendor")
    assert growler.rest("GET", "namespaces/db/tables/t", headers=headers).status_code == 200
