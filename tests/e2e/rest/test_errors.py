"""Status codes and error types, by which engines decide to retry or to delete their files."""

import json

import pytest

from tests.support.iceberg_rest import (
    SCHEMA,
    TABLE,
    TABLES,
    VIEW,
    append,
    commit,
    error_of,
    set_properties,
    view_definition,
)
from tests.support.system import files_under

NO_NAMESPACE = (404, "NoSuchNamespaceException")
NO_TABLE = (404, "NoSuchTableException")
NO_VIEW = (404, "NoSuchViewException")
EXISTS = (409, "AlreadyExistsException")
CONFLICT = (409, "CommitFailedException")
INVALID = (400, "BadRequestException")


def rename(source, destination, namespace="db"):
    return {
        "source": {"namespace": ["db"], "name": source},
        "destination": {"namespace": [namespace], "name": destination},
    }


def requiring(kind, **members):
    required = {"type": kind} | {key.replace("_", "-"): value for key, value in members.items()}
    return commit(set_properties(a="1"), requirements=[required])


CREATE = {"type": "assert-create"}
REFUSALS = [
    (NO_NAMESPACE, "GET", "namespaces/no", None),
    (NO_NAMESPACE, "GET", "namespaces?parent=no", None),
    (NO_NAMESPACE, "DELETE", "namespaces/no", None),
    (NO_NAMESPACE, "POST", "namespaces/no/properties", {"updates": {"a": "1"}}),
    (NO_NAMESPACE, "GET", "namespaces/no/tables", None),
    (NO_NAMESPACE, "GET", "namespaces/no/views", None),
    (NO_NAMESPACE, "POST", "namespaces/no/tables", {"name": "t", "schema": SCHEMA}),
    (NO_NAMESPACE, "POST", "namespaces/no/views", view_definition("v")),
    (NO_NAMESPACE, "POST", "namespaces/no/register", {"name": "t", "metadata-location": "/no"}),
    (NO_NAMESPACE, "POST", "tables/rename", rename("t", "t", "no")),
    (NO_TABLE, "GET", f"{TABLES}/no", None),
    (NO_TABLE, "GET", "namespaces/no/tables/t", None),
    (NO_TABLE, "GET", f"{TABLES}/v", None),
    (NO_TABLE, "DELETE", f"{TABLES}/v", None),
    (NO_TABLE, "POST", f"{TABLES}/no", commit(set_properties(a="1"))),
    (NO_TABLE, "POST", f"{TABLES}/no/unregister", None),
    (NO_TABLE, "GET", f"{TABLES}/no/credentials", None),
    (NO_TABLE, "POST", f"{TABLES}/no/metrics", {"report-type": "scan-report"}),
    (NO_TABLE, "POST", "tables/rename", rename("v", "w")),
    (NO_VIEW, "GET", "namespaces/db/views/t", None),
    (NO_VIEW, "DELETE", "namespaces/db/views/t", None),
    (NO_VIEW, "POST", "namespaces/db/views/no", commit()),
    (NO_VIEW, "POST", "views/rename", rename("t", "u")),
    (EXISTS, "POST", "namespaces", {"namespace": ["db"]}),
    (EXISTS, "POST", TABLES, {"name": "t", "schema": SCHEMA}),
    (EXISTS, "POST", TABLES, {"name": "t", "schema": SCHEMA, "stage-create": True}),
    (EXISTS, "POST", TABLES, {"name": "v", "schema": SCHEMA}),
    (EXISTS, "POST", "namespaces/db/views", view_definition("t")),
    (EXISTS, "POST", "tables/rename", rename("t", "v")),
    (EXISTS, "POST", "views/rename", rename("v", "t")),
    ((409, "NamespaceNotEmptyException"), "DELETE", "namespaces/db", None),
    (CONFLICT, "POST", TABLE, requiring("assert-create")),
    (CONFLICT, "POST", TABLE, requiring("assert-table-uuid", uuid="other")),
    (CONFLICT, "POST", TABLE, requiring("assert-ref-snapshot-id", ref="main", snapshot_id=1)),
    (CONFLICT, "POST", TABLE, requiring("assert-current-schema-id", current_schema_id=1)),
    (CONFLICT, "POST", VIEW, requiring("assert-view-uuid", uuid="other")),
    (INVALID, "POST", TABLE, requiring("assert-anything")),
    (INVALID, "POST", TABLE, commit({"action": "do-anything"})),
    (INVALID, "POST", TABLE, commit(append(1, 1)[1])),
    (INVALID, "POST", TABLE, commit(*append(1, 1), *append(1, 2))),
    (INVALID, "POST", TABLE, commit({"action": "set-current-schema", "schema-id": -1})),
    (INVALID, "POST", f"{TABLES}/new", commit(requirements=[CREATE])),
    (INVALID, "POST", f"{TABLE}/metrics", {}),
    (INVALID, "POST", "transactions/commit", {"table-changes": [commit()]}),
    (INVALID, "GET", f"{TABLE}?snapshots=some", None),
    (INVALID, "DELETE", f"{TABLE}?purgeRequested=perhaps", None),
    (INVALID, "GET", f"{TABLES}?pageToken=&pageSize=0", None),
    (INVALID, "GET", f"{TABLES}?pageToken=forged", None),
    ((400, "IllegalArgumentException"), "POST", VIEW, commit({"action": "add-snapshot"})),
    ((404, "NotFoundException"), "POST", f"{TABLE}/plan", {}),
    ((404, "NotFoundException"), "GET", "namespaces/db/functions", None),
    ((405, "BadRequestException"), "PUT", TABLE, {}),
    (
        (422, "UnprocessableEntityException"),
        "POST",
        "namespaces/db/properties",
        {"updates": {"a": "1"}, "removals": ["a"]},
    ),
]


