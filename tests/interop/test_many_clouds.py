"""One catalog over several clouds, under clients that have only what it gives them."""

import pyarrow as pa
import pytest
import requests

from tests.support.azurite import Azurite
from tests.support.client import Client
from tests.support.fake_gcs import FakeGcs
from tests.support.growler import run_growler
from tests.support.minio import Minio
from tests.support.mocks.azure import azure_url
from tests.support.mocks.gcs import Gcs
from tests.support.mocks.google_tokens import GoogleTokens
from tests.support.spark import Spark
from tests.support.system import TIMEOUT_S

ROWS = pa.table({"id": [1, 2, 3]})
ROLE = {"s3-role-arn": Minio.role_arn}


def configured(growler, providers, **settings):
    client = Client(growler)
    client.UpdateCatalog(properties={"set": {"credential-providers": providers, **settings}})
    client.create_tables("db")
    return growler


def test_pyiceberg_writes_and_reads_on_three_clouds(start_growler, minio, bucket, tmp_path):
    with FakeGcs(tmp_path / "gcs") as gcs, Azurite(tmp_path) as azurite:
        environment = {**minio.environment, **gcs.environment, **azurite.environment}
        growler = start_growler(environment=environment)
        settings = {**ROLE, "adls-allow-unscoped-token": "true"}  # Azurite has no directories.
        catalog = configured(growler, "s3-token,gcs-token,adls-token", **settings).iceberg()
        locations = {
            "s3.session-token": f"s3://{bucket}/t",
            "gcs.oauth2.token": f"gs://{gcs.new_bucket()}/t",
            "adls.sas-token": azure_url(azurite.new_container(), "t"),
        }
        for number, (credential, location) in enumerate(locations.items()):
            table = catalog.create_table(f"db.t{number}", ROWS.schema, location)
            assert table.io.properties.keys() & locations.keys() == {credential}
            table.append(ROWS)
        catalog = growler.restart().iceberg()
        for number, location in enumerate(locations.values()):
            scan = catalog.load_table(f"db.t{number}").scan()
            assert scan.to_arrow() == ROWS
            assert all(task.file.file_path.startswith(location) for task in scan.plan_files())


def test_spark_joins_two_clouds_and_outlives_its_first_token(
    start_growler, minio, bucket, tmp_path
):
    """GCS is the mock here, because fake-gcs-server would take a token that has expired."""
    with GoogleTokens() as tokens, Gcs(tokens) as gcs:
        tokens.life_s = 4
        google = tokens.environment(gcs.endpoint, tokens.key_file(tmp_path / "key.json"))
        growler = start_growler(environment={**minio.environment, **google})
        configured(growler, "s3-token,gcs-token", **ROLE)
        spark = Spark(growler, {"header.X-Iceberg-Access-Delegation": "vended-credentials"})
        orders = "SELECT id, id % 2 AS tap FROM range(4)"
        spark.sql(f"CREATE TABLE db.orders LOCATION 's3://{bucket}/orders' AS {orders}")
        taps = "SELECT * FROM VALUES (0, 'stout'), (1, 'saison') AS t(tap, beer)"
        spark.sql(f"CREATE TABLE db.taps LOCATION 'gs://{gcs.new_bucket()}/taps' AS {taps}")

        # The job's first row waits until every token that its planning got has expired.
        sleep = f"java_method('java.lang.Thread', 'sleep', {tokens.life_s}000L + id)"
        pause = f"CASE WHEN id = 0 THEN {sleep} END"
        joined = f"SELECT id, beer, {pause} AS pause FROM db.orders JOIN db.taps USING (tap)"
        spark.sql(f"CREATE TABLE db.poured LOCATION 'gs://{gcs.new_bucket()}/poured' AS {joined}")
        rows = spark.sql("SELECT id, beer FROM db.poured ORDER BY id")
        assert rows == [(0, "stout"), (1, "saison"), (2, "stout"), (3, "saison")]


