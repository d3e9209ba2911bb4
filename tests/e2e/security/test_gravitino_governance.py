"""Users, roles, owners, tags and policies on Gravitino's routes.

Its official client makes each call that it has. It has none for policies.
"""

import pytest
from gravitino import GravitinoClient, NameIdentifier
from gravitino.api.authorization.owner import Owner
from gravitino.api.authorization.privileges import Privileges
from gravitino.api.authorization.securable_objects import SecurableObjects
from gravitino.api.metadata_object import MetadataObject
from gravitino.api.metadata_objects import MetadataObjects
from gravitino.api.tag.tag_change import TagChange
from gravitino.auth.auth_data_provider import AuthDataProvider
from gravitino.exceptions import base as errors
from gravitino.namespace import Namespace

from tests.support.client import identifier
from tests.support.governance import USE, named

Type = MetadataObject.Type
TABLE = NameIdentifier.of("db", "t")
CUSTOM = {
    "name": "audit",
    "comment": "weekly",
    "policyType": "custom",
    "enabled": True,
    "content": {"customRules": {"days": 7}, "supportedObjectTypes": ["TABLE"], "properties": {}},
}


class Bearer(AuthDataProvider):
    def __init__(self, token):
        self.token = token

    def has_token_data(self):
        return True

    def get_token_data(self):
        return f"Bearer {self.token}".encode()

    def close(self):
        pass


def connect(growler):
    return GravitinoClient(growler.http_url, "default", auth_data_provider=Bearer(growler.token))


@pytest.fixture
def admin(root):
    root.create_tables("db", "t", "u")
    return connect(root.growler)


@pytest.fixture
def alice(root, admin):
    """A user with no role."""
    admin.add_user("alice")
    return connect(root.growler.acting_as(root.CreateApiKey(principal="alice").secret))


def ok(root, method, path, body=None):
    reply = root.growler.http(method, f"/api/metalakes/default/{path}", json=body)
    assert (reply.status_code, reply.json()["code"]) == (200, 0), reply.text
    return reply.json()


def failure(root, method, path, body=None):
    reply = root.growler.http(method, f"/api/metalakes/default/{path}", json=body)
    assert not reply.ok, reply.text
    return reply.status_code, reply.json()["type"], reply.json()["message"]


def on(kind, name, *allowed):
    return SecurableObjects.parse(name, kind, [Privileges.allow(each) for each in allowed])


def grants(role):
    return {
        (each.type(), each.full_name(), privilege.name().name, privilege.condition().name)
        for each in role.securable_objects()
        for privilege in each.privileges()
    }


def tables(client):
    return client.load_catalog("main").as_table_catalog()


def table_names(client):
    return [each.name() for each in tables(client).list_tables(Namespace.of("db"))]


def tags_of(holder):
    return {tag.name(): tag.inherited() for tag in holder.supports_tags().list_tags_info()}


def test_a_client_without_a_key_is_refused(root):
    # This client has no exception of its own for a 401.
    with pytest.raises(errors.RESTException, match="not an API key"):
        connect(root.growler.acting_as("no-key"))


def test_users(admin):
    assert admin.add_user("bob").audit_info().creator() == "root"
    admin.add_user("alice")
    admin.create_role("r")
    assert admin.grant_roles_to_user(["r"], "bob").roles() == admin.get_user("bob").roles() == ["r"]
    assert admin.list_user_names() == ["alice", "bob"]
    assert [each.roles() for each in admin.list_users()] == [[], ["r"]]
    assert admin.revoke_roles_from_user(["r"], "bob").roles() == []
    with pytest.raises(errors.UserAlreadyExistsException):
        admin.add_user("bob")
    with pytest.raises(errors.NoSuchRoleException):
        admin.grant_roles_to_user(["other"], "bob")
    assert [admin.remove_user("bob") for _ in range(2)] == [True, False]
    with pytest.raises(errors.NoSuchUserException):
        admin.get_user("bob")
    with pytest.raises(errors.NoSuchUserException):
        admin.grant_roles_to_user(["r"], "bob")


