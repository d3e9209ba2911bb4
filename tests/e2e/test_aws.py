"""AWS on a mock: the providers, the vendor's identities, and S3 Express."""

import json

import pytest

from tests.support.client import Client, refused, set_properties, update_table
from tests.support.growler import StartFailed, run_growler
from tests.support.mocks.aws import EXPRESS, Aws, Key
from tests.support.mocks.objects import xml_error
from tests.support.vending import UNCACHED, check_failing_token_service, config_of, with_table

TOKEN = {"credential-providers": "s3-token", "s3-role-arn": Aws.role_arn}


@pytest.fixture
def aws():
    with Aws() as server:
        server.buckets = {"lake": {}, f"fast{EXPRESS}": {}}
        yield server


@pytest.fixture
def web_identity(aws, tmp_path):
    (tmp_path / "token").write_text(aws.web_token + "\n")
    return {"AWS_ROLE_ARN": aws.role_arn, "AWS_WEB_IDENTITY_TOKEN_FILE": str(tmp_path / "token")}


def vended(aws, client, **options):
    config = config_of(client, **options)
    key = aws.keys[config["s3.access-key-id"]]
    assert (config["s3.secret-access-key"], config.get("s3.session-token")) == (
        key.secret,
        key.token,
    )
    return key


@pytest.mark.parametrize("principal", ["the-workload", "the-container", "the-instance"])
def test_the_vendor_finds_its_identity(start_growler, aws, web_identity, principal):
    identity = {
        "the-workload": web_identity,
        "the-container": {
            "AWS_CONTAINER_CREDENTIALS_FULL_URI": f"{aws.endpoint}/container",
            "AWS_CONTAINER_AUTHORIZATION_TOKEN": "a-pass",
        },
        "the-instance": {
            "AWS_EC2_METADATA_DISABLED": "false",
            "AWS_EC2_METADATA_SERVICE_ENDPOINT": aws.endpoint,
        },
    }[principal]
    growler = start_growler("s3://lake/state", environment={**aws.site, **identity})
    assert vended(aws, with_table(growler, TOKEN, "s3://lake/t")).principal == principal
    assert {key.principal for key in aws.keys.values()} == {"root", principal}


def test_a_vendor_with_no_identity_says_what_to_set(start_growler, aws):
    with pytest.raises(StartFailed, match="AWS_ACCESS_KEY_ID"):
        start_growler("s3://lake/state", environment=aws.site)
    assert aws.requests == []


def test_irsa_narrows_the_role_to_the_table(start_growler, aws, web_identity):
    growler = start_growler(environment={**aws.site, **web_identity})
    client = with_table(growler, {"credential-providers": "aws-irsa"}, "s3a://lake/t")
    for read_only in (False, True):
        form = vended(aws, client, read_only=read_only).form
        assert (form["Action"], form["RoleArn"]) == ("AssumeRoleWithWebIdentity", aws.role_arn)
        assert "arn:aws:s3:::lake/t/*" in form["Policy"] and json.loads(form["Policy"])
        assert ("s3:PutObject" in form["Policy"]) != read_only
    client.table("db.t", ensure_files=True)
    assert [key for key in aws.buckets["lake"] if key.startswith("t/metadata/")]


def test_a_static_key_goes_out_only_through_its_own_provider(start_growler, aws):
    own = aws.add_key(Key("the-catalog"))
    keys = {"s3-access-key-id": own.id, "s3-secret-access-key": own.secret}
    growler = start_growler(environment=aws.site)
    client = with_table(growler, {**TOKEN, **keys}, "s3://lake/t")
    session = vended(aws, client)
    assert session.principal == "the-catalog" and session != own
    with refused("INVALID_ARGUMENT", "s3-secret-access-key"):
        client.UpdateCatalog(properties={"set": {"credential-providers": "s3-secret-key"}})
    client.UpdateCatalog(properties={"set": {"credential-providers": "s3-secret-key", **keys}})
    assert vended(aws, client) == own

    headers = {"X-Iceberg-Access-Delegation": "vended-credentials"}
    table = "namespaces/db/tables/t"
    headers["If-None-Match"] = growler.rest("GET", table, headers=headers).headers["ETag"]
    assert growler.rest("GET", table, headers=headers).status_code == 304
    rotated = {"s3-access-key-id": aws.root.id, "s3-secret-access-key": aws.root.secret}
    client.UpdateCatalog(properties={"set": rotated})
    assert growler.rest("GET", table, headers=headers).status_code == 200


