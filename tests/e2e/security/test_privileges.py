"""Roles, owners and inheritance, and what a caller is shown."""

import grpc
import pytest

from tests.support.client import (
    identifier,
    new_table,
    reason_of,
    refused,
    set_properties,
    update_table,
    uuid7,
)
from tests.support.governance import USE, Governor, named
from tests.support.system import files_under, wait_for


def tables(client, namespace):
    return list(client.ListTables(namespace=namespace.split(".")).names)


def touch(path):
    return update_table(path, set_properties(touched="yes"))


def failure(call):
    with pytest.raises(grpc.RpcError) as caught:
        call()
    return caught.value.code(), reason_of(caught.value), caught.value.details()


@pytest.mark.parametrize(
    "level", ["metalake", "catalog:main", "namespace:main.a", "namespace:main.a.b"]
)
def test_an_allowance_is_inherited_and_a_denial_wins_from_any_level(root, level):
    root.create_tables("a.b", "t")
    ana = root.new_user("ana", "catalog:main", *USE)
    with refused("TABLE_NOT_FOUND"):
        ana.table("a.b.t")
    root.allow("ana", level, "SELECT_TABLE")
    assert tables(ana, "a.b") == ["t"]
    with refused("PERMISSION_DENIED", "ana lacks the privilege MODIFY_TABLE"):
        ana.commit(touch("a.b.t"))

    root.allow("ana", "table:main.a.b.t", "MODIFY_TABLE")
    ana.commit(touch("a.b.t"))
    root.define("auditors", role={})
    root.deny("auditors", level, "MODIFY_TABLE")
    root.UpdateDefinition(name=named("user:ana"), add={"roles": ["auditors"]})
    with refused("PERMISSION_DENIED"):
        ana.commit(touch("a.b.t"))
    assert ana.properties("a.b.t")["touched"] == "yes"


def test_a_denial_of_reading_is_one_of_writing_too(root):
    root.create_tables("a", "t")
    ana = root.new_user("ana", "catalog:main", *USE, "MODIFY_TABLE")
    root.deny("ana", "table:main.a.t", "SELECT_TABLE")
    with refused("TABLE_NOT_FOUND"):
        ana.commit(touch("a.t"))


def test_a_group_passes_its_roles_on(root):
    root.create_tables("a", "t")
    ana = root.new_user("ana")
    root.define("readers", role={})
    root.allow("readers", "catalog:main", *USE, "SELECT_TABLE")
    root.define("team", group={"roles": ["readers"]})
    root.UpdateDefinition(name=named("user:ana"), add={"groups": ["team"]})
    assert tables(ana, "a") == ["t"]
    root.DropDefinition(name=named("group:team"))
    with refused("CATALOG_NOT_FOUND"):
        ana.table("a.t")


def test_a_new_role_gets_nothing_from_a_dropped_one_of_its_name(root):
    root.create_tables("a", "t")
    ana = root.new_user("ana", "catalog:main", *USE, "SELECT_TABLE")
    root.DropDefinition(name=named("role:ana"))
    root.define("ana", role={})
    root.UpdateDefinition(name=named("user:ana"), add={"roles": ["ana"]})
    with refused("CATALOG_NOT_FOUND"):
        ana.table("a.t")


def test_a_grant_follows_a_rename_and_ends_with_a_drop(root):
    root.create_tables("a", "t")
    ana = root.new_user("ana", "catalog:main", *USE)
    root.allow("ana", "table:main.a.t", "SELECT_TABLE")
    root.commit({"rename_table": {"source": identifier("a.t"), "destination": identifier("a.u")}})
    root.commit({"create_table": new_table("a.t")})
    assert tables(ana, "a") == ["u"]
    root.commit({"drop_table": {"table": identifier("a.u")}}, {"create_table": new_table("a.u")})
    assert tables(ana, "a") == []


def test_a_creator_owns_what_it_made_until_it_hands_it_over(root):
    root.create_tables("a")
    ana = root.new_user("ana", "catalog:main", *USE, "CREATE_TABLE")
    bo = root.new_user("bo", "catalog:main", *USE)
    ana.commit({"create_table": new_table("a.t")}, touch("a.t"))
    assert root.GetGovernance(object=named("table:main.a.t")).owner.name == "ana"
    ana.allow("bo", "table:main.a.t", "SELECT_TABLE")
    with refused("PERMISSION_DENIED"):
        bo.allow("bo", "table:main.a.t", "MODIFY_TABLE")
    with refused("PERMISSION_DENIED"):
        ana.allow("ana", "namespace:main.a", "SELECT_TABLE")

    ana.hand_over("table:main.a.t", "bo")
    assert tables(ana, "a") == []
    bo.commit({"drop_table": {"table": identifier("a.t")}})


