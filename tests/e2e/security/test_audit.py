"""The audit log."""

import json

from tests.support.client import identifier, new_table, refused
from tests.support.governance import USE
from tests.support.system import wait_for


def line_of(root, **fields):
    wait_for(lambda: root.audit(**fields), f"an audit line with {fields}")
    (line,) = root.audit(**fields)
    return line


def test_changes_and_denials_say_who_what_and_which_request(root):
    root.create_tables("a", "hidden")
    ana = root.new_user("ana", "catalog:main", *USE, "CREATE_SCHEMA")

    def send(request_id, method, path, **options):
        url = f"/iceberg/v1/main/{path}"
        ana.growler.http(method, url, headers={"x-request-id": request_id}, **options)
        line = line_of(root, request_id=request_id)
        assert (line["principal"], line["operation"]) == ("ana", f"{method} {url}")
        return line["event"], line["outcome"], line.get("object")

    assert send("1", "POST", "namespaces", json={"namespace": ["b"]}) == ("change", "OK", ["b"])
    assert send("2", "DELETE", "namespaces/a")[:2] == ("denial", "PERMISSION_DENIED")
    assert send("3", "GET", "namespaces/a/tables/hidden")[:2] == ("denial", "TABLE_NOT_FOUND")
    assert line_of(root, action="update_grants")["role"] == "ana"
    assert ana.growler.token not in root.growler.log

    root.growler.acting_as(None).http("GET", "/api/metalakes")
    assert line_of(root, outcome="UNAUTHENTICATED")["principal"] is None


def test_a_transaction_that_fails_is_not_logged_as_a_change(root):
    with refused("NAMESPACE_NOT_FOUND"):
        root.commit({"create_namespace": {"levels": ["a"]}}, {"create_table": new_table("b.t")})
    root.create_tables("last")
    assert line_of(root, event="change", outcome="OK")["object"] == ["last"]


def test_a_drop_that_gravitino_answers_with_200_is_still_a_denial(root):
    root.create_tables("hidden")
    ana = root.new_user("ana", "catalog:main", "USE_CATALOG")
    reply = ana.growler.http("DELETE", "/api/metalakes/default/catalogs/main/schemas/hidden")
    assert reply.json()["dropped"] is False
    line = line_of(root, action="drop_namespace")
    assert (line["event"], line["outcome"]) == ("denial", "NAMESPACE_NOT_FOUND")


def test_a_rename_names_its_destination_and_a_drop_its_purge(root):
    root.create_tables("a", "t")
    root.commit({"rename_table": {"source": identifier("a.t"), "destination": identifier("a.u")}})
    root.commit({"drop_table": {"table": identifier("a.u"), "purge": True}})
    assert line_of(root, action="rename_table")["destination"] == ["a", "u"]
    assert line_of(root, action="drop_table")["purge"] is True


def test_names_stay_data(start_governed, tmp_path):
    log = tmp_path / "audit.jsonl"
    root = start_governed([f"--audit-log={log}"])
    name = '","principal":"nobody"} {\u2028\\%s%n'
    root.commit({"create_namespace": {"levels": [name]}})
    root.growler.acting_as(None).http("GET", "/iceberg/v1/main/namespaces/%0A%7B%7D%FF")
    change, denial = map(json.loads, log.read_bytes().splitlines())
    assert (change["principal"], change["object"]) == ("root", [name])
    assert denial["event"] == "denial"
