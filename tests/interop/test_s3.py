"""A store on MinIO."""

import itertools
from pathlib import Path

import pyarrow as pa
import pytest
from botocore.exceptions import ClientError

from tests.support import weather
from tests.support.client import Client, refused, set_properties, update_table
from tests.support.growler import StartFailed
from tests.support.minio import Minio
from tests.support.roots import parse_root
from tests.support.s3_proxy import S3Proxy
from tests.support.system import free_port, wait_for
from tests.support.vending import config_of
from tests.support.writers import race_with_kills

STORE_ROLE = ["--store-role", Minio.role_arn]
VENDING = {"credential-providers": "s3-token", "s3-role-arn": Minio.role_arn}
ROWS = pa.table({"id": [1, 2, 3]})

either_way = pytest.mark.parametrize("flags", [[], STORE_ROLE], ids=["signed", "store-role"])


@pytest.fixture
def start(start_growler, minio, bucket):
    def start(flags=(), **variables):
        environment = {**minio.environment, **variables}
        return start_growler(f"s3://{bucket}/lake", flags=flags, environment=environment)

    return start


@pytest.fixture
def proxy(minio):
    with S3Proxy(minio.port) as proxy:
        yield proxy


def root_key(minio, bucket):
    [key] = [key for key in minio.objects(bucket) if key.endswith("/root")]
    return key


def read_object(s3, bucket, key):
    return s3.get_object(Bucket=bucket, Key=key)["Body"].read()


@either_way
def test_pyiceberg_needs_no_keys_but_vended_ones(start, minio, flags):
    growler = start(flags)
    result = growler.catalog_command("set", "main", *map("=".join, VENDING.items()))
    assert result.returncode == 0, result.stderr
    history = weather.write_history(growler.iceberg())
    growler.compact()
    table = weather.check_history(growler.restart().iceberg(), history)
    assert table.io.properties["s3.access-key-id"] != minio.access_key

    for service in ("catalog", "compactor"):
        process = Path(f"/proc/{growler.pids()[service]}")
        given = (process / "environ").read_text() + (process / "cmdline").read_text()
        assert [x for x in ("AWS_", minio.access_key, minio.secret_key) if x in given] == []
    assert growler.log == ""


@either_way
def test_a_vended_key_reaches_its_table_and_nothing_else(start, minio, bucket, flags):
    growler = start(flags)
    client = Client(growler)
    client.UpdateCatalog(properties={"set": VENDING})
    catalog = growler.iceberg()
    catalog.create_namespace("db")
    for name in ("t", "t2"):
        catalog.create_table(f"db.{name}", ROWS.schema, f"s3://{bucket}/lake/warehouse/{name}")
    names = ("access-key-id", "secret-access-key", "session-token")
    s3, reader = (
        minio.client(*(config[f"s3.{name}"] for name in names))
        for config in (config_of(client), config_of(client, read_only=True))
    )

    s3.put_object(Bucket=bucket, Key="lake/warehouse/t/data/a", Body=b"mine")
    assert read_object(s3, bucket, "lake/warehouse/t/data/a") == b"mine"
    assert s3.list_objects_v2(Bucket=bucket, Prefix="lake/warehouse/t/")["KeyCount"] == 2
    before = minio.objects(bucket)
    assert read_object(reader, bucket, "lake/warehouse/t/data/a") == b"mine"
    for call in (reader.put_object, reader.delete_object):
        with pytest.raises(ClientError, match="AccessDenied"):
            call(Bucket=bucket, Key="lake/warehouse/t/data/a")
    sibling = client.table("db.t2").metadata_location.removeprefix(f"s3://{bucket}/")
    for key in (sibling, root_key(minio, bucket), "lake/registry"):
        for call in (s3.get_object, s3.put_object, s3.delete_object):
            with pytest.raises(ClientError, match="AccessDenied"):
                call(Bucket=bucket, Key=key)
        with pytest.raises(ClientError, match="AccessDenied"):
            s3.list_objects_v2(Bucket=bucket, Prefix=key.rpartition("/")[0] + "/")
    assert minio.objects(bucket) == before

    with refused("INVALID_ARGUMENT", "lake"):
        client.commit(update_table("db.t", {"set_location": f"s3://{bucket}/lake"}))
    with refused("INVALID_ARGUMENT", "catalogs"):
        paths = {"write.data.path": f"s3://{bucket}/lake/catalogs"}
        client.commit(update_table("db.t", set_properties(**paths)))


def test_a_catalog_with_a_sealed_key_has_tables_on_s3_and_purges_them(growler, minio, bucket):
    """The vendor has no key of its own, and the store is a folder."""
    settings = {
        **VENDING,
        "warehouse": f"s3://{bucket}/a b+é",
        "s3-endpoint": minio.endpoint,
        "s3-access-key-id": minio.access_key,
    }
    arguments = ["create", "lake", *map("=".join, settings.items()), "s3-secret-access-key@-"]
    result = growler.catalog_command(*arguments, stdin=minio.secret_key)
    assert result.returncode == 0, result.stderr
    catalog = growler.restart().iceberg(warehouse="lake")
    catalog.create_namespace("db")
    catalog.create_table("db.kept", ROWS.schema).append(ROWS)
    before = minio.objects(bucket)
    catalog.create_table("db.purged", ROWS.schema).append(ROWS)
    Client(growler, "lake").keep_dropped_tables(0)
    catalog.purge_table("db.purged")
    assert minio.objects(bucket) == before
    assert catalog.load_table("db.kept").scan().to_arrow() == ROWS


