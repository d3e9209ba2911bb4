"""Metalakes, catalogs, namespaces, tables and views, over gRPC."""

import gzip
import json
from pathlib import Path

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from tests.support.client import (
    SCHEMA,
    Client,
    identifier,
    new_table,
    refused,
    set_properties,
    update_table,
)
from tests.support.system import TIMEOUT_S


def path_of(url):
    return Path(url.removeprefix("file:"))


def query(sql):
    return {"representations": [{"type": "sql", "sql": sql, "dialect": "spark"}]}


def new_view(path, sql="SELECT 1"):
    return {"view": identifier(path), "definition": {"schema": SCHEMA, "version": query(sql)}}


def test_a_metalake(growler, client):
    client.CreateMetalake(name="lab", comment="first", properties={"a": "1", "b": "2"})
    with refused("ALREADY_EXISTS", "lab"):
        client.CreateMetalake(name="lab")
    with refused("INVALID_ARGUMENT", r"a\.b"):
        client.CreateMetalake(name="a.b")
    client.CreateCatalog(metalake="lab", name="main")
    client.UpdateMetalake(
        metalake="lab", new_name="shop", comment="", properties={"set": {"c": "3"}, "remove": ["a"]}
    )
    growler.restart()
    shop = client.GetMetalake(metalake="shop").metalake
    assert (shop.comment, shop.properties) == ("", {"b": "2", "c": "3"})
    assert client.GetCatalog(catalog="shop.main").catalog.uuid != client.GetCatalog().catalog.uuid
    with refused("METALAKE_NOT_FOUND", "lab"):
        client.GetCatalog(catalog="lab.main")
    with refused("NOT_EMPTY", "shop"):
        client.DropMetalake(metalake="shop")
    client.DropCatalog(catalog="shop.main")
    client.DropMetalake(metalake="shop")
    assert [each.name for each in client.ListMetalakes().metalakes] == ["default"]


def test_a_catalog_is_renamed_and_dropped_for_every_replica(start_growler):
    first, second = start_growler(), start_growler()
    here, there = Client(first, "sales"), Client(second, "sales")
    old = here.CreateCatalog(name="draft").catalog
    with refused("ALREADY_EXISTS", "main"):
        here.RenameCatalog(catalog="draft", new_name="main")
    here.RenameCatalog(catalog="draft", new_name="sales")
    there.create_tables("db", "t")
    assert Client(first).namespaces() == []
    with refused("NOT_EMPTY", "sales"):
        here.DropCatalog()
    here.DropCatalog(force=True)
    with refused("CATALOG_NOT_FOUND", "sales"):
        there.CreateNamespace(namespace=["late"])
    with refused("ALREADY_EXISTS", old.uuid):
        here.CreateCatalog(name="sales", uuid=old.uuid)
    here.CreateCatalog(name="sales")
    there.CreateNamespace(namespace=["fresh"])
    assert here.namespaces() == ["fresh"]


def test_main_does_not_come_back_once_dropped(growler, client):
    client.DropCatalog(catalog="main")
    growler.restart()
    assert client.ListCatalogs().names == []


