"""Managing access with the `growler` command."""

import json
import shlex
from functools import partial

import pytest

from tests.support.client import refused
from tests.support.governance import Governor, named

ORDERS = named("table:main.sales.orders")
SELECT_ORDERS = {"object": ORDERS, "allow": ["PRIVILEGE_SELECT_TABLE"]}


def run(client, line):
    result = client.growler.command(*shlex.split(line))
    assert result.returncode == 0, result.stderr
    return result.stdout


def data(client, line):
    return json.loads(run(client, f"{line} --json"))


def refusal(client, line):
    result = client.growler.command(*shlex.split(line))
    assert result.returncode != 0
    return result.stderr


def test_from_a_role_to_a_key_and_back(root):
    root.create_tables("sales", "orders")
    run(root, "role create analysts")
    run(root, "grant allow analysts catalog:main USE_CATALOG use_schema SELECT_TABLE")
    run(root, "group create team analysts")
    run(root, "user create ana")
    run(root, "user join ana team")
    ana = Governor(root.growler.acting_as(run(root, "key create ana").strip()))
    assert "ana" in run(ana, "whoami")
    assert ana.namespaces() == ["sales"]
    assert [each["groups"] for each in data(root, "user list")] == [["team"]]
    assert "SELECT_TABLE" in run(root, "role show analysts")
    assert "CREATE_ROLE" in refusal(ana, "role create mine")

    run(root, "grant deny analysts table:main.sales.orders SELECT_TABLE")
    with refused("TABLE_NOT_FOUND"):
        ana.table("sales.orders")
    run(root, "grant revoke analysts table:main.sales.orders SELECT_TABLE")
    run(root, "object set-owner table:main.sales.orders group:team")
    assert data(ana, "object show table:main.sales.orders")["owner"] == "group:team"

    run(root, f"key drop {data(ana, 'key list')[0]['id']}")
    with refused("UNAUTHENTICATED"):
        ana.namespaces()


def test_tags_and_policies(root, tmp_path):
    root.create_tables("sales", "orders")
    (tmp_path / "rule.json").write_bytes(b'\xef\xbb\xbf{"mask": true}\r\n')
    for line in (
        "role create cleared",
        "tag create pii --comment 'Personal data'",
        "tag attach pii column:main.sales.orders.id",
        "policy create guard tag-access pii cleared",
        "policy create week retention 7d 3",
        f"policy create mask custom {tmp_path}/rule.json",
        "policy attach week namespace:main.sales",
        "policy disable guard",
    ):
        run(root, line)
    assert run(root, "tag find pii") == "OBJECT\ncolumn:main.sales.orders.id\n"
    assert run(root, "policy find week") == "OBJECT\nnamespace:main.sales\n"
    guard, mask, week = root.ListDefinitions(type="OBJECT_TYPE_POLICY").definitions
    assert (guard.policy.disabled, guard.policy.tag_access.roles) == (True, ["cleared"])
    assert json.loads(mask.policy.custom_json) == {"mask": True}
    retention = week.policy.snapshot_retention
    assert (retention.max_age_ms, retention.min_snapshots) == (7 * 86_400_000, 3)


def test_the_last_administrator_stays(root):
    run(root, "admin add ana")
    assert data(root, "admin list") == [{"principal": "ana"}, {"principal": "root"}]
    run(root, "admin remove ana")
    assert "administrator" in refusal(root, "admin remove root")
    assert run(root, "admin list") == "PRINCIPAL\nroot\n"


def test_mistakes_are_named(root):
    run(root, "role create r")
    assert "SELECT_TABEL" in refusal(root, "grant allow r catalog:main SELECT_TABEL")
    assert "tabel" in refusal(root, "grant allow r tabel:main.a.b SELECT_TABLE")
    assert "MANAGE_USERS" in refusal(root, "grant allow r catalog:main MANAGE_USERS")
    assert "nobody" in refusal(root, "user create ana nobody")
    assert "soon" in refusal(root, "policy create p retention soon")
    assert data(root, "user list") == []


