"""What users bring works. Past a limit, the refusal names it and takes little memory."""

import gzip
import json

import grpc
import pytest

from tests.support.client import Client, new_table, refused, set_properties, update_table
from tests.support.iceberg_rest import (
    SCHEMA,
    TABLE,
    TABLES,
    append,
    commit,
    new_catalog,
    wide_schema,
)
from tests.support.pressure import MIB, REQUEST_BYTES_MAX, check_peak
from tests.support.system import TIMEOUT_S

JSON = {"Content-Type": "application/json"}
COMMIT = "/growler.v1.CatalogService/Commit"


@pytest.mark.parametrize("mode", ["pointer", "inline"])
def test_10_000_columns_work(growler, mode):
    rest = new_catalog(growler, mode)
    name = rest.url.rpartition("/")[2]
    rest.ok("POST", TABLES, {"name": "t", "schema": wide_schema(10_000)})
    wider = {"action": "add-schema", "schema": wide_schema(10_001)}
    rest.ok("POST", TABLE, commit(wider, {"action": "set-current-schema", "schema-id": -1}))
    table = growler.restart().iceberg(warehouse=name).load_table("db.t")
    assert [len(schema.fields) for schema in table.schemas().values()] == [10_000, 10_001]
    assert len(Client(growler, name).table("db.t").metadata.schemas[1].fields) == 10_001
    check_peak(growler, 200)


@pytest.mark.parametrize("mode", ["pointer", "inline"])
def test_100_000_snapshots_work(growler, mode):
    rest = new_catalog(growler, mode)
    rest.ok("POST", TABLES, {"name": "t", "schema": SCHEMA})

    def extend(first, last):
        line = [update for n in range(first, last + 1) for update in append(n, n, n - 1 or None)]
        return rest.send("POST", TABLE, commit(*line))

    assert extend(1, 50_000).ok and extend(50_001, 100_000).ok
    growler.restart()
    snapshots = extend(100_001, 100_001).json()["metadata"]["snapshots"]
    assert [each["snapshot-id"] for each in snapshots] == list(range(1, 100_002))
    check_peak(growler, 700)


def test_expiry_visits_shared_history_once_and_cannot_be_repeated_without_end(growler):
    """Branch by branch, it would make 10,000,000 visits."""
    rest = new_catalog(growler, "inline")
    rest.ok("POST", TABLES, {"name": "t", "schema": SCHEMA})
    line = [u for n in range(1, 10_001) for u in append(n, n, n - 1 or None, f"b{(n - 1) // 5}")]
    rest.ok("POST", TABLE, commit(*line))
    client = Client(growler, rest.url.rpartition("/")[2])
    for max_age_ms, left in [(3_600_000, 10_000), (1, 2000)]:
        client.commit(update_table("db.t", {"expire_snapshots": {"max_age_ms": max_age_ms}}))
        assert len(client.table("db.t").metadata.snapshots) == left
    with refused("LIMIT_EXCEEDED", "limit of 5000000"):
        client.commit(update_table("db.t", *[{"expire_snapshots": {"max_age_ms": 1}}] * 1000))


def nested_schema(depth):
    kind = "long"
    for number in range(depth, 0, -1):
        kind = {
            "type": "struct",
            "fields": [{"id": number, "name": "f", "required": False, "type": kind}],
        }
    return kind


def test_a_rest_request_past_a_limit_is_refused_by_name(growler):
    rest = new_catalog(growler, "inline")
    spec = [{"source-id": 1, "name": f"p{n}", "transform": f"bucket[{n}]"} for n in range(1, 1002)]
    change = {"identifier": {"namespace": ["db"], "name": "t"}, **commit()}

    def table(**fields):
        return TABLES, json.dumps({"name": "t", "schema": SCHEMA, **fields})

    cases = {
        "limit of 32 MiB": (TABLES, " " * (REQUEST_BYTES_MAX + 1)),
        "limit of 256 MiB": (TABLES, '{"a":[' + "{}," * (10 * MIB) + "{}]}"),
        "limit of 2048 levels": (TABLES, "[" * 100_000),
        "limit of 100 levels": table(schema=nested_schema(101)),
        "limit is 100000": table(schema=wide_schema(100_001)),
        "limit is 1000": table(**{"partition-spec": {"fields": spec}}),
        "limit of 1024 bytes": table(name="n" * 1025),
        "limit of 2048 bytes": table(location="file:///" + "a/" * 1024),
        "limit of 32 levels": ("namespaces", json.dumps({"namespace": ["n"] * 33})),
        "limit of 1000 changes": (
            "transactions/commit",
            json.dumps({"table-changes": [change] * 1001}),
        ),
    }
    for limit, (path, body) in cases.items():
        reply = growler.http(
            "POST", f"{rest.url.removeprefix(growler.http_url)}/{path}", data=body, headers=JSON
        )
        assert reply.headers.get("Growler-Reason") == "LIMIT_EXCEEDED", (limit, reply.text)
        assert limit in reply.json()["error"]["message"]
    assert rest.ok("GET", TABLES)["identifiers"] == []
    check_peak(growler, 250)