def test_a_token_service_that_refuses_stalls_or_is_down(start_growler, aws):
    growler = start_growler(environment=aws.environment)
    client = with_table(growler, {**TOKEN, **UNCACHED}, "s3://lake/t")
    check_failing_token_service(client, aws, "s3-token")


def test_commits_on_s3_express_are_appends_until_the_object_is_full(start_growler, aws):
    aws.parts_max = 5
    growler = start_growler(f"s3://fast{EXPRESS}/state", environment=aws.environment)
    client = Client(growler)
    client.create_tables("db", "t")
    before = len(aws.requests)
    marks = {f"mark-{number}": "x" for number in range(12)}
    for mark in marks:
        client.commit(update_table("db.t", set_properties(**{mark: "x"})))
    writes = [r for r in aws.requests[before:] if r.method == "PUT" and r.path.endswith("/root")]
    assert 1 <= sum("x-amz-write-offset-bytes" not in write.headers for write in writes) <= 3
    assert marks.items() <= Client(growler.restart()).properties("db.t").items()


def test_a_token_for_s3_express_needs_consent_and_spares_the_state(start_growler, aws):
    other = aws.new_bucket(EXPRESS)
    growler = start_growler(f"s3://fast{EXPRESS}/state", environment=aws.environment)
    with refused("INVALID_ARGUMENT", "s3-allow-unscoped-token"):
        with_table(growler, TOKEN, f"s3://{other}/t")
    client = with_table(growler, {"s3-allow-unscoped-token": "true"}, f"s3://{other}/t")
    assert "s3express:CreateSession" in vended(aws, client).form["Policy"]
    client.commit(update_table("db.t", {"set_location": f"s3://fast{EXPRESS}/t"}))
    with refused("CREDENTIALS_UNAVAILABLE", "holds the catalog's own state"):
        config_of(client)


def test_a_conflict_is_a_lost_race_and_the_commit_lands_once(start_growler, aws):
    client = Client(start_growler("s3://lake/state", environment=aws.environment))
    conflict = xml_error(409, "ConditionalRequestConflict")
    aws.inject(conflict, when=lambda request: request.method == "PUT", times=3)
    client.CreateNamespace(namespace=["db"])
    assert (client.namespaces(), aws.faults_left) == (["db"], 0)


class TestCheckStore:
    @pytest.fixture(autouse=True)
    def with_identity(self, aws, monkeypatch, tmp_path):
        for name, value in {**aws.environment, "XDG_STATE_HOME": str(tmp_path)}.items():
            monkeypatch.setenv(name, value)

    @pytest.mark.parametrize(
        ("bucket", "strategy"), [("lake", "compare-and-swap"), (f"fast{EXPRESS}", "append")]
    )
    def test_names_the_strategy_and_leaves_nothing(self, aws, bucket, strategy):
        done = run_growler("check-store", f"s3://{bucket}/state", "--rounds=3")
        assert (done.returncode, done.stderr) == (0, "")
        assert done.stdout.endswith(f"Strategy: {strategy}\n")
        assert done.stdout.count("one winner in each of 3") == (3 if strategy == "append" else 2)
        assert aws.buckets[bucket] == {}

    def test_a_folder(self, store):
        done = run_growler("check-store", str(store))
        assert done.stdout.endswith("Strategy: append\n"), done.stderr
        assert [path for path in store.rglob("*") if path.is_file()] == []

    def test_fails_a_store_that_ignores_conditions(self, aws):
        aws.ignores_conditions = True
        done = run_growler("check-store", "s3://lake/state")
        assert done.returncode == 1 and "accepted 8 of 8 writes" in done.stderr
        assert "can hold" not in done.stdout and aws.buckets["lake"] == {}

    @pytest.mark.parametrize(
        ("url", "cause"),
        [
            ("s3://missing/state", "the bucket does not exist"),
            ("oss://lake/state", "table files"),
            ("hdfs://cluster/state", "table files"),
        ],
    )
    def test_says_why_a_store_cannot_be_used(self, url, cause):
        done = run_growler("check-store", url)
        assert done.returncode == 1 and cause in done.stderr
