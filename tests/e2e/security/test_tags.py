"""Tags and policies: where they attach, and the two kinds that are enforced."""

import json
import time

import pyarrow as pa
import pytest

from tests.support.client import (
    add_snapshot,
    identifier,
    new_table,
    refused,
    set_properties,
    update_table,
)
from tests.support.governance import USE, named
from tests.support.iceberg_rest import view_definition

DAY_MS = 86_400_000


def attach(client, what, **names):
    client.UpdateAttachments(object=named(what), **names)


def tags(client, what):
    found = client.GetGovernance(object=named(what)).tags
    return [(each.definition.name, each.inherited) for each in found]


def found(client, definition):
    return sorted(
        ".".join([each.catalog, *each.path])
        for each in client.FindObjects(name=named(definition)).objects
    )


def test_they_attach_to_every_kind_are_inherited_and_survive_renames(root):
    root.create_tables("a", "t")
    root.commit(
        {"create_fileset": {"identifier": identifier("a.f")}},
        {"create_model": {"identifier": identifier("a.m")}},
    )
    view = view_definition("") | {"name": "v"}
    root.growler.rest("POST", "namespaces/a/views", json=view).raise_for_status()
    rule = {"owner": "finance", "days": [1, 2.5]}
    root.define("top", tag={})
    root.define("pii", tag={})
    root.define("rule", policy={"custom_json": json.dumps(rule)})
    attach(root, "catalog:main", add_tags=["top"])
    members = ["table:main.a.t", "view:main.a.v", "fileset:main.a.f", "model:main.a.m"]
    for each in *members, "column:main.a.t.id":
        attach(root, each, add_tags=["pii"], add_policies=["rule"])
        assert tags(root, each) == [("pii", False), ("top", True)]
        (policy,) = root.GetGovernance(object=named(each)).policies
        assert json.loads(policy.definition.policy.custom_json) == rule
    assert tags(root, "namespace:main.a") == [("top", True)]

    with root.growler.iceberg().load_table("a.t").update_schema() as schema:
        schema.rename_column("id", "card")
    root.commit(
        {"rename_table": {"source": identifier("a.t"), "destination": identifier("a.u")}},
        {"rename_namespace": {"source": ["a"], "destination": ["b"]}},
    )
    root.UpdateDefinition(name=named("tag:pii"), new_name="private")
    everywhere = ["main.b.f", "main.b.m", "main.b.u", "main.b.u.card", "main.b.v"]
    assert found(root, "tag:private") == found(root, "policy:rule") == everywhere

    root.DropDefinition(name=named("tag:private"))
    root.define("private", tag={})
    assert found(root, "tag:private") == []
    assert tags(root, "table:main.b.u") == [("top", True)]


def test_a_search_shows_only_what_may_be_seen(root):
    root.create_tables("a", "open", "hidden")
    root.define("pii", tag={})
    ana = root.new_user("ana", "metalake", *USE, "APPLY_TAG")
    root.allow("ana", "table:main.a.open", "SELECT_TABLE")
    for name in "open", "hidden":
        attach(root, f"table:main.a.{name}", add_tags=["pii"])
    assert found(ana, "tag:pii") == ["main.a.open"]


@pytest.mark.parametrize("tagged", ["namespace:main.a", "table:main.a.t", "column:main.a.t.id"])
def test_only_the_named_role_reaches_what_has_a_tag(root, tagged):
    root.create_tables("a", "t")
    root.create_tables("b", "t")
    cleared, other, owner = (
        root.new_user(name, "metalake", *USE, "MODIFY_TABLE", "APPLY_TAG")
        for name in ("cleared", "other", "owner")
    )
    root.hand_over("table:main.a.t", "owner")
    root.define("pii", tag={})
    root.define("guard", policy={"tag_access": {"tag": "pii", "roles": ["cleared"]}})
    attach(root, tagged, add_tags=["pii"])

    cleared.commit(update_table("a.t", set_properties(x="1")))
    for barred in other, owner:
        assert barred.growler.rest("GET", "namespaces/a/tables/t").status_code == 404
        assert barred.growler.rest("GET", "namespaces/a/tables/t/credentials").status_code == 404
        assert barred.growler.rest("GET", "namespaces/b/tables/t").status_code == 200
        with pytest.raises(Exception, match="does not exist"):
            attach(barred, tagged, remove_tags=["pii"])

    root.UpdateDefinition(name=named("policy:guard"), policy={"disabled": True})
    assert other.properties("a.t")["x"] == "1"


def test_a_tag_access_policy_takes_the_right_to_manage_grants(root):
    root.define("pii", tag={})
    ana = root.new_user("ana", "metalake", "CREATE_POLICY", "APPLY_TAG")
    with refused("PERMISSION_DENIED", "MANAGE_GRANTS"):
        ana.define("guard", policy={"tag_access": {"tag": "pii", "roles": ["ana"]}})


def test_only_an_owner_changes_the_reach_of_such_a_tag(root):
    root.create_tables("a", "t")
    root.create_tables("b")
    ana = root.new_user("ana", "metalake", *USE, "CREATE_TABLE", "APPLY_TAG")
    root.hand_over("table:main.a.t", "ana")
    root.define("pii", tag={})
    root.define("guard", policy={"tag_access": {"tag": "pii", "roles": ["ana"]}})
    attach(root, "namespace:main.a", add_tags=["pii"])
    out = {"rename_table": {"source": identifier("a.t"), "destination": identifier("b.t")}}
    for attempt in (
        lambda: attach(ana, "catalog:main", add_tags=["pii"]),
        lambda: attach(ana, "namespace:main.a", remove_tags=["pii"]),
        lambda: ana.commit(out),
    ):
        with refused("PERMISSION_DENIED", "a policy limits access by the tag"):
            attempt()
    attach(ana, "table:main.a.t", add_tags=["pii"])
    root.hand_over("namespace:main.a", "ana")
    ana.commit(out)