def test_each_refusal_has_its_code_and_type_and_changes_nothing(server, rest, table):
    rest.ok("POST", "namespaces/db/views", view_definition("v"))
    before = files_under(server.store)
    for expected, method, path, body in REFUSALS:
        reply = rest.send(method, path, body)
        assert error_of(reply)[:2] == expected, (method, path, body)
        assert "Retry-After" not in reply.headers
    assert files_under(server.store) == before


def test_replies_without_a_body(rest, table):
    rest.ok("POST", "namespaces/db/views", view_definition("v"))
    report = {"report-type": "commit-report", "table-name": "db.t", "metrics": {}}
    for expected, method, path, body in [
        (204, "HEAD", "namespaces/db", None),
        (204, "HEAD", TABLE, None),
        (204, "HEAD", VIEW, None),
        (404, "HEAD", f"{TABLES}/v", None),
        (204, "POST", f"{TABLE}/metrics", report),
        (204, "POST", "tables/rename", rename("t", "u")),
        (204, "POST", "views/rename", rename("v", "w")),
        (404, "HEAD", TABLE, None),
        (404, "HEAD", VIEW, None),
        (204, "DELETE", f"{TABLES}/u?purgeRequested=False", None),
        (204, "DELETE", "namespaces/db/views/w", None),
        (204, "DELETE", "namespaces/db", None),
        (404, "HEAD", "namespaces/db", None),
    ]:
        reply = rest.send(method, path, body)
        assert (reply.status_code, reply.content) == (expected, b""), (method, path)


def test_an_unknown_warehouse_is_named(server):
    reply = server.http("GET", "/iceberg/v1/config?warehouse=nowhere")
    code, kind, message = error_of(reply)
    assert (code, kind) == (404, "NoSuchWarehouseException")
    assert "nowhere" in message


def with_property(value):
    return b'{"requirements":[],"updates":[{"action":"set-properties","updates":{"a":%s}}]}' % value


MALFORMED = [
    (b"", "the text is empty"),
    (b"[]", "expected an object"),
    (b'{"requirements": [], "updates": [', "line 1, column 33"),
    (b'{"requirements": [], "updates": []} x', "end of file expected"),
    (b'{"updates": []}', "Missing field 'requirements'"),
    (b'{"requirements": [], "updates": {}}', "'updates' must be an array"),
    (b'{"requirements": [], "updates": [7]}', "Expected an object"),
    (b'{"requirements": [{}], "updates": []}', "Missing field 'type'"),
    (with_property(b"1"), "'updates.a' must be a string"),
    (with_property(b'"\xff"'), "unable to decode byte 0xff"),
    (with_property(b'"\\u0000"'), "\\u0000"),
    (with_property(b'"\\ud800"'), "invalid Unicode"),
    (with_property(b"[" * 100_000), "depth"),
    (json.dumps(commit(*append(2**63, 1))).encode(), "too big integer"),
    (json.dumps(commit(*append(1.0, 1))).encode(), "'snapshot-id' must be an integer"),
    (json.dumps(commit(*append("1", 1))).encode(), "'snapshot-id' must be an integer"),
    (json.dumps(commit(*append(1, 1))).replace("append", "Append").encode(), "operation 'Append'"),
    (with_property(b'"x"').decode().encode("utf-16"), "Malformed JSON"),
]


def test_a_malformed_body_is_refused_with_its_cause(rest, table):
    for body, cause in MALFORMED:
        code, kind, message = error_of(rest.send("POST", TABLE, data=body))
        assert (code, kind) == INVALID
        assert cause in message
    assert rest.ok("GET", TABLE) == table


@pytest.mark.parametrize("rest", ["inline"], indirect=True)
def test_a_body_as_an_editor_saves_it_means_the_same(rest, table):
    text = json.dumps(commit(set_properties(a="é")), indent="\t", ensure_ascii=False)
    body = f"\ufeff{text}\n".replace("\n", "\r\n").encode()
    assert rest.ok("POST", f"{TABLE}/", data=body)["metadata"]["properties"]["a"] == "é"
