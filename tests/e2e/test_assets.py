"""Filesets and models, over gRPC."""

import pytest

from tests.support.client import Client, identifier, new_table, refused, uuid7

FILES, MODEL = identifier("db.files"), identifier("db.model")


@pytest.fixture
def client(growler):
    client = Client(growler)
    client.CreateNamespace(namespace=["db"])
    return client


def fileset(client, name=FILES, **fields):
    return client.CreateFileset(fileset={"identifier": name, **fields}).fileset


def version(client, uri, **fields):
    wanted = {"model": MODEL, "uris": {"unknown": uri}, **fields}
    return client.CreateModelVersion(model_version=wanted).model_version


def named(which):
    return {"model": MODEL, "version": str(which)}


def test_a_fileset_is_created_changed_listed_and_kept_over_a_restart(growler, client):
    places = {"hot": "s3://a/files", "cold": "GS://b/files/", "near": "hdfs://nn/files"}
    settings = {"default-location-name": "hot", "a": "1"}
    made = fileset(client, external=True, locations=places, properties=settings, comment="raw")
    assert (made.locations, made.properties, made.comment) == (places, settings, "raw")
    change = {"identifier": FILES, "new_name": "née", "comment": ""}
    change["properties"] = {"set": {"default-location-name": "cold"}, "remove": ["a"]}
    (result,) = client.commit({"update_fileset": change}).results
    assert result.fileset.properties == {"default-location-name": "cold"}
    assert result.fileset.comment == ""

    growler.restart()
    assert client.GetFileset(fileset=identifier("db.née")).fileset == result.fileset
    assert client.ListFilesets(namespace=["db"]).names == ["née"]
    with refused("FILESET_NOT_FOUND", "db.files"):
        client.GetFileset(fileset=FILES)
    with refused("NOT_EMPTY"):
        client.DropNamespace(namespace=["db"])


def test_each_kind_has_names_of_its_own_and_all_commit_together(client):
    name = identifier("db.x")
    changes = [
        {"create_table": new_table("db.x")},
        {"create_fileset": {"identifier": name}},
        {"create_model": {"identifier": name}},
        {"create_model_version": {"model": name, "uris": {"unknown": "s3://a/x"}}},
    ]
    with refused("ALREADY_EXISTS", "Fileset already exists: db.x"):
        client.commit(*changes, changes[1])
    assert client.ListModels(namespace=["db"]).names == []

    start = client.GetCatalog().catalog.position
    client.commit(*changes)
    (event,) = next(client.Watch(after_position=start)).events
    assert [(each.type, each.path) for each in event.objects] == [
        (3, ["db", "x"]),
        (5, ["db", "x"]),
        (6, ["db", "x"]),
        (7, ["db", "x", "0"]),
    ]


def test_a_managed_fileset_takes_locations_from_its_namespace_and_catalog(client, store):
    (default,) = fileset(client).locations.values()
    assert default.startswith(f"file://{store}/warehouse/")

    offered = {"location-a": "s3://c/a", "location-b": "s3://c/b", "location-c": "s3://c/c"}
    client.UpdateCatalog(properties={"set": offered})
    template = "gs://n/{{catalog}}/{{team}}/{{fileset}}"
    client.UpdateNamespace(namespace=["db"], properties={"set": {"location-b": template}})
    settings = {"default-location-name": "a", "placeholder-team": "red"}
    made = fileset(client, identifier("db.f"), locations={"c": "s3://own/f"}, properties=settings)
    assert made.locations == {"a": "s3://c/a/db/f", "b": "gs://n/main/red/f", "c": "s3://own/f"}
    with refused("INVALID_ARGUMENT", "placeholder-team"):
        fileset(client, identifier("db.g"), properties={"default-location-name": "a"})
    with refused("INVALID_ARGUMENT", "`..` segment"):
        fileset(client, identifier("db.g"), properties={**settings, "placeholder-team": ".."})


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"external": True}, "needs a location"),
        ({"locations": {"a": "s3://b/1", "b": "s3://b/2"}}, "default-location-name"),
        ({"properties": {"default-location-name": "other"}}, "default-location-name"),
        ({"locations": {"a": "relative/path"}}, "neither a URL"),
        ({"locations": {"": "s3://b/1"}}, "location's name"),
        ({"locations": {"a": "s3://b/{{x"}}, "not closed"),
        ({"properties": {"s3-secret-access-key": "hush"}}, "set on the catalog"),
        ({"properties": {"credential-providers": "s3-token"}}, "set on the catalog"),
    ],
)
def test_a_bad_fileset_is_refused_with_its_cause(client, fields, message):
    with refused("INVALID_ARGUMENT", message):
        fileset(client, **fields)
    assert client.ListFilesets(namespace=["db"]).names == []


