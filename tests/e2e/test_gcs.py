"""GCS on mocks: tokens, their boundaries, the vendor's identities, and throttled commits."""

import json
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pyarrow as pa
import pytest
import requests
from google.auth import downscoped

from tests.support import vending, weather
from tests.support.client import Client, refused, set_properties, update_table
from tests.support.growler import StartFailed
from tests.support.mocks.gcs import Gcs
from tests.support.mocks.google_tokens import POOL, GoogleTokens, key_pair
from tests.support.system import TIMEOUT_S
from tests.support.vending import UNCACHED, check_failing_token_service, config_of

VENDING = {"credential-providers": "gcs-token"}
OTHER = "other@project.iam.gserviceaccount.com"
ROWS = pa.table({"id": [1, 2, 3]})


@pytest.fixture
def tokens():
    with GoogleTokens() as server:
        yield server


@pytest.fixture
def gcs(tokens):
    with Gcs(tokens) as server:
        server.buckets = {"lake": {}, "logs": {}}
        yield server


@pytest.fixture
def key_file(tokens, tmp_path):
    return tokens.key_file(tmp_path / "secrets/gcs.json")


@pytest.fixture
def start(start_growler, store, gcs, tokens, key_file):
    def start(store=store, flags=(), identity=key_file, **variables):
        environment = {**tokens.environment(gcs.endpoint, identity), **variables}
        return start_growler(store, flags=flags, environment=environment)

    return start


def with_table(growler, settings=None, **definition):
    return vending.with_table(growler, {**VENDING, **(settings or {})}, "gs://lake/t", **definition)


def vended(tokens, client):
    return tokens.issued[config_of(client)["gcs.oauth2.token"]]


def test_pyiceberg_works_within_the_boundary(start, gcs, tokens, key_file):
    """The vendor has no identity of its own, and the catalog names nothing but the key file."""
    growler = start(flags=[f"--secrets-dir={key_file.parent}"], identity=None)
    settings = {"warehouse": "gcs://lake/w", "gcs-service-account-file": str(key_file)}
    Client(growler).UpdateCatalog(properties={"set": {**VENDING, **settings}})
    catalog = growler.iceberg()
    catalog.create_namespace("db")
    table = catalog.create_table("db.t", ROWS.schema, "gs://lake/a b+é")
    assert table.io.properties["gcs.service.host"] == gcs.endpoint
    assert table.io.properties["gcs.oauth2.token"] in tokens.issued
    assert "credentials" in table.io.properties["gcs.oauth2.refresh-credentials-endpoint"]
    Client(growler).keep_dropped_tables(0)
    catalog.purge_table("db.t")
    assert gcs.buckets["lake"] == {}

    Client(growler).UpdateCatalog(properties={"set": {"warehouse": "gs://lake/a b+é"}})
    weather.live_in_another_process(growler.iceberg_url)
    used = {request.headers["authorization"] for request in gcs.requests}
    assert all(tokens.find(token).boundary is not None for token in used)
    assert "ya29" not in growler.stderr


def test_a_vended_token_reaches_its_table_and_nothing_else(start, gcs):
    growler = start("gs://lake/state")
    config = config_of(with_table(growler, properties={"write.data.path": "gcs://logs/d/"}))
    headers = {"authorization": f"Bearer {config['gcs.oauth2.token']}"}

    def answers(bucket, key):
        folder = f"{gcs.endpoint}/storage/v1/b/{bucket}/o"
        upload = f"{gcs.endpoint}/upload/storage/v1/b/{bucket}/o?uploadType=media&name={key}"
        calls = [
            ("POST", upload),
            ("GET", f"{folder}/{quote(key, safe='')}?alt=media"),
            ("GET", f"{folder}?prefix={key[: key.rfind('/') + 1]}"),
            ("DELETE", f"{folder}/{quote(key, safe='')}"),
        ]
        return [requests.request(*c, headers=headers, timeout=TIMEOUT_S).status_code for c in calls]

    assert answers("lake", "t/x") == answers("logs", "d/x") == [200, 200, 200, 204]
    [root] = [key for key in gcs.buckets["lake"] if key.endswith("/root")]
    for key in ("t2/x", "t", "d/x", "state/registry", root):
        assert answers("lake", key) == [403] * 4, key
    assert answers("logs", "t/x") == [403] * 4


