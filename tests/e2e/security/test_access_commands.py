"""Managing access with the `growler` command."""

import json
import shlex

from tests.support.client import refused
from tests.support.governance import Governor


def run(client, line):
    result = client.growler.command(*shlex.split(line))
    assert result.returncode == 0, result.stderr
    return result.stdout


def refusal(client, line):
    result = client.growler.command(*shlex.split(line))
    assert result.returncode != 0
    return result.stderr


def test_from_a_role_to_a_key_and_back(root):
    root.create_tables("sales", "orders")
    run(root, "role create analysts")
    run(root, "role allow analysts catalog:main USE_CATALOG use_schema SELECT_TABLE")
    run(root, "group create team analysts")
    run(root, "user create ana")
    run(root, "user join ana team")
    ana = Governor(root.growler.acting_as(run(root, "key create ana").strip()))
    assert "ana" in run(ana, "key whoami")
    assert ana.namespaces() == ["sales"]
    assert run(root, "user list") == "ana\n"
    assert "SELECT_TABLE" in run(root, "role show analysts")
    assert "CREATE_ROLE" in refusal(ana, "role create mine")

    run(root, "role deny analysts table:main.sales.orders SELECT_TABLE")
    with refused("TABLE_NOT_FOUND"):
        ana.table("sales.orders")
    run(root, "role revoke analysts table:main.sales.orders SELECT_TABLE")
    run(root, "object set-owner table:main.sales.orders group:team")
    assert json.loads(run(ana, "object show table:main.sales.orders"))["owner"]["name"] == "team"

    run(root, f"key drop {json.loads(run(ana, 'key list'))[0]['id']}")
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
        "policy attach week schema:main.sales",
        "policy disable guard",
    ):
        run(root, line)
    assert run(root, "tag find pii") == "column:main.sales.orders.id\n"
    assert run(root, "policy find week") == "schema:main.sales\n"
    guard, mask, week = root.ListDefinitions(type="OBJECT_TYPE_POLICY").definitions
    assert (guard.policy.disabled, guard.policy.tag_access.roles) == (True, ["cleared"])
    assert json.loads(mask.policy.custom_json) == {"mask": True}
    retention = week.policy.snapshot_retention
    assert (retention.max_age_ms, retention.min_snapshots) == (7 * 86_400_000, 3)


def test_the_last_administrator_stays(root):
    run(root, "admin add ana")
    assert sorted(run(root, "admin list").split()) == ["ana", "root"]
    run(root, "admin remove ana")
    assert "administrator" in refusal(root, "admin remove root")
    assert run(root, "admin list") == "root\n"


def test_mistakes_are_named(root):
    run(root, "role create r")
    assert "SELECT_TABEL" in refusal(root, "role allow r catalog:main SELECT_TABEL")
    assert "tabel" in refusal(root, "role allow r tabel:main.a.b SELECT_TABLE")
    assert "MANAGE_USERS" in refusal(root, "role allow r catalog:main MANAGE_USERS")
    assert "nobody" in refusal(root, "user create ana nobody")
    assert "soon" in refusal(root, "policy create p retention soon")
    assert run(root, "user list") == ""