def test_a_groups_roles_are_its_members(root, admin, alice):
    admin.add_group("team")
    admin.create_role("r", securable_objects=[on(Type.CATALOG, "main", *USE)])
    assert admin.grant_roles_to_group(["r"], "team").roles() == ["r"]
    assert admin.list_group_names() == [each.name() for each in admin.list_groups()] == ["team"]
    assert alice.list_catalogs() == []
    root.UpdateDefinition(name=named("user:alice"), add={"groups": ["team"]})
    assert (alice.list_catalogs(), alice.get_group("team").roles()) == (["main"], ["r"])
    assert admin.revoke_roles_from_group(["r"], "team").roles() == alice.list_catalogs() == []
    with pytest.raises(errors.GroupAlreadyExistsException):
        admin.add_group("team")
    assert [admin.remove_group("team") for _ in range(2)] == [True, False]
    with pytest.raises(errors.NoSuchGroupException):
        admin.get_group("team")


def test_a_role_shows_its_grants(root, admin):
    admin.create_tag("pii", "", {})
    objects = [
        on(Type.METALAKE, "default", "CREATE_TAG"),
        on(Type.CATALOG, "main", "USE_CATALOG"),
        on(Type.SCHEMA, "main.db", "USE_SCHEMA", "CREATE_TABLE"),
        on(Type.TABLE, "main.db.t", "SELECT_TABLE"),
        on(Type.TAG, "pii", "APPLY_TAG"),
    ]
    expected = {
        (each.type(), each.full_name(), privilege.name().name, "ALLOW")
        for each in objects
        for privilege in each.privileges()
    }
    assert grants(admin.create_role("r", {"k": "v"}, objects)) == expected
    role = admin.get_role("r")
    assert (grants(role), role.properties()) == (expected, {"k": "v"})
    assert admin.list_role_names() == ok(root, "GET", "objects/table/main.db.t/roles")["names"]
    with pytest.raises(errors.RoleAlreadyExistsException):
        admin.create_role("r")
    assert [admin.delete_role("r") for _ in range(2)] == [True, False]
    assert ok(root, "GET", "objects/table/main.db.t/roles")["names"] == []
    with pytest.raises(errors.NoSuchRoleException):
        admin.get_role("r")


@pytest.mark.parametrize(
    ("wrong", "error"),
    [
        (on(Type.TABLE, "main.db.none", "SELECT_TABLE"), errors.NoSuchMetadataObjectException),
        (on(Type.CATALOG, "none", "USE_CATALOG"), errors.NoSuchMetadataObjectException),
        (on(Type.CATALOG, "main", "CONSUME_TOPIC"), errors.IllegalArgumentException),
        (on(Type.TABLE, "main.db.t", "USE_CATALOG"), errors.IllegalArgumentException),
    ],
    ids=["table", "catalog", "unknown privilege", "misplaced privilege"],
)
def test_a_role_with_a_bad_grant_is_not_created(admin, wrong, error):
    with pytest.raises(error):
        admin.create_role("r", securable_objects=[on(Type.CATALOG, "main", "USE_CATALOG"), wrong])
    assert admin.list_role_names() == []


def test_grants_and_denials_take_effect(admin, alice):
    admin.create_role("r", securable_objects=[on(Type.CATALOG, "main", *USE)])
    admin.grant_roles_to_user(["r"], "alice")
    assert table_names(alice) == []
    with pytest.raises(errors.NoSuchTableException):
        tables(alice).load_table(TABLE)

    schema, table = on(Type.SCHEMA, "main.db"), on(Type.TABLE, "main.db.u")
    allow, deny = [Privileges.allow("SELECT_TABLE")], [Privileges.deny("SELECT_TABLE")]
    admin.grant_privileges_to_role("r", schema, allow)
    assert table_names(alice) == ["t", "u"]
    denial = (Type.TABLE, "main.db.u", "SELECT_TABLE", "DENY")
    assert denial in grants(admin.grant_privileges_to_role("r", table, deny))
    assert table_names(alice) == [tables(alice).load_table(TABLE).name()] == ["t"]
    assert denial not in grants(admin.revoke_privileges_from_role("r", table, deny))
    assert table_names(alice) == ["t", "u"]
    admin.revoke_privileges_from_role("r", schema, allow)
    assert table_names(alice) == []

    with pytest.raises(errors.ForbiddenException, match="CREATE_ROLE"):
        alice.create_role("mine")
    with pytest.raises(errors.NoSuchMetadataObjectException):
        admin.grant_privileges_to_role("r", on(Type.SCHEMA, "main.none"), allow)
    with pytest.raises(errors.NoSuchRoleException):
        admin.grant_privileges_to_role("other", schema, allow)