def test_nested_namespaces(client, tmp_path):
    client.CreateNamespace(namespace=["a", "b", "c"], properties={"owner": "me", "old": "x"})
    assert [client.namespaces(*path) for path in ("", "a", "ab", "abc")] == [
        ["a"],
        ["b"],
        ["c"],
        [],
    ]
    with refused("ALREADY_EXISTS"):
        client.CreateNamespace(namespace=["a", "b"])
    with refused("NAMESPACE_NOT_FOUND", "absent"):
        client.namespaces("absent")
    with refused("NOT_EMPTY"):
        client.DropNamespace(namespace=["a", "b"])
    with refused("PROPERTY_CONFLICT", "old"):
        client.UpdateNamespace(namespace=["a"], properties={"set": {"old": ""}, "remove": ["old"]})
    client.UpdateNamespace(namespace=["a", "b", "c"], properties={"remove": ["old"]})
    assert client.GetNamespace(namespace=["a", "b", "c"]).namespace.properties == {"owner": "me"}

    client.UpdateNamespace(namespace=["a"], properties={"set": {"location": f"{tmp_path}/lake/"}})
    table = client.CreateTable(**new_table("a.b.c.t")).table
    assert path_of(table.metadata.location).is_relative_to(tmp_path / "lake")

    with refused("INVALID_ARGUMENT"):
        client.commit({"rename_namespace": {"source": ["a"], "destination": ["a", "b", "a"]}})
    client.commit({"rename_namespace": {"source": ["a", "b"], "destination": ["z"]}})
    assert client.table("z.c.t").metadata == table.metadata
    client.DropNamespace(namespace=["a"])
    assert client.namespaces() == ["z"]


def test_every_list_is_paged(client):
    names = [f"n{number}" for number in range(5)]
    client.CreateMetalake(name="n0")
    client.create_tables("db", *names)
    for name in reversed(names):
        client.CreateCatalog(metalake="n0", name=name)
        client.CreateNamespace(namespace=["db", name])
        client.CreateView(**new_view(f"db.{name}v"))

    def pages(call, read=lambda page: list(page.names), size=2, **fields):
        found = [call(page_size=size, **fields)]
        while found[-1].next_page_token:
            found.append(call(page_size=size, page_token=found[-1].next_page_token, **fields))
        return [read(page) for page in found]

    expected = [names[:2], names[2:4], names[4:]]
    assert pages(client.ListTables, namespace=["db"]) == expected
    assert pages(client.ListTables, namespace=["db"], size=5) == [names]
    assert pages(client.ListCatalogs, metalake="n0") == expected
    assert pages(client.ListViews, namespace=["db"], size=4)[1:] == [["n4v"]]
    levels = pages(
        client.ListNamespaces, lambda page: [x.levels[1] for x in page.namespaces], parent=["db"]
    )
    assert levels == expected
    metalakes = pages(client.ListMetalakes, lambda page: page.metalakes[0].name, size=1)
    assert metalakes == ["default", "n0"]

    token = client.ListTables(namespace=["db"], page_size=2).next_page_token
    client.DropTable(table=identifier("db.n1"))
    client.DropTable(table=identifier("db.n0"))
    assert client.ListTables(namespace=["db"], page_token=token).names == names[2:]
    with refused("INVALID_ARGUMENT", "token"):
        client.ListTables(namespace=["db"], page_token="not a token")
    with refused("INVALID_ARGUMENT", "size"):
        client.ListTables(namespace=["db"], page_size=-1)


def test_a_table_is_renamed_dropped_and_registered(client, tmp_path):
    client.create_tables("db", "t", "taken")
    client.commit(update_table("db.t", set_properties(kept="yes")))
    before = client.table("db.t")
    assert not client.table("db.t", known_metadata_location=before.metadata_location).HasField(
        "metadata"
    )
    for reason, name in {"ALREADY_EXISTS": "db.taken", "NAMESPACE_NOT_FOUND": "no.t"}.items():
        with refused(reason):
            client.RenameTable(source=identifier("db.t"), destination=identifier(name))
    client.RenameTable(source=identifier("db.t"), destination=identifier("db.u"))
    file = client.DropTable(table=identifier("db.u")).metadata_location
    assert file == before.metadata_location
    with refused("TABLE_NOT_FOUND", r"db\.u"):
        client.table("db.u")

    packed = path_of(file).with_name("00007-packed.gz.metadata.json")
    packed.write_bytes(gzip.compress(path_of(file).read_bytes()))
    with refused("ALREADY_EXISTS"):
        client.RegisterTable(table=identifier("db.taken"), metadata_location=file)
    with refused("FILE_NOT_FOUND", "absent"):
        client.RegisterTable(table=identifier("db.v"), metadata_location=f"{tmp_path}/absent.json")
    client.RegisterTable(table=identifier("db.v"), metadata_location=file)
    assert client.table("db.v").metadata == before.metadata
    client.DropTable(table=identifier("db.v"))
    client.RegisterTable(
        table=identifier("db.taken"), metadata_location=str(packed), overwrite=True
    )
    assert client.table("db.taken").metadata == before.metadata