def test_grants_are_listed_by_role_and_by_what_they_hold_for(root):
    def listed(words):
        return [(each["role"], each["object"]) for each in data(root, f"grant list {words}")]

    root.create_tables("sales", "orders", "eu")
    root.create_tables("sales.eu", "orders")
    for line in (
        "role create a",
        "role create b",
        "grant allow a metalake use_catalog",
        "grant allow a schema:sales 'USE_SCHEMA, SELECT_TABLE'",
        "grant allow b namespace:sales:eu USE_SCHEMA",
        "grant deny b table:sales.orders SELECT_TABLE",
    ):
        run(root, line)
    above = {("a", "metalake"), ("a", "namespace:main.sales")}
    nested, denial = ("b", "namespace:main.sales:eu"), ("b", "table:main.sales.orders")
    assert set(listed("")) == {*above, nested, denial}
    assert set(listed("--role b")) == {nested, denial}
    assert set(listed("table:sales.eu")) == above
    assert set(listed("table:sales:eu.orders")) == {*above, nested}
    assert set(listed("column:sales.orders.id")) == {*above, denial}
    assert listed("catalog:main") == [("a", "metalake")]
    assert run(root, "grant list table:sales.orders --role b") == (
        "ROLE  OBJECT                   ALLOW  DENY\n"
        "b     table:main.sales.orders  -      SELECT_TABLE\n"
    )
    assert "does not exist" in refusal(root, "grant list table:sales.absent")
    assert "growler role list" in refusal(root, "grant list --role absent")

    stranger = root.new_user("eve")
    assert [each["role"] for each in data(stranger, "grant list")] == []


def test_json_holds_each_rule_and_a_new_key(root, tmp_path):
    (tmp_path / "rule").write_text('{"mask": {"columns": ["a"]}}')
    run(root, f"policy create mask custom {tmp_path}/rule")
    run(root, "policy create week retention 7d")
    mask, week = data(root, "policy list")
    assert (mask["kind"], mask["content"]) == ("custom", {"mask": {"columns": ["a"]}})
    assert (week["max_age_ms"], week["min_snapshots"], week["enabled"]) == (604_800_000, 1, True)
    assert 'mask={"columns":["a"]}' in run(root, "policy show mask")

    key = data(root, "key create ana")
    assert data(Governor(root.growler.acting_as(key["secret"])), "whoami")["principal"] == "ana"
    listed = run(root, "key list") + run(root, "key list --json")
    assert (key["id"] in listed, key["secret"] in listed) == (True, False)


def test_removing_what_is_not_there_is_not_called_done(root):
    root.create_tables("sales", "orders")
    for line in (
        "role create analysts",
        "group create team",
        "user create ana analysts",
        "grant allow analysts namespace:sales SELECT_TABLE",
        "tag create pii",
        "tag attach pii namespace:sales",
    ):
        run(root, line)
    for line in (
        "grant revoke analysts table:sales.orders SELECT_TABLE",
        "grant revoke analysts namespace:sales SELECT_TABLE MODIFY_TABLE",
        "user remove-role ana analyst",
        "user leave ana team",
        "tag detach pii table:sales.orders",
    ):
        result = root.growler.command(*line.split())
        assert (result.returncode, "nothing was changed" in result.stderr) == (3, True), line
    run(root, "grant revoke analysts namespace:sales SELECT_TABLE")
    run(root, "user remove-role ana analysts")
    run(root, "tag detach pii namespace:sales")
    assert data(root, "grant list") == data(root, "tag find pii") == []
    assert data(root, "user show ana")["roles"] == []


def test_an_owner_revokes_what_it_granted(root):
    root.create_tables("sales", "orders")
    for line in ("role create users", "role create readers", "user create bo users"):
        run(root, line)
    run(root, "grant allow users catalog:main USE_CATALOG USE_SCHEMA")
    run(root, "object set-owner table:sales.orders user:bo")
    bo = Governor(root.growler.acting_as(run(root, "key create bo").strip()))
    run(bo, "grant allow readers table:sales.orders SELECT_TABLE")
    assert "does not exist" in refusal(bo, "role show readers")
    assert "no grant of MODIFY_TABLE" in refusal(
        bo, "grant revoke readers table:sales.orders SELECT_TABLE MODIFY_TABLE"
    )
    assert [each["allow"] for each in data(root, "grant list --role readers")] == [["SELECT_TABLE"]]
    run(bo, "grant revoke readers table:sales.orders SELECT_TABLE")
    assert data(root, "grant list --role readers") == []