def test_a_compressed_rest_body_is_refused_unread(growler):
    headers = JSON | {"Content-Encoding": "gzip"}
    reply = growler.rest("POST", "namespaces", data=gzip.compress(b"{}"), headers=headers)
    assert reply.status_code == 400 and "Content-Encoding" in reply.text


def test_a_grpc_request_past_a_limit_is_refused_by_name(growler, client):
    call = growler.channel(growler.grpc_address).unary_unary(COMMIT)
    with pytest.raises(grpc.RpcError, match=f"RESOURCE_EXHAUSTED(?s:.*){REQUEST_BYTES_MAX}"):
        call(bytes(REQUEST_BYTES_MAX + 1), timeout=TIMEOUT_S)
    with refused("LIMIT_EXCEEDED", "limit of 1000 changes"):
        client.commit(*({"create_table": new_table(f"db.t{n}")} for n in range(1001)))
    check_peak(growler, 100)
    with refused("LIMIT_EXCEEDED", "limit of 256 MiB"):
        call(b"\x12\x00" * (8 * MIB), timeout=TIMEOUT_S)
    check_peak(growler, 450)


@pytest.mark.parametrize("compression", [grpc.Compression.Gzip, grpc.Compression.Deflate])
def test_a_compressed_grpc_request_inflates_only_to_the_limit(growler, client, compression):
    client.create_tables("db", "t")
    change = update_table("db.t", set_properties(long="x" * MIB))
    request = client.request("Commit", changes=[change])
    client.stub.Commit(request, compression=compression, timeout=TIMEOUT_S)
    assert client.properties("db.t")["long"] == "x" * MIB
    call = growler.channel(growler.grpc_address).unary_unary(COMMIT)
    with refused("LIMIT_EXCEEDED", "inflates to more than the limit of 32 MiB"):
        call(bytes(160 * MIB), compression=compression, timeout=TIMEOUT_S)
    check_peak(growler, 120)


@pytest.mark.parametrize("compression", [grpc.Compression.NoCompression, grpc.Compression.Gzip])
@pytest.mark.parametrize(
    "path",
    [
        "/growler.v1.CatalogService/Watch",
        "/grpc.health.v1.Health/Watch",
        "/grpc.reflection.v1.ServerReflection/ServerReflectionInfo",
    ],
)
def test_a_stream_takes_only_small_messages(growler, path, compression):
    """A large one would keep its share of the budget for as long as the stream lasts."""
    call = growler.channel(growler.grpc_address).unary_stream(path)
    unknown_field = b"\xfa\x7f\x80\x80\x40" + bytes(MIB)
    with refused("LIMIT_EXCEEDED", "limit of 4096 bytes"):
        next(call(unknown_field, compression=compression, timeout=TIMEOUT_S))


@pytest.mark.parametrize(
    ("filler", "mebibytes", "limit"),
    [(b"    ", 2048, "limit of 268435456 bytes"), (b"{}, ", 128, "limit of 2048 MiB")],
    ids=["text", "decoded"],
)
def test_gzipped_metadata_inflates_only_to_the_limit(growler, tmp_path, filler, mebibytes, limit):
    file = tmp_path / "t" / "metadata" / "bomb.gz.metadata.json"
    file.parent.mkdir(parents=True)
    members = gzip.compress(filler * (MIB // 4)) * mebibytes
    file.write_bytes(gzip.compress(b'{"a":[') + members + gzip.compress(b"{}]}"))
    rest = new_catalog(growler, "pointer")
    reply = rest.send(
        "POST", "namespaces/db/register", {"name": "t", "metadata-location": str(file)}
    )
    assert reply.status_code == 400 and limit in reply.text, reply.text
    check_peak(growler, 400)
