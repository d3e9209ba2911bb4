"""No object is where a credential for another would reach it."""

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


@pytest.fixture
def client(growler):
    client = Client(growler)
    client.CreateNamespace(namespace=["db"])
    return client


def external(name, url):
    fileset = {"identifier": identifier(name), "external": True, "locations": {"a": url}}
    return {"create_fileset": fileset}


def model_at(name, *uris):
    model = identifier(name)
    versions = [{"create_model_version": {"model": model, "uris": {"a": uri}}} for uri in uris]
    return [{"create_model": {"identifier": model}}, *versions]


@pytest.mark.parametrize(
    ("first", "overlapping", "apart"),
    [
        ("s3://b/orders", ["S3A://B/orders/", "s3n://b/orders/x", "s3://b"], "s3://b/orders2"),
        ("gs://b/a/orders", ["gcs://b/a", "GS://b/a/orders/x/y"], "s3://b/a/orders"),
        ("hdfs://cluster/t", ["hdfs:///t", "hdfs://node:8020/t//x"], "hdfs://cluster/t2"),
        (
            "abfss://c@a.dfs.core.windows.net/t",
            ["wasbs://c@A.blob.core.windows.net/t/x"],
            "abfss://d@a.dfs.core.windows.net/t",
        ),
        ("/data/t", ["file:/data//t/", "file://localhost/data/t/x", "file:///data"], "/data/t-2"),
    ],
)
def test_an_overlap_is_refused_however_it_is_spelt(growler, client, first, overlapping, apart):
    client.commit(external("db.first", first))
    growler.restart()
    for url in overlapping:
        with refused("INVALID_ARGUMENT", r"overlaps .*\(Fileset db\.first\)"):
            client.commit(external("db.second", url))
        with refused("INVALID_ARGUMENT", "overlaps"):
            client.commit(*model_at("db.second", url))
    client.commit(external("db.second", apart))
    client.commit({"drop_fileset": identifier("db.first")}, external("db.third", first))


def test_every_way_to_place_a_table_is_checked_and_writes_nothing(client, tmp_path):
    taken = tmp_path / "taken"
    client.CreateTable(**new_table("db.victim", location=str(taken)))
    victim = client.table("db.victim", ensure_files=True)
    client.CreateTable(**new_table("db.t"))
    files = sorted(taken.rglob("*"))
    inside = f"file:{taken}/sub"
    attempts = [
        lambda: client.CreateTable(**new_table("db.u", location=inside)),
        lambda: client.CreateTable(**new_table("db.u", location=inside), stage=True),
        lambda: client.CreateTable(**new_table("db.u", properties={"write.data.path": inside})),
        lambda: client.RegisterTable(
            table=identifier("db.u"), metadata_location=victim.metadata_location
        ),
        lambda: client.commit(update_table("db.t", {"set_location": inside})),
        *(
            lambda key=key: client.commit(update_table("db.t", set_properties(**{key: inside})))
            for key in ("write.data.path", "write.metadata.path", "write.object-storage.path")
        ),
    ]
    for attempt in attempts:
        with refused("INVALID_ARGUMENT", r"overlaps .*\(Table db\.victim\)"):
            attempt()
    assert sorted(taken.rglob("*")) == files

    # Its own place is no obstacle to it, and is free once it has been dropped.
    again = {"table": identifier("db.victim"), "metadata_location": victim.metadata_location}
    client.RegisterTable(**again, overwrite=True)
    client.commit(update_table("db.victim", {"set_location": f"{taken}-2"}))
    with refused("INVALID_ARGUMENT", r"overlaps .*\(Table db\.victim\)"):
        attempts[0]()
    client.DropTable(table=identifier("db.victim"))
    attempts[0]()