def test_each_table_of_a_transaction_is_checked(root):
    root.create_tables("a", "mine", "read", "hidden")
    ana = root.new_user("ana", "catalog:main", *USE)
    root.allow("ana", "table:main.a.mine", "MODIFY_TABLE")
    root.allow("ana", "table:main.a.read", "SELECT_TABLE")
    with refused("PERMISSION_DENIED", "a.read"):
        ana.commit(touch("a.mine"), touch("a.read"))
    with refused("TABLE_NOT_FOUND", "a.hidden"):
        ana.commit(touch("a.mine"), update_table("a.hidden"))
    assert "touched" not in root.properties("a.mine")
    # A change with no updates is a read.
    ana.commit(touch("a.mine"), update_table("a.read"))
    assert root.properties("a.mine")["touched"] == "yes"


def test_a_hidden_object_gets_the_same_error_as_a_missing_one(root):
    root.create_tables("open")
    ana = root.new_user("ana", "catalog:main", "USE_CATALOG")
    root.allow("ana", "namespace:main.open", "USE_SCHEMA")
    moved = {"source": identifier("open.t"), "destination": identifier("open.u")}
    calls = [
        lambda: ana.table("open.t"),
        lambda: ana.table("shut.t"),
        lambda: ana.commit(touch("open.t")),
        lambda: ana.commit({"drop_table": {"table": identifier("open.t")}}),
        lambda: ana.commit({"rename_table": moved}),
        lambda: ana.commit({"create_table": new_table("shut.new")}),
        lambda: ana.commit({"drop_namespace": {"namespace": ["shut"]}}),
        lambda: ana.ListTables(namespace=["shut"]),
        lambda: ana.ListNamespaces(catalog="other"),
        lambda: ana.GetGovernance(object=named("table:main.open.t")),
        lambda: ana.GetDefinition(name=named("tag:pii")),
        lambda: ana.ListCatalogs(metalake="lab"),
    ]
    paths = [
        "/iceberg/v1/main/namespaces/open/tables/t",
        "/iceberg/v1/main/namespaces/open/tables/t/credentials",
        "/iceberg/v1/config?warehouse=other",
        "/api/metalakes/default/catalogs/main/schemas/shut",
        "/api/metalakes/default/objects/table/main.open.t/owner",
        "/api/metalakes/lab",
    ]

    def answers():
        replies = [ana.growler.http("GET", path) for path in paths]
        return [*map(failure, calls), *((each.status_code, each.text) for each in replies)]

    while_missing = answers()
    root.commit({"create_table": new_table("open.t")})
    root.create_tables("shut", "t")
    root.CreateCatalog(name="other")
    root.CreateMetalake(name="lab")
    root.define("pii", tag={})
    assert answers() == while_missing


def test_pages_hold_only_what_may_be_seen(root):
    root.create_tables("a", *(f"t{number}" for number in range(10)))
    root.create_tables("b")
    root.CreateCatalog(name="other")
    ana = root.new_user("ana", "catalog:main", "USE_CATALOG")
    root.allow("ana", "namespace:main.a", "USE_SCHEMA")
    for number in 2, 3, 7:
        root.allow("ana", f"table:main.a.t{number}", "SELECT_TABLE")
    first = ana.ListTables(namespace=["a"], page_size=2)
    second = ana.ListTables(namespace=["a"], page_size=2, page_token=first.next_page_token)
    assert [*first.names, *second.names] == ["t2", "t3", "t7"]
    assert second.next_page_token == ""
    assert ana.namespaces() == ["a"]
    assert ana.ListCatalogs().names == ["main"]


def test_watch_shows_only_what_may_be_seen_and_ends_with_the_right_to_it(root):
    root.create_tables("a", "open", "hidden", "dropped")
    ana = root.new_user("ana", "catalog:main", *USE)
    root.allow("ana", "table:main.a.open", "SELECT_TABLE")
    stream = ana.Watch()
    next(stream)
    root.commit(touch("a.hidden"))
    root.commit({"drop_table": {"table": identifier("a.dropped")}})
    root.commit(update_table("a.hidden", set_properties(x="1")), touch("a.open"))
    event = next(event for reply in stream for event in reply.events)
    assert [list(each.path) for each in event.objects] == [["a", "open"]]

    root.allow("ana", "catalog:main", "USE_CATALOG", revoke=True)
    root.commit(update_table("a.open", set_properties(x="2")))
    with refused("CATALOG_NOT_FOUND"):
        next(event for reply in stream for event in reply.events)
    wait_for(lambda: root.audit(event="denial", operation="Watch"), "an audit line")