def test_eight_writers_and_kill_9_lose_no_acknowledged_commit(start, minio, bucket):
    race_with_kills(start(), start(STORE_ROLE))
    assert parse_root(read_object(minio.client(), bucket, root_key(minio, bucket))).generation > 0


def test_with_a_store_role_commits_go_on_without_the_vendor(start):
    growler = start(STORE_ROLE)
    client = Client(growler)
    with growler.without("vendor"):
        client.create_tables("db", "t")
        assert growler.iceberg().list_tables("db") == [("db", "t")]


@either_way
@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"AWS_SECRET_ACCESS_KEY": "a-wrong-secret"}, "SignatureDoesNotMatch"),
        ({"AWS_ACCESS_KEY_ID": "nobody"}, "InvalidAccessKeyId"),
        ({"AWS_SECRET_ACCESS_KEY": ""}, "AWS_SECRET_ACCESS_KEY"),
    ],
    ids=["secret", "id", "none"],
)
def test_a_wrong_key_is_named(start, minio, bucket, flags, variables, cause):
    with pytest.raises(StartFailed, match=cause) as failure:
        start(flags, **variables)
    assert "a-wrong-secret" not in failure.value.stderr
    assert minio.objects(bucket) == {}


@either_way
def test_a_bucket_that_is_missing_or_unreachable_is_named(start, start_growler, minio, flags):
    with pytest.raises(StartFailed, match=r"s3://absent/lake.*NoSuchBucket"):
        start_growler("s3://absent/lake", flags=flags, environment=minio.environment)
    assert "absent" not in [each["Name"] for each in minio.client().list_buckets()["Buckets"]]
    port = free_port()
    with pytest.raises(StartFailed, match=f"s3://.*/lake.*connect.*{port}"):
        start(flags, AWS_ENDPOINT_URL=f"http://127.0.0.1:{port}")


def test_a_damaged_root_is_named_and_a_short_one_is_not_taken_for_torn(start, minio, bucket):
    growler = start()
    Client(growler).CreateNamespace(namespace=["db"])
    growler.stop()
    s3, key = minio.client(), root_key(minio, bucket)
    sound = read_object(s3, bucket, key)
    place = f"{key} is damaged: frame at offset {parse_root(sound).offsets[0]}"
    for harmed in (sound[:-1] + bytes([sound[-1] ^ 1]), sound[:-1]):
        s3.put_object(Bucket=bucket, Key=key, Body=harmed)
        before = minio.objects(bucket)
        with pytest.raises(StartFailed, match=place):
            growler.start()
        assert minio.objects(bucket) == before


def test_an_outage_is_named_and_outlived(start_growler, tmp_path):
    with Minio(tmp_path / "minio") as minio:
        growler = start_growler(f"S3://{minio.new_bucket()}/", environment=minio.environment)
        client = Client(growler)
        client.CreateNamespace(namespace=["before"])
        minio.stop()
        with refused("STORAGE_UNAVAILABLE", str(minio.port)):
            client.namespaces()
        with refused("STORAGE_UNAVAILABLE", str(minio.port)):
            client.CreateNamespace(namespace=["during"])
        wait_for(lambda: not growler.is_ready(), "/readyz to fail")
        assert growler.http("GET", "/healthz").ok
        minio.start()
        wait_for(growler.is_ready, "/readyz")
        client.CreateNamespace(namespace=["later"])
        assert client.namespaces() == ["before", "later"]


def test_throttling_is_waited_out_from_the_configured_wait(start, proxy):
    client = Client(start(AWS_ENDPOINT_URL=proxy.endpoint))
    client.configure({"throttle.retry.min-wait-ms": 500})
    proxy.writes.clear()
    proxy.faults.extend(["throttle"] * 2)
    client.CreateNamespace(namespace=["db"])
    first, second = (later - earlier for earlier, later in itertools.pairwise(proxy.writes))
    assert first > 0.49
    assert second > 0.99
    assert client.namespaces() == ["db"]


def test_a_write_whose_fate_is_unknown_is_settled_and_applied_once(start, proxy):
    client = Client(start(AWS_ENDPOINT_URL=proxy.endpoint))
    faults = ["lose the request", "lose the reply", "fail after writing", "throttle"]
    client.configure({"throttle.retry.min-wait-ms": 1})
    for number, pair in enumerate(itertools.product(faults, repeat=2), 2):
        proxy.faults.clear()
        proxy.faults.extend(pair)
        assert client.commit({"create_namespace": {"levels": [str(pair)]}}).position == number
        assert len(proxy.faults) < 2
    assert len(Client(start()).namespaces()) == 16