def test_the_boundary_is_written_as_google_auth_writes_it(start, tokens):
    def rule(bucket, *prefixes):
        terms = (
            f"resource.name.startsWith('projects/_/buckets/{bucket}/objects/{prefix}') || "
            "api.getAttribute('storage.googleapis.com/objectListPrefix', '')"
            f".startsWith('{prefix}')"
            for prefix in prefixes
        )
        return downscoped.AccessBoundaryRule(
            f"//storage.googleapis.com/projects/_/buckets/{bucket}",
            ["inRole:roles/storage.objectUser"],
            downscoped.AvailabilityCondition(" || ".join(terms)),
        )

    paths = {"write.data.path": "gs://logs/d é", "write.metadata.path": "GS://lake/m/"}
    boundary = downscoped.CredentialAccessBoundary([rule("lake", "t/", "m/"), rule("logs", "d é/")])
    assert vended(tokens, with_table(start(), properties=paths)).boundary == boundary.to_json()


def external_account(tokens, source, **more):
    return {
        "type": "external_account",
        "audience": POOL,
        "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
        "token_url": f"{tokens.endpoint}/v1/token",
        "credential_source": source,
        **more,
    }


@pytest.mark.parametrize("kind", ["user", "file", "url", "impersonated"])
def test_each_kind_of_credential_file(start, tokens, tmp_path, kind):
    (tmp_path / "subject").write_text(tokens.subject_token + "\r\n")
    iam = f"{tokens.endpoint}/v1/projects/-/serviceAccounts/{OTHER}:generateAccessToken"
    as_other = {"service_account_impersonation_url": iam}
    user = {"type": "authorized_user", "client_id": "id", "client_secret": "secret"}
    user |= {"refresh_token": tokens.refresh_token, "token_uri": f"{tokens.endpoint}/token"}
    url = {"url": f"{tokens.endpoint}/subject", "headers": {"Metadata": "True"}}
    url |= {"format": {"type": "json", "subject_token_field_name": "id_token"}}
    principal, file = {
        "user": ("the-user", user),
        "file": ("the-workload", external_account(tokens, {"file": str(tmp_path / "subject")})),
        "url": (OTHER, external_account(tokens, url, **as_other)),
        "impersonated": (
            OTHER,
            {"type": "impersonated_service_account", "source_credentials": user, **as_other},
        ),
    }[kind]
    # Where gcloud keeps a login, and as an editor on Windows would save it.
    text = json.dumps(file, indent=1).replace("\n", "\r\n")
    (tmp_path / "application_default_credentials.json").write_text(text, encoding="utf-8-sig")
    config = config_of(with_table(start(identity=None, CLOUDSDK_CONFIG=str(tmp_path))))
    token = tokens.issued[config["gcs.oauth2.token"]]
    assert token.principal == principal
    assert time.time() < int(config["gcs.oauth2.token-expires-at"]) / 1000 <= token.expires_at


def test_the_metadata_server_is_asked_only_when_needed_and_allowed(start, tokens):
    host = {"GCE_METADATA_HOST": f"127.0.0.1:{tokens.port}"}
    with pytest.raises(StartFailed, match="GOOGLE_APPLICATION_CREDENTIALS"):
        start("gs://lake/state", identity=None, **host)
    growler = start(identity=None, NO_GCE_CHECK="false", **host)
    assert tokens.requests == []
    assert vended(tokens, with_table(growler)).principal == "the-instance"


def test_two_accounts_in_one_catalog(start, tokens):
    finance = {"finance.locations": "gs://logs", "finance.gcs-impersonate-service-account": OTHER}
    client = with_table(start(), {"credential-providers": "gcs-token,gcs-token:finance", **finance})
    assert vended(tokens, client).principal == tokens.account
    client.commit(update_table("db.t", {"set_location": "gs://logs/t"}))
    assert vended(tokens, client).principal == OTHER