class TestRemoteSigning:
    @pytest.fixture
    def growler(self, start_growler, minio, bucket):
        growler = start_growler(f"s3://{bucket}/state", environment=minio.environment)
        return configured(growler, "s3-remote-signing", warehouse=f"s3://{bucket}/a b+é")

    def test_pyiceberg(self, growler, minio, bucket):
        catalog = growler.iceberg()
        table, other = (catalog.create_table(f"db.{name}", ROWS.schema) for name in ("t", "u"))
        table.append(ROWS)
        assert catalog.load_table("db.t").scan().to_arrow() == ROWS
        assert "s3.access-key-id" not in table.io.properties
        assert minio.secret_key not in str(table.io.properties)
        for url in (other.metadata_location, f"s3://{bucket}/state/registry"):
            with pytest.raises(Exception, match="Failed to sign request 403"):
                table.io.new_input(url).open()

    def test_spark(self, growler):
        spark = Spark(growler, {"header.X-Iceberg-Access-Delegation": "remote-signing"})
        spark.sql("CREATE TABLE db.t AS SELECT id FROM range(3)")
        spark.sql("DELETE FROM db.t WHERE id = 1")
        spark.sql("CALL system.expire_snapshots('db.t', TIMESTAMP '2999-01-01 00:00:00', 1)")
        assert spark.sql("SELECT id FROM db.t ORDER BY id") == [(0,), (2,)]

    def test_a_signature_is_for_one_request_within_the_table(self, growler, minio, bucket):
        growler.iceberg().create_table("db.t", ROWS.schema, f"s3://{bucket}/t")
        base = f"{minio.endpoint}/{bucket}"

        def sign(method, uri, headers=None, **more):
            body = {"region": "us-east-1", "method": method, "uri": uri, "headers": headers or {}}
            return growler.rest("POST", "namespaces/db/tables/t/sign", json={**body, **more})

        signed = sign("PUT", f"{base}/t/a").json()
        headers = {name: value for name, [value] in signed["headers"].items()}
        for uri, code in ((signed["uri"], 200), (f"{base}/t2/a", 403)):
            assert requests.put(uri, b"x", headers=headers, timeout=TIMEOUT_S).status_code == code

        batch = "<Delete><Object><Key>t/a</Key></Object><Object><Key>%s</Key></Object></Delete>"
        assert sign("POST", f"{base}?delete", body=batch % "t/b").ok
        refusals = [
            sign("GET", f"{base}/t2/a"),
            sign("GET", f"{base}/t/../state/registry"),
            sign("GET", f"{base}/t/%2e%2e/state/registry"),
            sign("GET", f"{base}?list-type=2&prefix=t"),
            sign("GET", f"http://127.0.0.1:1/{bucket}/t/a"),
            sign("PUT", f"{base}/t/a?acl"),
            sign("PUT", f"{base}/t/a", {"X-Amz-Acl": ["public-read"]}),
            sign("PUT", f"{base}/t/a", {"x-amz-copy-source": [f"{bucket}/state/registry"]}),
            sign("POST", f"{base}?delete", body=batch % "state/registry"),
            sign("POST", f"{base}?delete"),
        ]
        assert [reply.status_code for reply in refusals] == [403] * len(refusals)

        for state in (f"s3://{bucket}//state", f"s3://{bucket}/state//catalogs"):
            body = {"method": "GET", "uri": f"{base}//state/registry", "headers": {}}
            staged = {"params": {"staged-at": state}, "json": body}
            assert (
                growler.rest("POST", "namespaces/db/tables/new/sign", **staged).status_code == 400
            )

        Client(growler).UpdateCatalog(
            properties={"set": {"credential-providers": "s3-token", **ROLE}}
        )
        assert sign("GET", f"{base}/t/a").status_code == 403


def test_check_store_on_minio(minio, bucket, monkeypatch, tmp_path):
    for name, value in {**minio.environment, "XDG_STATE_HOME": str(tmp_path)}.items():
        monkeypatch.setenv(name, value)
    done = run_growler("check-store", f"s3://{bucket}/lake")
    assert done.stdout.endswith("Strategy: compare-and-swap\n"), done.stderr
    assert minio.objects(bucket) == {}