def test_a_table_may_be_anywhere_but_among_the_state(client, store, tmp_path):
    client.CreateNamespace(namespace=["db"])
    (tmp_path / "link").symlink_to(store)
    within = ["catalogs/x", "/catalogs//x/", "warehouse/../catalogs", "../link/catalogs"]
    within = [f"{store}/{path}" for path in within]
    for place in (store, store.parent, *within, tmp_path / "link/catalogs/x"):
        with refused("INVALID_ARGUMENT"):
            client.CreateTable(**new_table("db.t", location=f"file://{place}"))
    client.CreateTable(**new_table("db.t", location=f"{tmp_path}/else where/"))
    file = path_of(client.table("db.t", ensure_files=True).metadata_location)
    assert file.parent == tmp_path / "else where/metadata"
    assert json.loads(file.read_text())["format-version"] == 2


def test_a_view(growler, client):
    client.create_tables("db", "t")
    made = client.CreateView(**new_view("db.v")).view.metadata
    with refused("ALREADY_EXISTS"):
        client.CreateView(**new_view("db.t"))
    with refused("TABLE_NOT_FOUND"):
        client.table("db.v")

    def replace(uuid):
        version = {**query("SELECT 2"), "schema_id": made.schemas[0].schema_id}
        updates = [{"add_view_version": version}, {"set_current_view_version": -1}]
        change = {"requirements": [{"assert_view_uuid": uuid}], "updates": updates}
        return {"update_view": {"view": identifier("db.v"), **change}}

    with refused("REQUIREMENT_FAILED"):
        client.commit(replace(client.table("db.t").metadata.table_uuid))
    rename = {"rename_view": {"source": identifier("db.v"), "destination": identifier("db.w")}}
    client.commit(replace(made.view_uuid), rename)
    growler.compact()
    growler.restart()
    view = client.GetView(view=identifier("db.w")).view
    assert [x.representations[0].sql for x in view.metadata.versions] == ["SELECT 1", "SELECT 2"]
    assert view.metadata.current_version_id == view.metadata.versions[1].version_id
    assert growler.iceberg().list_views("db") == [("db", "w")]

    again = {"identifier": identifier("db.x"), "metadata_location": view.metadata_location}
    client.commit({"drop_view": identifier("db.w")}, {"register_view": again})
    assert client.GetView(view=identifier("db.x")).view.metadata == view.metadata
    with refused("VIEW_NOT_FOUND"):
        client.GetView(view=identifier("db.w"))


def test_an_error_has_a_canonical_code_and_its_reason_in_the_details(client):
    with pytest.raises(grpc.RpcError) as caught:
        client.GetNamespace(namespace=["销售 100%"])
    assert caught.value.code() == grpc.StatusCode.NOT_FOUND
    assert "销售 100%" in caught.value.details()
    details = dict(caught.value.trailing_metadata())["grpc-status-details-bin"]
    assert b"google.rpc.ErrorInfo" in details
    assert b"NAMESPACE_NOT_FOUND" in details


def test_the_standard_health_service(growler):
    for address, name in ((growler.grpc_address, "Catalog"), (growler.vendor_address, "Vendor")):
        stub = health_pb2_grpc.HealthStub(growler.channel(address))
        for service in ("", f"growler.v1.{name}Service"):
            reply = stub.Check(health_pb2.HealthCheckRequest(service=service), timeout=TIMEOUT_S)
            assert reply.status == reply.SERVING