def test_a_retention_policy_is_not_its_owners_to_change(root):
    ana = root.new_user("ana", "metalake", "CREATE_POLICY")
    ana.define("week", policy={"snapshot_retention": {"max_age_ms": 7 * DAY_MS}})
    with refused("PERMISSION_DENIED", "MANAGE_GRANTS"):
        ana.UpdateDefinition(
            name=named("policy:week"), policy={"snapshot_retention": {"max_age_ms": 1}}
        )
    with refused("PERMISSION_DENIED", "MANAGE_GRANTS"):
        ana.DropDefinition(name=named("policy:week"))


def with_history(client, path, *ages_days):
    """A table whose snapshots 1, 2, ... on `main` are so old."""
    now_ms = time.time_ns() // 10**6
    client.commit({"create_table": new_table(path)})
    for number, age in enumerate(ages_days, 1):
        parent = {"parent_snapshot_id": number - 1} if number > 1 else {}
        updates = add_snapshot(number, number, timestamp_ms=now_ms - age * DAY_MS, **parent)
        client.commit(update_table(path, *updates))


def snapshots(client, path):
    return sorted(each.snapshot_id for each in client.table(path).metadata.snapshots)


def test_the_compactor_expires_snapshots_by_the_nearest_policy(root):
    root.create_tables("a")
    root.create_tables("free")
    for path in "a.plain", "a.refs", "a.no_gc", "a.nearer", "a.both", "free.t":
        with_history(root, path, 50, 40, 30, 20, 2, 0)
    tag = {"name": "audit", "snapshot_id": 1, "type": "REF_TYPE_TAG"}
    branch = {"name": "old", "snapshot_id": 3}
    root.commit(
        update_table("a.refs", {"set_snapshot_ref": tag}, {"set_snapshot_ref": branch}),
        update_table("a.no_gc", set_properties(**{"gc.enabled": "false"})),
    )
    root.define("week", policy={"snapshot_retention": {"max_age_ms": 7 * DAY_MS}})
    root.define("four", policy={"snapshot_retention": {"max_age_ms": 1, "min_snapshots": 4}})
    attach(root, "namespace:main.a", add_policies=["week"])
    attach(root, "table:main.a.nearer", add_policies=["four"])
    attach(root, "table:main.a.both", add_policies=["four", "week"])

    root.growler.compact()
    assert snapshots(root, "a.plain") == [5, 6]
    assert snapshots(root, "a.refs") == [1, 3, 5, 6]
    assert snapshots(root, "a.nearer") == snapshots(root, "a.both") == [3, 4, 5, 6]
    assert snapshots(root, "a.no_gc") == snapshots(root, "free.t") == [1, 2, 3, 4, 5, 6]


def test_expiry_follows_each_refs_own_limits(root):
    def ref(name, snapshot_id, **limits):
        return {"set_snapshot_ref": {"name": name, "snapshot_id": snapshot_id, **limits}}

    def tag(name, snapshot_id, **limits):
        return ref(name, snapshot_id, type="REF_TYPE_TAG", **limits)

    month = {"max_ref_age_ms": 35 * DAY_MS}
    by_default = {"history.expire.max-ref-age-ms": str(35 * DAY_MS)}
    cases = {
        "age": ([ref("main", 6, max_snapshot_age_ms=25 * DAY_MS)], [4, 5, 6], []),
        "shorter": ([ref("main", 6, max_snapshot_age_ms=DAY_MS)], [6], []),
        "count": ([ref("b", 3, min_snapshots_to_keep=2)], [2, 3, 5, 6], ["b"]),
        "refs": (
            [tag("x", 1, **month), ref("y", 2, **month), tag("z", 3, **month)],
            [3, 5, 6],
            ["z"],
        ),
        "fallback": (
            [set_properties(**by_default), tag("x", 1, max_ref_age_ms=60 * DAY_MS), tag("y", 2)],
            [1, 5, 6],
            ["x"],
        ),
        "main": ([ref("main", 6, max_ref_age_ms=1)], [5, 6], []),
        "no_gc": (
            [set_properties(**{"gc.enabled": "false"}), tag("x", 1, **month)],
            [1, 2, 3, 4, 5, 6],
            ["x"],
        ),
    }
    root.create_tables("a")
    for name, (updates, _, _) in cases.items():
        with_history(root, f"a.{name}", 50, 40, 30, 20, 2, 0)
        root.commit(update_table(f"a.{name}", *updates))
    root.define("week", policy={"snapshot_retention": {"max_age_ms": 7 * DAY_MS}})
    attach(root, "namespace:main.a", add_policies=["week"])

    root.growler.compact()
    root.growler.restart()
    for name, (_, kept, refs) in cases.items():
        left = sorted(each.name for each in root.table(f"a.{name}").metadata.refs)
        assert (snapshots(root, f"a.{name}"), left) == (kept, sorted(["main", *refs])), name


def test_a_table_keeps_its_rows_when_its_history_expires(root):
    root.create_tables("a")
    table = root.growler.iceberg().create_table("a.t", pa.schema([("id", pa.int64())]))
    for number in range(3):
        table.append(pa.table({"id": [number]}))
    root.define("none", policy={"snapshot_retention": {"max_age_ms": 1}})
    attach(root, "catalog:main", add_policies=["none"])
    root.growler.compact()
    table.refresh().append(pa.table({"id": [3]}))
    assert len(table.snapshots()) == 2
    assert sorted(table.scan().to_arrow()["id"].to_pylist()) == [0, 1, 2, 3]
