"""With no authentication, loopback is the only guard, and a browser is on loopback too."""

import json

import pytest

from tests.support import protos
from tests.support.callers import ADMITTED, INTERNAL_CALLS, Caller

# A route of each dialect that makes the namespace `db`, and its body.
CREATIONS = {
    "iceberg": ("/iceberg/v1/main/namespaces", {"namespace": ["db"]}),
    "gravitino": ("/api/metalakes/default/catalogs/main/schemas", {"name": "db"}),
}

each_dialect = pytest.mark.parametrize(("path", "body"), CREATIONS.values(), ids=CREATIONS)


@each_dialect
def test_a_foreign_host_is_refused(growler, client, path, body):
    port = growler.http_port
    for host in ("page.test", f"page.test:{port}", "localhost.page.test", "127.0.0.1.page.test"):
        # A page that has pointed its name at this machine is of the same origin.
        headers = {"Host": host, "Origin": f"http://{host}"}
        for method in ("GET", "POST"):
            reply = growler.http(method, path, json=body, headers=headers)
            assert (reply.status_code, "Host" in reply.text) == (403, True), host
    assert client.namespaces() == []
    for host in ("localhost", f"LOCALHOST:{port}", f"[::1]:{port}"):
        assert growler.http("GET", path, headers={"Host": host}).status_code == 200


@each_dialect
def test_a_foreign_origin_is_refused(growler, client, path, body):
    for origin in ("https://page.test", "null", "http://127.0.0.1:1", "http://127.0.0.1"):
        for method in ("GET", "POST", "OPTIONS"):
            reply = growler.http(method, path, json=body, headers={"Origin": origin})
            assert (reply.status_code, "Origin" in reply.text) == (403, True), origin
            assert "access-control-allow-origin" not in reply.headers
    assert client.namespaces() == []
    assert growler.http("POST", path, json=body, headers={"Origin": growler.http_url}).ok
    assert client.namespaces() == ["db"]


@each_dialect
def test_a_content_type_that_a_form_can_send_is_refused(growler, client, path, body):
    def post(kind):
        return growler.http("POST", path, data=json.dumps(body), headers={"Content-Type": kind})

    for kind in (
        "text/plain",
        "TEXT/Plain; charset=utf-8",
        "text/plain; application/json",
        "application/x-www-form-urlencoded",
        "multipart/form-data; boundary=x",
    ):
        reply = post(kind)
        assert (reply.status_code, "web page" in reply.text) == (400, True), kind
    assert client.namespaces() == []
    assert post("application/json; charset=utf-8").ok
    assert client.namespaces() == ["db"]


def test_internal_calls_are_closed_to_clients(growler, client):
    client.create_tables("db", "t")
    nobody = Caller.of(growler)
    assert nobody.reads_table() == ADMITTED
    assert nobody.internal_outcomes() == {"PERMISSION_DENIED"}
    for guess in ("", "0" * 64):
        assert nobody.sending("growler-service-token", guess).internal_outcomes() == {
            "PERMISSION_DENIED"
        }


def test_the_list_of_internal_calls_is_whole():
    declared = {
        (name, method.name)
        for name in ("Vendor", "Maintenance")
        for method in protos.load(f"growler.v1.{name.lower()}_pb2")
        .DESCRIPTOR.services_by_name[f"{name}Service"]
        .methods
    }
    for_clients = {("Vendor", "GetCredentials"), ("Vendor", "GetSealingKey")}
    assert declared - for_clients == set(INTERNAL_CALLS)
