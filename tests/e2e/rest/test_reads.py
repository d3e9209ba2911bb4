"""Configuration, names, lists and loads."""

from urllib.parse import quote, quote_plus

import pytest

from tests.support.iceberg_rest import (
    SCHEMA,
    TABLE,
    TABLES,
    append,
    commit,
    error_of,
    local_path,
    set_properties,
    view_definition,
)

in_one_mode = pytest.mark.parametrize("rest", ["inline"], indirect=True)

ENDPOINTS = {
    "namespaces": "GET POST",
    "namespaces/{namespace}": "GET HEAD DELETE",
    "namespaces/{namespace}/properties": "POST",
    "namespaces/{namespace}/tables": "GET POST",
    "namespaces/{namespace}/register": "POST",
    "namespaces/{namespace}/tables/{table}": "GET HEAD POST DELETE",
    "namespaces/{namespace}/tables/{table}/unregister": "POST",
    "namespaces/{namespace}/tables/{table}/sign": "POST",
    "namespaces/{namespace}/tables/{table}/metrics": "POST",
    "namespaces/{namespace}/tables/{table}/credentials": "GET",
    "tables/rename": "POST",
    "transactions/commit": "POST",
    "namespaces/{namespace}/views": "GET POST",
    "namespaces/{namespace}/register-view": "POST",
    "namespaces/{namespace}/views/{view}": "GET HEAD POST DELETE",
    "views/rename": "POST",
}


def test_the_config_advertises_what_is_served(server):
    config = server.http("GET", "/iceberg/v1/config").json()
    assert config["overrides"] == {"prefix": "main"}
    assert config["idempotency-key-lifetime"] == "PT21600S"
    routes = [(method, path) for path, methods in ENDPOINTS.items() for method in methods.split()]
    assert sorted(config["endpoints"]) == sorted(f"{m} /v1/{{prefix}}/{p}" for m, p in routes)
    for method, path in routes:
        reply = server.rest(method, path.format(namespace="n", table="t", view="v"))
        assert reply.status_code != 405 and reply.headers.get("Growler-Reason") != "UNIMPLEMENTED"


NAMES = ["a.b", "a b", " a", "a+b", "a/b", "../x", "100%", "%41", "%1F", "a?b#c", "a;b=c", '"\\']
NAMES += ["Db", "tables", "таблица", "表", "جدول", "🙂", "\u00e9", "e\u0301", "x" * 1024]


@pytest.mark.parametrize("encode", [quote, quote_plus], ids=["as PyIceberg", "as Java"])
def test_names_round_trip(rest, encode):
    for name in NAMES:
        levels = [name, name]
        namespace = "namespaces/" + encode("\x1f".join(levels), safe="")
        assert rest.ok("POST", "namespaces", {"namespace": levels})["namespace"] == levels
        assert rest.ok("GET", namespace)["namespace"] == levels
        assert rest.ok("GET", "namespaces", params={"parent": name})["namespaces"] == [levels]
        for kind, body in ("tables", {"schema": SCHEMA}), ("views", view_definition("")):
            made = rest.ok("POST", f"{namespace}/{kind}", body | {"name": name})
            listed = rest.ok("GET", f"{namespace}/{kind}")["identifiers"]
            assert listed == [{"namespace": levels, "name": name}]
            path = f"{namespace}/{kind}/{encode(name, safe='')}"
            assert rest.ok("GET", path) == made
            file = local_path(made["metadata-location"])
            assert file.resolve(strict=True).parents[3].name == "warehouse"
            assert rest.send("DELETE", path).status_code == 204
    assert sorted(rest.ok("GET", "namespaces")["namespaces"]) == sorted([n] for n in [*NAMES, "db"])


@in_one_mode
@pytest.mark.parametrize(
    ("name", "cause"),
    [
        *((f"a{character}b", "control character") for character in "\t\n\x1f\x7f\x85"),
        ("a\0b", "\\u0000"),
        ("", "empty"),
        ("x" * 1025, "limit of 1024"),
    ],
    ids=lambda text: ascii(text[:20]),
)
def test_bad_names_are_refused(rest, table, name, cause):
    source = {"namespace": ["db"], "name": "t"}
    for path, body in [
        ("namespaces", {"namespace": ["db", name]}),
        (TABLES, {"name": name, "schema": SCHEMA}),
        (TABLES, {"name": name, "schema": SCHEMA, "stage-create": True}),
        ("namespaces/db/views", view_definition(name)),
        ("namespaces/db/register", {"name": name, "metadata-location": table["metadata-location"]}),
        ("tables/rename", {"source": source, "destination": source | {"name": name}}),
    ]:
        code, _, message = error_of(rest.send("POST", path, body))
        assert code == 400 and cause in message, path


