"""Where a caller may put an object, since a credential covers whole folders."""

import uuid

import pytest

from tests.support.client import (
    Client,
    identifier,
    new_table,
    refused,
    set_properties,
    update_table,
    uuid7,
)
from tests.support.governance import USE


def register(path, file):
    return {"register_table": {"identifier": identifier(path), "metadata_location": file}}


def test_a_location_outside_the_warehouse_needs_its_privilege(start_governed, tmp_path):
    shared = tmp_path.resolve() / "shared"
    root = start_governed([f"--file-roots={shared}"])
    root.create_tables("a", "t")
    ana = root.new_user("ana", "catalog:main", *USE, "CREATE_TABLE", "MODIFY_TABLE")
    outside = f"file://{shared}/x"
    attempts = [
        {"create_table": new_table("a.x", location=outside)},
        update_table("a.t", {"set_location": outside}),
        update_table("a.t", set_properties(**{"write.data.path": outside})),
        update_table("a.t", set_properties(**{"write.metadata.path": outside})),
        {"register_table": {"identifier": identifier("a.r"), "metadata_location": outside}},
    ]
    for change in attempts:
        with refused("PERMISSION_DENIED", "USE_EXTERNAL_LOCATION"):
            ana.commit(change)
    root.allow("ana", "catalog:main", "USE_EXTERNAL_LOCATION")
    ana.commit(attempts[0])
    assert ana.table("a.x").metadata.location == outside

    for client in ana, root:
        with refused("INVALID_ARGUMENT", "--file-roots"):
            client.commit({"create_table": new_table("a.y", location=f"{tmp_path}/elsewhere")})
    with refused("INVALID_ARGUMENT", "--file-roots"):
        root.CreateCatalog(name="other", properties={"warehouse": f"{tmp_path}/elsewhere"})


@pytest.mark.parametrize("second", ["s3://b/lake", "s3a://b/lake/", "s3://b/lake/in", "s3://b"])
def test_two_warehouses_cannot_overlap(client, second):
    client.CreateCatalog(name="one", properties={"warehouse": "s3://b/lake"})
    client.CreateCatalog(name="two", properties={"warehouse": "s3://c/lake"})
    with refused("INVALID_ARGUMENT", "overlaps"):
        client.CreateCatalog(name="three", properties={"warehouse": second})
    with refused("INVALID_ARGUMENT", "overlaps"):
        client.UpdateCatalog(catalog="two", properties={"set": {"warehouse": second}})
    client.DropCatalog(catalog="one")
    client.CreateCatalog(name="three", properties={"warehouse": second})


def test_no_catalog_gets_the_folder_of_all_warehouses(client, store):
    everything = {"warehouse": f"{store}/warehouse"}
    with refused("INVALID_ARGUMENT", "overlaps"):
        client.CreateCatalog(name="all", properties=everything)
    with refused("INVALID_ARGUMENT", "zeros"):
        client.CreateCatalog(name="all", properties=everything, uuid=str(uuid.UUID(int=0)))


@pytest.mark.parametrize("inline", [True, False])
def test_a_manifest_list_is_not_written_where_a_table_only_passes(client, tmp_path, inline):
    client.configure({"inline.manifests": str(inline).lower()})
    client.create_tables("a", "t")
    detour = update_table(
        "a.t",
        set_properties(**{"write.metadata.path": f"file://{tmp_path}/elsewhere"}),
        {"commit_manifests": {"operation": "append"}},
        {"remove_properties": {"removals": ["write.metadata.path"]}},
    )
    with refused("INVALID_ARGUMENT", "outside the table's locations"):
        client.commit(detour, request_id=uuid7())
    assert not (tmp_path / "elsewhere").exists()


def test_a_table_keeps_the_folder_that_it_has_moved_out_of(root):
    root.create_tables("hr", "pay")
    root.create_tables("mine")
    ana = root.new_user("ana", "catalog:main", *USE, "CREATE_TABLE")
    before = root.table("hr.pay", ensure_files=True)
    home = before.metadata.location
    root.commit(update_table("hr.pay", {"set_location": f"{home}-2"}))
    root.commit(update_table("hr.pay", {"set_location": f"{home}-3"}))
    root.growler.compact()
    for change in (
        register("mine.t", before.metadata_location),
        {"create_table": new_table("mine.t", location=home)},
    ):
        with refused("INVALID_ARGUMENT", "not available"):
            ana.commit(change)
    root.commit(update_table("hr.pay", {"set_location": home}))
    assert root.table("hr.pay").metadata.location == home


def test_nobody_takes_the_folder_of_anothers_future_tables(root):
    root.create_tables("mine", "t")
    folder = root.table("mine.t").metadata.location.rpartition("/")[0] + "/people"
    hr = {"levels": ["x", "hr"], "properties": {"location": f"{folder}/hr"}}
    root.commit({"create_namespace": hr})
    ana = root.new_user("ana", "catalog:main", *USE, "CREATE_TABLE")
    for place in folder, f"{folder}/hr":
        with refused("INVALID_ARGUMENT", "not available"):
            ana.CreateTable(**new_table("mine.u", location=place), stage=True)
    ana.commit({"create_table": new_table("x.hr.t")})
    assert ana.table("x.hr.t").metadata.location.startswith(f"{folder}/hr/")


def test_a_file_is_registered_on_a_replica_that_has_not_seen_its_table_go(root, start_growler):
    root.create_tables("a", "t")
    there = Client(start_growler(flags=["--auth"]).acting_as(root.growler.token))
    file = there.table("a.t").metadata_location
    root.commit({"drop_table": {"table": identifier("a.t")}})
    there.commit(register("a.u", file))
    assert there.table("a.u").metadata_location == file