def test_versions_of_one_model_may_share_a_place_and_opaque_uris_have_none(client):
    client.commit(*model_at("db.m", "s3://b/m", "s3://b/m", "s3://b/m/2", "run-7", "https://h/m"))
    client.commit(*model_at("db.n", "run-7", "https://h/m"))
    with refused("INVALID_ARGUMENT", r"\(Model version db\.m\.0\)"):
        client.commit(*model_at("db.o", "s3://b/m/3"))


def test_nothing_may_hold_the_state_or_the_warehouse(client, store):
    for url in (store, store / "catalogs/x", f"file:{store}/registry"):
        with refused("INVALID_ARGUMENT", "own state"):
            client.commit(external("db.f", str(url)))
    with refused("INVALID_ARGUMENT", "holds a catalog's warehouse"):
        client.commit(external("db.f", f"{store}/warehouse"))


def test_of_racers_for_one_place_on_two_replicas_one_wins(start_growler, client, tmp_path):
    client.configure({"inline": "false", "inline.manifests": "false"})  # Each writes a file.
    replicas = [client, Client(start_growler())]

    def create(number):
        try:
            table = new_table(f"db.t{number}", location=f"{tmp_path}/prize")
            return replicas[number % 2].CreateTable(**table).table.metadata_location
        except grpc.RpcError as error:
            assert "overlaps" in error.details()
            return None

    with ThreadPoolExecutor(8) as pool:
        winners = [file for file in pool.map(create, range(8)) if file]
    assert [str(file) for file in tmp_path.glob("prize/metadata/*")] == winners
    assert len(winners) == 1


def test_allowed_locations_narrow_what_is_new(client, tmp_path):
    old = client.CreateTable(**new_table("db.old", location=f"{tmp_path}/old")).table
    with refused("INVALID_ARGUMENT", "allowed-locations"):
        client.UpdateCatalog(properties={"set": {"allowed-locations": "lake"}})
    client.UpdateCatalog(properties={"set": {"allowed-locations": " S3A://b/ok/ , gs://c,"}})
    client.commit(external("db.a", "s3://b/ok/a"), external("db.b", "gs://c/b"))
    client.CreateTable(**new_table("db.in_the_warehouse"))
    client.commit(update_table("db.old", set_properties(**{"write.data.path": "s3://b/ok/d"})))
    with refused("INVALID_ARGUMENT", "allowed-locations"):
        client.commit(external("db.c", "s3://b/okay"))
    with refused("INVALID_ARGUMENT", "allowed-locations"):
        client.RegisterTable(table=identifier("db.c"), metadata_location=old.metadata_location)


@pytest.mark.parametrize("url", ["s3://b//orders", "gs://b/a//orders", "/data/q#1", "/data/q?1"])
def test_a_spelling_that_would_be_misread_is_refused(client, url):
    with refused("INVALID_ARGUMENT", "`(//|#|\\?)`"):
        client.CreateTable(**new_table("db.t", location=url), stage=True)
    with refused("INVALID_ARGUMENT", "`(//|#|\\?)`"):
        client.commit(external("db.f", url))


def test_a_managed_fileset_cannot_take_files_that_are_not_its_own(growler, client, store, tmp_path):
    client.CreateTable(**new_table("db.t"))
    table = client.table("db.t", ensure_files=True).metadata.location
    (tmp_path / "link").symlink_to(table.removeprefix("file://"))
    client.CreateCatalog(name="other", properties={"warehouse": str(tmp_path / "own")})
    other = Client(growler, "other")
    other.CreateNamespace(namespace=["db"])
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/file").touch()
    causes = {
        f"{store}/warehouse": "holds a catalog's warehouse",
        client.GetCatalog().catalog.warehouse: "holds a catalog's warehouse",
        table: "another catalog's warehouse",
        f"{tmp_path}/link": "another catalog's warehouse",
        f"{tmp_path}/mine": "it has files",
    }
    for url, cause in causes.items():
        with refused("INVALID_ARGUMENT", cause):
            other.CreateFileset(fileset={"identifier": identifier("db.f"), "locations": {"a": url}})