@in_one_mode
def test_a_path_that_does_not_decode_is_refused(rest, table):
    for name in "t%00", "t%FF":
        assert error_of(rest.send("GET", f"{TABLES}/{name}"))[0] == 400


@in_one_mode
@pytest.mark.parametrize("kind", ["namespaces", "tables", "views"])
def test_paging_goes_on_through_changes(rest, kind):
    path = "namespaces?parent=db" if kind == "namespaces" else f"namespaces/db/{kind}"

    def create(name):
        if kind == "namespaces":
            rest.ok("POST", "namespaces", {"namespace": ["db", name]})
        else:
            rest.ok("POST", path, view_definition(name))  # Which has all that a table needs.

    def page(**params):
        reply = rest.ok("GET", path, params=params)
        names = [levels[1] for levels in reply.get("namespaces", [])]
        names += [identifier["name"] for identifier in reply.get("identifiers", [])]
        return "".join(names), reply["next-page-token"]

    for name in "fbé+d":
        create(name)
    assert page() == page(pageSize=2) == page(pageToken="") == ("+bdfé", None)
    names, token = page(pageToken="", pageSize=2)
    assert names == "+b"
    last_seen = "namespaces/db%1Fb" if kind == "namespaces" else f"{path}/b"
    assert rest.send("DELETE", last_seen).status_code == 204
    create("a")
    create("c")
    names, token = page(pageToken=token, pageSize=2)
    assert names == "cd"
    assert page(pageToken=token, pageSize=2) == ("fé", None)


@in_one_mode
def test_namespace_properties(rest):
    rest.ok("POST", "namespaces", {"namespace": ["n"], "properties": {"a": "1", "b": "2"}})
    change = {"updates": {"c": "3"}, "removals": ["z", "a"]}
    reply = rest.ok("POST", "namespaces/n/properties", change)
    assert reply == {"updated": ["c"], "removed": ["a"], "missing": ["z"]}
    assert rest.ok("GET", "namespaces/n")["properties"] == {"b": "2", "c": "3"}


def test_refs_loads_only_the_snapshots_that_refs_name(rest, table):
    tag = {"action": "set-snapshot-ref", "ref-name": "v1", "type": "tag", "snapshot-id": 1}
    for updates in append(1, 1), [tag], append(2, 2, 1), append(3, 3, 2), append(4, 4, 2, "dev"):
        whole = rest.ok("POST", TABLE, commit(*updates))["metadata"]
    assert rest.ok("GET", f"{TABLE}?snapshots=all")["metadata"] == whole
    del whole["snapshots"][1]
    assert rest.ok("GET", f"{TABLE}?snapshots=refs")["metadata"] == whole


def test_an_etag_stands_for_one_version_and_one_choice_of_snapshots(server, rest):
    def load(tag, query=""):
        return rest.send("GET", TABLE + query, headers={"If-None-Match": tag})

    created = rest.send("POST", TABLES, {"name": "t", "schema": SCHEMA}).headers["ETag"]
    unchanged = load(created)
    assert (unchanged.status_code, unchanged.content) == (304, b"")
    assert unchanged.headers["ETag"] == created
    refs = load(created, "?snapshots=refs")
    assert refs.status_code == 200
    assert load(refs.headers["ETag"], "?snapshots=refs").status_code == 304
    assert load(refs.headers["ETag"]).status_code == 200

    committed = rest.send("POST", TABLE, commit(set_properties(a="1"))).headers["ETag"]
    assert load(created).json()["metadata"]["properties"]["a"] == "1"
    server.restart()
    for tags in committed, f"W/{committed}", f"{created}, {committed}", "*":
        assert load(tags).status_code == 304, tags
    rest.send("DELETE", TABLE)
    assert load(committed).status_code == 404


@pytest.mark.parametrize("megabytes", [3, 12], ids=["kept", "too large to keep"])
def test_a_table_larger_than_a_socket_holds_arrives_whole(rest, table, megabytes):
    values = {f"k{number}": f"{number:04}" * 25_000 for number in range(10 * megabytes)}
    committed = rest.ok("POST", TABLE, commit(set_properties(**values)))["metadata"]
    assert values.items() <= committed["properties"].items()
    for _ in range(2):
        assert rest.ok("GET", TABLE)["metadata"] == committed
