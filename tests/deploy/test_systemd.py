"""The units: read by systemd's own tools, and their command lines run without systemd."""

import contextlib
import shlex
import shutil
import stat
from pathlib import Path

import pytest

from tests.deploy.programs import output_of, run
from tests.deploy.sandbox import PROGRAMS, Container, Network
from tests.deploy.work import check_work, serving
from tests.support.growler import SERVICES
from tests.support.system import REPOSITORY

SOURCE = REPOSITORY / "deploy/systemd"
UNITS = sorted(path.name for path in SOURCE.iterdir() if path.suffix in (".service", ".target"))
HTTP_PORTS = {"catalog": 8090, "vendor": 8094, "compactor": 8095}


def values(name, key):
    lines = (SOURCE / f"growler-{name}.service").read_text().splitlines()
    return [line.partition("=")[2] for line in lines if line.startswith(f"{key}=")]


@pytest.fixture
def root(tmp_path):
    """A machine's files, with systemd's own units and Growler's."""
    root = tmp_path / "root"
    shutil.copytree("/lib/systemd/system", root / "usr/lib/systemd/system", symlinks=True)
    for folder in "usr/bin", "etc/growler":
        (root / folder).mkdir(parents=True)
    (root / "bin").symlink_to("usr/bin")
    (root / "lib").symlink_to("usr/lib")
    for name, program in {**PROGRAMS, "sh": "/bin/sh"}.items():
        shutil.copy(program, root / "usr/bin" / name)
    for unit in UNITS:
        shutil.copy(SOURCE / unit, root / "usr/lib/systemd/system")
    return root


def test_systemd_finds_no_fault_in_the_units(root):
    def verify():
        flags = [f"--root={root}", "--man=no", "--recursive-errors=no"]
        result = run(root, "systemd-analyze", "verify", *flags, *UNITS)
        return result.returncode, result.stdout + result.stderr

    assert verify() == (0, "")
    with (root / "usr/lib/systemd/system/growler-vendor.service").open("a") as unit:
        unit.write("ProtectSistem=strict\n")
    assert "ProtectSistem" in verify()[1]


@pytest.mark.parametrize("name", SERVICES)
def test_systemd_rates_each_services_exposure_at_most_2_of_10(root, name):
    flags = [f"--root={root}", "--offline=true", "--threshold=20"]
    output_of(run(root, "systemd-analyze", "security", *flags, f"growler-{name}.service"))


def test_each_service_has_a_user_and_only_the_vendor_has_the_secrets(root):
    output_of(run(root, "systemd-sysusers", f"--root={root}", str(SOURCE / "growler.sysusers")))
    users = dict(line.split(":")[:3:2] for line in (root / "etc/passwd").read_text().splitlines())
    assert len({users[values(name, "User")[0]] for name in SERVICES} - {"0"}) == 3
    groups = dict(line.split(":")[::3] for line in (root / "etc/group").read_text().splitlines())
    assert groups["growler"] == "growler-catalog,growler-compactor"
    for name in SERVICES:
        is_vendor = name == "vendor"
        assert ("-/etc/growler/vendor.env" in values(name, "EnvironmentFile")) == is_vendor
        assert values(name, "StateDirectoryMode") == ["0700"] * is_vendor
        assert ("169.254.169.254" in " ".join(values(name, "IPAddressDeny"))) != is_vendor
        assert bool(values(name, "ReadWritePaths")) != is_vendor


def container_of(name, root):
    """With the unit's mask, variables and writable folders, and the rest read-only."""
    variables = {}
    for path in values(name, "EnvironmentFile"):
        if not path.startswith("-") or (root / path.lstrip("-/")).exists():
            lines = (root / path.lstrip("-/")).read_text().splitlines()
            variables |= dict(line.split("=", 1) for line in lines)
    folders = [path.lstrip("-") for path in values(name, "ReadWritePaths")]
    folders += [f"/var/lib/{folder}" for folder in values(name, "StateDirectory")]
    for folder in folders:
        (root / folder[1:]).mkdir(parents=True, exist_ok=True)
    [line], [mask] = values(name, "ExecStart"), values(name, "UMask")
    command = [
        "sh",
        "-c",
        f'umask {mask} && exec "$@"',
        "sh",
        *shlex.split(line.replace("$$", "$")),
    ]
    read_only = {folder: root / folder[1:] for folder in ("/etc/growler", "/var/lib")}
    return Container(command, variables, read_only, {each: root / each[1:] for each in folders})


def test_the_units_command_lines_serve_with_the_file_that_is_shipped(root, tmp_path):
    network = Network(tmp_path)
    (network.etc / "growler").mkdir()
    address = network.new_address()
    shipped = (SOURCE / "growler.conf").read_text()
    (root / "etc/growler/growler.conf").write_text(shipped.replace("127.0.0.1", address))
    [folder] = [
        line for line in (SOURCE / "growler.tmpfiles").read_text().splitlines() if "/store" in line
    ]
    store = Path(folder.split()[1])
    (root / store.relative_to("/")).mkdir(parents=True)

    output_of(container_of("token", root).run(network))
    token = root / "etc/growler/token.env"
    assert stat.S_IMODE(token.stat().st_mode) == 0o600
    assert len(token.read_text().strip().removeprefix("GROWLER_SERVICE_TOKEN=")) == 64

    with contextlib.ExitStack() as stack:
        for name in SERVICES:
            container, probed = container_of(name, root), (address, HTTP_PORTS[name])
            stack.enter_context(serving(container, network, tmp_path / name, probed, tls=False))
        command = ["sh", "-c", f"umask 007 && growler create-admin admin --store {store}"]
        made = Container(command, writable={str(store): root / store.relative_to("/")}).run(network)
        check_work(dict.fromkeys(SERVICES, address), output_of(made).strip())

    # The catalog's user and the compactor's must each be able to change what the other made.
    for path in (root / store.relative_to("/")).rglob("*"):
        assert path.stat().st_mode & 0o067 == 0o060, path
    assert (root / "var/lib/growler-vendor/sealing.key").exists()
