"""Who may list a dropped table, restore it or take its place."""

import pytest

from tests.support.client import identifier, new_table, refused
from tests.support.governance import USE, named
from tests.support.system import wait_for

CREATES = ("catalog:main", *USE, "CREATE_TABLE")


@pytest.fixture
def ana(root):
    """The owner of `a.t`. The namespaces `a` and `b` are the administrator's."""
    root.create_tables("a")
    root.create_tables("b")
    user = root.new_user("ana", *CREATES)
    user.CreateTable(**new_table("a.t"))
    return user


def check_hidden(user, dropped, location):
    assert user.dropped() == []
    with refused("TABLE_NOT_FOUND", f"^Dropped table does not exist: {dropped.id}$"):
        user.undrop(dropped.id, "b.mine")
    with refused("INVALID_ARGUMENT", "is not available$"):
        user.CreateTable(**new_table("b.mine", location=location))
    with refused("INVALID_ARGUMENT", "is not available$"):
        user.CreateTable(**new_table("b.mine", location=location), stage=True)
    with refused("INVALID_ARGUMENT", "is not available$"):
        user.RegisterTable(table=identifier("b.mine"), metadata_location=dropped.metadata_location)


def test_only_an_owner_lists_restores_or_displaces_a_dropped_table(root, ana):
    location = ana.table("a.t").metadata.location
    ana.drop("a.t", purge=True)
    [dropped] = ana.ListDroppedTables().tables
    assert dropped.dropper == "ana"
    check_hidden(root.new_user("eve", *CREATES), dropped, location)
    writer = root.new_user("writer", *CREATES, "MODIFY_TABLE")
    assert writer.dropped() == []
    with refused("INVALID_ARGUMENT", "dropped table a.t, whose place only its owner may take"):
        writer.CreateTable(**new_table("b.mine", location=location))

    assert root.dropped() == [("a.t", "RESTORABLE")]
    ana.CreateTable(**new_table("b.again", location=location))
    assert root.dropped() == []


@pytest.mark.parametrize("purge", [False, True])
def test_once_its_time_is_up_its_place_is_anyones_unless_it_is_to_be_purged(root, ana, purge):
    eve = root.new_user("eve", *CREATES)
    place = new_table("b.mine", location=ana.table("a.t").metadata.location)
    ana.drop("a.t", purge=purge)
    with root.growler.without("compactor"):
        root.keep_dropped_tables(0)
        if purge:
            with refused("INVALID_ARGUMENT", "is not available"):
                eve.CreateTable(**place)
        else:
            eve.CreateTable(**place)
        assert root.dropped() == [("a.t", "EXPIRED")] * purge
    root.growler.compact()
    if purge:
        [line] = wait_for(lambda: root.audit(action="purge_table"), "the audit line")
        assert (line["object"], line["outcome"]) == (["a", "t"], "OK")
        eve.CreateTable(**place)


def test_a_table_comes_back_with_its_owner_grants_and_tags(root, ana):
    reader = root.new_user("reader", "catalog:main", *USE)
    root.allow("reader", "table:main.a.t", "SELECT_TABLE")
    root.define("pii", tag={})
    root.UpdateAttachments(object=named("column:main.a.t.id"), add_tags=["pii"])
    root.drop("a.t")
    assert root.FindObjects(name=named("tag:pii")).objects == []
    assert len(root.GetDefinition(name=named("role:reader")).definition.role.grants) == 1

    root.undrop(root.last_dropped_id(), "b.back")
    assert root.GetGovernance(object=named("table:main.b.back")).owner.name == "ana"
    assert reader.ListTables(namespace=["b"]).names == ["back"]
    [tagged] = root.FindObjects(name=named("tag:pii")).objects
    assert tagged.path == ["b", "back", "id"]


def guard(root, what, *roles):
    root.define("secret", tag={})
    root.define("guard", policy={"tag_access": {"tag": "secret", "roles": roles}})
    root.UpdateAttachments(object=named(what), add_tags=["secret"])


def test_restoring_elsewhere_is_no_way_out_from_under_a_tag(root, ana):
    guard(root, "namespace:main.a", "ana")
    ana.drop("a.t")
    with refused("PERMISSION_DENIED"):
        ana.undrop(ana.last_dropped_id(), "b.t")
    ana.undrop(ana.last_dropped_id(), "a.t")


def test_dropping_a_namespace_gives_nobody_its_dropped_tables(root, ana):
    location = ana.table("a.t").metadata.location
    root.deny("ana", "namespace:main.a", "USE_SCHEMA")
    keeper = root.new_user("keeper", *CREATES)
    root.hand_over("namespace:main.a", "keeper")
    barred = root.new_user("barred", *CREATES)
    root.hand_over("catalog:main", "barred")
    guard(root, "namespace:main.a", "keeper", "ana")
    root.drop("a.t")
    root.DropNamespace(namespace=["a"])

    [dropped] = keeper.ListDroppedTables().tables
    check_hidden(ana, dropped, location)
    check_hidden(barred, dropped, location)
    keeper.undrop(dropped.id, "b.t")
    assert barred.ListTables(namespace=["b"]).names == []