@pytest.mark.parametrize(
    ("method", "fields"),
    [
        ("UpdateGrants", {"role": "r", "revoke": True, "grant": SELECT_ORDERS}),
        ("UpdateAttachments", {"object": ORDERS, "remove_tags": ["pii"]}),
        ("UpdateAttachments", {"object": ORDERS, "remove_policies": ["week"]}),
        ("UpdateDefinition", {"name": named("user:ana"), "remove": {"roles": ["r"]}}),
        ("UpdateDefinition", {"name": named("user:ana"), "remove": {"groups": ["team"]}}),
        ("UpdateDefinition", {"name": named("group:team"), "remove": {"roles": ["other"]}}),
    ],
)
def test_the_api_ignores_what_is_not_there_unless_asked(root, method, fields):
    root.create_tables("sales", "orders")
    for line in (
        "role create r",
        "group create team r",
        "user create ana",
        "tag create pii",
        "policy create week retention 7d",
        "grant deny r table:sales.orders SELECT_TABLE",
    ):
        run(root, line)
    getattr(root, method)(**fields)
    with refused("NOTHING_TO_REMOVE"):
        getattr(root, method)(**fields, require_present=True)


def test_what_is_required_must_be_present_before_the_request(root):
    root.create_tables("sales", "orders")
    for line in ("role create r", "user create ana r", "tag create pii"):
        run(root, line)
    attach = partial(root.UpdateAttachments, object=ORDERS, require_present=True)
    with refused("NOTHING_TO_REMOVE"):
        attach(add_tags=["pii"], remove_tags=["pii"])
    attach(add_tags=["pii"])
    attach(remove_tags=["pii", "pii"])
    assert data(root, "tag find pii") == []

    remove = partial(root.UpdateDefinition, name=named("user:ana"), require_present=True)
    for _ in ("first", "retry"):
        assert not remove(remove={"roles": ["r", "r"]}, request_id="once").definition.user.roles


def test_a_group_shows_its_users(root):
    for line in ("group create team", "group create idle", "user create ana", "user create bo"):
        run(root, line)
    run(root, "user join bo team")
    assert data(root, "group show team")["visible_users"] == ["bo"]
    assert data(root, "group show idle")["visible_users"] == []
    run(root, "user join ana team")
    ana = Governor(root.growler.acting_as(run(root, "key create ana").strip()))
    assert data(ana, "group show team")["visible_users"] == ["ana"]


def test_a_table_shows_the_tags_on_its_columns(root):
    root.create_tables("sales", "orders")
    for line in ("tag create pii", "tag create gold", "tag attach gold table:sales.orders"):
        run(root, line)
    run(root, "tag attach pii column:sales.orders.id")
    shown = data(root, "object show table:sales.orders")
    assert shown["tags"] == [{"name": "gold", "inherited": False}]
    assert shown["column_tags"] == [{"tag": "pii", "field_id": 1}]
    assert not root.GetGovernance(object=named("column:main.sales.orders.id")).column_tags
    run(root, "tag drop pii")
    assert data(root, "object show table:sales.orders")["column_tags"] == []


def test_a_key_for_a_stranger_comes_with_a_note(root):
    run(root, "user create ana")
    assert root.growler.command("key", "create", "ana").stderr == ""
    result = root.growler.command("key", "create", "anna")
    assert (result.returncode, result.stdout.startswith("growler_key_")) == (0, True)
    assert "anna is not a user of the metalake default" in result.stderr


def test_a_policy_whose_last_role_is_dropped_admits_nobody(root):
    root.create_tables("sales", "orders")
    for line in (
        "role create readers",
        "role create cleared",
        "grant allow readers catalog:main USE_CATALOG USE_SCHEMA SELECT_TABLE",
        "user create ana readers cleared",
        "tag create pii",
        "tag attach pii table:sales.orders",
        "policy create guard tag-access pii cleared",
    ):
        run(root, line)
    ana = Governor(root.growler.acting_as(run(root, "key create ana").strip()))
    ana.table("sales.orders")
    for line in ("role drop cleared", "role create cleared", "user add-role ana cleared"):
        run(root, line)
        with refused("TABLE_NOT_FOUND"):
            ana.table("sales.orders")
