"""The Containerfile and the Compose file, as far as they go without a container engine."""

import contextlib
import json
import re
import shutil
from dataclasses import replace

import pytest

from tests.deploy.programs import output_of, run
from tests.deploy.sandbox import PROGRAMS, Container, Network
from tests.deploy.work import check_work, serving
from tests.support.growler import SERVICES
from tests.support.system import REPOSITORY, files_under

CONTAINERFILE = (REPOSITORY / "deploy/Containerfile").read_text()


def test_the_image_has_exactly_the_libraries_that_the_programs_link(tmp_path):
    linked = output_of(run(tmp_path, "readelf", "--dynamic", *map(str, PROGRAMS.values())))
    libraries = {f"*/{name}" for name in re.findall(r"\(NEEDED\).*\[(.*)\]", linked)}
    owners = output_of(run(tmp_path, "dpkg-query", "--search", *libraries)).splitlines()
    native = {line.partition(":")[0] for line in owners if "-linux-gnu/" in line}
    [installed] = re.findall(r"(?s)--no-install-recommends (.*?)&&", CONTAINERFILE)
    assert set(installed.replace("\\", "").split()) == native | {"ca-certificates", "openssl"}


def test_the_build_stage_is_given_all_that_it_reads(tmp_path):
    lines = (REPOSITORY / "deploy/Containerfile.dockerignore").read_text().splitlines()
    given = {line[1:] for line in lines if line.startswith("!")}
    assert all((REPOSITORY / name).exists() for name in given)
    build_files = [path for name in given for path in (REPOSITORY / name).rglob("BUILD")]
    labels = "".join(path.read_text() for path in build_files if "tools/" not in str(path))
    assert set(re.findall(r'"//(\w+)[^"]*(?<!__)"', labels)) - {"visibility", "conditions"} <= given
    installer = (REPOSITORY / "tools/install").read_text()
    assert set(re.findall(r"(?m)^[^#\"]*?\s(deploy|docs|examples|protos)/", installer)) <= given


@pytest.fixture
def config(tmp_path, minio):
    """Gives what `docker compose config` does, with this store in `.env`."""
    project = shutil.copytree(REPOSITORY / "deploy/compose", tmp_path / "compose")
    lines = [f"{name}={value}\n" for name, value in minio.environment.items()]
    (project / "vendor.env").write_text("".join(lines))

    def resolve(store):
        (project / ".env").write_text(f"GROWLER_STORE={store}\n")
        flags = [f"--file={project}/compose.yaml", "--profile=*"]
        return run(tmp_path, "docker-compose", *flags, "config", "--format=json")

    return resolve


def test_compose_says_what_it_needs(config):
    result = config("")
    assert result.returncode != 0 and "GROWLER_STORE" in result.stderr and "s3://" in result.stderr


def test_only_the_vendor_is_served_with_a_cloud_key_or_the_sealing_key(config, minio):
    services = json.loads(output_of(config("s3://bucket/lake")))["services"]
    with_key = {name for name, each in services.items() if minio.secret_key in json.dumps(each)}
    assert with_key == {"vendor", "create-admin"}
    for name in SERVICES:
        assert [volume["source"] for volume in services[name]["volumes"]] == [name]
    for each in services.values():
        assert each["read_only"] and each["cap_drop"] == ["ALL"] and "user" not in each
        assert all(port["host_ip"] == "127.0.0.1" for port in each.get("ports", []))
        for volume in each.get("volumes", []):  # Otherwise it would be root's.
            assert volume["type"] == "bind" or volume["target"] in CONTAINERFILE
    assert services["create-admin"]["logging"] == {"driver": "none"}
    assert re.findall(r"(?m)^USER (.*)", CONTAINERFILE) == ["65532:65532"]


def container_of(service, volumes):
    read_only, writable = {}, {}
    scratch = [{"source": "tmp", "target": target} for target in service.get("tmpfs", [])]
    for each in service.get("volumes", []) + scratch:
        source = volumes / each["source"]  # A bind's is absolute.
        if not source.exists():
            source.mkdir(parents=True)
        (read_only if each.get("read_only") else writable)[each["target"]] = source
    variables, folder = service.get("environment", {}), service.get("working_dir", "/")
    return Container(service["command"], variables, read_only, writable, folder)


def test_composes_commands_set_up_and_serve(config, bucket, tmp_path):
    services = json.loads(output_of(config(f"s3://{bucket}/lake")))["services"]
    network, volumes = Network(tmp_path), tmp_path / "volumes"
    containers = {name: container_of(each, volumes) for name, each in services.items()}
    output_of(containers["setup"].run(network))
    made = files_under(volumes)
    output_of(containers["setup"].run(network))
    assert files_under(volumes) == made
    (volumes / "compactor/tls.crt").unlink()  # As after a lost volume, or to renew.
    output_of(containers["setup"].run(network))
    kept = {name for name, data in files_under(volumes).items() if data == made[name]}
    assert kept == {"vendor/sealing.key"}

    key = output_of(containers["create-admin"].run(network)).strip()
    addresses = {name: network.new_address() for name in SERVICES}
    network.name({name: [address] for name, address in addresses.items()})
    with contextlib.ExitStack() as stack:
        for name, address in addresses.items():
            variables = {**containers[name].environment, "GROWLER_LISTEN": address}
            on_loopback, log = replace(containers[name], environment=variables), tmp_path / name
            stack.enter_context(serving(on_loopback, network, log, (address, 8090), tls=True))
        check_work(addresses, key, volumes / "catalog/ca.crt")
