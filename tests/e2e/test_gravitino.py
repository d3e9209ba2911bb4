"""Gravitino's routes: under its official client, and under plain HTTP."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from gravitino import (
    Catalog,
    Fileset,
    FilesetChange,
    GravitinoAdminClient,
    GravitinoClient,
    MetalakeChange,
    NameIdentifier,
    SchemaChange,
)
from gravitino.api.catalog_change import CatalogChange
from gravitino.api.model_change import ModelChange
from gravitino.api.model_version_change import ModelVersionChange
from gravitino.exceptions import base as errors
from gravitino.namespace import Namespace

from tests.support.client import Client, uuid7
from tests.support.mocks.aws import Aws
from tests.support.mocks.azure import ACCOUNT, KEY, Azure, azure_url
from tests.support.mocks.gcs import Gcs
from tests.support.mocks.google_tokens import GoogleTokens
from tests.support.mocks.server import STALL
from tests.support.system import files_under, wait_for

MAIN = "metalakes/default/catalogs/main"
VENDING = {"credential-providers": "s3-token,gcs-token", "s3-role-arn": Aws.role_arn}
TWO_CLOUDS = {"aws": "s3://lake/logs", "google": "gs://lake/logs"}
SCHEMA = {"type": "struct", "fields": [{"id": 1, "name": "id", "required": True, "type": "long"}]}


@pytest.fixture
def aws():
    with Aws() as server:
        server.buckets["lake"] = {}
        yield server


@pytest.fixture
def gcs():
    with GoogleTokens() as tokens, Gcs(tokens) as server:
        server.buckets["lake"] = {}
        yield server


@pytest.fixture
def clouds(start_growler, aws, gcs, tmp_path):
    """A Growler whose vendor has an identity in two clouds."""
    key_file = gcs.tokens.key_file(tmp_path / "secrets/gcs.json")
    environment = {**aws.environment, **gcs.tokens.environment(gcs.endpoint, key_file)}
    return start_growler(flags=[f"--secrets-dir={key_file.parent}"], environment=environment)


def ok(growler, method, path, body=None, **options):
    reply = growler.http(method, f"/api/{path}", json=body, **options)
    assert (reply.status_code, reply.json()["code"]) == (200, 0), reply.text
    return reply.json()


def failure(growler, method, path, body=None, **options):
    reply = growler.http(method, f"/api/{path}", json=body, **options)
    error = reply.json()
    assert error["stack"] == []
    return reply.status_code, error["type"], error["message"]


def new_catalog(growler, kind, properties=None):
    client = GravitinoClient(growler.http_url, "default")
    catalog = client.create_catalog("c", kind, "lakehouse-iceberg", "mine", properties or {})
    catalog.as_schemas().create_schema("s", "a schema", {"k": "v"})
    return catalog


def test_the_client_manages_metalakes_catalogs_and_schemas(growler):
    admin = GravitinoAdminClient(growler.http_url)
    admin.create_metalake("a", "first", {"k": "v"})
    changes = [MetalakeChange.rename("b"), MetalakeChange.remove_property("k")]
    altered = admin.alter_metalake("a", *changes)
    assert (altered.name(), altered.comment(), altered.properties()) == ("b", "first", {})
    assert [each.name() for each in admin.list_metalakes()] == ["b", "default"]
    with pytest.raises(errors.MetalakeAlreadyExistsException):
        admin.create_metalake("b", "", {})

    client = GravitinoClient(growler.http_url, "b")
    client.create_catalog("c", Catalog.Type.FILESET, None, "mine", {})
    changes = [CatalogChange.rename("d"), CatalogChange.set_property("k", "v")]
    catalog = client.alter_catalog("c", *changes)
    assert (catalog.type(), catalog.properties()) == (Catalog.Type.FILESET, {"k": "v"})
    assert client.list_catalogs() == [each.name() for each in client.list_catalogs_info()] == ["d"]
    with pytest.raises(errors.NoSuchCatalogException):
        client.load_catalog("c")

    schemas = catalog.as_schemas()
    schemas.create_schema("s", "a schema", {"k": "v"})
    schema = schemas.alter_schema("s", SchemaChange.set_property("k", "w"))
    assert (schema.comment(), schema.properties()) == ("a schema", {"k": "w"})
    assert schemas.list_schemas() == Client(growler, "b.d").namespaces() == ["s"]
    assert failure(growler, "DELETE", "metalakes/b")[:2] == (409, "NonEmptyMetalakeException")
    assert [schemas.drop_schema("s", False) for _ in range(2)] == [True, False]
    assert [admin.drop_metalake("b", True) for _ in range(2)] == [True, False]


def test_the_client_gets_a_credential_for_each_cloud_of_a_fileset(clouds, aws, gcs):
    filesets = new_catalog(clouds, Catalog.Type.FILESET, VENDING).as_fileset_catalog()
    name = NameIdentifier.of("s", "logs")
    locations = {**TWO_CLOUDS, "unclaimed": "oss://lake/logs", "hadoop": "hdfs://cluster/logs"}
    fileset = filesets.create_multiple_location_fileset(
        name, "two clouds", Fileset.Type.EXTERNAL, locations, {"default-location-name": "aws"}
    )
    assert fileset.storage_locations() == locations
    assert aws.requests == gcs.requests == []

    given = {c.credential_type(): c for c in fileset.support_credentials().get_credentials()}
    assert given.keys() == {"s3-token", "gcs-token"}
    key = aws.keys[given["s3-token"].access_key_id()]
    assert given["s3-token"].session_token() == key.token and "lake/logs/*" in key.form["Policy"]
    token = gcs.tokens.find(given["gcs-token"].token())
    assert token.allows("get", "lake", "logs/a") and not token.allows("get", "lake", "logs2/a")
    path = "metalakes/default/catalogs/c/schemas/s/filesets/logs/credentials"
    [one] = ok(clouds, "GET", path, headers={"Current-Location-Name": "google"})["credentials"]
    assert one["credentialInfo"] == {"token": given["gcs-token"].token()}

    assert filesets.get_file_location(name, "/a/b", "google") == "gs://lake/logs/a/b"
    with pytest.raises(errors.IllegalArgumentException, match="sub_path"):
        filesets.get_file_location(name, "../other")
    changes = [FilesetChange.rename("new"), FilesetChange.update_comment(None)]
    assert filesets.alter_fileset(name, *changes).comment() is None
    assert [each.name() for each in filesets.list_filesets(Namespace.of("s"))] == ["new"]
    with pytest.raises(errors.NoSuchFilesetException):
        filesets.load_fileset(name)
    assert [filesets.drop_fileset(NameIdentifier.of("s", "new")) for _ in range(2)] == [True, False]


def test_the_client_manages_a_model_and_its_versions(clouds):
    models = new_catalog(clouds, Catalog.Type.MODEL, VENDING).as_model_catalog()
    name = NameIdentifier.of("s", "m")
    models.register_model(name, "a model", {})
    models.link_model_version(name, "s3://lake/m/0", ["first"], "one", {})
    models.link_model_version_with_multiple_uris(name, TWO_CLOUDS, ["best"], "two", {"k": "v"})
    assert models.list_model_versions(name) == [0, 1]
    assert [each.comment() for each in models.list_model_version_infos(name)] == ["one", "two"]
    assert models.get_model_version_uri(name, 0) == "s3://lake/m/0"
    assert models.get_model_version_uri_by_alias(name, "best", "google") == "gs://lake/logs"
    with pytest.raises(errors.ModelVersionAliasesAlreadyExistException):
        models.link_model_version(name, "s3://lake/m/2", ["best"], "", {})

    path = "metalakes/default/catalogs/c/schemas/s/models/m/versions/1/credentials"
    kinds = [each["credentialType"] for each in ok(clouds, "GET", path)["credentials"]]
    assert sorted(kinds) == ["gcs-token", "s3-token"]

    changes = [
        ModelVersionChange.update_aliases(["newest"], ["best"]),
        ModelVersionChange.remove_uri("aws"),
        ModelVersionChange.update_uri("gs://lake/moved", "google"),
    ]
    version = models.alter_model_version(name, 1, *changes)
    assert (version.aliases(), version.uris()) == (["newest"], {"google": "gs://lake/moved"})
    assert [models.delete_model_version_by_alias(name, "first") for _ in range(2)] == [True, False]
    assert models.alter_model(name, ModelChange.rename("n")).latest_version() == 2
    assert models.delete_model(NameIdentifier.of("s", "n"))


def test_the_client_reads_a_table(growler):
    tables = new_catalog(growler, Catalog.Type.RELATIONAL).as_table_catalog()
    nested = {"type": "struct", "fields": [{"id": 7, "name": "at", "required": False}]}
    nested["fields"][0]["type"] = "timestamptz"
    tags = {"type": "map", "key-id": 8, "key": "string", "value-id": 9, "value-required": False}
    tags["value"] = {"type": "list", "element-id": 10, "element": "int", "element-required": True}
    types = ["long", "decimal(9, 2)", "fixed[4]", "string", nested, tags]
    fields = [
        {"id": id, "name": f"c{id}", "required": id == 1, "type": type}
        for id, type in enumerate(types, 1)
    ]
    transforms = {1: "bucket[16]", 4: "truncate[3]", 7: "day"}
    spec = [{"source-id": k, "name": f"p{k}", "transform": v} for k, v in transforms.items()]
    order = [
        {"source-id": 1, "transform": transform, "direction": "desc", "null-order": "nulls-last"}
        for transform in ("identity", "bucket[4]")
    ]
    body = {"name": "t", "schema": {"type": "struct", "fields": fields}}
    body |= {"partition-spec": {"fields": spec}, "write-order": {"order-id": 1, "fields": order}}
    growler.rest("POST", "namespaces/s/tables", warehouse="c", json=body).raise_for_status()

    assert [each.name() for each in tables.list_tables(Namespace.of("s"))] == ["t"]
    table = tables.load_table(NameIdentifier.of("s", "t"))
    shown = [column.data_type().simple_string() for column in table.columns()]
    assert shown[:4] == ["long", "decimal(9,2)", "fixed(4)", "string"]
    assert "timestamp_tz(6)" in shown[4] and "list<integer" in shown[5]
    assert [column.nullable() for column in table.columns()[:2]] == [False, True]
    assert [each.name() for each in table.partitioning()] == ["bucket", "truncate", "day"]
    assert table.partitioning()[2].field_name() == ["c5", "at"]
    assert len(table.sort_order()) == 2 and table.properties()["format-version"] == "2"


def test_one_catalog_gains_clouds_with_plain_requests(clouds, tmp_path):
    properties = {
        **VENDING,
        "catalog-backend": "jdbc",
        "uri": "jdbc:postgresql://db:5432/lake",
        "warehouse": "s3://lake/prefix",
        "s3-region": "us-east-1",
        "gcs-service-account-file": str(tmp_path / "secrets/gcs.json"),
    }
    body = {"name": "mixed_storage", "type": "RELATIONAL", "provider": "lakehouse-iceberg"}
    body["properties"] = properties
    code, _, message = failure(clouds, "POST", "metalakes/lake/catalogs", body)
    assert code == 404 and "POST /api/metalakes" in message
    ok(clouds, "POST", "metalakes", {"name": "lake"})
    assert len(ok(clouds, "POST", "metalakes/lake/catalogs", body)["warnings"]) == 2
    wait_for(lambda: "no such backend" in clouds.log, "the warning")
    catalog = "metalakes/lake/catalogs/mixed_storage"
    ok(clouds, "POST", f"{catalog}/schemas", {"name": "db"})

    def create(name, **more):
        return clouds.rest(
            "POST",
            "namespaces/db/tables",
            warehouse="lake.mixed_storage",
            json={"name": name, "schema": SCHEMA, **more},
            headers={"X-Iceberg-Access-Delegation": "vended-credentials"},
        )

    assert "s3.session-token" in create("a").json()["config"]
    assert "gcs.oauth2.token" in create("b", location="gs://lake/b").json()["config"]
    with Azure() as azure:
        location = azure_url(azure.new_bucket(), "c")
        assert create("c", location=location).status_code == 503
        more = {
            "credential-providers": "s3-token,gcs-token,azure-account-key",
            "azure-storage-account-name": ACCOUNT,
            "azure-storage-account-key": KEY,
            "azure-storage-endpoint": azure.account_endpoint,
        }
        updates = [{"@type": "setProperty", "property": k, "value": v} for k, v in more.items()]
        assert KEY not in str(ok(clouds, "PUT", catalog, {"updates": updates}))
        assert create("c", location=location).ok
    [key] = ok(clouds, "GET", "metalakes/lake/objects/table/mixed_storage.db.c/credentials")[
        "credentials"
    ]
    info = {"azure-storage-account-name": ACCOUNT, "azure-storage-account-key": KEY}
    assert (key["credentialInfo"], key["expireTimeInMs"]) == (info, 0)
    assert ok(clouds, "GET", f"{catalog}/schemas/db/tables/a/credentials")["credentials"]


def test_a_stalled_provider_holds_up_no_other(clouds, aws):
    new_catalog(clouds, Catalog.Type.FILESET, VENDING)
    filesets = "metalakes/default/catalogs/c/schemas/s/filesets"
    for name, location in TWO_CLOUDS.items():
        ok(clouds, "POST", filesets, {"name": name, "storageLocation": location})
    aws.inject(STALL)
    with ThreadPoolExecutor() as pool:
        stalled = pool.submit(failure, clouds, "GET", f"{filesets}/aws/credentials")
        wait_for(lambda: aws.faults_left == 0, "the request to stall")
        assert ok(clouds, "GET", f"{filesets}/google/credentials")["credentials"]
        assert not stalled.done()
        code, _, message = stalled.result()
    assert code == 503 and "s3-token" in message


def test_a_cascade_is_one_commit(growler, client):
    client.create_tables("a.b", "t")
    ok(growler, "POST", f"{MAIN}/schemas/a/filesets", {"name": "größe +/"})
    assert ok(growler, "GET", f"{MAIN}/schemas/a/filesets/gr%C3%B6%C3%9Fe+%2B%2F")["fileset"]
    ok(growler, "POST", f"{MAIN}/schemas/a:b/models", {"name": "m"})
    [below] = ok(growler, "GET", f"{MAIN}/schemas?parentSchema=a")["identifiers"]
    assert below == {"namespace": ["default", "main"], "name": "a:b"}
    assert failure(growler, "DELETE", f"{MAIN}/schemas/a")[:2] == (409, "NonEmptySchemaException")
    position = client.GetCatalog().catalog.position
    assert ok(growler, "DELETE", f"{MAIN}/schemas/a?cascade=True")["dropped"]
    assert (client.namespaces(), client.GetCatalog().catalog.position) == ([], position + 1)


def test_a_retry_with_its_key_is_applied_once(growler, client):
    client.create_tables("s")
    ok(growler, "POST", f"{MAIN}/schemas/s/models", {"name": "m"})
    versions, key = f"{MAIN}/schemas/s/models/m/versions", {"Idempotency-Key": uuid7()}
    body = {"uri": "https://example.org/m "}
    replies = [ok(growler, "POST", versions, body, headers=each) for each in (key, {}, key)]
    assert [reply["modelVersion"]["version"] for reply in replies] == [0, 1, 0]
    assert ok(growler, "GET", versions)["versions"] == [0, 1]


def test_a_bad_request_names_its_cause_and_changes_nothing(growler, client, store):
    client.create_tables("s")
    before = files_under(store)
    filesets = f"{MAIN}/schemas/s/filesets"
    both = {"storageLocation": "/a", "storageLocations": {"unknown": "/b"}}
    rename = [{"@type": "updateComment", "newComment": "x"}, {"@type": "rename", "newName": "a b"}]
    cases = [
        (400, "Invalid catalog name", "PUT", MAIN, {"updates": rename}),
        (400, "'name'", "POST", "metalakes", {}),
        (400, "Malformed", "POST", "metalakes", []),
        (400, "is empty", "GET", "metalakes//catalogs", None),
        (400, "relational", "POST", "metalakes/default/catalogs", {"name": "c", "type": "kafka"}),
        (400, "setProperty", "PUT", MAIN, {"updates": [{"@type": "setproperty"}]}),
        (400, "'value'", "PUT", MAIN, {"updates": [{"@type": "setProperty", "property": "a"}]}),
        (400, "`rename`", "PUT", f"{MAIN}/schemas/s", {"updates": [{"@type": "rename"}]}),
        (400, "same location", "POST", filesets, {"name": "f", **both}),
        (400, "`force`", "DELETE", f"{MAIN}?force=yes", None),
        (400, "CATALOG.SCHEMA", "GET", "metalakes/default/objects/fileset/main/credentials", None),
        (404, "No route", "GET", "metalakes/default/topics", None),
        (404, "Namespace", "GET", f"{MAIN}/schemas/t/filesets", None),
        (405, "takes GET", "POST", f"{MAIN}/schemas/s/tables", {}),
        (405, "disabled", "PATCH", MAIN, {"inUse": False}),
        (409, "not empty", "DELETE", MAIN, None),
    ]
    for code, cause, *request in cases:
        got, _, message = failure(growler, *request)
        assert got == code and cause in message, (request, message)
    assert files_under(store) == before
