"""grpcurl, which learns the API by reflection."""

import json
import re
import subprocess

from tests.support.system import REPOSITORY, TIMEOUT_S, find_program, listening_port


def grpcurl(*arguments):
    command = [find_program("grpcurl"), "-plaintext", *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT_S)


def test_every_service_is_listed_described_and_healthy(growler):
    addresses = {
        "growler.v1.CatalogService": growler.grpc_address,
        "growler.v1.VendorService": growler.vendor_address,
        "growler.v1.CompactorService": f"127.0.0.1:{listening_port(growler.pids()['compactor'])}",
    }
    for service, address in addresses.items():
        assert service in grpcurl(address, "list").stdout.split()
        described = grpcurl(address, "describe")
        assert (described.returncode, described.stderr) == (0, "")
        assert f"{service} is a service" in described.stdout
        health = grpcurl(address, "grpc.health.v1.Health/Check")
        assert json.loads(health.stdout) == {"status": "SERVING"}


def test_the_examples_in_the_manual(growler, client):
    find_program("grpcurl")
    manual = (REPOSITORY / "docs/api.md").read_text()
    script = "".join(re.findall(r"```sh\n(grpcurl.*?)```", manual, re.DOTALL))
    script = script.replace("127.0.0.1:8091", growler.grpc_address)
    shown = subprocess.check_output(["sh", "-ec", script], text=True, timeout=TIMEOUT_S)
    assert "rpc Commit" in shown
    assert client.table("sales.orders").metadata.table_uuid in shown


def test_an_error_shows_its_code_and_its_reason(growler):
    request = json.dumps({"namespace": ["absent"]})
    result = grpcurl("-d", request, growler.grpc_address, "growler.v1.CatalogService/GetNamespace")
    assert "Code: NotFound" in result.stderr
    assert re.search(r'"reason":\s+"NAMESPACE_NOT_FOUND"', result.stderr), result.stderr