def test_a_key_file_is_read_only_from_the_secrets_dir(start, tokens, key_file, tmp_path):
    outside = tokens.key_file(tmp_path / "outside.json")
    (key_file.parent / "link.json").symlink_to(outside)
    client = with_table(start(flags=[f"--secrets-dir={key_file.parent}"]))
    for path in (outside, "link.json", "missing.json"):
        client.UpdateCatalog(properties={"set": {"gcs-service-account-file": str(path)}})
        with refused("CREDENTIALS_UNAVAILABLE", "gcs-token.*not a file in .*--secrets-dir"):
            config_of(client)
    with refused("CREDENTIALS_UNAVAILABLE", "only from its --secrets-dir"):
        config_of(Client(start()))
    with refused("INVALID_ARGUMENT", "not the file's contents$"):
        client.UpdateCatalog(properties={"set": {"gcs-service-account-file": outside.read_text()}})


def test_a_bad_key_file_is_explained_and_a_new_one_needs_no_restart(start, tokens, key_file):
    client = with_table(start(), UNCACHED)
    good = json.loads(key_file.read_text())
    bad = {
        key_file.read_text()[:400]: "gcs.json: it is not JSON whose `type` is [a-z_, ]*$",
        json.dumps({**good, "private_key": None}): "no `private_key`",
        json.dumps({**good, "private_key": "x"}): "not an RSA key",
        json.dumps({**good, "private_key": key_pair(OTHER)[0]}): "invalid_grant.*signature",
        json.dumps({**good, "universe_domain": "example.org"}): "universe_domain",
        json.dumps(external_account(tokens, {"executable": {}})): "`file` or a `url`",
    }
    for contents, cause in bad.items():
        key_file.write_text(contents)
        with refused("CREDENTIALS_UNAVAILABLE", f"gcs-token.*{cause}"):
            config_of(client)
    tokens.key_file(key_file, OTHER)
    assert vended(tokens, client).principal == OTHER


def test_a_token_service_that_refuses_stalls_or_is_down(start, tokens):
    check_failing_token_service(with_table(start(), UNCACHED), tokens, "gcs-token")


@pytest.mark.parametrize("role", ["self", OTHER])
def test_with_a_store_role_commits_go_on_without_the_vendor(start, gcs, tokens, role):
    growler = start("gs://lake/state", flags=["--store-role", role])
    client = Client(growler)
    vendor = growler.pids()["vendor"]
    os.kill(vendor, signal.SIGSTOP)
    try:
        client.create_tables("db", "t")
    finally:
        os.kill(vendor, signal.SIGCONT)
    token = tokens.find(gcs.requests[-1].headers["authorization"])
    assert token.principal == (tokens.account if role == "self" else OTHER)
    assert not token.allows("get", "lake", "state2/x")


def test_a_store_that_cannot_be_used_is_explained(start, tmp_path):
    with pytest.raises(StartFailed, match="the bucket does not exist"):
        start("gs://missing/state")
    with pytest.raises(StartFailed, match="lower-case"):
        start("gs://Lake/state")
    with pytest.raises(StartFailed, match="`self` or a service account"):
        start("gs://lake/state", flags=["--store-role=lake"])
    with pytest.raises(StartFailed, match=r"cannot open .*none\.json"):
        start("gs://lake/state", identity=tmp_path / "none.json")


def test_at_one_write_a_second_every_commit_of_many_writers_succeeds(start, gcs):
    replicas = [start("gs://lake/state"), start("gs://lake/state", flags=["--store-role=self"])]
    Client(replicas[0]).create_tables("db", *(f"t{number}" for number in range(8)))
    gcs.write_interval_s = 1

    def write(writer):
        client = Client(replicas[writer % 2])
        for turn in range(2):
            marks = {f"mark-{writer}-{turn}": "x"}
            client.commit(update_table(f"db.t{writer % 8}", set_properties(**marks)))

    with ThreadPoolExecutor(32) as pool:
        list(pool.map(write, range(32)))
    marks = [key for n in range(8) for key in Client(replicas[1]).properties(f"db.t{n}")]
    assert sum(key.startswith("mark-") for key in marks) == 64
    assert gcs.throttled > 0