def test_an_owner_sees_and_grants_what_it_owns(admin, alice):
    catalog = MetadataObjects.parse("main", Type.CATALOG)
    table = MetadataObjects.parse("main.db.t", Type.TABLE)
    owner = admin.get_owner(table)
    assert (owner.name(), owner.type()) == ("root", Owner.Type.USER)
    admin.set_owner(catalog, "alice", Owner.Type.USER)
    assert (alice.get_owner(catalog).name(), table_names(alice)) == ("alice", ["t", "u"])

    admin.create_role("r")
    select = on(Type.TABLE, "main.db.t", "SELECT_TABLE")
    # The role is not hers to read, so the reply has only its name.
    assert alice.grant_privileges_to_role("r", select, select.privileges()).name() == "r"
    assert grants(admin.get_role("r")) == {(Type.TABLE, "main.db.t", "SELECT_TABLE", "ALLOW")}

    admin.add_group("team")
    alice.set_owner(catalog, "team", Owner.Type.GROUP)
    owner = admin.get_owner(catalog)
    assert (owner.name(), owner.type(), alice.list_catalogs()) == ("team", Owner.Type.GROUP, [])
    with pytest.raises(errors.NoSuchMetadataObjectException):
        alice.get_owner(catalog)
    with pytest.raises(errors.NotFoundException, match="nobody"):
        admin.set_owner(catalog, "nobody", Owner.Type.USER)


def test_tags(admin):
    tag = admin.create_tag("pii", "personal", {"a": "1"})
    assert (tag.name(), tag.comment(), tag.properties()) == ("pii", "personal", {"a": "1"})
    with pytest.raises(errors.TagAlreadyExistsException):
        admin.create_tag("pii", "", {})
    changes = [TagChange.rename("secret"), TagChange.update_comment("new")]
    changes += [TagChange.set_property("b", "2"), TagChange.remove_property("a")]
    admin.alter_tag("pii", *changes)
    tag = admin.get_tag("secret")
    assert (tag.comment(), tag.properties()) == ("new", {"b": "2"})
    assert admin.list_tags() == [each.name() for each in admin.list_tags_info()] == ["secret"]
    with pytest.raises(errors.NoSuchTagException):
        admin.get_tag("pii")
    assert [admin.delete_tag("secret") for _ in range(2)] == [True, False]


def test_tags_are_inherited_found_and_kept_by_a_rename(root, admin):
    for name in "all", "sales", "pii", "key":
        admin.create_tag(name, "", {})
    catalog = admin.load_catalog("main")
    table = tables(admin).load_table(TABLE)
    [column] = table.columns()
    holders = [catalog, catalog.as_schemas().load_schema("db"), table, column]
    for holder, name in zip(holders, ["all", "sales", "pii", "key"], strict=True):
        assert holder.supports_tags().associate_tags([name], []) == [name]
    assert tags_of(column) == {"key": False, "pii": True, "sales": True, "all": True}
    assert table.supports_tags().list_tags() == ["pii", "sales", "all"]
    assert table.supports_tags().get_tag("sales").inherited()
    with pytest.raises(errors.NoSuchTagException):
        table.supports_tags().get_tag("key")
    with pytest.raises(errors.NoSuchTagException):
        table.supports_tags().associate_tags(["none"], [])

    root.RenameTable(source=identifier("db.t"), destination=identifier("db.new"))
    found = [admin.get_tag(name).associated_objects().objects() for name in admin.list_tags()]
    assert [(each.type(), each.full_name()) for [each] in found] == [
        (Type.CATALOG, "main"),
        (Type.COLUMN, "main.db.new.id"),
        (Type.TABLE, "main.db.new"),
        (Type.SCHEMA, "main.db"),
    ]
    renamed = tables(admin).load_table(NameIdentifier.of("db", "new"))
    assert renamed.supports_tags().associate_tags(["key"], ["pii"]) == ["key"]
    admin.delete_tag("sales")
    assert tags_of(renamed) == {"key": False, "all": True}


@pytest.mark.parametrize("name", ["view/main.db.v", "column/main.db.t.none", "model/none.db.m"])
def test_a_missing_object_is_one_error_whatever_its_type(root, admin, name):
    for path in f"objects/{name}/tags", f"objects/{name}/policies", f"owners/{name}":
        assert failure(root, "GET", path)[:2] == (404, "NoSuchMetadataObjectException")