@pytest.mark.parametrize(
    ("external", "hands_off", "deleted"),
    [(False, "false", True), (True, "false", False), (False, "true", False)],
)
def test_only_a_managed_fileset_takes_its_files_with_it(
    client, tmp_path, external, hands_off, deleted
):
    client.UpdateCatalog(properties={"set": {"disable-filesystem-ops": hands_off}})
    fileset(client, external=external, locations={"unknown": str(tmp_path / "files")})
    own, beside = tmp_path / "files/deep/a", tmp_path / "files2/a"
    for file in (own, beside):
        file.parent.mkdir(parents=True)
        file.touch()
    (tmp_path / "files/link").symlink_to(beside.parent)
    client.commit({"drop_fileset": FILES})
    assert (own.exists(), beside.exists()) == (not deleted, True)


def test_versions_are_numbered_for_good_and_found_by_alias(growler, client):
    client.CreateModel(model={"identifier": MODEL})
    for number in range(12):
        assert version(client, f"s3://m/{number}", aliases=[f"v{number}"]).version == number
    client.commit({"drop_model_version": named("v11")}, {"drop_model_version": named(4)})
    growler.restart()
    assert version(client, "https://example.org/model").version == 12
    assert client.GetModel(model=MODEL).model.next_version == 13
    assert client.GetModelVersion(name=named("v3")).model_version.uris == {"unknown": "s3://m/3"}
    with refused("MODEL_VERSION_NOT_FOUND", "`4` of db.model"):
        client.GetModelVersion(name=named(4))

    numbers, token = [], ""
    for _ in range(3):
        page = client.ListModelVersions(model=MODEL, page_size=4, page_token=token)
        numbers += [each.version for each in page.model_versions]
        token = page.next_page_token
    assert (numbers, token) == ([0, 1, 2, 3, 5, 6, 7, 8, 9, 10, 12], "")

    client.commit({"drop_model": MODEL})
    client.DropNamespace(namespace=["db"])


def test_an_alias_moves_in_one_commit_and_is_never_shared(client):
    client.CreateModel(model={"identifier": MODEL})
    version(client, "s3://m/0", aliases=["live"])
    version(client, "s3://m/1")
    take = {"update_model_version": {"name": named(1), "add_aliases": ["live"]}}
    with refused("ALREADY_EXISTS", "`live` is version 0"):
        client.commit(take)
    client.commit({"update_model_version": {"name": named(0), "remove_aliases": ["live"]}}, take)
    assert client.GetModelVersion(name=named("live")).model_version.version == 1
    with refused("INVALID_ARGUMENT", "number"):
        version(client, "s3://m/2", aliases=["7"])
    with refused("INVALID_ARGUMENT", "needs a URI"):
        client.commit({"update_model_version": {"name": named(0), "uris": {"remove": ["unknown"]}}})


def test_a_retry_adds_no_second_version(client):
    client.CreateModel(model={"identifier": MODEL})
    request = {"model_version": {"model": MODEL, "uris": {"a": "s3://m/0"}}, "request_id": uuid7()}
    first = client.CreateModelVersion(**request)
    version(client, "s3://m/1")
    assert client.CreateModelVersion(**request) == first
    assert client.GetModel(model=MODEL).model.next_version == 2


@pytest.mark.parametrize(("name", "folder"), [("/", "_"), ("..", "__"), ("bob's é", "bob_s é")])
def test_any_name_is_one_folder_below_its_namespace(client, name, folder):
    client.UpdateNamespace(namespace=["db"], properties={"set": {"location": "s3://lake/y"}})
    made = fileset(client, {"namespace": ["db"], "name": name})
    assert made.locations == {"unknown": f"s3://lake/y/{folder}"}


def test_a_cloud_secret_is_refused_where_it_would_not_be_sealed(client):
    secret = {"s3-secret-access-key": "x"}
    calls = [
        lambda: client.CreateNamespace(namespace=["new"], properties=secret),
        lambda: client.UpdateNamespace(namespace=["db"], properties={"set": secret}),
        lambda: client.CreateMetalake(name="new", properties=secret),
        lambda: client.UpdateMetalake(properties={"set": secret}),
    ]
    for call in calls:
        with refused("INVALID_ARGUMENT", "set on the catalog"):
            call()
    with refused("INVALID_ARGUMENT", "holds a password"):
        client.UpdateCatalog(properties={"set": {"uri": "jdbc:postgresql://db/a?password=x"}})
    hadoop = {"fs.azure.account.key.a.dfs.core.windows.net": "x", "adls.connection-string": "x"}
    assert not hadoop.keys() & set(
        client.UpdateCatalog(properties={"set": hadoop}).catalog.properties
    )
