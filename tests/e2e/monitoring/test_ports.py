"""Who can read /metrics, and what else the vendor's and the compactor's HTTP ports give."""

import os

import pytest
import requests

from tests.support.callers import Caller
from tests.support.certificates import Authority
from tests.support.client import identifier, refused
from tests.support.monitoring import Scrape
from tests.support.services import service
from tests.support.system import TIMEOUT_S, free_port, listening_port


def test_the_vendor_and_the_compactor_have_no_http_port_by_default(growler):
    assert listening_port(growler.pids()["vendor"]) == growler.vendor_port
    assert listening_port(growler.pids()["compactor"]) != growler.http_port


@pytest.mark.parametrize("name", ["vendor", "compactor"])
def test_their_port_has_only_the_probes_and_the_metrics(deployment, name):
    def ask(method, path, **options):
        url = f"http://127.0.0.1:{deployment.http_ports[name]}{path}"
        return requests.request(method, url, timeout=TIMEOUT_S, **options)

    assert [ask("GET", path).text for path in ("/healthz", "/readyz")] == ["ok\n", "ready\n"]
    assert ask("GET", "/metrics").headers["content-type"].startswith("text/plain; version=0.0.4")
    for method, path in (("GET", "/"), ("GET", "/iceberg/v1/config"), ("POST", "/metrics")):
        reply = ask(method, path)
        assert (reply.status_code, "only GET /metrics" in reply.text) == (404, True)
    assert ask("GET", "/metrics", data=b"x").status_code == 413
    assert ask("GET", "/metrics", data=iter([b"x"])).status_code == 413
    assert ask("GET", "/metrics", headers={"Host": "page.test"}).status_code == 403
    assert ask("GET", "/metrics", headers={"Origin": "https://page.test"}).status_code == 403


@pytest.mark.parametrize("name", ["vendor", "catalog", "compactor"])
def test_each_process_describes_itself(deployment, name):
    shown = deployment.scrape(name)
    assert shown.total("growler_build_info", component=name) == 1
    assert shown.total("process_resident_memory_bytes") > 2**20
    assert shown.total("process_cpu_seconds_total") > 0
    assert shown.total("process_threads") > 1
    assert 3 < shown.total("process_open_fds") < shown.total("process_max_fds")
    assert shown.total("process_start_time_seconds") == pytest.approx(
        os.stat(deployment.home).st_mtime, abs=TIMEOUT_S
    )


def test_the_confined_vendor_serves_them_over_tls_to_a_stranger(tmp_path, store):
    authority, port = Authority(tmp_path / "authority"), free_port()
    flags = [f"--store={store}", "--auth", f"--port={port}", "--grpc-port=0"]
    with service("vendor", tmp_path, [*flags, *authority.issue().flags(authority.file)]):
        reply = Caller(port, 0, 0, trusts=authority.file).http("GET", "/metrics")
        assert 'growler_build_info{component="vendor"' in reply.text


def test_a_stranger_reads_the_metrics_and_learns_no_name_from_them(root):
    growler = root.growler
    root.CreateCatalog(name="private_catalog")
    root.create_tables("private_schema", "private_table")
    user = root.new_user("private_user", "catalog:main", "USE_CATALOG")
    with refused("TABLE_NOT_FOUND"):
        user.GetTable(table=identifier("private_schema.private_table"))
    with refused("UNIMPLEMENTED"):
        growler.channel(growler.grpc_address).unary_unary("/private_service/private_method")(b"")
    assert growler.rest("GET", "namespaces/private_schema/tables/private_table").ok
    assert growler.http("GET", "/api/metalakes/default/catalogs/private_catalog").ok
    for method, path in (
        ("PRIVATE", "/iceberg/v1/config"),
        ("GET", "/private"),
        ("GET", "/api/private"),
        ("GET", "/ui/private"),
        ("GET", "/ui/data/private"),
    ):
        assert not growler.http(method, path).ok

    shown = Scrape(growler.http_port)
    assert "private" not in shown.text.lower() and growler.token not in shown.text
    assert shown.total("growler_http_requests_total", method="other") == 1
    assert shown.total("growler_grpc_requests_total", method="none", code="UNIMPLEMENTED") == 1