def test_a_custom_policy_is_stored_and_served(root, admin):
    assert CUSTOM.items() <= ok(root, "POST", "policies", CUSTOM)["policy"].items()
    assert failure(root, "POST", "policies", CUSTOM)[:2] == (409, "PolicyAlreadyExistsException")
    attached = ok(root, "POST", "objects/schema/main.db/policies", {"policiesToAdd": ["audit"]})
    assert attached["names"] == ok(root, "GET", "policies")["names"] == ["audit"]

    ok(root, "PATCH", "policies/audit", {"enable": False})
    updates = [
        {"@type": "rename", "newName": "daily"},
        {"@type": "updateContent", "policyType": "custom", "newContent": {"days": 1}},
    ]
    ok(root, "PUT", "policies/audit", {"updates": updates})
    [policy] = ok(root, "GET", "objects/table/main.db.t/policies?details=true")["policies"]
    expected = {"name": "daily", "enabled": False, "content": {"days": 1}, "inherited": True}
    assert expected.items() <= policy.items()
    assert ok(root, "GET", "objects/table/main.db.t/policies/daily")["policy"] == policy
    found = ok(root, "GET", "policies/daily/objects")["metadataObjects"]
    assert found == [{"type": "schema", "fullName": "main.db"}]

    ok(root, "POST", "objects/schema/main.db/policies", {"policiesToRemove": ["daily"]})
    assert ok(root, "GET", "objects/table/main.db.t/policies")["names"] == []
    assert [ok(root, "DELETE", "policies/daily")["dropped"] for _ in range(2)] == [True, False]
    assert failure(root, "GET", "policies/daily")[:2] == (404, "NoSuchPolicyException")


def test_a_policy_of_access_by_tag_is_enforced(root, admin, alice):
    admin.create_role("all", securable_objects=[on(Type.CATALOG, "main", *USE, "SELECT_TABLE")])
    admin.create_role("cleared")
    admin.grant_roles_to_user(["all"], "alice")
    admin.create_tag("pii", "", {})
    tables(admin).load_table(TABLE).supports_tags().associate_tags(["pii"], [])
    rule = {"policyType": "system_tag_access", "content": {"tag": "pii", "roles": ["cleared"]}}
    assert rule.items() <= ok(root, "POST", "policies", {"name": "p", **rule})["policy"].items()
    assert table_names(alice) == ["u"]
    for enable, names in (False, ["t", "u"]), (True, ["u"]):
        ok(root, "PATCH", "policies/p", {"enable": enable})
        assert table_names(alice) == names
    admin.grant_roles_to_user(["cleared"], "alice")
    assert table_names(alice) == ["t", "u"]


def test_a_retention_policy_is_the_same_on_grpc(root):
    content = {"maxAgeMs": 2**33, "minSnapshots": 3}
    body = {"name": "p", "policyType": "system_snapshot_retention", "content": content}
    assert body.items() <= ok(root, "POST", "policies", body)["policy"].items()
    rule = root.GetDefinition(name=named("policy:p")).definition.policy.snapshot_retention
    assert (rule.max_age_ms, rule.min_snapshots) == (2**33, 3)


def test_a_bad_request_names_its_cause(root, admin):
    admin.create_role("r")
    ok(root, "POST", "policies", CUSTOM)
    grant = "permissions/roles/r/table/main.db.t/grant"
    maybe = {"privileges": [{"name": "SELECT_TABLE", "condition": "maybe"}]}
    retention = {"policyType": "system_snapshot_retention", "newContent": {"maxAgeMs": 1}}
    new_kind = {"updates": [{"@type": "updateContent", **retention}]}
    cases = [
        (400, "'name'", "POST", "users", {}),
        (400, "`condition`", "PUT", grant, maybe),
        (400, "needs a privilege", "PUT", grant, {"privileges": []}),
        (400, "'roleNames'", "PUT", "permissions/users/root/grant", {}),
        (400, "`policyType`", "POST", "policies", {**CUSTOM, "policyType": "other"}),
        (400, "'content'", "POST", "policies", {"name": "p", "policyType": "custom"}),
        (400, "kind", "PUT", "policies/audit", new_kind),
        (400, "`tagsToAdd`", "POST", "objects/table/main.db.t/tags", {}),
        (400, "topic", "GET", "objects/topic/main.db.t/tags", None),
        (400, "CATALOG.SCHEMA", "GET", "owners/table/main", None),
        (400, "`type`", "PUT", "owners/catalog/main", {"name": "r", "type": "ROLE"}),
    ]
    for code, cause, *request in cases:
        got, _, message = failure(root, *request)
        assert got == code and cause in message, (request, message)