def test_another_callers_request_id_replays_nothing(root):
    root.create_tables("a", "t")
    ana = root.new_user("ana", "catalog:main", *USE)
    key = uuid7()
    root.commit(touch("a.t"), request_id=key)
    with refused("TABLE_NOT_FOUND"):
        ana.commit(touch("a.t"), request_id=key)


def test_a_revocation_reaches_another_replica(root, start_growler):
    root.create_tables("a", "t")
    ana = root.new_user("ana", "catalog:main", *USE, "SELECT_TABLE")
    there = start_growler(flags=["--auth"]).acting_as(ana.growler.token)
    assert tables(Governor(there), "a") == ["t"]

    def status():
        return there.http("GET", "/iceberg/v1/main/namespaces/a/tables/t").status_code

    # A grant is in the catalog's own root, which by default every call reads.
    denial = {"object": named("table:main.a.t"), "deny": ["PRIVILEGE_SELECT_TABLE"]}
    root.UpdateGrants(role="ana", grant=denial)
    assert status() == 404
    root.UpdateGrants(role="ana", grant=denial, revoke=True)
    root.UpdateCatalog(properties={"set": {"growler.read.max-staleness-ms": "3600000"}})
    assert status() == 200
    root.UpdateGrants(role="ana", grant=denial)
    wait_for(lambda: status() == 404, "the denial to hold, although reads may be stale")
    root.DropApiKey(id=ana.ListApiKeys().keys[0].id)
    wait_for(lambda: status() == 401, "the key to be refused")


def test_dropping_a_member_with_roles_takes_the_right_to_manage_grants(root):
    ana = root.new_user("ana", "metalake", "MANAGE_GROUPS")
    root.define("barred", group={"roles": ["ana"]})
    ana.define("empty", group={})
    ana.DropDefinition(name=named("group:empty"))
    with refused("PERMISSION_DENIED", "MANAGE_GRANTS"):
        ana.DropDefinition(name=named("group:barred"))


def test_a_replay_neither_grants_again_nor_shows_a_namesake(root):
    grant = {"object": named("catalog:main"), "allow": ["PRIVILEGE_USE_CATALOG"]}
    role = {"definition": {"name": "r", "role": {"grants": [grant]}}, "request_id": uuid7()}
    assert root.CreateDefinition(**role) == root.CreateDefinition(**role)
    root.UpdateGrants(role="r", grant=grant, revoke=True)
    with refused("COMMIT_STATE_UNKNOWN", "does not have all"):
        root.CreateDefinition(**role)
    assert not root.GetDefinition(name=named("role:r")).definition.role.grants

    ana = root.new_user("ana", "metalake", "CREATE_TAG")
    tag = {"definition": {"name": "t", "tag": {}}, "request_id": uuid7()}
    assert ana.CreateDefinition(**tag) == ana.CreateDefinition(**tag)
    root.DropDefinition(name=named("tag:t"))
    root.define("t", tag={}, comment="private")
    with refused("COMMIT_STATE_UNKNOWN"):
        ana.CreateDefinition(**tag)


def test_a_strangers_refusals_are_not_stored(root, store):
    stranger = Governor(root.growler.acting_as(root.CreateApiKey(principal="eve").secret))
    before = files_under(store)
    with refused("METALAKE_NOT_FOUND"):
        stranger.CreateDefinition(definition={"name": "t", "tag": {}}, request_id=uuid7())
    with refused("PERMISSION_DENIED"):
        stranger.CreateMetalake(name="mine", request_id=uuid7())
    with refused("METALAKE_NOT_FOUND"):
        stranger.RenameCatalog(new_name="mine", request_id=uuid7())
    assert files_under(store) == before


def test_rights_outlast_a_compaction_and_a_restart(root):
    root.create_tables("a", "open", "hidden")
    key = root.new_user("ana", "catalog:main", *USE, "SELECT_TABLE").growler.token
    root.deny("ana", "table:main.a.hidden", "SELECT_TABLE")
    assert root.growler.compact().generation > 0
    assert tables(Governor(root.growler.restart().acting_as(key)), "a") == ["open"]
